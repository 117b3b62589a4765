"""The model folder under damage, crashes and company. The state is a stand-in, since the folder never looks inside."""

import itertools
import json
import multiprocessing
import os
import random
import shutil
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from fewtag import FewtagError, atomic
from fewtag.tagger import check_destination, folder, read_card, revision

resource = pytest.importorskip("resource", reason="These tests fork and kill processes.")


def save(path, number, size=1000):
    folder.write(path, ({"number": number}, {"weights": np.full(size, number)}), {"number": number})


def number_in(path):
    (config, tensors), card = folder.read(path)
    assert config["number"] == card["number"] == tensors["weights"][0] == tensors["weights"][-1]
    return card["number"]


def visible(path):
    return sorted(file.name for file in path.iterdir() if file.suffix != ".lock")


def start(work, *arguments):
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments, daemon=True)
    process.start()
    return process


def exit_code(work, *arguments):
    process = start(work, *arguments)
    process.join()
    return process.exitcode


def save_for_ever(path, first=0):
    for number in itertools.count(first):
        save(path, number)


@pytest.fixture
def model(tmp_path):
    save(tmp_path / "model", 1)
    return tmp_path / "model"


def test_replacing_keeps_the_users_files_and_drops_the_old_model(model):
    own = ["README.md", "config.json", "weights-mine.safetensors"]
    for name in own:
        (model / name).write_text("mine")
    before = revision(model)
    save(model, 2)
    assert number_in(model) == 2 and read_card(model) == {"number": 2} and revision(model) != before
    assert [(model / name).read_text() for name in own] == ["mine"] * 3
    assert len(visible(model)) == 6


def test_the_same_model_gives_the_same_bytes(model, tmp_path):
    save(tmp_path / "twin", 1)
    assert all((tmp_path / "twin" / file.name).read_bytes() == file.read_bytes() for file in model.iterdir())


def test_arrays_keep_their_values_whatever_their_layout(tmp_path):
    table = np.arange(12.0).reshape(3, 4)
    tensors = {"turned": table.T, "strided": table[:, ::2], "empty": table[:0], "single": np.array(3)}
    folder.write(tmp_path / "model", ({}, tensors), {})
    loaded = folder.read(tmp_path / "model")[0][1]
    assert all(np.array_equal(loaded[name], tensor) for name, tensor in tensors.items())


def test_new_empty_and_linked_folders_will_do(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "empty")
    check_destination(tmp_path / "a" / "b")
    assert not (tmp_path / "a").exists()
    for number, name in enumerate(["a/b", "empty", "link"]):
        save(tmp_path / name, number)
        assert number_in(tmp_path / name) == number
    assert (tmp_path / "link").is_symlink()


@pytest.mark.parametrize("name", ["work", "runs/../work", "work/thesis.txt", "work/thesis.txt/model"])
def test_what_is_not_a_model_is_left_alone(tmp_path, name):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "thesis.txt").write_text("mine")
    with pytest.raises(FewtagError, match="Choose"):
        save(tmp_path / name, 1)
    assert [(file.name, file.read_text()) for file in (tmp_path / "work").iterdir()] == [("thesis.txt", "mine")]


@pytest.mark.parametrize("pattern", ["fewtag-model.json", "config-*", "weights-*"])
@pytest.mark.parametrize("harm", ["cut", "empty", "flip", "delete"])
def test_damage_is_named_and_saving_again_mends_it(model, pattern, harm):
    file = next(model.glob(pattern))
    content = file.read_bytes()
    flipped = content[:-2] + bytes([content[-2] ^ 1]) + content[-1:]
    file.unlink()
    if harm != "delete":
        file.write_bytes({"cut": content[:-3], "empty": b"", "flip": flipped}[harm])
    with pytest.raises(FewtagError, match=file.name):
        folder.read(model)
    save(model, 1)
    assert number_in(model) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2, "files": None}, "version 2.*Upgrade"),
        ({"format_version": "one"}, "damaged"),
        ({"card": []}, "damaged"),
        ({"files": {"config": "../elsewhere.json", "weights": "../elsewhere.safetensors"}}, "damaged"),
    ],
)
def test_an_unfamiliar_manifest_is_refused(model, change, message):
    manifest = model / folder.MANIFEST
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(FewtagError, match=message):
        folder.read(model)


@pytest.mark.parametrize("fresh", [False, True])
@pytest.mark.parametrize("interrupt", [False, True])
def test_stopping_before_each_step_leaves_a_whole_model(model, fresh, interrupt):
    def save_until(last_step):
        steps = itertools.count()

        def stop(event, arguments):
            if event in {"open", "os.rename", "os.remove", "os.mkdir"} and next(steps) == last_step:
                if interrupt:
                    sys.exit(1)  # Unwinds as Ctrl-C does, without the traceback.
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(stop)
        save(model, 2)

    save(model, 1)  # Imports what replacing needs, so that the steps counted are the save's own.
    seen = []
    for step in itertools.count():
        if fresh:
            shutil.rmtree(model)
        if exit_code(save_until, step) == 0:
            break
        seen.append(number_in(model) if model.exists() else 0)
        save(model, 1)
        assert len(visible(model)) == 3 and visible(model.parent) == ["model"]
    assert seen == sorted(seen) and set(seen) == {0 if fresh else 1, 2}


def test_kill_at_random_moments(model):
    def save_until_killed(first, delay):
        if first % 10_000 == 0:
            save(model, first)  # However slow the machine, some saves finish.
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL)).start()
        save_for_ever(model, first)

    moments, seen = random.Random(0), set()
    save(model, 1)
    for trial in range(30):
        assert exit_code(save_until_killed, 1000 * trial, moments.uniform(0, 0.01)) == -signal.SIGKILL
        seen.add(number_in(model))
    assert len(seen) > 1
    save(model, 1)
    assert len(visible(model)) == 3


def test_a_draft_that_another_writer_sweeps_away_before_it_is_locked_is_made_again(tmp_path, monkeypatch):
    def locked(draft, wait=False, real=atomic._locked):
        monkeypatch.undo()
        atomic._remove_abandoned_drafts(tmp_path / "model")
        assert not draft.exists()
        return real(draft, wait)

    monkeypatch.setattr(atomic, "_locked", locked)
    save(tmp_path / "model", 1)
    assert number_in(tmp_path / "model") == 1 and visible(tmp_path) == ["model"]


def test_a_reader_beside_two_writers_always_gets_a_whole_model(tmp_path):
    model = tmp_path / "model"
    writers = [start(save_for_ever, model, first) for first in (0, 10**6)]
    seen = set()
    try:
        while len(seen) < 40:
            assert all(writer.is_alive() for writer in writers)
            if seen or model.exists():
                seen.add(number_in(model))
    finally:
        for writer in writers:
            writer.kill()
            writer.join()


def test_a_full_disk_keeps_the_old_model(model):
    def save_too_much():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        for path in (model, model.with_name("new")):
            with pytest.raises(FewtagError, match="could not be saved"):
                save(path, 2, size=100_000)

    before = visible(model)
    assert exit_code(save_too_much) == 0
    assert number_in(model) == 1 and visible(model) == before and visible(model.parent) == ["model"]


def test_a_read_only_model_loads_and_is_refused_as_a_destination(model):
    def try_both():
        os.chdir(model)
        if os.getuid() == 0:
            os.setuid(65534)  # Permissions do not bind root.
        assert number_in(Path()) == 1
        with pytest.raises(FewtagError, match="cannot be saved here"):
            check_destination(Path())

    model.chmod(0o555)
    assert exit_code(try_both) == 0
    model.chmod(0o755)
