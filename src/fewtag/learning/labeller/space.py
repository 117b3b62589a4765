"""The text as the labeller sees it, before any example: vectors, groups of like tokens, and traits of spelling."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass

import numpy as np
import regex
from scipy.sparse import csr_array

from fewtag.tagger.encoder.inputs import (
    STEPS_PER_UNIT,
    chunks,
    folded_words,
    neighbours,
    principal_components,
    shapes,
    unit,
)
from fewtag.text.corpus import Corpus, bounds_of, numbered

_COMPONENTS, _COSINE_COMPONENTS, _NEIGHBOUR_COMPONENTS = 256, 128, 32
_FITTING_TOKENS = 20_000
_LANDMARKS, _NEAREST_LANDMARKS = 1024, 5
_PUNCTUATION = (r"[,;，、]", r"\p{Pd}|/", r"\p{Sentence_Terminal}", r"[\p{Ps}\p{Pi}]", r"[\p{Pe}\p{Pf}]")


@dataclass
class Space:
    """Arrays have a row for each token, except `traits`."""

    corpus: Corpus
    inputs: np.ndarray
    """The head's inputs, int8."""
    words: np.ndarray
    """Each token's word, whatever its case."""
    weights: np.ndarray
    """The tokens of frequent words weigh less, since a list is a sample of names and not of their mentions."""
    directions: np.ndarray
    """Unit vectors, for cosines."""
    whitened: np.ndarray
    """Rows X such that `X @ X.T @ (weights * y)` is the ridge regression of any y, less its mean."""
    groups: dict[str, csr_array]
    """Memberships (tokens, groups), for each way in which tokens can be alike."""
    traits: np.ndarray
    """float16 (features, tokens): what is known of each token without examples."""

    @classmethod
    def of(cls, corpus: Corpus, inputs: np.ndarray, width: int, seed: int) -> Space:
        """The first `width` of the `inputs` are the token's own vector."""
        vocabulary, words = folded_words(corpus)
        weights = np.minimum(1, np.sqrt(3 / np.bincount(words)[words])).astype(np.float32)
        step = max(1, len(corpus) // _FITTING_TOKENS)
        axes, spreads = principal_components(inputs[::step, :width] / np.float32(STEPS_PER_UNIT), _COMPONENTS)
        axes /= STEPS_PER_UNIT * spreads[:_NEIGHBOUR_COMPONENTS].mean()
        components = np.concatenate([inputs[chunk, :width].astype(np.float32) @ axes for chunk in chunks(len(corpus))])
        directions = unit(components[:, :_COSINE_COMPONENTS] / spreads[:_COSINE_COMPONENTS] ** 0.25)
        spelling = shapes(corpus).astype(np.float32)
        beside = neighbours(corpus, np.hstack([components[:, :_NEIGHBOUR_COMPONENTS] / 2, spelling]))
        whitened = _whitened(np.hstack([components, 2 * spelling, *beside]), weights, step)

        before, after = neighbours(corpus, words + 1)
        shape = numbered(map(_shape, corpus.vocabulary))[1][corpus.word_ids]
        shape_before, shape_after = neighbours(corpus, shape + 1)
        pairs = _paired(before, words)
        categories = {
            "word": words,
            "pair": pairs,
            "next pair": _paired(words, after),
            "word before": before,
            "word after": after,
            "shape": shape,
            "shapes": _paired(_paired(shape_before, shape), shape_after),
            "suffix": numbered(word[-3:] for word in vocabulary)[1][words],
            "prefix": numbered(word[:4] for word in vocabulary)[1][words],
            "record": corpus.record_of(np.arange(len(corpus))),
        }
        groups = {name: one_hot(numbers) for name, numbers in categories.items()}
        groups["landmark"] = _landmarks(directions, weights, np.random.default_rng(seed))
        traits = _traits(corpus, words, pairs, spelling, directions, whitened)
        return cls(corpus, inputs, words, weights, directions, whitened, groups, traits)

    def standardised(self, scores: np.ndarray) -> np.ndarray:
        """Return rows over the tokens, each with mean 0 and deviation 1."""
        shares = self.weights / self.weights.sum()
        centred = scores - (scores @ shares)[:, None]
        return centred / np.sqrt((centred * centred) @ shares + 1e-12)[:, None]

    def word_means(self, scores: np.ndarray) -> np.ndarray:
        """Return rows over the tokens, each value replaced by its mean over the word's occurrences."""
        totals = scores @ self.groups["word"] / np.bincount(self.words).clip(1).astype(np.float32)
        return totals[:, self.words]

    def shifted(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return rows over the tokens, as they are at the token before and at the token after in the sentence."""
        before, after = neighbours(self.corpus, rows.T)
        return before.T, after.T


def one_hot(numbers: np.ndarray, values: np.ndarray | None = None) -> csr_array:
    values = np.ones(len(numbers), np.float32) if values is None else values
    return csr_array((values, numbers, np.arange(len(numbers) + 1)), (len(numbers), numbers.max(initial=0) + 1))


def _whitened(rows: np.ndarray, weights: np.ndarray, step: int) -> np.ndarray:
    rows -= weights @ rows / weights.sum()
    sample = rows[::step] * np.sqrt(weights[::step] / weights[::step].mean())[:, None]
    axes, spreads = principal_components(sample, rows.shape[1])
    # The penalty grows as the text shrinks, since its minor axes are then mostly noise.
    penalty = 0.1 + 200 / weights.sum()
    return rows @ (axes / np.sqrt((spreads**2 + penalty) * weights.sum()))


def _landmarks(directions: np.ndarray, weights: np.ndarray, random: np.random.Generator) -> csr_array:
    """Return each token's shares in its nearest few of some random tokens: an anchor graph (Liu, He and Chang 2010)."""
    count = min(_LANDMARKS, len(directions) // 8 + 1)
    nearest = min(count, _NEAREST_LANDMARKS)
    marks = directions[random.choice(len(weights), count, replace=False, p=weights / weights.sum(dtype=float))]
    columns, shares = np.empty((len(weights), nearest), np.int64), np.empty((len(weights), nearest), np.float32)
    for chunk in chunks(len(weights)):
        cosines = directions[chunk] @ marks.T
        rows = np.arange(len(cosines))
        for rank in range(nearest):
            best = columns[chunk, rank] = cosines.argmax(axis=1)
            shares[chunk, rank], cosines[rows, best] = np.exp(5 * cosines[rows, best]), -2
    shares /= shares.sum(axis=1, keepdims=True)
    return csr_array((shares.ravel(), columns.ravel(), bounds_of([nearest] * len(weights))), (len(weights), count))


def _paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _shape(word: str) -> str:
    kinds = ["X" if c.isupper() else "x" if c.islower() else "9" if c.isdigit() else _script(c) for c in word[:24]]
    return "".join(kind for kind, previous in zip(kinds, ["", *kinds], strict=False) if kind != previous)[:5]


def _script(character: str) -> str:
    """Punctuation stands for itself, and a letter without case for its script, such as Han or Katakana."""
    return unicodedata.name(character, "?")[:2] if character.isalpha() else character


def _traits(
    corpus: Corpus,
    words: np.ndarray,
    pairs: np.ndarray,
    spelling: np.ndarray,
    directions: np.ndarray,
    white: np.ndarray,
) -> np.ndarray:
    size, lengths = len(corpus), np.diff(corpus.sentence_bounds)
    follows, precedes = neighbours(corpus, np.ones(size, np.float32))
    counts, pair_counts = np.bincount(words)[words], np.bincount(pairs)[pairs]
    capital = corpus.capitalised()
    # Only a capital inside a sentence says anything of its word.
    inside = np.bincount(words, follows)[words]
    usually_capital = (np.bincount(words, capital * follows)[words] + 0.3 * capital) / (inside + 0.6)
    script = numbered(_script(word[0]) if word[0].isalpha() else "" for word in corpus.vocabulary)[1][corpus.word_ids]

    def standardised(values: np.ndarray) -> np.ndarray:
        return (values - values.mean()) / (2 * values.std() + 1e-6)

    def likeness(rows: np.ndarray, distance: int) -> np.ndarray:
        return standardised(np.einsum("td,td->t", rows, np.roll(rows, distance, axis=0))) * follows

    norms = np.sqrt(np.einsum("td,td->t", white, white)) + np.float32(1e-9)
    own = white[:, :_COSINE_COMPONENTS] / norms[:, None]
    usual = (one_hot(words).T @ directions)[words]
    columns = [
        *spelling.T,
        *(corpus.spelt(regex.compile(pattern).fullmatch) for pattern in _PUNCTUATION),
        1 - follows,
        1 - precedes,
        line_starts(corpus),
        (script != np.roll(script, 1)) * follows,
        usually_capital,
        np.log(np.minimum(counts, 50)) / 3,
        np.log1p(counts / max(size, 1000) * 3000) / 3,
        np.log(np.minimum(pair_counts, 50)) / 2 * follows,
        (pair_counts - 1) / counts * follows,
        (pair_counts - 1) / np.roll(counts, 1) * follows,
        np.log(corpus.ends - corpus.starts) / 2,
        np.log(np.repeat(lengths, lengths)) / 3 - 1,
        likeness(directions, 1),
        likeness(directions, 2),
        likeness(own, 1),
        np.einsum("td,td->t", usual, directions) / counts,
        standardised(norms),
    ]
    return np.array(columns, np.float32).clip(-4, 4).astype(np.float16)


def line_starts(corpus: Corpus) -> np.ndarray:
    """Return, for each token, whether a line break stands before it."""
    starts = np.zeros(len(corpus), bool)
    for record, first, stop in zip(corpus.records, corpus.record_bounds, corpus.record_bounds[1:], strict=False):
        if stop > first and "\n" in record.text:
            breaks = [found.start() for found in regex.finditer("\n", record.text)]
            tokens = first + corpus.starts[first:stop].searchsorted(breaks)
            starts[tokens[tokens < stop]] = True
    return starts
