import json

import pytest

from fewtag import FewtagError, Span, formats
from fewtag.project.exports import Exported


@pytest.fixture
def answered(project):
    """One whole sentence and a part of the next."""
    project.answers.add(1, [(0, 34), (49, 67)], [Span(0, 9, "PER"), Span(15, 23, "LOC"), Span(53, 67, "ORG")])
    return project


def exported(project, path, **options):
    project.exports.write(path, **options)
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_json_lines_keep_unknown_unknown_and_name_each_origin(answered, tmp_path):
    first, *rest = exported(answered, tmp_path / "out.jsonl")
    assert first["review"] == [[0, 34], [49, 67]]
    assert [span["origin"] for span in first["spans"]] == ["person"] * 3
    assert len(rest) == 3 and not any("spans" in record for record in rest)


@pytest.mark.parametrize(("fill", "origin"), [("terms", "term"), ("model", "model")])
def test_filled_spans_lie_outside_review(answered, tmp_path, fill, origin):
    first, second, *_ = exported(answered, tmp_path / "out.jsonl", fill=fill)
    assert first["review"] == [[0, 34], [49, 67]]
    judged = [span for span in first["spans"] if any(span["start"] < b and a < span["end"] for a, b in first["review"])]
    assert [span["origin"] for span in judged] == ["person"] * 3
    assert (second["review"], second["spans"][0]["origin"]) == ([], origin)


def test_columns_get_only_whole_sentences_unless_the_model_fills_in(answered, tmp_path, caplog):
    caplog.set_level("INFO", "fewtag")
    answered.exports.write(tmp_path / "out.conll")
    [sentence] = formats.read(tmp_path / "out.conll")
    assert (sentence.text, len(sentence.spans)) == ("Mira Holt left Tarnwick on Monday .", 2)
    assert "fully judged sentences" in caplog.text
    answered.exports.write(tmp_path / "out.conll", fill="model")
    assert "weather" in (tmp_path / "out.conll").read_text()
    assert "Filled in the model's tags" in caplog.text
    with pytest.raises(FewtagError, match="no entity"):
        answered.exports.write(tmp_path / "out.conll", fill="terms")


def test_the_database_is_never_written_over(answered):
    with pytest.raises(FewtagError):
        answered.exports.write(answered.path / "project.db")
    assert answered.status().answers == 1


def test_an_export_counts_what_it_holds_and_leaves_out(answered, tmp_path):
    for to, counts in (("jsonl", Exported(4, 3, 0)), ("conll", Exported(1, 2, 1))):
        assert answered.exports.count(to) == answered.exports.write(tmp_path / f"out.{to}") == counts
