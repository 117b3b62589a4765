"""Training the head and the transitions together, by Adam on the CRF's likelihood.

It is NumPy, so that a text whose vectors are cached is learnt from without the wait for torch to load.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from fewtag import progress
from fewtag.crf import Lattice, Transitions
from fewtag.kernels import product
from fewtag.learning.defaults import Schedule
from fewtag.tagger.encoder.inputs import STEPS_PER_UNIT
from fewtag.tagger.encoder.scorer import Head
from fewtag.text.bio import Evidence, TagSet
from fewtag.text.corpus import Corpus, bounds_of


class Adam:
    """With decoupled weight decay."""

    def __init__(self, parameters: list[np.ndarray]) -> None:
        self.parameters = parameters
        self.moments = [(np.zeros_like(parameter), np.zeros_like(parameter)) for parameter in parameters]
        self.steps = 0

    def step(self, gradients: list[np.ndarray], rates: list[float], decay: float) -> None:
        self.steps += 1
        correction = (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        for parameter, gradient, rate, (mean, square) in zip(
            self.parameters, gradients, rates, self.moments, strict=True
        ):
            # Both moments are left unscaled by (1 - beta); the two factors cancel for these betas.
            mean *= 0.9
            mean += gradient
            square *= 0.99
            gradient *= gradient
            square += gradient
            update = np.sqrt(square, out=gradient)
            update += 1e-6
            np.divide(mean, update, out=update)
            update *= rate * correction
            parameter *= 1 - rate * decay
            parameter -= update


def new_head(width: int, units: int, tags: int, random: np.random.Generator) -> Head:
    hidden = random.standard_normal((width, units), np.float32) * np.float32(0.5 / width**0.5)
    return Head(hidden, np.zeros(units, np.float32), np.zeros((units, tags), np.float32), np.zeros(tags, np.float32))


def _batches(sentences: np.ndarray, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from np.array_split(random.permutation(sentences), max(1, len(sentences) // size))


class _Dropout:
    """Masks are windows onto one long random strip, since drawing them anew costs more than the layer itself."""

    def __init__(self, share: float, scale: float, size: int, random: np.random.Generator) -> None:
        self.strip = (random.random(size + 2**16, np.float32) >= share) * np.float32(scale / (1 - share))
        self.random = random

    def mask(self, shape: tuple[int, ...]) -> np.ndarray:
        first = self.random.integers(2**16)
        return self.strip[first : first + shape[0] * shape[1]].reshape(shape)


def train_head(
    corpus: Corpus,
    inputs: np.ndarray,
    evidence: Evidence,
    tagset: TagSet,
    schedule: Schedule,
    seed: int,
    start: tuple[Head, Transitions] | None = None,
    learn_transitions: bool = True,
    hints: np.ndarray | None = None,
) -> tuple[Head, Transitions]:
    """`hints` (tokens, any) are also predicted from the units, by least squares."""
    tags = len(tagset)
    hints = np.empty((len(corpus), 0), np.float32) if hints is None else hints
    random = np.random.default_rng(seed)
    flat = Transitions.flat(*tagset.legal())
    head, transitions = start or (new_head(inputs.shape[1], schedule.units, tags + hints.shape[1], random), flat)
    head = Head(*(np.array(parameter) for parameter in vars(head).values()))
    illegal = flat.stacked()
    learnt = np.where(illegal == 0, transitions.stacked(), np.float32(0))
    sentences = np.unique(corpus.sentence_of(np.flatnonzero(evidence.known)))
    if not len(sentences):
        return _for_tags(head, tags), transitions
    lengths = np.diff(corpus.sentence_bounds)
    size = max(1, round(schedule.batch_tokens / lengths[sentences].mean()))
    steps = int(min(max(schedule.epochs * len(sentences) / size, schedule.fewest_steps), schedule.most_steps))
    most_tokens = int(np.sort(lengths[sentences])[-2 * size :].sum())
    input_dropout = _Dropout(schedule.input_dropout, 1 / STEPS_PER_UNIT, most_tokens * inputs.shape[1], random)
    unit_dropout = _Dropout(schedule.unit_dropout, 1, most_tokens * len(head.hidden_bias), random)
    optimiser = Adam([*vars(head).values(), learnt])

    with progress.task("Training", steps) as advance:
        for step, batch in zip(range(steps), _batches(sentences, size, random), strict=False):
            tokens = corpus.tokens_of(batch)
            values = inputs[tokens].astype(np.float32)
            values *= input_dropout.mask(values.shape)
            units = product(values, head.hidden) + head.hidden_bias
            gate = unit_dropout.mask(units.shape) * (units > 0)
            units *= gate
            outputs = units @ head.output + head.output_bias
            lattice = Lattice(outputs[:, :tags], bounds_of(lengths[batch]), Transitions.unstacked(learnt + illegal))
            _, by_emission, by_transition = lattice.loss(evidence[tokens])
            by_output = np.hstack([by_emission, outputs[:, tags:] - hints[tokens]])
            by_unit = by_output @ head.output.T
            by_unit *= gate
            gradients = [product(values.T, by_unit), by_unit.sum(0), units.T @ by_output, by_output.sum(0)]
            rate = schedule.rate * min((step + 1) / 20, 1 - step / steps)
            transition_rate = 5 * rate if learn_transitions else 0
            optimiser.step([*gradients, by_transition.stacked()], [rate] * 4 + [transition_rate], schedule.decay)
            advance(1)
    return _for_tags(head, tags), Transitions.unstacked(learnt + illegal)


def _for_tags(head: Head, tags: int) -> Head:
    return Head(head.hidden, head.hidden_bias, head.output[:, :tags].copy(), head.output_bias[:tags])
