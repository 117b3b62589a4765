"""The CRF over sparse features alone: no encoder, and fast."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from fewtag.crf import Transitions
from fewtag.crf.fitting import ITERATIONS, fit
from fewtag.crf.linear import ONES, Design, Matrix, multiply
from fewtag.tagger.features.keys import KeyTable, look_up
from fewtag.tagger.features.spelling import spelt
from fewtag.tagger.features.templates import token_keys, word_keys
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
    """float32: a row for each key of the word table, and then of the token table."""
    word_classes: dict[str, int] = field(default_factory=dict)
    """The tag that the term list usually gave to each word."""

    def emissions(self, corpus: Corpus) -> np.ndarray:
        """This is what `designed` and `Design.forward` do, in runs that stay in the processor's cache."""
        words, tokens, weights = self.word_table, self.token_table, self.weights
        text, lengths, classes, word_ids = spelt(corpus, self.word_classes)
        bounds, keys, traits = word_keys(text, lengths, classes)
        table = np.empty((len(bounds) - 1, weights.shape[1]), np.float32)
        multiply(
            0, len(table), bounds, look_up(words.known, words.directory, bounds, keys), ONES, weights, table, False
        )
        emissions = np.empty((len(word_ids), weights.shape[1]), np.float32)
        for first in range(0, corpus.sentence_count, SENTENCES_AT_ONCE):
            run = corpus.sentence_bounds[first : first + SENTENCES_AT_ONCE + 1]
            row_bounds, rows, bounds, keys = token_keys(word_ids, corpus.starts, corpus.ends, run, traits)
            out, columns = emissions[run[0] : run[-1]], look_up(tokens.known, tokens.directory, bounds, keys)
            multiply(0, len(out), row_bounds, rows, ONES, table, out, False)
            multiply(0, len(out), bounds, columns, ONES, weights[len(words) :], out, True)
        return emissions

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        tensors = {"word_keys": self.word_table.keys, "token_keys": self.token_table.keys, "weights": self.weights}
        return {"word_classes": self.word_classes}, tensors

    @classmethod
    def from_state(cls, config: dict[str, Any], tensors: dict[str, np.ndarray]) -> SparseScorer:
        words, tokens = KeyTable(tensors["word_keys"]), KeyTable(tensors["token_keys"])
        weights = np.ascontiguousarray(tensors["weights"], np.float32)
        if weights.ndim != 2 or len(weights) != len(words) + len(tokens):
            raise ValueError("the sparse weights do not match their features")
        return cls(words, tokens, weights, dict(config["word_classes"]))


def designed(
    corpus: Corpus, word_classes: dict[str, int], tables: tuple[KeyTable, KeyTable] | None = None
) -> tuple[Design, tuple[KeyTable, KeyTable]]:
    """The features of each token: those in the word and token tables, or else those that are worth having."""
    text, lengths, classes, word_ids = spelt(corpus, word_classes)
    word_bounds, of_words, traits = word_keys(text, lengths, classes)
    *rows, bounds, of_tokens = token_keys(word_ids, corpus.starts, corpus.ends, corpus.sentence_bounds, traits)
    window = Matrix(rows[0], rows[1], len(word_bounds) - 1)
    if tables is None:
        least = 1 if len(corpus) < PLENTY_OF_TOKENS else 2
        uses = np.repeat(np.minimum(np.diff(window.transposed.bounds), least).astype(np.int8), np.diff(word_bounds))
        tables = KeyTable.of_frequent(np.repeat(of_words, uses), least), KeyTable.of_frequent(of_tokens, 2)
    return Design([[tables[0].matrix(word_bounds, of_words), window], [tables[1].matrix(bounds, of_tokens)]]), tables


def train_sparse(
    corpus: Corpus,
    evidence: Evidence,
    tagset: TagSet,
    *,
    transitions: bool = True,
    iterations: int | None = None,
) -> tuple[SparseScorer, Transitions]:
    """Learn from the sentences that have any evidence.

    With `transitions=False` this is maximum entropy: moves score nothing, though illegal ones stay ruled out.
    `iterations` is an upper limit.
    """
    sentences = np.flatnonzero(np.logical_or.reduceat(evidence.known, corpus.sentence_bounds[:-1]))
    if len(sentences) < corpus.sentence_count:
        corpus, evidence = corpus.take(sentences), evidence[corpus.tokens_of(sentences)]
    design, tables = designed(corpus, {})
    moves = Transitions.flat(*tagset.legal())
    limit = ITERATIONS if iterations is None else iterations
    weights, moves = fit(
        design, corpus.sentence_bounds, evidence, None, moves, iterations=limit, learn_transitions=transitions
    )
    return SparseScorer(*tables, weights), moves
