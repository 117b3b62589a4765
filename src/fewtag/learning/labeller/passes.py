"""Running the labeller: a first pass from the examples alone, and further passes that also see the one before."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from fewtag.crf import Lattice, Transitions
from fewtag.kernels import cuts_of, spread
from fewtag.learning.labeller.answers import Answers
from fewtag.learning.labeller.examples import Examples
from fewtag.learning.labeller.features import Features
from fewtag.learning.labeller.growth import growth
from fewtag.learning.labeller.likeness import clue_flags, likeness
from fewtag.learning.labeller.network import scores
from fewtag.learning.labeller.space import Space

Weights = Mapping[str, np.ndarray]
WEIGHTS_FILE = Path(__file__).with_name("weights.safetensors")
_CELLS_AT_ONCE = 4000


@cache
def networks(path: Path) -> list[Weights]:
    """Each pass's weights."""
    passes: dict[int, dict[str, np.ndarray]] = {}
    for name, tensor in safetensors.numpy.load_file(path).items():
        number, own_name = name.split(".", 1)
        passes.setdefault(int(number), {})[own_name] = tensor.astype(np.float32)
    return [passes[number] for number in sorted(passes)]


class Labelling:
    """The features of one text under one set of examples."""

    def __init__(self, space: Space, examples: Examples) -> None:
        self.space, self.examples = space, examples
        self._answers = Answers(space, examples)
        self.first_features = [
            likeness(space, examples),
            clue_flags(examples, len(space.corpus)),
            self._answers.features(None),
        ]

    def features_after(self, lattice: Lattice) -> list[Features]:
        free = lattice.marginals()
        answers = self.examples.answers
        bound = lattice.restricted(answers.allowed).marginals() if answers.known.any() else free
        return [*self.first_features, growth(self.space, self.examples, bound), self._answers.features(free)]

    def lattice(self, weights: Weights, features: Sequence[Features]) -> Lattice:
        corpus, tagset = self.space.corpus, self.examples.tagset
        bounds, sentences = corpus.sentence_bounds, corpus.sentence_of(np.arange(len(corpus)))
        emissions = np.empty((len(corpus), len(tagset)), np.float32)

        def score(first: int, stop: int) -> None:
            part = Features.joined(features, slice(first, stop))
            emissions[first:stop] = scores(weights, part.arrays(), sentences[first:stop])

        spread(score, bounds[cuts_of(bounds, _CELLS_AT_ONCE // len(tagset.labels))].tolist())
        return Lattice(emissions, bounds, Transitions.flat(*tagset.legal()))

    def without_clues(self, weights: Weights) -> Lattice:
        """The first pass as it would see each clue's tokens if that string had not been given."""
        alike, flags, answers = self.first_features
        hidden = Features(np.zeros_like(flags.cells), np.zeros_like(flags.tokens), flags.labels)
        return self.lattice(weights, [alike, hidden, answers])

    def run(self, passes: Sequence[Weights]) -> Lattice:
        """The last pass's lattice, which the answers do not restrict."""
        lattice = self.lattice(passes[0], self.first_features)
        for weights in passes[1:]:
            lattice = self.lattice(weights, self.features_after(lattice))
        return lattice
