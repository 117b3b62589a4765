import pytest

import fewtag
from fewtag import FewtagError, Record, Span


@pytest.fixture
def marked(project):
    project.answers.add(1, [(0, 23)], [Span(0, 9, "PER"), Span(15, 23, "LOC")])
    project.set_guidance("LOC", "Places")
    return project


def state(project):
    return project.guidance(), project.documents.get(1).spans, project.terms.entries()


@pytest.mark.parametrize("steps", ["LOC:PLACE", "LOC:loc", "LOC:PER", "LOC:ORG ORG:PER PER:LOC", "LOC:A A:B PER:b"])
def test_undo_takes_back_each_rename_and_merge_and_no_answer(marked, steps):
    states = []
    for step in steps.split():
        states.append(state(marked))
        fewtag.rename(marked, *step.split(":"))
        assert state(marked) != states[-1]
    for earlier in reversed(states):
        assert fewtag.undo(marked).kind in ("rename", "merge")
        assert state(marked) == earlier


def test_undoing_a_merge_leaves_later_answers_and_needs_the_name_to_be_free(marked):
    merge = marked.rename_label("LOC", "ORG")
    marked.answers.add(2, [], [Span(0, 8, "ORG")])
    marked.add(labels=["LOC"])
    with pytest.raises(FewtagError, match="Rename that one first"):
        marked.undo(merge)
    marked.rename_label("LOC", "TOWN")
    assert marked.undo(merge).note == "LOC into ORG"
    assert marked.status().labels == {"PER": 1, "LOC": 1, "ORG": 1, "TOWN": 0}


def test_labels_that_differ_only_by_case_are_one(make):
    project = make(labels=["PERSON"])
    stored = project.add(Record("Ivy sang.", [Span(0, 3, "person")]), terms={"Person": ["Joss"]}, labels=["Person"])
    assert "Took the label Person as PERSON." in str(stored)
    assert (project.status().labels, project.terms.lexicon().labels) == ({"PERSON": 1}, ["PERSON"])
