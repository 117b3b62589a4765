"""Documents, kept as passages so that a part of a long one can be read, sampled or set aside alone."""

import functools
import itertools
import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewtag.errors import FewtagError
from fewtag.project.store.database import GIVEN, Database, as_json, unused_id
from fewtag.project.store.labels import Labels
from fewtag.text.judgement import Judgement
from fewtag.text.pieces import Piece, digest, part_of, passage_digest
from fewtag.text.records import Record
from fewtag.text.tokenize import count_words

PASSAGE_CHARACTERS = 10_000
_BREAKS = ("\n\n", "\n\r\n", ".\n", ".\r\n", "。", ". ", "\n", " ")
_INT32 = np.dtype("<i4")


def outside_id(record: Record) -> str | None:
    return None if record.meta.get("id") is None else str(record.meta["id"])


def passages_at(document: str, start: str, end: str) -> str:
    """Write the condition, given these SQL expressions, that a row named `passage` reaches into a range."""
    first = f"SELECT max(start) FROM passages WHERE document = {document} AND start <= {start}"
    return f"passage.document = {document} AND passage.start >= ({first}) AND passage.start < {end}"


@dataclass
class DocumentTable:
    database: Database

    def insert(self, record: Record, seed: int, upload: int | None = None) -> int:
        """Store the text, its tokens, its metadata and any spans of a program's, and return the document's id."""
        row = (len(record.text), digest(record.text), outside_id(record), json.dumps(record.meta, default=str))
        insert = f"INSERT INTO documents VALUES ({unused_id('documents')}, ?, ?, ?, ?, ?, ?)"
        document = self.database.run(insert, *row, self._program(record), upload)
        for start, stop in itertools.pairwise(_cuts(record)):
            text = (part := part_of(record, start, stop)).text
            given = map(_packed, (part.tokens, part.sentence_ends))
            lot = int.from_bytes(digest(f"{seed} {document} {start}")[:7])
            self.database.run(
                "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                # Copies that differ only in spacing or capitals share a digest, and so stay out of training together.
                *(document, start, stop, count_words(text), lot, passage_digest(text), text, *given),
            )
        return document

    def set_program(self, document: int, record: Record) -> bool:
        """Give a document the spans that a program put on this copy of it, and say whether that changed anything."""
        if (program := self._program(record)) is None or program == self._field("program", document):
            return False
        self.database.run("UPDATE documents SET program = ? WHERE id = ?", program, document)
        return True

    def length(self, document: int) -> int:
        return self._field("length", document)

    def meta(self, document: int) -> dict[str, Any]:
        return json.loads(self._field("meta", document))

    def text(self, document: int, start: int, end: int) -> str:
        reaching = f"SELECT start, text FROM passages AS passage WHERE {passages_at('?1', '?2', '?3')} ORDER BY start"
        rows = self.database.rows(reaching, document, start, end)
        return "".join(text for _, text in rows)[start - rows[0][0] : end - rows[0][0]] if rows else ""

    def counts(self) -> tuple[int, int]:
        """Count the documents and their words."""
        return self.database.rows("SELECT (SELECT count(*) FROM documents), coalesce(sum(words), 0) FROM passages")[0]

    def has_training_text(self) -> bool:
        return bool(self.database.value("SELECT 1 FROM training_passages WHERE words > 0 LIMIT 1"))

    def training_sizes(self) -> dict[int, int]:
        """Map the id of each passage outside the test sample to its number of words, in a seeded random order."""
        return dict(self.database.rows("SELECT id, words FROM training_passages ORDER BY lot"))

    def imported_whole(self) -> list[int]:
        """Return the passages of the documents that came fully labelled."""
        return self.database.column(
            "SELECT passages.id FROM standing_answers JOIN documents ON documents.id = document JOIN passages"
            " USING (document) WHERE kind = 'import' AND ranges = json_array(json_array(0, length))"
        )

    def texts(self, test: bool = False) -> Iterator[tuple[int, str]]:
        """Yield the id and text of each passage outside the test sample, or with `test` of each in it."""
        table = "passages JOIN test_sample ON id = passage" if test else "training_passages"
        return self.database.stream(f"SELECT id, text FROM {table} ORDER BY id")

    def passages_of(self, documents: Iterable[int]) -> list[int]:
        return self.database.column(f"SELECT id FROM passages WHERE document IN {GIVEN}", as_json(list(documents)))

    def names(self, upload: int | None = None) -> dict[int, str | None]:
        """Map each document, or each of one upload, to its `id` field."""
        named = "SELECT id, outside_id FROM documents WHERE ?1 IS NULL OR upload = ?1 ORDER BY id"
        return dict(self.database.rows(named, upload))

    def pieces(self, passages: Iterable[int], join: bool = False) -> Iterator[Piece]:
        """Yield these passages in the project's order. With `join`, neighbours in one document make one piece."""
        rows = self.database.stream(
            "SELECT passages.id, document, start, text, tokens, sentence_ends, meta, program IS NOT NULL"
            " OR EXISTS (SELECT 1 FROM all_answers WHERE document = documents.id AND kind = 'model')"
            " FROM passages JOIN documents ON documents.id = document"
            f" WHERE passages.id IN {GIVEN} ORDER BY passages.id",
            as_json(list(passages)),
        )
        program_of = functools.lru_cache(1)(functools.partial(self._stored_program, Labels(self.database)))
        # Consecutive ids keep the same distance from a counter.
        runs = itertools.groupby(enumerate(rows), key=lambda pair: (pair[1][1], pair[1][0] - join * pair[0]))
        for (document, _), run in runs:
            piece = _piece(own := [row for _, row in run])
            if own[0][7]:
                _put_on(piece, program_of(document))
            yield piece

    def _field(self, name: str, document: int) -> Any:
        if not (found := self.database.column(f"SELECT {name} FROM documents WHERE id = ?", document)):
            raise FewtagError(f"Unknown document {document}. Answer questions that came from this project.")
        return found[0]

    def _program(self, record: Record) -> str | None:
        spans = [span for span in record.spans or () if span.origin != "person"]
        if record.spans is None or (record.origin == "person" and not spans):
            return None
        review = [] if record.origin == "person" else record.review
        return json.dumps([record.origin, review, Labels(self.database).pack(spans)])

    def _stored_program(self, labels: Labels, document: int) -> Record:
        """Return what programs said of a document. A language model's answers outrank the spans that it came with."""
        origin, review, spans = json.loads(self._field("program", document) or '["model", [], "[]"]')
        given = Record("", labels.unpack(spans), review and list(map(tuple, review)), origin)
        answers = "SELECT ranges, spans FROM all_answers WHERE document = ? AND kind = 'model' ORDER BY id"
        if not (rows := self.database.rows(answers, document)):
            return given
        first = Judgement.of([(0, self.length(document))] if review is None else given.judged(), given.spans or [])
        later = (Judgement(list(map(tuple, json.loads(ranges))), labels.unpack(own)) for ranges, own in rows)
        merged = Judgement.merged([first, *later])
        return Record("", merged.spans, merged.ranges, "model")


