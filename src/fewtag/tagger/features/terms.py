"""A bias toward the matches of trusted terms, so that listed names are found even if training never met them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fewtag.lexicon import Lexicon
from fewtag.tagger.scorers import State
from fewtag.text.bio import OUTSIDE, TagSet
from fewtag.text.corpus import Corpus, TokenSpans, overlaps

_VETO = 30


@dataclass
class TermScorer:
    kind: ClassVar[str] = "terms"

    lexicon: Lexicon
    tagset: TagSet
    biases: np.ndarray
    """A match adds its label's bias to the score of its tags."""
    proper: np.ndarray
    """A match of these labels needs a capital letter, unless the list spells it without."""

    def emissions(self, corpus: Corpus) -> np.ndarray:
        matches = self.lexicon.find(corpus)
        spans = relabelled(matches.spans, self.lexicon, self.tagset)
        fitting = matches.same_case | overlaps(spans, corpus.capitalised()) | ~self.proper[spans.labels]
        named = spans[fitting & ~matches.ambiguous & (spans.labels >= 0)]
        emissions, tokens = np.zeros((len(corpus), len(self.tagset)), np.float32), named.tokens()
        tags = self.tagset.tags(named, len(corpus))[tokens]
        emissions[tokens, tags] = self.biases[(tags - 1) // 2]
        emissions[spans[spans.labels < 0].tokens(), OUTSIDE] = _VETO
        return emissions

    def state(self) -> State:
        config = {"terms": self.lexicon.to_json(), "labels": list(self.tagset.labels)}
        return config, {"pushes": self.biases, "proper": self.proper}  # The saved format fixes these names.

    @classmethod
    def from_state(cls, config: dict[str, Any], tensors: dict[str, np.ndarray]) -> TermScorer:
        tagset = TagSet(tuple(config["labels"]))
        return cls(Lexicon.from_json(config["terms"]), tagset, tensors["pushes"], tensors["proper"])


def relabelled(spans: TokenSpans, lexicon: Lexicon, tagset: TagSet) -> TokenSpans:
    """Return the matches with their labels numbered as in `tagset`. "No entity" stays -1."""
    numbers = np.array([*(tagset.labels.index(label) for label in lexicon.labels), -1], np.int64)
    return TokenSpans(spans.firsts, spans.stops, numbers[spans.labels])
