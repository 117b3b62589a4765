"""Text and term lists, grouped as they were added."""

import time
from dataclasses import dataclass

from fewtag.changes import counted
from fewtag.project.store.database import Database

_LONGEST_NAME = 200
_OWN_ACTIONS = "action IN (SELECT id FROM actions WHERE upload = uploads.id"
_DOCUMENTS = "documents WHERE upload = uploads.id"


@dataclass(slots=True)
class Upload:
    """An upload is text or a term list that was added in one step."""

    id: int
    name: str
    person: str
    time: float
    documents: int
    terms: int
    answers: int

    def __str__(self) -> str:
        return f"{self.id}: {self.name} ({counted(document=self.documents, term=self.terms, answer=self.answers)})"


@dataclass
class UploadTable:
    database: Database

    def add(self, name: str, person: str) -> int:
        readable = name[:_LONGEST_NAME].encode(errors="replace").decode()  # A file's name need not be Unicode.
        return self.database.run("INSERT INTO uploads VALUES (NULL, ?, ?, ?)", readable, person, time.time())

    def all(self) -> list[Upload]:
        """Return those of which anything stands, oldest first."""
        standing = f"WHERE {_OWN_ACTIONS} AND undone IS NULL)"
        rows = self.database.rows(
            f"SELECT *, (SELECT count(*) FROM {_DOCUMENTS}), (SELECT count(*) FROM terms {standing}),"
            f" (SELECT count(*) FROM answers {standing}) FROM uploads ORDER BY time, id"
        )
        return [Upload(*row) for row in rows if any(row[-3:])]

    def forget_files(self, files: set[str]) -> None:
        """Take these out of the uploads' names, which list their files. A file's name may be personal too."""
        for number, name in self.database.rows("SELECT id, name FROM uploads"):
            others = ", ".join(file for file in name.split(", ") if file not in files) if name not in files else ""
            self.database.run("UPDATE uploads SET name = ? WHERE id = ?", others or "text", number)

    def drop_empty(self) -> None:
        held = (_DOCUMENTS, f"terms WHERE {_OWN_ACTIONS})", f"answers WHERE {_OWN_ACTIONS})")
        self.database.run("DELETE FROM uploads WHERE " + " AND ".join(f"NOT EXISTS (SELECT 1 FROM {x})" for x in held))
