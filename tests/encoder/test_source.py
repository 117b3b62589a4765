import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_api
from safetensors.numpy import load_file, save_file

from fewtag.errors import FewtagError
from fewtag.tagger.encoder import Encoder, source
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize

COMMIT = "ab" * 20


def encoded(name):
    return Encoder(str(name)).encode(tokenize([Record("Mira left.")]))


@pytest.fixture
def folder(tiny, tmp_path):
    return shutil.copytree(tiny(), tmp_path / "encoder")


def change_config(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


def drop_weights(folder, part):
    weights = load_file(folder / "model.safetensors")
    save_file({name: value for name, value in weights.items() if part not in name}, folder / "model.safetensors")


FAULTS = {
    "cut weights": lambda folder: (folder / "model.safetensors").write_bytes(b"\x10" + bytes(50)),
    "no weights": lambda folder: (folder / "model.safetensors").unlink(),
    "a missing layer": lambda folder: drop_weights(folder, "layer.1."),
    "other sizes": lambda folder: change_config(folder, hidden_size=48),
    "no tokenizer": lambda folder: [path.unlink() for path in folder.glob("tokenizer*")],
    "cut config": lambda folder: (folder / "config.json").write_text("{"),
    "no config": lambda folder: (folder / "config.json").unlink(),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_folder_is_refused(folder, fault):
    FAULTS[fault](folder)
    with pytest.raises(FewtagError, match="--encoder"):
        encoded(folder)


def test_an_encoder_whose_only_tokenizer_file_is_a_sentencepiece_model(tmp_path):
    import sentencepiece
    import transformers

    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["Mira left Tarnwick, and Oskel reached a harbour."]),
        model_prefix=str(tmp_path / "spm"),
        vocab_size=60,
        hard_vocab_limit=False,
        minloglevel=2,
        **{"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3},
        **{"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"},
    )
    sizes = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 64}
    config = transformers.DebertaV2Config(
        vocab_size=100, relative_attention=True, position_buckets=16, pos_att_type="p2c|c2p", **sizes
    )
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path)
    vectors = encoded(tmp_path)
    assert vectors.shape == (3, 32)
    assert len({row.tobytes() for row in vectors if row.any()}) == 3


def test_the_pooler_is_not_needed(folder, tiny):
    drop_weights(folder, "pooler")
    assert (encoded(folder) == encoded(tiny())).all()


def test_a_folder_that_changed_since_training_is_refused(folder):
    revision = Encoder(str(folder)).source.revision
    change_config(folder, hidden_act="relu")
    with pytest.raises(FewtagError, match="changed since training"):
        Encoder(str(folder), revision)


def test_code_in_a_folder_is_not_run(folder, tmp_path):
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    change_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})
    with pytest.raises(FewtagError, match="--encoder"):
        encoded(folder)
    assert not (tmp_path / "ran").exists()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        files, path = self.server.files, self.path.partition("?")[0]
        name = path.rpartition("/")[2]
        if self.server.fault == "silent":
            self.server.released.wait()
            return
        if "/tree/" in path:
            listing = [{"type": "file", "path": file, "size": len(files[file]), "oid": COMMIT} for file in files]
            body = json.dumps(listing).encode()
        elif path.startswith("/api/"):
            body = json.dumps({"id": "short", "sha": COMMIT, "siblings": [{"rfilename": f} for f in files]}).encode()
        else:
            body = files[name]
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        if self.command == "GET" and name == self.server.fault:
            body = body[: len(body) // 2]
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {path.name: path.read_bytes() for path in tiny().iterdir()}
        server.fault, server.released = None, threading.Event()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.mark.parametrize("cut", ["model.safetensors", "tokenizer.json"])
def test_a_download_that_fails_halfway_is_finished_next_time_and_then_needs_no_network(hub, tiny, cut, monkeypatch):
    hub.fault = cut
    with pytest.raises(FewtagError, match="could not be downloaded"):
        Encoder("short")
    hub.fault = None
    assert Encoder("short").source.revision == COMMIT
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert (encoded("short") == encoded(tiny())).all()


@pytest.mark.parametrize("offline", [True, False])
def test_with_no_network_the_message_names_the_option(hub, offline, monkeypatch):
    hub.fault = "silent"
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
    monkeypatch.setattr(source, "_ANSWER_SECONDS", 0.1)
    with pytest.raises(FewtagError, match=r"not on this machine.*--encoder"):
        Encoder("short")
