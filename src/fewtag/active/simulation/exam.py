"""Scoring many taggers on one test set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewtag.active.simulation.oracle import unlabelled
from fewtag.crf import Lattice
from fewtag.tagger import Tagger
from fewtag.tagger.encoder.inputs import Inputs
from fewtag.tagger.encoder.scorer import DenseScorer
from fewtag.tagger.scorers import Scorer
from fewtag.text import metrics
from fewtag.text.abbreviations import mended
from fewtag.text.corpus import Corpus
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize


class Exam:
    """An exam gives what `tag` and `score` would, but tokenises and encodes the text once."""

    def __init__(self, gold: Sequence[Record]) -> None:
        self._gold = gold
        self._corpus = tokenize([unlabelled(record) for record in gold])
        self._encoded: tuple[Inputs, np.ndarray] | None = None
        self._encoded_bounds = self._corpus.sentence_bounds

    def score(self, tagger: Tagger) -> tuple[metrics.Scores, float]:
        """Return the span scores and the token accuracy."""
        corpus = mended(self._corpus, tagger.abbreviations)
        if not np.array_equal(corpus.sentence_bounds, self._encoded_bounds):
            self._encoded, self._encoded_bounds = None, corpus.sentence_bounds
        emissions = sum(
            (self._emissions(scorer, corpus) for scorer in tagger.scorers),
            np.zeros((len(corpus), len(tagger.tagset)), np.float32),
        )
        spans = tagger.annotate(corpus, Lattice(emissions, corpus.sentence_bounds, tagger.transitions))
        tagged = [replace(gold, spans=own, review=None) for gold, own in zip(self._gold, spans, strict=True)]
        return metrics.score_records(self._gold, tagged), metrics.token_accuracy(self._gold, tagged)

    def _emissions(self, scorer: Scorer, corpus: Corpus) -> np.ndarray:
        if not isinstance(scorer, DenseScorer):
            return scorer.emissions(corpus)
        if self._encoded is None or self._encoded[0] is not scorer.inputs:
            self._encoded = scorer.inputs, scorer.inputs.of(corpus, scorer.encoder.encode(corpus))
        return scorer.head.emissions(self._encoded[1])
