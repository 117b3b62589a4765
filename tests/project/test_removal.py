import pytest
from typer.testing import CliRunner

import fewtag
from fewtag import FewtagError, Project, Record, Span
from fewtag.cli import app
from fewtag.project.removal import Removal
from fewtag.project.store import Store

SECRET = {"id": "letter-17", "sender": "Zebulon", "text": "Mira Holt saw Quixby Vantongeren in Saltby. " * 200}


@pytest.fixture
def project(project):
    project.add([SECRET], name="Zebulon.jsonl")
    project.answers.add(1, [(0, 23)], [Span(0, 9, "PER"), Span(15, 23, "LOC")])
    project.answers.add(5, [(0, 13)], [Span(0, 9, "PER")])
    shown = [{"accept": True, "fewtag_document": 5, "start": 14, "end": 32}]
    project.imports.answers([{"text": "Quixby Vantongeren", "term_question": {"label": "PER", "occurrences": shown}}])
    project.decide_term("Saltby", "LOC", accepted=[(5, 36, 42)])
    return project


def files_with_the_secret(project):
    traces = [word.encode(code) for word in ("vantongeren", "zebulon", "letter-17") for code in ("utf-8", "utf-32-le")]
    files = (path for path in project.path.rglob("*") if path.is_file())
    return sorted(path.name for path in files if any(trace in path.read_bytes().lower() for trace in traces))


def test_a_removed_document_leaves_no_trace_while_others_have_the_project_open(project):
    project.models.train()
    with Project.open(project.path) as other:
        training = other.models.round()
        assert training.fit and files_with_the_secret(project)
        expected, revision = Removal(1, 0, answers=3, spans=3, terms=1, labels=0), project.revision
        assert fewtag.remove(project, ["letter-17"], preview=True) == expected
        assert (project.revision, project.status().documents) == (revision, 5) and project.model()
        assert fewtag.remove(project, "letter-17") == expected
        other.models._publish(training, draft=False)
        assert files_with_the_secret(project) == []
        assert not [path for path in project.path.glob("derived/**/*") if path.is_file() and path.suffix != ".lock"]
    assert (project.model(), project.next_questions(), project.status().answers) == (None, [], 1)
    assert project.terms.listed("Saltby") and project.questions.ranges(10)


def test_a_removal_that_was_cut_short_is_finished_on_opening(project, monkeypatch):
    def full_disk(self):
        raise OSError("No space left")

    monkeypatch.setattr(Store, "erase_deleted", full_disk)
    with pytest.raises(FewtagError, match="traces stay on disk"):
        project.remove(documents=[5])
    assert files_with_the_secret(project)
    monkeypatch.undo()
    Project.open(project.path).close()
    assert files_with_the_secret(project) == []


def test_a_removed_number_is_not_reused_and_undo_does_not_reach_past_a_removal(project):
    fewtag.remove(project, "#5")
    project.add(Record("Something else altogether."))
    with pytest.raises(FewtagError, match="Unknown document 5"):
        project.answers.add(5, [(0, 9)], [])
    with pytest.raises(FewtagError, match="cannot be undone"):
        project.undo()


def test_an_upload_goes_with_its_answers_on_other_text_and_a_list_with_its_terms(project, tmp_path):
    (tmp_path / "towns.csv").write_text("term,label\nElsmoor,LOC\nTarnwick,LOC\n")
    before = list(project.exports.training_records()), project.terms.entries(), project.uploads()
    labelled = [Record("Rain.", []), Record(project.documents.get(4).text, [Span(4, 11, "ORG")])]
    project.add(labelled, terms=tmp_path / "towns.csv", name="more")
    assert fewtag.remove(project, uploads=["more", "towns.csv"]) == Removal(1, 0, 2, 1, 1, 0)
    assert (list(project.exports.training_records()), project.terms.entries(), project.uploads()) == before


def test_a_label_goes_with_its_spans_terms_and_former_names_and_the_text_stays_judged(project):
    project.add(Record("Ivy left Elsmoor.", [Span(0, 3, "PER", 0.5, "model"), Span(9, 16, "LOC", 0.5, "model")]))
    project.rename_label("LOC", "ORG")
    assert project.remove(labels=["ORG"]) == Removal(0, 0, answers=1, spans=2, terms=2, labels=1)
    first, *_, last = project.exports.training_records()
    assert (first.spans, first.review) == ([Span(0, 9, "PER")], [(0, 23)])
    assert [span.label for span in last.spans] == project.labels == project.tagger().labels == ["PER"]
    with pytest.raises(FewtagError, match="Unknown label"):
        project.answers.add(1, [], [Span(15, 23, "LOC")])


def test_a_term_goes_by_its_own_capitals_and_nothing_that_it_had_replaced_returns(project):
    project.add(terms={"ORG": ["WHO", "Mira Holt"], "O": ["who"]})
    project.decide_term("Tarnwick", "ORG", relabel=True)
    project.remove(terms=["who", ("Tarnwick", "ORG"), ("Mira Holt", "ORG")])
    left = [(term.text, term.label) for term, origin in project.terms.entries() if origin == "list"]
    assert left == [("Mira Holt", "PER"), ("WHO", "ORG")]
    with pytest.raises(FewtagError, match="It has 'WHO'"):
        project.remove(terms=["who"])


def test_a_removed_file_is_taken_out_of_the_name_of_its_upload(project, tmp_path):
    project.remove(documents=[5])
    for name in ("Zebulon.txt", "ferry.txt"):
        (tmp_path / name).write_text(f"This has {len(name)} letters.")
    project.add([tmp_path / "Zebulon.txt", tmp_path / "ferry.txt"])
    project.remove(documents=[6])
    assert (project.uploads()[-1].name, files_with_the_secret(project)) == ("ferry.txt", [])


def test_not_an_entity_is_no_label_to_remove(project):
    with pytest.raises(FewtagError, match="Unknown label"):
        project.remove(labels=["O"])


def test_a_removed_test_document_leaves_the_sample(news, play):
    news.sample.grow(4)
    news.imports.answers(play(questions := news.questions.test(10_000)))
    news.models.train()
    assert news.remove(documents=[questions[0].meta["fewtag_document"]]).test_documents == 1
    assert fewtag.status(news, score=True)[1].labelled == 3


@pytest.mark.parametrize(
    ("options", "reply", "documents"),
    [("", "", 5), ("", "n\n", 5), ("", "y\n", 4), ("--yes", "", 4), ("--yes --term Nobody", "", 5)],
)
def test_the_command_asks_first_and_removes_all_or_nothing(project, options, reply, documents):
    result = CliRunner().invoke(app, ["remove", str(project.path), "--document", "letter-17", *options.split()], reply)
    assert (project.status().documents, result.exit_code) == (documents, documents - 4)
    assert ("1 document, 1 term, 3 answers" in result.stderr) or "--yes" in options
