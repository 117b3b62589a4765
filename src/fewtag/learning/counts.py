"""Token vectors from the corpus's own counts, for learning from terms without an encoder."""

from __future__ import annotations

import numpy as np
import scipy.sparse

from fewtag.tagger.encoder.inputs import folded_words, neighbours, unit
from fewtag.text.corpus import Corpus, bounds_of, numbered

_WIDTH = 48


def count_vectors(corpus: Corpus, seed: int) -> np.ndarray:
    """Describe each token's word by its usual neighbours and its letters, and the words on either side of it."""
    random = np.random.default_rng(seed)
    words, ids = folded_words(corpus)
    beside = [side.ravel() for side in neighbours(corpus, ids[:, None] + 1)]
    columns = np.concatenate([beside[0], beside[1] + len(words) + 1])
    pairs = scipy.sparse.csr_array((np.ones(len(columns), np.float32), (np.tile(ids, 2), columns)))
    company = _reduced(pairs, random)

    pieces = [{word[:3], f"-{word[-2:]}", f"-{word[-3:]}", f"-{word[-4:]}"} for word in words]
    _, numbers = numbered(piece for own in pieces for piece in sorted(own))
    bounds = bounds_of([len(own) for own in pieces])
    letters = _reduced(scipy.sparse.csr_array((np.ones(len(numbers), np.float32), numbers, bounds)), random)
    return np.hstack([company[ids], letters[ids], *neighbours(corpus, company[ids])]).astype(np.float16)


def _reduced(counts: scipy.sparse.csr_array, random: np.random.Generator) -> np.ndarray:
    """Project the rows on their leading singular directions, found by subspace iteration."""
    counts = counts.sqrt()
    rows, columns = counts.sum(axis=1) + 1, counts.sum(axis=0) + 1
    scaled = (counts * rows[:, None] ** -0.5 * columns[None, :] ** -0.5).tocsr().astype(np.float32)
    basis = random.standard_normal((scaled.shape[0], _WIDTH), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(scaled @ (scaled.T @ basis))[0]
    return unit(basis)
