"""A list may hold only the beginnings of names, as a list of first names does. Its matches would teach wrong edges."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fewtag.learning.labeller.examples import Clues
from fewtag.learning.labeller.space import Space, one_hot
from fewtag.text.corpus import overlaps

_LEAST_WEIGHT, _PRIOR_MATCHES = 0.3, 20
_LEAST_LIKENESS = 0.2
"""First names in news reach 0.3. Colours before foods, and brands before products, stay under 0.1."""


def completed(space: Space, clues: Clues) -> Clues:
    """Return the clues with a label's matches taking in the next word, if that is usually a rare word like them."""
    corpus, spans = space.corpus, clues.spans
    if not len(spans):
        return clues
    last, following, capital = spans.stops - 1, np.minimum(spans.stops, len(corpus) - 1), corpus.capitalised()
    counted = clues.same_case & ~overlaps(spans, clues.read)
    runs_on = counted & ~np.isin(spans.stops, corpus.sentence_bounds) & (capital[following] == capital[last])
    runs_on &= (corpus.spelt(str.isalpha) & (space.weights > _LEAST_WEIGHT) & ~clues.excluded)[following]
    weights = counted * space.weights[spans.firsts] ** 2
    members = one_hot(spans.labels, weights).T
    centres = (members @ space.directions[last])[spans.labels]
    own, after = (np.einsum("sd,sd->s", space.directions[tokens], centres) for tokens in (last, following))
    totals = members.sum(axis=1)
    likeness = members @ (after * runs_on * space.weights[following]) / (members @ own + 1e-6)
    runs_on &= (likeness * totals / (totals + _PRIOR_MATCHES) > _LEAST_LIKENESS)[spans.labels]
    taken_in = np.append(False, runs_on[:-1] & (spans.stops[:-1] == spans.firsts[1:]))
    return replace(clues, spans=replace(spans, stops=spans.stops + runs_on))[~taken_in]
