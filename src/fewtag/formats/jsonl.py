"""Our own records, as JSON Lines."""

from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any, get_args

import numpy as np

from fewtag.changes import Changes, shown
from fewtag.formats import fields, jsontext, spans
from fewtag.text.records import Origin, Range, Record, Span, merged

ORIGINS: tuple[Origin, ...] = get_args(Origin)

_SPAN_FIELDS = {"start", "end", "label", "score", "origin", "id", "text", "token_start", "token_end"}


def to_dict(record: Record, origins: bool = False) -> dict[str, Any]:
    """`origins` spells out the origin of a person's spans too, which is otherwise left as the default."""
    result = {**record.meta, "text": record.text}
    if record.spans is not None:
        result["spans"] = [span_dict(span, origins) for span in record.spans]
    if record.review is not None:
        result["review"] = [list(judged) for judged in record.review]
    if record.origin != "person":
        result["origin"] = record.origin
    elif record.tokens is not None:  # A program's output is for reading, and these would treble its size.
        result["token_offsets"] = record.tokens.tolist()
        if record.sentence_ends is not None:
            result["sentence_ends"] = record.sentence_ends.tolist()
    return result


def span_dict(span: Span, origins: bool = False) -> dict[str, Any]:
    result = {"start": span.start, "end": span.end, "label": span.label}
    if span.score is not None:
        result["score"] = span.score
    if origins or span.origin != "person":
        result["origin"] = span.origin
    if span.id is not None:
        result["id"] = span.id
    return result


def origin_field(record: Record) -> dict[str, str]:
    """Return the field that marks a program's work in a format with one origin for the record and its spans."""
    return {} if (origin := record.least_trusted()) == "person" else {"origin": origin}


def from_dict(source: Mapping[str, Any]) -> Record:
    """Return the record, or raise InputError unless `source` is a sound one."""
    changes = Changes()
    if not isinstance(source, Mapping):
        raise changes.error(f'A record is an object like {{"text": "..."}}, not {shown(source)}.')
    return parse(jsontext.cleaned(dict(source), changes), "text", changes)


def parse(source: Mapping[str, Any], text_field: str, changes: Changes) -> Record:
    record = Record(fields.text_of(source, text_field, changes))
    if len(source) == 1:
        return record
    used = {text_field, "spans", "token_offsets", "sentence_ends"}
    if (given := source.get("spans")) is not None:
        record.spans = spans.settle(record.text, parse_spans(given, changes), changes, strict=True)
        for span in (span for span in given if isinstance(span.get("text"), str)):
            found = record.text[int(span["start"]) : int(span["end"])]
            if found.split() != span["text"].split():
                problem = f"The span {span['start']}-{span['end']} covers {shown(found)} but says {shown(span['text'])}"
                raise changes.error(f"{problem}. Correct its offsets, or remove its text field.")
    if source.get("token_offsets") is not None:
        _take_tokens(record, source, changes)
    return finish(record, source, used, changes)


def finish(record: Record, source: Mapping[str, Any], used: set[str], changes: Changes) -> Record:
    """Add `review`, `origin` and the fields not yet `used`, which mean the same in every JSON format."""
    review, origin = source.get("review"), source.get("origin")
    # Raw text may well come with a review or an origin of another kind.
    if "review" not in used and (review is None or isinstance(review, list) or "spans" in source):
        used.add("review")
        if review is not None and (record.spans is not None or source.get("skip") is True):
            record.review = _ranges(review, len(record.text), changes)
    if "origin" not in used and (origin is None or origin in ORIGINS or source.get("spans") is not None):
        used.add("origin")
        if origin is not None and record.spans is not None:
            record.origin = _origin(origin, changes)
    if "spans" not in source:  # The other formats have one origin for the record and its spans.
        record.credited_to(record.origin)
    record.meta = fields.passed_through(source, used, changes)
    return record


def parse_spans(given: object, changes: Changes) -> Iterator[Span]:
    if not isinstance(given, list):
        raise changes.error(f"spans must be a list, not {shown(given)}.")
    for span in given:
        if not isinstance(span, dict):
            raise changes.error(f'A span looks like {{"start": 0, "end": 4, "label": "PER"}}, not {shown(span)}.')
        start, end = spans.offset(span.get("start"), changes), spans.offset(span.get("end"), changes)
        made = Span(start, end, spans.label(span.get("label"), changes))
        if len(span) > 3:
            made.score = spans.score(span.get("score"))
            made.origin = _origin(span.get("origin") or "person", changes)
            made.id = None if span.get("id") is None else str(span["id"])
            if not _SPAN_FIELDS.issuperset(span):
                changes.note("Spans whose extra fields were not kept")
        yield made


def _origin(value: Any, changes: Changes) -> Origin:
    if value not in ORIGINS:
        raise changes.error(f"origin must be person, term or model, not {shown(value)}. Correct or rename the field.")
    return value


def _ranges(given: object, length: int, changes: Changes) -> list[Range]:
    if not isinstance(given, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in given):
        raise changes.error(f"review must be a list of [start, end] pairs, not {shown(given)}. Correct or rename it.")
    ranges = [(spans.offset(start, changes), spans.offset(end, changes)) for start, end in given]
    for start, end in ranges:
        if not 0 <= start <= end <= length:
            raise changes.error(f"The review range {start}-{end} does not fit the text, which has {length} characters.")
    return merged(ranges)


def _take_tokens(record: Record, source: Mapping[str, Any], changes: Changes) -> None:
    try:
        tokens = np.array(source["token_offsets"], np.int32).reshape(len(source["token_offsets"]), 2)
        steps = np.diff(tokens.ravel().astype(np.int64), prepend=0, append=len(record.text))
        sound = steps.min() >= 0 and steps[1::2].all()
    except (ValueError, TypeError, OverflowError):
        sound = False
    if not sound:
        raise changes.error("token_offsets must be [start, end] pairs, in order and inside the text. Remove the field.")
    record.tokens = tokens
    record.sentence_ends = sentence_ends(source.get("sentence_ends"), len(tokens), changes)


def sentence_ends(given: object, token_count: int, changes: Changes) -> np.ndarray | None:
    if given is None or not token_count:
        return None
    whole = isinstance(given, list) and all(type(end) is int and end > 0 for end in given)
    if not isinstance(given, list) or not whole or given != sorted(set(given)) or given[-1:] != [token_count]:
        raise changes.error("sentence_ends must be rising token counts that end with the total. Remove the field.")
    return np.array(given, np.int64)


def write_lines(values: Iterable[Any], file: IO[bytes]) -> None:
    file.writelines(jsontext.dumps(value) + b"\n" for value in values)


def write_array(values: Iterable[Any], file: IO[bytes]) -> None:
    file.write(b"[")
    for index, value in enumerate(values):
        file.write((b",\n" if index else b"\n") + jsontext.dumps(value))
    file.write(b"\n]\n")
