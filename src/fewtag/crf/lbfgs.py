"""Limited-memory BFGS with a Gaussian prior, on float32 vectors that are updated in place.

SciPy's keeps its history in doubles and takes no preconditioner; with millions of weights, its steps cost several
times as much as the CRF's gradient.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from fewtag.kernels import kernel, spread
from fewtag.progress import Advance

MEMORY = 5
PATIENCE = 5
VALUES_PER_RUN = 1 << 17
_NOTHING = np.empty(0, np.float32)


@partial(kernel, fastmath={"reassoc", "contract"})
def _update(
    first: int, stop: int, x: np.ndarray, a: float, y: np.ndarray, b: float, scales: np.ndarray, z: np.ndarray
) -> float:
    x, y, scales, z = x[first:stop], y[first:stop], scales[first:stop], z[first:stop]
    dot = 0.0
    if len(y):
        for i in range(len(x)):
            x[i] += np.float32(a) * y[i]
    if b != 1:
        for i in range(len(x)):
            x[i] *= np.float32(b)
    for i in range(len(scales)):
        x[i] *= scales[i]
    for i in range(len(z)):
        dot += x[i] * z[i]
    return dot


def update(
    x: np.ndarray, a: float = 0.0, y: np.ndarray = _NOTHING, *, times: float = 1.0, scales: np.ndarray = _NOTHING,
    dot: np.ndarray = _NOTHING,
) -> float:  # fmt: skip
    """Set x = (x + a y) * times * scales and return x . dot, on all cores and while each run of x is in cache."""
    return sum(
        spread(_update, [0, *range(VALUES_PER_RUN, len(x), VALUES_PER_RUN), len(x)], x, a, y, times, scales, dot)
    )


def _precondition(
    step: np.ndarray, history: list[tuple[np.ndarray, np.ndarray, float]], gamma: float, scales: np.ndarray
) -> None:
    """Multiply `step` by the inverse Hessian that fits the past steps s and gradient changes y.

    This is the two-loop recursion of Nocedal (1980).
    """
    alphas, factor, term = [], 0.0, _NOTHING
    for s, y, sy in reversed(history):
        alphas.append(update(step, factor, term, dot=s) / sy)
        factor, term = -alphas[-1], y
    changes = [*(y for _, y, _ in history), _NOTHING]
    product = update(step, factor, term, times=gamma, scales=scales, dot=changes[0])
    for (s, _, sy), alpha, following in zip(history, reversed(alphas), changes[1:], strict=True):
        product = update(step, alpha - product / sy, s, dot=following)


def minimise(
    objective: Callable[[np.ndarray], float],
    x: np.ndarray,
    scales: np.ndarray,
    l2: float,
    iterations: int,
    tolerance: float,
    advance: Advance,
) -> None:
    """Move `x` towards the minimum of `objective + l2 |x|^2 / 2`. The objective reads `x` and fills in a gradient.

    `scales` guesses the inverse Hessian's diagonal, up to a factor. The search ends when the last few steps together
    gained less than `tolerance` of the value.
    """

    def evaluate(gradient: np.ndarray) -> float:
        value = objective(gradient)
        update(gradient, float(l2), x)
        return value + l2 / 2 * update(x, dot=x)

    history: list[tuple[np.ndarray, np.ndarray, float]] = []
    gradient, step, spare = np.empty_like(x), np.empty_like(x), np.empty_like(x)
    values = [evaluate(gradient)]
    gamma = 1 / max(float(np.abs(np.multiply(gradient, scales, out=spare), out=spare).max(initial=0)), 1e-20)
    for _ in range(iterations):
        _precondition(np.negative(gradient, out=step), history, gamma, scales)
        slope = update(step, dot=gradient)
        if not slope < 0:
            return
        update(x, 1.0, step)
        for _ in range(12):
            value = evaluate(spare)
            if value <= values[-1] + 1e-4 * slope:
                break
            # Back to the least point of the parabola through both values and the slope.
            shrink = min(0.5, max(0.1, -slope / (2 * (value - values[-1] - slope))))
            update(x, shrink - 1, step)
            slope = update(step, times=shrink, dot=gradient)
        else:
            update(x, -1.0, step)
            return
        values.append(value)
        advance(1)
        if len(values) > PATIENCE and values[-1 - PATIENCE] - value < tolerance * abs(value):
            return
        change, gradient = gradient, spare
        sy = update(change, -1.0, gradient, times=-1.0, dot=step)
        if sy > 0:
            history.append((step, change, sy))
            step, spare = history.pop(0)[:2] if len(history) > MEMORY else (np.empty_like(x), np.empty_like(x))
            gamma = sy / update(np.multiply(change, scales, out=spare), dot=change)
        else:  # Partial labels make the loss non-convex, and such a pair would spoil the Hessian.
            spare = change
