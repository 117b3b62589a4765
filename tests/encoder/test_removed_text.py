"""The cache keeps no vectors of a removed document, or of a request to the server."""

import io
import sqlite3
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

import fewtag
from fewtag import Project, Record, Span, progress
from fewtag.server import training_worker
from fewtag.server.service.opening import open_service
from fewtag.tagger.encoder import Encoder
from fewtag.tagger.encoder.cache import VectorCache
from fewtag.text.tokenize import tokenize

KEPT = "Mira left Tarnwick."
SECRET = "".join(f"Oskel reached harbour {number}. " for number in range(500))  # It makes two passages.


@pytest.fixture
def project(tmp_path):
    with fewtag.new(tmp_path / "project", [Record(KEPT), Record(SECRET)], labels=["PER"], encoder="none") as project:
        yield project


def cached():
    with closing(sqlite3.connect(VectorCache().path)) as database:
        payloads = database.execute("SELECT bytes FROM entries JOIN payloads USING (id) WHERE length(key) = 16")
        return {payload for (payload,) in payloads}


def test_the_vectors_of_a_removed_document_are_overwritten(project, tiny):
    encoder = Encoder(str(tiny("bert")))
    encoder.encode(tokenize([Record(KEPT)]))
    kept = cached()
    encoder.encode(project.models.round().material.pool.corpus)
    encoder.encode(tokenize([Record(SECRET)]))
    secret = cached() - kept
    project.remove(documents=[2], preview=True)
    assert cached() == kept | secret != kept
    with closing(sqlite3.connect(VectorCache().path)) as other_program:
        other_program.execute("SELECT 1 FROM entries").fetchall()
        project.remove(documents=[2])
        on_disk = b"".join(file.read_bytes() for file in VectorCache().path.parent.iterdir())
    assert cached() == kept
    assert not any(payload[100:164] in on_disk for payload in secret)


def test_a_worker_drops_its_work_on_a_removed_document_and_leaves_no_vectors(project, tiny, monkeypatch):
    encoder, reporter = Encoder(str(tiny("bert"))), training_worker._Reporter(io.StringIO())
    reporter.outdated = lambda: project.removals > 0
    monkeypatch.setattr(training_worker, "_SECONDS_BETWEEN_REPORTS", -1)
    with pytest.raises(training_worker._Outdated), progress.shown_by(reporter.task), project.models.learning() as this:
        with Project.open(project.path) as other:
            other.remove(documents=[2])
        encoder.encode(this.material.pool.corpus)
    assert cached() == {encoder.encode(tokenize([Record(KEPT)])).tobytes()}


def test_a_server_keeps_no_vectors_of_what_it_is_sent(tiny, tmp_path):
    fewtag.train([Record(KEPT, [Span(0, 4, "PER")])], tmp_path / "model", encoder=tiny("bert"))
    before = cached()
    with open_service(tmp_path / "model") as app:
        reply = TestClient(app, base_url="http://127.0.0.1").post("/tag", json={"text": "Oskel reached Brelwick."})
    assert reply.status_code == 200 and before and cached() == before
