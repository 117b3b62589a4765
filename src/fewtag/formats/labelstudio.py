"""Label Studio's tasks, in its JSON and JSON-MIN exports."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from fewtag.changes import Changes, shown
from fewtag.formats import fields, jsonl, spans
from fewtag.formats.offsets import Placer
from fewtag.text.records import Origin, Record, Span

_LINK = re.compile(r"(/data/|/storage-data/|/tasks/\d+/|(?:s3|gs|azure-blob)://)[^\n]*|(?P<web>https?://)\S+")
_SEVERAL = "Tasks with several annotations, of which the ground truth or else the latest was read"
_Results = list[dict[str, Any]]


def recognises(source: Mapping[str, Any]) -> bool:
    return (isinstance(source.get("data"), dict) and "text" not in source) or bool(flat_fields(source))


def flat_fields(source: Mapping[str, Any]) -> list[str]:
    """Return where JSON-MIN and CSV keep the spans: under the name of each <Labels> tag."""
    lists = (name for name in source if type(source[name]) is list)
    return [name for name in lists if any(type(x) is dict and {"start", "labels"} <= x.keys() for x in source[name])]


def latest_rows(rows: Iterable[tuple[Any, Any]], changes: Changes) -> Iterator[tuple[Any, Any]]:
    """A flat export has a row, given here with its position, for each annotation. Yield the latest of each task."""
    for _, group in groupby(rows, lambda row: ("annotator" in row[0] and row[0].get("id")) or object()):
        if len(own := list(group)) > 1:
            changes.position = own[0][1]
            changes.note(_SEVERAL)
        yield max(reversed(own), key=lambda row: str(row[0].get("updated_at") or ""))


def parse(task: Mapping[str, Any], text_column: str | None, placer: Placer, changes: Changes) -> Iterator[Record]:
    """Yield one record, or one for each text where a task has spans on several."""
    origin: Origin = "person"
    results: _Results | None
    if isinstance(task.get("data"), dict):
        data = {"id": task["id"], **task["data"]} if "id" in task else task["data"]
        results, origin = _chosen_work(task, changes)
    else:
        flat = flat_fields(task)
        data = {name: value for name, value in task.items() if name not in flat}
        results = [{"type": "labels", "to_name": name, "value": value} for name in flat for value in task[name]]
        results = results if flat or task.get("annotation_id") else None
    by_target: dict[str, _Results] = {}
    for result in _span_results(results or [], changes):
        by_target.setdefault(str(result.get("to_name")), []).append(result)
    by_text: dict[str, _Results] = {}
    for target, own in (by_target or {"text": []}).items():
        wanted = text_column if len(by_target) < 2 else None
        by_text.setdefault(_text_field(data, target, own, wanted, changes), []).extend(own)
    for name, own in by_text.items():
        changes.chosen["text_column"] = name
        record = Record(fields.text_of(data, name, changes), origin=origin)
        record.meta = fields.passed_through(data, {name}, changes)
        link = _LINK.fullmatch(record.text)
        if link and (not link["web"] or any(_quote(result) not in record.text for result in own)):
            raise changes.error(
                f"The task holds a link, {shown(record.text)}, and not the text that its offsets refer to. "
                'Put the text in its place, or import the files with valueType="text" and export again.'
            )
        if results is not None:
            given = [_span(result, origin, changes) for result in own]
            record.spans = placer.place(record.text, given, [result["value"].get("text") for result in own])
            marked = task["meta"].get("origin") if isinstance(task.get("meta"), dict) else None
            record.origin = marked if origin != "person" and marked in jsonl.ORIGINS[1:] else origin
        yield record


def _objects(value: object, changes: Changes) -> _Results:
    if not isinstance(value, list | None):
        raise changes.error(f"Expected a list of annotations or results, not {shown(value)}.")
    return [item for item in value or () if isinstance(item, dict)]  # An export may list predictions by id alone.


def _chosen_work(task: Mapping[str, Any], changes: Changes) -> tuple[_Results | None, Origin]:
    """Return a person's work if there is any: the ground truth, or else the latest."""
    annotations = _objects(task.get("annotations") or task.get("completions"), changes)
    done = [work for work in annotations if not work.get("was_cancelled") and not work.get("skipped")]
    if len(done) < len(annotations):
        changes.note("Skipped annotations left out", len(annotations) - len(done))
    if len(done) > 1:
        changes.note(_SEVERAL)
    if done:
        best = max(reversed(done), key=lambda work: (bool(work.get("ground_truth")), str(work.get("updated_at") or "")))
        return _objects(best.get("result"), changes), "person"
    if not annotations and (predictions := _objects(task.get("predictions"), changes)):
        changes.note("Tasks with only predictions, read as a program's output")
        return _objects(predictions[-1].get("result"), changes), "model"
    return None, "person"


