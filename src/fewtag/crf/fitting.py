"""Training of a CRF whose emissions are linear in its features."""

import numpy as np

from fewtag import progress
from fewtag.crf.lattice import Lattice, Transitions
from fewtag.crf.lbfgs import minimise
from fewtag.crf.linear import Design
from fewtag.text.bio import Evidence

L2 = 0.2
ITERATIONS = 100
TOLERANCE = 0.025
MANY_WEIGHTS, COMMON = 1_500_000, 15
"""In so large a model a feature that is not common gets weights only for the tags it has had, which saves most."""


def _counts(design: Design, bounds: np.ndarray, evidence: Evidence, shares: np.ndarray) -> np.ndarray:
    """Count each feature and each transition under each tag, with a token's weight shared among its tags."""
    shares[:] = evidence.allowed
    shares *= (evidence.weights / np.maximum(np.einsum("ij->i", shares), 1))[:, None]
    tags = shares.shape[1]
    counts = design.squared().backward(shares, np.empty((design.width + tags + 2, tags), np.float32))
    counts[-tags - 2 : -2] = shares[:-1].T @ shares[1:]
    counts[-2], counts[-1] = shares[bounds[:-1]].sum(axis=0), shares[bounds[1:] - 1].sum(axis=0)
    return counts


def _plan(counts: np.ndarray, free_transitions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the flat indices of the weights to learn, and their inverse curvatures, which fall as counts rise."""
    totals = np.einsum("ij->i", counts)
    free = (counts > 0) | (totals >= (COMMON if counts.size > MANY_WEIGHTS else 0))[:, None]
    free[-len(free_transitions) :] = free_transitions
    places = np.flatnonzero(free)
    return places, 1 / (1 + 0.015 * (counts.take(places) + 0.02 * totals[places // counts.shape[1]]))


def fit(
    design: Design,
    bounds: np.ndarray,
    evidence: Evidence,
    transitions: Transitions,
    *,
    l2: float = L2,
    iterations: int = ITERATIONS,
    tolerance: float = TOLERANCE,
    learn_transitions: bool = True,
) -> tuple[np.ndarray, Transitions]:
    """Minimise the lattice's loss plus `l2 |w|^2 / 2`, from zero weights and these transitions.

    Return the weights (features, tags) and the transitions.
    """
    initial = transitions.stacked()
    free_transitions, features, tags = np.isfinite(initial) & learn_transitions, design.width, initial.shape[1]
    emissions = np.empty((bounds[-1], tags), np.float32)
    # One table, with the transitions as its last rows, holds in turn the counts, the weights and their gradient.
    table = _counts(design, bounds, evidence, emissions)
    places, scales = _plan(table, free_transitions)
    table[:features], table[features:] = 0, initial
    learnt = table.take(places)

    def unpacked() -> tuple[np.ndarray, Transitions]:
        table[:features], table[features:] = 0, initial
        table.ravel()[places] = learnt
        return table[:features], Transitions.unstacked(table[features:])

    def objective(gradient: np.ndarray) -> float:
        by_feature, by_transition = unpacked()
        lattice = Lattice(design.forward(by_feature, emissions), bounds, by_transition)
        value, by_emission, by_transition = lattice.loss(evidence, out=emissions)
        design.backward(by_emission, table)[features:] = by_transition.stacked()
        table.take(places, out=gradient, mode="clip")
        return value

    with progress.task("Training the CRF", iterations) as advance:
        minimise(objective, learnt, scales, l2, iterations, tolerance, advance)
    return unpacked()
