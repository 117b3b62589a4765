import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import fewtag
from fewtag import FewtagError, Record, Span, active, formats
from fewtag.active.simulation.loop import Oracle
from fewtag.api.example import EXAMPLE_FOLDER
from fewtag.cli import app
from fewtag.learning.learner import Learner
from fewtag.text import metrics

LABELLED, TEST, TERMS = (EXAMPLE_FOLDER / name for name in ("news-labelled.jsonl", "test.jsonl", "terms.csv"))
GOLD, HELD_OUT = list(formats.read(LABELLED)), list(formats.read(TEST))


def simulate(labelled=LABELLED, test=TEST, **options):
    usual = {"encoder": "none", "strategies": "default", "budget": 100, "rounds": 2, "seeds": 1}
    return fewtag.simulate(labelled, test, **usual | options)


@pytest.fixture
def selections(monkeypatch):
    """The corpus, the evidence and the questions of each call to `select`."""
    calls, select = [], active.select

    def recorded(corpus, *arguments, **options):
        calls.append((corpus, options["evidence"], select(corpus, *arguments, **options)))
        return calls[-1][2]

    monkeypatch.setattr(active, "select", recorded)
    return calls


@pytest.mark.parametrize("strategy", ["default", "prob"])
def test_it_is_the_loop_of_a_project(tmp_path, strategy):
    [run] = simulate(terms=TERMS, strategies=strategy, budget=200).runs
    spans, spent = {record.text: record.spans for record in GOLD}, 0
    with fewtag.new(tmp_path / "p", EXAMPLE_FOLDER / "news.jsonl", terms=TERMS, encoder="none") as project:
        for total, point in zip((100, 200), run.points[1:], strict=True):
            answers = []
            for question in project.questions.ranges(total - spent, strategy):
                [(start, end)] = question.review
                own = [span for span in spans[question.text] if span.start < end and start < span.end]
                edges = [start, end, *(edge for span in own for edge in (span.start, span.end))]
                if spent + (price := max(5, len(question.text[min(edges) : max(edges)].split()))) > total:
                    break
                spent += price
                answers.append(replace(question, spans=own))
            project.imports.answers(answers)
            f1 = metrics.score_records(HELD_OUT, project.tagger().tag_records(HELD_OUT)).f1
            assert (point.words, point.f1) == (spent, pytest.approx(f1))


def test_asking_fits_quickly_and_publishing_fully(tmp_path, monkeypatch):
    quick, fit = [], Learner.fit
    monkeypatch.setattr(
        Learner, "fit", lambda *given, **how: quick.append(bool(how.get("quick"))) or fit(*given, **how)
    )
    with fewtag.new(tmp_path / "p", GOLD[0], labels=["EVENT"], encoder="none") as project:
        project.questions.ranges(10)
        project.questions.terms(10)
        project.tagger()
    assert quick == [True, True, False]


def test_a_question_costs_its_grown_range():
    text = "Then the Royal Tarnwick Society of Lamp Makers met in Saltby ."
    oracle = Oracle([Record(text, [Span(9, 46, "ORG"), Span(54, 60, "LOC")])])
    answer, price = oracle.answer(0, 0, 14)
    assert (answer.ranges, answer.spans, price) == ([(0, 46)], [Span(9, 46, "ORG")], 8)
    answer, price = oracle.answer(0, 47, 53)
    assert (answer.ranges, answer.spans, price) == ([(47, 53)], [], 5)


def test_gold_stays_hidden_until_it_is_asked_for(selections):
    odd = Record("Tarnwickers cheered. Saltby slept.", [Span(0, 8, "LOC"), Span(12, 27, "ORG")])
    simulate([odd, *GOLD], terms=TERMS)
    (corpus, before, _), (_, after, _) = selections
    assert (corpus.words(0, 1), corpus.sentence_bounds[1]) == (["Tarnwickers"], 3)
    assert all(record.spans is None for record in corpus.records)
    assert not before.known.any()
    assert 0 < after.known.sum() < 100


