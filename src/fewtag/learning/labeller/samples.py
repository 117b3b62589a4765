"""Tokens drawn from the examples, and sums over them in which each example's own string is held out."""

from __future__ import annotations

from copy import copy

import numpy as np
from scipy.sparse import csr_array

from fewtag.learning.labeller.examples import Examples
from fewtag.learning.labeller.space import Space, one_hot


class Sample:
    """Weighted tokens that stand in one relation to the examples, such as being the first or following the last."""

    def __init__(self, examples: Examples, owners: np.ndarray, tokens: np.ndarray, weights: np.ndarray) -> None:
        self.tokens, self.weights = tokens, weights.astype(np.float32)
        self.labels, self.strings = examples.positives.labels[owners], examples.strings[owners]
        self._shape = len(examples.labels), len(tokens)
        self.totals = self._by_label.sum(axis=1)

    @property
    def _by_label(self) -> csr_array:
        return csr_array((self.weights, (self.labels, np.arange(len(self.tokens)))), self._shape)

    def times(self, values: np.ndarray) -> Sample:
        """Return the sample with each weight multiplied by a value. Its `totals` stay as they are."""
        product = copy(self)
        product.weights = self.weights * values.astype(np.float32)
        return product

    def sums(self, rows: np.ndarray | csr_array) -> np.ndarray:
        """Return each token's dot products with each label's sample, but for its own string's: (labels, tokens)."""
        drawn = rows[self.tokens]
        centres, own = self._by_label @ drawn, one_hot(self.strings, self.weights).T @ drawn
        if isinstance(rows, csr_array):
            centres, own = centres.toarray(), own.tocsr()
        sums = np.ascontiguousarray((rows @ centres.T).T)
        sums[self.labels, self.tokens] -= (drawn * own[self.strings]).sum(axis=1)
        return sums

    def masses(self, size: int) -> np.ndarray:
        """Return the weight that `sums` adds up, (labels, tokens)."""
        masses = np.repeat(self.totals[:, None], size, axis=1)
        masses[self.labels, self.tokens] -= np.bincount(self.strings, self.weights)[self.strings]
        return np.maximum(masses, 0) + np.float32(0.05)

    def mean(self, values: np.ndarray, prior: float = 1e-6) -> np.ndarray:
        """Return each label's mean of one value for each sampled token, with `prior` more weight on zero."""
        return self._by_label @ values / (self.totals + prior)


def inside_sample(examples: Examples) -> Sample:
    spans = examples.positives
    lengths = spans.stops - spans.firsts
    owners = np.repeat(np.arange(len(spans)), lengths)
    return Sample(examples, owners, spans.tokens(), (examples.weights / np.sqrt(lengths))[owners])


def edge_samples(space: Space, examples: Examples) -> list[Sample]:
    """Return the examples' first, last and continuing tokens, and the tokens before and after them."""
    spans, everyone = examples.positives, np.arange(len(examples.positives))
    opens, closes = (np.isin(edge, space.corpus.sentence_bounds) for edge in (spans.firsts, spans.stops))
    lengths = spans.stops - spans.firsts
    owners = np.repeat(everyone, lengths - 1)
    places = [
        (everyone, spans.firsts),
        (everyone, spans.stops - 1),
        (owners, np.setdiff1d(spans.tokens(), spans.firsts)),
        (everyone[~opens], spans.firsts[~opens] - 1),
        (everyone[~closes], spans.stops[~closes]),
    ]
    return [Sample(examples, owners, tokens, examples.weights[owners]) for owners, tokens in places]
