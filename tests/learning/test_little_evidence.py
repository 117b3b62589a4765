"""Where there is too little to learn from, the list itself still holds."""

import logging

import pytest

import fewtag
from fewtag import Record
from fewtag.lexicon import Term


@pytest.mark.parametrize("names", [["barley"], ["mayor", "analyst", "director", "chairman", "captain", "farmer"]])
def test_a_few_ordinary_words_do_not_make_every_word_an_entity(encoder, news, names):
    assert fewtag.train(news, terms={"THING": names}, encoder=encoder).card["estimates"]["entity_share"] < 0.1


@pytest.mark.parametrize(("text", "name"), [("Mira left Tarnwick.", "Mira"), ("王明住在北京。", "王明")])
def test_one_sentence_gives_only_its_match(encoder, text, name, found, caplog):
    caplog.set_level(logging.INFO, "fewtag")
    assert found(fewtag.train(Record(text), terms={"PER": [name]}, encoder=encoder), text) == [(name, "PER")]
    assert "too thin" in caplog.text


@pytest.mark.parametrize("texts", [["Anna met Boris."], ["Anna", "Boris", "Mira", "Oskel", "Aude", "Ines"]])
def test_a_text_with_little_but_names_teaches_no_new_ones(encoder, texts, found):
    tagger = fewtag.train(map(Record, texts), terms={"PER": ["Anna", "Boris"]}, encoder=encoder)
    assert found(tagger, "Yesterday Anna went to Olvenna on 2020-01-03.") == [("Anna", "PER")]


def test_rows_that_the_text_lacks_still_hold(encoder, news, terms, found):
    tagger = fewtag.train(news, terms=[*terms, Term("Zyxolin", "DRUG"), Term("Anna Quill", "O")], encoder=encoder)
    assert found(tagger, "The mayor, Anna Quill, took Zyxolin.") == [("Zyxolin", "DRUG")]


def test_listed_terms_hold_in_another_case_and_in_a_bare_list(encoder, found):
    text, names = "Tags: quillscript, tarnbase, olve.js", ["Quillscript", "Tarnbase", "Olve.js"]
    tagger = fewtag.train([Record(text), Record("We use Tarnbase daily.")], terms={"TOOL": names}, encoder=encoder)
    assert found(tagger, text) == [(name.lower(), "TOOL") for name in names]


def test_a_label_with_only_an_expression_is_a_rule(encoder, news, terms, found):
    dated = [Record(f"{record.text} Closes 2031-04-{day % 20 + 10}.") for day, record in enumerate(news)]
    tagger = fewtag.train(dated, terms=[*terms, Term(r"\d{4}-\d\d-\d\d", "DATE", regex=True)], encoder=encoder)
    names = found(tagger, "Closes 2032-01-05. Closes 12-31-99. Closes soon.")
    assert [name for name, label in names if label == "DATE"] == ["2032-01-05"]


def test_one_term_is_found_in_new_text(encoder, news, found):
    tagger = fewtag.train(news, terms={"PER": ["Osric Pell"]}, encoder=encoder)
    assert found(tagger, "The prize went to Osric Pell last year.") == [("Osric Pell", "PER")]


def test_fast_learns_nothing_from_a_teacher_that_only_looks_terms_up(small_encoder, found):
    records = [Record(name) for name in ("Anna", "Boris", "Mira", "Oskel", "Aude", "Ines")]
    tagger = fewtag.train(records, terms=[Term("Anna", "PER")], encoder=small_encoder, fast=True)
    assert found(tagger, "Anna said that it rained.") == [("Anna", "PER")]
