"""Compiled kernels on disk. Each import of the sample modules stands for a new process."""

import errno
import importlib
import subprocess
import sys
from contextlib import nullcontext

import numba
import psutil
import pytest
from numba.core import caching

from fewtag import kernels, progress

HELPER = "from fewtag.kernels import inner\n@inner\ndef step(x):\n    return x + {}\n"
SAMPLE = "from fewtag.kernels import kernel\nfrom sample_helper import step\n@kernel\ndef run(x):\n    return step(x)\n"


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    (tmp_path / "sample_helper.py").write_text(HELPER.format(1))
    (tmp_path / "sample_kernel.py").write_text(SAMPLE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def run():
        """The kernel's result, and whether it came from the cache."""
        for name in "sample_helper", "sample_kernel":
            sys.modules.pop(name, None)
        kernels._fingerprint.cache_clear()
        kernel = importlib.import_module("sample_kernel").run
        return kernel(1), bool(kernel.stats.cache_hits)

    return run


def test_a_change_to_a_helper_in_another_file_is_noticed(fresh, tmp_path):
    assert [fresh(), fresh()] == [(2, False), (2, True)]
    (tmp_path / "sample_helper.py").write_text(HELPER.format(10))
    assert fresh() == (11, False)


def test_compiling_is_shown_and_loading_is_not(fresh, tmp_path):
    def display(description, total):
        shown.append(description)
        return nullcontext(lambda amount: None)

    shown = []
    (tmp_path / "sample_kernel.py").write_text(f"{SAMPLE}run.py_func.__module__ = 'fewtag.sample'\n")
    with progress.shown_by(display):
        fresh(), fresh()
    assert shown == ["Compiling"]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_cut_off_file_is_replaced(fresh, tmp_path, pattern):
    fresh()
    [path] = tmp_path.rglob(pattern)
    path.write_bytes(path.read_bytes()[:40])
    assert [fresh(), fresh()] == [(2, False), (2, True)]


@pytest.mark.parametrize(
    ("owner", "method", "code"),
    [(caching._CacheLocator, "ensure_cache_path", errno.EROFS), (caching.IndexDataCacheFile, "save", errno.ENOSPC)],
)
def test_kernels_run_where_nothing_can_be_written(fresh, monkeypatch, owner, method, code):
    def fail(*_):
        raise OSError(code, "No.")

    monkeypatch.setattr(owner, method, fail)
    assert [fresh(), fresh()] == [(2, False), (2, False)]


def test_a_first_run_starts_one_helper_and_stops_it(fresh, tmp_path, monkeypatch):
    (tmp_path / "sample_kernel.py").write_text(f"{SAMPLE}run.py_func.__module__ = 'fewtag.sample'\n")
    (tmp_path / "sample_waiting.py").write_text("import time\ntime.sleep(600)\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    before, started = set(psutil.Process().children()), []
    for _ in "first", "second":
        monkeypatch.setattr(kernels._compiling, "_announced", False)
        with kernels.compiling_ahead("sample_waiting"):
            fresh()
            started.append(len(set(psutil.Process().children()) - before))
        assert set(psutil.Process().children()) <= before
    assert started == [1, 0]


def test_the_rehearsal_compiles_what_training_and_tagging_need():
    script = """
import fewtag
from fewtag.api.example import EXAMPLE_FOLDER as folder
from fewtag.crf import lbfgs, linear, paths, sums
from fewtag.tagger import model, rehearsal
from fewtag.tagger.features import templates
kernels = lbfgs._update, linear.multiply, paths.viterbi, sums.posteriors, sums.loss, templates.token_keys
kernels += (model._recalibrate,)
rehearsal.rehearse()
rehearsed = [kernel.signatures for kernel in kernels]
fewtag.train(folder / "news.jsonl", terms=folder / "terms.csv", encoder="none").tag("Mira left Lisvarn.")
assert rehearsed == [kernel.signatures for kernel in kernels]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
