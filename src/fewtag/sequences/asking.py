"""Which tokens to label next."""

from collections.abc import Iterable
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
    """These are the model's tags there, given the sentence's known ones, or None before the model is fitted."""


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
    """Return questions about tokens whose tag in `y` is None, about `tokens` in all, the most useful first.

    The default asks about single tokens, and the other strategies about what is left of whole sentences. So does a
    model that has not yet seen two tags, at random.
    """
    check_strategy(strategy)
    batch, random = Batch.of(X), np.random.default_rng(seed)
    tags = batch.tags(y)
    is_open = np.array([not names for names in tags], bool)
    classes = getattr(model, "classes_", [])
    suggested: list[str | None] = [None] * len(tags)
    order, single = random.permutation(len(batch.bounds) - 1), random.permutation(np.flatnonzero(is_open))
    if len(classes) > 1:
        lattice = model.lattice(batch).restricted(evidence_of(tags, classes).allowed)
        suggested = [classes[tag] for tag in lattice.viterbi().tolist()]
        if strategy == "default":
            single = _by_margin(batch, lattice.marginals(), single)
        elif strategy in MEASURES:
            order = order[np.argsort(MEASURES[strategy](lattice, nbest)[order], kind="stable")]
    groups = (np.flatnonzero(is_open[batch.bounds[at] : batch.bounds[at + 1]]) + batch.bounds[at] for at in order)
    by_token = len(classes) > 1 and strategy in ("default", "random-windows")
    questions = []
    for group in filter(None, map(np.ndarray.tolist, single[:, None] if by_token else groups)):
        if tokens <= 0:
            break
        sentence = int(np.searchsorted(batch.edges, group[0], side="right")) - 1
        positions = [token - int(batch.edges[sentence]) for token in group]
        questions.append(Question(sentence, positions, [suggested[token] for token in group]))
        tokens -= len(group)
    return questions


def _by_margin(batch: Batch, marginals: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Rank by the margin between the two likeliest tags, with every word once before any word twice."""
    top = np.partition(marginals[candidates], -2, axis=1)
    ranked, items = candidates[np.argsort(top[:, -1] - top[:, -2], kind="stable")], batch.tokens()
    first_of = {repr(items[token]): token for token in reversed(ranked.tolist())}
    return ranked[np.argsort(~np.isin(ranked, list(first_of.values())), kind="stable")]
