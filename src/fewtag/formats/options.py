"""What the user can say about input that its content does not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    """With None, the reader recognises each file by its content."""
    text_column: str | None = None
    lines: bool = False
    """Each line of a text file is a document."""
    tag_names: str | Sequence[str] | None = None
    """These are the names of integer tags, in order: a sequence, or one string with commas."""
    empty_is_judged: bool = False
    """A doccano or brat document with no span was read and has none."""
    text_only: bool = False
    """Only the text of a file is read, whatever annotations it holds."""
    sheet: str | None = None
    """This is the one sheet of a workbook to read the text from."""
    tag_column: int | None = None
    """This is the column of a column file that holds the tags, counted from 1."""
    term_column: str | None = None
    label_column: str | None = None
    """These two are columns of the term list."""

    def tag_list(self) -> list[str]:
        names = self.tag_names.split(",") if isinstance(self.tag_names, str) else self.tag_names or ()
        return [name.strip() for name in names]


def text_only(options: ReadOptions | None) -> ReadOptions:
    return replace(options or ReadOptions(), text_only=True)