def test_text_that_nobody_judged_is_never_asked_about(selections):
    known = GOLD[0].spans[0]
    partly = Record(GOLD[0].text, [known], [(0, known.end)])
    tagged = replace(GOLD[2], spans=[replace(span, origin="model") for span in GOLD[2].spans], origin="model")
    [run] = simulate([partly, Record(GOLD[1].text), tagged], budget=100, rounds=3).runs
    asked = [(corpus, question) for corpus, _, questions in selections for question in questions]
    assert asked
    assert all(corpus.record_of(each.first) == 0 and corpus.ends[each.stop - 1] <= known.end for corpus, each in asked)
    assert run.points[-1] == run.points[-2]


def test_the_pool_is_capped_and_has_no_test_text(selections):
    simulate([*GOLD, *HELD_OUT], sample_words=600, rounds=1, seeds=2)
    first, second = ({record.text for record in corpus.records} for corpus, _, _ in selections)
    assert all(400 < sum(len(text.split()) for text in pool) < 700 for pool in (first, second))
    assert first != second
    assert not (first | second) & {record.text for record in HELD_OUT}


def test_a_small_budget_takes_fewer_rounds():
    [run] = simulate(budget=15, rounds=10).runs
    assert all(point.words <= total for point, total in zip(run.points, (0, 5, 10, 15), strict=True))
    assert run.points[-1].questions


def test_a_run_does_not_depend_on_the_others():
    [alone] = simulate(GOLD[:12], terms=TERMS, strategies="kl", seed=1).runs
    assert simulate(GOLD[:12], terms=TERMS, strategies=["random", "kl"], seeds=2).runs[-1].points == alone.points


def test_the_command_gives_a_table_json_and_a_plot(tmp_path):
    command = f"--encoder none --method maxent --budget 10% --rounds 1 --seeds 2 --plot {tmp_path / 'new' / 'a.svg'}"
    arguments = ["simulate", str(LABELLED), "--test", str(TEST), *command.split()]
    result = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)
    assert result["budget"] == result["words"] // 10
    assert [(run["strategy"], run["seed"]) for run in result["runs"][:3]] == [
        ("default", 0),
        ("random-windows", 0),
        ("random", 0),
    ]
    assert all(0.8 * result["budget"] < run["points"][-1]["words"] <= result["budget"] for run in result["runs"])
    start, end = result["strategies"]["default"]["points"]
    assert (
        start["f1"] == 0 < end["f1"] == pytest.approx(sum(run["points"][-1]["f1"] for run in result["runs"][::3]) / 2)
    )
    table = CliRunner().invoke(app, [*arguments[:-2], "--strategy", "default"]).stdout
    assert f"{end['f1']:.2f}" in table
    assert all(name in (tmp_path / "new" / "a.svg").read_text() for name in ("Token accuracy", "Questions answered"))


def test_random_windows_are_as_short_as_the_defaults_and_owe_nothing_to_the_model(selections):
    for terms in (TERMS, None):
        [run] = simulate(terms=terms, strategies="random-windows", budget=200, rounds=1).runs
        assert 30 <= run.points[-1].questions <= 40
    (corpus, _, with_terms), (_, _, without) = selections
    assert with_terms == without
    assert len({int(corpus.record_of(each.first)) for each in without}) > 15


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"budget": budget}, "a share such as 2%") for budget in ("", "-1%", "nan%", "two", 0.02, "1,5%")),
        ({"budget": "101%"}, "at most 100%"),
        ({"budget": 2}, "% sign"),
        ({"budget": 900, "sample_words": 300}, "larger than the pool"),
        ({"sample_words": 1}, "No passage fits"),
        ({"strategies": ["margin"]}, "Unknown strategy"),
        ({"seeds": 0}, "at least one"),
        ({"nbest": 101}, "from 1 to 100"),
        ({"method": "adapu"}, "never from answers"),
        ({"plot": "curves.txt"}, "ends in .png"),
        ({"labelled": EXAMPLE_FOLDER / "news.jsonl"}, "news.jsonl: the labelled text has no entity"),
        ({"test": [Record("Rain.")]}, "The test text has no entity"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(FewtagError, match=message):
        simulate(**options)
