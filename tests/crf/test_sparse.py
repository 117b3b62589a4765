import multiprocessing
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

from fewtag import kernels
from fewtag.crf import Lattice, Transitions, lattice, linear
from fewtag.tagger import Tagger
from fewtag.tagger.features.keys import KeyTable
from fewtag.tagger.features.sparse import SparseScorer, designed, train_sparse
from fewtag.text.bio import TagSet, judgements
from fewtag.text.records import Record, Span
from fewtag.text.tokenize import tokenize

TAGSET = TagSet(("LOC", "PER"))
PEOPLE = ["Mira Okafel", "Tobin Varsk", "Ilse Dorran", "Pell", "Anouk Brisley"]
PLACES = ["Tarnwick", "Holmwick", "Upper Sedge", "Carrowick"]


def marked(*pieces):
    """Text from strings and (name, label) pairs."""
    record = Record("", [])
    for piece in pieces:
        if isinstance(piece, tuple):
            record.spans.append(Span(len(record.text), len(record.text) + len(piece[0]), piece[1]))
        record.text += piece[0] if isinstance(piece, tuple) else piece
    return record


def news():
    pairs = [((person, "PER"), (place, "LOC")) for person in PEOPLE for place in PLACES]
    return [marked("Yesterday ", person, " moved to ", place, ".") for person, place in pairs] + [
        marked("In ", place, ", said ", person, ", it rains.") for person, place in pairs
    ]


def trained(records, **options):
    corpus = tokenize(records)
    return train_sparse(corpus, judgements(corpus, TAGSET), TAGSET, **options)


def found(model, text):
    return [entity[:2] for entity in Tagger(TAGSET, [model[0]], model[1]).tag(text).entities]


@pytest.fixture(scope="module")
def model():
    return trained(news())


def test_new_names_are_found_by_context_and_spelling(model):
    assert found(model, "Yesterday Odo Quill moved to Fenwick.") == [("Odo Quill", "PER"), ("Fenwick", "LOC")]


def test_spaces_count_in_korean():
    records = [marked("어제 ", (name, "PER"), " 왔다") for name in ("가나", "다라", "가라", "다나")]
    records += [marked(f"어제 {name[0]} {name[1]}왔다") for name in ("가나", "다라", "가라", "다나")]
    model = trained(records * 3)
    assert (found(model, "어제 가나 왔다"), found(model, "어제 가 나왔다")) == ([("가나", "PER")], [])


def test_tagging_sees_the_features_that_training_saw():
    corpus = tokenize([*news() * 6, Record("İ ß 𝔘 \0 \ud800 北京 " + "ab" * 5000)])
    design, tables = designed(corpus)
    scorer = SparseScorer(*tables, np.random.default_rng(0).normal(size=(design.width, 5)).astype(np.float32))
    emissions = scorer.emissions(corpus)
    assert (emissions == design.forward(scorer.weights)).all()
    assert (scorer.emissions(corpus.take(np.array([7]))) == emissions[corpus.tokens_of(np.array([7]))]).all()


def test_the_keys_in_saved_models_keep_their_meaning():
    _, (words, tokens) = designed(tokenize([Record("McLaren's 5-HT2 ＴＥＳＴ über 北京 서울 간다 مصر. " * 2)]))
    assert zlib.crc32(np.r_[words.keys, tokens.keys].astype("<i8").tobytes()) == 3412401567


def test_unknown_text_is_not_taken_for_no_entity():
    records = [*news(), *[Record("Yesterday Odo Quill moved to Fenwick.", [], review=[(0, 9)])] * 50]
    assert len(found(trained(records), records[-1].text)) == 2


def test_no_evidence_gives_a_flat_model():
    scorer, transitions = trained([Record("Nothing is known.")])
    assert not scorer.emissions(tokenize(news())).any()
    assert (transitions.stacked() == Transitions.flat(*TAGSET.legal()).stacked()).all()


def test_maximum_entropy_has_flat_transitions():
    model = trained(news(), transitions=False)
    assert (model[1].stacked() == Transitions.flat(*TAGSET.legal()).stacked()).all()
    assert found(model, "Yesterday Pell moved to Tarnwick.") == [("Pell", "PER"), ("Tarnwick", "LOC")]


def test_weights_that_do_not_fit_are_refused(model):
    config, tensors = model[0].state()
    with pytest.raises(ValueError, match="do not match"):
        SparseScorer.from_state(config, tensors | {"weights": tensors["weights"][:-1]})


@pytest.mark.parametrize("size", [0, 1, 1000])
def test_key_table(size):
    limits = np.iinfo(np.int64)
    keys = np.r_[limits.min, limits.max, 0, np.random.default_rng(0).integers(limits.min, limits.max, 2000)]
    table = KeyTable.of_frequent(np.r_[keys, keys[2 : 2 + size]], 2)
    matrix = table.matrix(np.arange(len(keys) + 1), keys)
    assert np.flatnonzero(np.diff(matrix.bounds)).tolist() == list(range(2, 2 + size))
    assert (table.keys[matrix.columns] == keys[2 : 2 + size]).all()


@pytest.fixture
def small_runs(monkeypatch):
    monkeypatch.setattr(lattice, "TOKENS_PER_RUN", 20)
    monkeypatch.setattr(linear, "ENTRIES_PER_RUN", 50)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    kernels._pool.cache_clear()


def weights_of_a_new_model(_=None):
    return trained(news(), iterations=8)[0].weights.tobytes()


def test_any_number_of_threads_and_callers_give_the_same_model(small_runs, monkeypatch):
    with ThreadPoolExecutor(4) as callers:
        models = set(callers.map(weights_of_a_new_model, range(4)))
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    assert models == {weights_of_a_new_model()}


@pytest.mark.skipif(sys.platform != "linux", reason="Forking is safe only on Linux.")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_kernels_run_after_a_fork(small_runs, model):
    corpus = tokenize(news())
    graph = Lattice(model[0].emissions(corpus), corpus.sentence_bounds, model[1])
    expected = graph.marginals()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(int((graph.marginals() != expected).any()))
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
