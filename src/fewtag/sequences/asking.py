"""Which tokens to label next."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fewtag.active.measures import MEASURES
from fewtag.active.questions import check_strategy
from fewtag.sequences.inputs import Batch, Sentence, Tags, evidence_of
from fewtag.sequences.model import CRF


class Question(NamedTuple):
    sentence: int
    positions: list[int]
    suggested: list[str | None]
    """The model's tag for each position, given the sentence's known tags. None before the model is fitted."""


def ask(
    model: CRF,
    X: Iterable[Sentence],
    y: Iterable[Tags],
    tokens: int = 100,
    *,
    strategy: str = "default",
    nbest: int = 10,
    seed: int = 0,
) -> list[Question]:
    """Questions about tokens whose tag in `y` is None, about `tokens` in all, the most useful first.

    The default asks about single tokens, and the other strategies about what is left of whole sentences. So does a
    model that has not yet seen two tags, at random.
    """
    check_strategy(strategy)
    batch, random = Batch.of(X), np.random.default_rng(seed)
    tags = batch.tags(y)
    is_open = np.array([not names for names in tags], bool)
    classes = getattr(model, "classes_", [])
    suggested: list[str | None] = [None] * len(tags)
    order = random.permutation(len(batch.bounds) - 1)
    groups = _sentences(batch, is_open, order)
    if len(classes) > 1:
        lattice = model.lattice(batch).restricted(evidence_of(tags, classes).allowed)
        suggested = [classes[tag] for tag in lattice.viterbi().tolist()]
        if strategy == "default":
            groups = _doubtful(batch, lattice.marginals(), random.permutation(np.flatnonzero(is_open)))
        elif strategy == "random-windows":
            groups = ([token] for token in random.permutation(np.flatnonzero(is_open)).tolist())
        elif strategy != "random":
            confidence = MEASURES[strategy](lattice, nbest)[order]
            groups = _sentences(batch, is_open, order[np.argsort(confidence, kind="stable")])
    questions = []
    while tokens > 0 and (group := next(groups, None)):
        sentence = int(np.searchsorted(batch.edges, group[0], side="right")) - 1
        positions = [token - int(batch.edges[sentence]) for token in group]
        questions.append(Question(sentence, positions, [suggested[token] for token in group]))
        tokens -= len(group)
    return questions


def _sentences(batch: Batch, is_open: np.ndarray, order: np.ndarray) -> Iterator[list[int]]:
    for first, stop in zip(batch.bounds[order].tolist(), batch.bounds[order + 1].tolist(), strict=True):
        if group := (first + np.flatnonzero(is_open[first:stop])).tolist():
            yield group


def _doubtful(batch: Batch, marginals: np.ndarray, candidates: np.ndarray) -> Iterator[list[int]]:
    """By the margin between the two likeliest tags, with every word once before any word twice."""
    top = np.partition(marginals[candidates], -2, axis=1)
    items, seen, repeats = batch.tokens(), set(), []
    for token in candidates[np.argsort(top[:, -1] - top[:, -2], kind="stable")].tolist():
        if (key := repr(items[token])) in seen:
            repeats.append([token])
        else:
            seen.add(key)
            yield [token]
    yield from repeats
