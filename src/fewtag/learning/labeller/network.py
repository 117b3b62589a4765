"""The labeller's network. One set of weights serves every label, and labels meet only through a maximum over them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

DILATIONS = (1, 2, 4, 1)


def scores(weights: Mapping[str, Any], features: Sequence[Any], sentences: Any, xp: Any = np) -> Any:
    """Return tag scores (tokens, tags) from the arrays of `Features`, given the sentence that each token is in.

    `xp` is NumPy, or torch while the weights are fitted. Hidden states have the shape (labels, tokens, units).
    """
    cells, tokens, labels = features
    relu = getattr(xp, "relu", lambda values: np.maximum(values, 0))
    hidden = (
        cells @ weights["cells"] + tokens @ weights["tokens"] + (labels @ weights["labels"] + weights["bias"])[:, None]
    )
    for layer, distance in enumerate(DILATIONS):
        active = relu(hidden)
        together = (sentences == xp.roll(sentences, distance, 0))[:, None]
        together[:distance] = False
        together = xp.asarray(together, dtype=hidden.dtype)
        before = xp.roll(active, distance, 1) * together
        after = xp.roll(active * together, -distance, 1)
        shared = xp.amax(active, 0) @ weights[f"{layer}.shared"] + weights[f"{layer}.bias"]
        mixed = xp.concatenate([before, active, after], -1) @ weights[f"{layer}.convolution"] + shared
        hidden = hidden + relu(mixed) @ weights[f"{layer}.output"]
    pairs = xp.swapaxes(relu(hidden) @ weights["output"] + weights["output.bias"], 0, 1).reshape(len(tokens), -1)
    return xp.concatenate([xp.zeros_like(pairs[:, :1]), pairs], -1)
