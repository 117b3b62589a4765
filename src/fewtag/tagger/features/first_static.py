"""The network of a `--fast` model that version 0.1.0 saved, which reads other inputs than today's."""

from __future__ import annotations

import numpy as np

from fewtag.crf.linear import Matrix
from fewtag.tagger.features.pieces import TRAITS, PieceVectors
from fewtag.tagger.features.static import Block, StaticScorer, sentences_of, window
from fewtag.text.corpus import Corpus

_NEIGHBOURS = {-1: 128, 1: 128, -2: 48, 2: 48}
_SENTENCE_WIDTH = TRAITS + 256


class _FirstPieceVectors(PieceVectors):
    @staticmethod
    def _spellings(word: str) -> tuple[str, ...]:
        return PieceVectors._spellings(word) if word.isupper() else (word,)


class FirstStaticScorer(StaticScorer):
    kind = "static"
    _vectors_class = _FirstPieceVectors

    def _blocks(self, corpus: Corpus) -> list[Block]:
        """Return the window of words, and a sum of the vectors of the whole sentence."""
        corpus = corpus.compacted()
        vectors, rows, bounds = self.vectors.of(corpus.vocabulary), corpus.word_ids, corpus.sentence_bounds
        leading = np.ascontiguousarray(vectors[:, :_SENTENCE_WIDTH])
        sums = Matrix(bounds, rows.astype(np.int32), len(vectors)).times(leading)
        lengths = np.diff(bounds).astype(np.float32)[:, None]
        sums[:, :TRAITS] /= lengths
        sums[:, TRAITS:] /= np.sqrt(2 * lengths)
        return [*window(corpus, vectors, rows, _NEIGHBOURS), (sums, sentences_of(corpus))]
