"""Learning from a list and raw text."""

import logging
import re
import shutil

import numpy as np
import pytest

import fewtag
from fewtag import Record
from fewtag.api.example import EXAMPLE_FOLDER
from fewtag.learning.sampling import sample
from fewtag.lexicon import Lexicon, Term
from fewtag.text.tokenize import count_words, tokenize

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
LABELS = ("LOC", "ORG", "PER")


def test_new_names_are_found(encoder, from_terms, scores, matching, gold, terms, found):
    tagger, listed = from_terms(encoder), {term.text for term in terms}
    assert scores(tagger).f1 > matching.f1 + 35
    right = {(record.text[span.start : span.end], span.label) for record in gold for span in record.spans}
    new = {name for record in gold for name in found(tagger, record.text) if name[0] not in listed} & right
    assert {label for _, label in new} == set(LABELS)


def test_the_same_seed_gives_the_same_bytes_whatever_labels_lie_near(encoder, from_terms, contents, tmp_path):
    from_terms(encoder).save(tmp_path / "beside-gold")
    (alone := tmp_path / "alone").mkdir()
    text, terms = (shutil.copy(EXAMPLE_FOLDER / name, alone) for name in ("news.jsonl", "terms.csv"))
    fewtag.train(text, tmp_path / "model", terms=terms, encoder=encoder)
    assert contents(tmp_path / "model") == contents(tmp_path / "beside-gold")


def test_another_seed_gives_another_model(small_encoder, from_terms, news, terms):
    other = fewtag.train(news, terms=terms, encoder=small_encoder, seed=1)
    assert not np.array_equal(other.transitions.matrix, from_terms(small_encoder).transitions.matrix)


def test_the_text_and_the_list_say_what_is_no_name(encoder, from_terms, news, terms, found):
    tagger = fewtag.train(news, terms=[*terms, Term("Will", "PER"), Term("Kestrow", "O")], encoder=encoder)
    text = "Mira Okonedo said that she will walk to Kestrow, and that the council will pay."
    assert found(tagger, text) == [("Mira Okonedo", "PER")]
    assert "Kestrow" in dict(found(from_terms(encoder), text))
    assert not {"will", "Kestrow"} & {name for record in news for name, _ in found(tagger, record.text)}
    assert "will" in [text for text, _, _ in tagger.card["estimates"]["rejected"]]


def test_the_default_encoder_learns_the_example(from_terms, scores):
    tagger = from_terms(None)
    assert tagger.card["encoder"]["name"] == "FacebookAI/roberta-base"
    assert scores(tagger).f1 > 85


@pytest.mark.parametrize("chosen", [None, "none"])
def test_a_hyphenated_name_is_whole_though_training_hardly_met_one(chosen, from_terms, found, tmp_path):
    from_terms(chosen).save(tmp_path / "model")
    text = "The mayor met Anne-Marie Holt-Brandt and Jean-Pierre Varro in the morning."
    names = [name for name, _ in found(fewtag.load(tmp_path / "model"), text)]
    assert names == ["Anne-Marie Holt-Brandt", "Jean-Pierre Varro"]


def test_a_list_of_first_names_gives_whole_names(news, terms, scores):
    shortened = [Term(term.text.split()[0], "PER") if term.label == "PER" else term for term in terms]
    assert scores(fewtag.train(news, terms=shortened)).labels["PER"].f1 > 70


def test_ten_names_a_label_give_a_useful_tagger(encoder, news, terms, scores, matching):
    few = [term for label in LABELS for term in [term for term in terms if term.label == label][:10]]
    assert scores(fewtag.train(news, terms=few, encoder=encoder)).f1 > matching.f1 + 30


def test_a_list_of_places_leaves_other_names_alone(news, terms, scores):
    places = scores(fewtag.train(news, terms=[term for term in terms if term.label == "LOC"]))
    assert places.labels["LOC"].precision > 65
    assert places.labels["LOC"].recall > 65


def test_with_a_small_encoder_or_none_a_list_of_places_still_beats_looking_them_up(
    encoder, news, terms, scores, matching
):
    places = scores(fewtag.train(news, terms=[term for term in terms if term.label == "LOC"], encoder=encoder))
    assert places.labels["LOC"].f1 > matching.labels["LOC"].f1 + 10


def test_a_large_corpus_is_sampled_and_says_so(news, labelled, terms, caplog):
    with caplog.at_level(logging.INFO, "fewtag"):
        used = fewtag.train([*news, *labelled[-3:]], terms=terms, encoder="none", sample_words=1000).card["evidence"]
    assert used["judged_tokens"] == len(tokenize(labelled[-3:]))
    labelled_words, words = (sum(count_words(record.text) for record in part) for part in (labelled[-3:], news))
    [sampled] = re.findall(f"a sample of ([0-9,]+) of the {words + labelled_words:,} words", caplog.text)
    assert 800 < int(sampled.replace(",", "")) - labelled_words <= 1000 < used["tokens"] - used["judged_tokens"]


def test_the_sample_follows_the_seed_and_holds_a_rare_term(news):
    corpus = tokenize([*news * 20, Record("Nobody had heard of Quillhaven.")])
    nothing, lexicon = np.zeros(len(corpus), bool), Lexicon([Term("Quillhaven", "LOC")])
    first, again, other = (sample(corpus, nothing, lexicon, 3000, seed).tolist() for seed in (0, 0, 1))
    assert first == again != other
    assert first[-1] == other[-1] == corpus.sentence_count - 1


def test_fast_needs_no_encoder(small_encoder, from_terms, news, terms, scores, tmp_path):
    fewtag.train(news, tmp_path / "model", terms=terms, encoder=small_encoder, fast=True)
    student = fewtag.load(tmp_path / "model")
    assert not student.slow
    assert scores(student).f1 > scores(from_terms(small_encoder)).f1 - 10


def test_the_summary_gives_evidence_estimates_and_new_names(news, terms, caplog):
    with caplog.at_level(logging.INFO, "fewtag"):
        card = fewtag.train(news, terms=terms, encoder="none").card
    matches = sum(len(record.spans) for record in fewtag.match(news, terms))
    assert f"{len(terms)} terms with {matches} matches" in caplog.text
    assert f"{card['estimates']['entity_share']:.0%} of the words" in caplog.text
    for label in LABELS:
        names = card["new_names"][label]
        assert names and f"New {label}: {', '.join(names)}" in caplog.text
        assert not set(names) & {term.text for term in terms}
