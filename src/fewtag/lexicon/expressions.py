"""Regular-expression rows, matched under a time limit."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

import numpy as np
import regex

from fewtag.errors import InputError
from fewtag.text.corpus import Corpus
from fewtag.text.records import Record

MAX_REPEATS = 100_000
BASE_SECONDS = 2.0
SECONDS_PER_CHARACTER = 5e-6
_GROUP_CHARACTERS = 2000
# Anchors, look-arounds and whatever forbids backtracking: with these, a match alone need not be one among neighbours.
_NEEDS_OWN_TEXT = regex.compile(r"(?<!\[)\^|\$|\\[AZzGKXR]|\(\?(?!:|i[:)])|\(\*|[+*?}]\+|\{[^\d,]")

# Escapes, classes and look-arounds are passed over. What is left are the anchors at the ends of an alternative.
_ANCHOR = regex.compile(
    r"(?P<start>(?<=(?:\A|\|)(?:\(\?[a-z]+\)|\((?:\?[a-z]*:|\?P?<\w+>)?)*)(?:\^|\\A)(?![|)]))"
    r"|(?P<end>(?<![^\\][|(])(?:\$|\\[Zz])(?=\)*(?:\Z|\|)))"
    r"|(?:\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?<?[=!](?:\\.|[^()\\])*\))(*SKIP)(*FAIL)"
)
_IN_WORD = r"[\p{LC}\p{N}]"
_LONG_WORD = regex.compile(rf"(?<!{_IN_WORD}){_IN_WORD}{{64}}|(?<![!-~])[!-~]{{200}}")
_CLASS = r"\[\^?\]?(?:\\.|[^\]\\])*\]|\\[wdS]"
_OPENING_RUN = regex.compile(
    rf"(?:\(\?i\)|(?P<edge>\\b)|{regex.escape(f'(?<!{_IN_WORD})')}|\((?:\?:|\?P?<\w+>)?)*+(?P<run>{_CLASS})\+"
)
_ESCAPE_OR_GROUP = regex.compile(rf"{_CLASS}|\\.|\((?:(?R)|[^()])*+\)")

_Text = tuple[Record, int]
"""This is a record and its shift."""


class _Group(NamedTuple):
    joined: str
    texts: list[_Text]
    has_long_word: bool


def compiled(pattern: str) -> regex.Pattern:
    """Compile a term's expression, in which ^ and $ mean the edges of the term."""
    # The engine unrolls the least count of each repeat when it compiles, and nested repeats multiply.
    if math.prod(max(int(count), 1) for count in _nested_counts(pattern)) > MAX_REPEATS:
        raise InputError(f"The regular expression {pattern!r} repeats more than {MAX_REPEATS:,} times. Use + or *.")
    try:
        return regex.compile(pattern if "(?m" in pattern else _ANCHOR.sub(_word_edge, pattern))
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise InputError(
            f"{pattern[:200]!r} is not a regular expression: {error}. Correct it in the term list."
        ) from None


def _word_edge(anchor: regex.Match) -> str:
    return f"(?<!{_IN_WORD})" if anchor["start"] else f"(?!{_IN_WORD})"


def _from_word_starts(pattern: regex.Pattern) -> regex.Pattern:
    """Tried at each letter of a long word, such as a hex dump, an ordinary expression takes quadratic time."""
    ending = "\n" * bool(pattern.flags & regex.VERBOSE)  # It may end in a comment.
    if (head := _OPENING_RUN.match(pattern.pattern)) and not regex.search(r"\\[\dg]|\(\?P=", pattern.pattern):
        rest = _ESCAPE_OR_GROUP.sub("x", pattern.pattern[head.end() :])
        # If every match opens with this run, as an e-mail address does, what fails at its start fails all along it.
        if not regex.search(r"\||\)[?*{]", rest):
            ending += f"|{head['edge'] or ''}{head['run']}++(*SKIP)(*FAIL)"
    return regex.compile(f"(?!(?<={_IN_WORD}){_IN_WORD})(?:{pattern.pattern}{ending})", pattern.flags)


def _nested_counts(pattern: str) -> list[str]:
    """Return the counts on groups, and the largest on anything else."""
    single = regex.findall(r"(?<!\))\{(\d{1,18})", pattern)
    return [*regex.findall(r"\)\{(\d{1,18})", pattern), max(single, key=int, default="1")]


def occurrences(patterns: Mapping[int, regex.Pattern], corpus: Corpus, bounds: np.ndarray) -> np.ndarray:
    """Return rows of first token, stop token and key in `patterns`, for matches of whole tokens within `bounds`."""
    counts = np.diff(corpus.record_bounds)
    shifts, token_starts, token_ends = corpus.joined_offsets()
    texts = [(corpus.records[index], int(shifts[index])) for index in np.flatnonzero(counts).tolist()]
    groups = [list(group) for _, group in groupby(texts, key=lambda pair: pair[1] // _GROUP_CHARACTERS)]
    joined = ["\0\n".join(record.text for record, _ in group) for group in groups]
    batches = [_Group(text, group, bool(_LONG_WORD.search(text))) for text, group in zip(joined, groups, strict=True)]
    limit = BASE_SECONDS + SECONDS_PER_CHARACTER * sum(len(record.text) + 20 for record, _ in texts)
    found = [(*span, key) for key, pattern in patterns.items() for span in _spans(pattern, batches, limit)]
    if not found:
        return np.empty((0, 3), np.int64)
    starts, ends, keys = np.array(found, np.int64).T
    firsts, lasts = token_starts.searchsorted(starts), token_ends.searchsorted(ends)
    whole = (np.append(token_starts, -1)[firsts] == starts) & (np.append(token_ends, -1)[lasts] == ends)
    whole &= bounds.searchsorted(firsts, side="right") == bounds.searchsorted(lasts, side="right")
    return np.column_stack([firsts, lasts + 1, keys])[whole]


def _spans(pattern: regex.Pattern, groups: list[_Group], limit: float) -> list[tuple[int, int]]:
    """Starting a search costs more than a short text does, so one search of a group rules out all of its texts."""
    deadline = time.process_time() + limit
    by_group = not _NEEDS_OWN_TEXT.search(pattern.pattern)
    spans = []

    def left() -> float:
        return max(deadline - time.process_time(), 1e-6)

    try:
        for joined, texts, has_long_word in groups:
            search = _from_word_starts(pattern) if has_long_word else pattern
            if by_group and len(texts) > 1 and len(joined) < 2 * _GROUP_CHARACTERS:
                with suppress(TimeoutError):  # The texts then show which of them is to blame.
                    if not search.search(joined, timeout=left() / 2):
                        continue
            for record, shift in texts:
                for match in search.finditer(record.text, timeout=left()):
                    if trimmed := match[0].strip():
                        start = shift + match.end() - len(match[0].lstrip())
                        spans.append((start, start + len(trimmed)))
    except (TimeoutError, MemoryError):
        name = repr(record.meta["id"]) if "id" in record.meta else f"that begins {record.text[:60]!r}"
        raise InputError(
            f"The regular expression {pattern.pattern!r} ran for over {limit:.0f} seconds in the document {name}. "
            "Simplify it in the term list: repeats inside repeats, such as (a|aa)+, are the usual cause."
        ) from None
    return spans
