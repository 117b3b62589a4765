"""All tag sequences of some sentences, with their scores."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fewtag.crf import paths, recursions, sums
from fewtag.crf.tables import Tables, between_labels
from fewtag.kernels import spread
from fewtag.text.corpus import TokenSpans, cuts_of

if TYPE_CHECKING:
    from fewtag.text.bio import Evidence

TOKENS_PER_RUN = 8192
_NO_SCORES, _NO_ROWS, _NO_SPANS = np.empty(0), np.empty((0, 0), np.float32), np.empty((3, 0), np.int64)


@dataclass(frozen=True)
class Transitions:
    """Transitions are log-scores, and -inf where they are illegal.

    `start` and `end` (tags,) open and close a sentence, and `matrix` is (previous, next).
    """

    start: np.ndarray
    matrix: np.ndarray
    end: np.ndarray
    _stacked: np.ndarray = field(init=False, repr=False)

    def __post_init__(self) -> None:
        stacked = np.ascontiguousarray(np.concatenate((self.matrix, [self.start, self.end])), np.float32)
        vars(self).update(_stacked=stacked, matrix=stacked[:-2], start=stacked[-2], end=stacked[-1])

    @cached_property
    def _tables(self) -> Tables:
        return Tables.of(self._stacked)

    @classmethod
    def flat(cls, opens: np.ndarray, follows: np.ndarray) -> Transitions:
        """Return transitions that score 0 wherever the masks of `TagSet.legal` allow them."""
        return cls.unstacked(np.where(np.vstack([follows, opens, np.ones_like(opens)]), 0, -np.inf))

    def stacked(self) -> np.ndarray:
        """Return a copy of the matrix with `start` and `end` as two more rows, (tags + 2, tags)."""
        return self._stacked.copy()

    @classmethod
    def unstacked(cls, stacked: np.ndarray) -> Transitions:
        return cls(stacked[-2], stacked[:-2], stacked[-1])


class Lattice:
    """A path scores the sum of its emissions and transitions, and has probability exp(score) / Z.

    This is the linear-chain CRF of Lafferty et al. (2001). `emissions` has the shape (tokens, tags).
    Sentence `s` holds the tokens from `bounds[s]` up to `bounds[s + 1]`, and none is empty.
    """

    def __init__(self, emissions: np.ndarray, bounds: np.ndarray, transitions: Transitions) -> None:
        self.emissions = np.ascontiguousarray(emissions, np.float32)
        self.bounds = np.ascontiguousarray(bounds, np.int64)
        self.transitions = transitions
        tokens, tags = self.bounds.item(-1), len(transitions.start)
        # The kernels check no index, so what would send them outside an array is refused here.
        if self.emissions.shape != (tokens, tags) or len(transitions.matrix) != tags:
            raise ValueError(f"Emissions of shape {self.emissions.shape} for {tokens} tokens and {tags} tags.")
        self._longest = recursions.longest_sentence(self.bounds)
        if self._longest < 0:
            raise ValueError("Sentence bounds must rise from 0.")
        self._cuts = cuts_of(self.bounds, TOKENS_PER_RUN)

    def _run(self, kernel: Any, *arguments: np.ndarray) -> list[Any]:
        def run(first: int, stop: int) -> Any:
            work = recursions.Work.of(self._longest, self.emissions.shape[1])
            return kernel(first, stop, self.emissions, self.bounds, self.transitions._tables, work, *arguments)

        return spread(run, self._cuts)

    def _best(self) -> tuple[np.ndarray, np.ndarray]:
        tags, scores = np.empty(len(self.emissions), np.int32), np.empty(len(self.bounds) - 1)
        self._run(paths.viterbi, tags, scores)
        return tags, scores

    def viterbi(self) -> np.ndarray:
        """Return the tags (tokens,) of each sentence's best path."""
        return self._best()[0]

    def best_spans(self) -> tuple[TokenSpans, np.ndarray]:
        """Return the BIO spans of `viterbi` and their `span_probabilities`."""
        spans = paths.spans_of(self.viterbi())
        return TokenSpans(spans[0], spans[1], spans[2]), self._span_probabilities(spans)

    def best_probabilities(self) -> np.ndarray:
        """Return the probability of each sentence's best path."""
        return np.exp(np.minimum(self._best()[1] - self.log_partitions(), 0))

    def nbest(self, n: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the probabilities (sentences, n) and tags (n, tokens) of the best paths, best first.

        Where a sentence has fewer than `n` paths, the rest have probability 0 and repeat the best.
        """
        if n < 1:
            raise ValueError(f"Cannot list the {n} best paths.")
        tags, scores = np.empty((n, len(self.emissions)), np.int32), np.empty((len(self.bounds) - 1, n))
        self._run(paths.nbest, tags, scores)
        return np.exp(np.minimum(scores - self.log_partitions()[:, None], 0)), tags

    def log_partitions(self) -> np.ndarray:
        """Return log Z of each sentence."""
        log_z = np.empty(len(self.bounds) - 1)
        self._run(sums.posteriors, log_z, _NO_ROWS, _NO_SPANS, _NO_SCORES)
        return log_z

    def marginals(self) -> np.ndarray:
        """Return the probability of each tag at each token, (tokens, tags)."""
        marginals = np.empty_like(self.emissions)
        self._run(sums.posteriors, _NO_SCORES, marginals, _NO_SPANS, _NO_SCORES)
        return marginals

    def span_probabilities(self, spans: TokenSpans) -> np.ndarray:
        """Return the probability that each span is exactly an entity under BIO tags. The spans may overlap."""
        order = spans.firsts.argsort(kind="stable")
        rows = np.array((spans.firsts[order], spans.stops[order], spans.labels[order]), np.int64)
        probabilities = np.empty(len(order))
        probabilities[order] = self._span_probabilities(rows)
        return probabilities

    def _span_probabilities(self, rows: np.ndarray) -> np.ndarray:
        probabilities = np.zeros(rows.shape[1])
        if len(probabilities):
            self._run(sums.posteriors, _NO_SCORES, _NO_ROWS, rows, probabilities)
        return probabilities

    def restricted(self, allowed: np.ndarray) -> Lattice:
        """Keep the paths through `allowed` (tokens, tags) or, if a sentence has none, those that stray the least."""
        return Lattice(np.where(allowed, self.emissions, np.float32(-np.inf)), self.bounds, self.transitions)

    def loss(self, evidence: Evidence, out: np.ndarray | None = None) -> tuple[float, np.ndarray, Transitions]:
        """Return the weighted negative log-likelihood of the evidence, and its gradients.

        A sentence's tokens are taken in groups of equal weight, heaviest first, and each group costs

            -weight * log P(its tags are allowed | the tags of the heavier groups are allowed).

        So a pseudo-label never dilutes an answer beside it. One weight throughout gives the marginal likelihood of
        partial labels (Tsuboi et al. 2008).
        Each distinct weight in a sentence takes one more pass over it; a sentence with no weight takes none.
        A token of weight 0 is ignored, unless all it rules out are tags that cannot open a sentence: that says
        "the entity before me ends there", and counts with the token before it.

        With more than 32 BIO labels, if each begins with one score after all the others, as in `Transitions.flat`,
        those scores count as fixed and get no gradient. That keeps the time linear in the labels.

        The gradients are for the emissions (tokens, tags) and the transitions. `out` receives the first, and may be
        the emissions themselves.
        """
        allowed = np.ascontiguousarray(evidence.allowed, bool)
        weights = np.ascontiguousarray(evidence.weights, np.float32)
        gradient = np.empty_like(self.emissions) if out is None else out
        if not allowed.shape == gradient.shape == self.emissions.shape or weights.shape != allowed.shape[:1]:
            raise ValueError(f"Evidence of shape {allowed.shape} for emissions of shape {self.emissions.shape}.")
        values, counts = zip(*self._run(sums.loss, allowed, weights, gradient), strict=True)
        total = sum(counts[1:], counts[0])
        if len(self.transitions._tables.shared):
            total[between_labels(total.shape[1])] = 0
        return sum(values), gradient, Transitions(total[-2], total[:-2].T, total[-1])
