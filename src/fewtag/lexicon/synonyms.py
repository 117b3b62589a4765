"""The names in a cell of synonyms."""

from collections.abc import Callable, Iterable

import regex

_MARKS = regex.compile(r"[|;\r\n；]")
# These commas are part of a name: "1,2-diol", "N,N-dimethyl", "Velmora, Inc.", "acid (oral, slow)".
_COMMAS = regex.compile(
    r"\([^()]*\)(*SKIP)(*FAIL)|[，、]|(?!(?<=\d['′]?),\d|(?<=\b\p{Lu}['′]?),\p{Lu}['′]?[-,]),"
    r"(?! ?(?i:inc|ltd|llc|llp|plc|corp|co|jr|sr|s\.a|l\.p|n\.a)\.?\s*(?:,|$))"
)
_PLACE = regex.compile(r"\p{Lu}(?:\p{Lu}|\p{Ll}[\p{L} .-]*)")
_PRINTED_NAME = regex.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""")
_NOTHING = {"", "-", "n/a", "N/A", "NA", "None", "none", "null", "NULL", "nan", "NaN", "\\N", "[]"}


def splitter(column: Iterable[str], commas: bool) -> Callable[[str, str], list[str]]:
    """Return the function that splits a term's cell. With `commas`, they part names in a column with no other mark."""
    between = _COMMAS if commas and not any(map(_MARKS.search, column)) else _MARKS

    def split(cell: str, term: str) -> list[str]:
        if "," in cell and " ".join(reversed(cell.split(","))).casefold().split() == term.casefold().split():
            return [cell]  # It is the term as an index has it: "Holt, Mira".
        name, _, place = cell.partition(", ")
        if term[:1].isupper() and name.startswith(term) and _PLACE.fullmatch(place):
            return [cell]  # It is the term with where it lies: "Tarnwick, Kent".
        if cell.startswith(("['", '["')) and cell.endswith("]"):  # pandas saves a list as Python prints it.
            names = [
                "".join(match).encode("latin-1", "backslashreplace").decode("unicode_escape", "ignore")
                for match in _PRINTED_NAME.findall(cell)
            ]
        else:
            names = between.split(cell)
        return [name for name in map(str.strip, names) if name not in _NOTHING]

    return split
