"""Reading the text and earlier answers."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter

from fewtag.server.labelling.shapes import PAGE_SIZE, Filter, Knowledge, Name, Number, Page, Passage, Phrase
from fewtag.server.labelling.workplace import AnyVisit
from fewtag.text.records import Span

router = APIRouter()

_DOCUMENT_REACH = 1_000_000


@dataclass
class DocumentText:
    offset: int
    text: str


@dataclass
class Entry:
    id: int
    action: int
    kind: str
    person: str
    time: float
    passage: Passage
    batch: int
    """This counts the answers that its action stored. Undoing it takes them all back."""
    doubt: float
    model_spans: list[Span] | None


@router.get("/document")
def document(visit: AnyVisit, document: Number, around: Number) -> DocumentText:
    found = visit.project.documents.around(document, around, _DOCUMENT_REACH)
    return DocumentText(found.offset, found.text)


@router.get("/knowledge")
def knowledge(
    visit: AnyVisit, document: Number, start: Number, end: Number, blind: bool = False, person: Name | None = None
) -> Knowledge:
    """This is refused if the document has been removed."""
    visit.project.documents.get(document, 0, 0)
    return Knowledge.at(visit.project, document, start, end, blind, person)


@router.get("/search")
def search(visit: AnyVisit, text: Phrase, offset: Number = 0) -> Page[Passage]:
    total, hits = visit.project.search(text, PAGE_SIZE, offset)
    return Page(total, [Passage.of(visit.project, hit) for hit in hits])


@router.get("/answers")
def answers(
    visit: AnyVisit,
    order: Literal["recent", "disagreement"] = "recent",
    person: Name | None = None,
    kind: Literal["settlement"] | None = None,
    text: Filter = "",
    label: Name | None = None,
    offset: Number = 0,
) -> Page[Entry]:
    project = visit.project
    total, past = project.answers.history(
        order, person=person, kind=kind, label=label, query=text, limit=PAGE_SIZE, offset=offset
    )
    batches = {action.id: action.answers for action in project.actions(limit=-1)}
    entries = [
        Entry(
            id=each.id,
            action=each.action,
            kind=each.kind,
            person=each.person,
            time=each.time,
            passage=Passage.of(project, each.excerpt, each.review),
            batch=batches.get(each.action, 1),
            doubt=each.doubt,
            model_spans=each.model_spans,
        )
        for each in past
    ]
    return Page(total, entries)
