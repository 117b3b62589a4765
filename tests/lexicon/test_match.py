import json
import logging

import numpy as np
import pytest
from typer.testing import CliRunner

import fewtag
from fewtag.cli import app
from fewtag.errors import FewtagError
from fewtag.text.records import Record, Span


def test_the_command_marks_its_output_as_a_programs_and_passes_fields_through(tmp_path):
    (tmp_path / "terms.csv").write_text("term,label,id\nTarnwick,LOC,Q1\n")
    rows = [{"id": 7, "text": "Jo left Tarnwick.", "spans": [{"start": 0, "end": 2, "label": "PER"}]}, {"text": "No."}]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    result = CliRunner().invoke(app, ["match", str(tmp_path / "in.jsonl"), "--terms", str(tmp_path / "terms.csv")])
    span = {"start": 8, "end": 16, "label": "LOC", "origin": "term", "id": "Q1"}
    assert [json.loads(line) for line in result.stdout.splitlines()] == [
        {"id": 7, "text": "Jo left Tarnwick.", "spans": [span], "origin": "term"},
        {"text": "No.", "spans": [], "origin": "term"},
    ]


def test_the_inputs_spans_play_no_part_and_an_absent_label_is_reported(caplog):
    record = Record("Tarnwickers", [Span(0, 8, "LOC")])
    with caplog.at_level(logging.WARNING):
        assert [result.spans for result in fewtag.match([record], {"LOC": ["Tarnwick"]})] == [[]]
    assert record.spans == [Span(0, 8, "LOC")]
    assert "No match for LOC" in caplog.text


def test_records_stream():
    def endless():
        while True:
            yield Record("Jo left Tarnwick. " * 1000)

    assert len(next(fewtag.match(endless(), {"LOC": ["Tarnwick"]})).spans) == 1000


def test_the_term_list_is_not_overwritten(tmp_path):
    terms = tmp_path / "terms.csv"
    terms.write_text("Tarnwick,LOC\n")
    with pytest.raises(FewtagError):
        fewtag.match([Record("Tarnwick")], terms, terms)
    assert terms.read_text() == "Tarnwick,LOC\n"


def test_a_unit_matches_right_after_its_number():
    text = "In the 1990s she took 5mg, then 2.5mL. B12mg is 3 mg. Zorva 10mg won the 3M prize."
    terms = {"UNIT": ["mg", "mL", "s", "M"], "DRUG": ["Zorva 10 mg"]}
    given = fewtag.Record("5mg", tokens=np.array([[0, 3]], np.int32))
    found, unsplit = fewtag.match([fewtag.Record(text), given], terms)
    assert [text[span.start - 1 : span.end] for span in found.spans] == ["5mg", "5mL", " mg", " Zorva 10mg"]
    assert unsplit.spans == []
