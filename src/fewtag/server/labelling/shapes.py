"""The values that several routes take or return. static/js/types.d.ts is the page's side of them."""

from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from pydantic import Field

from fewtag.project import Project
from fewtag.project.documents import CONTEXT_CHARACTERS, Excerpt
from fewtag.project.store.log import Entry
from fewtag.text.judgement import spans_in
from fewtag.text.records import Range, Span

Number = Annotated[int, Field(ge=0, lt=2**53)]
Name = Annotated[str, Field(min_length=1, max_length=100)]
Phrase = Annotated[str, Field(min_length=1, max_length=500)]
Filter = Annotated[str, Field(max_length=500)]
Item = TypeVar("Item")

PAGE_SIZE = 20
LONGEST_PASSAGE = 4000
"""An answer of more characters, such as an imported book, is shown and changed in its first part only."""


@dataclass
class Stretch:
    start: Number
    end: Number


@dataclass
class Page(Generic[Item]):
    total: int
    items: list[Item]

    @classmethod
    def of(cls, items: list[Item], offset: int) -> "Page[Item]":
        return cls(len(items), items[offset : offset + PAGE_SIZE])


def shown_answers(project: Project, document: int, start: int, end: int, blind: bool, only: str | None) -> list[Entry]:
    """Return the answers near a place that the page may show: for a test passage those given `blind`, and for a
    question that goes to two people `only` one person's own.
    """
    return [
        entry
        for entry in project.answers.at(document, start, end)
        if not entry.skipped and (entry.blind or not blind) and only in (None, entry.person)
    ]


@dataclass
class StoredAnswer:
    action: int
    key: str | None
    person: str
    review: list[Stretch]
    spans: list[Span]


@dataclass
class Knowledge:
    """These are the answers that reach into some text, oldest first. The page lays its later decisions over them."""

    revision: int
    answers: list[StoredAnswer]

    @staticmethod
    def at(project: Project, document: int, start: int, end: int, blind: bool, only: str | None) -> "Knowledge":
        # Read first, so that it never claims a decision that the answers lack.
        revision, answers = project.revision, []
        for entry in shown_answers(project, document, start, end, blind, only):
            ranges, spans = entry.judgement.ranges, entry.judgement.spans
            review = [Stretch(a, b) for a, b in ranges if a < end and start < b]
            near = spans_in(spans, start, end)
            answers.append(StoredAnswer(entry.action, entry.key, entry.person, review, near))
        return Knowledge(revision, answers)


@dataclass
class Passage(Knowledge):
    """A passage has `review` ranges, which run from `start` to `end`, in the document's `text` from `offset` on."""

    document: int
    title: str
    length: int
    offset: int
    text: str
    start: int
    end: int
    review: list[Stretch]
    suggestions: list[Span]
    partial: bool
    blind: bool
    independent: bool
    """It goes to two people, and each sees only their own answers."""

    @classmethod
    def of(
        cls, project: Project, excerpt: Excerpt, review: list[Range] | None = None, asked_of: str | None = None
    ) -> "Passage":
        """The excerpt's spans from a program become suggestions. A question is `asked_of` somebody."""
        end = min(excerpt.end, excerpt.start + LONGEST_PASSAGE)
        ranges = [Stretch(a, min(b, end)) for a, b in review or [(excerpt.start, excerpt.end)] if a < end]
        spans = [span for span in excerpt.spans if any(span.start < r.end and r.start < span.end for r in ranges)]
        text = excerpt.text[: max([end, *(span.end for span in spans)]) + CONTEXT_CHARACTERS - excerpt.offset]
        only = asked_of if excerpt.second_opinion else None
        known = Knowledge.at(project, excerpt.document, excerpt.offset, excerpt.offset + len(text), excerpt.test, only)
        meta = project.documents.get(excerpt.document, 0, 0).meta
        return cls(
            **vars(known),
            document=excerpt.document,
            title=str(meta.get("id") or f"Document {excerpt.document}")[:200],
            length=excerpt.length,
            offset=excerpt.offset,
            text=text,
            start=excerpt.start,
            end=end,
            review=ranges,
            suggestions=[span for span in spans if span.origin != "person"],
            partial=end < excerpt.end,
            blind=excerpt.test,
            independent=only is not None,
        )
