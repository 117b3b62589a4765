"""The paper's classifiers as part of a tagger."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch

from fewtag.crf import Lattice, Transitions
from fewtag.learning.peng import vectors as word_vectors
from fewtag.learning.peng.network import CASE_SCALE, CASES, SHUT, Network, Words, best_device, logits
from fewtag.tagger.scorers import State
from fewtag.text.bio import TagSet
from fewtag.text.corpus import Corpus, TokenSpans
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize

_GOING_ON = 1.5
_CHANGING_LABEL = -5.0


@dataclass
class PaperScorer:
    kind: ClassVar[str] = "paper"

    alphabet: str
    vectors: word_vectors.WordVectors
    tuned: list[str]
    """These are the words, in lower case, whose vectors are fine-tuned."""
    networks: list[Network]

    def words(self, vocabulary: list[str]) -> Words:
        device = self.networks[0].classifiers.bias.device
        return Words.of(vocabulary, self.alphabet, self.vectors.of(vocabulary), self.tuned, device)

    def logits(self, corpus: Corpus) -> np.ndarray:
        return logits(self.networks, self.words(corpus.vocabulary), corpus)

    def emissions(self, corpus: Corpus) -> np.ndarray:
        return as_emissions(self.logits(corpus))

    def words_per_second(self) -> float:
        corpus = tokenize([Record("Readers in Tarnwick like short words and shorter sentences.")] * 200)
        self.logits(corpus)
        start = time.perf_counter()
        return len(self.logits(corpus)) / (time.perf_counter() - start)

    def state(self) -> State:
        config, tensors = self.vectors.state()
        weights = torch.nn.ModuleList(self.networks).state_dict(prefix="networks.")
        config |= {"alphabet": self.alphabet, "tuned": self.tuned, "networks": len(self.networks)}
        return config, tensors | {name: tensor.cpu().numpy() for name, tensor in weights.items()}

    @classmethod
    def from_state(cls, config: dict[str, Any], tensors: dict[str, np.ndarray]) -> PaperScorer:
        vectors = word_vectors.from_state(config, tensors)
        if "networks" in config:
            tuned, saved = config["tuned"], [_part(tensors, f"networks.{i}.") for i in range(config["networks"])]
        else:
            tuned, saved = [], [_upgraded(_part(tensors, "network."), vectors.width)]
        networks = []
        for weights in saved:
            units, outputs = weights["lstm.weight_hh_l0"].shape[1], len(weights["classifiers.bias"])
            layers = sum(name.startswith("hidden.") for name in weights) // 2
            network = Network(len(config["alphabet"]), vectors.width, len(tuned), units, outputs, layers)
            try:
                network.load_state_dict({name: torch.tensor(tensor) for name, tensor in weights.items()})
            except RuntimeError as error:
                raise ValueError("the network's weights have the wrong sizes") from error
            networks.append(network.to(best_device()).eval())
        return cls(config["alphabet"], vectors, tuned, networks)


def _part(tensors: dict[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _upgraded(old: dict[str, np.ndarray], vector_width: int) -> dict[str, np.ndarray]:
    """Version 0.1.0 saved one network for all labels, with two one-way LSTMs, fixed vectors and no hidden layer."""
    weights = {name: tensor for name, tensor in old.items() if not name.startswith(("rightward.", "leftward."))}
    for direction, suffix in (("rightward.", ""), ("leftward.", "_reverse")):
        lstm = _part(old, direction)
        lstm["weight_ih_l0"] = np.pad(lstm["weight_ih_l0"], ((0, 0), (0, 1)), constant_values=SHUT)
        lstm["weight_ih_l0"][:, -CASES - 1 : -1] /= CASE_SCALE
        weights |= {f"lstm.{name}{suffix}": tensor for name, tensor in lstm.items()}
    return weights | {"adjustments.weight": np.zeros((1, vector_width), np.float32)}


def as_emissions(logits: np.ndarray) -> np.ndarray:
    """Outside scores zero, so the best tag is that of the surest classifier among those that claim the word."""
    return np.hstack([np.zeros((len(logits), 1), np.float32), logits.repeat(2, axis=1)])


def joining_runs(tagset: TagSet, smoothed: bool = True) -> Transitions:
    """No entity begins straight after one of its own label, so a run of words of one label is one entity.

    The paper decides each word by itself. Smoothed, a name tends to take in a doubtful word and to keep one label.
    """
    opens, follows = tagset.legal()
    begins = np.arange(1, len(tagset), 2)
    follows[begins, begins] = follows[begins + 1, begins] = False
    moves = Transitions.flat(opens, follows).stacked()
    if smoothed:
        moves[1 : len(tagset), begins] += _CHANGING_LABEL
        moves[1 : len(tagset), begins + 1] += _GOING_ON
    return Transitions.unstacked(moves)


def decoded(logits: np.ndarray, corpus: Corpus, tagset: TagSet, smoothed: bool = True) -> TokenSpans:
    return tagset.spans(Lattice(as_emissions(logits), corpus.sentence_bounds, joining_runs(tagset, smoothed)).viterbi())
