"""Kernels that find where sentences open.

A missed break costs little, while a false one can cut a name in two, so doubt is settled by not breaking.
"""

import numpy as np

from fewtag.kernels import inner, kernel
from fewtag.text.tokenize.characters import DIGIT, LOWER, NEWLINE, SPACE, UPPER
from fewtag.text.tokenize.words import pack, packed

MAX_SENTENCE_TOKENS = 256

_ABBREVIATIONS = np.array(
    [
        packed(word)
        for word in """mr mrs ms messrs dr drs prof rev fr hon gen col maj capt lt sgt cmdr adm gov sen rep pres sr sra
        jr mme mlle hr st ste mt ft ave blvd rd inc corp co ltd bros dept univ inst assn natl intl vs al cf ca approx
        resp viz spp subsp var bzw vgl ph""".split()
    ]
)
_BEFORE_NUMBERS = np.array(
    [
        packed(word)
        for word in """no nos nr fig figs eq ref vol pp art sec ch tel
        jan feb mar apr jun jul aug sep sept oct nov dec""".split()
    ]
)
_CAPITAL_TITLES = tuple(map(packed, ["st", "mr", "mrs", "dr"]))
_STOP, _COMMA, _COLON, _RETURN, _FEED = map(ord, ".,:\r\n")
_SPACED_ENDS = tuple(map(ord, ".!?…"))
_FIRM_ENDS = tuple(map(ord, "。！？｡।॥؟۔።"))
_CLOSERS = tuple(map(ord, "\"')]}”’»」』）】》"))
_PAUSES = tuple(map(ord, ",;:，；、،"))
_BULLETS = tuple(map(ord, "-*•·–—>#[|●▪"))
_NUMBER_ENDS = tuple(map(ord, ".)"))
# Lines of hard-wrapped text have lengths in this range.
_NARROWEST, _WIDEST = 25, 160
_LINES_AROUND = 2


@inner
def _listed(words: np.ndarray, word: int) -> bool:
    found = False
    for listed in words:  # With np.searchsorted in it, loading the kernel would import SciPy's linear algebra.
        found |= listed == word
    return found


@inner
def _stop_ends_sentence(
    points: np.ndarray, classes: np.ndarray, start: int, end: int, following: int, opens_record: bool
) -> bool:
    """Say whether a full stop ends a sentence, after the token `start:end` and before the class `following`."""
    if end - start == 1 and LOWER <= classes[start] <= UPPER:
        return False  # An initial.
    if end - start <= 2 and classes[start] == DIGIT and (opens_record or classes[start - 1] == NEWLINE):
        return False  # The number of a list item.
    word = pack(points, start, end)
    if following == DIGIT and _listed(_BEFORE_NUMBERS, word):
        return False
    acronym = classes[end - 1] == UPPER and word not in _CAPITAL_TITLES
    return acronym or not _listed(_ABBREVIATIONS, word)


@inner
def _line_length(classes: np.ndarray, index: int, step: int, first: int, limit: int) -> int:
    length = 0
    while first <= index < limit and classes[index] != NEWLINE and length <= _WIDEST:
        index += step
        length += 1
    return length


@inner
def _line_ends_sentence(
    points: np.ndarray, classes: np.ndarray, edges: np.ndarray, token: int, first: int, stop: int
) -> bool:
    """Say whether the line break before `token` ends a sentence, as in lists and headings but not in wrapped text."""
    before, start, end = edges[1, token - 1] - 1, edges[0, token], edges[1, token]
    if points[start] in _BULLETS or points[before] == _COLON:
        return True
    if token + 1 < stop and edges[0, token + 1] == end:
        numbered = classes[start] == DIGIT and end - start <= 2 and points[end] in _NUMBER_ENDS
        if numbered or points[end] == _COLON:
            return True
    length = _line_length(classes, before, -1, edges[0, first], edges[1, stop - 1])
    if not _NARROWEST <= length <= _WIDEST:
        return points[before] != _COMMA or classes[start] != LOWER
    if classes[start] == LOWER:
        return False
    # A wrapped line is full: the next word would have made it about as long as the lines around it.
    low, high = edges[0, first], edges[1, stop - 1]
    previous = before - length
    while previous >= low and classes[previous] == NEWLINE:
        previous -= 1
    following = _line_length(classes, start, 1, low, high)
    widest = max(_line_length(classes, previous, -1, low, high), following)
    if length + end - start < 0.85 * min(widest, 80):
        return True
    # Wrapping also leaves lines that open in lower case, where the items of a list all open with a capital.
    lines = lower = 0
    for index in range(max(low, start - _LINES_AROUND * _WIDEST), min(high - 1, start + _LINES_AROUND * _WIDEST)):
        if classes[index] == NEWLINE and classes[index + 1] != NEWLINE:
            lines += 1
            lower += classes[index + 1] == LOWER or classes[index + 1] == SPACE
    return lines > 1 and not lower


@kernel
def openings(points: np.ndarray, classes: np.ndarray, edges: np.ndarray, record_bounds: np.ndarray) -> np.ndarray:
    """Mask the tokens that open a sentence."""
    opens = np.zeros(edges.shape[1], np.bool_)
    for record in range(len(record_bounds) - 1):
        first, stop = record_bounds[record], record_bounds[record + 1]
        if first < stop:
            opens[first] = True
        ending = -1  # The last token that could end a sentence, while only closing marks have followed it.
        for token in range(first + 1, stop):
            previous, gap, start = edges[0, token - 1], edges[1, token - 1], edges[0, token]
            if points[previous] in _SPACED_ENDS or points[previous] in _FIRM_ENDS:
                ending = token - 1
            elif ending >= 0 and points[previous] not in _CLOSERS:
                ending = -1
            lines = 0
            for index in range(gap, start):
                if classes[index] == NEWLINE and not (points[index] == _RETURN and points[index + 1] == _FEED):
                    lines += 1
            if lines > 1 or (lines == 1 and _line_ends_sentence(points, classes, edges, token, first, stop)):
                opens[token] = True
            elif ending >= 0:
                mark = points[edges[0, ending]]
                if mark in _FIRM_ENDS:
                    trailing = points[start] in _CLOSERS or points[start] in _FIRM_ENDS
                    opens[token] = gap < start or not trailing
                elif gap < start and (classes[start] != LOWER or lines == 1) and points[start] not in _SPACED_ENDS:
                    opens[token] = (
                        mark != _STOP
                        or ending == first
                        or _stop_ends_sentence(
                            points,
                            classes,
                            edges[0, ending - 1],
                            edges[1, ending - 1],
                            classes[start],
                            ending - 1 == first,
                        )
                    )
            if opens[token]:
                ending = -1
    return opens


@kernel
def capped_bounds(points: np.ndarray, edges: np.ndarray, opens: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Return sentence bounds. An overlong one is cut after a comma or else at a space, and never `inside` a span."""
    bounds = np.empty(len(opens) + 1, np.int64)
    count = 0
    for token in range(len(opens)):
        if inside[token]:
            continue
        if opens[token]:
            bounds[count] = token
            count += 1
        elif token - bounds[count - 1] >= MAX_SENTENCE_TOKENS:
            best, best_rank = token, -1
            for cut in range(token, token - MAX_SENTENCE_TOKENS // 2, -1):
                rank = 2 * (points[edges[0, cut - 1]] in _PAUSES) + (edges[1, cut - 1] < edges[0, cut])
                if rank > best_rank and not inside[cut]:
                    best, best_rank = cut, rank
            bounds[count] = best
            count += 1
    bounds[count] = len(opens)
    return bounds[: count + 1]
