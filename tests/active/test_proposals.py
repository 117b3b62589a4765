"""Proposing terms from the names of labels, with real pretrained models on a model-written text."""

import itertools

import pytest
from typer.testing import CliRunner

import fewtag
from fewtag import FewtagError, Project, Record
from fewtag.active.proposals import Proposer, ranking
from fewtag.cli import app
from fewtag.lexicon import Term, read_terms

FRUITS = ["apples", "plums", "mangoes", "cherries", "peaches", "grapes", "lemons", "melons"]
CITIES = ["Oslo", "Buenos Aires", "Lisbon", "Cairo", "New Delhi", "Hanoi", "Dublin", "Lima"]
TOOLS = ["hammer", "chisel", "wrench", "screwdriver", "saw", "drill", "shovel", "crowbar"]
FRAMES = [
    "We bought {fruit} in {city}, and left the {tool} on the bus.",
    "The trader from {city} has {fruit} to sell this morning.",
    "She opened the crate of {fruit} with a {tool} after the long voyage to {city}.",
]
TEXTS = [
    frame.format(fruit=FRUITS[at], city=CITIES[(at + shift) % 8], tool=TOOLS[(at + 3 * shift) % 8])
    for (shift, frame), at in itertools.product(enumerate(FRAMES), range(8))
]


@pytest.fixture(scope="module")
def proposer():
    return Proposer(map(Record, TEXTS), ranking.ENGLISH)


@pytest.fixture
def market(tmp_path):
    (path := tmp_path / "market.txt").write_text("\n".join(TEXTS))
    return str(path)


def under(label, rows):
    return [row.term for row in rows if row.label == label]


def test_names_alone_find_whole_names_with_the_default_models(monkeypatch):
    monkeypatch.setattr(ranking.choice, "choose", lambda corpus: ranking.choice.ENGLISH)
    rows = Proposer(map(Record, TEXTS)).propose({"FRUIT": "", "LOC": "<mask> \ud800" * 300, "city": ""}, 4)
    assert len(set(under("FRUIT", rows)) & set(FRUITS)) >= 3 and len(set(under("city", rows)) & set(CITIES)) >= 3
    assert len({row.term for row in rows}) == 12
    assert all(f"[{row.term}]" in row.example and row.count == " ".join(TEXTS).count(row.term) for row in rows[:4])


def test_guidance_says_what_a_name_does_not(proposer):
    rows = proposer.propose({"A": "a fruit that grows on trees", "B": "a hand tool in a workshop"}, 2)
    assert len(set(under("A", rows)) & set(FRUITS)) == len(set(under("B", rows)) & set(TOOLS)) == 2


@pytest.mark.parametrize("ticked", [TOOLS[:3], ["pliers", "spanner", "mallet"]], ids=["in the text", "typed"])
def test_ticks_improve_the_proposals_and_nothing_is_asked_twice(proposer, ticked):
    first = under("X", proposer.propose({"X": ""}, 10))
    later = under("X", proposer.propose({"X": ""}, 5, [Term(t, "X") for t in ticked], [Term(t, "X") for t in first]))
    assert not set(later) & {*first, *ticked}
    assert len(set(later) & set(TOOLS)) > len(set(first) & set(TOOLS))


def test_ticks_of_one_kind_do_not_crowd_out_the_label_s_other_kinds(proposer):
    ticks = [Term(text, "thing") for text in [*FRUITS[:5], TOOLS[0]]]
    assert set(under("thing", proposer.propose({"thing": ""}, 3, ticks))) & set(TOOLS)


def test_codes_fractions_and_sizes_are_proposed_whole_and_no_string_crosses_a_line():
    lines = [f'Oak Shelf {size}" KX-{size}07/b\n{size}⁄8 Litre' for size in range(1, 8)]
    found = under("code", Proposer(map(Record, lines), ranking.ENGLISH).propose({"code": ""}, 10**9))
    assert {'3"', "KX-307/b", "3⁄8"} <= set(found)
    assert not [text for text in found if text.startswith('"') or "b 3" in text]


def test_a_string_takes_its_commonest_capitals():
    records = map(Record, ["We eat PLUMS.", "We like plums.", "They sell plums."])
    found = under("fruit", Proposer(records, ranking.ENGLISH).propose({"fruit": ""}, 10**9))
    assert [text for text in found if text.lower() == "plums"] == ["plums"]


@pytest.mark.parametrize(("text", "cause"), [(" ", "no text"), ("... ?!", "no words")])
def test_a_text_without_names_is_refused(text, cause):
    with pytest.raises(FewtagError, match=cause):
        Proposer([Record(text)], ranking.ENGLISH)


def test_the_table_of_one_round_feeds_the_next(market, tmp_path):
    first, kept, second = (str(tmp_path / f"{name}.csv") for name in ("first", "kept", "second"))
    command = ["terms", market, "--labels", "city, fruit", "--count", "3", "--encoder", ranking.ENGLISH]
    assert CliRunner().invoke(app, [*command, "--guidance", "city=a capital", "-o", first]).exit_code == 0
    (tmp_path / "kept.csv").write_text("".join((tmp_path / "first.csv").read_text().splitlines(True)[:3]))
    assert CliRunner().invoke(app, [*command, "--terms", kept, "--shown", first, "-o", second]).exit_code == 0
    before, right, after = (set(read_terms(path).terms) for path in (first, kept, second))
    assert (len(before), len(right), len(after)) == (6, 2, 8) and before & after == right


def test_a_project_brings_its_terms_and_guidance(market, tmp_path):
    with Project.create(tmp_path / "project", market, terms={"Kind": ["plums"]}) as project:
        project.set_guidance("Kind", "a fruit")
        rows = fewtag.terms(project, labels="kind", count=3, encoder=ranking.ENGLISH)
    assert [row.finding for row in rows] == ["proposed"] * 3 + ["ok"]
    assert len(set(under("Kind", rows)) & set(FRUITS)) == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"labels": ["O"]}, "not an entity"),
        ({"labels": list(map(str, range(101)))}, "at most 100"),
        ({"labels": ["fruit"], "encoder": "none"}, "needs a pretrained encoder"),
        ({"shown": ["first.csv"]}, "--labels"),
    ],
)
def test_bad_options_are_explained(market, options, cause):
    with pytest.raises(FewtagError, match=cause):
        fewtag.terms(market, **options)
