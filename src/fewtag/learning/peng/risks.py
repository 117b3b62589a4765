"""The risk of a binary classifier, estimated from positive and unlabelled tokens (Peng et al. 2019).

With prior π, Rp⁺ and Rp⁻ the mean loss of calling the positives 1 and 0, and Ru⁻ that of calling the unlabelled 0:

    upu     γπRp⁺ + Ru⁻ - πRp⁻            cross-entropy
    bupu    γπRp⁺ + Ru⁻ - πRp⁻            |y - f|
    bnpu    γπRp⁺ + max(0, Ru⁻ - πRp⁻)    |y - f|
    naive   γπRp⁺ + Ru⁻                   cross-entropy, with the positives left out of the unlabelled

The class weight γ = 1 makes the first two unbiased.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

VARIANTS = ("upu", "bupu", "bnpu", "naive")
_NEGATIVES_WEIGHT = 0.3


@dataclass(frozen=True)
class Risk:
    positive: float
    """This is γπRp⁺."""
    negative: float
    """This is Ru⁻ - πRp⁻, before any clipping. Below zero, the classifier is learning the list by heart."""
    value: float
    gradient: np.ndarray
    """This is the gradient of `value` by the logits."""


def risk(
    logits: np.ndarray,
    positives: np.ndarray,
    prior: float,
    class_weight: float,
    variant: str,
    negatives: np.ndarray | None = None,
    recent: Sequence[float] = (),
) -> Risk:
    """All arrays have shape (tokens,). `positives` is a mask or weights, and every token is unlabelled, they too.

    `negatives` masks tokens that are known to have another label. The mean loss of calling them 0 is added.
    `recent` holds the negative parts of the last batches, which join in deciding whether to clip. One batch alone falls
    below zero by chance so often that the classifier would claim ever more words.
    """
    as_zero = _shares(positives == 0) if variant == "naive" else 1 / len(logits) - prior * _shares(positives)
    as_one = class_weight * prior * _shares(positives)
    known = np.zeros(len(logits)) if negatives is None else _NEGATIVES_WEIGHT * _shares(negatives)

    called_one, called_zero = expit(logits), expit(-logits)
    if variant in ("upu", "naive"):
        loss_as_one, loss_as_zero = -log_expit(logits), -log_expit(-logits)
        slope_as_one, slope_as_zero = -called_zero, called_one
    else:
        loss_as_one, loss_as_zero = called_zero, called_one
        slope_as_zero = called_one * called_zero
        slope_as_one = -slope_as_zero

    positive, negative = float(as_one @ loss_as_one), float(as_zero @ loss_as_zero)
    counted = known if variant == "bnpu" and negative + sum(recent) < 0 else known + as_zero
    gradient = as_one * slope_as_one + counted * slope_as_zero
    return Risk(positive, negative, positive + float(counted @ loss_as_zero), gradient.astype(logits.dtype))


def _shares(weights: np.ndarray) -> np.ndarray:
    """Scale the weights to sum to one, so that a weighted sum is a mean."""
    return weights / (weights.sum(dtype=np.float64) or 1)
