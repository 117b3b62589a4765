import numpy as np
import pytest

from fewtag import FewtagError, Project, Record, Span, formats
from fewtag.project.store import documents
from fewtag.project.store.queue import TermProposal


@pytest.fixture
def short_passages(monkeypatch):
    monkeypatch.setattr(documents, "PASSAGE_CHARACTERS", 40)


@pytest.mark.parametrize("text", ["Ada 👩‍🔬 é\r\n" * 30, "没有空格" * 40, "a\0b " * 50])
def test_text_comes_back_exactly(make, short_passages, text):
    project = make([Record(text, meta={"id": 2**70, "tags": ["x"]})])
    assert list(project.exports.training_records()) == [Record(text, meta={"id": 2**70, "tags": ["x"]})]
    assert project.documents.get(1, 35, 95).text == text[35:95]


def test_given_tokens_and_sentences_survive_being_cut_into_passages(make, short_passages, tmp_path):
    file = tmp_path / "train.conll"
    file.write_text("-DOCSTART- O\n\n" + "U.S. B-LOC\nco-op O\nwins O\n\n" * 20)
    [given], [stored] = formats.read(file), make([file]).exports.training_records()
    assert stored == given
    assert np.array_equal(stored.tokens, given.tokens)
    assert np.array_equal(stored.sentence_ends, given.sentence_ends)


def test_adding_again_repeats_nothing_and_labels_find_their_text(project):
    texts = [Record("New text."), Record("New text.")]
    assert [project.add(texts).documents for _ in range(2)] == [2, 0]
    labelled = [Record(project.documents.get(2).text, [Span(0, 8, "TOWN")])]
    assert [(each.documents, each.answers) for each in (project.add(labelled), project.add(labelled))] == [
        (0, 1),
        (0, 0),
    ]
    assert project.labels[-1] == "TOWN"
    assert project.add(terms={"LOC": ["Tarnwick", "Saltby"]}).terms == 1
    project.undo()
    assert len(project.terms.lexicon().terms) == 2


def test_a_programs_labels_never_become_a_persons(make):
    spans = [Span(0, 4, "PER", 0.5, "model"), Span(10, 18, "LOC", 0.5, "model")]
    tagged = [Record("Mira left Tarnwick.", spans, origin="model"), Record("Rain.", [], origin="model")]
    project = make(tagged)
    assert project.status().answers == 0
    assert list(project.exports.training_records()) == tagged
    project.answers.add(1, [(0, 9)], [])
    assert next(project.exports.training_records()) == Record("Mira left Tarnwick.", spans[1:], [(0, 9)])


def test_a_bad_input_leaves_nothing(project, tmp_path):
    bad = tmp_path / "bad.jsonl"
    bad.write_text('{"text": "Fine."}\n{"text": "Oh", "spans": [{"start": 0, "end": 9, "label": "A"}]}\n')
    with pytest.raises(FewtagError, match="line 2"):
        Project.create(tmp_path / "new", bad)
    assert not (tmp_path / "new").exists()
    with pytest.raises(FewtagError, match="line 2"):
        project.add(bad, labels=["EXTRA"])
    assert (project.status().documents, len(project.labels)) == (4, 3)


def test_new_replaces_nothing(project):
    with pytest.raises(FewtagError, match="already a project"):
        Project.create(project.path)
    with pytest.raises(FewtagError, match="not an empty folder"):
        Project.create(project.path.parent)


def test_search_is_literal_and_occurrences_are_whole_words(make):
    project = make(["5 - HT and 5-ht, not 15-HT. (50%_)", "İİ Tarn\nwick"])
    assert project.search("5-HT")[0] == 3
    assert project.search("(50%_")[0] == 1
    [hit] = project.search("tarn WICK")[1]
    assert (hit.document, hit.start, hit.end) == (2, 3, 12)
    assert [(each.start, each.end) for each in project.documents.occurrences("5-HT")[1]] == [(0, 6), (11, 15)]


def test_search_matches_as_terms_do(make):
    project = make(["Mr O’Brien met Zoe\u0301 at AT&amp;T.", "They sold MÜLLER milk in Tarn-\nwick."])
    for query in ("o'brien", "ZOÉ", "at&t", "Mueller", "Tarnwick"):
        assert project.search(query)[0] == 1, query


def test_a_proposal_that_no_term_would_match_still_has_occurrences(make):
    project = make(["우리는 서울시를 떠났다."])
    with project.writing():
        project._store.queue.propose([TermProposal("서울", "LOC", 0.6, 1, [(1, 4, 6)])])
    assert [(each.start, each.end) for each in project.documents.occurrences("서울")[1]] == [(4, 6)]


def test_blank_rows_are_no_documents(make, tmp_path):
    (file := tmp_path / "rows.csv").write_text('id,text\n1,Mira left.\n2,\n3," "\n4,She came back.\n')
    project = make([])
    stored = project.add(file)
    assert (stored.documents, stored.blank) == (2, 2)
    assert project.documents.names() == {1: "1", 2: "4"}


def test_documents_are_found_by_text_or_id_and_test_text_is_not_shown(make):
    project = make([{"id": f"letter-{name}", "text": f"Dear {name}, hello."} for name in ("Ivy", "Joss")])
    assert [each.name for each in project.documents.list("dear joss")[1]] == ["letter-Joss"]
    assert [each.opening for each in project.documents.list("letter-i")[1]] == ["Dear Ivy, hello."]
    project.sample.grow(1)
    assert sorted(bool(each.opening) for each in project.documents.list("hello")[1]) == [False, True]
