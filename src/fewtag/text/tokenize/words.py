"""Kernels that cut text into tokens and number the distinct ones.

Tokens are small, so that a name nearly always begins and ends on a token's edge: a run of letters and digits, one
punctuation mark, or one character of a script in which names are not set off by spaces.
"""

import numpy as np

from fewtag.kernels import inner, kernel
from fewtag.text.tokenize.characters import DIGIT, INVISIBLE, LOWER, MARK, SYMBOL, UPPER

_STOP, _COMMA, _PLUS, _HASH = map(ord, ".,+#")
_APOSTROPHES = tuple(map(ord, "'’ʼ"))
_WAW, _FA, _BA, _LAM, _KAF, _ALEF = map(ord, "وفبلكا")


def packed(word: str) -> int:
    """Return a word of up to eight ASCII letters as one integer, the same as `pack` gives."""
    return int.from_bytes(word.lower().encode("ascii"), "big")


_CLITICS = tuple(map(packed, ["s", "d", "m", "re", "ve", "ll"]))
_T, _O = packed("t"), ord("O")


@inner
def pack(points: np.ndarray, start: int, end: int) -> int:
    """Return the lower-cased word as one integer, or 0 if it is too long or not ASCII."""
    value = 0
    for index in range(start, end):
        if points[index] > 127 or end - start > 8:
            return 0
        value = value << 8 | points[index] | 32
    return value


@inner
def _run_end(classes: np.ndarray, index: int, limit: int) -> int:
    """Return the end of a run of letters, digits and marks. Invisible characters may lie inside it, but not end it."""
    end = index
    while index < limit:
        if classes[index] >= DIGIT or classes[index] == MARK:
            end = index + 1
        elif classes[index] != INVISIBLE:
            break
        index += 1
    return end


@inner
def _initials_end(points: np.ndarray, classes: np.ndarray, index: int, limit: int) -> int:
    while index + 1 < limit and LOWER <= classes[index] <= UPPER and points[index + 1] == _STOP:
        index += 2
    return index


@inner
def _extended(points: np.ndarray, classes: np.ndarray, start: int, end: int, limit: int) -> int:
    """Return the end of a word that may go on over the symbol at `end`: U.S., C++, C#, 3.5, 1,000, don't, O'Brien."""
    if end - start == 1 and classes[start] >= LOWER:
        initials = _initials_end(points, classes, start, limit)
        if initials - start >= 4:
            return initials
        if points[end] == _PLUS and end + 1 < limit and points[end + 1] == _PLUS:
            return end + 2
        if points[end] == _HASH and (end + 1 == limit or classes[end + 1] < DIGIT):
            return end + 1
    while end + 1 < limit and classes[end + 1] >= DIGIT:
        if points[end] == _STOP or points[end] == _COMMA:
            # Not after a name, where the digits are a citation: "in CD4.12 Later ...".
            if not classes[start] == classes[end - 1] == classes[end + 1] == DIGIT:
                break
        elif points[end] not in _APOSTROPHES or not (
            (end - start == 1 and points[start] == _O) or pack(points, end + 1, _run_end(classes, end + 1, limit)) == _T
        ):
            break
        end = _run_end(classes, end + 1, limit)
    return end


@inner
def _is_arabic_prefix(points: np.ndarray, start: int, end: int) -> bool:
    """Return whether the word may open with "and", "in", "to", "so" or "like", which Arabic joins to a word."""
    if end - start < 4:
        return False
    first = points[start]
    before_article = points[start + 1] == _ALEF and points[start + 2] == _LAM
    return first in (_WAW, _BA, _LAM) or (before_article and first in (_FA, _KAF))


@kernel
def scan(points: np.ndarray, classes: np.ndarray, firsts: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Return the starts and the ends, as two rows, of the tokens in each `points[first:limit]`."""
    edges = np.empty((2, len(points)), np.int64)
    count = 0
    for piece in range(len(firsts)):
        start, limit = firsts[piece], limits[piece]
        while start < limit:
            kind = classes[start]
            end = start + 1
            if kind < MARK:
                start = end
                continue
            if kind >= DIGIT:
                end = _run_end(classes, start, limit)
                if _BA <= points[start] <= _WAW and _is_arabic_prefix(points, start, end):
                    conjunction = points[start] == _WAW
                    for _ in range(2):
                        edges[0, count] = start
                        start += 1
                        while start < end - 1 and classes[start] == MARK:
                            start += 1
                        edges[1, count] = start
                        count += 1
                        if not (conjunction and points[start] != _WAW and _is_arabic_prefix(points, start, end)):
                            break
                elif end < limit and classes[end] == SYMBOL:
                    end = _extended(points, classes, start, end, limit)
            elif points[start] in _APOSTROPHES and start > firsts[piece] and classes[start - 1] >= MARK:
                after = _run_end(classes, end, limit)
                if pack(points, end, after) in _CLITICS:
                    end = after
            while end < limit and classes[end] == MARK:
                end += 1
            edges[0, count], edges[1, count] = start, end
            count += 1
            start = end
    return edges[:, :count]


@kernel
def intern(points: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each token's word id, in order of first appearance, and the edges of each word's first token."""
    count = edges.shape[1]
    bits = 4
    while 1 << bits < 2 * count:
        bits += 1
    slots = np.empty(1 << bits, np.int32)
    slots[:] = -1
    word_ids = np.empty(count, np.int32)
    first_seen = np.empty((count, 2), np.int64)
    words = 0
    for token in range(count):
        start, end = edges[0, token], edges[1, token]
        digest = np.uint64(0)
        for index in range(start, end):
            digest = (digest ^ digest >> np.uint64(29) ^ np.uint64(points[index])) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64(digest >> np.uint64(64 - bits))
        while slots[slot] >= 0:
            word = slots[slot]
            other = first_seen[word, 0]
            if first_seen[word, 1] - other == end - start:
                same = 0
                while same < end - start and points[other + same] == points[start + same]:
                    same += 1
                if same == end - start:
                    break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot] = words
            first_seen[words, 0], first_seen[words, 1] = start, end
            words += 1
        word_ids[token] = slots[slot]
    return word_ids, first_seen[:words]
