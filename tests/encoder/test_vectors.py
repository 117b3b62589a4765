import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from safetensors.numpy import load_file, save_file

from fewtag.tagger.encoder import Encoder, choice, choose, hardware, integers
from fewtag.tagger.encoder.network import Network, windows
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize

FAMILIES = ["bert", "roberta", "xlm-r", "distilbert", "gpt2"]
AWKWARD = [" Mira", " 👩‍🔬", " cafe\u0301", " 서울에", " 北", "京", " \x07", " left", ",", " [SEP]", " </s>", " Oskel"]


def corpus_of(*texts):
    return tokenize([Record(text) for text in texts])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_word_has_the_mean_of_the_pieces_under_it(tiny, family):
    network = Network(Encoder(str(tiny(family))).source, "cpu", torch.float32)
    text = "".join(AWKWARD)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny(family), split_special_tokens=True)
    pieces = tokenizer(text, return_offsets_mapping=True)
    model = transformers.AutoModel.from_pretrained(tiny(family))
    with torch.no_grad():
        states = model(torch.tensor([pieces.input_ids]), output_hidden_states=True).hidden_states
        if family == "gpt2":  # Its final norm falls on the last layer that we keep.
            states = [*states[:3], model.ln_f(states[3])]
    expected = ((states[2] + states[3])[0] / 2).numpy()
    end = 0
    for word, vector in zip(AWKWARD, network.word_vectors([AWKWARD]), strict=True):
        start, end = end + word.startswith(" "), end + len(word)
        under = [index for index, (first, stop) in enumerate(pieces.offset_mapping) if first < end and stop > start]
        assert under or word == " \x07"
        np.testing.assert_allclose(vector, expected[under].mean(axis=0) if under else 0, atol=0.005)


@pytest.mark.parametrize("family", FAMILIES)
def test_nothing_is_cut_off_after_a_long_text_or_a_huge_token(tiny, family):
    encoder = Encoder(str(tiny(family)))
    for opening in ("the old harbour " * 100, "Mira" * 1000):
        one, other = (encoder.encode(corpus_of(f"{opening} left {name}")) for name in ("Mira", "Oskel"))
        assert np.isfinite(one).all() and one.any(axis=1).all()
        assert not np.array_equal(one[-1], other[-1])


@pytest.mark.parametrize("length", [0, 1, 63, 64, 65, 113, 5000])
def test_windows_keep_each_piece_once_and_cost_little_more_than_the_text(length):
    cover = list(windows(7, 7 + length, 64))
    assert [piece for w in cover for piece in range(w.keep_first, w.keep_stop)] == list(range(7, 7 + length))
    assert all(w.first <= w.keep_first < w.keep_stop <= w.stop <= w.first + 64 for w in cover)
    assert len(cover) <= length / 48 + 1


def test_text_without_pieces_and_lone_surrogates(tiny, monkeypatch):
    monkeypatch.setenv("FEWTAG_CACHE_GB", "0")
    encoder = Encoder(str(tiny()))
    assert encoder.encode(corpus_of("")).shape == (0, 32)
    assert not encoder.network.word_vectors([[" \x07"]]).any()
    broken, mended = (encoder.encode(corpus_of(f"mira {mark} left")) for mark in "\ud83d?")
    np.testing.assert_array_equal(broken, mended)


def test_vectors_depend_neither_on_the_batch_nor_on_the_cache(monkeypatch):
    texts = ["Mira left Tarnwick.", "OSKEL LEFT", "Oskel left the old harbour. It rained.", "Mira left Tarnwick."]
    encoder = Encoder("sentence-transformers/all-MiniLM-L6-v2")
    together = encoder.encode(corpus_of(*texts))
    monkeypatch.setenv("FEWTAG_CACHE_GB", "0")
    uncached = Encoder(encoder.source.name)
    np.testing.assert_allclose(np.vstack([uncached.encode(corpus_of(text)) for text in texts]), together, atol=0.03)
    encoder.network = None
    np.testing.assert_array_equal(encoder.encode(corpus_of(*texts)), together)


