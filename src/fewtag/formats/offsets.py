"""Offsets that another tool may have counted in another unit."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from fewtag.changes import Changes, shown
from fewtag.formats import spans as span_rules
from fewtag.formats.given_tokens import HANGUL, inside_word
from fewtag.text.records import Span

_CHARACTERS = "characters"
_ASTRAL = "[\U00010000-\U0010ffff]"
# Each unit gives the stretches of text that it counts differently, and what it counts for one.
_Unit = tuple[re.Pattern[str], Callable[[str], int]]
_BROWSER_UNITS: dict[str, _Unit] = {
    "UTF-16 units": (re.compile(_ASTRAL), lambda found: 2),
    "a CRLF as one character": (re.compile("\r\n"), lambda found: 1),
    "UTF-16 units and a CRLF as one": (re.compile(f"{_ASTRAL}|\r\n"), lambda found: 1 if found == "\r\n" else 2),
}
_ALL_UNITS: dict[str, _Unit] = {
    **_BROWSER_UNITS,
    "a line end as two characters": (re.compile("(?<!\r)\n"), lambda found: 2),
    "UTF-8 bytes": (re.compile("[^\x00-\x7f]"), lambda found: len(found.encode())),
    "a byte order mark": (re.compile(r"\A"), lambda found: 1),
    "a byte order mark and a CRLF as one": (re.compile(r"\A|\r\n"), lambda found: 1),
}


def _readings(text: str, spans: Sequence[Span], units: dict[str, _Unit]) -> Iterator[tuple[str, list[Span]]]:
    """Yield the spans in characters, supposing each unit in turn. An offset inside a character becomes -1."""
    yield _CHARACTERS, list(spans)
    for name, (pattern, size) in units.items():
        if found := list(pattern.finditer(text)):
            yield name, _recounted(spans, found, [0, *accumulate(size(each[0]) - len(each[0]) for each in found)])


def _recounted(spans: Sequence[Span], found: list[re.Match[str]], surplus: list[int]) -> list[Span]:
    ends = [match.end() + extra for match, extra in zip(found, surplus[1:], strict=True)]

    def converted(at: int) -> int:
        at -= surplus[passed := bisect_left(ends, at + 1)]
        return -1 if passed < len(found) and at > found[passed].start() else at

    return [replace(span, start=converted(span.start), end=converted(span.end)) for span in spans]


def _fits(text: str, span: Span) -> bool:
    return 0 <= span.start <= span.end <= len(text)


def _bare(text: str) -> str:
    # Label Studio quotes a line break as a backslash and an n, and PubTator drops quotation marks.
    return unicodedata.normalize("NFC", re.sub(r"\\[nr]|[\s\"\x00-\x1f\x7f-\x9f\u200b\ufeff]", "", text))


def _says(text: str, span: Span, quote: str) -> bool:
    found = text[span.start : span.end]
    return _fits(text, span) and (found == quote or _bare(found) == _bare(quote))


def _faults(text: str, spans: Sequence[Span]) -> int:
    """Return how unlike a person's selection these spans look."""
    count = 0
    for span in spans:
        name = text[span.start : span.end]
        if not _fits(text, span) or not name:
            count += 100
            continue
        count += 2 * (inside_word(text, span.start) + inside_word(text, span.end))
        # A particle may follow a Korean name with no space, but nothing comes before it.
        count += 2 * (
            span.start > 0 and all(ord(each) in range(*HANGUL) for each in text[span.start - 1 : span.start + 1])
        )
        count += sum(not edge.isalnum() and not unicodedata.combining(edge) for edge in (name[0], name[-1]))
    return count


class Placer:
    """This places the spans of one file. Where a text leaves the unit open, the other texts settle it."""

    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._votes: Counter[str] = Counter()

    def observe(self, text: str, spans: Sequence[Span]) -> None:
        """Learn the file's unit from spans that come with no quoted text."""
        readings = list(_readings(text, spans, _BROWSER_UNITS)) if spans else []
        if len(readings) > 1:
            faults = {name: _faults(text, reading) for name, reading in readings}
            for name in faults:
                self._votes[name] += faults[_CHARACTERS] - faults[name]

    def place(self, text: str, spans: list[Span], quotes: Sequence[object] = ()) -> list[Span]:
        """Return settled spans in characters. `quotes` holds what each span should cover, where the file says so."""
        return span_rules.settle(text, self.moved(text, spans, quotes), self._changes)

    def moved(self, text: str, spans: list[Span], quoted: Sequence[object], lines: Sequence[int] = ()) -> list[Span]:
        """Return the same spans in characters. `lines` says where each one stands, if not all in one place."""
        quotes = {index: quote for index, quote in enumerate(quoted) if isinstance(quote, str) and quote.strip()}
        if not quotes:
            return self._by_edges(text, spans) if spans else []
        if all(_says(text, spans[index], quote) for index, quote in quotes.items()):
            return list(spans)
        readings = sorted(
            _readings(text, spans, _ALL_UNITS),
            key=lambda reading: -sum(_says(text, reading[1][index], quote) for index, quote in quotes.items()),
        )
        placed = []
        for index, given in enumerate(spans):
            if lines:
                self._changes.position = lines[index]
            for name, reading in readings:
                if index not in quotes or _says(text, reading[index], quotes[index]):
                    placed.append(self._noted(given, reading[index], name))
                    break
            else:
                raise self._changes.error(
                    f"The span {given.start}-{given.end} should cover {shown(quotes[index])} but covers "
                    f"{shown(text[given.start : given.end])}. Was the text changed after it was labelled?"
                )
        return placed

    def _by_edges(self, text: str, spans: Sequence[Span]) -> list[Span]:
        readings = [one for one in _readings(text, spans, _BROWSER_UNITS) if one[0] == _CHARACTERS or one[1] != spans]
        if len(readings) == 1:
            return list(spans)
        faults = {name: _faults(text, reading) for name, reading in readings}
        name, best = min(readings, key=lambda reading: (faults[reading[0]], -self._votes[reading[0]]))
        if not all(_fits(text, span) for span in best):
            return list(spans)
        rivals = [other for other, reading in readings if faults[other] == faults[name] and reading != best]
        if any(self._votes[other] == self._votes[name] for other in rivals):
            self._changes.note(f"Texts whose offsets were taken to count {name}, but might count {rivals[0]}")
        return [self._noted(given, span, name) for given, span in zip(spans, best, strict=True)]

    def _noted(self, given: Span, placed: Span, unit: str) -> Span:
        if placed != given:
            self._changes.note(f"Spans moved because their offsets counted {unit}")
        return placed
