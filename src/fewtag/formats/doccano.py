"""doccano's JSONL, and other files that list spans as [start, end, label]."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fewtag import outputs
from fewtag.changes import Changes, shown
from fewtag.formats import fields, jsonl, spans
from fewtag.formats.offsets import Placer
from fewtag.text.records import Record, Span

_SPAN_FIELDS = ("label", "labels", "entities", "annotations")
_BLANKS = {"label": [], "origin": "person", "judged": False}
UNREAD = "Documents with no span taken as unread (--empty-is-judged takes them as having no entity)"


def span_field(source: Mapping[str, Any]) -> str | None:
    """A list of class names under `label` is not spans."""
    lists = [name for name in _SPAN_FIELDS if isinstance(source.get(name), list)]
    filled = (name for name in lists if source[name] and _is_span(source[name][0]))
    return next(filled, None) or next((name for name in lists if not source[name]), None)


def _is_span(item: object) -> bool:
    return isinstance(item, list) or (isinstance(item, dict) and ("start_offset" in item or "start" in item))


def given_spans(items: list[Any], changes: Changes) -> list[Span]:
    found = []
    for item in items:
        identifier = None
        if isinstance(item, dict):
            label = next((item[name] for name in ("label", "type", "entity_group", "entity") if name in item), None)
            identifier = str(item["kb_id"]) if item.get("kb_id") else None
            item = [item.get("start_offset", item.get("start")), item.get("end_offset", item.get("end")), label]
        if not isinstance(item, list) or len(item) < 3:
            raise changes.error(f'A span looks like [0, 4, "PER"], not {shown(item)}.')
        start, end = spans.offset(item[0], changes), spans.offset(item[1], changes)
        found.append(Span(start, end, spans.label(item[2], changes), id=identifier))
    return found


def parse(
    source: Mapping[str, Any], text_field: str, empty_is_judged: bool, placer: Placer, changes: Changes
) -> Record:
    record, name = Record(fields.text_of(source, text_field, changes)), span_field(source)
    items = source[name] if name else []
    judged = empty_is_judged or source.get("judged") is True or source.get("origin") in ("term", "model")
    if items or (name and judged):
        quotes = [item.get("text") if isinstance(item, dict) else None for item in items]
        record.spans = placer.place(record.text, given_spans(items, changes), quotes)
    elif name:
        changes.note(UNREAD)
    if source.get("relations"):
        changes.note("Documents whose relations were not kept")
    return jsonl.finish(record, source, {text_field, name or text_field, "judged", "relations"}, changes)


def to_dicts(records: Iterable[Record]) -> Iterator[dict[str, Any]]:
    """Yield rows that all have the same fields and no null, since doccano imports nothing from any other file."""
    names: dict[str, Any] = {}
    for row in outputs.spooled(map(_to_dict, records), names.update):
        yield {name: _BLANKS.get(name, "") if row.get(name) is None else row[name] for name in names}


def _to_dict(record: Record) -> dict[str, Any]:
    result = {f"input_{name}" if name in _BLANKS else name: value for name, value in record.meta.items()}
    result |= {"text": record.text, "label": [[span.start, span.end, span.label] for span in record.spans or ()]}
    # doccano keeps other fields, so these come back in its exports.
    if record.spans is not None and (origin := jsonl.origin_field(record)):
        result |= origin
    elif record.spans == []:
        result["judged"] = True
    return result
