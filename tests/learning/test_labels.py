"""Learning from full, partial and noisy labels, and from mixes of them."""

from dataclasses import replace

import pytest

import fewtag
from fewtag import FewtagError, Record, Span
from fewtag.lexicon import Term
from fewtag.text.bio import TagSet, judgements
from fewtag.text.tokenize import tokenize

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def first_sentence_judged(record):
    end = record.text.index(". ") + 1
    return replace(record, review=[(0, end)], spans=[span for span in record.spans if span.end <= end])


def test_full_labels(encoder, labelled, scores):
    assert scores(fewtag.train(labelled, encoder=encoder)).f1 > 85


def test_only_judged_text_is_evidence():
    spans = [Span(0, 4, "PER"), Span(9, 14, "PER", origin="model")]
    corpus, tagset = tokenize([Record("Mira met Osric in Saltby", spans, [(0, 14)])]), TagSet(("PER",))
    evidence = judgements(corpus, tagset)
    assert evidence.known.tolist() == [True, True, False, False, False]
    assert evidence.allowed[2:].all()


def test_unjudged_text_never_teaches_no_entity(labelled, scores):
    partial = [first_sentence_judged(record) for record in labelled]
    misread = [replace(record, review=None) for record in partial]
    right, wrong = (scores(fewtag.train(records, encoder="none")) for records in (partial, misread))
    assert right.recall > max(60, wrong.recall + 25)


def test_entities_alone_do_not_make_every_word_one(labelled, scores):
    marked = [replace(record, review=[(span.start, span.end) for span in record.spans]) for record in labelled]
    tagger = fewtag.train(marked, encoder="none")
    assert scores(tagger).f1 > 75
    assert tagger.card["evidence"]["program_entities"] == 0


def test_entities_alone_do_not_make_every_word_a_suggestion(news, labelled, tmp_path):
    fewtag.new(tmp_path / "project", news, labels=["LOC", "ORG", "PER"], encoder="none")
    marked = [replace(record, review=[(span.start, span.end) for span in record.spans]) for record in labelled[:8]]
    fewtag.answer(tmp_path / "project", marked)
    names = [each.text[span.start : span.end] for each in fewtag.ask(tmp_path / "project", 100) for span in each.spans]
    assert sum(name[0].isupper() for name in names) > 0.7 * len(names)


def test_many_judged_tokens_do_not_lose_a_label_that_only_the_list_has(news, labelled, terms, scores, monkeypatch):
    monkeypatch.setattr("fewtag.learning.defaults.ENOUGH_JUDGED", 50)
    plain = [Record("The weather was mild and the roads were clear all week.", [])] * 10
    assert scores(fewtag.train([*plain, *news], terms=terms, encoder="none")).recall > 60


def test_a_listed_name_that_people_mostly_denied_is_no_longer_looked_up(news, terms):
    answers = [Record("Will left.", [Span(0, 4, "PER")]), *[Record("Will you go to town?", [])] * 6]
    tagger = fewtag.train([*answers, *news], terms=[*terms, Term("Will", "PER")], encoder="none")
    assert "Will" not in {term.text for term in tagger.scorers[-1].lexicon.terms}


def test_noisy_labels_regain_the_missing_names(labelled, scores):
    halved = [replace(record, spans=record.spans[::2]) for record in labelled]
    trusting, doubting = (fewtag.train(halved, encoder="none", noisy=noisy) for noisy in (False, True))
    assert scores(doubting).recall > scores(trusting).recall + 15
    assert doubting.card["evidence"]["judged_tokens"] == 0


def test_a_programs_output_is_read_back_as_noisy(news, terms, scores, matching, tmp_path):
    fewtag.match(news, terms, tmp_path / "matched.jsonl")
    tagger = fewtag.train(tmp_path / "matched.jsonl", encoder="none")
    assert tagger.card["evidence"]["judged_tokens"] == 0
    assert scores(tagger).f1 > matching.f1 + 30


def test_a_mix_is_no_worse_than_the_terms_alone(encoder, from_terms, news, labelled, terms, scores):
    mix = [*labelled[:12], *map(first_sentence_judged, labelled[12:20]), *fewtag.match(news[20:30], terms), *news[30:]]
    tagger = fewtag.train(mix, terms=terms, encoder=encoder)
    assert all(tagger.card["evidence"][kind] for kind in ("judged_entities", "program_entities", "term_matches"))
    assert scores(tagger).f1 >= scores(from_terms(encoder)).f1 - 1  # One stray name costs 0.7.


def test_a_persons_label_outranks_the_list(news, labelled, terms, found):
    wrong = [replace(term, label="PER") if term.text == "Corvane Rail" else term for term in terms]
    tagger = fewtag.train([*labelled[:12], *news[12:]], terms=wrong, encoder="none")
    assert ("Corvane Rail", "ORG") in found(tagger, news[0].text)


def test_answers_overrule_a_list_whose_labels_are_swapped(encoder, news, labelled, terms, scores):
    swapped = [replace(term, label={"PER": "LOC", "LOC": "PER"}.get(term.label, "ORG")) for term in terms]
    assert scores(fewtag.train([*labelled[:15], *news[15:]], terms=swapped, encoder=encoder)).f1 > 70


def test_no_entity_at_all_where_the_list_matches_is_refused(news, terms):
    with pytest.raises(FewtagError, match='"spans" list'):
        fewtag.train([replace(record, spans=[]) for record in news], terms=terms, encoder="none")


def test_a_project_brings_its_terms_settings_and_answers(news, labelled, terms, scores, matching, tmp_path):
    fewtag.new(project := tmp_path / "project", news, terms, encoder="none", seed=3)
    fewtag.answer(project, labelled[:5])
    tagger = fewtag.train(project)
    assert (tagger.card["encoder"], tagger.card["seed"], tagger.card["evidence"]["terms"]) == (None, 3, len(terms))
    assert tagger.card["evidence"]["judged_entities"] == sum(len(record.spans) for record in labelled[:5])
    assert scores(tagger).f1 > matching.f1 + 35
    with pytest.raises(FewtagError, match="--noisy"):
        fewtag.train(project, noisy=True)


def test_a_projects_test_documents_are_not_learnt_from_another_file(news, labelled, terms, tmp_path):
    project = fewtag.new(tmp_path / "project", news, terms, encoder="none", test=10)
    kept = [record for record in labelled if not project.sample.holds(record.text)]
    used = fewtag.train([tmp_path / "project", *labelled]).card["evidence"]
    assert len(kept) == len(labelled) - 10
    assert used["judged_entities"] == sum(len(record.spans) for record in kept)
