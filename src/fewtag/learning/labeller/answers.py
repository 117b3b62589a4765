"""What the answers of a person, or of a program, say of the other tokens."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from fewtag.learning.labeller.examples import Examples
from fewtag.learning.labeller.features import Features, margins
from fewtag.learning.labeller.space import Space
from fewtag.tagger.encoder.inputs import STEPS_PER_UNIT, chunks
from fewtag.text.bio import Evidence

_GROUPS = ("landmark", "word", "pair", "shapes")
_PENALTY = 600 * STEPS_PER_UNIT**2


class Answers:
    """A regression on the judged tokens. Each of them is predicted with itself held out, as any other token is."""

    def __init__(self, space: Space, examples: Examples, answers: Evidence) -> None:
        self._space, self._examples = space, examples
        self._judged = np.flatnonzero(answers.known)
        self._tags = answers.allowed[self._judged].astype(np.float32)
        if len(self._judged):
            gram = sum(rows.T @ rows for rows in self._rows(self._judged))
            self._inverse = np.linalg.inv(gram + _PENALTY * np.eye(space.inputs.shape[1], dtype=np.float32))
            leverages = [np.einsum("td,td->t", rows @ self._inverse, rows) for rows in self._rows(self._judged)]
            self._leverage = np.concatenate(leverages)[:, None]

    def _rows(self, tokens: np.ndarray) -> Iterator[np.ndarray]:
        return (self._space.inputs[tokens[chunk]].astype(np.float32) for chunk in chunks(len(tokens)))

    def features(self, probabilities: np.ndarray | None) -> Features:
        """Return how the answers differ from `probabilities` (tokens, tags), or if there are none, from "no entity"."""
        space, judged, count = self._space, self._judged, len(self._examples.labels)
        size = len(space.corpus)
        expected = np.zeros_like(self._tags) if probabilities is None else probabilities[judged]
        errors = (self._tags - expected)[:, 1:]
        inside = errors[:, ::2] + errors[:, 1::2]
        predicted = self._regression(errors).T
        begins, continues = 2 * predicted[::2], 2 * predicted[1::2]
        cells, tokens = [begins, continues, margins(begins + continues)], [begins.sum(axis=0), continues.sum(axis=0)]
        for name in _GROUPS:
            members, drawn = space.groups[name], space.groups[name][judged]
            targets = np.column_stack([errors[:, 1::2] if name == "pair" else inside, np.ones(len(judged), np.float32)])
            sums = members @ (drawn.T @ targets)
            sums[judged] -= (drawn * drawn).sum(axis=1)[:, None] * targets
            mass = np.maximum(sums[:, -1], 0)
            cells.append(2 * sums[:, :-1].T / (mass + 0.3))
            tokens += [cells[-1].sum(axis=0), mass / (mass + 1)]

        entities = self._tags[:, 1::2].sum(axis=0)
        believed = expected[:, 1::2] + expected[:, 2::2]
        right = (believed * (self._tags[:, 1::2] + self._tags[:, 2::2])).sum(axis=0)
        labels = [
            np.full(count, np.log1p(min(len(judged), 5000) / 50) / 2),
            np.log1p(np.minimum(entities, 300)) / 2,
            self._tags[:, 1:].sum() / (len(judged) + 1),
            inside.sum(axis=0) / (2 * believed.sum(axis=0) + inside.sum(axis=0) + 5),
            (2 * right - believed.sum(axis=0)) / (believed.sum(axis=0) + 3),
            self._clues_confirmed(size),
        ]
        return Features.of(cells, tokens, labels)

    def _regression(self, targets: np.ndarray) -> np.ndarray:
        inputs, judged = self._space.inputs, self._judged
        predicted = np.zeros((len(inputs), targets.shape[1]), np.float32)
        if len(judged):
            mean = targets.sum(axis=0) / (len(judged) + 20)
            parts = zip(self._rows(judged), chunks(len(judged)), strict=True)
            coefficients = self._inverse @ sum(rows.T @ (targets[chunk] - mean) for rows, chunk in parts)
            for chunk in chunks(len(inputs)):
                predicted[chunk] = inputs[chunk].astype(np.float32) @ coefficients
            predicted[judged] = (predicted[judged] - self._leverage * (targets - mean)) / (1 - self._leverage)
            predicted += mean
        return predicted

    def _clues_confirmed(self, size: int) -> np.ndarray:
        """Return, for each label, from -1 to 1: how far the answers bore out its clues."""
        examples = self._examples
        tags = examples.tagset.tags(examples.clues.spans, size)[self._judged]
        agrees, labels = self._tags[np.arange(len(tags)), tags], (tags + 1) // 2
        right, seen = (np.bincount(labels, part, len(examples.labels) + 1)[1:] for part in (agrees, None))
        return (2 * right - seen) / (seen + 3)
