"""People and the digests of their secrets."""

import hashlib
from dataclasses import dataclass

from fewtag.project.store.database import Database
from fewtag.project.store.labels import checked_name

OWNER = "owner"
"""This person is at work when nobody is named."""


@dataclass(slots=True)
class Person:
    name: str
    invited: bool
    """They hold a secret that has not been revoked."""
    answers: int
    words: int
    last_seen: float | None


@dataclass
class People:
    database: Database

    def all(self) -> list[Person]:
        rows = self.database.rows(
            "SELECT name, secret_digest IS NOT NULL, count(spans), coalesce(sum(words), 0), max(time)"
            " FROM people LEFT JOIN standing_answers ON person = name WHERE id IS NOT NULL"
            " OR name NOT IN (SELECT person FROM actions WHERE kind IN ('model', 'model test')) GROUP BY 1 ORDER BY 1"
        )
        return [Person(name, bool(invited), *rest) for name, invited, *rest in rows]

    def add(self, name: str) -> None:
        self.database.run("INSERT OR IGNORE INTO people (name) VALUES (?)", checked_name(name, "person"))

    def set_secret(self, name: str, secret: str | None) -> None:
        self.database.run("UPDATE people SET secret_digest = ? WHERE name = ?", secret and _digest(secret), name)

    def holder_of(self, secret: str) -> str | None:
        return self.database.value("SELECT name FROM people WHERE secret_digest = ?", _digest(secret))


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()
