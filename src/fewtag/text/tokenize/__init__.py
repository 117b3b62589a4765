"""Tokens and sentences, with exact offsets into the unchanged text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

import regex

from fewtag.text.corpus import Corpus
from fewtag.text.records import Record

_CHINESE_OR_JAPANESE = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ"
_WORD = regex.compile(rf"[{_CHINESE_OR_JAPANESE}]|[^\s{_CHINESE_OR_JAPANESE}]+")


def tokenize(records: Sequence[Record]) -> Corpus:
    """Given tokens and sentences are kept, except that a span splits a token it cuts and joins sentences it crosses."""
    return _builder()(records)


@cache
def _builder() -> Callable[[Sequence[Record]], Corpus]:
    from fewtag.text.tokenize.building import build  # Imports Numba, which counting and batching do not need.

    return build


def count_words(text: str) -> int:
    """Words are split at spaces, and each Chinese or Japanese character is one."""
    return len(text.split() if text.isascii() else _WORD.findall(text))


def batches(records: Iterable[Record], characters: int = 1_000_000) -> Iterator[list[Record]]:
    """Yield consecutive records, about `characters` of text at a time."""
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += len(record.text) + 32  # A record weighs something even when it has no text.
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
