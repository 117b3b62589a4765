"""Capitalised words that a hyphen joins, such as "Jean-Pierre", are usually one name or part of one.

The tokeniser parts them, so that a tagger can learn otherwise. One that hardly met any would cut them at random.
"""

import numpy as np

from fewtag.text.corpus import Corpus

_HYPHENS = frozenset("-\N{HYPHEN}\N{NON-BREAKING HYPHEN}")
_CUT_PENALTY = 10.0


def joints(corpus: Corpus) -> np.ndarray:
    """Return the hyphens that touch a capitalised word on each side."""
    if _HYPHENS.isdisjoint(corpus.vocabulary):
        return np.empty(0, np.intp)
    touches, words = corpus.touches_previous(), corpus.vocabulary
    hyphens = np.flatnonzero(corpus.spelt(_HYPHENS.__contains__) & touches & np.roll(touches, -1))
    sides = zip(corpus.word_ids[hyphens - 1].tolist(), corpus.word_ids[hyphens + 1].tolist(), strict=True)
    return hyphens[np.array([words[left][0].isupper() and words[right][0].isupper() for left, right in sides], bool)]


def join(emissions: np.ndarray, hyphens: np.ndarray) -> None:
    """Change the (tokens, tags) scores so that each hyphen and the word after it can only continue an entity."""
    after = emissions[hyphens + 1]
    after[:, 2::2] = np.maximum(after[:, 1::2], after[:, 2::2])
    after[:, 1::2] -= _CUT_PENALTY
    emissions[hyphens] = emissions[hyphens + 1] = after
