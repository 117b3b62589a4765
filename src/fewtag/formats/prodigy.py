"""Prodigy's JSONL."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from fewtag.changes import Changes
from fewtag.formats import fields, given_tokens, jsonl, tokenised
from fewtag.formats.offsets import Placer
from fewtag.text.records import Record

_ANSWERS = ("accept", "reject", "ignore")
_OWN = {"spans", "answer", "tokens", "_input_hash", "_task_hash", "_view_id"}
_SPAN_FIELDS = ("start", "end", "label", "score", "origin", "id")


def recognises(source: Mapping[str, Any]) -> bool:
    if "_input_hash" in source or "_view_id" in source or _tokens(source):
        return True
    return source.get("answer") in _ANSWERS and source.get("origin") not in jsonl.ORIGINS


def _tokens(source: Mapping[str, Any]) -> list[dict[str, Any]]:
    tokens = source.get("tokens")
    sound = isinstance(tokens, list) and all(isinstance(token, dict) and "start" in token for token in tokens)
    return tokens if sound else []  # type: ignore[return-value]


def parse(source: Mapping[str, Any], text_field: str, placer: Placer, changes: Changes) -> Record:
    record = Record(fields.text_of(source, text_field, changes))
    answer, given, tokens = source.get("answer"), source.get("spans") or [], _tokens(source)
    if not isinstance(given, list) or not all(isinstance(span, dict) for span in given):
        raise changes.error('spans must be a list of objects like {"start": 0, "end": 4, "label": "PER"}.')
    accepted = [span for span in given if span.get("answer", "accept") == "accept"]
    only_spans = _vouches_only_for_spans(source, given)
    if _is_about_classes(source):
        changes.note("Examples read as unlabelled because their answer is not about entities")
    elif answer in ("reject", "ignore"):
        changes.note("Rejected and ignored examples read as unlabelled")
    elif only_spans and not accepted:
        changes.note("Examples read as unlabelled because their answer is not about all of their entities")
    elif answer == "accept" or source.get("spans") is not None:
        located = [_located(span, tokens) for span in accepted]
        spans = list(jsonl.parse_spans([{name: span.get(name) for name in _SPAN_FIELDS} for span in located], changes))
        record.spans = placer.place(record.text, spans, [span.get("text") for span in located])
        if only_spans:
            changes.note("Yes-or-no answers that vouch only for their spans, with the rest of the text unknown")
            record.review = [(span.start, span.end) for span in record.spans]
    jsonl.finish(record, source, {text_field, *_OWN}, changes)
    if answer == "accept":
        record.origin = "person"
        if "_input_hash" in source:  # It went through Prodigy, where a person accepted any suggestions.
            for span in record.spans or ():
                span.origin, span.score = "person", None
    elif record.spans is not None and "_input_hash" in source and record.origin == "person":
        changes.note("Unanswered examples whose spans were read as a program's suggestions")
        record.credited_to("model")
    record.tokens = _offsets(record.text, tokens)
    return record


def _is_about_classes(source: Mapping[str, Any]) -> bool:
    if (view := source.get("_view_id")) not in (None, "blocks", "review"):
        return view not in ("ner", "ner_manual", "spans", "spans_manual", "relations")
    return not source.get("spans") and "tokens" not in source and not {"label", "options", "accept"}.isdisjoint(source)


def _vouches_only_for_spans(source: Mapping[str, Any], spans: list[dict[str, Any]]) -> bool:
    if source.get("_is_binary") is True or any(span.get("answer", "accept") != "accept" for span in spans):
        return True
    if "_view_id" in source:
        return source["_view_id"] in ("ner", "spans")
    # Old versions name no view, but ner.teach shows the score of the one span that it asks about.
    meta = source.get("meta")
    return len(spans) == 1 and ((isinstance(meta, dict) and "score" in meta) or "rank" in spans[0])


def _located(span: dict[str, Any], tokens: list[dict[str, Any]]) -> dict[str, Any]:
    """Fill in from the span's tokens what it leaves out. `token_end` is inclusive."""
    first, last = span.get("token_start"), span.get("token_end")
    if type(first) is not int or type(last) is not int or not 0 <= first <= last < len(tokens):
        return span
    covered = {"start": tokens[first]["start"], "end": tokens[last].get("end")}
    if all(span.get(name, at) == at for name, at in covered.items()):
        covered["text"] = tokens[first].get("text") if first == last else None
    return covered | span


def _offsets(text: str, tokens: list[dict[str, Any]]) -> np.ndarray | None:
    """Return None unless the tokens are the words of the text."""
    words = [word for token in tokens if isinstance(word := token.get("text"), str) and word.strip()]
    same = words and "".join("".join(words).split()) == "".join(text.split())
    return given_tokens.aligned(text, words) if same else None


def to_dicts(records: Iterable[Record], changes: Changes) -> Iterator[dict[str, Any]]:
    for each in tokenised.documents(records, changes):
        record, text = each.record, each.record.text
        result = {**record.meta, "text": text}
        result["tokens"] = [
            {"text": text[start:end], "start": start, "end": end, "id": index, "ws": text[end : end + 1].isspace()}
            for index, (start, end) in enumerate(each.offsets)
        ]
        if record.spans is not None:
            result["spans"] = [
                jsonl.span_dict(span) | {"token_start": first, "token_end": stop - 1}
                for span, first, stop in each.spans
            ]
            result |= {"answer": "accept"} if record.origin == "person" else {"origin": record.origin}
        yield result
