"""How much each token is like each label's examples.

An example is scored with its own string held out, and so as an unlisted name would be. The examples' scores then show
what a score is worth, and how much of the entity text they cover (Elkan and Noto 2008).
"""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fewtag.learning.labeller.examples import Examples
from fewtag.learning.labeller.features import Features, margins
from fewtag.learning.labeller.samples import Sample, edge_samples, inside_sample
from fewtag.learning.labeller.space import Space, one_hot
from fewtag.tagger.encoder.inputs import chunks, unit

_MOST_EXEMPLARS = 300
_BINS = np.linspace(-2, 7, 73)
_GROUPS = ("landmark", "word", "pair", "next pair", "word before", "word after", "shape", "shapes", "suffix", "prefix")


def likeness(space: Space, examples: Examples) -> Features:
    size, spans, scaled = len(space.corpus), examples.positives, space.standardised
    lengths = spans.stops - spans.firsts
    inside = inside_sample(examples)
    masses = inside.masses(size)
    centroid = scaled(inside.sums(space.directions) / masses)
    sums = inside.sums(space.whitened)
    discriminant, pooled = scaled(sums / masses), scaled(sums.sum(axis=0, keepdims=True) / masses.sum(axis=0))
    nearest, near = _exemplars(space, inside, len(examples.labels))
    overall = scaled(centroid + discriminant + scaled(near))
    usual = scaled(space.word_means(overall))
    scores = [centroid, discriminant, scaled(near), overall, usual]
    cells = [score / 3 for score in scores] + [margins(score) / 2 for score in scores] + [2 * nearest, 2 * near]

    def log_odds(sample: Sample, masses: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return each group's log odds of being in the sample: by label, and for all labels."""
        members = space.groups[name]
        seen = np.maximum(sample.sums(members), 0)
        expected = members @ (space.weights / space.weights.sum() @ members) * masses
        return np.log((seen + 0.1) / (expected + 0.1)) / 2, np.log((seen.sum(0) + 0.1) / (expected.sum(0) + 0.1)) / 2

    cells += [log_odds(inside, masses, name)[0] for name in _GROUPS]
    tokens, edges = [pooled[0] / 3, scaled(space.word_means(pooled))[0] / 3], edge_samples(space, examples)
    for edge in edges:
        sums, edge_masses = edge.sums(space.whitened), edge.masses(size)
        by_word, by_word_pooled = log_odds(edge, edge_masses, "word")
        cells += [scaled(sums / edge_masses) / 3, by_word]
        tokens += [scaled(sums.sum(axis=0, keepdims=True) / edge_masses.sum(axis=0))[0] / 3, by_word_pooled]

    frequencies = []
    for score in (overall, usual):
        *curves, frequency = elkan_noto(space, inside, score)
        cells += curves
        frequencies.append(np.log(frequency + 0.003) / 3 + 1)

    whole = Sample(examples, np.arange(len(spans)), spans.firsts, examples.weights)
    repeats, capital = np.bincount(examples.strings)[examples.strings], space.corpus.capitalised()
    typical = inside.mean(overall[inside.labels, inside.tokens])
    length = whole.mean(np.log(lengths))
    cells.append((overall - (3 + inside.mean(overall[inside.labels, inside.tokens] - 3, 1))[:, None]) / 3)
    strings = np.log(np.bincount(spans.labels, 1 / repeats))
    cohesion = np.einsum("td,td->t", space.directions, np.roll(space.directions, 1, axis=0))
    before, after = edges[-2:]
    labels = [
        *frequencies,
        *(np.average(frequency, weights=np.exp(strings)) for frequency in frequencies),
        strings / 3 - 1,
        (strings - strings.max()) / 2,
        2 * np.exp(-strings / 2),
        # A list with as many names for each label says nothing of their sizes, but for those that ran out of names.
        2 * np.exp(-((5 * (strings[:, None] - strings)) ** 2)).mean(axis=1),
        2 * np.exp(-((5 * (strings.max() - strings)) ** 2)).mean(),
        np.bincount(spans.labels, np.log(repeats) / repeats) / np.exp(strings) / 1.5,
        # Where the tokens beside the examples are like them, the examples are parts of names, as first names are.
        *(side.mean(overall[side.labels, side.tokens]) / (np.abs(typical) + 0.5) for side in (before, after)),
        *(2 * side.mean(capital[side.tokens]) for side in (before, after)),
        3 * before.mean(cohesion[before.tokens + 1]),
        3 * after.mean(cohesion[after.tokens]),
        np.log(np.bincount(inside.labels) / max(size, 1000) * 100) / 3,
        length,
        np.sqrt(np.maximum(whole.mean(np.log(lengths) ** 2) - length**2, 0)),
        whole.mean(lengths == 1),
        np.bincount(spans.labels, repeats == 1) / np.bincount(spans.labels, 1 / repeats),
        inside.mean(capital[inside.tokens]),
        inside.mean(space.weights[inside.tokens]),
        typical / 3,
        np.sqrt(inside.mean((overall[inside.labels, inside.tokens] - typical[inside.labels]) ** 2)) / 2,
        np.log(len(examples.labels)) / 2,
        np.log(np.clip(size, 100, 30_000)) / 3 - 3,
        2 * np.average(capital, weights=space.weights),
    ]
    return Features.of(cells, [*space.traits.astype(np.float32), *tokens], labels)


def _exemplars(space: Space, inside: Sample, label_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each token's cosine to the nearest word of each label's examples, and a soft maximum over them all."""
    nearest, near = np.zeros((2, label_count, len(space.corpus)), np.float32)
    pairs = inside.strings * (space.words.max() + 1) + space.words[inside.tokens]
    _, firsts, exemplar = np.unique(pairs, return_index=True, return_inverse=True)
    directions = unit(one_hot(exemplar, inside.weights).T @ space.directions[inside.tokens])
    weights = np.minimum(np.bincount(exemplar, inside.weights), 1).astype(np.float32)
    strings = np.full(len(space.corpus), -1)
    strings[inside.tokens] = inside.strings
    for label in range(label_count):
        own = np.flatnonzero(inside.labels[firsts] == label)
        own = own[:: -(-len(own) // _MOST_EXEMPLARS)]
        for chunk in chunks(len(space.corpus)):
            cosines = directions[own] @ space.directions[chunk].T
            held_out = np.flatnonzero(strings[chunk] >= 0)
            cosines[:, held_out] *= inside.strings[firsts[own], None] != strings[chunk][held_out]
            np.maximum(cosines, 0, out=cosines)
            nearest[label, chunk] = cosines.max(axis=0)
            cosines *= cosines
            cosines *= cosines
            near[label, chunk] = np.sqrt(np.sqrt(weights[own] / weights[own].sum() @ cosines))
    return nearest, near


def elkan_noto(space: Space, inside: Sample, scores: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each score's rank among the examples and among all, the probability of an entity, and label frequencies.

    If a share c of the entities is given, a token that is an entity with probability p is an example with probability
    cp. So c is the rate of examples among the highest scores, and p is the rate at a token's own score over c.
    """
    bins = ((scores - _BINS[0]) / (_BINS[1] - _BINS[0])).clip(0, len(_BINS) - 1).astype(np.intp)
    bins += len(_BINS) * np.arange(len(scores))[:, None]

    def histogram(places: np.ndarray, weights: np.ndarray) -> np.ndarray:
        counts = np.bincount(places, weights, len(scores) * len(_BINS)).reshape(len(scores), -1)
        return gaussian_filter1d(counts, 2.5)

    given = histogram(bins[inside.labels, inside.tokens], space.weights[inside.tokens])
    every = histogram(bins.ravel(), np.tile(space.weights, len(scores)))
    given_above, every_above = (counts[:, ::-1].cumsum(axis=1)[:, ::-1] for counts in (given, every))
    top = given_above <= 0.5 * given_above[:, :1] + given
    frequency = (given * top).sum(axis=1) / (every * top).sum(axis=1)
    curves = (
        2 * given_above / given_above[:, :1] - 1,
        np.log(every_above / every_above[:, :1] + 1e-4) / 3 + 1,
        np.minimum((given + 0.2 * top) / (every * frequency[:, None] + 0.2), 2),
    )
    return *(curve.astype(np.float32).ravel()[bins] for curve in curves), frequency


def clue_flags(examples: Examples, size: int) -> Features:
    """Mark where the clues stand. No other feature tells a token that is in one from a token that is not."""
    clues, spans = examples.clues, examples.clues.spans
    lengths, tokens = spans.stops - spans.firsts, spans.tokens()
    begins, ends, covers, same_case, in_program = np.zeros((5, len(examples.labels), size), np.float32)
    labels, ambiguous = np.repeat(spans.labels, lengths), np.zeros(size)
    begins[spans.labels, spans.firsts] = ends[spans.labels, spans.stops - 1] = covers[labels, tokens] = 2
    same_case[labels, tokens] = np.repeat(2 * clues.same_case, lengths)
    in_program[labels, tokens] = 2 * clues.read[tokens]
    ambiguous[tokens] = np.repeat(clues.ambiguous, lengths)
    cells = [begins, ends, covers - begins, same_case, in_program]
    return Features.of(cells, [ambiguous, clues.read, *(flags.sum(axis=0) for flags in cells[:4])], [])
