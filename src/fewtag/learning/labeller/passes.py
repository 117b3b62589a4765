"""Running the labeller's two passes.

The first is not told where the examples stand, so it scores each as it would an unlisted name. The second sees them,
what the first found, and where the first was wrong about them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from fewtag.crf import Lattice, Transitions
from fewtag.kernels import spread
from fewtag.learning.calibration import biased
from fewtag.learning.labeller.answers import Answers
from fewtag.learning.labeller.candidates import candidates
from fewtag.learning.labeller.examples import Examples
from fewtag.learning.labeller.features import Features
from fewtag.learning.labeller.growth import growth
from fewtag.learning.labeller.likeness import clue_flags, likeness
from fewtag.learning.labeller.network import scores
from fewtag.learning.labeller.residuals import residuals
from fewtag.learning.labeller.space import Space
from fewtag.text.bio import OUTSIDE
from fewtag.text.corpus import cuts_of

Weights = Mapping[str, np.ndarray]
WEIGHTS_FILE = Path(__file__).with_name("weights.safetensors")
_CELLS_AT_ONCE = 4000
_LEAST_PROGRAM_RECALL = 0.4
"""The programs in the episodes find about this much or more. One that finds less, as `match` does, counts as a list."""
_CANDIDATE_BIAS = 2.5
_CLUE_BONUS = 3
"""What being an example adds to a tag's score when the first pass's entities are grown."""


@cache
def networks(path: Path) -> list[Weights]:
    """Return each pass's weights."""
    passes: dict[int, dict[str, np.ndarray]] = {}
    for name, tensor in safetensors.numpy.load_file(path).items():
        number, own_name = name.split(".", 1)
        passes.setdefault(int(number), {})[own_name] = tensor.astype(np.float32)
    return [passes[number] for number in sorted(passes)]


class Labelling:
    """The features of one text under one set of examples."""

    def __init__(self, space: Space, examples: Examples) -> None:
        self.space, self.examples = space, examples
        self._answers = [Answers(space, examples, each) for each in (examples.answers, examples.programs_answers)]
        self.first_features = [likeness(space, examples), self._answers[0].features(None)]

    def features_after(self, lattice: Lattice) -> list[Features]:
        space, examples, free = self.space, self.examples, lattice.marginals()
        tags = examples.tagset.tags(examples.positives, len(free))
        emissions = lattice.emissions.copy()
        emissions[np.arange(len(tags)), tags] += np.where(tags > 0, _CLUE_BONUS, examples.clues.read)
        bound = Lattice(emissions, lattice.bounds, lattice.transitions).restricted(examples.answers.allowed)
        probabilities, found = bound.marginals(), examples.tagset.spans(biased(bound, _CANDIDATE_BIAS).viterbi())
        return [
            *self.first_features,
            clue_flags(examples, len(free)),
            growth(space, examples, probabilities),
            candidates(space, examples, found, probabilities),
            residuals(space, examples, free),
            *(answers.features(free) for answers in self._answers),
        ]

    def lattice(self, weights: Weights, features: Sequence[Features]) -> Lattice:
        corpus, tagset = self.space.corpus, self.examples.tagset
        bounds, sentences = corpus.sentence_bounds, corpus.sentence_of(np.arange(len(corpus)))
        emissions = np.empty((len(corpus), len(tagset)), np.float32)

        def score(first: int, stop: int) -> None:
            part = Features.joined(features, slice(first, stop))
            emissions[first:stop] = scores(weights, part.arrays(), sentences[first:stop])

        spread(score, bounds[cuts_of(bounds, _CELLS_AT_ONCE // len(tagset.labels))].tolist())
        return Lattice(emissions, bounds, Transitions.flat(*tagset.legal()))

    def run(self, passes: Sequence[Weights]) -> tuple[Lattice, Lattice]:
        """Return both passes' lattices. The answers do not restrict them."""
        first = self.lattice(passes[0], self.first_features)
        if self.examples.clues.read.any() and self._program_recall(first) < _LEAST_PROGRAM_RECALL:
            unread = replace(self.examples.clues, read=np.zeros(len(self.space.corpus), bool))
            self.examples = replace(self.examples, clues=unread)
            self._answers[1] = Answers(self.space, self.examples, self.examples.programs_answers)
        return first, self.lattice(passes[1], self.features_after(first))

    def _program_recall(self, first: Lattice) -> float:
        """Return the share of the first pass's entity tokens that a program marked, where it read."""
        read, inside = self.examples.clues.read, 1 - first.marginals()[:, OUTSIDE]
        marked = self.examples.programs_answers.tags() != OUTSIDE
        return float(inside[read & marked].sum() / (inside[read].sum() + 1e-6))