class Finder:
    """A finder deals out the copies of each text in turn. Documents stored after it was made are not among them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._newest = database.value("SELECT max(id) FROM documents")
        self._in_test = set(database.column("SELECT document FROM test_sample JOIN passages ON passages.id = passage"))
        self._copies: dict[tuple[object, ...], list[int]] = {}
        self._dealt = Counter[tuple[object, ...]]()

    def find(self, record: Record, any_id: bool = True, again: bool = True) -> int | None:
        """Find a copy with the record's `id`, or else with no id, or else with `any_id`.

        Records that judge only a part stay with the same copy. With `again`, the turn starts over after the last.
        """
        if self._newest is None:
            return None
        text, wanted = digest(record.text), outside_id(record)
        keys: list[tuple[object, ...]] = [(text,)] if wanted is None else [(text, wanted), (text, None)]
        for key in [*keys, (text,)] if any_id else keys:
            if copies := self._with(key):
                turn = self._dealt[key]
                self._dealt[key] += not again or record.review is None
                return copies[turn % len(copies)] if again or turn < len(copies) else None
        return None

    def _with(self, key: tuple[object, ...]) -> list[int]:
        if key not in self._copies:
            where = "digest = ? AND outside_id IS ?" if len(key) == 2 else "digest = ?"
            rows = self._database.column(f"SELECT id FROM documents WHERE {where} AND id <= ?", *key, self._newest)
            # The sampled copy of a test text comes first, since only its labels count for the score.
            self._copies[key] = sorted(rows, key=lambda each: (each not in self._in_test, each))
        return self._copies[key]


def _cuts(record: Record) -> list[int]:
    """Find where passages begin and the last ends: at the strongest break in the second half of each."""
    cuts = [0]
    if len(record.text) > PASSAGE_CHARACTERS and record.tokens is not None:
        starts = record.tokens[:, 0].astype(np.int64)
        given = [starts] if record.sentence_ends is None else [starts[record.sentence_ends[:-1]], starts]
    while len(record.text) - cuts[-1] > PASSAGE_CHARACTERS:
        low, high = cuts[-1] + PASSAGE_CHARACTERS // 2, cuts[-1] + PASSAGE_CHARACTERS
        if record.tokens is None:
            found = (at + len(mark) for mark in _BREAKS if (at := record.text.rfind(mark, low, high)) >= 0)
            cuts.append(next(found, high))
        else:
            later = [int(each[each.searchsorted(low)]) for each in given if len(each) and each[-1] >= low]
            if not later:
                break
            cuts.append(next((cut for cut in later if cut <= high), later[-1]))
    return [*cuts, len(record.text)]


def _packed(numbers: np.ndarray | None) -> bytes | None:
    return None if numbers is None else numbers.astype(_INT32).tobytes()


def _piece(rows: list[tuple]) -> Piece:
    """Join neighbouring passages."""
    _, document, start, _, tokens, sentence_ends, meta, _ = rows[0]
    record = Record("".join(row[3] for row in rows), meta={} if meta == "{}" else json.loads(meta))
    if tokens is not None:
        parts = [np.frombuffer(row[4], _INT32).reshape(-1, 2) + (row[2] - start) for row in rows]
        record.tokens = np.concatenate(parts)
    if sentence_ends is not None:
        firsts = zip(rows, itertools.accumulate(map(len, parts), initial=0), strict=False)
        record.sentence_ends = np.concatenate([np.frombuffer(row[5], _INT32) + first for row, first in firsts])
    return Piece(document, start, record)


def _put_on(piece: Piece, program: Record) -> None:
    record, start, end, spans = piece.record, piece.start, piece.end, program.spans or []
    record.origin, record.spans = program.origin, Judgement([(0, sys.maxsize)], spans).within(start, end).spans
    if program.review is not None:
        record.review = Judgement.of(program.review, []).within(start, end).ranges
