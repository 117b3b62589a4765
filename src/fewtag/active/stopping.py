"""Whether more labelling is likely to pay."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from fewtag.active.windows import LEAST_COST

WORTHWHILE_GAIN = 2.0
_SURE = 0.9
_FEWEST_POINTS, _FEWEST_WORDS = 4, 500
_FALL = 10
"""A fall of this many points is no noise, and no rising curve describes it."""
_HORIZON = 10
"""To stop, even this many times the work so far must gain little."""


@dataclass(frozen=True)
class Advice:
    stop: bool
    gain: tuple[float, float] | None
    """The range of F1 points that as much work again should add, nine times in ten. None if it is too early to tell."""
    message: str


def stopping_advice(curve: Sequence[tuple[int, float]], words_left: float = math.inf) -> Advice:
    """`curve` holds (words judged, F1 on the test sample), and `words_left` is what could still be judged.

    F1 is taken to near a ceiling of at most 100 as a power of the work: ceiling - gap * (words + head start) ^ -rate.
    Every such curve on a grid is weighed by how well it fits, so a short or noisy record gives a wide range.
    """
    words, scores = np.array(sorted(dict(curve).items()), float).reshape(-1, 2).T
    if words_left <= 0:
        return Advice(True, (0, 0), "All of the text is judged. To improve the tagger, add more text.")
    if len(scores) and (fall := scores.max() - scores[-1]) >= _FALL:
        since = f"since {words[scores.argmax()]:,.0f} words were judged"
        return Advice(False, None, f"F1 has fallen by {fall:.0f} points {since}. Check the answers given after that.")
    # The first answers mend what the list got wrong, and say little of the later ones.
    recent = words >= words.max(initial=0) / 16
    words, scores = words[recent], scores[recent]
    if len(words) < _FEWEST_POINTS or words[-1] < max(_FEWEST_WORDS, 3 * words[0]):
        return Advice(False, None, "It is too early to tell how much more labelling would gain.")

    room = max(100 - scores[-1], 0.1)
    grid = np.linspace(0.01, 1, 40) ** 2 * room, np.geomspace(0.15, 1.3, 10), (50, 300, 2000), (0.4, 0.7, 1.2, 2, 4)
    gap, rate, head_start, noise = (axis.reshape(-1, 1) for axis in np.meshgrid(*grid))

    def rise(work: np.ndarray | float) -> np.ndarray:
        return gap * (1 - ((work + head_start) / (words[-1] + head_start)) ** -rate)

    # Fits to few answers vary more, and scores near the ceiling vary less.
    noise = noise * min(1, (room / 25) ** 0.5)
    spread = noise * (words[-1] / words) ** 0.25
    errors = scores - rise(words)
    level = (errors / spread**2).sum(axis=1, keepdims=True) / (1 / spread**2).sum(axis=1, keepdims=True)
    fits = -0.5 * (((errors - level) / spread) ** 2).sum(axis=1) - (len(words) - 1) * np.log(noise[:, 0])
    weights = np.exp(fits - fits.max())
    weights /= weights.sum()

    def chance_below(gains: np.ndarray, more: float) -> np.ndarray:
        # The next model keeps all of this one's answers, and so half of its luck.
        return weights @ ndtr((gains - rise(words[-1] + more) - (level - scores[-1]) / 2) / noise)

    more, gains = min(words[-1], words_left), np.linspace(-15, room, 400)
    low, high = (round(float(gain), 1) for gain in np.interp([0.05, 0.95], chance_below(gains, more), gains))
    questions = f"{max(1, round(more / LEAST_COST)):,}"
    outlook = f"another {questions} short questions should change F1 by {low:+.1f} to {high:+.1f} points."
    if chance_below(np.array([WORTHWHILE_GAIN]), min(_HORIZON * words[-1], words_left))[0] >= _SURE:
        return Advice(True, (low, high), f"The curve has flattened, and more labelling is unlikely to pay: {outlook}")
    return Advice(False, (low, high), f"The curve has not clearly flattened: {outlook}")
