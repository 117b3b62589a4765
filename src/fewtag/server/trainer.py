"""Keeps a project's model and questions fresh, in worker processes that are restarted if they die."""

from __future__ import annotations

import json
import logging
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from fewtag.project import Project

logger = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 60.0


@dataclass(frozen=True, slots=True)
class TrainerStatus:
    state: Literal["idle", "training", "failed"]
    task: str | None
    """This says what the worker is doing, such as encoding the text."""
    fraction: float | None
    """This says how much of that is done, if that is known."""
    error: str | None
    version: int | None
    """This is the version of the published model."""
    draft: bool
    """The published model is the quick sparse one."""


class BackgroundTrainer:
    """Two workers share the job. One drafts a sparse model on a small sample, so that questions come in seconds; the
    other trains the real model, however long its encoder takes. Both notice changes made by any process.
    """

    def __init__(self, project_path: str | Path) -> None:
        self._project = Project.open(project_path)
        self._workers: list[_Worker] = []

    def start(self) -> None:
        if not self._workers:
            self._workers = [_Worker(self._project.path, role) for role in ("draft", "real")]

    def stop(self) -> None:
        """Kill the workers. A model that is half trained or half saved is simply never published."""
        workers, self._workers = self._workers, []
        for worker in workers:
            worker.stop()
        self._project.close()

    def wake(self) -> None:
        """Look for changes now, and not at the next poll. This never blocks."""
        for worker in self._workers:
            worker.wake()

    def status(self) -> TrainerStatus:
        workers, model = self._workers, self._project.model()
        reports = [worker.report for worker in reversed(workers)]
        error = next((report["error"] for report in reports if report.get("error")), None)
        busy = next((report for report in reports if report.get("task")), {})
        behind = workers and self._project.models.needs_training()
        return TrainerStatus(
            "failed" if error else "training" if busy or behind else "idle",
            busy.get("task"),
            busy.get("fraction"),
            error,
            model.version if model else None,
            bool(model and model.draft),
        )

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


class _Worker:
    """A worker is a fresh interpreter, since neither Numba's threads nor SQLite's connections survive a fork."""

    def __init__(self, project_path: Path, role: str) -> None:
        self._command = [sys.executable, "-P", "-m", "fewtag.server.training_worker", str(project_path), role]
        self._stopped = threading.Event()
        self._starting = threading.Lock()
        self.report: dict[str, Any] = {}
        self.process = self._launch()
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        with suppress(OSError, ValueError):  # It has died, and its successor will look anyway.
            assert self.process.stdin
            self.process.stdin.write(b"\n")

    def stop(self) -> None:
        with self._starting:
            self._stopped.set()
            self.process.kill()
        self._thread.join()

    def _launch(self) -> subprocess.Popen[bytes]:
        # In a group of its own, Ctrl-C reaches only the server.
        apart: dict[str, Any] = {"process_group": 0}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
        return subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, **apart)

    def _supervise(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            born = time.monotonic()
            with self.process as process:
                for line in process.stdout or ():
                    with suppress(ValueError):
                        self.report = json.loads(line)
            if self._stopped.is_set():
                return
            self.report = {"error": f"Training stopped unexpectedly (exit code {process.returncode}). Restarting it."}
            logger.warning(self.report["error"])
            pause = _FIRST_PAUSE if time.monotonic() - born > _LONGEST_PAUSE else min(2 * pause, _LONGEST_PAUSE)
            self._stopped.wait(pause)
            with self._starting:
                if self._stopped.is_set():
                    return
                self.process = self._launch()