def _span_results(results: _Results, changes: Changes) -> Iterator[dict[str, Any]]:
    for result in results:
        kind, value = str(result.get("type", "labels")).lower(), result.get("value")
        if kind in ("hypertextlabels", "paragraphlabels"):
            raise changes.error(f"The offsets of {kind} do not count plain text. Label a <Text> with <Labels> instead.")
        if kind == "taxonomy" and isinstance(value, dict) and "start" in value:
            raise changes.error("Spans labelled with a <Taxonomy> cannot be read. Label them with <Labels> instead.")
        if kind == "labels" and isinstance(value, dict) and value.get("labels"):
            yield result
        else:
            changes.note("Results left out that are not labelled spans (classes, notes, relations)")


def _quote(result: Mapping[str, Any]) -> str:
    quote = result["value"].get("text")
    return quote if isinstance(quote, str) else "\0"


def _text_field(data: Mapping[str, Any], target: str, results: _Results, wanted: str | None, changes: Changes) -> str:
    if wanted is None:
        texts = [name for name, value in data.items() if isinstance(value, str)]
        # The name of the <Text> tag need not be that of the field which it shows.
        for result in results[:1]:
            start, quote = result["value"].get("start"), _quote(result)
            holding = [name for name in texts if quote in data[name]]
            placed = type(start) is int and abs(start) < 2**31
            exact = [name for name in holding if placed and data[name].startswith(quote, start)]
            texts = exact or holding or texts
        for name in (target, "text", "$undefined$"):
            if name in texts:
                return name
        if len(texts) == 1:
            return texts[0]
    return fields.text_field([data], wanted, changes, quiet=True)


def _span(result: Mapping[str, Any], origin: Origin, changes: Changes) -> Span:
    value = result["value"]
    labels = value["labels"] if isinstance(value["labels"], list) else [value["labels"]]
    if len(labels) > 1:
        changes.note("Spans with several labels, of which the first was kept")
    start, end = spans.offset(value.get("start"), changes), spans.offset(value.get("end"), changes)
    span = Span(start, end, spans.label(labels[0], changes), origin=origin)
    own = result["meta"] if isinstance(result.get("meta"), dict) else {}
    if own.get("origin") in jsonl.ORIGINS and (origin != "person" or "origin" not in result):
        span.origin = own["origin"]  # Label Studio adds an origin of its own once a person has submitted the task.
    if span.origin != "person":
        span.score = spans.score(result.get("score", value.get("score")))
    span.id = own["id"] if isinstance(own.get("id"), str) else None
    return span


def to_results(record: Record, to_name: str = "text") -> _Results:
    results = []
    for index, span in enumerate(record.spans or ()):
        quote = record.text[span.start : span.end]
        result: dict[str, Any] = {"id": f"s{index}", "from_name": "label", "to_name": to_name, "type": "labels"}
        result["value"] = {"start": span.start, "end": span.end, "text": quote, "labels": [span.label]}
        if span.score is not None:
            result["score"] = span.score
        if span.origin != "person" or record.origin != "person" or span.id is not None:
            result["meta"] = {"origin": span.origin} | ({} if span.id is None else {"id": span.id})
        results.append(result)
    return results


def to_dict(record: Record) -> dict[str, Any]:
    task: dict[str, Any] = {"data": {**record.meta, "text": record.text}}
    if record.spans is not None and record.origin == "person":
        task["annotations"] = [{"result": to_results(record)}]
    elif record.spans is not None:
        task["predictions"] = [{"model_version": "fewtag", "result": to_results(record)}]
        task["meta"] = {"origin": record.origin}
    return task
