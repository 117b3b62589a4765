"""What `Tagger.tag` returns."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from fewtag.errors import import_extra
from fewtag.text.records import Record, Span

_DISPLAYED_TEXTS = 20


class Entity(NamedTuple):
    """An entity is a span together with its words."""

    text: str
    label: str
    start: int
    end: int
    score: float | None
    id: str | None


class Tagged(Record):
    """This is a text and the spans found in it. A notebook shows it highlighted."""

    __slots__ = ()
    spans: list[Span]

    @property
    def entities(self) -> list[Entity]:
        return [
            Entity(self.text[span.start : span.end], span.label, span.start, span.end, span.score, span.id)
            for span in self.spans
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return the record as `fewtag tag` prints it."""
        from fewtag.formats.jsonl import to_dict

        return to_dict(self)

    def _repr_html_(self) -> str:
        from fewtag.formats.html import highlight

        return highlight(self)


class TaggedTexts(list[Tagged]):
    """This list has one result for each text, in order."""

    def __init__(self, results: Iterable[Tagged] = (), row_names: Any = None) -> None:
        super().__init__(results)
        self._row_names = row_names

    def to_frame(self) -> Any:
        """Return a pandas table of the entities, indexed like the texts that they came from, ready for `join`."""
        pandas = import_extra("pandas", "pandas")
        table = pandas.DataFrame([entity for result in self for entity in result.entities], columns=Entity._fields)
        rows = pandas.RangeIndex(len(self)) if self._row_names is None else self._row_names
        table.index = rows.repeat([len(result.spans) for result in self])
        return table.rename(columns={"text": "entity"})

    def _repr_html_(self) -> str:
        parts = [result._repr_html_() for result in self[:_DISPLAYED_TEXTS]]
        if len(self) > _DISPLAYED_TEXTS:
            parts.append(f"<p>and {len(self) - _DISPLAYED_TEXTS:,} more</p>")
        return "<hr>".join(parts)
