"""Deleting rows for good, with whatever refers to them."""

import json
import time
from collections.abc import Iterable

from fewtag.project.store.database import Database, as_json, unused_id

_GIVEN = "(SELECT value FROM json_each(?))"


def begin(database: Database) -> None:
    """Note the ids that were in use, and drop all that models made of the old contents."""
    for table in ("documents", "answers"):
        database.set(f"last_of_{table}", database.value(f"SELECT {unused_id(table)} - 1"))
    for derived in ("queue", "assignments", "term_queue", "doubts", "models", "curve", "trained"):
        database.run(f"DELETE FROM {derived}")
    database.set("removals", database.get("removals") + 1)


def documents(database: Database, ids: Iterable[int]) -> None:
    given = as_json(list(ids))
    database.run(
        f"DELETE FROM test_sample WHERE passage IN (SELECT id FROM passages WHERE document IN {_GIVEN})", given
    )
    database.run(f"DELETE FROM answers WHERE document IN {_GIVEN}", given)
    database.run(f"DELETE FROM passages WHERE document IN {_GIVEN}", given)
    database.run(f"DELETE FROM documents WHERE id IN {_GIVEN}", given)


def upload(database: Database, number: int) -> None:
    """Delete an upload's terms, and the answers that came with it."""
    for table in ("terms", "answers"):
        database.run(f"DELETE FROM {table} WHERE action IN (SELECT id FROM actions WHERE upload = ?)", number)


def terms(database: Database, rows: Iterable[int]) -> None:
    """A decision's row takes its answers with it."""
    given = as_json(list(rows))
    database.run(f"DELETE FROM answers WHERE action IN (SELECT action FROM terms WHERE id IN {_GIVEN})", given)
    database.run(f"DELETE FROM terms WHERE id IN {_GIVEN}", given)


def label(database: Database, ids: list[int]) -> None:
    """`ids` are those of one label. The text under its spans stays judged, as none of the other labels."""

    def without(spans: str) -> str:
        return as_json([span for span in json.loads(spans) if span[2] not in ids])

    given = as_json(ids)
    terms(database, database.column(f"SELECT id FROM terms WHERE label IN {_GIVEN}", given))
    answers = database.rows("SELECT spans, id FROM answers WHERE spans != '[]'")
    database.run_many("UPDATE answers SET spans = ? WHERE id = ?", [(without(spans), at) for spans, at in answers])
    for document, program in database.rows("SELECT id, program FROM documents WHERE program IS NOT NULL"):
        *head, spans = json.loads(program)
        database.run("UPDATE documents SET program = ? WHERE id = ?", json.dumps([*head, without(spans)]), document)
    database.run(f"DELETE FROM labels WHERE id IN {_GIVEN}", given)


def emptied_actions(database: Database) -> None:
    """They leave nothing to undo. The key of an answer to a question about a string quotes that string."""
    database.run(
        "UPDATE actions SET undone = coalesce(undone, ?), replaced_by = NULL, note = '',"
        " key = iif(key LIKE 'term question:%', NULL, key) WHERE kind != 'removal'"
        " AND id NOT IN (SELECT action FROM answers) AND id NOT IN (SELECT action FROM terms)"
        " AND id NOT IN (SELECT merged_by FROM labels WHERE merged_by IS NOT NULL)",
        time.time(),
    )
