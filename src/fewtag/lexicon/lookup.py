"""A term list, and where its terms occur."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import regex

from fewtag.errors import InputError
from fewtag.lexicon import boundaries, expressions
from fewtag.lexicon.casing import NO_TERM, capitals_of, choose
from fewtag.lexicon.folding import fold_all
from fewtag.lexicon.terms import NOT_ENTITY, Term
from fewtag.text.bio import character_spans
from fewtag.text.corpus import Corpus, TokenSpans
from fewtag.text.judgement import spans_in
from fewtag.text.records import Span

if TYPE_CHECKING:
    from fewtag.lexicon.search import SortedKeys

_BLANK_LINE = regex.compile(r"\n\s*\n|\r\s*\r|[\f\u2029]")
_NO_UNITS = {"s", "st", "nd", "rd", "th"}  # 1990s, 1st.


@dataclass(slots=True)
class Matches:
    spans: TokenSpans
    """Labels index `Lexicon.labels`, and are -1 for `NOT_ENTITY`."""
    terms: np.ndarray
    """This is the index of each match's term in `Lexicon.terms`."""
    ambiguous: np.ndarray
    """The list has the text under several labels, and its capitals do not settle which is meant."""
    same_case: np.ndarray
    """The text has the list's own capitals."""

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, which: np.ndarray) -> Matches:
        return Matches(self.spans[which], self.terms[which], self.ambiguous[which], self.same_case[which])


