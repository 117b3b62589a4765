"""Storing answers one at a time, taking them back, and looking through them."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from fewtag.errors import FewtagError
from fewtag.lexicon import fold, fold_all
from fewtag.project.documents import Documents, Excerpt
from fewtag.project.store import Store, log
from fewtag.project.store.log import Action
from fewtag.project.store.people import OWNER
from fewtag.text.judgement import Judgement, spans_in
from fewtag.text.records import Range, Span


@dataclass(slots=True)
class PastAnswer:
    id: int
    action: int
    kind: str
    """This is answer, skip, settlement, import, term decision or model."""
    person: str
    time: float
    excerpt: Excerpt
    """Its spans are those now in force over the answer's range; in one person's history, that person's own.

    A language model's answer has its spans, except where a person has judged the text.
    """
    review: list[Range]
    """These ranges were judged. The excerpt runs from the first to the last."""
    doubt: float
    """This says, from 0 to 1, how strongly the latest model disagrees."""
    model_spans: list[Span] | None
    """The model would give these instead, if it disagrees."""


@dataclass
class Answers:
    _store: Store
    _documents: Documents

    def add(
        self,
        document: int,
        review: Sequence[Range],
        spans: Iterable[Span] | None,
        *,
        person: str = OWNER,
        key: str | None = None,
        settles: bool = False,
        blind: bool = False,
    ) -> int:
        """Store what a person found in the `review` ranges, and return the action's id.

        The ranges grow to cover the spans, and outrank whatever was said about them before. None for `spans` is a
        skip: the ranges stay unknown and are not asked about again. A `key` that has been seen before stores nothing
        and returns the earlier id, so a client may safely send again. With `settles`, the answer ends a disagreement.
        `blind` says that the person saw no suggestions. Only such answers label the test sample.
        """
        with self._store.writing():
            if (action := self._store.log.action_with(key)) is None:
                judgement, skipped = self.checked(document, review, spans or ()), spans is None
                kind: log.Kind = "skip" if skipped else "settlement" if settles else "answer"
                action = self._store.log.begin(kind, person, key)
                self._store.log.append(action, document, judgement, skipped, blind)
            return action

    def undo(self, action: int | None = None, *, key: str | None = None, person: str | None = None) -> Action | None:
        """Take back the action with this id or `key`, or else the latest; only one of `person`'s, if that is given.

        What it outranked stands again, and its question goes back to the person. Returns None if there is no such
        action or it is already undone. Documents that an action added stay in the project.
        """
        with self._store.writing():
            for found in self._store.log.actions(1, action, key, person):
                if found.kind == "removal":
                    raise FewtagError("A removal cannot be undone. To take back an earlier action, give its number.")
                self._store.log.undo(found)
                return found
        return None

    def keys(self, prefix: str = "") -> list[str]:
        """Return the keys of the answers that stand."""
        return self._store.log.keys(prefix)

    def at(self, document: int, start: int, end: int) -> list[log.Entry]:
        """Return the answers and skips that reach into a range, oldest first."""
        return self._store.log.entries_at(document, start, end)

    def history(
        self,
        order: Literal["recent", "disagreement"] = "recent",
        *,
        person: str | None = None,
        kind: str | None = None,
        label: str | None = None,
        query: str = "",
        limit: int = 20,
        offset: int = 0,
    ) -> tuple[int, list[PastAnswer]]:
        """Count the answers and skips that fit what is given, and return a page. To change one, answer it again.

        An answer that a later one covers is left out. By "disagreement", those that the model doubts come first.
        """
        store = self._store
        with store.reading():
            rows = store.log.history(order == "disagreement", person, kind, label)
            if key := fold(query):
                texts = fold_all([store.documents.text(*row[1:4]) for row in rows])
                rows = [row for row, text in zip(rows, texts, strict=True) if key in text]
            page = rows[offset : offset + limit]
            return len(rows), [self._past(store.log.entry(row[0]), row[4], row[5], person) for row in page]

    def _past(self, entry: log.Entry, doubt: float, suggested: str | None, person: str | None) -> PastAnswer:
        review, kind = entry.judgement.ranges, "skip" if entry.skipped else entry.kind
        place = entry.place
        sampled = self._store.sample.overlaps(*place)
        excerpt = self._documents.excerpt(*place, test=sampled and entry.blind)
        if entry.kind == "model" and not sampled:
            own = Judgement.merged([entry.judgement, self._documents.judgement(*place)]).spans
        else:
            own = self._documents.judgement(*place, blind_only=excerpt.test, person=person).spans
        excerpt.spans = spans_in(own, *place[1:])
        models = self._store.labels.unpack(suggested) if suggested and not sampled else None
        return PastAnswer(entry.id, entry.action, kind, entry.person, entry.time, excerpt, review, doubt, models)

    def checked(self, document: int, review: Sequence[Range], spans: Iterable[Span]) -> Judgement:
        """Return the spans as a person's own: trimmed, under their labels' present names, with no score."""
        length, labels, spans = self._store.documents.length(document), self._store.labels, list(spans)
        places = [*review, *((span.start, span.end) for span in spans)]
        if not places:
            raise FewtagError("The answer judges no text. Give a review range or a span.")
        for start, end in places:
            if not 0 <= start < end <= length:
                raise FewtagError(f"[{start}, {end}] is not a range of the text, which has {length} characters.")
        offset = min(start for start, _ in places)
        text = self._store.documents.text(document, offset, max(end for _, end in places))
        own = []
        for span in spans:
            name = text[span.start - offset : span.end - offset]
            if not name.strip():
                raise FewtagError(f"The span [{span.start}, {span.end}] holds only white space. Remove it.")
            start, label = span.end - len(name.lstrip()), labels.name_of(labels.id_of(span.label))
            own.append(Span(start, start + len(name.strip()), label, id=span.id))
        judgement = Judgement.of([(start, end) for start, end in review], own)
        for first, second in itertools.pairwise(judgement.spans):
            if second.start < first.end:
                raise FewtagError(
                    f"The spans [{first.start}, {first.end}] and [{second.start}, {second.end}] overlap. Keep one."
                )
        return judgement
