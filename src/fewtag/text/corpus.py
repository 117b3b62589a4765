"""Tokenised documents as flat arrays, which is how everything above the readers sees text."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from fewtag.text.records import Record

Key = TypeVar("Key", bound=Hashable)


def ranges(firsts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Return `arange(first, stop)` for each pair, joined."""
    lengths = stops - firsts
    return np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def bounds_of(lengths: np.ndarray | Sequence[int]) -> np.ndarray:
    """Return where pieces of these lengths begin when laid end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def cuts_of(bounds: np.ndarray, size: int) -> list[int]:
    """Return the indices into `bounds`, from the first to the last, that cut it into runs of about `size` each."""
    last = len(bounds) - 1
    if bounds[last] <= size:
        return [0, last]
    return sorted({0, *bounds.searchsorted(np.arange(size, bounds[last], size)).tolist(), last})


def numbered(keys: Iterable[Key], dtype: type = np.int64) -> tuple[list[Key], np.ndarray]:
    """Return the distinct keys in order of first appearance, and each key's index among them."""
    numbers: dict[Key, int] = {}
    indices: np.ndarray = np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype)
    return list(numbers), indices


@dataclass(slots=True)
class TokenSpans:
    """These are spans over the tokens of a corpus, in order. `labels` index a list of names that the holder keeps."""

    firsts: np.ndarray
    stops: np.ndarray
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.firsts)

    def __iter__(self) -> Iterator[tuple[int, int, int]]:
        """Yield each span's first token, stop and label."""
        return zip(self.firsts.tolist(), self.stops.tolist(), self.labels.tolist(), strict=True)

    def __getitem__(self, which: np.ndarray | slice) -> TokenSpans:
        return TokenSpans(self.firsts[which], self.stops[which], self.labels[which])

    def tokens(self) -> np.ndarray:
        """Return the index of every token inside a span."""
        return ranges(self.firsts, self.stops)

    def joined(self, others: TokenSpans) -> tuple[TokenSpans, np.ndarray]:
        """Return both sets in order, and where each span came from in the two laid end to end."""
        both = TokenSpans(*(np.concatenate([getattr(self, name), getattr(others, name)]) for name in self.__slots__))
        order = np.argsort(both.firsts, kind="stable")
        return both[order], order


def overlaps(spans: TokenSpans, tokens: np.ndarray) -> np.ndarray:
    """Say whether each span holds any of the masked tokens."""
    counts = bounds_of(tokens)
    return counts[spans.stops] > counts[spans.firsts]


@dataclass(slots=True)
class Corpus:
    """Token `t` is `vocabulary[word_ids[t]]`, at `starts[t]:ends[t]` in its own record's text."""

    records: Sequence[Record]
    vocabulary: list[str]
    word_ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    sentence_bounds: np.ndarray
    """Sentence `s` holds the tokens from `sentence_bounds[s]` up to `sentence_bounds[s + 1]`. None is empty."""
    record_bounds: np.ndarray
    """This does the same for records, which may be empty."""

    def __len__(self) -> int:
        return len(self.word_ids)

    @property
    def sentence_count(self) -> int:
        return len(self.sentence_bounds) - 1

    def words(self, first: int = 0, stop: int | None = None) -> list[str]:
        return [self.vocabulary[word] for word in self.word_ids[first:stop].tolist()]

    def spelt(self, test: Callable[[str], object]) -> np.ndarray:
        """Mask the tokens whose word passes the test."""
        return np.array([bool(test(word)) for word in self.vocabulary], bool)[self.word_ids]

    def capitalised(self) -> np.ndarray:
        """Mask the tokens with a capital letter anywhere in them."""
        return self.spelt(lambda word: word != word.lower())

    def touches_previous(self) -> np.ndarray:
        """Mask the tokens that follow another of their sentence with no space between."""
        touches = self.starts == np.roll(self.ends, 1)
        touches[self.sentence_bounds[:-1]] = False
        return touches

    def joined_offsets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return where each record begins, and each token starts and ends, with one character between the texts."""
        shifts = bounds_of([len(record.text) + 1 for record in self.records])[:-1]
        by_token = np.repeat(shifts, np.diff(self.record_bounds))
        return shifts, self.starts + by_token, self.ends + by_token

    def sentence_of(self, tokens: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.sentence_bounds, tokens, side="right") - 1

    def record_of(self, tokens: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.record_bounds, tokens, side="right") - 1

    def text_of(self, first: int, stop: int) -> str:
        """Return the original text under a run of tokens."""
        record = self.records[int(self.record_of(np.asarray(first)))]
        return record.text[self.starts[first] : self.ends[stop - 1]]

    def tokens_of(self, sentences: np.ndarray) -> np.ndarray:
        return ranges(self.sentence_bounds[sentences], self.sentence_bounds[sentences + 1])

    def without_breaks_in(self, spans: TokenSpans) -> Corpus:
        """Return the corpus with each span in one sentence."""
        return replace(self, sentence_bounds=np.setdiff1d(self.sentence_bounds, ranges(spans.firsts + 1, spans.stops)))

    def compacted(self) -> Corpus:
        """Return the corpus without the words that it no longer holds."""
        used = np.bincount(self.word_ids, minlength=len(self.vocabulary)) > 0
        vocabulary = [self.vocabulary[word] for word in np.flatnonzero(used).tolist()]
        return replace(
            self, vocabulary=vocabulary, word_ids=(used.cumsum(dtype=self.word_ids.dtype) - 1)[self.word_ids]
        )

    def parts(self, tokens: int, units: np.ndarray | None = None) -> Iterator[Corpus]:
        """Yield consecutive parts of about so many tokens, cut between sentences or only at the sentences `units`."""
        units = np.arange(len(self.sentence_bounds)) if units is None else units
        cuts = units[cuts_of(self.sentence_bounds[units], tokens)]
        for first, stop in pairwise(cuts):
            yield self if len(cuts) == 2 else self.take(np.arange(first, stop))

    def take(self, sentences: np.ndarray) -> Corpus:
        """Return only these sentences, given in rising order, over the same records and vocabulary."""
        tokens = self.tokens_of(sentences)
        return Corpus(
            self.records,
            self.vocabulary,
            self.word_ids[tokens],
            self.starts[tokens],
            self.ends[tokens],
            bounds_of(np.diff(self.sentence_bounds)[sentences]),
            np.searchsorted(tokens, self.record_bounds),
        )
