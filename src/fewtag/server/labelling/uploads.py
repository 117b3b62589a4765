"""Starting a project from files sent by the browser, and adding to it. Each can be previewed first."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import BaseModel, Json

from fewtag.errors import FewtagError
from fewtag.lexicon import Term
from fewtag.project import Project
from fewtag.project.imports import Stored
from fewtag.server.labelling.received import Preview, Reading, Received
from fewtag.server.labelling.workplace import OwnersVisit

router = APIRouter()

LIMIT = 100 * 2**20
_COUNTS = ("documents", "answers", "terms", "labels", "repeated")


class TypedLabel(BaseModel):
    label: str
    examples: list[str]


class Plan(BaseModel):
    readings: list[Reading]
    typed: list[TypedLabel] = []


class Upload(BaseModel):
    files: list[UploadFile] = []
    plan: Json[Plan]

    def received(self) -> list[Received]:
        if len(self.files) != len(self.plan.readings):
            raise FewtagError("Say how each file is to be read.")
        return list(map(Received, self.files, self.plan.readings))


Sent = Annotated[Upload, Form(media_type="multipart/form-data")]


@router.post("/previews")
def preview(visit: OwnersVisit, upload: Sent) -> list[Preview]:
    return [file.preview for file in upload.received()]


@router.post("/project")
def create(visit: OwnersVisit, upload: Sent) -> None:
    files = upload.received()
    with visit.workplace.creating() as project:
        _store(project, files, upload.plan.typed)
        if not any(file.records for file in files):
            raise FewtagError("There is no text. Choose at least one file that has some.")
        if not project.labels:
            raise FewtagError("There is no label. Give a term list, or type a label.")
        # Drawn now, it holds no text that a person has seen with suggestions.
        if size := project.sample.advised_size():
            project.sample.grow(size)


@router.post("/additions")
def add(visit: OwnersVisit, upload: Sent) -> str:
    if not (files := upload.received()):
        raise FewtagError("Choose a file first.")
    return str(_store(visit.project, files, upload.plan.typed))


def _store(project: Project, files: list[Received], typed: list[TypedLabel]) -> Stored:
    """Store all or nothing. Each file is an upload of its own, so that it can be removed alone."""
    for file in files:
        if file.preview.error:
            raise FewtagError(file.preview.error)
    for row in typed:
        if row.examples and not row.label:
            raise FewtagError(f"{row.examples[0]!r} has no label. Type one beside it.")
    labels = [row.label for row in typed if row.label]
    examples = [Term(name, row.label) for row in typed for name in row.examples]
    with project.writing():
        parts = [project.add(terms=examples or None, labels=labels, terms_name="Typed examples")]
        parts += [project.add(f.records, terms=f.terms or None, name=f.name, terms_name=f.name) for f in files]
    counts = {name: sum(getattr(part, name) for part in parts) for name in _COUNTS}
    return Stored(
        **counts,
        other_names={old: new for part in parts for old, new in part.other_names.items()},
        doubly_listed={text: own for part in parts for text, own in part.doubly_listed.items()},
    )
