"""A `train` that is stopped leaves the old model whole."""

import os
import subprocess
import sys

import pytest

import fewtag
from fewtag.api.example import EXAMPLE_FOLDER

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and limits on file size")

# Each fault strikes inside the real command, at a set moment.
_SIGNAL_AT = """
import os, signal
from fewtag import atomic
from fewtag.learning import training
signal.signal(signal.SIGINT, signal.default_int_handler)
{function} = lambda *arguments: os.kill(os.getpid(), {signal})
"""
_FULL_DISK = """
import resource
from fewtag.tagger import folder
def write(*arguments, real=folder.write):
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    real(*arguments)
folder.write = write
"""


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        pytest.param(_SIGNAL_AT.format(function="training.Learner.fit", signal=2), 130, "", id="Ctrl-C while learning"),
        pytest.param(_SIGNAL_AT.format(function="os.fsync", signal=2), 130, "", id="Ctrl-C while saving"),
        pytest.param(_SIGNAL_AT.format(function="atomic.sync_folder", signal=9), -9, "", id="killed while saving"),
        pytest.param(_FULL_DISK, 1, "could not be saved", id="full disk"),
    ],
)
def test_the_old_model_stays_and_the_next_run_recovers(fault, status, message, from_terms, contents, tmp_path):
    model, labelled = tmp_path / "model", EXAMPLE_FOLDER / "news-labelled.jsonl"
    from_terms("none").save(model)
    before = contents(model)
    program = f"{fault}\nfrom fewtag.cli import main\nmain()"
    command = [sys.executable, "-c", program, "train", labelled, "--encoder", "none", "-o", model]
    stopped = subprocess.run(command, capture_output=True, text=True)
    assert stopped.returncode == status, stopped.stderr
    assert message in stopped.stderr and "Traceback" not in stopped.stderr
    assert before.items() <= contents(model).items()
    assert fewtag.load(model).card["evidence"]["terms"]

    fewtag.train(labelled, model, encoder="none")
    assert fewtag.load(model).card["evidence"]["judged_tokens"]
    assert len(contents(model)) == len(before)
    assert not list(tmp_path.rglob("*.partial.*"))
