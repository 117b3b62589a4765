"""What the sparse model sees of a word and of its place in the sentence. Saved models depend on every detail."""

from __future__ import annotations

import numpy as np

from fewtag.kernels import inner, kernel
from fewtag.tagger.features.keys import mix
from fewtag.tagger.features.spelling import CASELESS, SCRIPTS

REACH = 2
WINDOW = 2 * REACH + 1
LONGEST_AFFIX = 5
LONGEST_WORD = 40
"""Of a longer word, only this many characters give n-grams."""

_FOLDED, _OUTLINE, _INITIAL = range(3)
_LOWER = ord("x")


@inner
def _put(keys: np.ndarray, count: int, template: int, key: int) -> int:
    keys[count] = mix(key, template)
    return count + 1


@kernel
def word_keys(text: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the bounds and keys of a row for each word at each place in the window, and traits for `token_keys`."""
    bounds, traits = np.zeros(WINDOW * len(lengths) + 1, np.int64), np.empty((len(lengths), 3), np.int64)
    keys = np.empty(len(text) + (3 * WINDOW + 2 * LONGEST_AFFIX + 5) * len(lengths), np.int64)
    start = count = 0
    for word in range(len(lengths)):
        length = lengths[word]
        letters, shapes = text[start:, 0], text[start:, 1]
        start += length
        folded = shape = outline = ending = 0  # "McLaren" has the shape XxXxxxx and the outline XxXx.
        for i in range(length):
            folded, shape = mix(folded, letters[i]), mix(shape, shapes[i])
            if i == 0 or shapes[i] != shapes[i - 1]:
                outline = mix(outline, shapes[i])
            if i >= length - 3:
                ending = mix(ending, letters[i])
        traits[word, _FOLDED], traits[word, _OUTLINE] = folded, outline
        traits[word, _INITIAL] = shapes[0] if length else 0
        for place in range(WINDOW):
            count = _put(keys, count, place, folded)
            count = _put(keys, count, 10 + place, outline)
            if abs(place - REACH) == 1 and length > 3:
                count = _put(keys, count, 30 + place, ending)
            if place == REACH:
                count = _put(keys, count, 40, 0)
                count = _put(keys, count, 41, mix(folded, outline))
                count = _put(keys, count, 42, shape)
                prefix = suffix = 0
                for i in range(min(length - 1, LONGEST_AFFIX)):
                    prefix, suffix = mix(prefix, letters[i]), mix(suffix, letters[length - 1 - i])
                    count = _put(keys, count, 43, prefix)
                    count = _put(keys, count, 44, suffix)
                for i in range(1, min(length, LONGEST_WORD) - 3):
                    count = _put(keys, count, 45, mix(mix(letters[i], letters[i + 1]), letters[i + 2]))
            bounds[WINDOW * word + place + 1] = count
    return bounds, keys[:count], traits


@kernel
def token_keys(
    word_ids: np.ndarray, starts: np.ndarray, ends: np.ndarray, sentence_bounds: np.ndarray, traits: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return two sparse rows for each token: the rows of the words around it, and the keys of words together."""
    base, tokens = sentence_bounds[0], sentence_bounds[-1] - sentence_bounds[0]
    row_bounds, bounds = np.zeros(tokens + 1, np.int64), np.zeros(tokens + 1, np.int64)
    rows, keys = np.empty(tokens * WINDOW, np.int32), np.empty(tokens * 9, np.int64)
    near, count = np.empty(WINDOW, np.int64), 0
    for sentence in range(len(sentence_bounds) - 1):
        first, stop = sentence_bounds[sentence], sentence_bounds[sentence + 1]
        is_prose = False  # Capitals say little in a headline or a table.
        for token in range(first, stop):
            is_prose |= traits[word_ids[token], _INITIAL] == _LOWER
        for token in range(first, stop):
            for place in range(WINDOW):
                other = token + place - REACH
                near[place] = word_ids[other] if first <= other < stop else len(traits) - 1
                rows[WINDOW * (token - base) + place] = WINDOW * near[place] + place
            left, own, right = near[REACH - 1], near[REACH], near[REACH + 1]
            count = _put(keys, count, 50, mix(traits[left, _FOLDED], traits[own, _FOLDED]))
            count = _put(keys, count, 51, mix(traits[own, _FOLDED], traits[right, _FOLDED]))
            count = _put(keys, count, 52, mix(traits[near[0], _FOLDED], traits[left, _FOLDED]))
            count = _put(keys, count, 53, mix(traits[right, _FOLDED], traits[near[-1], _FOLDED]))
            outlines = mix(mix(traits[left, _OUTLINE], traits[own, _OUTLINE]), traits[right, _OUTLINE])
            count = _put(keys, count, 54, mix(outlines, is_prose))
            if CASELESS <= traits[own, _INITIAL] < CASELESS + SCRIPTS:
                # A token is then often one character, and spaces mark the words. Elsewhere they are ignored, since
                # they differ between raw and tokenised text.
                spaces = 0  # A bit for each of the six gaps around the window's tokens.
                for other in range(token - REACH - 1, token + REACH + 1):
                    spaces = 2 * spaces + (not first <= other < stop - 1 or starts[other + 1] > ends[other])
                count = _put(keys, count, 55, mix(traits[left, _FOLDED], spaces >> 3 & 1))
                count = _put(keys, count, 56, mix(traits[own, _FOLDED], spaces >> 2 & 3))
                count = _put(keys, count, 57, mix(traits[right, _FOLDED], spaces >> 1 & 3))
                count = _put(keys, count, 58, spaces)
            row_bounds[token - base + 1], bounds[token - base + 1] = WINDOW * (token - base + 1), count
    return row_bounds, rows, bounds, keys[:count]
