"""spaCy's DocBin, through spaCy itself."""

import json
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np

from fewtag.changes import Changes
from fewtag.errors import import_extra
from fewtag.formats import jsonl, jsontext, limits, schemes, spans, tokenised
from fewtag.formats.streams import Stream, library_errors
from fewtag.text.judgement import keys_of
from fewtag.text.records import Record, Span

_OWN_DATA = "fewtag"
_ATTRIBUTES = ["ORTH", "ENT_IOB", "ENT_TYPE", "ENT_KB_ID", "SENT_START"]


def recognises(head: bytes) -> bool:
    try:
        return b"version" in zlib.decompressobj().decompress(head[:2000], 64)
    except zlib.error:
        return False


def read(stream: Stream, changes: Changes) -> Iterator[Record]:
    spacy = import_extra("spacy", "spacy")
    changes.unit = "document"
    with stream.seekable() as file:
        data = file.read()
    with library_errors(stream.name, "spaCy DocBin"):
        unpacker, size = zlib.decompressobj(), 0
        while chunk := unpacker.decompress(unpacker.unconsumed_tail if size else data, 1 << 24):
            if limits.too_packed(size := size + len(chunk), len(data)):
                raise changes.error(limits.TOO_PACKED)
        docs = spacy.tokens.DocBin(store_user_data=True).from_bytes(data).get_docs(spacy.vocab.Vocab())
        yield from (_record(doc, changes) for changes.position, doc in enumerate(docs, 1))


def _record(doc: Any, changes: Changes) -> Record:
    text, own = doc.text, doc.user_data.get(_OWN_DATA)
    words = [token for token in doc if token.text.strip()]
    record = Record(text)
    record.tokens = np.array([(word.idx, word.idx + len(word)) for word in words], np.int32).reshape(-1, 2)
    if words and doc.has_annotation("SENT_START"):
        firsts = [sentence.start_char for sentence in doc.sents]
        record.sentence_ends = np.setdiff1d([*np.searchsorted(record.tokens[:, 0], firsts), len(words)], [0])
    grouped = _grouped(doc.spans)
    if any(word.ent_iob for word in words):
        found = [Span(each.start_char, each.end_char, each.label_, id=each.kb_id_ or None) for each in doc.ents]
        record.spans = spans.settle(text, [span for span in found if span.label], changes)
        if unknown := [(word.idx, word.idx + len(word)) for word in words if not word.ent_iob]:
            record.review = schemes.judged_around(unknown, len(text))
    if grouped and not record.spans and not own:
        changes.note("Documents whose span groups were read, as they have no entities")
        found = [Span(each.start_char, each.end_char, each.label_ or schemes.UNNAMED) for each in grouped]
        record.spans, record.review = spans.settle(text, found, changes), None
    elif grouped:
        changes.note("Documents whose span groups were left out in favour of their entities")
    if isinstance(own, str):
        _restore(record, jsonl.from_dict({**json.loads(own), "text": text}))
    return record


def _grouped(groups: Any) -> list[Any]:
    """Return the spans of all groups but those in which spaCy keeps the spans that are known to be wrong."""
    return [span for key, own in groups.items() if "incorrect" not in key and isinstance(own, Iterable) for span in own]


def from_json(doc: dict[str, Any]) -> dict[str, Any]:
    """Return the output of `Doc.to_json` as a text with `entities`."""
    entities = doc.get("ents") or _grouped(doc.get("spans") or {})
    rest = {name: value for name, value in doc.items() if name not in ("ents", "spans", "sents", "tokens")}
    return rest | ({"entities": entities, "judged": True} if entities or "ents" in doc else {})


def _restore(record: Record, written: Record) -> None:
    """Scores, origins and exact ranges hold only while nobody has changed the entities."""
    record.meta, record.origin = written.meta, written.origin
    unchanged = keys_of(record.spans or ()) == keys_of(written.spans or ())
    if unchanged and (written.spans is not None or record.spans is None):
        record.spans, record.review = written.spans, written.review


def write(records: Iterable[Record], file: IO[bytes], changes: Changes) -> None:
    spacy = import_extra("spacy", "spacy")
    vocabulary, docs = spacy.vocab.Vocab(), spacy.tokens.DocBin(_ATTRIBUTES, store_user_data=True)
    for each in tokenised.documents(records, changes):
        docs.add(_doc(each, spacy, vocabulary))
    file.write(docs.to_bytes())


def _doc(each: tokenised.Tokenised, spacy: Any, vocabulary: Any) -> Any:
    """spaCy keeps one space after a token, and makes a token of any other white space."""
    record, tags, sentence_firsts = each.record, each.tags(), {0, *each.sentence_ends}
    judged = record.judged()
    judged_starts = [start for start, _ in judged]
    words, spaces, entities, starts = [], [], [], []

    def add(start: int, end: int, stop: int, tag: str, opens: bool) -> int:
        index = bisect_right(judged_starts, start)
        known = tag != "O" or (index > 0 and end <= judged[index - 1][1])
        words.append(record.text[start:end])
        spaces.append(end < stop and record.text[end] == " ")
        entities.append(tag if known else "")
        starts.append(opens)
        return end + spaces[-1]

    at = 0
    for index, (start, end) in enumerate(each.offsets):
        if at < start:
            add(at, start, start, tags[index] if tags[index][0] == "I" else "O", not words)
        following = each.offsets[index + 1][0] if index + 1 < len(tags) else len(record.text)
        at = add(start, end, following, tags[index], not words or (index > 0 and index in sentence_firsts))
    if at < len(record.text):
        add(at, len(record.text), 0, "O", not words)
    doc = spacy.tokens.Doc(vocabulary, words, spaces, sent_starts=starts, ents=[tag or None for tag in entities])
    own = jsonl.to_dict(Record("", record.spans, record.review, record.origin, record.meta))
    doc.user_data[_OWN_DATA] = jsontext.dumps(own).decode()
    return doc
