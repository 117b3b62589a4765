"""Runs projects under faults, for test_faults.py. It forks, so no database is open at that moment."""

import itertools
import os
import random
import resource
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from contextlib import closing
from pathlib import Path

# Threads do not survive a fork.
os.environ.update(NUMBA_NUM_THREADS="1", NUMBA_THREADING_LAYER="workqueue", OPENBLAS_NUM_THREADS="1")

import pytest

from fewtag import FewtagError, Project, Record, Span, load
from fewtag.learning.settings import Settings

TEXTS = [Record(f"Mira left Tarnwick on day {day}.") for day in range(20)]
BATCH = 7
NOBODY = 65534


def create(folder):
    return Project.create(
        folder, TEXTS, terms={"PER": ["Mira"], "LOC": ["Tarnwick"]}, settings=Settings(encoder="none")
    )


def fork(work, *arguments):
    if pid := os.fork():
        return pid
    try:
        work(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def finish(*pids):
    assert [os.waitpid(pid, 0)[1] for pid in pids] == [0] * len(pids)


def answer(folder, name, acknowledged, count=None):
    with Project.open(folder) as project:
        for number in itertools.islice(itertools.count(), count):
            project.answers.add(1 + number % 20, [(0, 9)], [Span(0, 4, "PER")], key=f"{name}.{number}")
            os.write(acknowledged, f"{name}.{number}\n".encode())


def add(folder, name, acknowledged):
    with Project.open(folder) as project:
        for number in itertools.count():
            project.add([Record(f"Mira {name} {number} {index}", [Span(0, 4, "PER")]) for index in range(BATCH)])


def train(folder, name, acknowledged):
    with Project.open(folder) as project:
        while True:
            project.models.train()


def start(folder, name, acknowledged):
    create(folder.with_name("new")).close()
    signal.pause()


def check(folder, acknowledgements):
    with closing(sqlite3.connect(folder / "project.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    with Project.open(folder) as project:
        keys, status = project.answers.keys(), project.status()
        assert set(acknowledgements.read_text().split()) <= set(keys)
        added = status.documents - len(TEXTS)
        assert added % BATCH == 0 and status.answers == len(keys) + added
        if model := project.model():
            assert load(model.path).labels == project.labels
        return status


def kills(root):
    chance = random.Random(0)
    with create(root / "warm") as warm:
        warm.models.train()
        began = time.monotonic()
        warm.models.train()
        training_time = time.monotonic() - began
    for group in range(4):
        folder, acknowledgements = root / str(group) / "project", root / f"{group}.txt"
        create(folder).close()
        with acknowledgements.open("ab", buffering=0) as file:
            for name, work in enumerate([answer, answer, add, train, start] * 4):
                size, pid = acknowledgements.stat().st_size, fork(work, folder, name, file.fileno())
                while work is answer and name % 2 and acknowledgements.stat().st_size == size:
                    assert os.waitpid(pid, os.WNOHANG) == (0, 0)
                    time.sleep(0.001)  # However busy the machine, half of these kills come after an answer.
                time.sleep(chance.uniform(0, min(2 * training_time, 0.4) if work is train else 0.04))
                os.kill(pid, signal.SIGKILL)
                assert os.waitpid(pid, 0)[1] == signal.SIGKILL
                check(folder, acknowledgements)
                if work is start:
                    new = folder.with_name("new")
                    with Project.open(new) if Project.is_project(new) else create(new) as project:
                        assert project.status().documents == len(TEXTS)
                    new.rename(new.with_name(f"new{name}"))
    with Project.open(folder) as project:
        assert project.tagger().tag("Mira left.").spans


def storage(root):
    folder, acknowledgements = root / "project", root / "acknowledged.txt"
    create(folder).close()
    acknowledged = os.open(acknowledgements, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    writers = [fork(answer, folder, name, acknowledged, 100) for name in "ab"]
    with Project.open(folder) as project:
        for number in range(3):
            (root / "before.txt").write_text(acknowledgements.read_text())
            project.backup(root / f"backup{number}")
            check(root / f"backup{number}", root / "before.txt")
    finish(*writers)
    assert check(folder, acknowledgements).answers == 200

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
        with pytest.raises(FewtagError, match="disk"):
            answer(folder, "full", acknowledged, 100_000)
        with pytest.raises(FewtagError, match="disk"):
            Project.create(root / "large", Record("word " * 200_000))
        assert not (root / "large").exists()

    finish(fork(fill_the_disk))
    answers = check(folder, acknowledgements).answers
    assert answers > 200

    def read_only():
        if os.getuid() == 0:
            os.setuid(NOBODY)  # Permissions do not bind root.
        with Project.open(folder) as project:
            assert project.status().answers == answers
            assert project.questions.ranges(10) == questions
            with pytest.raises(FewtagError, match="cannot be written to"):
                project.answers.add(1, [(0, 4)], [])

    with Project.open(folder) as project:
        questions = project.questions.ranges(10)
    root.chmod(0o755)
    folder.chmod(0o555)
    finish(fork(read_only))
    folder.chmod(0o755)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"kills": kills, "storage": storage}[sys.argv[1]](Path(scratch))
    print("survived")
