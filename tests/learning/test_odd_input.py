"""Bad, tiny and odd input gives a result or a message."""

import sys

import pytest

import fewtag
from fewtag import FewtagError, Record, Span, cli
from fewtag.lexicon import Term

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
PEOPLE = {"PER": ["Mira"]}


@pytest.mark.parametrize(
    ("texts", "terms", "message"),
    [
        ([], PEOPLE, "no text"),
        (["", " \n"], PEOPLE, "no text"),
        (["... !!! ?"], PEOPLE, "no term occurs"),
        (["Mira left."], None, "--terms"),
        (["Mira left."], {"O": ["Mira"]}, "nothing to learn"),
        (["Mira left."], {f"L{number}": [f"Name{number}"] for number in range(101)}, "the limit is 100"),
    ],
)
def test_nothing_to_learn_from_is_refused(encoder, texts, terms, message, tmp_path):
    with pytest.raises(FewtagError, match=message):
        fewtag.train(map(Record, texts), tmp_path / "model", terms=terms, encoder=encoder)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.txt --terms terms.csv", "missing.txt"),
        ("text.txt --terms missing.csv", "missing.csv"),
        ("empty.txt --terms terms.csv", "text"),
        ("text.txt --terms empty.txt", "empty.txt"),
        ("text.txt --terms terms.csv --method best", "The methods are"),
        ("text.txt --method bnpu", "--terms"),
        ("text.txt --terms terms.csv --method bnpu --priors PER", "should look like"),
        ("text.txt --terms terms.csv --sample-words 1", "--sample-words"),
        ("text.txt --terms terms.csv -o text.txt", "This is a file"),
    ],
)
def test_the_command_names_the_cause_and_keeps_the_old_model(
    arguments, message, from_terms, contents, tmp_path, monkeypatch, capsys
):
    for name, text in {"text.txt": "Mira left.", "empty.txt": "", "terms.csv": "term,label\nMira,PER\n"}.items():
        (tmp_path / name).write_text(text)
    from_terms("none").save(tmp_path / "model")
    before = contents(tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli.terminal, "show_messages", lambda: None)
    monkeypatch.setattr(cli.gc, "set_threshold", lambda *thresholds: None)
    monkeypatch.setattr(sys, "argv", f"fewtag train --encoder none -o model {arguments}".split())
    with pytest.raises(SystemExit) as stop:
        cli.main()
    printed = capsys.readouterr()
    assert stop.value.code and not printed.out
    assert message in f"{printed.err}{stop.value.code}".partition("Error")[2]
    assert contents(tmp_path / "model") == before


def test_a_label_without_matches_and_a_term_under_two_are_reported(news, terms, scores, matching, caplog):
    odd = [Term("Zyxolin", "DRUG"), Term("Kestrow", "LOC"), Term("Kestrow", "ORG")]
    tagger = fewtag.train(news, terms=[*terms, *odd], encoder="none")
    assert "no example of DRUG" in caplog.text
    assert "'Kestrow' (LOC, ORG)" in caplog.text
    assert "DRUG" not in scores(tagger).labels
    assert scores(tagger).f1 > matching.f1 + 30


def test_a_damaged_model_is_named_and_training_replaces_it(labelled, tmp_path):
    fewtag.train(labelled[:3], tmp_path, encoder="none")
    (weights,) = tmp_path.glob("*.safetensors")
    weights.write_bytes(weights.read_bytes()[:100])
    with pytest.raises(FewtagError, match="damaged"):
        fewtag.load(tmp_path)
    fewtag.train(labelled[:3], tmp_path, encoder="none")
    assert fewtag.load(tmp_path).labels == ["LOC", "ORG", "PER"]


@pytest.mark.parametrize(
    ("texts", "terms"),
    [
        pytest.param(["Mira"], PEOPLE, id="one word"),
        pytest.param(["", " ", "Mira sang.", ""], PEOPLE, id="one sentence among empty records"),
        pytest.param(["... !!! ?"], {"MARK": ["?"]}, id="punctuation"),
        pytest.param(["aspirin", "asthma"], {"DRUG": ["aspirin"], "DISEASE": ["asthma"]}, id="every word a term"),
        pytest.param(["王明住在北京。", "李华去了上海。"], {"PER": ["王明"], "LOC": ["北京"]}, id="Chinese"),
        pytest.param(["زار أحمد القاهرة أمس.", "وصلت ليلى."], {"PER": ["أحمد"]}, id="Arabic"),
        pytest.param(["Order ZX-12 came.", "We sent ZX-7 back."], [Term(r"ZX-\d+", "PART", regex=True)], id="regex"),
    ],
)
def test_a_tiny_corpus_gives_a_tagger_that_finds_the_matches(encoder, texts, terms, tmp_path):
    records = [Record(text) for text in texts]
    fewtag.train(records, tmp_path, terms=terms, encoder=encoder)
    assert fewtag.score(fewtag.match(records, terms), fewtag.tag(tmp_path, records)).recall == 100


def test_one_labelled_word(encoder, found):
    assert found(fewtag.train(Record("Mira", [Span(0, 4, "PER")]), encoder=encoder), "Mira") == [("Mira", "PER")]


def test_a_hundred_labels(found):
    records = [Record(f"The prize went to Name{number} again.") for number in range(100)]
    tagger = fewtag.train(records, terms={f"L{number}": [f"Name{number}"] for number in range(100)}, encoder="none")
    assert [found(tagger, record.text) for record in records] == [[(f"Name{n}", f"L{n}")] for n in range(100)]
