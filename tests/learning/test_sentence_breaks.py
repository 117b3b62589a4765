"""A guessed sentence break never makes a name impossible."""

import pytest

import fewtag
from fewtag import Record, Span
from fewtag.text.abbreviations import abbreviations_in, mended
from fewtag.text.tokenize import tokenize

NAMES = ["1. FC Tarnwick", "Tarnella sp. A11", "Yarrow! Japan"]
FRAMES = ["We heard from {} today.", "They all like {} now.", "News of {} came late.", "Nobody saw {} there."]


def marked(frame, name):
    start = frame.index("{")
    return Record(frame.format(name), [Span(start, start + len(name), "NAME")])


def sentences(text, names):
    corpus = mended(tokenize([Record(text)]), abbreviations_in(names))
    return [corpus.text_of(*edges) for edges in zip(corpus.sentence_bounds, corpus.sentence_bounds[1:], strict=False)]


def test_a_name_teaches_which_marks_end_no_sentence():
    expected = ["We beat 2. FC Olvenna in 2031.", "Then Yarrow! Korea called.", "We came 3.", "Go on."]
    assert sentences("{} {} {}\n\n{}".format(*expected), NAMES) == expected
    assert len(sentences("We beat 2. FC Olvenna.", [])) == 2


@pytest.mark.parametrize("name", ["Yarrow?! Japan", "Yarrow... Japan", "Tarn's! Diner", "1.5. Liga", "Tarn (UK). Ltd"])
def test_any_marks_inside_a_name_are_learnt(name):
    assert len(sentences(f"We like {name} now.", [name])) == 1


def test_text_that_is_all_such_marks_is_still_cut():
    assert len(sentences("Yarrow! " * 2000, NAMES)) > 10


@pytest.mark.parametrize("evidence", ["labels", "terms", "answers"])
def test_such_names_are_tagged_after_saving(evidence, found, tmp_path):
    labelled = [marked(frame, name) for frame in FRAMES for name in NAMES]
    raw = [Record(record.text) for record in labelled]
    if evidence == "answers":
        fewtag.new(tmp_path / "project", raw, labels=["NAME"], encoder="none")
        fewtag.answer(tmp_path / "project", labelled[:9])
        with fewtag.Project.open(tmp_path / "project") as project:
            project.tagger().save(tmp_path / "model")
    elif evidence == "terms":
        fewtag.train(raw, tmp_path / "model", terms={"NAME": NAMES}, encoder="none")
    else:
        fewtag.train(labelled, tmp_path / "model", encoder="none")
    tagger = fewtag.load(tmp_path / "model")
    assert [found(tagger, f"We like {name} now.") for name in NAMES] == [[(name, "NAME")] for name in NAMES]


def test_a_listed_name_is_tagged_across_a_short_line_as_it_is_matched(found):
    names = ["Mira Holt", "Jonas Venn"]
    raw = [Record(frame.format(name)) for frame in FRAMES for name in names]
    tagger = fewtag.train(raw, terms={"NAME": names}, encoder="none")
    assert len(sentences("We like Mira\nHolt now.", names)) == 2
    assert found(tagger, "We like Mira\nHolt now.") == [("Mira\nHolt", "NAME")]
    for kept_apart in "We like Mira\n\nHolt now.", "Mira Holt\nJonas Venn":
        assert tagger.tokenize([Record(kept_apart)]).sentence_count == 2
