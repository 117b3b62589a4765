"""Rows of CSV, TSV and xlsx files, as people save them."""

import codecs
import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from fewtag import outputs
from fewtag.errors import InputError
from fewtag.formats import limits, workbooks
from fewtag.formats.streams import Stream

logger = logging.getLogger(__name__)

Row = list[str]

_DECLARED_DELIMITER = re.compile(r'"?sep=([,;\t|])"?[,;\t]*')
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_SAMPLE_ROWS = 200


class Sheet(NamedTuple):
    """A delimited file is one sheet with no name. Each row comes with the number of its line or row."""

    name: str
    rows: Iterator[tuple[int, Row]]
    delimiter: str = ","


def sheets(stream: Stream, guarded: bool = False) -> Iterator[Sheet]:
    """Yield each visible sheet that is not empty. With `guarded`, a formula's leading apostrophe is removed."""
    if workbooks.is_office_file(stream):
        for name, rows in workbooks.sheets(stream):
            yield Sheet(name, rows)
        return
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_PIECE))
    sample = stream.sample_lines()
    declared = _DECLARED_DELIMITER.fullmatch(sample[0])
    dialect = _dialect(stream, sample, declared and declared[1])
    rows = islice(_delimited_rows(stream, dialect), bool(declared), None)
    if guarded or stream.head.startswith(codecs.BOM_UTF8):  # The tables that we write to a file have that mark.
        rows = ((line, [cell[cell[:1] == "'" and bool(_FORMULA.match(cell)) :] for cell in row]) for line, row in rows)
    yield Sheet("", rows, dialect["delimiter"])


def _delimited_rows(stream: Stream, dialect: dict[str, Any]) -> Iterator[tuple[int, Row]]:
    taken: list[str] = []
    reader = csv.reader((taken.append(line) or line for line in stream.lines(True)), **dialect)  # type: ignore[func-returns-value]
    line, width = 1, 0
    while True:
        try:
            rows, problem = [next(reader)], None
        except StopIteration:
            return
        except csv.Error as error:
            problem = f'A quotation mark opens a cell but does not close it ({error}). Write " inside a cell as "".'
        if (problem or len(taken) > 1) and (unquoted := _unquoted_rows(taken, dialect["delimiter"], width)):
            logger.warning("%s, line %d: read a stray quotation mark as part of the text.", stream.name, line)
            rows = unquoted
        elif problem:
            raise InputError(problem, stream.name, line)
        yield from enumerate(rows, line)
        line, width = line + len(taken), len(rows[0]) or width
        taken.clear()


def _unquoted_rows(lines: list[str], delimiter: str, width: int) -> list[Row]:
    """Return the lines as rows if each is plainly one, so that the quotation marks which would merge them are text."""
    rows = [line.rstrip("\r\n").split(delimiter) for line in lines]
    if len(rows[0]) < 2 or {len(row) for row in rows if row != [""]} != {width or len(rows[0])}:
        return []
    if len(rows) == 1:
        return rows if delimiter == "\t" or lines[0].count('"') % 2 == 0 else []
    # Commas are common inside a cell of several lines, so there a column must hold ids, dates or one repeated value.
    columns = zip(*(row for row in rows if row != [""]), strict=True)
    alike = (all(cells) and len({re.sub(r"\d+", "0", cell) for cell in cells}) == 1 for cells in columns)
    return rows if delimiter == "\t" or any(alike) else []


def _dialect(stream: Stream, sample: list[str], declared: str | None) -> dict[str, Any]:
    """Return the way of splitting under which most rows have the same number of cells."""
    # Commas are common inside cells and tabs are not, so the rarer mark wins a tie.
    delimiters = declared or "\t;,|"
    dialects: list[dict[str, Any]] = []
    for delimiter in delimiters:
        # The space is the writer's habit, and no part of the cell, if one follows every delimiter.
        padded = delimiter != "\t" and not re.search(f'[{delimiter}][^ "\n]', "\n".join(sample[:20]))
        for skip in padded, not padded:
            dialects.append({"delimiter": delimiter, "strict": True, "skipinitialspace": skip})
        if delimiter == "\t":  # Programs often write TSV with no quoting at all.
            dialects.append({"delimiter": delimiter, "quoting": csv.QUOTE_NONE})
    whole = stream.short and len(sample) <= _SAMPLE_ROWS

    def fit(dialect: dict[str, Any]) -> float:
        widths: list[int] = []
        reader = csv.reader((line + "\n" for line in sample), **dialect)
        broken = False
        try:
            widths.extend(len(row) for row in islice(filter(None, reader), _SAMPLE_ROWS))
        except csv.Error:
            broken = whole or reader.line_num < len(sample)
        width, count = max(Counter(widths).items(), key=lambda item: (item[0] > 1, item[1]), default=(1, 0))
        wider = sum(other > width for other in widths)
        # A header names every column, so one of the first rows is as wide as the table.
        if width == 1 or (width not in widths[:8]) or (count + wider) * 3 < len(widths) - 6:
            return -broken
        return (count - wider / 2) / (len(widths) + broken) / (1 + broken)

    best = max(dialects, key=fit)
    if fit(best) > 0 or declared:
        return best
    plain = [dialect for dialect in dialects if dialect["delimiter"] == ("\t" if stream.suffix == ".tsv" else ",")]
    return max(plain, key=fit)


def write_rows(table: Iterable[Sequence[object]], output: str | Path | None) -> None:
    """Write CSV, TSV or xlsx, by the ending of `output`. None is standard output."""
    suffix = outputs.suffix_of(output)
    with outputs.opened(output) as file:
        write_table(table, file, suffix[1:] if suffix in (".tsv", ".xlsx") else "csv", marked=output is not None)


def write_table(table: Iterable[Sequence[object]], file: IO[bytes], kind: str, marked: bool, comma: str = ",") -> None:
    """Without the byte order mark that `marked` adds, Excel takes UTF-8 for a local code page."""
    if kind == "xlsx":
        workbooks.write(table, file)
        return
    file.write("\ufeff".encode() * marked)
    text = codecs.getwriter("utf-8")(file, "replace")
    csv.writer(text, delimiter="\t" if kind == "tsv" else comma).writerows(map(_guarded, table))


def _guarded(row: Sequence[object]) -> list[object]:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    return ["'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
