from dataclasses import replace

import pytest

import fewtag
from fewtag import FewtagError, Record, Span, formats
from fewtag.project import IDENTITY
from fewtag.project.store import documents
from fewtag.text import metrics


def test_the_sample_and_its_copies_are_kept_from_training_questions_and_search(news, gold):
    assert news.sample.evaluation().documents == 0
    news.sample.grow(8)
    held = {record.text for record in news.sample.records()}
    news.add([Record(text.upper(), []) for text in held])
    news.imports.answers([record for record in gold if record.text in held])
    hidden = held | {text.upper() for text in held}
    assert len(list(news.exports.training_records())) == len(gold) - 8
    assert not hidden & {
        record.text for record in (*news.exports.training_records(), *news.questions.ranges(10_000, "random"))
    }
    assert not news.models.round().evidence.known.any()
    assert all(news.sample.holds(text) and news.search(text[:60])[0] == 0 for text in hidden)


def test_questions_outstanding_at_the_draw_never_label_the_sample(news, play):
    outstanding = play(news.questions.ranges(100_000, "random"))
    outstanding[0].meta["skip"] = True
    news.sample.grow(8)
    asked = news.questions.test(100_000)
    news.imports.answers(outstanding)
    news.add(outstanding[1:])
    for question in asked:
        news.answers.add(question.meta[IDENTITY], question.review, None)
    assert all(record.spans is None for record in news.sample.records())
    assert news.questions.test(100_000) == asked
    assert not any(past.excerpt.test for past in news.answers.history(limit=1000)[1])

    news.imports.answers(play(asked))
    assert news.sample.evaluation().labelled == 8
    assert news.imports.answers(asked).answers == 0


def test_changing_a_test_answer_shows_only_what_was_marked_blind(make):
    project = make()
    project.sample.grow(1)
    [question] = project.next_questions(test=True)
    whole = [(question.start, question.end)]
    project.answers.add(question.document, whole, [], blind=question.test)
    project.answers.add(question.document, whole, [Span(0, 3, "PER")])
    assert project.sample.records()[0].spans == []
    assert [(past.excerpt.test, len(past.excerpt.spans)) for past in project.answers.history()[1]] == [
        (False, 1),
        (True, 0),
    ]


def test_the_score_is_the_models_and_the_curve_starts_from_the_terms(news, play):
    news.sample.grow(10)
    news.imports.answers(play(news.questions.ranges(600, "random")))
    news.models.train()
    questions = news.questions.test(10_000)
    assert not any(question.spans for question in questions)
    news.imports.answers(play(questions))

    result, truth = news.sample.evaluation(), news.sample.records()
    assert (result.labelled, news.questions.test(10)) == (10, [])
    assert result.model.f1 == metrics.score_records(truth, news.tagger().tag_records(truth)).f1
    assert news.tagger().card["scores"]["f1"] == pytest.approx(result.model.f1, abs=0.01)
    assert result.model.low < result.model.f1 < result.model.high
    assert result.terms.f1 < result.model.f1
    assert result.curve[0].words == 0 and len(result.curve) >= 5
    assert "Term matching: F1" in str(result) and result.advice


@pytest.mark.parametrize(("interval", "stop"), [((80, 90), False), ((83, 87), True)])
def test_a_flat_curve_means_stop_only_on_a_large_enough_sample(news, play, monkeypatch, interval, stop):
    news.sample.grow(4)
    news.imports.answers(play(news.questions.test(10_000)))
    news.models.train()
    [(predictions,)] = news._store.rows("SELECT predictions FROM curve")
    with news._store.writing():
        news._store.run_many("INSERT INTO curve VALUES (?, ?)", [(200 * n, predictions) for n in range(1, 9)])
    monkeypatch.setattr(metrics, "interval", lambda *records: interval)
    monkeypatch.setattr(type(news._store.documents), "training_sizes", lambda documents: {1: 100_000})
    result = news.sample.evaluation()
    assert (result.flattened, "too small" in result.advice) == (stop, not stop)


def test_long_test_documents_come_in_parts_and_count_once_whole(make):
    project = make([f"Mira saw the number {number} on the wall. " * 30 for number in range(2)])
    project.sample.grow(1)
    parts = project.questions.test(1000)
    assert len(parts) == 3
    for part in parts:
        assert project.sample.evaluation().labelled == 0
        [question] = project.next_questions("ana", test=True)
        assert (question.document, [(question.start, question.end)]) == (part.meta[IDENTITY], part.review)
        project.answers.add(
            question.document,
            part.review,
            [Span(question.start, question.start + 4, "PER")],
            person="ana",
            blind=question.test,
        )
    assert (project.sample.evaluation().labelled, project.next_questions("ana", test=True)) == (1, [])


