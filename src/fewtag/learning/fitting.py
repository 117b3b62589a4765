"""Scorers and transitions from a person's judgements and the pseudo-labels beside them."""

from __future__ import annotations

from copy import copy
from functools import cached_property

import numpy as np

from fewtag.crf import Transitions
from fewtag.learning import defaults
from fewtag.learning.dataset import Dataset
from fewtag.learning.defaults import Schedule
from fewtag.learning.head import train_head
from fewtag.learning.pseudo_labels import PseudoLabels
from fewtag.tagger.encoder.scorer import DenseScorer, Head
from fewtag.tagger.features.sparse import SparseScorer, train_sparse
from fewtag.tagger.scorers import Scorer, State
from fewtag.text.bio import Evidence

Trained = tuple[list[Scorer], Transitions]


class Fitter:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._has_transitions = dataset.settings.method != "maxent"

    @cached_property
    def from_clues(self) -> PseudoLabels:
        """Return the pseudo-labels before any answer."""
        return PseudoLabels.of(self._dataset, self._nothing)

    def full(self, answers: Evidence, pseudo_labels: PseudoLabels | None) -> Trained:
        targets = self._targets(answers, pseudo_labels, defaults.PSEUDO_LABELLED)
        schedule = defaults.ON_LABELS if pseudo_labels is None else defaults.ON_BOTH
        sparse, transitions = self._sparse(targets, mixed=pseudo_labels is not None and answers.known.any())
        scorers: list[Scorer] = [sparse]
        if self._dataset.encoder is not None:
            head = self._head(targets, schedule) if answers.known.any() else self._head_from_clues
            # The sparse CRF sees exact spellings, and so makes other mistakes than the head.
            share = defaults.SPARSE_SHARE * min(1.0, float(answers.known.sum()) / defaults.ENOUGH_FOR_SPARSE) ** 0.5
            scaled, transitions = blended(head, (sparse, transitions), max(share, defaults.LEAST_SPARSE_SHARE))
            scorers.insert(0, self._scorer(scaled))
        return scorers, transitions

    def quick(self, answers: Evidence, pseudo_labels: PseudoLabels | None) -> Trained:
        """Make a brief fit, in which the answers correct what the clues alone taught."""
        targets = self._targets(answers, pseudo_labels, defaults.QUICKLY_PSEUDO_LABELLED)
        if self._dataset.encoder is None:
            iterations = None if pseudo_labels is None else defaults.QUICK_ITERATIONS
            scorer, transitions = self._sparse(targets, pseudo_labels is not None and answers.known.any(), iterations)
            return [scorer], transitions
        head = self._head_from_clues if pseudo_labels is not None and len(self._dataset.clues.spans) else None
        if head is None or answers.known.any():
            head = self._head(targets, defaults.QUICKLY, head)
        return [self._scorer(head[0])], head[1]

    def emissions(self, scorer: Scorer) -> np.ndarray:
        """Score the training text, whose inputs are at hand."""
        if isinstance(scorer, DenseScorer):
            return scorer.head.emissions(self._dataset.encoded[1])
        return scorer.emissions(self._dataset.corpus)

    @property
    def _nothing(self) -> Evidence:
        size = len(self._dataset.corpus)
        return Evidence(np.ones((size, len(self._dataset.tagset)), bool), np.zeros(size, np.float32))

    @cached_property
    def _head_from_clues(self) -> tuple[Head, Transitions]:
        def make() -> State:
            head, transitions = self._head(self._targets(self._nothing, self.from_clues, 0), defaults.ON_PSEUDO_LABELS)
            return {}, vars(head) | {"transitions": transitions.stacked()}

        _, tensors = self._dataset.workspace.kept("head", self._dataset.sources, make)
        transitions = Transitions.unstacked(tensors.pop("transitions"))
        return Head(**tensors), transitions

    def _targets(self, answers: Evidence, pseudo_labels: PseudoLabels | None, tokens: int) -> Evidence:
        """Return the answers beside pseudo-labels on that many tokens, or on all if there are no answers."""
        if pseudo_labels is None:
            return answers
        tokens = tokens if answers.known.any() else len(answers.known)
        return pseudo_labels.beside(answers, tokens, self._dataset.settings.seed)

    def _head(
        self, targets: Evidence, schedule: Schedule, start: tuple[Head, Transitions] | None = None
    ) -> tuple[Head, Transitions]:
        dataset = self._dataset
        corpus, inputs, seed = dataset.corpus, dataset.encoded[1], dataset.settings.seed
        return train_head(corpus, inputs, targets, dataset.tagset, schedule, seed, start, self._has_transitions)

    def _sparse(
        self, targets: Evidence, mixed: bool | np.bool_, iterations: int | None = None
    ) -> tuple[SparseScorer, Transitions]:
        """`mixed` targets hold pseudo-labels beside answers."""
        corpus, tagset = self._dataset.corpus, self._dataset.tagset
        if mixed:
            # Its penalty is set for full weights, and would flatten what weighs so little.
            targets = Evidence(targets.allowed, np.sqrt(targets.weights / np.float32(defaults.PSEUDO_LABEL_WEIGHT)))
        return train_sparse(corpus, targets, tagset, transitions=self._has_transitions, iterations=iterations)

    def _scorer(self, head: Head) -> DenseScorer:
        assert self._dataset.encoder is not None
        return DenseScorer(self._dataset.encoder, self._dataset.encoded[0], head)


def blended(
    network: tuple[Head, Transitions], sparse: tuple[SparseScorer, Transitions], share: float
) -> tuple[Head, Transitions]:
    """Return the head scaled to `1 - share`, and the mean of the transitions. The sparse CRF is scaled in place."""
    sparse[0].weights *= share
    scaled = copy(network[0])
    scaled.output, scaled.output_bias = scaled.output * (1 - share), scaled.output_bias * (1 - share)
    return scaled, Transitions.unstacked((1 - share) * network[1].stacked() + share * sparse[1].stacked())
