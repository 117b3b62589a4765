import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fewtag import Span
from fewtag.server.trainer import BackgroundTrainer

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Uses signals.")


def wait_until(condition):
    deadline = time.monotonic() + 1800  # This only ends a hang. The workers give way to everything else.
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_it_follows_the_answers_and_outlives_its_worker(project):
    with BackgroundTrainer(project.path) as trainer:
        wait_until(lambda: trainer.status().state == "idle")
        assert project.next_questions() and not project.model().draft
        pid = trainer._workers[-1].process.pid
        assert 0 < os.getpriority(os.PRIO_PROCESS, pid) - os.getpriority(os.PRIO_PROCESS, 0) <= 3
        if sys.platform == "linux":  # On Windows, a pipe left there would hang the import of NumPy.
            assert Path(f"/proc/{pid}/fd/0").readlink() == Path(os.devnull)
        os.kill(pid, signal.SIGKILL)
        project.answers.add(1, [(0, 9)], [Span(0, 9, "PER")])
        trainer.wake()
        wait_until(lambda: trainer.status().state == "idle")
        pids = [worker.process.pid for worker in trainer._workers]
        assert pid not in pids and project.model().revision == project.revision
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_questions_come_from_the_draft_when_the_encoder_fails(project, tmp_path):
    (tmp_path / "empty").mkdir()
    project.configure(encoder=str(tmp_path / "empty"))
    with BackgroundTrainer(project.path) as trainer:
        wait_until(lambda: trainer.status().state == "failed" and trainer.status().draft)
        wait_until(lambda: "empty" in (trainer.status().error or ""))
        assert project.next_questions()


def test_a_worker_ends_when_its_server_is_gone(make):
    command = [sys.executable, "-m", "fewtag.server.training_worker", make(labels=()).path, "real"]
    assert subprocess.run(command, input=b"", capture_output=True).returncode == 0
