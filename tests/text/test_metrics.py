from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics import accuracy_score, classification_report
from seqeval.metrics.sequence_labeling import get_entities

from fewtag import FewtagError, Record, Span
from fewtag.text.metrics import interval, score_records, token_accuracy

TEXT = "Mira left Tarnwick for Oslo"
MIRA, TARNWICK, OSLO = Span(0, 4, "PER"), Span(10, 18, "LOC"), Span(23, 27, "LOC")
TAGS = st.sampled_from(["O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC"])


def counts(gold, predicted):
    scores = score_records(gold, predicted)
    return scores.gold, scores.predicted, scores.correct


def record_of(tags):
    spans = [Span(3 * first, 3 * last + 2, label) for label, first, last in get_entities(tags)]
    return Record(" ".join(["ab"] * len(tags)), spans)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), min_size=1, max_size=5))
def test_agrees_with_seqeval(sentences):
    gold, predicted = ([["B-PER"]] + [[pair[side] for pair in pairs] for pairs in sentences] for side in (0, 1))
    scores = score_records(map(record_of, gold), map(record_of, predicted))
    report = classification_report(gold, predicted, output_dict=True, zero_division=0)
    assert set(scores.labels) == {name for name in report if not name.endswith("avg")}
    for name, row in [*scores.labels.items(), ("micro avg", scores)]:
        expected = [100 * report[name][figure] for figure in ("precision", "recall", "f1-score")]
        assert [row.precision, row.recall, row.f1] == pytest.approx(expected)


def test_token_accuracy_agrees_with_seqeval():
    gold, predicted = ["B-PER", "I-PER", "O", "B-LOC", "O"], ["B-PER", "B-PER", "O", "B-PER", "O"]
    assert token_accuracy([record_of(gold)], [record_of(predicted)]) == 100 * accuracy_score([gold], [predicted])


def test_only_judged_text_is_scored():
    gold = [Record(TEXT, [TARNWICK], review=[(5, 22)]), Record("Oslo")]
    predicted = [Record(TEXT, [MIRA, TARNWICK, OSLO]), Record("Oslo", [Span(0, 4, "LOC")])]
    assert counts(gold, predicted) == (1, 1, 1)
    assert token_accuracy(gold, predicted) == 100


def test_a_span_partly_in_judged_text_is_wrong():
    assert counts([Record(TEXT, [], review=[(5, 9)])], [Record(TEXT, [Span(5, 18, "LOC")])]) == (0, 1, 0)


def test_a_gold_span_grows_its_range():
    assert counts([Record(TEXT, [TARNWICK], review=[(5, 12)])], [Record(TEXT, [Span(14, 18, "LOC")])]) == (1, 1, 0)


def test_order_does_not_matter_and_ids_tell_copies_apart():
    gold = [Record(TEXT, [MIRA], meta={"id": 1}), Record("Oslo", []), Record(TEXT, [OSLO], meta={"id": 2})]
    assert counts(gold, gold[::-1]) == (2, 2, 2)


def test_spacing_and_document_breaks_do_not_matter():
    gold = [Record("Mira's dog.\r\nOslo!", [MIRA, Span(13, 17, "LOC")])]
    predicted = [Record("Mira 's dog .", [MIRA]), Record(""), Record("Oslo !", [Span(0, 4, "LOC")])]
    assert counts(gold, predicted) == (2, 2, 2)


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ([], "Gold document 1"),
        ([Record("Mira left Tarnwick for Rome", [MIRA])], "Gold document 1"),
        ([Record(TEXT, [MIRA]), Record("More", [])], "Predicted document 2"),
        ([Record(TEXT, [MIRA])] * 2, "documents: 1 and 2"),
        ([Record(TEXT)], "unlabelled"),
        ([Record(TEXT, [MIRA], review=[(0, 9)])], "unlabelled"),
    ],
)
def test_predictions_of_other_text_are_refused(predicted, message):
    with pytest.raises(FewtagError, match=message):
        score_records([Record(TEXT, [MIRA])], predicted)


def test_interval_holds_the_score_and_narrows():
    gold = [Record(TEXT, [MIRA, TARNWICK])] * 4
    predicted = [*gold[:3], replace(gold[0], spans=[OSLO])]
    few, many = interval(gold * 3, predicted * 3), interval(gold * 100, predicted * 100)
    assert few[0] < many[0] < score_records(gold, predicted).f1 < many[1] < few[1]
    assert interval(gold * 3, predicted * 3) == few


def test_a_few_right_answers_do_not_prove_perfection():
    gold = [Record(TEXT, [MIRA])] * 5
    low, high = interval(gold, gold)
    assert low < 80 and high == 100
    assert interval(gold[:1], gold[:1]) == (0, 100)
