"""Marks that end no sentence, learnt from the names that hold them, such as "1. FC Tarnwick" and "Yarrow! Japan"."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import regex

from fewtag.text.corpus import Corpus
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize

_INSIDE_A_NAME = regex.compile(r"[.!?…]\p{P}*(?= )|[。！？](?=.)")
_NUMBER = regex.compile(r"\d+")
_LONGEST = 256  # Text that is all such marks must still be cut somewhere.


def abbreviations_in(names: Iterable[str]) -> frozenset[str]:
    """Return the last two tokens before each place in the names where a sentence could be taken to end."""
    openings = {name[: mark.end()] for name in map(str.strip, names) for mark in _INSIDE_A_NAME.finditer(name)}
    if not openings:
        return frozenset()
    corpus = tokenize([Record(opening) for opening in openings])
    rows = pairwise(corpus.record_bounds.tolist())
    return frozenset(_form("".join(corpus.words(stop - 2, stop))) for first, stop in rows if stop - first > 1)


def mended(corpus: Corpus, abbreviations: Collection[str]) -> Corpus:
    """Return the corpus without the guessed sentence breaks that follow these on one line."""
    if not abbreviations or corpus.sentence_count < 2:
        return corpus
    bounds, kept = corpus.sentence_bounds, np.ones(len(corpus.sentence_bounds), bool)
    inner = np.flatnonzero(~np.isin(bounds, corpus.record_bounds) & (np.diff(bounds, prepend=0) > 1))
    opening = 0
    for place, token, index in zip(inner, bounds[inner].tolist(), corpus.record_of(bounds[inner]), strict=True):
        opening = bounds[place - 1] if kept[place - 1] else opening
        if _form("".join(corpus.words(token - 2, token))) in abbreviations:
            record = corpus.records[index]
            gap = record.text[corpus.ends[token - 1] : corpus.starts[token]]
            kept[place] = record.sentence_ends is not None or gap not in ("", " ") or token - opening > _LONGEST
    return replace(corpus, sentence_bounds=bounds[kept])


def _form(abbreviation: str) -> str:
    """Numbers of one length are alike, so that "1." speaks for "2." but not for a year that ends a sentence."""
    return _NUMBER.sub(lambda number: "9" * len(number[0]), abbreviation.lower())