def test_a_half_filled_test_file_labels_only_that_half(news, play, tmp_path):
    news.sample.grow(8)
    questions = news.questions.test(100_000)
    first = questions[0].meta[IDENTITY]
    play([question for question in questions if question.meta[IDENTITY] == first])
    questions[-1].meta["skip"] = True
    formats.write(questions, tmp_path / "test.jsonl")
    stored = news.imports.answers(tmp_path / "test.jsonl")
    assert (news.sample.evaluation().labelled, stored.skips) == (1, 1)
    assert len(news.questions.test(100_000)) == stored.unanswered > 0


@pytest.mark.parametrize("as_questions", [False, True])
def test_a_models_output_without_its_origin_labels_no_test_document(news, as_questions):
    news.add([Record(f"nothing happened on day {day}.") for day in range(40)])
    news.sample.grow(12)
    tagged = list(news.tagger().tag_records(news.questions.test(100_000) if as_questions else news.sample.records()))
    assert {bool(record.spans) for record in tagged} == {False, True}
    stripped = [replace(r, origin="person", spans=[replace(s, origin="person") for s in r.spans]) for r in tagged]
    assert news.imports.answers(stripped).not_blind == len(tagged)
    assert news.sample.evaluation().labelled == 0


@pytest.mark.parametrize(
    ("program", "source"), [("terms", "questions"), *((each, "export") for each in ("terms", "trained", "surest"))]
)
def test_a_programs_bare_spans_label_no_test_document(news, gold, tmp_path, program, source):
    news.sample.grow(12)
    test = news.sample.records() if source == "export" else news.questions.test(100_000)
    formats.write(test, file := tmp_path / "test.jsonl")
    if program == "terms":
        found = fewtag.match(file, news.terms.lexicon())
    else:
        tagger = fewtag.train(news, seed=1) if program == "trained" else news.tagger()
        found = fewtag.tag(tagger, file, min_score=0.8 * (program == "surest"))
    bare = [Record(r.text, [Span(s.start, s.end, s.label) for s in r.spans], meta=r.meta) for r in found]
    assert news.imports.answers(bare).not_blind == len(bare)
    assert news.sample.evaluation().labelled == 0
    news.undo()
    news.imports.answers(gold)
    assert news.sample.evaluation().labelled == 12


def test_test_questions_filled_in_by_any_model_trained_from_the_project_label_nothing(news, play):
    news.sample.grow(12)
    earlier = fewtag.train(news)
    news.imports.answers(play(news.questions.ranges(600, "random")))
    for tagger in (fewtag.train(news), earlier):
        questions = news.questions.test(100_000)
        for question in questions:
            question.spans = [Span(span.start, span.end, span.label) for span in tagger.tag(question.text).spans]
        assert news.imports.answers(questions).not_blind > 0
        assert news.sample.evaluation().labelled == 0


def test_a_person_may_agree_with_a_complete_list(make):
    project = make([f"We drove to Tarnwick on day {day}." for day in range(40)], terms={"LOC": ["Tarnwick"]})
    project.sample.grow(20)
    project.tagger()
    project.imports.answers([replace(each, spans=[Span(12, 20, "LOC")]) for each in project.questions.test(1000)])
    result = project.sample.evaluation()
    assert result.labelled == 20 and "exactly what term matching finds" in str(result)


def test_the_score_says_how_many_documents_were_labelled_in_a_file(news, play):
    news.sample.grow(4)
    first, *others = play(news.questions.test(100_000))
    news.answers.add(first.meta[IDENTITY], first.review, first.spans, key="from the page", blind=True)
    assert (news.sample.evaluation().labelled, news.sample.evaluation().notes) == (1, [])
    news.imports.answers(others)
    assert "3 of the 4 scored documents came in a file" in str(news.sample.evaluation())


def test_answers_to_suggestions_do_not_turn_blind_by_being_exported(news, play):
    news.imports.answers(play(news.questions.ranges(100_000, "random")))
    exported = list(news.exports.training_records())
    assert news.sample.grow(8, preview=True) > 0 and not news.sample.records()
    news.sample.grow(8)
    news.add(exported)
    assert news.sample.evaluation().labelled == 0


