from pathlib import Path

import numpy as np
import pytest
import torch

from fewtag.errors import FewtagError
from fewtag.learning.peng import network
from fewtag.learning.peng.dictionary import Dictionary
from fewtag.learning.peng.paper import Schedule, train_paper
from fewtag.learning.peng.scorer import decoded
from fewtag.learning.settings import PAPER_METHODS, Settings
from fewtag.lexicon import read_terms
from fewtag.tagger import load
from fewtag.text.bio import TagSet
from fewtag.text.corpus import TokenSpans
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize

PEOPLE = ["Mira", "Oskel", "Aude", "Jorun", "Petra", "Ilse", "Dovan", "Runa"]
PLACES = ["Tarnwick", "Brel", "Holm", "Essen", "Quay", "Varde", "Lund", "Sorel"]
TERMS = {"PER": PEOPLE[:6], "LOC": PLACES[:6]}
PRIORS = {"PER": 1 / 7, "LOC": 1 / 7}
QUICK = Schedule(
    first_steps=60, later_steps=20, naive_share=0.3, learning_rates=(2e-3, 1e-3), batch_words=128, units=32
)
INSTANT = Schedule(first_steps=2, later_steps=2, batch_words=50, units=8)


@pytest.fixture(scope="module")
def corpus():
    return tokenize([Record(f"then {person} sailed off to {place} .") for person in PEOPLE for place in PLACES])


def trained(corpus, schedule=INSTANT, terms=TERMS, **settings):
    return train_paper(
        corpus, read_terms(terms), Settings(**{"encoder": "none", "method": "bnpu", **settings}), schedule
    )


def entities(tagger, text):
    return [(text[span.start : span.end], span.label) for span in tagger.tag(text).spans]


@pytest.mark.parametrize("method", PAPER_METHODS)
def test_each_method_learns_the_list_and_the_non_negative_ones_go_beyond_it(corpus, method):
    tagger = trained(corpus, QUICK, method=method, priors=PRIORS)
    assert entities(tagger, "then Mira sailed off to Brel .") == [("Mira", "PER"), ("Brel", "LOC")]
    if method in ("bnpu", "adapu"):
        assert entities(tagger, "then Runa sailed off to Lund .") == [("Runa", "PER"), ("Lund", "LOC")]
    assert tagger.card["priors"] == pytest.approx(PRIORS, abs=1e-4)
    assert (tagger.card["terms_added"], tagger.card["rounds"]) == ((4, 2) if method == "adapu" else (0, 2))


def test_priors_are_estimated_again_and_a_label_with_no_match_is_never_predicted(corpus, caplog):
    tagger = trained(corpus, QUICK, TERMS | {"SHIP": ["Gull"]})
    assert tagger.card["priors"]["PER"] == pytest.approx(1 / 7, abs=0.01)
    assert tagger.scorers[0].emissions(corpus)[:, -2:].max() < -20
    assert "No term of SHIP" in caplog.text


def test_a_large_corpus_is_sampled(corpus):
    whole, part = (trained(corpus, sample_words=words).scorers[0].alphabet for words in (1000, 21))
    assert set(part) < set(whole)


def test_the_seed_alone_decides_the_model(corpus):
    outside = torch.get_rng_state()
    first, again, other = (trained(corpus, seed=seed).scorers[0].emissions(corpus) for seed in (1, 1, 2))
    np.testing.assert_allclose(first, again, atol=1e-5)
    assert not np.allclose(first, other, atol=1e-3)
    assert torch.equal(outside, torch.get_rng_state())


@pytest.mark.parametrize("source", ["none", "file", "sentence-transformers/all-MiniLM-L6-v2"])
def test_a_saved_model_scores_new_words_as_before(corpus, tmp_path, source):
    (file := tmp_path / "glove.txt").write_text("mira 1 0 2\nunseen 0 1 -1\n")
    tagger = trained(corpus, **({"vectors": file} if source == "file" else {"encoder": source}))
    tagger.save(tmp_path / "model")
    file.unlink()
    text = tokenize([Record("Mira met the unseen 서울 " + "x" * 50), Record("")])
    np.testing.assert_array_equal(
        load(tmp_path / "model").scorers[0].emissions(text), tagger.scorers[0].emissions(text)
    )


def test_each_label_fine_tunes_the_vectors_of_the_text_by_itself(corpus, tmp_path):
    (file := tmp_path / "glove.txt").write_text("mira 1 0 2\nbrel 0 1 -1\n")
    scorer = trained(corpus, vectors=file).scorers[0]
    rows = scorer.words(["SAILED", "unseen"]).tuned
    places, people = (each.adjustments(rows) for each in scorer.networks)
    assert places[0].any() and people[0].any() and not torch.equal(places, people)
    assert not places[1].any()


