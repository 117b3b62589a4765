"""Spans as files give them, made into sorted, trimmed spans that do not overlap."""

from bisect import bisect_left
from collections.abc import Iterable
from operator import attrgetter

from fewtag.changes import Changes, shown
from fewtag.formats.given_tokens import inside_word
from fewtag.text.records import Span

_POSITION = attrgetter("start", "end")


def offset(value: object, changes: Changes) -> int:
    if type(value) is int:
        return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, str) and value.isdecimal() and len(value) < 19:
        return int(value)
    raise changes.error(f"A span needs a start and an end that are whole numbers, not {shown(value)}.")


def label(value: object, changes: Changes) -> str:
    if not isinstance(value, str) or not value.strip():
        raise changes.error(f"A span needs a label that is a name, not {shown(value)}.")
    return value.strip()


def score(value: object) -> float | None:
    return float(value) if isinstance(value, float) or (type(value) is int and abs(value) < 2**63) else None


def settle(text: str, spans: Iterable[Span], changes: Changes, strict: bool = False) -> list[Span]:
    """Of two spans that overlap the longer is kept, unless `strict` makes that an error."""
    kept, tangled, last_end = [], False, 0
    for span in spans:
        if not 0 <= span.start <= span.end - strict or span.end > len(text):
            raise changes.error(
                f"The span {span.start}-{span.end} ({span.label}) does not fit the text, which has {len(text)} "
                "characters. Offsets count characters from 0, and the end lies after the start."
            )
        name = text[span.start : span.end]
        trimmed = name.strip()
        if not trimmed:
            changes.note("Spans dropped because they hold no text")
            continue
        if len(trimmed) < len(name):
            changes.note("Spans trimmed of white space at an edge")
            span.start += len(name) - len(name.lstrip())
            span.end = span.start + len(trimmed)
        if inside_word(text, span.start) or inside_word(text, span.end):
            changes.note("Spans kept that start or end inside a word, which is split there")
        tangled |= span.start < last_end
        last_end = span.end
        kept.append(span)
    return _untangled(text, kept, changes, strict) if tangled else kept


def _untangled(text: str, spans: list[Span], changes: Changes, strict: bool) -> list[Span]:
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start)):
        index = bisect_left(kept, span.end, key=attrgetter("start"))
        other = kept[index - 1] if index else None
        if other is None or other.end <= span.start:
            kept.insert(index, span)
        elif (_POSITION(other), other.label) == (_POSITION(span), span.label):
            changes.note("Repeated spans dropped")
        elif strict:
            both = (f"{each.start}-{each.end} {shown(text[each.start : each.end])}" for each in (other, span))
            raise changes.error(f"The spans {' and '.join(both)} overlap. Keep one of them.")
        else:
            changes.note("Spans dropped that overlap a longer or earlier one")
    return kept
