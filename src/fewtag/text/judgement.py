"""What is known about one document, and how a later answer changes it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from fewtag.text.records import Range, Record, Span


def overlapping(spans: list[Span], start: int, end: int) -> slice:
    """Return where the spans that share a character with the range lie in a sorted list."""
    first = bisect_right(spans, start, key=lambda span: span.end)
    return slice(first, bisect_left(spans, end, first, key=lambda span: span.start))


def spans_in(spans: list[Span], start: int, end: int) -> list[Span]:
    return spans[overlapping(spans, start, end)]


def keys_of(spans: Iterable[Span]) -> set[tuple[int, int, str]]:
    """Two spans name the same entity if their starts, ends and labels agree, whoever marked them."""
    return {(span.start, span.end, span.label) for span in spans}


@dataclass(slots=True)
class Judgement:
    """A judgement is sorted ranges that neither overlap nor touch, and the sorted spans inside them."""

    ranges: list[Range] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)

    @classmethod
    def of(cls, ranges: Iterable[Range], spans: Iterable[Span]) -> Judgement:
        """The ranges grow to cover the spans."""
        judgement = cls([], sorted(spans, key=lambda span: span.start))
        for start, end in sorted([*ranges, *((span.start, span.end) for span in judgement.spans)]):
            judgement._add(start, end)
        return judgement

    @classmethod
    def by_people(cls, record: Record) -> Judgement:
        """Return what people said in a record. The text under a program's span is unknown."""
        spans = record.spans or []
        judged = record.judged() if record.origin == "person" else []
        judgement = cls.of(judged, (span for span in spans if span.origin == "person"))
        for span in spans:
            if span.origin != "person":
                judgement.forget(span.start, span.end)
        return judgement

    @classmethod
    def merged(cls, judgements: Iterable[Judgement]) -> Judgement:
        """Later judgements outrank earlier ones."""
        result = cls()
        for later in judgements:
            for start, end in later.ranges:
                result.forget(start, end)
            for start, end in later.ranges:
                result._add(start, end)
                result.spans[overlapping(result.spans, start, end)] = spans_in(later.spans, start, end)
        return result

    def forget(self, start: int, end: int) -> None:
        """Make a range unknown. A span that it cuts goes whole, and the rest of its text is unknown too."""
        cut = overlapping(self.spans, start, end)
        if cut.start < cut.stop:
            start, end = min(start, self.spans[cut.start].start), max(end, self.spans[cut.stop - 1].end)
            del self.spans[cut]
        touched = self._touching(start, end)
        if old := self.ranges[touched]:
            self.ranges[touched] = [(a, b) for a, b in ((old[0][0], start), (end, old[-1][1])) if a < b]

    def within(self, start: int, end: int) -> Judgement:
        """Return the part inside a range, with offsets counted from its start."""
        part = Judgement(self.ranges[self._touching(start, end)], spans_in(self.spans, start, end))
        if part.ranges and part.ranges[0][0] < start:
            part.forget(part.ranges[0][0], start)
        if part.ranges and part.ranges[-1][1] > end:
            part.forget(end, part.ranges[-1][1])
        return part.shifted(-start)

    def shifted(self, by: int) -> Judgement:
        if by == 0:
            return self
        spans = [replace(span, start=span.start + by, end=span.end + by) for span in self.spans]
        return Judgement([(start + by, end + by) for start, end in self.ranges], spans)

    def overlaps(self, start: int, end: int) -> bool:
        return any(a < end and start < b for a, b in self.ranges[self._touching(start, end)])

    def review(self, text: str) -> list[Range] | None:
        """Return the ranges, joined across white space, or None if they leave nothing else unjudged."""
        joined: list[Range] = []
        for start, end in self.ranges:
            if joined and text[joined[-1][1] : start].isspace():
                start = joined.pop()[0]
            joined.append((start, end))
        whole = len(joined) == 1 and not text[: joined[0][0]].strip() and not text[joined[0][1] :].strip()
        return None if whole else joined

    def onto(self, record: Record) -> Record:
        """Return the record with this as a person's judgement. A program's spans stay where nobody has looked."""
        if not self.ranges:
            return record
        kept = [span for span in record.spans or () if not self.overlaps(span.start, span.end)]
        spans = sorted(self.spans + kept, key=lambda span: span.start)
        return replace(record, spans=spans, review=self.review(record.text), origin="person")

    def _touching(self, start: int, end: int) -> slice:
        first = bisect_left(self.ranges, start, key=lambda each: each[1])
        return slice(first, bisect_right(self.ranges, end, first, key=lambda each: each[0]))

    def _add(self, start: int, end: int) -> None:
        if start < end:
            touched = self._touching(start, end)
            old = self.ranges[touched] or [(start, end)]
            self.ranges[touched] = [(min(start, old[0][0]), max(end, old[-1][1]))]