def test_the_pace_is_known_without_the_network_after_any_real_work(tiny):
    assert Encoder(str(tiny("roberta"))).words_per_second() > 0
    Encoder(str(tiny())).encode(corpus_of("the old harbour " * 100))
    later = Encoder(str(tiny()))
    later.network = None
    assert later.words_per_second() > 0


@pytest.mark.skipif(not integers.largest_weight(), reason="this processor runs no 8-bit layers")
@pytest.mark.parametrize("largest", sorted({63, integers.largest_weight()} - {0}))
def test_integers_stay_near_full_precision(monkeypatch, largest):
    monkeypatch.setattr(integers, "largest_weight", lambda: largest)
    source = Encoder("sentence-transformers/all-MiniLM-L6-v2").source
    rounded, full = (Network(source, "cpu", dtype).word_vectors([AWKWARD[:6]]) for dtype in (None, torch.float32))
    assert 0 < np.linalg.norm(np.float32(rounded - full)) < 0.1 * np.linalg.norm(np.float32(full))


def test_floats_take_over_on_a_torch_without_the_integer_operators(tiny, monkeypatch):
    def changed(*arguments):
        raise RuntimeError("The operator takes other arguments.")

    monkeypatch.setattr(integers, "_packed", changed)
    monkeypatch.setattr(integers, "largest_weight", integers.largest_weight.__wrapped__)
    monkeypatch.delattr(torch.cpu, "get_capabilities", raising=False)
    source = Encoder(str(tiny())).source
    chosen, full = (Network(source, "cpu", dtype).word_vectors([AWKWARD]) for dtype in (None, torch.float32))
    np.testing.assert_array_equal(chosen, full)


def test_weights_under_a_prefix_and_their_old_names(tiny, tmp_path):
    folder = shutil.copytree(tiny(), tmp_path / "old")
    renamed = {
        f"bert.{name}".replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): tensor
        for name, tensor in load_file(tiny() / "model.safetensors").items()
    }
    save_file(renamed, folder / "model.safetensors")
    np.testing.assert_array_equal(*(Encoder(str(each)).encode(corpus_of("Mira left")) for each in (folder, tiny())))


def test_the_default_families_do_not_wait_for_transformers(tiny):
    script = f"""import sys
from fewtag.tagger.encoder import Encoder
Encoder({str(tiny("roberta"))!r}).network.word_vectors([[" Mira"]])
sys.exit("transformers" in sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_batches_run_on_one_thread_each_and_torch_gets_its_threads_back():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        results = hardware.side_by_side(lambda item: (item, torch.get_num_threads()), range(5))
        assert (results, torch.get_num_threads()) == ([(item, 1) for item in range(5)], 3)
    finally:
        torch.set_num_threads(before)


def test_apples_gpu_is_chosen_unless_gpus_are_hidden(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert (hardware.best_device(), hardware.precision("mps")) == ("mps", torch.float16)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert hardware.best_device() == "cpu"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The dose was halved, and the rash that came with it had gone by the third day.", choice.ENGLISH),
        ("is it just me or is the new bridge closed again lol", choice.ENGLISH),
        ("Quillon Steel Kitchen Shelf, Black, 3 Tiers. 2 cups flour, 1 large egg", choice.ENGLISH),
        ("Rak Dapur Baja Hitam Tiga Susun Murah Berkualitas", choice.MULTILINGUAL),
        ("Die Fähre legte am Morgen ab und erreichte den alten Hafen erst am Abend.", choice.MULTILINGUAL),
        ("Le bateau est parti le matin et il a atteint le vieux port dans la soirée.", choice.MULTILINGUAL),
        ("De veerboot vertrok in de ochtend en kwam pas laat in de haven aan.", choice.MULTILINGUAL),
        ("Паром отошёл утром и пришёл в старую гавань только вечером.", choice.OTHER_SCRIPTS),
        ("渡轮早上出发，傍晚才到达老港口。", choice.CHINESE),
        ("船は朝に出発して、夕方に古い港へ着きました。", choice.MULTILINGUAL),
        ("배는 아침에 떠나 저녁에 옛 항구에 도착했다.", choice.OTHER_SCRIPTS),
        ("", choice.OTHER_SCRIPTS),
    ],
)
def test_the_default_follows_the_language_of_model_written_samples(text, expected):
    assert choose(corpus_of(text)) == expected
