"""The process behind `BackgroundTrainer`. It reports in lines of JSON, and ends when its standard input closes."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from fewtag import progress
from fewtag.errors import FewtagError

_NICENESS = {"draft": 1, "real": 3}
"""The page comes first, then the draft. At 3 a worker still gets half as much of a core as another busy program."""
_SECONDS_BETWEEN_POLLS = 0.5
_SECONDS_BETWEEN_REPORTS = 0.2
_SECONDS_BEFORE_RETRYING = 20


class _Outdated(Exception):
    """Something has been removed from the project, so the work in hand is of no use."""


class _Reporter:
    def __init__(self, channel: TextIO) -> None:
        self._channel = channel
        self._tasks: list[dict[str, object]] = [{}]
        self.outdated: Callable[[], bool] = lambda: False

    def send(self, report: dict[str, object]) -> None:
        print(json.dumps(report), file=self._channel, flush=True)

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        report: dict[str, object] = {"task": description, "fraction": 0.0 if total else None}
        done, sent = 0.0, time.monotonic()

        def advance(amount: float) -> None:
            nonlocal done, sent
            done += amount
            if total and time.monotonic() - sent > _SECONDS_BETWEEN_REPORTS:
                report["fraction"], sent = min(done / total, 1.0), time.monotonic()
                self.send(report)
                if self.outdated():
                    raise _Outdated

        self._tasks.append(report)
        self.send(report)
        try:
            yield advance
        finally:
            self._tasks.pop()
            self.send(self._tasks[-1])


def _listen(pipe: int, woken: threading.Event) -> None:
    while os.read(pipe, 4096):
        woken.set()
    os._exit(0)  # The server has gone, perhaps by kill -9.


def main(path: str, role: str) -> None:
    # Threads inherit the priority, so it is lowered before any library starts one.
    if sys.platform != "win32":
        os.nice(_NICENESS[role])
    reporter = _Reporter(os.fdopen(os.dup(sys.stdout.fileno()), "w"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # On Windows, loading NumPy or torch probes standard input, and hangs while a thread is blocked on reading it.
    pipe, woken = os.dup(sys.stdin.fileno()), threading.Event()
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    threading.Thread(target=_listen, args=[pipe, woken], daemon=True).start()

    from fewtag.project import Project

    project, draft = Project.open(path), role == "draft"
    reporter.outdated = lambda: project.removals != removals
    reporter.send({})
    while True:
        woken.clear()
        try:
            removals = project.removals
            if project.models.needs_training(draft):
                with progress.shown_by(reporter.task), reporter.task("Training", None):
                    project.models.train(draft)
            woken.wait(_SECONDS_BETWEEN_POLLS)
        except _Outdated:
            continue
        except (FewtagError, OSError) as error:
            reporter.send({"error": str(error)})
            time.sleep(_SECONDS_BEFORE_RETRYING)
            reporter.send({})


if __name__ == "__main__":
    main(*sys.argv[1:])
