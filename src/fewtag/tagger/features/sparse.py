"""The CRF over sparse features alone: no encoder, and fast."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fewtag.crf import Transitions
from fewtag.crf.fitting import ITERATIONS, fit
from fewtag.crf.linear import ONES, Design, Matrix, multiply
from fewtag.tagger.features.keys import KeyTable
from fewtag.tagger.features.spelling import spelt
from fewtag.tagger.features.templates import token_keys, word_keys
from fewtag.tagger.scorers import State
from fewtag.text.bio import Evidence, TagSet
from fewtag.text.corpus import Corpus

SENTENCES_AT_ONCE = 200
PLENTY_OF_TOKENS = 150_000
"""With this many, the features that occur once add nothing but time."""


@dataclass
class SparseScorer:
    kind: ClassVar[str] = "sparse"

    word_table: KeyTable
    token_table: KeyTable
    weights: np.ndarray
    """These are float32 (features, tags), with the rows of the word table before those of the token table."""

    def emissions(self, corpus: Corpus) -> np.ndarray:
        """This is what `designed` and `Design.forward` do, in runs that stay in the processor's cache."""
        words, tokens, weights = self.word_table, self.token_table, self.weights
        text, lengths, word_ids = spelt(corpus)
        bounds, keys, traits = word_keys(text, lengths)
        table, columns = np.empty((len(bounds) - 1, weights.shape[1]), np.float32), words.columns(bounds, keys)
        multiply(0, len(table), bounds, columns, ONES, weights, table, False)
        emissions = np.empty((len(word_ids), weights.shape[1]), np.float32)
        for first in range(0, corpus.sentence_count, SENTENCES_AT_ONCE):
            run = corpus.sentence_bounds[first : first + SENTENCES_AT_ONCE + 1]
            row_bounds, rows, bounds, keys = token_keys(word_ids, corpus.starts, corpus.ends, run, traits)
            out, columns = emissions[run[0] : run[-1]], tokens.columns(bounds, keys)
            multiply(0, len(out), row_bounds, rows, ONES, table, out, False)
            multiply(0, len(out), bounds, columns, ONES, weights[len(words) :], out, True)
        return emissions

    def state(self) -> State:
        return {}, {"word_keys": self.word_table.keys, "token_keys": self.token_table.keys, "weights": self.weights}

    @classmethod
    def from_state(cls, config: dict[str, Any], tensors: dict[str, np.ndarray]) -> SparseScorer:
        words, tokens = KeyTable(tensors["word_keys"]), KeyTable(tensors["token_keys"])
        weights = np.ascontiguousarray(tensors["weights"], np.float32)
        if weights.ndim != 2 or len(weights) != len(words) + len(tokens):
            raise ValueError("the sparse weights do not match their features")
        return cls(words, tokens, weights)


def designed(corpus: Corpus) -> tuple[Design, tuple[KeyTable, KeyTable]]:
    """Return each token's features, and the word and token tables of those that occur often enough to learn."""
    text, lengths, word_ids = spelt(corpus)
    word_bounds, of_words, traits = word_keys(text, lengths)
    *rows, bounds, of_tokens = token_keys(word_ids, corpus.starts, corpus.ends, corpus.sentence_bounds, traits)
    window = Matrix(rows[0], rows[1], len(word_bounds) - 1)
    least = 1 if len(corpus) < PLENTY_OF_TOKENS else 2
    uses = np.repeat(np.minimum(np.diff(window.transposed.bounds), least).astype(np.int8), np.diff(word_bounds))
    tables = KeyTable.of_frequent(np.repeat(of_words, uses), least), KeyTable.of_frequent(of_tokens, 2)
    return Design([[tables[0].matrix(word_bounds, of_words), window], [tables[1].matrix(bounds, of_tokens)]]), tables


def train_sparse(
    corpus: Corpus, evidence: Evidence, tagset: TagSet, *, transitions: bool = True, iterations: int | None = None
) -> tuple[SparseScorer, Transitions]:
    """Learn from the sentences that have any evidence.

    With `transitions=False` this is maximum entropy: legal transitions score 0, and illegal ones stay ruled out.
    `iterations` is an upper limit.
    """
    sentences = np.flatnonzero(np.logical_or.reduceat(evidence.known, corpus.sentence_bounds[:-1]))
    if len(sentences) < corpus.sentence_count:
        corpus, evidence = corpus.take(sentences), evidence[corpus.tokens_of(sentences)]
    design, tables = designed(corpus)
    flat, limit = Transitions.flat(*tagset.legal()), ITERATIONS if iterations is None else iterations
    weights, learnt = fit(
        design, corpus.sentence_bounds, evidence, flat, iterations=limit, learn_transitions=transitions
    )
    return SparseScorer(*tables, weights), learnt
