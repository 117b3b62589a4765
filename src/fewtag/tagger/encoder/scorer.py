"""Tag scores from a frozen encoder and a small trained head."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fewtag.tagger.encoder.inputs import STEPS_PER_UNIT, Inputs, chunks
from fewtag.tagger.encoder.passages import passage_bounds
from fewtag.tagger.encoder.vectors import Encoder
from fewtag.tagger.scorers import State
from fewtag.text.corpus import Corpus

_TOKENS_AT_ONCE = 50_000


@dataclass
class Head:
    """A head is one hidden layer of rectified units: `hidden` is (inputs, units), and `output` is (units, tags)."""

    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    def emissions(self, inputs: np.ndarray) -> np.ndarray:
        emissions = np.empty((len(inputs), len(self.output_bias)), np.float32)
        hidden = self.hidden / np.float32(STEPS_PER_UNIT)
        for chunk in chunks(len(inputs)):
            units = inputs[chunk].astype(np.float32) @ hidden
            units += self.hidden_bias
            emissions[chunk] = np.maximum(units, 0, out=units) @ self.output + self.output_bias
        return emissions


@dataclass
class DenseScorer:
    kind: ClassVar[str] = "dense"

    encoder: Encoder
    inputs: Inputs
    head: Head

    def emissions(self, corpus: Corpus) -> np.ndarray:
        # A huge document goes through in runs of whole passages, to bound the memory.
        parts = corpus.parts(_TOKENS_AT_ONCE, passage_bounds(corpus))
        return np.concatenate([self.head.emissions(self.inputs.of(part, self.encoder.encode(part))) for part in parts])

    def words_per_second(self) -> float:
        return self.encoder.words_per_second()

    def state(self) -> State:
        config, tensors = self.inputs.state()
        source = self.encoder.source
        return config | {"encoder": source.name, "revision": source.revision}, tensors | vars(self.head)

    @classmethod
    def from_state(cls, config: dict[str, Any], tensors: dict[str, np.ndarray]) -> DenseScorer:
        head = Head(tensors["hidden"], tensors["hidden_bias"], tensors["output"], tensors["output_bias"])
        return cls(Encoder(config["encoder"], config["revision"]), Inputs.from_state(config, tensors), head)
