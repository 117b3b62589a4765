"""The rows of term lists and of people's decisions about strings, and the list that they come to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from fewtag.lexicon import NOT_ENTITY, Lexicon, Term, fold, fold_all
from fewtag.lexicon.casing import capitals_of
from fewtag.project.store.database import Database, as_json
from fewtag.project.store.labels import Labels
from fewtag.project.store.queue import TermProposal
from fewtag.project.store.sample import SampleTable
from fewtag.text.pieces import Place


@dataclass(slots=True)
class TermDecision:
    action: int
    person: str
    time: float
    text: str
    label: str
    """This is `NOT_ENTITY` if the string was rejected."""
    listed: bool
    """It joined the term list, because no occurrence was struck out."""
    held_back: bool
    """It was decided on text that is all in the test sample, and so has no effect on the list."""


class TermRow(NamedTuple):
    id: int
    action: int
    term: Term
    decided: bool
    listed: bool
    """A decision that is not listed leaves the list alone. Any other such row takes its term off the list."""
    clears: bool
    """It is a decision from format 1, which takes its string off the list in any capitals."""
    standing: bool
    places: str


def spelling(text: str) -> tuple[str, bytes]:
    """Two strings are one term if they match the same text with the same capitals. "who" is not WHO."""
    return fold(text), capitals_of(text)


def spelt_as(text: str, terms: Sequence[Term]) -> list[Term]:
    key, capitals = spelling(text)
    keys = zip(terms, fold_all([term.text for term in terms]), strict=True)
    return [term for term, own in keys if own == key and capitals_of(term.text) == capitals]


@dataclass
class TermTable:
    database: Database
    sample: SampleTable

    def rows(self) -> list[TermRow]:
        """Return every row, even if it was undone, oldest first."""
        labels = Labels(self.database)
        rows = self.database.rows(
            "SELECT terms.id, action, text, label, outside_id, regex, always, cased, kind = 'term decision', listed,"
            " clears, undone IS NULL, places FROM terms JOIN actions ON actions.id = action ORDER BY terms.id"
        )
        return [
            TermRow(row[0], row[1], Term(row[2], _name(labels, row[3]), row[4], *map(bool, row[5:8])), *row[8:])
            for row in rows
        ]

    def entries(self, before: float = float("inf")) -> dict[Term, str]:
        """Map each term to its origin, "list" or "person", as the list stood `before` an action."""
        rows = [row for row in self.rows() if row.standing and row.action < before and not self._held_back(row.places)]
        decided = {fold(row.term.text) for row in rows if row.decided}
        terms: dict[Term, str] = {}
        by_string = defaultdict[str, set[Term]](set)
        for row, key in zip(rows, fold_all([row.term.text for row in rows]), strict=True):
            alike = by_string[key] if key in decided and not row.term.regex else set()
            if row.clears:
                replaced = set(alike)
            elif row.decided:
                replaced = {each for each in alike if capitals_of(each.text) == capitals_of(row.term.text)}
                if not row.listed or any(each.label == row.term.label for each in replaced):
                    continue
            else:
                replaced = set() if row.listed else {row.term}
            for term in replaced:
                terms.pop(term, None)
            alike -= replaced
            if row.listed:
                terms[row.term] = "person" if row.decided else "list"
                alike.add(row.term)
        return terms

    def lexicon(self, before: float = float("inf")) -> Lexicon | None:
        """Return the list as people's decisions have left it, or had `before` an action; or None if it is empty."""
        return Lexicon(terms) if (terms := self.entries(before)) else None

    def undecided(self, proposals: Iterable[TermProposal]) -> list[TermProposal]:
        decided = {fold(decision.text) for decision in self.decisions()}
        return [each for each in proposals if fold(each.text) not in decided]

    def decisions(self) -> list[TermDecision]:
        """Return the latest first."""
        labels = Labels(self.database)
        rows = self.database.rows(
            "SELECT action, person, time, text, label, listed, places FROM terms JOIN actions ON actions.id = action"
            " WHERE undone IS NULL AND kind = 'term decision' ORDER BY action DESC"
        )
        return [
            TermDecision(action, person, time, text, _name(labels, label), bool(listed), self._held_back(places))
            for action, person, time, text, label, listed, places in rows
        ]

    def insert(self, action: int, terms: Iterable[Term], listed: bool = True, places: Iterable[Place] = ()) -> None:
        labels, rows, seen = Labels(self.database), [], as_json(list(places))
        for term in terms:
            label = None if term.label == NOT_ENTITY else labels.id_of(term.label)
            rows.append((action, term.text, label, term.id, term.regex, term.always, listed, term.cased, seen))
        self.database.run_many("INSERT INTO terms VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)", rows)

    def _held_back(self, places: str) -> bool:
        """A string that was decided on test text alone would carry that text's labels into the model."""
        return places != "[]" and all(self.sample.overlaps(*place) for place in orjson.loads(places))


def _name(labels: Labels, label: int | None) -> str:
    return labels.name_of(label) if label else NOT_ENTITY
