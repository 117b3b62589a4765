"""Tags for the text that nobody judged, from the labeller."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fewtag import progress
from fewtag.crf import Lattice, Transitions
from fewtag.learning import defaults
from fewtag.learning.calibration import biased
from fewtag.learning.dataset import Dataset
from fewtag.tagger.scorers import State
from fewtag.text.bio import OUTSIDE, Evidence, TagSet

if TYPE_CHECKING:
    from fewtag.learning.labeller.examples import Examples

_RULED_OUT = -100.0


@dataclass
class PseudoLabels:
    tagset: TagSet
    lattice: Lattice
    """The labeller's probabilities, given the answers."""
    covered: np.ndarray
    """The tokens that the labeller read."""
    recovered: dict[str, list[int]]
    """For each label, how many of its strings the labeller finds when they are held out, and how many there are."""
    biases: np.ndarray | float = 0.0
    """For each label, what is added to the log odds of its entities before any answer."""
    novelty: np.ndarray | float = 1.0
    """For each label, the share of the labeller's entities that are no examples."""
    judged: int = 0
    """The number of tokens that a person judged, or that a program read which finds most names."""

    @property
    def bias_share(self) -> float:
        return defaults.BIAS_HALVED_AT / (defaults.BIAS_HALVED_AT + self.judged)

    @classmethod
    def of(cls, dataset: Dataset, answers: Evidence) -> PseudoLabels:
        config, tensors = dataset.workspace.kept(
            "after-answers" if answers.known.any() else "before-answers",
            lambda: [*dataset.sources(), np.flatnonzero(answers.known), answers.tags()[answers.known]],
            lambda: _labelled(dataset, answers),
        )
        flat = Transitions.flat(*dataset.tagset.legal())
        lattice = Lattice(tensors["emissions"], dataset.corpus.sentence_bounds, flat).restricted(answers.allowed)
        biases, novelty = tensors["by_label"]
        return cls(dataset.tagset, lattice, tensors["covered"], config["recovered"], biases, novelty, config["judged"])

    def leaning(self, share: float = 1.0) -> Lattice:
        """Return the lattice under this share of the biases."""
        return biased(self.lattice, share * self.bias_share * self.biases)

    @cached_property
    def tags(self) -> np.ndarray:
        return self.leaning().viterbi()

    @cached_property
    def _allowed(self) -> np.ndarray:
        marginals = self.leaning().marginals()
        allowed = marginals > defaults.LEAST_PROBABILITY
        margin = self.bias_share * (defaults.LEAST_OUTSIDE_PROBABILITY - defaults.LEAST_PROBABILITY)
        allowed[:, OUTSIDE] = marginals[:, OUTSIDE] > defaults.LEAST_PROBABILITY + margin
        allowed[np.arange(len(allowed)), self.tags] = True
        return allowed

    def beside(self, answers: Evidence, tokens: int, seed: int) -> Evidence:
        """Return the answers, and at a lower weight the pseudo-labels of random sentences of about so many tokens."""
        lengths = np.diff(self.lattice.bounds)
        draws = np.random.default_rng(seed).random((2, len(lengths)))
        has_entity = np.add.reduceat(self.tags, self.lattice.bounds[:-1]) > 0
        share = has_entity.sum() / max(1, (self.covered[self.lattice.bounds[:-1]] & ~has_entity).sum())
        drawn = has_entity | (draws[0] < max(share, defaults.LEAST_EMPTY_SHARE))
        drawn &= draws[1] * (self.covered & np.repeat(drawn, lengths)).sum() < tokens
        free = ~answers.known & self.covered & np.repeat(drawn, lengths)
        weight = np.float32(defaults.PSEUDO_LABEL_WEIGHT if answers.known.any() else 1)
        return Evidence(
            np.where(free[:, None], self._allowed, answers.allowed), np.where(free, weight, answers.weights)
        )


def _labelled(dataset: Dataset, answers: Evidence) -> State:
    from fewtag.learning.labeller import passes
    from fewtag.learning.labeller.examples import Examples, tags_of

    corpus, tagset = dataset.corpus, dataset.tagset
    part, tokens = _within_budget(dataset, answers)
    space = part.space
    examples = Examples.of(part.corpus, space.words, tagset, part.clues, answers[tokens])
    emissions = np.full((len(corpus), len(tagset)), _RULED_OUT, np.float32)
    emissions[:, OUTSIDE], covered, recovered = 0, np.zeros(len(corpus), bool), {}
    covered[tokens], by_label, judged = True, np.zeros((2, len(tagset.labels)), np.float32), answers.known
    if len(examples.labels):
        with progress.task("Finding names like the examples"):
            labelling = passes.Labelling(space, examples)
            held_out, final = labelling.run(passes.networks(passes.WEIGHTS_FILE))
            emissions[np.ix_(tokens, tags_of(examples.labels))] = final.emissions
            biases, _ = by_label[:, examples.labels] = _biases_and_novelty(examples, final)
            judged = examples.answers.known | labelling.examples.clues.read
            recovered = {} if answers.known.any() else _recovered(examples, biased(held_out, biases), tagset)
    emissions[dataset.clues.excluded & ~answers.known, 1:] = _RULED_OUT
    tensors = {"emissions": emissions, "covered": covered, "by_label": by_label}
    return {"recovered": recovered, "judged": int(judged.sum())}, tensors


def _biases_and_novelty(examples: Examples, lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    given, begins, labels = examples.positives, lattice.marginals()[:, 1::2], examples.string_labels
    novelty = 1 - np.bincount(given.labels, begins[given.firsts, given.labels]) / (begins.sum(axis=0) + 1)
    log_counts = np.bincount(labels, np.log(np.bincount(examples.strings))) / (np.bincount(labels) + 2)
    return np.minimum(defaults.BIAS_PER_LOG_COUNT * log_counts * novelty, defaults.MOST_BIAS), novelty


def _within_budget(dataset: Dataset, answers: Evidence) -> tuple[Dataset, np.ndarray]:
    """Return the part of the dataset that the labeller reads, and its tokens."""
    from fewtag.learning.sampling import sample

    corpus, budget = dataset.corpus, defaults.MOST_CELLS // len(dataset.tagset.labels)
    if len(corpus) <= budget:
        return dataset, np.arange(len(corpus))
    sentences = sample(corpus, answers.known, dataset.lexicon, budget, dataset.settings.seed)
    if len(corpus.tokens_of(sentences)) > 2 * budget:  # The passages with answers are too many to keep them all.
        sentences = sample(corpus, np.zeros(len(corpus), bool), dataset.lexicon, budget, dataset.settings.seed)
    return dataset.take(sentences), corpus.tokens_of(sentences)


def _recovered(examples: Examples, held_out: Lattice, tagset: TagSet) -> dict[str, Any]:
    right = examples.tagset.are_whole(examples.positives, held_out.viterbi())
    shares = np.bincount(examples.strings, right * examples.weights) / np.bincount(examples.strings, examples.weights)
    labels = examples.string_labels
    counts = zip(examples.labels, np.bincount(labels, shares).round(), np.bincount(labels), strict=True)
    return {tagset.labels[label]: [int(back), int(count)] for label, back, count in counts}
