import json

import pytest

from fewtag import FewtagError, Record, Span
from fewtag.project import IDENTITY

MIRA, TARNWICK = Span(0, 9, "PER"), Span(15, 23, "LOC")


def line(project, document, review, spans, **more):
    spans = [{"start": span.start, "end": span.end, "label": span.label} for span in spans]
    return {
        "text": project.documents.get(document).text,
        IDENTITY: document,
        "review": [review],
        "spans": spans,
        **more,
    }


def saved(path, *lines):
    path.write_text("".join(json.dumps(each) + "\n" for each in lines))
    return path


def test_only_the_range_is_judged_and_it_grows_over_a_span(project):
    project.imports.answers([line(project, 1, [5, 14], [MIRA])])
    first, second, *_ = project.exports.training_records()
    assert (first.spans, first.review) == ([MIRA], [(0, 14)])
    assert second.spans is None


def test_a_later_answer_outranks_and_undo_brings_back_the_earlier(project):
    project.answers.add(1, [(0, 23)], [MIRA, TARNWICK])
    later = project.answers.add(1, [(15, 23)], [Span(15, 23, "ORG")])
    assert project.documents.get(1).spans == [MIRA, Span(15, 23, "ORG")]
    assert project.status().words_judged == 4
    assert project.undo().id == later
    assert project.undo(later) is None
    assert project.documents.get(1).spans == [MIRA, TARNWICK]
    assert project.status().labels == {"PER": 1, "LOC": 1, "ORG": 0}


def test_a_suggestion_left_standing_becomes_the_persons(project):
    answer = line(project, 1, [0, 14], [MIRA])
    answer["spans"][0] |= {"origin": "model", "score": 0.6}
    del answer[IDENTITY]
    project.imports.answers([answer])
    assert project.documents.get(1).spans == [MIRA]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({IDENTITY: 99}, "Unknown document 99"),
        ({IDENTITY: [1]}, "Unknown document"),
        ({IDENTITY: 2}, "not that of document 2"),
        ({"spans": [{"start": 0, "end": 4, "label": "DOG"}]}, "Unknown label 'DOG'"),
        ({"spans": [{"start": 0, "end": 9, "label": "PER"}, {"start": 5, "end": 14, "label": "ORG"}]}, "overlap"),
        ({"origin": "model"}, "program's output"),
        ({"skip": True, "spans": None, "review": None}, "must keep"),
    ],
)
def test_one_bad_line_refuses_the_file(project, tmp_path, change, message):
    good = line(project, 1, [0, 14], [MIRA])
    with pytest.raises(FewtagError, match=rf"answers\.jsonl, line 2: .*{message}"):
        project.imports.answers(saved(tmp_path / "answers.jsonl", good, good | change))
    assert project.status().answers == 0


def test_a_question_on_a_long_document_holds_only_a_part_and_its_answer_finds_its_place(make):
    text = " ".join(f"On day {day} Mira left Tarnwick." for day in range(1000))
    project = make([text, text[:20_000]], terms={"PER": ["Mira"]})
    questions = project.questions.ranges(300, "random")
    assert {question.meta[IDENTITY] for question in questions} == {1, 2}
    for question in questions:
        assert len(question.text) < 2200 if question.meta[IDENTITY] == 1 else question.text == text[:20_000]
        at = question.text.index("Mira", question.review[0][0])
        question.spans = [Span(at, at + 4, "PER")]
    assert project.imports.answers(questions).answers == len(questions)
    marked = project.documents.get(1).spans + project.documents.get(2).spans
    assert [text[span.start : span.end] for span in marked] == ["Mira"] * len(questions)

    part = next(question for question in questions if question.meta[IDENTITY] == 1)
    with pytest.raises(FewtagError, match="part of a document"):
        project.add(part)
    part.meta["fewtag_offset"] += 1
    with pytest.raises(FewtagError, match="not that of document 1"):
        project.imports.answers(part)


def test_unknown_text_is_refused(project):
    with pytest.raises(FewtagError, match="Unknown document"):
        project.imports.answers([{"text": "Never seen.", "spans": []}])


def test_a_file_given_twice_is_stored_once_even_if_it_corrects_itself(project, tmp_path):
    lines = [line(project, 1, [0, 14], []), line(project, 1, [0, 14], [MIRA]), line(project, 2, [0, 8], [], skip=True)]
    file = saved(tmp_path / "answers.jsonl", *lines)
    first, revision, second = project.imports.answers(file), project.revision, project.imports.answers(file)
    assert (first.answers, first.skips, second.answers, second.skips, second.repeated) == (2, 1, 0, 0, 3)
    assert project.revision == revision
    assert project.documents.get(1).spans == [MIRA]


