import csv
import json
import os
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewtag
from fewtag import formats
from fewtag.atomic import replacing
from fewtag.errors import FewtagError
from fewtag.formats import tables
from fewtag.text.records import Record, Span

EXACT = ["jsonl", "json", "parquet", "spacy"]
WHOLE_TEXT = [*EXACT, "doccano", "labelstudio", "prodigy", "huggingface", "brat"]
PARTIAL = Record("Mira met Joren in Olvenna.", [Span(0, 4, "PER"), Span(15, 25, "LOC")], review=[(0, 8), (15, 20)])

texts = st.text(st.characters(codec="utf-8") | st.sampled_from('ab .\n\r\t😀北é\u0301\u2028\ufeff\xa0"#'), max_size=25)
labels = st.sampled_from(["PER", "from-city", "B-X", "地名", "O_O"])


@st.composite
def records(draw):
    text = draw(texts)
    edges = sorted(draw(st.lists(st.integers(0, len(text)), max_size=6)))
    pairs = [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=False) if end > start]
    spans = [Span(start, end, draw(labels)) for start, end in pairs if text[start:end] == text[start:end].strip()]
    return Record(text, draw(st.sampled_from([spans, spans, None])), meta={"id": draw(texts)})


def through(name, written):
    with tempfile.TemporaryDirectory() as folder:
        formats.write(written, Path(folder, "out"), name)
        return list(formats.read(Path(folder, "out")))


@pytest.mark.parametrize("name", WHOLE_TEXT)
@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(st.lists(records(), min_size=1, max_size=5))
def test_any_text_comes_back_unchanged(name, written):
    assert through(name, written) == written


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(records())
def test_column_files_keep_every_entity(record):
    def visible(records):
        found = [(filter(str.isalnum, r.text[s.start : s.end]), s.label) for r in records for s in r.spans or ()]
        return [(name, label) for letters, label in found if (name := "".join(letters))]

    with tempfile.TemporaryDirectory() as folder:
        formats.write([record], Path(folder, "out.conll"))
        assert visible(formats.read(Path(folder, "out.conll"))) == visible([record])


@pytest.mark.parametrize("name", EXACT)
def test_partial_judgements_come_back_whole(name):
    record = replace(PARTIAL, spans=[Span(0, 4, "PER", 0.5, "term", "Q1"), Span(15, 25, "LOC")])
    assert through(name, [record]) == [record]


@pytest.mark.parametrize("name", ["conll", *WHOLE_TEXT])
def test_unknown_text_is_never_written_as_no_entity(name, entities):
    back = through(name, [Record("Sella left."), PARTIAL])
    judged = " ".join(record.text[start:end] for record in back for start, end in record.judged())
    assert "met" in judged
    assert "Joren" not in judged
    assert "Sella" not in judged
    assert entities(back) == entities([PARTIAL])


@pytest.mark.parametrize("name", WHOLE_TEXT)
@pytest.mark.parametrize("origin", ["model", "term"])
def test_a_programs_output_never_comes_back_as_a_persons(name, origin):
    written = [Record("Mira", [Span(0, 4, "PER", origin=origin)], origin=origin), Record("Calm", [], origin=origin)]
    assert through(name, written) == written


def test_spacy_reads_our_docbin(tmp_path):
    import spacy

    formats.write([PARTIAL], tmp_path / "a.spacy")
    [example] = spacy.training.Corpus(tmp_path / "a.spacy")(spacy.blank("en"))
    assert example.reference.text == PARTIAL.text
    assert [token.ent_iob_ for token in example.reference] == ["B", "O", "", "B", "I", ""]


def test_we_read_spacys_docbin(tmp_path):
    import spacy

    labelled, raw = spacy.blank("en").pipe(["Mira  left\nit", "Raw"])
    labelled.set_ents([labelled.char_span(0, 4, "PER")], missing=[labelled[-1:]])
    spacy.tokens.DocBin(docs=[labelled, raw]).to_disk(tmp_path / "a.spacy")
    assert list(formats.read(tmp_path / "a.spacy")) == [
        Record(labelled.text, [Span(0, 4, "PER")], [(0, 11)]),
        Record("Raw"),
    ]


