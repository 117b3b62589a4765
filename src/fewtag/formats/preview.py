"""What reading some input would give, to show before it is used."""

from dataclasses import dataclass, field, replace
from itertools import islice

from fewtag.changes import collected_messages
from fewtag.errors import FewtagError
from fewtag.formats.options import ReadOptions
from fewtag.formats.reading import Inputs, Reader
from fewtag.text.records import Record


@dataclass
class Preview:
    """`ReadOptions` has a `sheet` and a `text_column` to choose others. Of several files, the last gives the names."""

    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    columns: list[str] = field(default_factory=list)
    text_column: str | None = None
    records: list[Record] = field(default_factory=list)
    documents: int = 0
    warnings: list[str] = field(default_factory=list)
    problem: str | None = None
    """This says why the input was refused, as it is where the text column is in doubt."""


def preview(inputs: Inputs, options: ReadOptions | None = None, count: int | None = 5) -> Preview:
    """Read all of `inputs`, and keep the first `count` records, or all of them."""
    reader, found = Reader(options), Preview()
    with collected_messages() as found.warnings:
        try:
            found.records = list(islice(records := reader.records(inputs), count))
            found.documents = len(found.records) + sum(1 for _ in records)
        except FewtagError as error:
            found.problem = str(error)
    return replace(found, **reader.changes.chosen)
