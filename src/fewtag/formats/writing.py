"""Records to any format."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO

from fewtag import outputs
from fewtag.changes import Changes
from fewtag.errors import FewtagError
from fewtag.formats import (
    brat,
    column_writer,
    docbin,
    doccano,
    html,
    huggingface,
    jsonl,
    labelstudio,
    names,
    parquet,
    prodigy,
    table_writer,
    tables,
)
from fewtag.text.judgement import Judgement
from fewtag.text.pieces import part_of
from fewtag.text.records import Record

_ALL_OR_NOTHING = {"conll", "doccano", "labelstudio", "prodigy", "huggingface", "gliner", "brat"}
_BINARY = {"spacy", "xlsx", "parquet"}
_JSON = {"jsonl", "json", "doccano", "labelstudio", "prodigy", "huggingface", "gliner"}
_FITTING = {"jsonl": _JSON, "json": _JSON, "tsv": {"tsv", "conll"}, "txt": set(names.WRITABLE) - _BINARY - {"brat"}}
_NEVER_WRITTEN = ".xls .xlsm .ods .doc .docx .pdf .xml .yaml .ann .conllu .fewtag .db .sqlite .pkl .zip .bz2 .xz .zst"


def format_for(output: str | Path | None, to: str | None = None) -> str:
    """Return the format that `to` names, or else that of the ending of `output`, or else JSON Lines."""
    suffix = outputs.suffix_of(output)
    if suffix in _NEVER_WRITTEN.split():
        raise FewtagError(f"{output}: cannot write {suffix} files. The formats are {', '.join(names.WRITABLE)}.")
    by_ending = names.BY_SUFFIX.get(suffix)
    if to is None and by_ending == "txt":
        raise FewtagError(f"{output}: plain text cannot hold spans. End the name in .jsonl, or add --to.")
    name = names.resolve(to or by_ending or "jsonl", names.WRITABLE)
    if by_ending and name != "redacted" and name not in _FITTING.get(by_ending, {by_ending}):
        raise FewtagError(f"{output}: a {suffix} file would not hold {name}. Give the output another ending.")
    return name


def can_say_unknown(format_name: str) -> bool:
    """Return whether a partly judged document is written whole. Otherwise only its judged passages are."""
    return names.resolve(format_name, names.WRITABLE) not in _ALL_OR_NOTHING


def write(records: Iterable[Record], output: str | Path | None, to: str | None = None, origins: bool = False) -> None:
    """Write to a file, which appears only once it is complete, or to standard output if `output` is None.

    `origins` spells out the origin of every span in our own formats, where a person's is otherwise left implied.
    """
    name, changes = format_for(output, to), Changes()
    piped, delimiter = outputs.is_standard_output(output), ","
    records = (record for changes.position, record in enumerate(records, 1))
    if name == "redacted":
        first = list(islice(records := table_writer.redacted(records), 1))
        records, table = chain(first, records), getattr(first and first[0].meta, "delimiter", None)
        name, delimiter = names.BY_SUFFIX.get(outputs.suffix_of(output), "csv" if table else "txt"), table or ","
    if piped and (name == "brat" or (name in _BINARY and sys.stdout.isatty())):
        raise FewtagError(f"{name} output cannot be printed. Say where to write it with -o.")
    if name in _ALL_OR_NOTHING:
        records = _judged_passages(records, changes)
    if name == "brat":
        brat.write(records, Path(str(output)), changes)
    elif name == "conll":
        column_writer.write(records, output, changes)
    else:
        with outputs.opened(output) as file:
            if name in ("csv", "tsv", "xlsx"):
                tables.write_table(table_writer.rows(records, changes), file, name, not piped, delimiter)
            else:
                _write(records, file, name, origins, changes)
    changes.report()


def _write(records: Iterable[Record], file: IO[bytes], name: str, origins: bool, changes: Changes) -> None:
    match name:
        case "jsonl":
            jsonl.write_lines((jsonl.to_dict(record, origins) for record in records), file)
        case "json":
            jsonl.write_array((jsonl.to_dict(record, origins) for record in records), file)
        case "doccano":
            jsonl.write_lines(doccano.to_dicts(records), file)
        case "labelstudio":
            jsonl.write_array(map(labelstudio.to_dict, records), file)
        case "prodigy":
            jsonl.write_lines(prodigy.to_dicts(records, changes), file)
        case "huggingface":
            jsonl.write_lines(huggingface.to_dicts(records, changes), file)
        case "gliner":
            jsonl.write_array(huggingface.to_gliner(records, changes), file)
        case "spacy":
            docbin.write(records, file, changes)
        case "parquet":
            parquet.write(records, file, origins)
        case "html":
            html.write(records, file)
        case "txt":
            file.writelines((record.text.removesuffix("\n") + "\n").encode() for record in records)


def _judged_passages(records: Iterable[Record], changes: Changes) -> Iterator[Record]:
    """Yield each record or, in place of a partly judged one, its judged passages as records of their own."""
    for record in records:
        if record.spans is None or record.review is None:
            yield record
            continue
        judged = Judgement.of(record.review, [])
        kept = [span for span in record.spans if judged.overlaps(span.start, span.end)]
        judgement = Judgement.of(record.review, kept)
        if (ranges := judgement.review(record.text)) is None or not record.text.strip():
            yield replace(record, review=None)
            continue
        changes.note("Partly judged documents cut down to their judged passages, as this format cannot say unknown")
        for start, end in ranges:
            if record.text[start:end].strip():
                yield replace(part_of(record, start, end), spans=judgement.within(start, end).spans)
        if lost := len(record.spans) - len(kept):
            changes.note("Spans left out because the text around them was not judged", lost)
