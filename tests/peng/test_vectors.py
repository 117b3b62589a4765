from pathlib import Path

import numpy as np
import pytest

from fewtag.errors import FewtagError, InputError
from fewtag.learning.peng import vectors
from fewtag.learning.settings import Settings
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize


def read(tmp_path, content, vocabulary=("Mira",)):
    (path := tmp_path / "vectors.txt").write_bytes(content)
    return vectors.read_vectors(path, vocabulary)


@pytest.mark.parametrize(
    "content",
    [
        b"mira 1 -1\nBrel -1 1\n. . . 1 -1\n",
        b"3 2\nmira 1.0 -1.0 \nBrel -1e0 1 \n",
        b"\xef\xbb\xbfmira\t1\t-1\r\n\r\nBrel\t-1\t1",
        "mira 1 -1\nBrel -1 1\n\u00a0 1 -1\n\u2028 -1 1\n".encode(),
    ],
)
def test_glove_and_word2vec_files_read_alike(tmp_path, content):
    assert read(tmp_path, content).of(["Mira", "Brel", "brel"]).tolist() == [[0.5, -0.5], [-0.5, 0.5], [0, 0]]


def test_rare_words_are_kept_only_if_the_text_has_them(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "COMMON_WORDS", 1)
    table = read(tmp_path, b"the 1 2\nrare 3 4\nmira 5 6\n")
    assert table.words == ["the", "mira"]
    assert np.isfinite(table.table).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"mira 1 2\nbrel 1", "line 2"),
        (b"mira 1 nan\n", "line 1"),
        (b"mira\nbrel\n", "line 1"),
        (b"2 3\nmira \x00\x80\xbf\x01\xff\n", "line 2"),
        (b"", "no word"),
        (b"other 1 2\n", "no word"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


TEXT = tokenize([Record("Mira and the others have left Brel to it")])


def pipeline(folder):
    """Save a pipeline's vocabulary, in which Mira and Brel point in opposite directions."""
    import spacy

    vocab = spacy.Vocab()
    for word, sign in (("mira", 1), ("Brel", -1), ("unseen", 1)):
        vocab.set_vector(word, sign * np.linspace(-1, 1, 300, dtype=np.float32))
    vocab.vectors.add(vocab.strings.add("Mira"), row=0)
    folder.mkdir(parents=True)
    vocab.to_disk(folder / "vocab")
    return folder


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    model = pipeline(tmp_path / "models--owner--name" / "snapshots" / ("0" * 40)).parent.parent
    (model / "refs").mkdir()
    (model / "refs" / "main").write_text("0" * 40)


@pytest.mark.parametrize("source", ["package/1.0", "en_core_web_lg", "hf:owner/name", None])
def test_a_pipeline_is_a_folder_a_package_or_on_the_hub(tmp_path, monkeypatch, hub, source):
    pipeline(tmp_path / "package" / "1.0")
    package = pipeline(tmp_path / "site" / "en_core_web_lg" / "1.0").parent
    (package / "__init__.py").write_text("raise SystemExit('Its code must not run.')")
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.chdir(tmp_path)
    table, _ = vectors.chosen(TEXT, Settings(method="bnpu", vectors=source))
    mira, brel, unseen, missing = table.of(["Mira", "Brel", "unseen", "brel"])
    assert table.words == ["mira", "Brel", "unseen"] and table.width == 100
    assert mira.any() and not missing.any()
    np.testing.assert_allclose([-brel, unseen], [mira, mira], atol=0.01)


def test_without_vectors_of_whole_words_the_encoder_stands_in_and_says_so(monkeypatch, caplog):
    monkeypatch.setattr(vectors, "ENGLISH_PIPELINE", "not_installed")
    monkeypatch.setattr(vectors.choice, "ENGLISH", "sentence-transformers/all-MiniLM-L6-v2")
    table, name = vectors.chosen(TEXT, Settings(method="bnpu"))
    assert table.of(["Zarovia"]).any() and "MiniLM" in name
    assert "--vectors" in caplog.text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("glove.txt", "no such file"),
        ("not_installed", "no such file"),
        ("json", "not a spaCy pipeline"),
        (".", "not a spaCy pipeline"),
        ("cut/off", "cannot be read"),
        ("hf:owner/other", "could not be downloaded"),
    ],
)
def test_missing_vectors_are_explained(tmp_path, monkeypatch, hub, source, message):
    file = pipeline(tmp_path / "cut" / "off") / "vocab" / "vectors"
    file.write_bytes(file.read_bytes()[:200])
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FewtagError, match=message):
        vectors.read_vectors(Path(source), TEXT.vocabulary)
