"""What a text and a model say of a term list: its doubtful terms, and the terms that it lacks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from fewtag.learning.audit.grown import new_terms
from fewtag.learning.audit.listed import listed_terms
from fewtag.learning.audit.rows import FINDINGS, TWO_LABELS, Row, table
from fewtag.learning.peng import growth
from fewtag.lexicon import Lexicon
from fewtag.text.corpus import Corpus

if TYPE_CHECKING:
    from fewtag.crf import Lattice
    from fewtag.tagger import Tagger

__all__ = ["Row", "audit", "new_terms", "table"]


def audit(
    corpus: Corpus,
    lexicon: Lexicon | None,
    tagger: Tagger | None,
    lattice: Lattice | None = None,
    min_count: int = growth.MIN_OCCURRENCES,
) -> list[Row]:
    """Return every listed term and, given a tagger, the new ones.

    `lattice` is the tagger's, if it is already at hand.
    """
    rows: list[Row] = []
    labels: Sequence[str] = ()
    probabilities = np.ones((len(corpus), 1), np.float32)
    if tagger is not None and len(corpus):
        lattice = tagger.lattice(corpus) if lattice is None else lattice
        labels, spans = tagger.tagset.labels, tagger.tagset.spans(lattice.viterbi())
        scores = tagger.calibrated(lattice.span_probabilities(spans))
        rows = new_terms(corpus, spans, scores, labels, lexicon, min_count)
        # Outside, then each label's two tags together.
        probabilities = np.add.reduceat(lattice.marginals(), np.r_[0, 1 : len(tagger.tagset) : 2], axis=1)
    if lexicon is not None:
        encoders = [scorer.encoder for scorer in tagger.scorers if hasattr(scorer, "encoder")] if tagger else []
        rows += listed_terms(corpus, lexicon, labels, probabilities, next(iter(encoders), None))
    # Rows under two labels keep the list's order, because lookup takes the first.
    return sorted(rows, key=lambda row: (FINDINGS.index(row.finding), row.finding != TWO_LABELS and -row.count))
