import pytest

from fewtag import FewtagError, Span
from fewtag.lexicon import Term, read_terms

PARIS, WHO = Term("Paris", "LOC", "Q90"), Term("WHO", "ORG")


@pytest.fixture
def project(make):
    texts = ["Paris is warm, said the WHO.", "Paris Hilton, who left Paris, is in Saltby.", "Saltby is not."]
    return make(texts, terms=[PARIS, WHO, Term("Paris Hilton", "PER")])


def places(project, text):
    return [(each.document, each.start, each.end) for each in project.documents.occurrences(text)[1]]


def labels_of(project, text):
    return [term.label for term in project.terms.listed(text)]


def test_a_string_joins_the_list_only_if_no_occurrence_is_struck(project):
    first, second = places(project, "Saltby")
    project.decide_term("Saltby", "LOC", accepted=[first, second], struck=[second])
    assert (labels_of(project, "Saltby"), project.documents.get(*second).judged) == ([], [])
    project.decide_term("Saltby", "LOC", accepted=[first, second])
    assert project.terms.entries()[-1] == (Term("Saltby", "LOC"), "person")
    assert project.status().labels["LOC"] == 2


def test_no_decision_deletes_a_listed_term(project):
    before = project.terms.entries()
    city, person, _ = places(project, "Paris")
    project.decide_term("Paris", "LOC", accepted=[city], struck=[person])
    project.decide_term("Paris", "LOC", accepted=[city])
    project.decide_term("who", "O")
    project.decide_term("paris", "PER")
    assert project.terms.entries()[:3] == before
    [first, *_] = project.exports.records(fill="terms")
    assert [span.label for span in first.spans] == ["LOC", "ORG"]


def test_a_listed_term_is_relabelled_only_on_purpose_and_keeps_its_id(project):
    with pytest.raises(FewtagError, match="is listed as LOC"):
        project.decide_term("Paris", "PER")
    project.decide_term("Paris", "PER", relabel=True)
    assert project.terms.listed("Paris") == [Term("Paris", "PER", "Q90")]
    project.undo()
    assert project.terms.listed("Paris") == [PARIS]


def test_occurrences_name_the_other_listed_term_that_holds_them(project):
    assert [each.inside for each in project.documents.occurrences("Paris")[1]] == [None, "Paris Hilton", None]
    assert [each.inside for each in project.documents.occurrences("who")[1]] == ["WHO", None]


def test_a_change_of_mind_changes_the_list_and_the_spans_together(project):
    def state():
        return labels_of(project, "Saltby"), {name: n for name, n in project.status().labels.items() if n}

    first, second = places(project, "Saltby")
    project.decide_term("Saltby", "LOC", accepted=[first, second])
    for change, result in [
        ({"label": "ORG", "accepted": [first]}, (["ORG"], {"ORG": 1})),
        ({"label": "O"}, (["O"], {})),
        ({"label": "LOC", "struck": [second]}, ([], {"LOC": 1})),
    ]:
        project.decide_term("Saltby", **change)
        assert state() == result
        project.undo()
        assert state() == (["LOC"], {"LOC": 2})


def test_a_decision_keeps_longer_names_and_one_from_a_file_overrules_nobody(project):
    project.answers.add(2, [], [Span(0, 12, "PER")])
    project.decide_term("Paris", "LOC", accepted=[(2, 0, 5)])
    assert project.documents.get(2).spans == [Span(0, 12, "PER")]

    project.answers.add(3, [], [Span(0, 6, "ORG")])
    shown = [{"accept": True, "fewtag_document": d, "start": a, "end": b} for d, a, b in places(project, "Saltby")]
    project.imports.answers([{"text": "Saltby", "term_question": {"label": "LOC", "occurrences": shown}}])
    assert (project.documents.get(3).spans, project.status().labels["LOC"]) == ([Span(0, 6, "ORG")], 1)


def test_editing_a_term_keeps_its_id_and_can_be_undone(project):
    project.terms.edit(Term("Paris", "LOC"), Term("Paree", "ORG"))
    assert (project.terms.listed("Paris"), project.terms.listed("Paree")) == ([], [Term("Paree", "ORG", "Q90")])
    project.undo()
    assert (project.terms.listed("Paris"), project.terms.listed("Paree")) == ([PARIS], [])


def test_a_list_that_gives_a_term_another_label_says_that_the_old_row_stays_and_how_to_remove_it(project):
    corrected = {"org": ["Paris", "WHO"], "PER": ["who", "Saltby"], "LOC": ["Saltby"]}
    stored = project.add(terms=corrected)
    assert stored.doubly_listed == {"Paris": ["LOC", "ORG"]}
    assert "1 term, such as 'Paris' (LOC, ORG)" in str(stored)
    assert "fewtag remove PROJECT --term" in str(stored)
    assert str(project.add(terms={"LOC": ["Tarnwick"]})) == "Stored 1 term."
    project.remove(terms=["Paris"])
    assert (project.add(terms=corrected).doubly_listed, labels_of(project, "Paris")) == ({}, ["ORG"])


def test_the_written_list_reads_back_the_same(make, tmp_path):
    terms = [PARIS, Term("re:Invent", "ORG"), Term(r"Q\d+", "ORG", regex=True), Term("Ivy", "PER", always=True)]
    make(terms=terms).terms.write(tmp_path / "terms.csv")
    assert read_terms(tmp_path / "terms.csv").terms == terms


def test_a_term_that_needs_its_capitals_keeps_that_need(make, tmp_path):
    term = Term("Bath", "LOC", cased=True)
    terms = make(terms=[term]).terms
    assert terms.listed("Bath") == [term]
    terms.write(tmp_path / "terms.csv")
    assert list(read_terms(tmp_path / "terms.csv").terms) == [term]
