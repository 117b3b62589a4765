"""Where the first pass errs on the examples. It was not told where they stand, so it errs alike on unlisted names."""

from __future__ import annotations

import numpy as np

from fewtag.learning.labeller.examples import Examples
from fewtag.learning.labeller.features import Features
from fewtag.learning.labeller.samples import edge_samples, inside_sample
from fewtag.learning.labeller.space import Space


def residuals(space: Space, examples: Examples, probabilities: np.ndarray) -> Features:
    """`probabilities` are the first pass's, (tokens, tags)."""
    size, sample = len(space.corpus), inside_sample(examples)
    first, _, continuing, _, after = edge_samples(space, examples)
    continues = probabilities[:, 2::2].T
    inside = probabilities[:, 1::2].T + continues
    logits = np.log((inside + 2e-3) / (1.002 - inside)) / 4
    recalled = inside[sample.labels, sample.tokens]
    missed = sample.times(1 - recalled).sums(space.whitened) / sample.masses(size)
    cells = [logits, space.standardised(missed) / 3]

    # A token should continue an entity more readily where examples were cut, and less where they were overrun.
    cut = np.maximum(
        inside[continuing.labels, continuing.tokens - 1] - continues[continuing.labels, continuing.tokens], 0
    )
    errors = [(continuing, cut), *((edge, -continues[edge.labels, edge.tokens]) for edge in (first, after))]
    signed = [edge.times(error) for edge, error in errors]
    tokens = []
    for name in ("word", "word before", "shapes", "landmark"):
        members = space.groups[name]
        sums = np.sum([edge.sums(members) for edge in signed], axis=0)
        totals = np.maximum(np.sum([edge.sums(members) for edge, _ in errors], axis=0), 0)
        cells.append(4 * sums / (totals + 1))
        tokens.append(4 * sums.sum(axis=0) / (totals.sum(axis=0) + 1))

    # Were the pass calibrated and the list fair, the examples would score as its own entities do.
    found = inside * space.weights
    expected = (found * logits).sum(axis=1) / (found.sum(axis=1) + 1e-6)
    others = (1 - probabilities[sample.tokens, 0]) - recalled
    means = [
        (sample, 4 * recalled - 2),
        (sample, 2 * (logits[sample.labels, sample.tokens] - expected[sample.labels])),
        (sample, 4 * others),
        *((edge, 6 * error) for edge, error in errors),
    ]
    labels = [edge.mean(values, 2) for edge, values in means]
    labels += [edge.weights @ values / (edge.weights.sum() + 2) for edge, values in means]
    return Features.of(cells, tokens, [*labels, 2 * expected])