def test_saying_an_earlier_thing_again_outranks_the_correction(project):
    for spans in ([MIRA], [], [MIRA]):
        assert project.imports.answers([line(project, 1, [0, 14], spans)]).answers == 1
        assert project.documents.get(1).spans == spans


def test_a_record_without_spans_stays_open(project):
    assert project.imports.answers([{"text": project.documents.get(1).text}]).unanswered == 1
    assert project.documents.get(1).judged == []


def test_copies_of_a_text_are_told_apart(make):
    project = make([{"text": "Mira Holt", "id": name} for name in "abc"])
    project.imports.answers([line(project, 2, [0, 9], [MIRA]), Record("Mira Holt", [], meta={"id": "c"})])
    assert [record.spans for record in project.exports.training_records()] == [None, [MIRA], []]
    project.imports.answers([Record("Mira Holt", [Span(0, 4, label)]) for label in ("PER", "LOC", "ORG")])
    assert [record.spans[0].label for record in project.exports.training_records()] == ["PER", "LOC", "ORG"]


def test_a_key_is_stored_once_even_after_undo(project):
    action = project.answers.add(1, [(0, 9)], [MIRA], person="ana", key="k")
    assert project.answers.add(1, [(0, 9)], [], person="ana", key="k") == action
    assert project.undo(key="k", person="ben") is None
    assert project.undo(key="k", person="ana").id == action
    assert project.answers.add(1, [(0, 9)], [MIRA], person="ana", key="k") == action
    assert project.documents.get(1).judged == []


@pytest.mark.parametrize(
    "arguments",
    [(9, [(0, 1)], []), (2**70, [(0, 1)], []), (1, [(5, 999)], []), (1, [], []), (1, [], [Span(4, 5, "PER")])],
)
def test_impossible_answers_are_refused(project, arguments):
    with pytest.raises(FewtagError):
        project.answers.add(*arguments)
    assert [action.kind for action in project.actions()] == ["term list"]


def test_answers_kept_by_another_tool(project):
    text = "Ivy Lund sings."
    project.imports.put_answer("tool:1", Record(text, [Span(0, 3, "PER")]))
    project.imports.put_answer("tool:2", Record(text, [Span(0, 8, "SINGER")]))
    revision = project.revision
    project.imports.put_answer("tool:2", Record(text, [Span(0, 8, "SINGER")]))
    assert project.revision == revision
    project.imports.put_answer("tool:2", Record(text, [Span(0, 8, "PER")]))
    assert (project.status().documents, project.status().answers) == (5, 2)
    assert project.documents.get(5).spans == [Span(0, 8, "PER")]
    assert project.undo(key="tool:2") and not project.undo(key="tool:7")
    assert project.documents.get(5).spans == [Span(0, 3, "PER")]
    assert project.answers.keys("tool:") == ["tool:1"]


def test_labels_are_renamed_and_merged_in_answers_and_terms(project):
    project.answers.add(1, [(0, 23)], [MIRA, TARNWICK])
    project.set_guidance("LOC", "Places")
    project.rename_label("LOC", "PLACE")
    assert project.guidance() == {"PER": "", "PLACE": "Places", "ORG": ""}
    project.answers.add(2, [], [Span(0, 8, "LOC")])
    assert project.documents.get(2).spans == [Span(0, 8, "PLACE")]
    project.rename_label("PLACE", "ORG")
    project.rename_label("ORG", "LOC")
    assert project.labels == ["PER", "LOC"]
    assert project.status().labels == {"PER": 1, "LOC": 2}
    assert project.terms.lexicon().labels == ["LOC", "PER"]


def test_history_shows_what_stands(project):
    project.answers.add(1, [(0, 9)], [], person="ana")
    project.answers.add(1, [(0, 14)], [MIRA], person="ben")
    project.answers.add(2, [(0, 8)], None, person="ana")
    total, page = project.answers.history()
    assert (total, [(each.kind, each.person) for each in page]) == (2, [("skip", "ana"), ("answer", "ben")])
    assert page[1].excerpt.spans == [MIRA]
    assert project.answers.history(person="ben", offset=1) == (1, [])


def test_history_is_filtered_by_label_and_by_text(project):
    def documents(**options):
        return [past.excerpt.document for past in project.answers.history(**options)[1]]

    for document, span in enumerate([MIRA, Span(0, 8, "LOC"), Span(14, 23, "PER")], 1):
        project.answers.add(document, [], [span])
    assert (documents(label="PER"), documents(query="TARN")) == ([3, 1], [2])
