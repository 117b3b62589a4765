"""The part of the text that the model learns from and asks about."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fewtag.text.bio import Evidence, TagSet, character_spans, judgements
from fewtag.text.corpus import TokenSpans, ranges
from fewtag.text.judgement import Judgement
from fewtag.text.pieces import Piece, Place
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize


class Pool:
    """The window's passages, and from other passages the sentences that people have judged.

    Answers do not change the tokens. Whatever the learner has worked out about the text then stays valid.
    """

    def __init__(self, pieces: Sequence[Piece], in_window: Sequence[bool], judged: Iterable[Place]) -> None:
        self.pieces = pieces
        self.corpus = tokenize([piece.record for piece in pieces])
        # One number for a place in any document: the documents' ids, spaced further apart than any is long.
        self._stride = max((piece.end for piece in pieces), default=0) + 1
        self._shifts = np.array([piece.document * self._stride + piece.start for piece in pieces], np.int64)
        self._locate()
        if not all(in_window):
            kept = self.covering(judged) | np.repeat(in_window, np.diff(self.corpus.record_bounds))
            self.corpus = self.corpus.take(np.unique(self.corpus.sentence_of(np.flatnonzero(kept))))
            self._locate()

    def tokens_at(self, places: Iterable[Place]) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each place, the first token that it touches and the one after the last."""
        table = np.array(list(places), np.int64).reshape(-1, 3)
        starts, ends = table[:, 0] * self._stride + np.minimum(table[:, 1:], self._stride - 1).T
        firsts = np.searchsorted(self._ends, starts, side="right")
        return firsts, np.maximum(firsts, np.searchsorted(self._starts, ends))

    def covering(self, places: Iterable[Place]) -> np.ndarray:
        covered = np.zeros(len(self.corpus), bool)
        covered[ranges(*self.tokens_at(places))] = True
        return covered

    def place(self, first: int, stop: int) -> Place:
        document, start = divmod(int(self._starts[first]), self._stride)
        return document, start, int(self._ends[stop - 1]) % self._stride

    def places(self, spans: TokenSpans) -> list[Place]:
        return list(map(self.place, spans.firsts, spans.stops))

    def evidence(self, known: Mapping[int, Judgement], tagset: TagSet) -> Evidence:
        """A span that cuts a token takes all of it, and one that crosses a passage's end begins again there."""
        marked = [(document, span) for document in sorted(known) for span in known[document].spans]
        firsts, stops = self.tokens_at((document, span.start, span.end) for document, span in marked)
        firsts[1:] = np.maximum(firsts[1:], stops[:-1])
        label_ids = {label: index for index, label in enumerate(tagset.labels)}
        spans = TokenSpans(firsts, stops, np.array([label_ids[span.label] for _, span in marked], np.int64))
        tags = tagset.tags(spans[firsts < stops], len(self.corpus))
        opening = self.corpus.record_bounds[self.corpus.record_bounds < len(tags)]
        tags[opening] -= (tags[opening] > 0) & (tags[opening] % 2 == 0)

        snapped = character_spans(self.corpus, tagset.spans(tags), tagset.labels, "person")
        records = [
            Record(
                piece.record.text, own, Judgement(known[piece.document].ranges).within(piece.start, piece.end).ranges
            )
            if piece.document in known
            else Record(piece.record.text)
            for piece, own in zip(self.pieces, snapped, strict=True)
        ]
        return judgements(replace(self.corpus, records=records), tagset)

    def _locate(self) -> None:
        shifts = np.repeat(self._shifts, np.diff(self.corpus.record_bounds))
        self._starts, self._ends = self.corpus.starts + shifts, self.corpus.ends + shifts
