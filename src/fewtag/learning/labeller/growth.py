"""What one pass's probabilities say to the next. The entities that it found join the examples, as in AdaSampling."""

from __future__ import annotations

import numpy as np

from fewtag.learning.labeller.examples import Examples
from fewtag.learning.labeller.features import Features, margins
from fewtag.learning.labeller.space import Space, one_hot
from fewtag.tagger.encoder.inputs import unit

_GROUPS = ("landmark", "word", "word before", "word after", "shapes", "suffix", "prefix", "record")
_TINY = np.float32(1e-8)  # Arithmetic on subnormal numbers is very slow.


def growth(space: Space, examples: Examples, probabilities: np.ndarray) -> Features:
    """`probabilities` are (tokens, tags)."""
    weights, scaled, spans = space.weights, space.standardised, examples.positives
    begins, continues = (np.add(probabilities[:, tag::2].T, _TINY, order="C") for tag in (1, 2))
    inside = begins + continues
    ends = np.maximum(inside - space.shifted(continues)[1], 0)
    given = np.zeros_like(inside)
    given[np.repeat(spans.labels, spans.stops - spans.firsts), spans.tokens()] = 1
    mass = inside @ weights + np.float32(1e-3)
    frequency = (inside * given) @ weights / mass

    def regression(targets: np.ndarray) -> np.ndarray:
        """Each token's own target is left out of its prediction."""
        weighted = targets * weights
        return (weighted @ space.whitened) @ space.whitened.T - weighted * leverage

    def smoothed(name: str, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the sums of the values over the other tokens of each token's groups, and of their weights."""
        members = space.groups[name]
        own = (members * members).sum(axis=1) * weights
        sums = (members @ (members.T @ (values * weights).T)).T - own * values
        return np.maximum(sums, 0), np.maximum(members @ (weights @ members) - own, 0)

    def rate(name: str, values: np.ndarray) -> np.ndarray:
        sums, totals = smoothed(name, values)
        return 2 * np.sqrt(sums / (totals + 0.3))

    leverage = np.einsum("td,td->t", space.whitened, space.whitened)
    confident = inside * inside * weights
    centroid = scaled(unit(confident @ space.directions) @ space.directions.T)
    own, expected = [begins, continues, ends], inside * frequency[:, None]
    # One product for all, since reading the rows takes longer than multiplying them.
    targets = np.concatenate([*own, space.shifted(begins)[1], space.shifted(ends)[0], given - expected])
    *edges, surplus = np.split(regression(targets), 6)
    fitted = edges[0] + edges[1]
    rates = [rate(name, inside) for name in _GROUPS]
    rates += [rate("word", begins), rate("word", ends), rate("pair", continues), rate("next pair", inside - ends)]
    # Where the pass found many entities but the examples hold few, it has strayed into another kind of name.
    observed, foreseen = (smoothed("landmark", values)[0] for values in (given, expected))
    surprise = surplus / np.sqrt(frequency[:, None] + 0.003)
    # A list that favours frequent names says much by leaving out a frequent word, and a fair list says little.
    counts = np.bincount(space.words)[space.words]
    bands = one_hot(np.log(counts).astype(np.int64), (1 / counts).astype(np.float32))
    found, held = (inside * inside) @ bands, (inside * inside * given) @ bands
    overall = (held.sum(axis=1, keepdims=True) + 0.1) / (found.sum(axis=1, keepdims=True) + 0.2)
    by_band = (held + overall) / (found + 1)
    pooled = (held.sum(axis=0) + overall.mean()) / (found.sum(axis=0) + 1)
    cells = [
        2 * by_band[:, bands.indices],
        *(2 * values for values in own),
        *(np.log(values + 1e-3) / 4 + 1 for values in (inside, begins)),
        centroid / 3,
        margins(centroid) / 2,
        2 * fitted,
        scaled(fitted) / 3,
        margins(scaled(fitted)) / 2,
        *(scaled(edge) / 3 for edge in edges),
        *rates,
        np.log((observed + 0.3) / (foreseen + 0.3)),
        3 * surprise,
    ]
    tokens = [2 * values.sum(axis=0) for values in (*own, fitted, *edges)]
    tokens += [2 * pooled[bands.indices]]
    tokens += [np.sqrt((values * values).sum(axis=0)) for values in rates]

    capital = space.corpus.capitalised() * weights
    listed = given @ weights
    lengths = np.bincount(spans.labels, examples.weights * (spans.stops - spans.firsts))
    found_length = (inside.sum(axis=1) + 1) / (begins.sum(axis=1) + 1)
    labels = [
        np.log(mass / weights.sum()) / 3 + 1,
        np.log(frequency + 0.003) / 3 + 1,
        np.log(frequency * mass.sum() / (frequency @ mass + 1e-6) + 0.003) / 2,
        np.log(overall[:, 0]) / 3 + 1,
        (inside * given) @ weights / listed,
        confident.sum(axis=1) / mass,
        2 * np.log(found_length * np.bincount(spans.labels, examples.weights) / lengths),
        2 * (inside @ capital / mass - given @ capital / listed),
        mass.sum() / weights.sum(),
    ]
    return Features.of(cells, tokens, labels)
