"""Deleting rows for good, with whatever refers to them."""

import json
import time
from collections.abc import Iterable

from fewtag.project.store.database import GIVEN, Database, as_json, unused_id


def begin(database: Database) -> None:
    """Note the ids that were in use, and drop all that models made of the old contents."""
    for table in ("documents", "answers"):
        database.set(f"last_of_{table}", database.value(f"SELECT {unused_id(table)} - 1"))
    database.clear("queue", "assignments", "term_queue", "doubts", "models", "curve", "trained")
    database.set("removals", database.get("removals") + 1)


def documents(database: Database, ids: Iterable[int]) -> None:
    given = as_json(list(ids))
    database.run(f"DELETE FROM test_sample WHERE passage IN (SELECT id FROM passages WHERE document IN {GIVEN})", given)
    database.run(f"DELETE FROM answers WHERE document IN {GIVEN}", given)
    database.run(f"DELETE FROM passages WHERE document IN {GIVEN}", given)
    database.run(f"DELETE FROM documents WHERE id IN {GIVEN}", given)


def uploads(database: Database, ids: Iterable[int]) -> None:
    """Delete the uploads' terms, and the answers that came with them."""
    given = as_json(list(ids))
    for table in ("terms", "answers"):
        database.run(f"DELETE FROM {table} WHERE action IN (SELECT id FROM actions WHERE upload IN {GIVEN})", given)


def terms(database: Database, rows: Iterable[int]) -> None:
    """Delete rows of terms, and the answers of those that are decisions."""
    given = as_json(list(rows))
    database.run(f"DELETE FROM answers WHERE action IN (SELECT action FROM terms WHERE id IN {GIVEN})", given)
    database.run(f"DELETE FROM terms WHERE id IN {GIVEN}", given)


def label(database: Database, ids: list[int]) -> None:
    """Delete the label that has these `ids`. The text under its spans stays judged, as none of the other labels."""

    def without(spans: str) -> str:
        return as_json([span for span in json.loads(spans) if span[2] not in ids])

    given = as_json(ids)
    terms(database, database.column(f"SELECT id FROM terms WHERE label IN {GIVEN}", given))
    answers = database.rows("SELECT spans, id FROM answers WHERE spans != '[]'")
    database.run_many("UPDATE answers SET spans = ? WHERE id = ?", [(without(spans), at) for spans, at in answers])
    for document, program in database.rows("SELECT id, program FROM documents WHERE program IS NOT NULL"):
        *head, spans = json.loads(program)
        database.run("UPDATE documents SET program = ? WHERE id = ?", json.dumps([*head, without(spans)]), document)
    database.run(f"DELETE FROM labels WHERE id IN {GIVEN}", given)


def emptied_actions(database: Database) -> None:
    """Mark the actions that hold nothing now as undone, and drop any key of theirs that quotes a string."""
    database.run(
        "UPDATE actions SET undone = coalesce(undone, ?), replaced_by = NULL, note = '',"
        " key = iif(key LIKE 'term question:%', NULL, key) WHERE kind != 'removal'"
        " AND id NOT IN (SELECT action FROM answers) AND id NOT IN (SELECT action FROM terms)"
        " AND id NOT IN (SELECT merged_by FROM labels WHERE merged_by IS NOT NULL)",
        time.time(),
    )
