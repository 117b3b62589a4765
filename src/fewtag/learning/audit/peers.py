"""Each term's label, as all the other terms predict it.

A tagger has learnt its list by heart, wrong rows too, so its agreement with a row shows little.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fewtag.lexicon import Term
from fewtag.tagger.encoder.passages import passage_bounds
from fewtag.text.corpus import Corpus, TokenSpans, ranges

if TYPE_CHECKING:
    from fewtag.tagger.encoder import Encoder

_OCCURRENCES = 20
_TOKENS_AT_ONCE = 50_000
_FEWEST_PEERS = 5
_MARGIN = 0.3


def odd_terms(corpus: Corpus, places: dict[Term, TokenSpans], encoder: Encoder) -> dict[Term, str]:
    """Return the terms whose use in the text fits another label clearly better, each with that label."""
    terms = list(places)
    labels, own, sizes = np.unique([term.label for term in terms], return_inverse=True, return_counts=True)
    if len(labels) < 2:
        return {}
    vectors, targets = _mean_vectors(corpus, list(places.values()), encoder), np.eye(len(labels))[own]
    odd = sizes[own] > _FEWEST_PEERS
    for _ in range(2):
        fits = left_out_fits(vectors, targets)
        odd &= fits.max(axis=1) - fits[np.arange(len(own)), own] > _MARGIN
        targets[odd] = targets.mean(axis=0)  # A wrong row casts doubt on its neighbours, so ask again without its vote.
    return {terms[index]: str(labels[fits[index].argmax()]) for index in np.flatnonzero(odd)}


def left_out_fits(vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return what ridge regression predicts for each row when fitted without it: (ŷ - hy) / (1 - h), for leverage h."""
    count, width = vectors.shape
    inputs = (vectors - vectors.mean(axis=0)) / (vectors.std(axis=0) + 1e-6)
    solved = inputs @ np.linalg.inv(inputs.T @ inputs + count * np.eye(width))
    leverage = (solved * inputs).sum(axis=1, keepdims=True) + 1 / count
    fitted = solved @ (inputs.T @ targets) + targets.mean(axis=0)
    return (fitted - leverage * targets) / (1 - leverage)


def _mean_vectors(corpus: Corpus, places: list[TokenSpans], encoder: Encoder) -> np.ndarray:
    """Average some occurrences of each term. Whole passages are encoded, as in tagging, so the cache has them."""
    samples = [spans[np.arange(0, len(spans), -(-len(spans) // _OCCURRENCES))].tokens() for spans in places]
    sizes = np.array([len(sample) for sample in samples])
    tokens, owners = np.concatenate(samples), np.arange(len(places)).repeat(sizes)
    bounds = passage_bounds(corpus)
    edges = corpus.sentence_bounds[bounds]
    passages = np.unique(np.searchsorted(edges, tokens, side="right") - 1)
    sums = np.zeros((len(places), encoder.width))
    for part in np.split(passages, np.flatnonzero(np.diff(np.cumsum(np.diff(edges)[passages]) // _TOKENS_AT_ONCE)) + 1):
        sentences = ranges(bounds[part], bounds[part + 1])
        vectors = encoder.encode(corpus.take(sentences))
        here = (tokens >= edges[part[0]]) & (tokens < edges[part[-1] + 1])
        np.add.at(sums, owners[here], vectors[np.searchsorted(corpus.tokens_of(sentences), tokens[here])].astype(float))
    return sums / sizes[:, None]
