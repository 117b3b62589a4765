"""What the head sees of a token: its vector, its neighbours', its word's usual one, and its spelling."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewtag.tagger.scorers import State
from fewtag.text.corpus import Corpus, numbered

STEPS_PER_UNIT = 24
"""Inputs are kept as int8, which spans five standard deviations and takes a quarter of the memory."""
CHUNK = 8192
SIDE_WIDTH = 64
_FITTING_TOKENS = 20_000
_SHAPES = 10


def chunks(length: int) -> Iterator[slice]:
    return (slice(first, first + CHUNK) for first in range(0, length, CHUNK))


def shape_of(word: str) -> tuple[bool, ...]:
    return (
        word[0].isupper(),
        word.isupper(),
        word.islower(),
        word[1:] != word[1:].lower() and not word.isupper(),
        any(character.isdigit() for character in word),
        not any(character.isalnum() for character in word),
        "-" in word,
        len(word) == 1,
    )


def shapes(corpus: Corpus) -> np.ndarray:
    """Return bool (tokens, shapes): the word's own, and whether it touches the token on either side."""
    of_word = np.array([shape_of(word) for word in corpus.vocabulary], bool).reshape(-1, _SHAPES - 2)
    touches = corpus.touches_previous()
    return np.column_stack([of_word[corpus.word_ids], touches, np.roll(touches, -1)])


def neighbours(corpus: Corpus, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of the tokens before and after, and zeros past the ends of a sentence."""
    before, after = np.roll(rows, 1, axis=0), np.roll(rows, -1, axis=0)
    before[corpus.sentence_bounds[:-1]] = 0
    after[corpus.sentence_bounds[1:] - 1] = 0
    return before, after


def group_means(groups: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    import scipy.sparse  # It takes a twentieth of a training without an encoder.

    shares = (1 / np.bincount(groups, minlength=count)[groups]).astype(np.float32)
    return scipy.sparse.csc_array((shares, groups, np.arange(len(groups) + 1)), (count, len(groups))) @ rows


def folded_words(corpus: Corpus) -> tuple[list[str], np.ndarray]:
    """Return the distinct words in lower case, and each token's index among them."""
    words, of_word = numbered(map(str.lower, corpus.vocabulary))
    return words, of_word[corpus.word_ids]


def principal_components(sample: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the leading axes of centred rows, as columns, and the spread along each."""
    variances, axes = np.linalg.eigh((sample.T @ sample / len(sample)).astype(np.float64))
    axes = axes[:, ::-1][:, :count]
    axes *= np.sign(axes.sum(axis=0) + 1e-12)  # Their sign is otherwise up to the linear algebra library.
    return axes.astype(np.float32), np.sqrt(np.maximum(variances[::-1][:count], 1e-2)).astype(np.float32)


def unit(rows: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A row of zeros stays as it is."""
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + np.float32(1e-6))


def quantised(values: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(values * np.float32(STEPS_PER_UNIT), -127, 127)).astype(np.int8)


@dataclass
class Inputs:
    """Statistics of the training text, which turn any text's vectors into the head's inputs."""

    mean: np.ndarray
    scale: np.ndarray
    axes: np.ndarray
    words: list[str]
    word_means: np.ndarray
    """Along the axes, for each word seen more than once. Other words stand for themselves."""

    @classmethod
    def fit(cls, corpus: Corpus, vectors: np.ndarray) -> Inputs:
        sample = vectors[:: max(1, len(vectors) // _FITTING_TOKENS)].astype(np.float32)
        mean, scale = sample.mean(axis=0), 1 / np.maximum(sample.std(axis=0), 0.02)
        axes, spreads = principal_components((sample - mean) * scale, SIDE_WIDTH)
        inputs = cls(mean, scale, axes / spreads, [], np.zeros((0, axes.shape[1]), np.int8))
        words, groups = folded_words(corpus)
        repeated = np.flatnonzero(np.bincount(groups, minlength=len(words)) > 1)
        side = np.concatenate([inputs.standardised(vectors[chunk]) @ inputs.axes for chunk in chunks(len(vectors))])
        inputs.words = [words[word] for word in repeated]
        inputs.word_means = quantised(group_means(groups, side, len(words))[repeated])
        return inputs

    def standardised(self, vectors: np.ndarray) -> np.ndarray:
        values = vectors.astype(np.float32)
        values -= self.mean
        values *= self.scale
        return values

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def of(self, corpus: Corpus, vectors: np.ndarray) -> np.ndarray:
        """Return int8 (tokens, inputs), beginning with the token's own standardised vector."""
        own_width, side_width = self.axes.shape
        inputs = np.empty((len(corpus), own_width + 3 * (side_width + _SHAPES)), np.int8)
        side = np.empty((len(corpus), side_width), np.int8)
        for chunk in chunks(len(corpus)):
            values = self.standardised(vectors[chunk])
            inputs[chunk, :own_width] = quantised(values)
            side[chunk] = quantised(values @ self.axes)
        rows = np.array([self._rows.get(word.lower(), -1) for word in corpus.vocabulary], np.int64)[corpus.word_ids]
        usual = side.copy()
        usual[rows >= 0] = self.word_means[rows[rows >= 0]]
        spelling = shapes(corpus) * np.int8(2 * STEPS_PER_UNIT)
        inputs[:, own_width:] = np.hstack([usual, spelling, *neighbours(corpus, np.hstack([side, spelling]))])
        return inputs

    def state(self) -> State:
        return {"words": self.words}, {name: getattr(self, name) for name in ("mean", "scale", "axes", "word_means")}

    @classmethod
    def from_state(cls, config: dict, tensors: dict[str, np.ndarray]) -> Inputs:
        return cls(tensors["mean"], tensors["scale"], tensors["axes"], config["words"], tensors["word_means"])
