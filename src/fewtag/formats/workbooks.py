"""Excel workbooks, through openpyxl."""

import datetime
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO, Any

from fewtag.errors import FewtagError, InputError
from fewtag.formats import limits
from fewtag.formats.streams import Stream, library_errors, open_zip

_MOST_ROWS = 1_048_576
_LONGEST_CELL = 32_767
# Excel writes a character that XML cannot hold as _x000D_.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def is_office_file(stream: Stream) -> bool:
    if stream.head.startswith(b"\xd0\xcf\x11\xe0"):
        problem = "This is an old or password-protected Office file. Save it as .xlsx or CSV, with no password."
        raise InputError(problem, stream.name)
    return stream.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def sheets(stream: Stream) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """Yield the name and the numbered rows of each visible sheet that is not empty."""
    import openpyxl

    with stream.seekable() as file, library_errors(stream.name, "Excel workbook"):
        open_zip(file, stream.name)
        file.seek(0)
        with warnings.catch_warnings(action="ignore"):  # Packed it is small, and so its rows outlive the stream.
            book = openpyxl.load_workbook(io.BytesIO(file.read()), read_only=True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible" and (first := next(rows := _rows(sheet, stream.name), None)):
            yield sheet.title, chain([first], rows)


def _rows(sheet: Any, source: str) -> Iterator[tuple[int, list[str]]]:
    # openpyxl's own rows are padded up to the last styled cell, which may be the 16,384th. Its parser's are not.
    from openpyxl.worksheet._reader import WorkSheetParser

    book, last = sheet.parent, 0
    with library_errors(source, "Excel workbook"), sheet._get_source() as xml:
        parser = WorkSheetParser(
            xml, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats
        )
        for number, cells in parser.parse():
            if filled := {cell["column"]: text for cell in cells if (text := _cell_text(cell["value"]))}:
                if max(filled) > limits.MOST_COLUMNS:
                    raise InputError(f"Row {number} has a cell past column {limits.MOST_COLUMNS:,}. Remove it.", source)
                if number > last + 1:
                    yield number - 1, []
                yield (last := number), [filled.get(column, "") for column in range(1, max(filled) + 1)]


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def write(table: Iterable[Sequence[object]], file: IO[bytes]) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("fewtag")

    def cell(value: object, row: int) -> object:
        if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
            return value  # Excel keeps 15 digits of a number.
        text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
        if len(text) > _LONGEST_CELL:
            raise FewtagError(f"Row {row:,} has a cell over Excel's {_LONGEST_CELL:,} characters. Write .csv instead.")
        made = WriteOnlyCell(sheet, text)
        made.data_type = "s"  # Never a formula.
        return made

    try:
        for number, row in enumerate(table, 1):
            if number > _MOST_ROWS:
                raise FewtagError(f"An Excel sheet holds at most {_MOST_ROWS:,} rows. Write .csv instead.")
            sheet.append([cell(value, number) for value in row])
    except BaseException:
        sheet.close()
        raise
    book.save(file)
