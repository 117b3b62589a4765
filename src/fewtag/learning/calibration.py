"""How readily a tagger from pseudo-labels gives an entity, and what score it puts on one.

Such a tagger is surer than it is right. The labeller was fitted to true tags, so its probabilities stand for the truth.
"""

import numpy as np

from fewtag.crf import Lattice, Transitions
from fewtag.learning import defaults
from fewtag.text.corpus import overlaps

_BIASES = np.array(defaults.BIASES, np.float32)


def biased(lattice: Lattice, biases: np.ndarray | float) -> Lattice:
    """Return the lattice with each label's bias added to the log odds of its entities, by way of the transitions."""
    scores = lattice.transitions.stacked()
    scores[:-1, 1::2] += biases
    return Lattice(lattice.emissions, lattice.bounds, Transitions.unstacked(scores))


def for_best_f1(lattice: Lattice, truth: Lattice, counted: np.ndarray, usual: np.ndarray | float = 0.0) -> Lattice:
    """Return the lattice under the biases that give its spans among the `counted` tokens the highest expected F1.

    A span adds to F1 if its probability is over half of the best F1 (Lipton, Elkan and Narayanaswamy 2014).
    The estimate is averaged with each label's `usual` bias.
    """
    labels = lattice.emissions.shape[1] // 2
    right, found = np.zeros((2, len(_BIASES), labels))
    for row, bias in enumerate(_BIASES):
        spans, _ = biased(lattice, bias).best_spans()
        spans = spans[~overlaps(spans, ~counted)]
        right[row] = np.bincount(spans.labels, truth.span_probabilities(spans), labels)
        found[row] = np.bincount(spans.labels, minlength=labels)
    half_of_f1 = (right.sum(axis=1) / (found.sum(axis=1) + truth.marginals()[counted, 1::2].sum() + 1e-9)).max()
    # Where the text cannot tell two biases apart, the one nearer to zero wins.
    best = _BIASES[(right - half_of_f1 * found - 0.1 * np.abs(_BIASES[:, None])).argmax(axis=0)]
    return biased(lattice, (best + usual) / 2)


def platt_scaling(
    lattice: Lattice, truth: Lattice, counted: np.ndarray, usual: tuple[float, float]
) -> tuple[float, float]:
    """Return the slope and shift on the logit that bring the spans' probabilities nearest to the truth's."""
    from scipy.optimize import minimize
    from scipy.special import log_expit, logit

    spans, probabilities = lattice.best_spans()
    kept = ~overlaps(spans, ~counted)
    targets = truth.span_probabilities(spans[kept])
    logits = logit(probabilities[kept].astype(float).clip(1e-7, 1 - 1e-7))

    def loss(line: np.ndarray) -> float:
        scores = line[0] * logits + line[1]
        return -(targets @ log_expit(scores) + (1 - targets) @ log_expit(-scores)) + ((line - usual) ** 2).sum()

    slope, shift = minimize(loss, usual, bounds=[(0.05, 2), (-5, 5)]).x
    return round(float(slope), 3), round(float(shift), 3)
