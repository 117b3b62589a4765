"""The log of what people did. Entries are appended, and undoing only marks them."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import orjson

from fewtag.changes import counted
from fewtag.project.store.database import GIVEN, Database, as_json, unused_id
from fewtag.project.store.documents import DocumentTable, passages_at
from fewtag.project.store.labels import Labels
from fewtag.project.store.people import People
from fewtag.project.store.queue import ASSIGNMENT_SECONDS
from fewtag.text.judgement import Judgement
from fewtag.text.pieces import Place
from fewtag.text.tokenize import count_words

Kind = Literal[
    "answer",
    "skip",
    "settlement",
    "import",
    "term list",
    "term decision",
    "rename",
    "merge",
    "removal",
    "model",
    "model test",
]
_ANSWERS_ONLY = ("answer", "skip", "settlement", "model test")
"""Every other kind changes the pool, the terms or the labels too."""
_SAMPLED = "(SELECT document FROM test_sample JOIN passages ON passages.id = passage)"


@dataclass(slots=True)
class Action:
    """An action is something that a person did, which `Project.undo` takes back whole."""

    id: int
    kind: Kind
    person: str
    time: float
    answers: int
    terms: int
    key: str | None
    note: str
    """For a rename, merge or removal, this says what it did."""

    def __str__(self) -> str:
        held = self.note or counted(answer=self.answers, term=self.terms)
        return f"{self.id}: {self.kind} by {self.person}, {datetime.fromtimestamp(self.time):%Y-%m-%d %H:%M} ({held})"


@dataclass(slots=True)
class Entry:
    """An entry is an answer or skip that has not been undone."""

    id: int
    action: int
    kind: Kind
    person: str
    time: float
    key: str | None
    document: int
    words: int
    skipped: bool
    judgement: Judgement
    blind: bool
    """It was given with no suggestions in sight, and so is fit to score a model on."""

    @property
    def place(self) -> Place:
        return self.document, self.judgement.ranges[0][0], self.judgement.ranges[-1][1]


@dataclass
class Log:
    database: Database
    documents: DocumentTable
    people: People

    def begin(self, kind: Kind, person: str, key: str | None = None, upload: int | None = None, note: str = "") -> int:
        """Start an action, and return its id."""
        self.people.add(person)
        self.database.touch(material=kind not in _ANSWERS_ONLY)
        row = (kind, person, time.time(), key, upload, note)
        return self.database.run("INSERT INTO actions VALUES (NULL, ?, ?, ?, ?, NULL, ?, ?, NULL)", *row)

    def append(
        self, action: int, document: int, judgement: Judgement, skipped: bool = False, blind: bool = False
    ) -> None:
        """Add an answer to an action, and close the assignments that it answers."""
        start, stop = judgement.ranges[0][0], judgement.ranges[-1][1]
        text = self.documents.text(document, start, stop)
        words = 0 if skipped else sum(count_words(text[a - start : b - start]) for a, b in judgement.ranges)
        spans = None if skipped else Labels(self.database).pack(judgement.spans)
        row = (action, document, start, stop, words, as_json(judgement.ranges), spans, blind)
        self.database.run(f"INSERT INTO answers VALUES ({unused_id('answers')}, ?, ?, ?, ?, ?, ?, ?, ?)", *row)
        self.database.run(
            "UPDATE assignments SET action = ?1 WHERE action IS NULL AND document = ?2 AND start < ?4 AND stop > ?3 AND"
            " person = (SELECT person FROM actions WHERE id = ?1) AND (NOT test OR ?5 AND start >= ?3 AND stop <= ?4)",
            *(action, document, start, stop, blind),
        )

    def replace(self, earlier: int, later: int) -> None:
        """Withdraw an action for as long as a later one stands."""
        self.database.run("UPDATE actions SET undone = ?, replaced_by = ? WHERE id = ?", time.time(), later, earlier)

    def undo(self, action: Action) -> None:
        if action.kind in ("rename", "merge"):
            Labels(self.database).undo(action.id, merged=action.kind == "merge")
        self.database.run("UPDATE actions SET undone = NULL, replaced_by = NULL WHERE replaced_by = ?", action.id)
        self.database.run("UPDATE actions SET undone = ? WHERE id = ?", time.time(), action.id)
        reopen = "UPDATE assignments SET action = NULL, expires = ? WHERE action = ?"
        self.database.run(reopen, time.time() + ASSIGNMENT_SECONDS, action.id)
        self.database.touch(material=action.kind not in _ANSWERS_ONLY)

    def actions(
        self, limit: int, action: int | None = None, key: str | None = None, person: str | None = None
    ) -> list[Action]:
        """Return the actions that stand and fit what is given, latest first."""
        given = {name: value for name, value in (("id", action), ("key", key), ("person", person)) if value is not None}
        rows = self.database.rows(
            "SELECT id, kind, person, time, (SELECT count(*) FROM answers WHERE action = actions.id),"
            " (SELECT count(*) FROM terms WHERE action = actions.id), key, note FROM actions WHERE undone IS NULL"
            f"{''.join(f' AND {name} = ?' for name in given)} ORDER BY id DESC LIMIT ?",
            *(*given.values(), limit),
        )
        return [Action(*row) for row in rows]

    def action_with(self, key: str | None) -> int | None:
        """Return the action that has this key, even if it was undone."""
        return self.database.value("SELECT id FROM actions WHERE key = ?", key)

    def keys(self, prefix: str) -> list[str]:
        standing = "SELECT key FROM actions WHERE undone IS NULL AND key >= ?1 AND key < ?1 || char(0x10FFFF)"
        return self.database.column(standing, prefix)

    def counts(self) -> tuple[int, int]:
        """Count the answers and the skips."""
        return self.database.rows("SELECT count(spans), count(*) - count(spans) FROM standing_answers")[0]

    def ids_by_document(self) -> dict[int, str]:
        return dict(self.database.rows("SELECT document, group_concat(id) FROM standing_answers GROUP BY document"))

    def entries(self, documents: Iterable[int] | None = None) -> list[Entry]:
        """Return the entries on these documents, or on all. Here and below the oldest comes first."""
        if documents is None:
            return self._entries("1")
        return self._entries(f"document IN {GIVEN}", as_json(list(documents)))

    def entries_at(self, document: int, start: int, end: int) -> list[Entry]:
        near = self._entries("document = ? AND start < ? AND stop > ?", document, end, start)
        return [entry for entry in near if entry.judgement.overlaps(start, end)]

    def entries_with(self, key: str) -> list[Entry]:
        return self._entries("key = ?", key)

    def entries_of(self, action: int) -> list[Entry]:
        return self._entries("action = ?", action)

    def entry(self, number: int) -> Entry:
        return self._entries("id = ?", number, view="all_answers")[0]

    def of_language_models(self, kind: Kind = "model") -> list[Entry]:
        """Return language models' answers, which `entries` and its like leave out."""
        return self._entries("kind = ?", kind, view="all_answers")

    def words_read(self, key: str | None = None) -> dict[str, int]:
        """Sum the words that each language model has labelled: in all, or in the action with this key."""
        read = "SELECT person, sum(words) FROM all_answers WHERE kind = 'model' AND (?1 IS NULL OR key = ?1) GROUP BY 1"
        return dict(self.database.rows(read, key))

    def forget_key(self, key: str) -> None:
        self.database.run("UPDATE actions SET key = NULL WHERE key = ?", key)

    def contested(self) -> list[Entry]:
        """Return the answers on documents that several people have judged, or that have a settlement."""
        return self._entries(
            "spans IS NOT NULL AND document IN (SELECT document FROM standing_answers GROUP BY document"
            " HAVING count(DISTINCT person) > 1 OR max(kind = 'settlement'))"
        )

    def in_training(self) -> list[tuple[int, int]]:
        """Pair each entry's id with those of the training passages that it reaches into."""
        return self.database.rows(
            "SELECT answer.id, passage.id FROM all_answers AS answer JOIN training_passages AS passage ON "
            + passages_at("answer.document", "answer.start", "answer.stop")
        )

    def effort(self, least_cost: int) -> int:
        """Sum the cost of the questions that have been dealt with."""
        total = "SELECT coalesce(sum(max(words, ?)), 0) FROM all_answers WHERE kind NOT IN ('import', 'model test')"
        return self.database.value(total, least_cost)

    def history(
        self, doubted_first: bool, person: str | None, kind: str | None, label: str | None
    ) -> list[tuple[int, int, int, int, float, str | None]]:
        """List the entries that fit and that no later one covers; with a `person`, no later one of their own.

        Each row has the id, document, start and stop, and the model's doubt and packed spans.
        """
        return self.database.rows(
            "SELECT this.id, document, start, stop, coalesce(doubt, 0.0), doubts.spans FROM all_answers AS this"
            " LEFT JOIN doubts ON answer = this.id WHERE kind != 'model test'"
            " AND (?1 IS NULL OR person = ?1) AND (?2 IS NULL OR kind = ?2)"
            " AND (?3 IS NULL OR EXISTS (SELECT 1 FROM json_each(this.spans) AS span"
            " WHERE json_extract(span.value, '$[2]') IN (SELECT value FROM json_each(?3))))"
            " AND NOT EXISTS (SELECT 1 FROM standing_answers AS later WHERE later.document = this.document"
            " AND later.start <= this.start AND later.stop >= this.stop AND (later.id > this.id OR this.kind = 'model')"
            " AND later.spans IS NOT NULL AND json_array_length(later.ranges) = 1"
            " AND (?1 IS NULL OR later.person = ?1) AND (?2 IS NULL OR later.kind = ?2)"
            f" AND (later.blind OR NOT this.blind OR this.document NOT IN {_SAMPLED}))"
            f" ORDER BY {'doubt DESC,' * doubted_first} this.id DESC",
            *(person, kind, label and as_json(Labels(self.database).ids_of(label))),
        )

    def _entries(self, where: str, *parameters: object, view: str = "standing_answers") -> list[Entry]:
        labels, found = Labels(self.database), []
        for *row, ranges, spans, blind in self.database.rows(
            "SELECT id, action, kind, person, time, key, document, words, ranges, spans, blind"
            f" FROM {view} WHERE {where} ORDER BY id",
            *parameters,
        ):
            judgement = Judgement(list(map(tuple, orjson.loads(ranges))), labels.unpack(spans or "[]"))
            row += [spans is None, judgement, bool(blind)]
            found.append(Entry(*row))
        return found


def places_of(entries: Iterable[Entry]) -> list[Place]:
    return [(entry.document, *each) for entry in entries for each in entry.judgement.ranges]


def in_force(answers: Iterable[Entry]) -> defaultdict[int, Judgement]:
    """Work out what the answers come to, for each document."""
    by_document = defaultdict(list)
    for entry in answers:
        if not entry.skipped:
            by_document[entry.document].append(entry.judgement)
    return defaultdict(Judgement, {document: Judgement.merged(own) for document, own in by_document.items()})