def test_strings_decided_on_test_text_alone_leave_the_list(make):
    names = ["Ivy", "Joss", "Mira", "Odo"]
    project = make([f"We met {name} today." for name in names], terms={"LOC": ["Tarnwick"]})
    for document, name in enumerate(names, 1):
        project.decide_term(name, "PER", accepted=[(document, 7, 7 + len(name))])
    project.sample.grow(2)
    tested = {record.text.split()[2] for record in project.sample.records()}
    assert {term.text for term in project.terms.lexicon().terms} == {"Tarnwick", *names} - tested
    assert {each.text for each in project.term_decisions() if each.held_back} == tested

    project.decide_term(f"met {min(tested)}", "PER")
    assert project.term_decisions()[0].held_back


def test_the_curve_is_replayed_with_the_list_of_its_time(news, play, make):
    news.sample.grow(10)
    news.imports.answers(play(news.questions.test(100_000)))
    news.backup(news.path.with_name("start"))
    start = fewtag.status(news.path.with_name("start"), score=True)[1].curve
    news.imports.answers(play(news.questions.ranges(200, "random")))
    news.add(terms=[(record.text[s.start : s.end], s.label) for record in news.sample.records() for s in record.spans])
    status, evaluation = fewtag.status(news, score=True)
    assert evaluation.curve[:1] == start
    assert evaluation.curve[-1].words == status.words_judged == news.words_judged()


def test_words_judged_counts_no_test_word_and_no_word_twice(make):
    project = make(["one two three four"] + [f"text number {n} here" for n in range(3)])
    project.sample.grow(2)
    for document in [1, 2, 3, 4] * 2:
        project.answers.add(document, [(0, project.documents.get(document).length)], [], blind=True)
    assert project.words_judged() == project.models.round().words_judged == 8


def test_the_test_passages_of_a_long_document_are_not_shown_as_context(make, monkeypatch):
    monkeypatch.setattr(documents, "PASSAGE_CHARACTERS", 60)
    project = make([" ".join(f"Mira wrote the letter number {n} to her aunt." for n in range(100, 120))])
    project.sample.grow(6)
    hits = project.search("Mira")[1]
    shown = [hit.text for hit in hits] + [project.documents.around(1, hit.start, 10**6).text for hit in hits]
    assert len(hits) == 14
    assert not [text for text in shown for record in project.sample.records() if record.text.strip() in text]


def test_status_shows_thresholds_the_model_before_and_text_that_is_not_covered(news, play):
    news.sample.grow(10)
    news.imports.answers(play(news.questions.test(100_000)))
    first = fewtag.status(news, score=True)[1]
    assert first.previous is None and len(first.notes) == 1
    news.imports.answers(play(news.questions.ranges(600, "random")))
    result = fewtag.status(news, score=True)[1]
    assert result.previous.figures == first.model
    found = [sum(own["correct"] for own in each.model.by_label.values()) for each in (first, result)]
    assert len(result.previous.gained) - len(result.previous.lost) == found[1] - found[0] > 0

    truth, row = news.sample.records(), result.thresholds[-2]
    tagged = news.tagger().tag_records(truth)
    sure = [replace(each, spans=[span for span in each.spans if span.score >= row.min_score]) for each in tagged]
    scores = metrics.score_records(truth, sure)
    assert (row.precision, row.recall) == (scores.precision, scores.recall) and row.recall < result.model.recall

    news.add([Record(f"A new kind of text, number {number}.") for number in range(20)])
    assert "added since the test sample was drawn (documents: 20)" in str(news.sample.evaluation())
    news.sample.grow(15)
    assert news.sample.evaluation().notes == first.notes


def test_status_says_when_the_tagger_is_worse_than_the_list(make):
    project = make([f"We drove to Tarnwick on day {day}." for day in range(20)], terms={"LOC": ["Tarnwick"]})
    project.sample.grow(5)
    for document in range(1, 21):
        project.answers.add(document, [(0, 29)], [Span(12, 20, "PER")])
    project.imports.answers([replace(each, spans=[Span(12, 20, "LOC")]) for each in project.questions.test(1000)])
    assert "below plain term matching" in str(fewtag.status(project, score=True)[1])


def test_a_sample_is_advised_only_where_there_is_text_to_spare(make):
    sizes = [make([f"Text number {n}." for n in range(count)]).sample.advised_size() for count in (99, 300)]
    assert sizes == [0, 30]
    with pytest.raises(FewtagError, match="half"):
        make().sample.grow(3)
