import numpy as np
import pytest
import torch

from fewtag.learning.peng.paper import Schedule, train_paper
from fewtag.learning.settings import Settings
from fewtag.lexicon import read_terms
from fewtag.tagger import load
from fewtag.tagger.encoder import Encoder, hardware
from fewtag.tagger.encoder.network import Network
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize

pytestmark = pytest.mark.skipif(hardware.best_device() == "cpu", reason="needs a GPU")

WORDS = ["Mira", "Oskel", "left", "reached", "the", "old", "harbour", "of", "Tarn", "Brel", "."]
SENTENCES = ["Mira left Tarnwick.", "Oskel reached the old harbour of Brelwick.", "Oskel left the harbour."]


@pytest.fixture
def bert(tmp_path, monkeypatch):
    from transformers import BertConfig, BertModel, BertTokenizer

    monkeypatch.setenv("FEWTAG_CACHE", str(tmp_path / "cache"))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "##wick", *WORDS]
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 4, "num_attention_heads": 4, "intermediate_size": 128}
    BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=64, **sizes)).save_pretrained(
        tmp_path / "bert"
    )
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(tmp_path / "bert")
    return str(tmp_path / "bert")


@pytest.fixture
def corpus():
    longer_than_a_window = "the old harbour of Tarnwick " * 16
    return tokenize([Record(text) for text in [*SENTENCES, " ".join(SENTENCES), longer_than_a_window]])


def test_the_encoder_gives_the_vectors_of_the_cpu(bert, corpus, tmp_path, monkeypatch):
    encoder = Encoder(bert)
    on_gpu = encoder.encode(corpus).astype(np.float32)
    assert encoder.network.device != "cpu"

    monkeypatch.setenv("FEWTAG_CACHE", str(tmp_path / "another cache"))
    reference = Encoder(bert)
    reference.network = Network(reference.source, "cpu", torch.float32)
    on_cpu = reference.encode(corpus).astype(np.float32)
    assert (np.linalg.norm(on_gpu - on_cpu, axis=1) < 0.02 * np.linalg.norm(on_cpu, axis=1)).all()
    assert not np.array_equal(on_gpu, on_cpu)
    np.testing.assert_allclose(encoder.static_vectors(WORDS), reference.static_vectors(WORDS), atol=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_the_papers_network_trains_on_the_gpu_and_tags_alike_on_the_cpu(bert, corpus, tmp_path):
    lexicon = read_terms({"PER": ["Mira", "Oskel"], "LOC": ["Tarnwick"]})
    taggers = [
        train_paper(corpus, lexicon, Settings(bert, "bnpu"), Schedule(first_steps=60)) for _ in ("first", "second")
    ]
    on_gpu, again = (tagger.scorers[0].emissions(corpus) for tagger in taggers)
    assert taggers[0].scorers[0].networks[0].classifiers.bias.is_cuda
    assert [span.label for span in taggers[0].tag(SENTENCES[0]).spans] == ["PER", "LOC"]
    np.testing.assert_allclose(again, on_gpu, atol=0.02)

    taggers[0].save(tmp_path / "model")
    scorer = load(tmp_path / "model").scorers[0]
    for network in scorer.networks:
        network.cpu()
    np.testing.assert_allclose(scorer.emissions(corpus), on_gpu, atol=0.02)
