"""Rows with a list of tokens: Hugging Face's, with a tag for each, and GLiNER's, with spans that count tokens."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from fewtag.changes import Changes, shown
from fewtag.formats import doccano, given_tokens, jsonl, schemes, spans, tokenised
from fewtag.text.records import Record, Span

_SURE_TOKEN_FIELDS = ("tokens", "tokenized_text", "words")
TOKEN_FIELDS = (*_SURE_TOKEN_FIELDS, "word", "token", "sentence", "text")
TAG_FIELDS = ("ner_tags", "ner_tags_str", "ner", "ner_labels", "tags", "labels", "label", "tag", "bio_tags")
_GLINER_TOKENS = 384  # It drops the rest of a longer example.


def recognises(source: Mapping[str, Any]) -> bool:
    name, tags = _token_field(source), _tag_field(source)
    # WikiANN has the names once more, as strings under `spans`.
    given = source.get("spans")
    if name is None or not (given is None or (tags and isinstance(given, list) and dict not in map(type, given))):
        return False
    if name not in _SURE_TOKEN_FIELDS:  # Without a tag for each, the strings may be sentences.
        return tags is not None and len(source[name]) == len(source[tags])
    # Beside a text, a list of tags may be topics.
    return "text" not in source or tags in (None, "ner_tags", "ner") or len(source[name]) == len(source[tags])


def _token_field(source: Mapping[str, Any]) -> str | None:
    lists = (name for name in TOKEN_FIELDS if isinstance(source.get(name), list))
    return next((name for name in lists if all(isinstance(word, str) for word in source[name])), None)


def _tag_field(source: Mapping[str, Any]) -> str | None:
    lists = (name for name in TAG_FIELDS if isinstance(source.get(name), list))
    return next((name for name in lists if name == "ner" or {list, dict}.isdisjoint(map(type, source[name][:1]))), None)


def _is_gliner(source: Mapping[str, Any]) -> bool:
    return _tag_field(source) == "ner" and all(isinstance(span, list) for span in source["ner"][:1])


def tags_of(source: Mapping[str, Any]) -> list[str]:
    name = None if _is_gliner(source) else _tag_field(source)
    return ["-100" if tag is None else str(tag).strip() for tag in source[name]] if name else []


def parse(source: Mapping[str, Any], scheme: schemes.Scheme | None, changes: Changes) -> Record:
    """With no `scheme`, the record is unlabelled."""
    token_field, tags_name = _token_field(source), _tag_field(source)
    if token_field is None:
        raise changes.error(f"tokens must be a list of strings, not {shown(source.get('tokens'))}.")
    given, used = source[token_field], {token_field, tags_name or token_field, "sentence_ends", "spans"}
    text, offsets = source.get("text"), None
    if isinstance(text, str) and (offsets := given_tokens.aligned(text, given)) is not None:
        used.add("text")
    else:
        text, offsets = given_tokens.joined([word or " " for word in given])
    record = Record(text, tokens=offsets)
    if tags_name and scheme:
        entities, unknown = _entities(source, len(given), scheme, changes)
        found = [Span(int(offsets[first, 0]), int(offsets[stop - 1, 1]), label) for first, stop, label in entities]
        if not unknown or len(unknown) < len(given):  # A test split often has -1 for every tag.
            record.spans = spans.settle(text, found, changes)
            record.review = schemes.judged_around(offsets[unknown].tolist(), len(text)) if unknown else None
    record.sentence_ends = jsonl.sentence_ends(source.get("sentence_ends") or [len(given)], len(given), changes)
    given_tokens.drop_blank_tokens(record)
    return jsonl.finish(record, source, used, changes)


def _entities(source: Mapping[str, Any], count: int, scheme: schemes.Scheme, changes: Changes) -> schemes.Entities:
    if _is_gliner(source):
        given = doccano.given_spans(source["ner"], changes)
        if not all(0 <= span.start <= span.end < count for span in given):
            raise changes.error(f"A span in ner is [first token, last token, label], and there are {count} tokens.")
        return [(span.start, span.end + 1, span.label) for span in given], []
    if len(tags := tags_of(source)) != count:
        raise changes.error(f"There are {count} tokens but {len(tags)} tags. Each token needs one tag.")
    return scheme.entities((index, index, tag) for index, tag in enumerate(tags) if tag != "O")


def to_dicts(records: Iterable[Record], changes: Changes) -> Iterator[dict[str, Any]]:
    for each in tokenised.documents(records, changes):
        record = each.record
        result = {**record.meta, "text": record.text, "tokens": each.words(), "sentence_ends": each.sentence_ends}
        yield result if record.spans is None else result | {"ner_tags": each.tags()} | jsonl.origin_field(record)


def to_gliner(records: Iterable[Record], changes: Changes) -> Iterator[dict[str, Any]]:
    """Yield an example for each labelled document, or for each sentence of a long one."""
    for each in tokenised.documents(records, changes):
        tokens, taken = each.words(), 0
        if each.record.spans is None or not tokens:
            changes.note("Unlabelled and empty documents left out, as GLiNER would learn that they have no entity")
            continue
        for start, end in pairwise([0, *(each.sentence_ends if len(tokens) > _GLINER_TOKENS else [len(tokens)])]):
            inside = each.spans[taken : (taken := bisect_left(each.spans, end, key=lambda span: span[1]))]
            ner = [[first - start, stop - 1 - start, span.label] for span, first, stop in inside]
            yield {
                **each.record.meta,
                "tokenized_text": tokens[start:end],
                "ner": ner,
                **jsonl.origin_field(each.record),
            }
