"""The questions that wait, and who holds which."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

import orjson

from fewtag.project.store.database import Database, as_json
from fewtag.project.store.labels import Labels
from fewtag.text.pieces import Place
from fewtag.text.records import Span

ASSIGNMENT_SECONDS = 15 * 60

Question = tuple[Place, list[Span]]
"""A question is a place, and the spans that are suggested for it."""

_OWN = "action IS NULL AND person = ? AND test = ?"


@dataclass(slots=True)
class TermProposal:
    """The model wants to add this string to the term list. The `places` are a few of its occurrences."""

    text: str
    label: str
    score: float
    count: int
    places: list[Place]


@dataclass
class QueueTable:
    database: Database

    def waiting(self) -> list[tuple[int, Place, str, bool]]:
        """Return each question's id, place, packed spans and whether it wants a second opinion. Those come first."""
        rows = self.database.rows("SELECT * FROM queue ORDER BY second_opinion DESC, id")
        return [(row[0], row[1:4], row[4], bool(row[5])) for row in rows]

    def count(self) -> int:
        return self.database.value(
            "SELECT count(*) FROM queue WHERE NOT second_opinion AND NOT EXISTS (SELECT 1 FROM assignments AS given"
            " WHERE action IS NULL AND given.document = queue.document AND given.start = queue.start)"
        )

    def refill(self, questions: Iterable[Question]) -> None:
        labels = Labels(self.database)
        self.database.run("DELETE FROM queue WHERE NOT second_opinion")
        rows = [(*place, labels.pack(spans)) for place, spans in questions]
        self.database.run_many("INSERT INTO queue (document, start, stop, spans) VALUES (?, ?, ?, ?)", rows)

    def drop(self, question: int) -> None:
        self.database.run("DELETE FROM queue WHERE id = ?", question)

    def want_second_opinion(self, question: int) -> None:
        self.database.run("UPDATE queue SET second_opinion = 1 WHERE id = ?", question)

    def wants_second_opinion(self, place: Place) -> bool:
        wanted = "SELECT 1 FROM queue WHERE second_opinion AND (document, start, stop) = (?, ?, ?)"
        return bool(self.database.value(wanted, *place))

    def renew(self, person: str, test: bool) -> list[Question]:
        """End the assignments that have run out, extend this person's, and return those, oldest first."""
        now, labels = time.time(), Labels(self.database)
        self.database.run("DELETE FROM assignments WHERE action IS NULL AND expires <= ?", now)
        self.database.run(f"UPDATE assignments SET expires = ? WHERE {_OWN}", now + ASSIGNMENT_SECONDS, person, test)
        held = f"SELECT document, start, stop, spans FROM assignments WHERE {_OWN} ORDER BY id"
        return [(row[:3], labels.unpack(row[3])) for row in self.database.rows(held, person, test)]

    def assign(self, person: str, test: bool, question: Question) -> None:
        row = (person, time.time() + ASSIGNMENT_SECONDS, test, *question[0], Labels(self.database).pack(question[1]))
        self.database.run("INSERT INTO assignments VALUES (NULL, ?, ?, NULL, ?, ?, ?, ?, ?)", *row)

    def release(self, person: str) -> None:
        self.database.run("DELETE FROM assignments WHERE person = ? AND action IS NULL", person)

    def assigned(self) -> list[Place]:
        held = "SELECT document, start, stop FROM assignments WHERE action IS NULL AND expires > ?"
        return self.database.rows(held, time.time())

    def holders(self, place: Place) -> set[str]:
        held = "SELECT person FROM assignments WHERE action IS NULL AND document = ?1 AND start < ?3 AND stop > ?2"
        return set(self.database.column(held, *place))

    def proposals(self) -> list[TermProposal]:
        labels = Labels(self.database)
        rows = self.database.rows("SELECT text, label, score, count, places FROM term_queue ORDER BY id")
        return [
            TermProposal(text, labels.name_of(label), score, count, list(map(tuple, orjson.loads(places))))
            for text, label, score, count, places in rows
        ]

    def propose(self, proposals: Iterable[TermProposal]) -> None:
        labels = Labels(self.database)
        self.database.clear("term_queue")
        rows = [(p.text, labels.id_of(p.label), p.score, p.count, as_json(p.places)) for p in proposals]
        self.database.run_many("INSERT INTO term_queue VALUES (NULL, ?, ?, ?, ?, ?)", rows)
