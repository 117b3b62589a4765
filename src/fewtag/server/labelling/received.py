"""One file sent by the browser, and what is read in it."""

import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

from fastapi import UploadFile
from pydantic import BaseModel

from fewtag import formats
from fewtag.changes import collected_messages
from fewtag.errors import FewtagError
from fewtag.lexicon import Term, files, read_terms
from fewtag.server.labelling.messages import without_commands
from fewtag.text.records import Record

_UNSAFE_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]')
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 4, 160
_ROWS_TO_JUDGE_BY = 200
_LONGEST_USUAL_NAME = 40
_RUNNING_TEXT = "This looks like running text, not a list of names. If so, read it as text to label."


class Reading(BaseModel):
    """This says how the person wants a file to be read."""

    kind: Literal["text", "terms"]
    lines: bool = False
    text_column: str | None = None
    sheet: str | None = None
    term_column: str | None = None
    label_column: str | None = None

    def options(self) -> formats.ReadOptions:
        return formats.ReadOptions(**{name: value for name, value in self if value and name != "kind"})


@dataclass
class Row:
    text: str
    label: str | None = None


@dataclass
class Preview:
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    columns: list[str] = field(default_factory=list)
    text_column: str | None = None
    warnings: list[str] = field(default_factory=list)
    items: int = 0
    sample: list[Row] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    doubt: str | None = None
    """This says why the file may have been put in the wrong box."""
    error: str | None = None


class Received:
    """The preview and the upload itself both read a file through this, so what is shown is what is stored."""

    def __init__(self, file: UploadFile, reading: Reading) -> None:
        self.name = _UNSAFE_IN_A_NAME.sub("_", file.filename or "")[-60:].strip(". ") or "upload"
        self.records: list[Record] = []
        self.terms: list[Term] = []
        self.preview = Preview()
        with tempfile.TemporaryDirectory(prefix="fewtag-") as folder:
            path = Path(folder, self.name)  # Readers go by a file's name.
            with path.open("wb") as copy:
                shutil.copyfileobj(file.file, copy)
            try:
                (self._read_text if reading.kind == "text" else self._read_terms)(path, reading.options())
            except FewtagError as error:
                self.preview.error = _reworded(str(error), folder)
        self.preview.warnings = [_reworded(each, folder) for each in dict.fromkeys(self.preview.warnings)]

    def _read_text(self, path: Path, options: formats.ReadOptions) -> None:
        reader, preview = formats.Reader(options), self.preview
        try:
            with collected_messages() as preview.warnings:
                self.records = [record for record in reader.records(path) if record.text.strip()]
        finally:  # The menus matter most where reading failed.
            vars(preview).update(reader.changes.chosen)
        if not self.records:
            raise FewtagError(f"{self.name} holds no text.")
        if len(self.records) == 1 and path.suffix.lower() == ".txt":
            self.records[0].meta.setdefault("id", self.name)
        preview.items = len(self.records)
        preview.sample = [Row(_shortened(record.text)) for record in self.records[:_SAMPLE_ROWS]]
        preview.labels = Counter(span.label for record in self.records for span in record.spans or ())
        lines = _first_lines(self.records)
        if not preview.labels and len(lines) > _SAMPLE_ROWS and sum(map(_is_name, lines)) >= 0.9 * len(lines):
            preview.doubt = "This looks like a list of names, not running text. If so, read it as a term list."

    def _read_terms(self, path: Path, options: formats.ReadOptions) -> None:
        self.preview = preview = Preview(columns=files.headings(path))
        # Prose often fails to read as a list, with an error that alone would puzzle.
        lines = []
        with suppress(FewtagError), collected_messages(mute=True):
            lines = _first_lines(formats.read(path))
        preview.doubt = _RUNNING_TEXT if sum(map(_is_long, lines)) > len(lines) / 2 else None
        with collected_messages() as preview.warnings:
            terms = list(read_terms(path, options).terms)
        self.terms, preview.items = terms, len(terms)
        preview.sample = [Row(_shortened(term.text), term.label) for term in terms[:_SAMPLE_ROWS]]
        preview.labels = Counter(term.label for term in terms)
        long = sum(_is_long(term.text + term.label) for term in terms)
        unlikely = 4 * long > len(terms) or len(preview.labels) > max(4, len(terms) / 2)
        preview.doubt = _RUNNING_TEXT if unlikely else None


def _reworded(message: str, folder: str) -> str:
    """The person knows a file by its own name, and not by where it was put."""
    return without_commands(message.replace(folder + os.sep, ""))


def _first_lines(records: Iterable[Record]) -> list[str]:
    lines = (line for record in records for line in record.text.splitlines() if line.strip())
    return list(islice(lines, _ROWS_TO_JUDGE_BY))


def _is_name(line: str) -> bool:
    return len(line) <= _LONGEST_USUAL_NAME and len(line.split()) <= 4 and line[-1] not in ".!?。"


def _is_long(line: str) -> bool:
    return len(line) > 2 * _LONGEST_USUAL_NAME


def _shortened(text: str) -> str:
    return " ".join(text[:_SAMPLE_CHARACTERS].split()) + "…" * (len(text) > _SAMPLE_CHARACTERS)
