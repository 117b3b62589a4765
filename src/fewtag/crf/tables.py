"""Transitions in the form that the kernels read, with the structure that spares them most of the matrix."""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

import numpy as np

START, END = -2, -1
SMALL = 1e-100
"""A product of three factors of this size is still a normal double."""
MOST_PAIRED_LABELS = 32
"""Up to this many BIO labels, each pair of them learns its own transitions, which takes time as their square."""
_WIDEST_SHARED = 20.0
"""Sums over shared transitions subtract, so that scores which lie further apart would cancel too many digits."""


class Tables(NamedTuple):
    logs: np.ndarray
    """These are the scores as `[next, previous]`, with the rows START and END after them."""
    factors: np.ndarray
    """These are exp(logs - top)."""
    top: float
    """This is the largest score, or NaN if some factor is too small to use."""
    sources: np.ndarray
    """Each tag may follow only the tags in its range, (tags, 2). BIO gives half of the tags only two."""
    follows_all: np.ndarray
    spread: float
    """The score of a transition into a tag that follows all depends at most this much on the tag before it."""
    shared: np.ndarray
    """Each label begins after any other label with this one factor. It is empty unless all labels have one."""

    @classmethod
    def of(cls, stacked: np.ndarray) -> Tables:
        logs = np.ascontiguousarray(np.concatenate([stacked[:START].T, stacked[START:]]), np.float64)
        legal, top, tags = logs > -np.inf, float(logs.max()), logs.shape[1]
        factors = np.exp(logs - top)
        scalable = np.count_nonzero(factors > SMALL) == np.count_nonzero(legal)
        edges = legal[:START].argmax(axis=1), tags - legal[:START, ::-1].argmax(axis=1)
        follows_all = np.count_nonzero(legal[:START], axis=1) == tags
        spread = float(np.ptp(logs[:START][follows_all], axis=1).max(initial=0))
        shared = np.empty(0)
        if tags % 2 and tags // 2 > MOST_PAIRED_LABELS and follows_all[1::2].all() and not follows_all[2::2].any():
            after_others = factors[between_labels(tags)].reshape(tags // 2, -1)
            if spread < _WIDEST_SHARED and (after_others == after_others[:, :1]).all():
                shared = after_others[:, 0].copy()
        sources = np.column_stack(edges).astype(np.uintp)
        return cls(logs, factors, top if scalable else math.nan, sources, follows_all, spread, shared)


@cache
def between_labels(tags: int) -> np.ndarray:
    """Return a mask, laid out like `Tables.logs`, of the transitions from one BIO label to the beginning of another."""
    following, previous = np.ogrid[: tags + 2, :tags]
    return (following % 2 == 1) & (following < tags) & (previous > 0) & ((previous - 1) // 2 != following // 2)
