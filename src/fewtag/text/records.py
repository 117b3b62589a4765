"""The record: one document and whatever is known about its entities."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self

if TYPE_CHECKING:
    import numpy as np

Origin = Literal["person", "term", "model"]
Range = tuple[int, int]
IDENTITY = "fewtag_document"
"""A project's question carries its document's number in this field."""
OFFSET = "fewtag_offset"
"""This field says where a question's text begins, if that is only a part of its document."""
BLIND = "fewtag_test"
"""This field marks a question about the test sample, which came with no suggestions."""


@dataclass(slots=True)
class Span:
    """A span marks an entity. Offsets count code points and `end` is exclusive."""

    start: int
    end: int
    label: str
    score: float | None = None
    origin: Origin = "person"
    id: str | None = None
    """The term list gives this id to the name."""


@dataclass(slots=True)
class Record:
    """A record is a document.

    `spans is None` means unlabelled. Otherwise the `review` ranges were judged, or all of the text if `review` is
    None. Text outside them is unknown, which is not the same as "no entity".
    """

    text: str
    spans: list[Span] | None = None
    review: list[Range] | None = None
    origin: Origin = "person"
    """This says who judged the text. Anything but a person trains as noisy."""
    meta: dict[str, Any] = field(default_factory=dict)
    """Every other field of the input passes through here."""
    tokens: np.ndarray | None = field(default=None, compare=False, repr=False)
    """These are start and end offsets, int32 of shape (tokens, 2), where the input came tokenised."""
    sentence_ends: np.ndarray | None = field(default=None, compare=False, repr=False)
    """This has the exclusive token index at which each given sentence ends."""

    def judged(self) -> list[Range]:
        """Return the ranges in which the absence of a span means "no entity"."""
        if self.spans is None:
            return []
        return [(0, len(self.text))] if self.review is None else self.review

    def unlabelled(self, origin: Origin = "person") -> Record:
        """Return a copy without spans, which would show the tokeniser where to split tokens and join sentences."""
        return Record(self.text, None, None, origin, self.meta, self.tokens, self.sentence_ends)

    def least_trusted(self) -> Origin:
        """Return a program's origin if the record or any of its spans has one."""
        origins = [self.origin, *(span.origin for span in self.spans or ())]
        return next((origin for origin in origins if origin != "person"), "person")

    def credited_to(self, origin: Origin) -> Record:
        """Give the record, if it is labelled, and all of its spans this origin, and return it."""
        if self.spans is not None:
            self.origin = origin
            for span in self.spans:
                span.origin = origin
        return self

    def scoring_at_least(self, min_score: float) -> Self:
        """Drop the spans that score less than `min_score`, and return the record."""
        if min_score and self.spans:
            self.spans = [span for span in self.spans if span.score is None or span.score >= min_score]
        return self


def merged(ranges: Iterable[Range]) -> list[Range]:
    """Return the ranges in order, with overlapping ones joined."""
    joined: list[Range] = []
    for start, end in sorted(ranges):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