@pytest.mark.parametrize("name", ["jsonl", "huggingface"])
def test_datasets_reads_our_jsonl(name, tmp_path):
    import datasets

    written = [Record("Calm\u2028", []), Record("Mira 😀", [Span(0, 4, "PER")])]
    formats.write(written, tmp_path / "a.jsonl", name)
    loaded = datasets.Dataset.from_json(str(tmp_path / "a.jsonl"), cache_dir=str(tmp_path))
    assert list(loaded) == list(map(json.loads, (tmp_path / "a.jsonl").read_text(encoding="utf-8").splitlines()))
    loaded.to_parquet(tmp_path / "a.parquet")
    assert list(formats.read(tmp_path / "a.parquet")) == written


def test_parquet_files_written_apart_are_one_table(tmp_path):
    import pyarrow.parquet

    written = [Record("Calm", []), Record("Mira", [Span(0, 4, "PER", id="Q1")])]
    for number, record in enumerate(written):
        formats.write([record], tmp_path / f"{number}.parquet")
    assert pyarrow.parquet.read_table(tmp_path)["spans"][1][0]["id"].as_py() == "Q1"


def test_spreadsheets_hold_no_formula(tmp_path):
    written = [Record("x", []), Record("=SUM(A1)", [Span(0, 8, "@X")], meta={"=h": "+1\x01", "label": -2})]
    formats.write(written, tmp_path / "a.csv")
    [row] = csv.DictReader((tmp_path / "a.csv").read_text(encoding="utf-8-sig").splitlines())
    expected = {"document": "2", "entity": "'=SUM(A1)", "label": "'@X", "'=h": "'+1\x01", "input_label": "-2"}
    assert expected.items() <= row.items()
    formats.write(written, tmp_path / "a.xlsx")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=SUM(A1)"} == {"s"}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_written_rows_come_back(suffix, tmp_path, table_rows):
    rows = [["term", "label"], ["-OH", "=X"], ["'-a", "a\r\nb\x01"], ["_x000D_", '北京, "x"']]
    tables.write_rows(rows, tmp_path / f"a.{suffix}")
    assert table_rows(tmp_path / f"a.{suffix}") == rows


