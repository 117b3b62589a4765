"""What a person takes away: the tagger, the term list and the training data."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from fewtag.errors import FewtagError
from fewtag.project.exports import Exported
from fewtag.server.labelling.workplace import OwnersVisit

router = APIRouter(prefix="/downloads")

Format = Literal["jsonl", "conll", "prodigy", "labelstudio", "huggingface", "parquet"]
_ENDINGS = {"prodigy": "prodigy.jsonl", "labelstudio": "labelstudio.json", "huggingface": "huggingface.jsonl"}


@router.get("/tagger")
def tagger(visit: OwnersVisit) -> FileResponse:
    model = visit.project.model()
    if model is None:
        raise FewtagError("The first model is still in training. Try again in a moment.")
    name = "draft-tagger.zip" if model.draft else "tagger.zip"
    return _file(name, lambda path: shutil.make_archive(str(path.with_suffix("")), "zip", model.path))


@router.get("/terms")
def terms(visit: OwnersVisit) -> FileResponse:
    return _file("terms.csv", visit.project.terms.write)


@router.get("/contents")
def contents(visit: OwnersVisit, to: Format = "jsonl") -> Exported:
    """Say how much the training data would hold in this format."""
    return visit.project.exports.count(to)


@router.get("/data")
def data(visit: OwnersVisit, to: Format = "jsonl") -> FileResponse:
    def write(path: Path) -> None:
        if not visit.project.exports.write(path, to).documents:
            raise FewtagError("No sentence has been judged in full, so this file would be empty. Choose JSON Lines.")

    return _file(f"training-data.{_ENDINGS.get(to, to)}", write)


def _file(name: str, write: Callable[[Path], object]) -> FileResponse:
    # If writing fails or the browser leaves, the folder goes when it is collected.
    folder = tempfile.TemporaryDirectory(prefix="fewtag-")
    write(path := Path(folder.name, name))
    return FileResponse(path, filename=name, background=BackgroundTask(folder.cleanup))
