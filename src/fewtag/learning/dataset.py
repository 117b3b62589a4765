"""What stays the same while a person's judgements grow: the text, its vectors, and what terms and programs say."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fewtag.learning.settings import NO_ENCODER, Settings
from fewtag.tagger.encoder import Encoder, choose
from fewtag.tagger.encoder.inputs import Inputs
from fewtag.tagger.scorers import State
from fewtag.text.bio import TagSet
from fewtag.text.corpus import Corpus

if TYPE_CHECKING:
    from fewtag.learning.labeller.examples import Clues
    from fewtag.learning.labeller.space import Space
    from fewtag.learning.workspace import Workspace
    from fewtag.lexicon import Lexicon


@dataclass
class Dataset:
    corpus: Corpus
    tagset: TagSet
    lexicon: Lexicon | None
    settings: Settings
    workspace: Workspace

    @cached_property
    def encoder(self) -> Encoder | None:
        name = self.settings.encoder or choose(self.corpus)
        return None if name == NO_ENCODER else Encoder(name)

    @property
    def encoder_card(self) -> dict[str, str] | None:
        if self.encoder is None:
            return None
        return {"name": self.encoder.source.name, "revision": self.encoder.source.revision}

    @cached_property
    def encoded(self) -> tuple[Inputs, np.ndarray]:
        """Return what turns vectors into the head's inputs, and those inputs for this text."""

        def make() -> State:
            inputs, values = encoded(self.corpus, self.encoder, self.settings.seed)
            config, tensors = inputs.state()
            return config, tensors | {"values": values}

        config, tensors = self.workspace.kept("inputs", self._text_sources, make)
        return Inputs.from_state(config, tensors), tensors["values"]

    @cached_property
    def space(self) -> Space:
        from fewtag.learning.labeller.space import Space

        inputs, values = self.encoded
        return Space.of(self.corpus, values, len(inputs.mean), self.settings.seed)

    @cached_property
    def clues(self) -> Clues:
        from fewtag.learning.labeller.examples import Clues

        return Clues.of(self.corpus, self.tagset, self.lexicon)

    def take(self, sentences: np.ndarray) -> Dataset:
        """Return only these sentences, with their inputs as they are here."""
        part = replace(self, corpus=self.corpus.take(sentences).compacted())
        part.encoded = self.encoded[0], self.encoded[1][self.corpus.tokens_of(sentences)]
        return part

    def sources(self) -> list[Any]:
        """Return all that a result can depend on, a person's judgements aside."""
        clues, terms = self.clues, self.lexicon and self.lexicon.to_json()
        tags = self.tagset.tags(clues.spans, len(self.corpus))
        return [*self._text_sources(), self.tagset.labels, self.settings.method, terms, tags, clues.read]

    def _text_sources(self) -> list[Any]:
        corpus = self.corpus
        arrays = corpus.word_ids, corpus.starts, corpus.sentence_bounds, corpus.record_bounds
        return [corpus.vocabulary, *map(np.ascontiguousarray, arrays), self.encoder_card, self.settings.seed]


def encoded(corpus: Corpus, encoder: Encoder | None, seed: int) -> tuple[Inputs, np.ndarray]:
    """Without an encoder, the vectors come from the text's own counts."""
    from fewtag.learning.counts import count_vectors

    vectors = encoder.encode(corpus) if encoder else count_vectors(corpus, seed)
    inputs = Inputs.fit(corpus, vectors)
    return inputs, inputs.of(corpus, vectors)
