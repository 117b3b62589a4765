"""What can be said of a whole candidate name, which the first pass's tokens could only say of its parts."""

from __future__ import annotations

import numpy as np

from fewtag.learning.labeller.examples import Examples, string_numbers
from fewtag.learning.labeller.features import Features, margins
from fewtag.learning.labeller.samples import Sample
from fewtag.learning.labeller.space import Space, one_hot
from fewtag.tagger.encoder.inputs import group_means, unit
from fewtag.text.corpus import TokenSpans, overlaps


def candidates(space: Space, examples: Examples, found: TokenSpans, probabilities: np.ndarray) -> Features:
    """The candidates are the examples and the spans `found` elsewhere. `probabilities` are (tokens, tags)."""
    given, size = examples.positives, len(space.corpus)
    spans, order = given.joined(found[~overlaps(found, examples.tagset.tags(given, size) > 0)])
    lengths, tokens, places = spans.stops - spans.firsts, spans.tokens(), np.argsort(order)[: len(given)]
    owners = np.repeat(np.arange(len(spans)), lengths)
    strings = string_numbers(TokenSpans(spans.firsts, spans.stops, 0 * spans.labels), space.words)
    counts = np.bincount(strings)[strings]

    def means(rows: np.ndarray) -> np.ndarray:
        return group_means(owners, rows[tokens], len(spans))

    def usual(values: np.ndarray) -> np.ndarray:
        return group_means(strings, values.T, strings.max() + 1)[strings].T

    # The rows of this sample are candidates, not tokens.
    sample = Sample(examples, np.arange(len(given)), places, examples.weights)
    masses, shares = sample.masses(len(spans)), (1 / counts / (strings.max() + 1)).astype(np.float32)
    inside = means(probabilities[:, 1::2] + probabilities[:, 2::2]).T
    cells = [2 * inside, 2 * usual(inside), 2 * margins(usual(inside))]
    whole = unit(means(space.directions))
    for rows in (whole, np.hstack([space.directions[spans.firsts], space.directions[spans.stops - 1]]) / 1.4):
        # Against the other candidates, since what tells names from other words does not tell labels apart.
        rows = rows - shares @ rows
        gram = (rows.T * shares) @ rows
        gram += np.eye(len(gram), dtype=np.float32) * (0.005 + 0.3 / len(spans))
        white = rows @ np.linalg.inv(np.linalg.cholesky(gram)).T
        held_out = sample.sums(white) / masses
        spread = np.sqrt(held_out**2 @ shares + 1e-6)[:, None]
        weighted = inside * shares / (inside @ shares + 1e-6)[:, None]
        own = (one_hot(strings).T @ (weighted.T * np.einsum("sd,sd->s", white, white)[:, None]))[strings].T
        grown = weighted @ white @ white.T - own
        for score in (held_out / spread, grown / np.sqrt(grown**2 @ shares + 1e-6)[:, None]):
            cells += [score / 2, margins(usual(score)) / 2]
    logs = np.log(lengths)
    mean = sample.mean(logs[places])
    deviation = np.sqrt(sample.mean((logs[places] - mean[sample.labels]) ** 2, 1) + 0.1)
    cells.append((logs - mean[:, None]) / deviation[:, None] / 2)

    def spread_out(values: np.ndarray) -> np.ndarray:
        rows = np.zeros((*values.shape[:-1], size), np.float32)
        rows[..., tokens] = values[..., owners]
        return rows

    offsets = np.zeros((2, size))
    offsets[0, spans.firsts] = offsets[1, spans.stops - 1] = 2
    shared = [*offsets, *map(spread_out, (np.full(len(spans), 2), logs, np.log(counts) / 2))]
    return Features.of(list(map(spread_out, cells)), shared, [])
