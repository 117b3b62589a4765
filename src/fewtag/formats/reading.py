"""Records from files, folders, archives, standard input and Python objects."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from fewtag.changes import Changes, shown
from fewtag.errors import InputError
from fewtag.formats import (
    brat,
    columns,
    corpora,
    detection,
    docbin,
    folders,
    jsontext,
    names,
    objects,
    parquet,
    sheets,
    tables,
)
from fewtag.formats.folders import File
from fewtag.formats.limits import TOO_DEEP
from fewtag.formats.options import ReadOptions
from fewtag.formats.streams import Stream, damage_named, open_zip
from fewtag.formats.unknown_layouts import check_texts
from fewtag.progress import Advance
from fewtag.text.records import BLIND, Record

Source = str | Path | Record | dict[str, Any]
Inputs = Source | Iterable[Source]

_PROSE = re.compile(r"(?: [^ /\\]+){3}|[。！？]|\w[.!?]$")


def read(inputs: Inputs, options: ReadOptions | None = None, advance: Advance | None = None) -> Iterator[Record]:
    """Stream the records of `inputs`, and log at the end whatever had to be changed.

    A string is a path, and "-" is standard input. `advance` is told of the bytes read.
    """
    return Reader(options, advance).records(inputs)


def read_with_places(inputs: Inputs, options: ReadOptions | None = None) -> Iterator[tuple[str, Record]]:
    """Yield each record after its place, such as "answers.jsonl, line 3", to give to `InputError` as the source."""
    reader = Reader(options)
    return ((reader.changes.place, record) for record in reader.records(inputs))


def sources_in(inputs: Any) -> Iterable[Any]:
    """Return the inputs one by one. Strings are paths, unless they are a pandas column or plainly sentences."""
    if isinstance(inputs, str | os.PathLike | Record | Mapping):
        return [inputs]
    if is_pandas := hasattr(inputs, "iloc"):
        inputs = inputs.astype(object).where(inputs.notna(), None)
        if inputs.ndim > 1:
            return [row | {"text": row["text"] or ""} if "text" in row else row for row in inputs.to_dict("records")]
    if is_pandas or (not isinstance(inputs, Iterator) and _are_sentences(list(islice(inputs, 100)))):
        return [{"text": str(cell or "")} if isinstance(cell, str | None) else cell for cell in inputs]
    return inputs


def _are_sentences(sources: list[Any]) -> bool:
    strings = [each for each in sources if isinstance(each, str)]
    prose = [each for each in strings if _PROSE.search(each) and not re.search(r"\.\w{1,7}$", each)]
    return 2 * len(prose) > max(2, len(sources)) and not any(map(os.path.exists, strings))


def paths_in(inputs: Inputs) -> list[Path] | None:
    """Return the inputs if they are all files and folders, which unlike pipes and iterators can be read twice."""
    sources = inputs if isinstance(inputs, list | tuple) else [inputs]
    paths = [Path(source) for source in sources if isinstance(source, str | os.PathLike) and str(source) != "-"]
    lasting = [path for path in paths if os.path.isfile(path) or os.path.isdir(path)]  # noqa: PTH112, PTH113 - never raise
    return lasting if len(lasting) == len(sources) else None


def size_of(inputs: Inputs) -> int | None:
    """Return the bytes that `read` will tell `advance` of, where that is known."""
    files = (file for path in paths_in(inputs) or () for file in (path.rglob("*") if path.is_dir() else [path]))
    return sum(file.stat().st_size for file in files if file.is_file()) or None


def _text_alone(record: Record) -> Record:
    record = record.unlabelled()
    if BLIND in record.meta:  # Whatever a program makes of a test question is no blind answer to it.
        record.meta = {name: value for name, value in record.meta.items() if name != BLIND}
    return record


class Reader:
    def __init__(self, options: ReadOptions | None, advance: Advance | None = None) -> None:
        options = options or ReadOptions()
        self.options = replace(options, format=options.format and names.resolve(options.format, names.READABLE))
        self.advance = advance or (lambda amount: None)
        self.changes = Changes()

    def records(self, inputs: Inputs) -> Iterator[Record]:
        for are_paths, group in groupby(sources_in(inputs), key=lambda source: isinstance(source, str | os.PathLike)):
            found = self._paths(group) if are_paths else self._objects(group)  # noqa: B031 - only one of them runs
            yield from map(_text_alone, found) if self.options.text_only else found
        self.changes.report()

    def _paths(self, paths: Iterable[Any]) -> Iterator[Record]:
        for file in self._files([Path(path) for path in paths]):
            yield from self._file(file)

    def _objects(self, sources: Iterable[Any]) -> Iterator[Record]:
        self.changes.enter(None, "record")
        for are_records, group in groupby(enumerate(sources, 1), key=lambda pair: isinstance(pair[1], Record)):
            checked = (self._checked(source) for self.changes.position, source in group)
            yield from checked if are_records else objects.records(checked, self.options, self.changes)

    def _checked(self, source: object) -> Any:
        if isinstance(source, Record):
            return objects.checked_record(source, self.changes)
        if not isinstance(source, Mapping):
            raise self.changes.error(f"Expected a path, a Record or a dict, not {shown(source)}.")
        return jsontext.cleaned(dict(source), self.changes)

    def _files(self, paths: list[Path]) -> list[File]:
        """List all the files at once, so that a missing one is found before any work is done."""
        files = []
        annotated = {path.with_suffix(".txt") for path in paths if path.suffix == ".ann"}
        for path in paths:
            if str(path) == "-":
                files.append(File("standard input"))
            elif not os.path.exists(path):  # noqa: PTH110 - never raises, whatever the string
                hint = ' In Python, give texts as [{"text": "..."}] or a pandas column.' * (str(path).count(" ") > 2)
                raise InputError(f"There is no such file or folder.{hint}", str(path)[:200])
            elif path.is_dir():
                files += folders.in_folder(path, self.changes)
            elif path not in annotated:
                is_brat_text = self.options.format == "brat" and path.with_suffix(".ann").is_file()
                path = path.with_suffix(".ann") if is_brat_text else path
                files.append(File(str(path), path, folders.printable(str(path)) if len(paths) > 1 else None))
        return files

    def _file(self, file: File, archived: bool = False) -> Iterator[Record]:
        self.changes.enter(file.name)
        with damage_named(file.name), file.open() as handle:
            stream = Stream(file.name, handle) if archived else Stream(file.name, handle, self.advance)
            try:
                empty = True
                for record in self._parsed(stream, file, archived):
                    empty = False
                    yield record
            except RecursionError:
                raise self.changes.error(TOO_DEEP) from None
        if empty:
            self.changes.enter(file.name)
            self.changes.note("Files that hold no document")

    def _parsed(self, stream: Stream, file: File, archived: bool) -> Iterator[Record]:
        options, changes = self.options, self.changes
        name = detection.container(stream) or options.format or detection.text_format(stream, options.text_column)
        match name:
            case "zip":
                return self._archive(stream, archived)
            case "conll":
                records = columns.parse(stream.sample_lines(), stream.blocks(), options, changes)
                if options.text_only or (mark := file.beside(Path(file.name).suffix + names.SIDE_SUFFIX)) is None:
                    return records
                changes.note("Files read as a program's output (once a person has checked one, remove its .fewtag)")
                return (record.credited_to("term" if mark.strip() == "term" else "model") for record in records)
            case "txt":
                return self._plain(stream, file)
            case "conllu" | "pubtator" | "webanno":
                values = getattr(corpora, name)(stream, options, changes)
                return objects.records(values, replace(options, format=None, text_column=None), changes)
            case "brat":
                return iter([brat.read(stream, file, options.empty_is_judged, changes)])
            case "spacy":
                return docbin.read(stream, changes)
            case "parquet":
                return parquet.read(stream, options, changes)
            case "csv" | "tsv" | "xlsx":
                return sheets.read(tables.sheets(stream), options, changes)
            case _:
                return objects.records(jsontext.values(stream, changes), options, changes)

    def _plain(self, stream: Stream, file: File) -> Iterator[Record]:
        if not self.options.text_only:
            check_texts([stream.sample], self.changes)
            if file.beside(".ann") is not None:
                self.changes.note("Texts read without the brat annotations beside them (give the .ann or the folder)")
        if not self.options.lines:
            yield Record(stream.text(), meta={"id": file.id} if file.id else {})
            return
        for self.changes.position, line in enumerate(stream.lines(), 1):
            if line.strip():
                yield Record(line, meta={"id": f"{file.id}:{self.changes.position}"} if file.id else {})
            else:
                self.changes.note("Empty lines left out")

    def _archive(self, stream: Stream, archived: bool) -> Iterator[Record]:
        with stream.seekable() as handle:
            archive = open_zip(handle, stream.name)
            members = set(archive.namelist())
            if "xl/workbook.xml" in members:
                handle.seek(0)
                yield from sheets.read(tables.sheets(Stream(stream.name, handle)), self.options, self.changes)
            elif members & {"[Content_Types].xml", "mimetype"}:
                raise self.changes.error("This kind of document cannot be read. Save it as .txt, .csv or .xlsx.")
            elif archived:
                raise self.changes.error("This is an archive inside an archive. Unpack the outer one first.")
            else:
                for file in folders.in_archive(archive, stream.name, self.changes):
                    yield from self._file(file, archived=True)