def test_pages_hold_no_markup_from_the_text(tmp_path):
    attack = '"><img src=x onerror=alert(1)>'
    record = Record(attack * 3, [Span(0, 40, attack, id=attack)], [(0, 50)], meta={attack: attack})
    formats.write([record], tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "<img" not in page
    assert page.count("<mark") == 1


@pytest.mark.parametrize("name", ["jsonl", "xlsx", "conll"])
def test_a_failure_leaves_the_old_output(name, saved, tmp_path):
    source, output = saved("a.jsonl", '{"text": "a"}\n' * 600 + "{"), saved("out", "good")
    with pytest.raises(FewtagError, match="line 601"):
        fewtag.convert(source, output, to=name)
    assert output.read_text() == "good"
    assert len(list(tmp_path.iterdir())) == 2


def test_no_input_is_written_over(saved, tmp_path):
    source = saved("in/a.jsonl", [{"text": "a"}])
    (tmp_path / "link").symlink_to(source)
    for inputs, output in ([source], tmp_path / "link"), (tmp_path / "in", source):
        with pytest.raises(FewtagError, match="input"):
            fewtag.convert(inputs, output)
    with pytest.raises(FewtagError, match="new or empty"):
        fewtag.convert(source, tmp_path / "in", to="brat")


def test_a_replaced_file_keeps_its_permissions_and_may_be_packed(saved):
    output = saved("a.jsonl.gz", "")
    output.chmod(0o600)
    formats.write([PARTIAL], output)
    assert (output.stat().st_mode & 0o777, output.read_bytes()[:2]) == (0o600, b"\x1f\x8b")
    assert list(formats.read(output)) == [PARTIAL]


@pytest.mark.parametrize("name", ["a.conll", "a.conll.gz"])
def test_a_program_s_column_file_is_not_read_back_as_a_judgement(tmp_path, name):
    formats.write([Record("Mira", [Span(0, 4, "PER", origin="term")]), Record("Calm", [])], tmp_path / name)
    for source in tmp_path / name, tmp_path:
        first, second = formats.read(source)
        assert (first.origin, first.spans[0].origin, second.origin) == ("term",) * 3
    formats.write([Record("Calm", [])], tmp_path / name)
    assert [record.origin for record in formats.read(tmp_path)] == ["person"]


def test_late_rows_add_to_and_widen_the_columns_of_a_parquet_file(tmp_path, monkeypatch):
    import pyarrow.parquet

    monkeypatch.setattr(formats.parquet, "_GROUP_CHARACTERS", 1)
    metas = [{"n": 1, "m": {}}, {"n": 1.5, "m": {"a": 1}, "late": []}, {"m": {"b": "x"}, "late": ["y"]}]
    formats.write([Record("Calm", meta=meta) for meta in metas], tmp_path / "a.parquet")
    table = pyarrow.parquet.ParquetFile(tmp_path / "a.parquet")
    assert table.num_row_groups == 3
    assert table.read().to_pydict() == {
        "n": [1, 1.5, None],
        "m": [{"a": None, "b": None}, {"a": 1, "b": None}, {"a": None, "b": "x"}],
        "text": ["Calm"] * 3,
        "late": [None, [], ["y"]],
    }


@pytest.mark.parametrize(
    ("source", "output", "to"),
    [
        ("a.ann", "a.txt", "conll"),
        ("a.txt", "a.ann", None),
        ("a.txt", "P/project.db", "jsonl"),
        ("a.txt", "P/../P/project.db-wal", None),
        ("a.txt", "P/derived/new.jsonl", None),
        ("a.txt", "P/derived/brat", "brat"),
        ("a.txt", "M/fewtag-model.json", None),
        ("a.txt", "M/config-0123456789abcdef.json", None),
        ("a.txt", "out.txt", None),
        ("a.txt", "out.conllu", None),
        ("a.txt", "out.xlsx", "doccano"),
        ("a.txt", "out.jsonl", "parquet"),
    ],
)
def test_an_output_that_would_destroy_or_mislead_is_refused(source, output, to, saved, tmp_path):
    for name in "a.txt", "P/project.db", "P/derived/x", "M/fewtag-model.json", "M/config-0123456789abcdef.json":
        saved(name, "Mira")
    saved("a.ann", "T1\tPER 0 4\tMira\n")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    with pytest.raises(FewtagError, match=Path(output).name):
        fewtag.convert(tmp_path / source, tmp_path / output, to=to)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_inputs_from_a_generator_are_not_written_over(saved, tmp_path):
    source = saved("a.jsonl", [{"text": "a"}])
    with pytest.raises(FewtagError, match="both the input and the output"):
        fewtag.convert(tmp_path.glob("*.jsonl"), source)


def test_the_drafts_of_killed_runs_are_cleared_and_those_in_use_are_not(saved, tmp_path):
    saved(".0123456789ab.partial.out.jsonl", "half")
    os.utime(saved(".0123456789ab.partial.brat/1.txt", "half").parent, (0, 0))
    with replacing(tmp_path / "out.jsonl") as in_use:
        formats.write([PARTIAL], tmp_path / "out.jsonl")
        assert set(tmp_path.iterdir()) == {in_use, tmp_path / "out.jsonl"}


@pytest.mark.parametrize("field", ["ner_tags", "label", "ner_labels"])
def test_tag_names_come_from_a_hugging_face_parquet_file(field, tmp_path, entities):
    import datasets

    rows = datasets.Dataset.from_dict({"tokens": [["To", "Olvenna"]], field: [[0, 1]]})
    rows.cast_column(field, datasets.List(datasets.ClassLabel(names=["O", "B-LOC"]))).to_parquet(tmp_path / "a")
    assert entities(formats.read(tmp_path / "a")) == [("Olvenna", "LOC")]


def test_every_row_for_doccano_has_every_field(tmp_path):
    written = [Record("a", meta={"n": 1}), Record("b", [], meta={"n": None}), Record("c", [], origin="term")]
    formats.write(written, tmp_path / "a.jsonl", "doccano")
    rows = list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines()))
    assert all(row.keys() == rows[0].keys() and None not in row.values() for row in rows)
    assert [(each.spans, each.origin) for each in formats.read(tmp_path / "a.jsonl")] == [
        (each.spans, each.origin) for each in written
    ]


