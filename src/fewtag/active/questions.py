"""The next questions under any strategy, up to a budget of words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fewtag.active.measures import MEASURES
from fewtag.active.windows import LEAST_COST, random_windows, windows
from fewtag.crf import Lattice
from fewtag.errors import FewtagError
from fewtag.text.bio import Evidence, TagSet
from fewtag.text.corpus import Corpus
from fewtag.text.tokenize import count_words

STRATEGIES = ("default", "random-windows", "random", *MEASURES)
_MOST_PATHS = 100


@dataclass(frozen=True)
class Question:
    """Tokens `first` up to `stop`, within one sentence."""

    first: int
    stop: int


def cost(text: str) -> int:
    return max(LEAST_COST, count_words(text))


def check_strategy(strategy: str, nbest: int = 1) -> None:
    if strategy not in STRATEGIES:
        raise FewtagError(f"Unknown strategy {strategy!r}. The strategies are {', '.join(STRATEGIES)}.")
    if not 1 <= nbest <= _MOST_PATHS:
        raise FewtagError(f"--nbest must be from 1 to {_MOST_PATHS}, not {nbest}.")


def select(
    corpus: Corpus,
    lattice: Lattice,
    tagset: TagSet,
    *,
    blocked: np.ndarray,
    evidence: Evidence,
    words: int,
    strategy: str = "default",
    seed: int = 0,
    nbest: int = 10,
    embeddings: np.ndarray | None = None,
) -> list[Question]:
    """Return questions that cost about `words` in all, best first, none of them on a `blocked` token."""
    check_strategy(strategy, nbest)
    if blocked.all():
        return []
    random = np.random.default_rng(seed)
    if strategy in MEASURES and not lattice.emissions.any():
        strategy = "random"  # An untrained model's confidence tells only a sentence's length.
    lattice = lattice.restricted(evidence.allowed)
    if strategy == "default":
        ranked = windows(corpus, lattice, tagset, blocked, evidence.known, words, random, embeddings)
    elif strategy == "random-windows":
        ranked = random_windows(corpus, blocked, random)
    else:
        ties = random.random(corpus.sentence_count)
        confidence = ties if strategy == "random" else MEASURES[strategy](lattice, nbest)
        ranked = _open_runs(corpus, blocked, np.lexsort((ties, confidence)))
    questions: list[Question] = []
    for first, stop in ranked:
        price = cost(corpus.text_of(first, stop))
        if questions and price > 2 * words:  # Stopping here leaves the total nearer to the budget.
            break
        questions.append(Question(first, stop))
        words -= price
    return questions


def _open_runs(corpus: Corpus, blocked: np.ndarray, sentences: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield each sentence whole, or what is left of it."""
    for sentence in sentences.tolist():
        first, stop = corpus.sentence_bounds[sentence : sentence + 2].tolist()
        edges = np.flatnonzero(np.diff(blocked[first:stop], prepend=True, append=True)) + first
        yield from edges.reshape(-1, 2).tolist()