class Lexicon:
    def __init__(self, terms: Iterable[Term]) -> None:
        self.terms = list(terms)
        self.labels = sorted({term.label for term in self.terms} - {NOT_ENTITY})
        self._patterns = {index: expressions.compiled(term.text) for index, term in enumerate(self.terms) if term.regex}

    def __len__(self) -> int:
        return len(self.terms)

    def to_json(self) -> list[dict[str, Any]]:
        fields = ("text", "label", "id", "regex", "always", "cased")
        return [{name: value for name in fields if (value := getattr(term, name))} for term in self.terms]

    @classmethod
    def from_json(cls, rows: Iterable[dict[str, Any]]) -> Lexicon:
        try:
            terms = [Term(**row) for row in rows]
            if all(isinstance(term.text, str) and isinstance(term.label, str) for term in terms):
                return cls(terms)
        except TypeError:
            pass
        raise InputError("The stored term list is damaged. Restore it from a copy, or make it again from the list.")

    @cached_property
    def keys(self) -> list[str]:
        """These are the terms' `fold` keys. That of a regular expression is empty."""
        return fold_all(["" if term.regex else term.text for term in self.terms])

    def conflicts(self) -> list[list[Term]]:
        """Return the groups of terms that are spelt alike, capitals included, and stand under more than one label."""
        first_labels: dict[str, str] = {}
        pairs = zip(self.keys, self.terms, strict=True)
        shared = {key for key, term in pairs if first_labels.setdefault(key, term.label) != term.label} - {""}
        groups: dict[tuple[str, bytes], dict[str, Term]] = {}
        for key, term in zip(self.keys, self.terms, strict=True):
            if key in shared:
                groups.setdefault((key, capitals_of(term.text)), {}).setdefault(term.label, term)
        return [list(group.values()) for group in groups.values() if len(group) > 1]

    def find(self, corpus: Corpus, max_tokens: int | None = None) -> Matches:
        """Return the longest matches from left to right in each sentence. `mend` the corpus first for false breaks."""
        found = self._occurrences(corpus, corpus.sentence_bounds)
        return _longest(found if max_tokens is None else found[found.spans.stops - found.spans.firsts <= max_tokens])

    def mend(self, corpus: Corpus) -> Corpus:
        """Return a corpus fresh from `tokenize`, less the sentence breaks that fall inside a term."""
        return corpus.without_breaks_in(_longest(self._across_sentences(corpus)).spans)

    def mend_lines(self, corpus: Corpus) -> Corpus:
        """Return the corpus less the sentence breaks in terms that cross a line end. Text with none is not searched."""
        if not any("\n" in record.text for record in corpus.records):
            return corpus
        spans = _longest(self._across_sentences(corpus)).spans
        cut = spans[corpus.sentence_of(spans.firsts) != corpus.sentence_of(spans.stops - 1)]
        wrapped = np.array(["\n" in corpus.text_of(first, stop) for first, stop, _ in cut], bool)
        return corpus.without_breaks_in(cut[wrapped]) if wrapped.any() else corpus

    def annotate(self, corpus: Corpus) -> list[list[Span]]:
        """Return each record's matches as spans, found even across a sentence break."""
        corpus = boundaries.with_units_apart(corpus, self._units)
        found = _longest(self._across_sentences(corpus))
        return self._spans(corpus, found[found.spans.labels >= 0])

    def rules(self) -> Lexicon:
        """Return the rows that a saved tagger must carry, with the `NOT_ENTITY` rows that make exceptions to them."""
        forcing = any(term.forced for term in self.terms)
        return Lexicon(
            term for term in self.terms if term.forced or term.id is not None or (forcing and term.label == NOT_ENTITY)
        )

    def enforce(self, corpus: Corpus, spans: list[list[Span]]) -> list[list[Span]]:
        """Return a model's spans with the list's ids, and with the matches of forced terms put over them."""
        corpus = boundaries.with_units_apart(corpus, self._units)
        if not self.terms or not len(found := self._across_sentences(corpus)):
            return spans
        winners = _longest(found[self._forced[found.terms] | (found.spans.labels < 0)])
        overriding = self._spans(corpus, winners[self._forced[winners.terms]])
        firsts, lasts = found.spans.firsts[::-1], found.spans.stops[::-1] - 1  # Reversed, the preferred term wins.
        places = np.column_stack([corpus.record_of(firsts), corpus.starts[firsts], corpus.ends[lasts]])
        listed = dict(zip(map(tuple, places.tolist()), found.terms[::-1].tolist(), strict=True))
        return [
            _overridden([self._with_id(span, listed.get((record, span.start, span.end))) for span in own], rules)
            for record, (own, rules) in enumerate(zip(spans, overriding, strict=True))
        ]

    @cached_property
    def _units(self) -> set[str]:
        """These terms could be units of measure, such as mg and mL."""
        return {term.text for term in self.terms if len(term.text) <= 4 and term.text[:1].islower()} - _NO_UNITS

    @cached_property
    def _forced(self) -> np.ndarray:
        return np.array([term.forced for term in self.terms], bool)

    def _with_id(self, span: Span, index: int | None) -> Span:
        identifier = None if index is None else self._ids.get((self.keys[index], span.label))
        if index is not None and self.terms[index].label == span.label:
            identifier = self.terms[index].id or identifier
        return span if identifier is None else dataclasses.replace(span, id=identifier)

    @cached_property
    def _ids(self) -> dict[tuple[str, str], str]:
        pairs = zip(reversed(self.keys), reversed(self.terms), strict=True)
        return {(key, term.label): term.id for key, term in pairs if key and term.id is not None}

    @cached_property
    def _sorted(self) -> SortedKeys:
        from fewtag.lexicon.search import SortedKeys

        return SortedKeys(self.keys)

    @cached_property
    def _label_ids(self) -> np.ndarray:
        numbers = {NOT_ENTITY: -1} | {label: index for index, label in enumerate(self.labels)}
        return np.array([numbers[term.label] for term in self.terms], np.int64)

    def _spans(self, corpus: Corpus, found: Matches) -> list[list[Span]]:
        spans = character_spans(corpus, found.spans, [*self.labels, NOT_ENTITY], "term")
        for span, index in zip((span for own in spans for span in own), found.terms.tolist(), strict=True):
            span.id = self.terms[index].id
        return spans

    def _across_sentences(self, corpus: Corpus) -> Matches:
        """Return occurrences, with those across a sentence break that the splitter may have got wrong."""
        found = self._occurrences(corpus, corpus.record_bounds)
        firsts, stops = found.spans.firsts, found.spans.stops
        breaks = corpus.sentence_bounds[corpus.sentence_of(firsts) + 1]
        kept = stops <= breaks
        for index in np.flatnonzero(~kept).tolist():
            first, cut = int(firsts[index]), int(breaks[index])
            kept[index] = (
                corpus.records[int(corpus.record_of(firsts[index]))].sentence_ends is None
                and any(map(str.isalnum, corpus.text_of(first, cut)))  # ".NET" is not in "It fell. NET sales rose."
                and not _BLANK_LINE.search(corpus.text_of(first, int(stops[index])))
            )
        return found[kept]

    def _occurrences(self, corpus: Corpus, bounds: np.ndarray) -> Matches:
        """Return all matches, even overlapping: by first token, then the longest, then terms before expressions."""
        firsts, stops, lows, highs = self._sorted.occurrences(corpus, bounds).T
        texts = [record.text for record in corpus.records]
        known: dict[tuple[str, int], tuple[int, bool, bool]] = {}
        choices = []
        columns = corpus.record_of(firsts), corpus.starts[firsts], corpus.ends[stops - 1], lows, highs
        for record, start, end, low, high in zip(*(column.tolist() for column in columns), strict=True):
            surface = texts[record][start:end]
            if not (surface.isascii() or boundaries.is_whole(texts[record], start, end)):
                choices.append(NO_TERM)
                continue
            if (choice := known.get((surface, low))) is None:
                choice = known[surface, low] = choose(surface, self._sorted.order[low:high], self.terms)
            choices.append(choice)
        table = np.column_stack([firsts, stops, np.array(choices, np.int64).reshape(-1, 3)])
        if self._patterns:
            rows = expressions.occurrences(self._patterns, corpus, bounds)
            table = np.vstack([table, np.column_stack([rows, np.tile([0, 1], (len(rows), 1))])])
        table = table[table[:, 2] >= 0]
        firsts, stops, terms, ambiguous, same_case = table[np.lexsort((-table[:, 1], table[:, 0]))].T.copy()
        return Matches(TokenSpans(firsts, stops, self._label_ids[terms]), terms, ambiguous > 0, same_case > 0)


def _longest(found: Matches) -> Matches:
    from fewtag.lexicon.search import leftmost

    return found[leftmost(found.spans.firsts, found.spans.stops)]


def _overridden(spans: list[Span], rules: list[Span]) -> list[Span]:
    """Return `rules`, and the `spans` that overlap none of them. Both are in order."""
    if not rules:
        return spans
    kept = [span for span in spans if not spans_in(rules, span.start, span.end)]
    kept += [dataclasses.replace(rule, score=1.0) for rule in rules if rule.label != NOT_ENTITY]
    return sorted(kept, key=lambda span: span.start)