def test_brats_type_names_are_ones_that_it_allows_and_come_back(tmp_path):
    names = ["地名", "人名", "a b", "a_b", "a_x20_b", "a/b", "-"]
    written = [Record("x", [Span(0, 1, name)], meta={"id": "a"}) for name in names]
    formats.write(written, tmp_path / "brat", "brat")
    types = (tmp_path / "brat" / "annotation.conf").read_text().splitlines()[1:-3]
    assert len(set(types)) == len(names) and all(re.fullmatch(r"[a-zA-Z0-9_-]+", name) for name in types)
    assert list(formats.read(tmp_path / "brat")) == written


def test_gliner_gets_token_spans_and_long_documents_by_the_sentence(tmp_path, entities):
    long = Record("Go to New Olvenna. " * 100, [Span(at + 6, at + 17, "LOC") for at in range(0, 1900, 19)])
    formats.write([Record("Unread"), Record("Calm", [], origin="model"), long], tmp_path / "a.json", "gliner")
    rows = json.loads((tmp_path / "a.json").read_text())
    assert rows[1:] == [{"tokenized_text": ["Go", "to", "New", "Olvenna", "."], "ner": [[2, 3, "LOC"]]}] * 100
    back = list(formats.read(tmp_path / "a.json"))
    assert (back[0].spans, back[0].origin, entities(back)) == ([], "model", entities([long]))


def test_an_unlabelled_table_is_written_as_the_same_table(saved, tmp_path):
    source = saved("a.csv", ",Note,review\n-1,-so Mira left the port,fine\n")
    fewtag.convert(source, tmp_path / "a.tsv")
    assert (tmp_path / "a.tsv").read_text("utf-8-sig") == "\tNote\treview\n-1\t'-so Mira left the port\tfine\n"
    assert list(formats.read(tmp_path / "a.tsv")) == list(formats.read(source))


@pytest.mark.parametrize(
    ("name", "content", "output", "expected"),
    [
        ("a.txt", "Mira met\nJo.", "b.txt", "[PER] met\n[PER].\n"),
        (
            "a.csv",
            "id;Body;n\n7;Mira met Jo;x\n8;It was calm;y\n",
            "b",
            "id;Body;n\n7;[PER] met [PER];x\n8;It was calm;y\n",
        ),
        ("a.csv", "1,Mira met Jo at the port.\n", "b.tsv", "1\t[PER] met [PER] at the port.\n"),
        ("a.conll", "Mira O\nleft O\n", "b.jsonl", '{"text":"[PER] left"}\n'),
    ],
)
def test_redacted_text_and_tables(name, content, output, expected, saved, tmp_path, caplog):
    fewtag.match(saved(name, content), {"PER": ["Mira", "Jo"]}, tmp_path / output, to="redacted")
    assert (tmp_path / output).read_text("utf-8-sig") == expected
    assert "not found remain" in caplog.text


def test_a_text_too_long_for_excel_is_refused_and_not_cut(tmp_path):
    with pytest.raises(FewtagError, match=r"Row 3 .* Write \.csv"):
        formats.write([Record("short"), Record("long " * 7000)], tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())
