"""Reading and searching the text. Offsets count from the start of the document, never from that of an excerpt."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from fewtag.lexicon import Lexicon, fold, fold_all
from fewtag.project.search import find, find_anywhere
from fewtag.project.store import Store, log
from fewtag.project.store.terms import spelling
from fewtag.text.judgement import Judgement, spans_in
from fewtag.text.pieces import Place
from fewtag.text.records import Range, Record, Span
from fewtag.text.tokenize import tokenize

CONTEXT_CHARACTERS = 300
MAX_HITS = 10_000
_OPENING_CHARACTERS = 200


@dataclass(slots=True)
class Excerpt:
    """An excerpt is the range `start:end` of a document, in its context. A question is one with suggested spans."""

    document: int
    start: int
    end: int
    spans: list[Span]
    offset: int
    text: str
    """The context is the document's text from `offset` on, at least to the end of the range and its spans."""
    length: int
    """This is the length of the whole document."""
    test: bool = False
    """It belongs to the test sample, and so comes with no suggestion. An answer to it is `blind`."""
    second_opinion: bool = False
    """It is a question that goes to two people, who must not see each other's answers."""
    inside: str | None = None
    """It is an occurrence of a string that lies in this other listed term, such as a longer one."""


@dataclass(slots=True)
class Document:
    """This is a stretch of a document, with what people have judged in it."""

    id: int
    offset: int
    text: str
    length: int
    spans: list[Span]
    judged: list[Range]
    meta: dict


@dataclass(slots=True)
class DocumentSummary:
    id: int
    name: str | None
    """This is the document's `id` field."""
    opening: str
    """It is empty if the document opens with test text."""
    length: int


@dataclass
class Documents:
    _store: Store

    def get(self, document: int, start: int = 0, end: int | None = None) -> Document:
        """Return a document, or a stretch of it. Reading a stretch costs the same however long the document is."""
        table = self._store.documents
        with self._store.reading():
            length = table.length(document)
            end = length if end is None else min(max(end, 0), length)
            start = min(max(start, 0), end)
            known, text = self.judgement(document, start, end), table.text(document, start, end)
            meta = table.meta(document)
        judged = [(max(a, start), min(b, end)) for a, b in known.ranges if a < end and start < b]
        return Document(document, start, text, length, spans_in(known.spans, start, end), judged, meta)

    def names(self) -> dict[int, str | None]:
        """Map each document's number to its `id` field."""
        return self._store.documents.names()

    def around(self, document: int, at: int, reach: int, end: int | None = None) -> Document:
        """Return a place with `reach` characters on each side. Outside the test sample, these stop short of it."""
        end = at + 1 if end is None else end
        first, last, sampled = at - reach, end + reach, self._store.sample.ranges(document)
        if not any(start < end and at < stop for start, stop in sampled):
            first = max([first, *(stop for _, stop in sampled if stop <= at)])
            last = min([last, *(start for start, _ in sampled if start >= end)])
        return self.get(document, first, last)

    def judgement(
        self, document: int, start: int, end: int, blind_only: bool = False, person: str | None = None
    ) -> Judgement:
        """Work out what is in force in a range. Answers just outside it count, as they may cut a span at its edge."""
        entries = self._store.log.entries_at(document, max(0, start - CONTEXT_CHARACTERS), end + CONTEXT_CHARACTERS)
        return log.in_force(e for e in entries if (e.blind or not blind_only) and person in (None, e.person))[document]

    def excerpt(
        self, document: int, start: int, end: int, spans: list[Span] | None = None, test: bool = False
    ) -> Excerpt:
        """With no `spans` given, the excerpt has those that are in force; for a `test`, only those marked blind."""
        around = self.around(document, start, CONTEXT_CHARACTERS, end)
        if test:
            around.spans = self.judgement(document, start, end, blind_only=True).spans
        spans = spans_in(around.spans, start, end) if spans is None else spans
        return Excerpt(document, start, end, spans, around.offset, around.text, around.length, test)

    def search(self, query: str, limit: int = 20, offset: int = 0) -> tuple[int, list[Excerpt]]:
        """Count a string outside the test sample, up to `MAX_HITS`, and return a page of hits.

        It is found in any capitals, inside words, and wherever it would match as a term.
        """
        return self._page(find(self._store, query, in_words=True), limit, offset)

    def occurrences(self, text: str, limit: int = 20, offset: int = 0) -> tuple[int, list[Excerpt]]:
        """Search for whole words, as the string would match if it were a term."""
        places = list(itertools.islice(find(self._store, text), MAX_HITS))
        # Where each character is a token, as in Korean, the model may propose what no term would match.
        proposed = (at for each in self._store.queue.proposals() if each.text == text for at in each.places)
        total, page = self._page(sorted({*places, *proposed}), limit, offset)
        self._mark_other_terms(text, page)
        return total, page

    def _mark_other_terms(self, text: str, page: list[Excerpt]) -> None:
        terms, key = [term for term in self._store.terms.entries() if not term.regex], fold(text)
        keys = zip(terms, fold_all([term.text for term in terms]), strict=True)
        others = Lexicon(replace(term, label="listed", id=term.text) for term, own in keys if key in own)
        for excerpt, found in zip(page, others.annotate(tokenize([Record(each.text) for each in page])), strict=True):
            start, end = excerpt.start - excerpt.offset, excerpt.end - excerpt.offset
            around = (span.id for span in found if span.start <= start and end <= span.end)
            excerpt.inside = next((each for each in around if each and spelling(each) != spelling(text)), None)

    def _page(self, places: Iterable[Place], limit: int, offset: int) -> tuple[int, list[Excerpt]]:
        found = list(itertools.islice(places, MAX_HITS))
        del places  # Ends its read of the database.
        return len(found), [self.excerpt(*place) for place in found[offset : offset + limit]]

    def list(self, query: str = "", limit: int = 20, offset: int = 0) -> tuple[int, Sequence[DocumentSummary]]:
        """Count the documents with `query` in their text or `id` field, and return a page of them.

        Test text is searched too, since it may have to be removed, but never shown.
        """
        table = self._store.documents
        with self._store.reading():
            names = table.names()
            if query.strip():
                holding = {place[0] for place in find_anywhere(self._store, query, in_words=True)}
                wanted = query.strip().casefold()
                names = {at: name for at, name in names.items() if at in holding or wanted in (name or "").casefold()}
            page = []
            for at, name in itertools.islice(names.items(), offset, offset + limit):
                hidden = self._store.sample.overlaps(at, 0, _OPENING_CHARACTERS)
                opening = "" if hidden else table.text(at, 0, _OPENING_CHARACTERS)
                page.append(DocumentSummary(at, name, opening, table.length(at)))
            return len(names), page
