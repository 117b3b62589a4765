"""Faults run in processes forked from one warm helper, `faulty.py`: pytest's own threads make it unsafe to fork."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from fewtag import FewtagError, Project, Span
from fewtag.project.store import schema

HERE = Path(__file__).parent


@pytest.mark.skipif(sys.platform == "win32", reason="Needs fork.")
@pytest.mark.parametrize("fault", ["kills", "storage"])
def test_no_acknowledged_answer_is_lost(fault):
    result = subprocess.run([sys.executable, HERE / "faulty.py", fault], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "survived\n"), result.stderr


def test_an_answer_is_synced_even_after_a_write_that_need_not_be(project):
    project.next_questions()
    project.answers.add(1, [(0, 9)], [])
    settings = [project._store.value(f"PRAGMA {name}") for name in ("journal_mode", "synchronous", "fullfsync")]
    assert settings == ["wal", 2, 1]


def test_a_full_database_and_an_interrupt_store_nothing(project):
    def interrupted():
        yield from ({"text": f"Text {number}."} for number in range(5000))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        project.add(interrupted())
    project._store.rows("PRAGMA max_page_count = 1")
    with pytest.raises(FewtagError, match="disk is full"):
        project.add({"text": "word " * 50_000})
    assert project.status().documents == 4


@pytest.mark.parametrize("kept", [0, 50, 8192])
def test_a_cut_off_database_is_named(project, kept):
    project.close()
    file = project.path / "project.db"
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(FewtagError, match="Restore it from a backup"):
        Project.open(project.path).status()


@pytest.fixture
def first_format(tmp_path):
    with closing(sqlite3.connect(tmp_path / "project.db")) as connection:
        connection.executescript((HERE / "format-1.sql").read_text())
    return tmp_path


def test_the_first_format_still_opens(first_format):
    with Project.open(first_format) as project:
        first = next(project.exports.training_records())
        assert (first.spans, first.review) == ([Span(0, 4, "PER"), Span(10, 18, "PLACE")], [(0, 18)])
        assert (project.status().skipped, project.status().test_labelled) == (1, 1)
        assert [term.text for term in project.terms.lexicon().terms] == ["Tarnwick", "Saltby"]
        assert project.questions.ranges(10)
        assert [(each.documents, each.terms) for each in project.uploads()] == [(0, 1), (4, 0)]
        [note] = project.sample.evaluation().notes
        assert "1 of the 1 scored documents came in a file" in note
        assert project.remove(documents=[4], labels=["PER"]).spans == 2


def test_an_upgrade_brings_back_no_term_that_a_decision_took_off_the_list(first_format):
    with closing(sqlite3.connect(first_format / "project.db")) as connection, connection:
        connection.execute("INSERT INTO actions VALUES (99, 'term decision', 'owner', 0, NULL, NULL)")
        connection.execute("INSERT INTO terms VALUES (NULL, 99, 'tarnwick', 2, NULL, 0, 0, 0)")
    with Project.open(first_format) as project:
        assert not project.terms.listed("Tarnwick")
        project.undo(99)
        project.decide_term("Tarnwick", "PLACE", struck=[(1, 10, 18)])
        assert project.terms.listed("Tarnwick")


def test_a_read_only_project_of_the_first_format_opens_and_stays_as_it_is(first_format, monkeypatch):
    before = (first_format / "project.db").read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: not Path(path).is_relative_to(first_format))
    with Project.open(first_format) as project:
        assert project.status().answers == 2 and project.questions.ranges(10)
    assert [file.read_bytes() for file in first_format.iterdir()] == [before]


def test_a_migration_happens_whole_or_not_at_all_and_a_newer_format_is_refused(first_format, monkeypatch):
    released, change = schema.MIGRATIONS, "ALTER TABLE people ADD COLUMN colour TEXT;\n"
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, change + "SELECT missing FROM people;\n"])
    with pytest.raises(sqlite3.OperationalError):
        Project.open(first_format)
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, change])
    with Project.open(first_format) as project:
        assert project._store.rows("SELECT DISTINCT colour FROM people") == [(None,)]
        assert project.status().answers == 2
    monkeypatch.undo()
    with pytest.raises(FewtagError, match="newer fewtag"):
        Project.open(first_format)
