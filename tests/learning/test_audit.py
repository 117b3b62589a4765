import csv

import numpy as np
import pytest
from typer.testing import CliRunner

import fewtag
from fewtag.cli import app
from fewtag.crf import Transitions
from fewtag.errors import FewtagError
from fewtag.learning.audit.peers import left_out_fits
from fewtag.learning.settings import Settings
from fewtag.lexicon import Term, read_terms
from fewtag.tagger import Tagger
from fewtag.tagger.encoder import Encoder
from fewtag.text.bio import TagSet
from fewtag.text.records import Record

TAGSET = TagSet(("LOC", "PER"))


class ByWord:
    """A scorer with known opinions."""

    def __init__(self, tags):
        self.tags = tags

    def emissions(self, corpus):
        tags = [TAGSET.names.index(self.tags.get(word, "O")) for word in corpus.words()]
        return 8 * np.eye(len(TAGSET), dtype=np.float32)[tags]


def believing(**tags):
    named = {word: tag.replace("_", "-") for word, tag in tags.items()}
    return Tagger(TAGSET, [ByWord(named)], Transitions.flat(*TAGSET.legal()))


def audited(texts, terms, **options):
    return {(row.term, row.label): row for row in fewtag.terms([Record(text) for text in texts], terms, **options)}


def findings(*arguments, **options):
    return {key: (row.finding, row.count) for key, row in audited(*arguments, **options).items()}


def test_the_text_alone_shows_absent_hidden_doubled_and_ordinary_terms():
    texts = ["Mira will see Port Brel, and Oskel will not.", "Will met Tarn at St. Aude."]
    terms = {"PER": ["Mira", "Oskel", "Will", "Tarn", "Nobody"], "LOC": ["Port Brel", "Brel", "Tarn", "St. Aude"]}
    assert findings(texts, terms) == {
        ("Mira", "PER"): ("ok", 1),
        ("Oskel", "PER"): ("ok", 1),
        ("Will", "PER"): ("ordinary word", 3),
        ("Tarn", "PER"): ("two labels", 1),
        ("Tarn", "LOC"): ("two labels", 1),
        ("Nobody", "PER"): ("never occurs", 0),
        ("Port Brel", "LOC"): ("ok", 1),
        ("Brel", "LOC"): ("hidden", 1),
        ("St. Aude", "LOC"): ("ok", 1),
    }
    assert audited(texts, terms)["Will", "PER"].example.startswith("Mira [will] see")


def test_lower_case_means_nothing_where_a_label_is_always_written_so():
    result = findings(["take aspirin or codeine"], {"DRUG": ["Aspirin", "Codeine"]})
    assert set(result.values()) == {("ok", 1)}


@pytest.mark.parametrize("others", [["ATP", "GABA"], ["Taxol", "Prozac", "codeine", "morphine"]])
def test_acronyms_and_a_few_brands_do_not_make_a_label_capitalised(others):
    result = findings([f"take folate or {' or '.join(others)}"], {"DRUG": ["Folate", *others]})
    assert result["Folate", "DRUG"] == ("ok", 1)


def test_a_model_shows_mislabelled_and_ordinary_terms():
    terms = {"PER": ["Mira", "Brel", "harbour"], "O": ["Oskel", "saw"], "SHIP": ["Gull"]}
    rows = audited(
        ["Mira saw Oskel and Gull in Brel harbour"] * 3,
        terms,
        model=believing(Mira="B_PER", Oskel="B_PER", Brel="B_LOC"),
    )
    assert {term: (row.finding, row.detail) for (term, _), row in rows.items()} == {
        "Brel": ("mislabelled", "the model says LOC (1.00)"),
        "Oskel": ("mislabelled", "the model says PER (1.00)"),
        "harbour": ("ordinary word", "the model says no entity (1.00)"),
        "Mira": ("ok", ""),
        "saw": ("ok", ""),
        "Gull": ("ok", ""),
    }
    assert rows["Brel", "PER"].score < 0.01 < 0.99 < rows["Mira", "PER"].score
    assert rows["Gull", "SHIP"].score is None


def test_one_missed_use_does_not_make_a_term_ordinary_nor_lower_case_one_that_the_model_tags():
    terms = {"PER": ["Mira", "Oskel", "Aude", "Brel"]}
    result = findings(["Mira , Oskel and Aude met brel"], terms, model=believing(Mira="B_PER", brel="B_PER"))
    assert set(result.values()) == {("ok", 1)}


