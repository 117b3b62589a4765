"""What the project holds, and putting it right: labels, uploads and documents."""

from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import BaseModel

from fewtag.project import OWNER
from fewtag.project.documents import DocumentSummary
from fewtag.project.store.log import Action
from fewtag.project.store.uploads import Upload
from fewtag.server.labelling.shapes import PAGE_SIZE, Filter, Name, Number, Page
from fewtag.server.labelling.workplace import OwnersVisit

router = APIRouter()


class Selection(BaseModel):
    documents: list[Number] = []
    uploads: list[Number] = []
    labels: list[Name] = []
    terms: list[tuple[str, Name]] = []
    preview: bool


@router.post("/labels")
def add_label(visit: OwnersVisit, name: Annotated[Name, Body(embed=True)]) -> None:
    visit.project.add(labels=[name])


@router.post("/renamings")
def rename_label(
    visit: OwnersVisit,
    old: Annotated[Name, Body()],
    new: Annotated[Name, Body()],
    person: Annotated[Name, Body()] = OWNER,
) -> None:
    """If `new` is already a label, the two merge."""
    visit.project.rename_label(old, new, person=person)


@router.get("/renamings")
def renamings(visit: OwnersVisit) -> list[Action]:
    return [each for each in visit.project.actions(limit=-1) if each.kind in ("rename", "merge")]


@router.get("/uploads")
def uploads(visit: OwnersVisit, offset: Number = 0) -> Page[Upload]:
    return Page.of(visit.project.uploads()[::-1], offset)


@router.get("/documents")
def documents(visit: OwnersVisit, text: Filter = "", offset: Number = 0) -> Page[DocumentSummary]:
    total, found = visit.project.documents.list(text, limit=PAGE_SIZE, offset=offset)
    return Page(total, list(found))


@router.post("/removals")
def remove(visit: OwnersVisit, selection: Selection) -> str:
    """Say what goes. Unless it is a `preview`, it goes for good."""
    return str(visit.project.remove(**selection.model_dump()))
