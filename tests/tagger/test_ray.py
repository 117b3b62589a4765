"""A real cluster of two nodes on loopback."""

import secrets
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas
import pytest
import ray
from ray.cluster_utils import Cluster

import fewtag
from fewtag import FewtagError, formats
from fewtag.integrations import ray_cluster, ray_engine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray runs several nodes only on Linux.")
NODE = {"num_cpus": 1, "object_store_memory": 100 * 2**20}
QUICK_TO_NOTICE_DEATH = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
HEAD = NODE | {"include_dashboard": False, "_system_config": QUICK_TO_NOTICE_DEATH}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        patch.setattr(ray_engine, "SHARD_CHARACTERS", 3000)
        with ray_cluster.kept_to_loopback(tmp_path_factory.mktemp("home")):
            nodes = Cluster(initialize_head=True, head_node_args=HEAD)
            try:
                nodes.add_node(**NODE)
                yield nodes
            finally:
                ray.shutdown()
                nodes.shutdown()


@pytest.fixture
def articles(news, tmp_path):
    """Texts repeat, so only the ids can show a lost or doubled document."""
    records = [replace(record, meta={"id": number}) for number, record in enumerate(news * 12)]
    formats.write(records[:400], tmp_path / "articles" / "part-2.jsonl")
    formats.write(records[400:], tmp_path / "articles" / "part-10.parquet")
    return tmp_path / "articles"


def test_a_node_killed_in_mid_run_loses_and_doubles_nothing(cluster, saved, tagger, articles, tmp_path):
    [node] = cluster.worker_nodes
    raylet = node.all_processes["raylet"][0].process.pid

    def is_tagging():
        children = subprocess.run(["ps", "-o", "args=", "--ppid", str(raylet)], capture_output=True, text=True).stdout
        return "_tag" in children

    def kill_node():
        while not (list(tmp_path.glob(".*/part-*")) and is_tagging()):
            assert not finished, "The second node was never seen at work."
            time.sleep(0.01)
        node.kill_raylet()  # SIGKILL; its workers die with it.
        return len(list(tmp_path.glob(".*/part-*")))

    finished = False
    with ThreadPoolExecutor(1) as pool:
        parts_at_death = pool.submit(kill_node)
        try:
            fewtag.tag(saved, articles, tmp_path / "tagged", engine="ray", address=cluster.address)
        finally:
            finished = True
    parts = sorted((tmp_path / "tagged").iterdir())
    assert 0 < parts_at_death.result() < len(parts)
    fewtag.tag(tagger, articles, tmp_path / "local.jsonl")
    assert b"".join(part.read_bytes() for part in parts) == (tmp_path / "local.jsonl").read_bytes()


def test_other_inputs_and_outputs_on_an_open_connection(cluster, tagger, news, articles, tmp_path):
    ray.init(cluster.address, log_to_driver=False)
    formats.write(news, tmp_path / "news.conll")
    expected = list(fewtag.tag(tagger, tmp_path / "news.conll"))
    assert list(fewtag.tag(tagger, tmp_path / "news.conll", engine="ray")) == expected

    inputs = articles / "part-10.parquet"
    fewtag.tag(tagger, inputs, tmp_path / "tables", to="parquet", engine="ray")
    assert list(formats.read(tmp_path / "tables")) == list(fewtag.tag(tagger, inputs))
    assert list(pandas.read_parquet(tmp_path / "tables")["id"]) == list(range(400, 504))

    (tmp_path / "bad.jsonl").write_text('{"text": "Fine."}\n{"text": "cut o')
    with pytest.raises(FewtagError, match=r"bad\.jsonl, line 2"):
        fewtag.tag(tagger, tmp_path / "bad.jsonl", tmp_path / "failed", engine="ray")
    assert not list(tmp_path.glob("*failed"))
    assert ray.is_initialized()
    ray.shutdown()


def test_a_full_folder_and_a_wrong_address_are_refused(tagger, articles, tmp_path):
    with pytest.raises(FewtagError, match="not empty"):
        fewtag.tag(tagger, articles, tmp_path, engine="ray")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(FewtagError, match="Cannot join"):
            fewtag.tag(tagger, articles, "-", engine="ray", address=f"127.0.0.1:{unused.getsockname()[1]}")


def test_a_missing_extra_is_named(tagger, articles, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(FewtagError, match=r"pip install '\.\[ray\]'"):
        fewtag.tag(tagger, articles, "-", engine="ray")