def test_new_terms_are_frequent_unlisted_and_safe_to_look_up():
    model = believing(
        Port="B_LOC", Brel="I_LOC", Mira="B_PER", Oskel="B_PER", Reading="B_LOC", Aude="B_PER", K9="B_PER"
    )
    texts = ["Mira , Oskel and K9 left Port\nBrel for Reading"] * 3 + ["Aude is reading"]
    terms = [Term("MIRA X", "PER"), Term("mira", "PER"), Term("Oskel", "O"), Term(r"K\d", "PER", regex=True)]
    (new,) = [row for row in audited(texts, terms, model=model).values() if row.finding == "new"]
    assert (new.term, new.label, new.count) == ("Port Brel", "LOC", 3)
    assert new.score > 0.99
    assert new.example == "Mira , Oskel and K9 left [Port Brel] for Reading"
    assert ("Aude", "PER") in audited(texts, None, model=model, min_count=1)
    assert not audited(["nothing here"], None, model=model)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_the_table_reads_back_as_the_grown_list(tmp_path, suffix):
    terms = [
        Term("Tarn", "PER"),
        Term("Tarn", "LOC"),
        Term("=SUM(A1)", "LOC", id="007"),
        Term('Brel, "the old"; port', "LOC", always=True),
        Term(r"K\d+", "PER", regex=True),
        Term("-5", "O"),
        Term("서울", "LOC"),
    ]
    records = [Record("=1+1 says Mira, of Tarn; K9\t=SUM(A1)")] * 3
    grown = tmp_path / f"grown.{suffix}"
    fewtag.terms(records, terms, grown, model=believing(Mira="B_PER"))
    again = read_terms(grown).terms
    assert set(again) == {*terms, Term("Mira", "PER")}
    assert again[:2] == terms[:2]
    assert "new" not in {row.finding for row in fewtag.terms(records, grown, model=believing(Mira="B_PER"))}
    if suffix == "csv":
        cells = [cell for row in csv.reader(grown.read_text("utf-8-sig").splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_the_command_prints_csv_and_never_writes_over_the_list(tmp_path):
    (text := tmp_path / "news.txt").write_text("Mira left.")
    (terms := tmp_path / "terms.csv").write_text("term,label,note\nMira,PER,keep me\n")
    result = CliRunner().invoke(app, ["terms", str(text), "--terms", str(terms)])
    assert result.stdout.splitlines() == [
        "term,label,finding,count,score,detail,example",
        "Mira,PER,ok,1,,,[Mira] left.",
    ]
    with pytest.raises(FewtagError, match="both the input and the output"):
        fewtag.terms(text, terms, terms)


def test_a_project_brings_its_terms_and_model(tmp_path):
    records = [Record(f"{name} left the harbour.") for name in ("Mira", "Oskel", "Aude")]
    fewtag.Project.create(
        tmp_path / "project", records, terms={"PER": ["Mira", "Nobody"]}, settings=Settings("none")
    ).close()
    rows = {row.term: row for row in fewtag.terms([tmp_path / "project"])}
    assert (rows["Mira"].count, rows["Nobody"].finding) == (1, "never occurs")
    assert rows["Mira"].score is not None


@pytest.mark.parametrize(
    ("text", "terms", "output", "message"),
    [("Mira", None, None, "--terms"), (" ", {"A": ["a"]}, None, "no text"), ("Mira", {"A": ["a"]}, "a.json", "table")],
)
def test_what_cannot_be_audited_is_refused(text, terms, output, message):
    with pytest.raises(FewtagError, match=message):
        fewtag.terms([Record(text)], terms, output)


def test_left_out_fits_equal_fitting_again_without_each_row():
    random = np.random.default_rng(0)
    vectors, targets = random.normal(size=(12, 20)), random.normal(size=(12, 2))
    inputs = np.c_[(vectors - vectors.mean(axis=0)) / vectors.std(axis=0), np.ones(12)]
    for row, fit in enumerate(left_out_fits(vectors, targets)):
        others, wanted = np.delete(inputs, row, axis=0), np.delete(targets, row, axis=0)
        weights = np.linalg.solve(others.T @ others + np.diag([12] * 20 + [0]), others.T @ wanted)
        np.testing.assert_allclose(fit, inputs[row] @ weights, atol=1e-4)


def test_a_wrong_row_is_found_although_the_model_has_learnt_it(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWTAG_CACHE", str(tmp_path))
    monkeypatch.setattr("fewtag.learning.audit.peers._TOKENS_AT_ONCE", 20)
    people = ["Anna", "Peter", "Maria", "David", "Sarah", "Thomas", "Laura"]
    places = ["Paris", "Berlin", "Madrid", "Tokyo", "Cairo", "Oslo", "Lisbon"]
    texts = [f"{person} flew to {place} on Monday." for person, place in zip(people, places, strict=True)]
    terms = {"PER": [*people, "Lisbon"], "LOC": places[:-1]}
    model = believing(**{name: f"B_{label}" for label, names in terms.items() for name in names})
    model.scorers[0].encoder = Encoder("sentence-transformers/all-MiniLM-L6-v2")
    doubted = [row for row in audited(texts, terms, model=model).values() if row.finding != "ok"]
    assert [(row.term, row.finding, row.detail) for row in doubted] == [
        ("Lisbon", "mislabelled", "used like the terms of LOC")
    ]


def test_an_acronym_that_the_text_has_only_in_lower_case_is_pointed_out():
    [row] = fewtag.terms([Record("we moved it all to aws last year")], {"TOOL": ["AWS"]})
    assert (row.finding, "'aws'" in row.detail) == ("never occurs", True)
