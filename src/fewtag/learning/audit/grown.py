"""The terms that a model would add to a list."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np

from fewtag.learning.audit.rows import NEW, Row, example
from fewtag.learning.peng import growth
from fewtag.lexicon import Lexicon, fold
from fewtag.lexicon.terms import REGEX_PREFIX
from fewtag.text.corpus import Corpus, TokenSpans, numbered

_MIN_AGREEMENT = 0.9


def new_terms(
    corpus: Corpus,
    predicted: TokenSpans,
    scores: np.ndarray,
    labels: Sequence[str],
    lexicon: Lexicon | None,
    min_count: int = growth.MIN_OCCURRENCES,
) -> list[Row]:
    """Return unlisted strings predicted `min_count` times and nearly everywhere they occur, most frequent first."""
    # Once listed, "Reading" will match "reading" too, so that has a say. An acronym keeps its case.
    _, keys = numbered(word if word.isupper() else word.lower() for word in corpus.vocabulary)
    found = growth.candidates(dataclasses.replace(corpus, word_ids=keys[corpus.word_ids]), predicted)
    times = np.bincount(found.of_span, minlength=len(found.examples))
    means = np.bincount(found.of_span, scores, len(times)) / times
    chosen = np.flatnonzero(found.accepted(min_count, _MIN_AGREEMENT) & (times >= min_count))
    taken, covered = {""}, set()
    if lexicon is not None:
        taken, covered = {"", *lexicon.keys}, {(first, stop) for first, stop, _ in lexicon.find(corpus).spans}
    rows = []
    for index in chosen[np.lexsort((-means[chosen], -found.occurrences[chosen]))]:
        span = found.examples[index]
        first, stop = int(predicted.firsts[span]), int(predicted.stops[span])
        text = " ".join(corpus.text_of(first, stop).split())
        if fold(text) not in taken and (first, stop) not in covered and not text.startswith(REGEX_PREFIX):
            taken.add(fold(text))
            count, score = int(found.occurrences[index]), round(float(means[index]), 3)
            rows.append(Row(text, labels[predicted.labels[span]], NEW, count, score, "", example(corpus, first, stop)))
    return rows