def test_a_model_of_the_first_release_tags_as_it_did():
    """The release itself trained this model, with its LSTM narrowed to 16 units, and gave these scores."""
    spans = load(Path(__file__).parent / "format-1").tag("then Mira sailed off to Brel with Runa and Zed").spans
    assert [(span.start, span.end, span.label) for span in spans] == [(5, 9, "PER"), (24, 28, "LOC")]
    assert [span.score for span in spans] == pytest.approx([0.8574, 0.8194], abs=1e-3)


def test_sentences_that_share_a_column_score_as_each_does_alone():
    corpus = tokenize(
        [Record(" ".join(PEOPLE[index % 8] for index in range(length))) for length in [70, 1, *range(2, 14)]]
    )
    networks = [network.Network(1, 3, 0, 16).eval()]
    vectors = np.random.default_rng(0).normal(size=(8, 3)).astype(np.float32)
    words = network.Words.of(corpus.vocabulary, "a", vectors, [], torch.device("cpu"))
    alone = [network.logits(networks, words, corpus.take(np.array([i]))) for i in range(corpus.sentence_count)]
    np.testing.assert_allclose(network.logits(networks, words, corpus), np.vstack(alone), atol=1e-6)


@pytest.mark.parametrize(
    ("smoothed", "expected"), [(False, [[0, 2, 0], [2, 3, 1], [5, 7, 1]]), (True, [[0, 4, 0], [5, 7, 1]])]
)
def test_a_word_takes_the_surest_claim_and_a_run_is_one_entity(smoothed, expected):
    logits = np.array([[1, -1], [4, 2], [1, 2], [-0.1, -0.1], [-9, -9], [-1, 1], [-1, 1]], np.float32)
    spans = decoded(logits, tokenize([Record("a b c d e f g")]), TagSet(("A", "B")), smoothed)
    assert np.c_[spans.firsts, spans.stops, spans.labels].tolist() == expected


@pytest.mark.parametrize(("text", "expected"), [("Rose rose ROSE", [0, 2]), ("rose rose Rose", [0, 1, 2])])
def test_a_name_without_its_capitals_is_a_positive_only_where_that_is_usual(text, expected):
    positives = Dictionary(tokenize([Record(text)]), read_terms({"PER": ["Rose"]})).positives()
    assert np.flatnonzero(positives).tolist() == expected


def test_a_word_that_is_passed_over_in_lower_case_does_not_join_the_list():
    dictionary = Dictionary(tokenize([Record("May may")] * 3), read_terms({"X": ["Tarn"]}))
    assert dictionary.grow(TokenSpans(np.array([0, 2, 4]), np.array([1, 3, 5]), np.zeros(3, int))) == 0


@pytest.mark.parametrize(("term", "added"), [("Tarn", 0), ("reed", 1)])
def test_a_word_in_lower_case_joins_only_a_list_that_has_such_words(term, added):
    dictionary = Dictionary(tokenize([Record(f"marsh by {term}")] * 3), read_terms({"X": [term]}))
    assert dictionary.grow(TokenSpans(np.array([0, 3, 6]), np.array([1, 4, 7]), np.zeros(3, int))) == added


def test_the_dictionary_has_a_window_of_four_and_grows():
    corpus = tokenize([Record("a b c d e Brel may Tarn")] * 3)
    dictionary = Dictionary(corpus, read_terms({"X": ["a b c d e", "a b c d", "Tarn"], "Y": ["Tarn"]}))
    assert np.argwhere(dictionary.positives()[:8]).tolist() == [[0, 0], [1, 0], [2, 0], [3, 0]]
    predicted = TokenSpans(np.array([5, 13, 21]), np.array([6, 14, 22]), np.ones(3, int))
    assert (dictionary.grow(predicted), dictionary.grow(predicted)) == (1, 0)
    assert np.flatnonzero(dictionary.positives()[:, 1]).tolist() == [5, 13, 21]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priors": {"SHIP": 0.1}}, "SHIP"),
        ({"priors": {"PER": 4}}, "share of the words"),
        ({"priors": {"PER": float("nan")}}, "share of the words"),
        ({"priors": {"PER": 0.6, "LOC": 0.6}}, "sum"),
        ({"class_weight": 0}, "--class-weight"),
        ({"terms": {"PER": ["Nobody"]}}, "No term"),
        ({"terms": {"O": ["Mira"]}}, "No term"),
    ],
)
def test_bad_settings_are_refused(corpus, options, message):
    with pytest.raises(FewtagError, match=message):
        trained(corpus, **options)
