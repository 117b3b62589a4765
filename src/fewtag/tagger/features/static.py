"""Tag scores from a small network over the fixed vectors of a token and its neighbours. It needs no encoder."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from fewtag.crf.linear import Matrix
from fewtag.tagger.features.pieces import EDGES, TRAITS, PieceVectors
from fewtag.tagger.scorers import State
from fewtag.text.corpus import Corpus, bounds_of

NEIGHBOURS = {-1: 128, 1: 128, -2: 96, 2: 96, -3: 32, 3: 32}
"""Of the token at each of these offsets, the network sees the traits and this many of the table's columns."""
_TOKENS_AT_ONCE = 100_000
_TOKENS_IN_CACHE = 2048
_LAYERS = ("hidden", "hidden_bias", "output", "output_bias")

Block = tuple[np.ndarray, np.ndarray]
"""A block is some of the network's inputs, as distinct rows and the one that each token takes."""


def sentences_of(corpus: Corpus) -> np.ndarray:
    return np.repeat(np.arange(corpus.sentence_count), np.diff(corpus.sentence_bounds))


def window(corpus: Corpus, vectors: np.ndarray, rows: np.ndarray, neighbours: dict[int, int]) -> list[Block]:
    """Return a token's own vector and then its neighbours'. The last of `vectors` lies beyond a sentence's edges."""
    reach = max(neighbours)
    places = np.arange(len(corpus)) + reach * (sentences_of(corpus) + 1)
    padded = np.full(places[-1] + reach + 1, len(vectors) - 1, np.int32)
    padded[places] = rows
    near = [(vectors[:, : TRAITS + width], padded[places + offset]) for offset, width in neighbours.items()]
    return [(vectors, rows), *near]


def blocks_of(corpus: Corpus, pieces: PieceVectors) -> list[Block]:
    vectors, rows, edges = pieces.of_tokens(corpus)
    bits = 1 << np.arange(EDGES)
    patterns = (np.arange(2**EDGES)[:, None] & bits > 0) * np.float32(2 * pieces.unit)
    return [*window(corpus, vectors, rows, NEIGHBOURS), (patterns, edges @ bits)]


@dataclass
class StaticScorer:
    kind: ClassVar[str] = "static-2"
    _vectors_class: ClassVar[type[PieceVectors]] = PieceVectors

    vectors: PieceVectors
    hidden: np.ndarray
    """Its rows take each block of inputs in turn."""
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    def emissions(self, corpus: Corpus) -> np.ndarray:
        return np.concatenate([self._emissions(part) for part in corpus.parts(_TOKENS_AT_ONCE)])

    def _blocks(self, corpus: Corpus) -> list[Block]:
        return blocks_of(corpus, self.vectors)

    def _emissions(self, corpus: Corpus) -> np.ndarray:
        emissions = np.empty((len(corpus), len(self.output_bias)), np.float32)
        if not len(corpus):
            return emissions
        # The first layer is linear, so what a word adds at each offset is worked out once, however often it occurs.
        inputs, taken = zip(*self._blocks(corpus), strict=True)
        rows, columns = bounds_of([len(part) for part in inputs]), bounds_of([part.shape[1] for part in inputs])
        table = np.empty((rows[-1], len(self.output)), np.float32)
        for index, part in enumerate(inputs):
            np.matmul(part, self.hidden[columns[index] : columns[index + 1]], out=table[rows[index] : rows[index + 1]])
        table[rows[-2] :] += self.hidden_bias
        sources = (np.column_stack(taken) + rows[:-1]).astype(np.int32)
        for first in range(0, len(sources), _TOKENS_IN_CACHE):
            tokens = slice(first, first + _TOKENS_IN_CACHE)
            entries = sources[tokens].ravel()
            units = Matrix(np.arange(0, len(entries) + 1, len(inputs)), entries, len(table)).times(table)
            emissions[tokens] = np.maximum(units, 0, out=units) @ self.output + self.output_bias
        return emissions

    def state(self) -> State:
        config = {"tokenizer": self.vectors.tokenizer, "unit": self.vectors.unit}
        return config, {"pieces": self.vectors.table} | {name: getattr(self, name) for name in _LAYERS}

    @classmethod
    def from_state(cls, config: dict[str, Any], tensors: dict[str, np.ndarray]) -> Self:
        vectors = cls._vectors_class(config["tokenizer"], tensors["pieces"], config["unit"])
        return cls(vectors, *(tensors[name] for name in _LAYERS))
