"""Objects from JSON, Parquet or Python, each handed to the reader of the tool that made it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import Any

from fewtag.changes import Changes, shown
from fewtag.errors import InputError
from fewtag.formats import docbin, doccano, fields, huggingface, jsonl, jsontext, labelstudio, prodigy, schemes, spans
from fewtag.formats.offsets import Placer
from fewtag.formats.options import ReadOptions
from fewtag.formats.unknown_layouts import check_fields, check_texts
from fewtag.text.records import Record

_SAMPLE = 500
_SAMPLE_CHARACTERS = 1_000_000
_FOREIGN = frozenset({"doccano", "labelstudio", "prodigy", "huggingface", "gliner"})
_PLAIN_FIELDS = fields.OWN | {"id"}


def records(values: Iterable[Any], options: ReadOptions, changes: Changes) -> Iterator[Record]:
    """Yield the record of each value. `values` keeps `changes.position` at the value that it yields."""
    remaining = ((source, changes.position) for value in values for source in _as_objects(value, changes))
    first, size = [], 0
    for pair in remaining:
        first.append(pair)
        size += sum(len(value) for value in pair[0].values() if isinstance(value, str))
        if len(first) == _SAMPLE or size > _SAMPLE_CHARACTERS:
            break
    sample, pairs = [source for source, _ in first], chain(first, remaining)
    reader, columns = ObjectReader(sample, options, changes), list(dict.fromkeys(chain(*sample)))
    changes.chosen |= {"columns": columns, "text_column": "text" if "text" in columns else None}
    simple = options.text_column is None and options.format not in _FOREIGN
    unchecked = 0 if options.text_only or any(isinstance(each.get("spans"), list) for each in sample) else _SAMPLE
    if unchecked and not any(map(doccano.span_field, sample)):
        check_texts([text for each in sample[:20] if isinstance(text := each.get("text"), str)], changes)
    kept = labelstudio.latest_rows(pairs, changes) if "annotation_id" in columns else pairs
    for source, changes.position in kept:
        if simple and "text" in source and _PLAIN_FIELDS.issuperset(source):
            yield jsonl.parse(source, "text", changes)
            continue
        for record in reader.read(source):
            if record.spans is None and (unchecked := unchecked - 1) >= 0:
                check_fields(record.text, record.meta, changes)
            yield record


def _as_objects(value: Any, changes: Changes) -> list[Mapping[str, Any]]:
    match value:
        case {"text": str(), "ents": list()} | {"text": str(), "spans": dict(), "tokens": list()}:
            return [docbin.from_json(value)] if isinstance(value.get("spans"), dict | None) else [value]
        case {"classes": list(), "annotations": list(examples)}:  # NER Annotator has null for a text that it skipped.
            return [source for each in examples if each for source in _as_objects(each, changes)]
        case dict():
            return [value]
        case str():
            return [{"text": value}]
        case [str() as text, {"entities": list()} as rest]:  # spaCy's examples, where an empty list is a judgement.
            return [{**rest, "text": text, "judged": True}]
    raise changes.error(f'A record is an object like {{"text": "..."}}, not {shown(value)}.')


class ObjectReader:
    """A `sample` of the file's first objects settles what one alone cannot."""

    def __init__(self, sample: list[Mapping[str, Any]], options: ReadOptions, changes: Changes) -> None:
        self._sample, self._options, self._changes = sample, options, changes
        self._text_field: str | None = None
        tags = (tag for source in sample if huggingface.recognises(source) for tag in huggingface.tags_of(source))
        self._scheme = None if options.text_only else schemes.Scheme(tags, options.tag_list(), changes)
        self._placer = Placer(changes)
        # In a flat export with no span at all, the tasks may have been given classes and not entities.
        self._submitted_is_judged = options.empty_is_judged or any(map(labelstudio.flat_fields, sample))
        for source in sample:
            text = source.get(options.text_column or "text", source.get("data"))
            if isinstance(text, str) and (name := doccano.span_field(source)):
                with suppress(InputError):  # Raised again, with its place, when the object is read.
                    self._placer.observe(text, doccano.given_spans(source[name], changes))

    def read(self, source: Mapping[str, Any]) -> Iterable[Record]:
        options, placer, changes = self._options, self._placer, self._changes
        match options.format if options.format in _FOREIGN else _kind(source, self._submitted_is_judged):
            case "labelstudio":
                return labelstudio.parse(source, options.text_column, placer, changes)
            case "huggingface" | "gliner":
                return [huggingface.parse(source, self._scheme, changes)]
            case "prodigy":
                return [prodigy.parse(source, self._text_name(source), placer, changes)]
            case "doccano":
                return [doccano.parse(source, self._text_name(source), options.empty_is_judged, placer, changes)]
        return [jsonl.parse(source, self._text_name(source), changes)]

    def _text_name(self, source: Mapping[str, Any]) -> str:
        wanted = self._options.text_column
        if wanted is None and "text" in source:
            return "text"
        if self._text_field is None:
            if wanted is None and "pattern" in source and "label" in source:
                raise self._changes.error("This is a file of patterns, not of texts. Give it to --terms.")
            self._text_field = fields.text_field(self._sample or [source], wanted, self._changes)
            self._changes.chosen["text_column"] = self._text_field
        return self._text_field


def _kind(source: Mapping[str, Any], submitted_is_judged: bool) -> str:
    if prodigy.recognises(source):
        return "prodigy"
    if source.get("spans") is not None:
        return "huggingface" if huggingface.recognises(source) else "jsonl"
    if labelstudio.recognises(source) or (submitted_is_judged and source.get("annotation_id")):
        return "labelstudio"
    name = doccano.span_field(source)
    has_text = not source.keys().isdisjoint(fields.TEXT_NAMES)
    if not (name and source[name] and has_text) and huggingface.recognises(source):
        return "huggingface"
    return "doccano" if name else "jsonl"


def checked_record(record: Record, changes: Changes) -> Record:
    """Hold a record made in Python to the same rules as one from a file. It is copied if it must be mended."""
    text = jsontext.whole_characters(fields.text_of({"text": record.text}, "text", changes), changes)
    settled = record.spans and spans.settle(text, map(copy, record.spans), changes, strict=True)
    return record if text is record.text and settled == record.spans else replace(record, text=text, spans=settled)
