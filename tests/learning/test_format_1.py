"""Models saved in the first format, which every later version must open. Never train them again."""

from pathlib import Path

import pytest

import fewtag

MODELS = Path(__file__).parent / "format-1"
TEXT = "The mayor, Ilse Brandvold, told Corvane Rail that part ZX-12 was lost in Zarovia. Meridew Logistics agreed."


@pytest.mark.parametrize(
    ("name", "scores", "tolerance"),
    [
        ("sparse", [0.9003, 0.9976, 1.0, 0.9981, 0.379], 0.001),
        ("dense", [0.5795, 0.9962, 1.0, 0.9599, 0.9593], 0.05),  # An encoder's arithmetic differs between processors.
    ],
)
def test_an_old_model_gives_the_same_spans(name, scores, tolerance):
    entities = fewtag.load(MODELS / name).tag(TEXT).entities
    assert [(entity.text, entity.label, entity.id) for entity in entities] == [
        ("Ilse Brandvold", "PER", None),
        ("Corvane Rail", "ORG", None),
        ("ZX-12", "PART", None),
        ("Zarovia", "LOC", "L1"),
        ("Meridew Logistics", "ORG", None),
    ]
    assert [entity.score for entity in entities] == pytest.approx(scores, abs=tolerance)


def test_an_old_fast_model_gives_the_same_spans_even_when_saved_again(tmp_path):
    """Its weights are random, so that every input of the network counts."""
    fewtag.load(MODELS / "fast").save(tmp_path / "again")
    for folder in (MODELS / "fast", tmp_path / "again"):
        entities = fewtag.load(folder).tag("Mira left Tarnwick for PERU. kevin left 서울.").entities
        assert [entity.text for entity in entities] == ["Mira", "left", "Tarnwick for", "PERU. kevin left 서울", "."]
        assert [entity.score for entity in entities] == pytest.approx([0.4696, 0.36, 0.4249, 0.1425, 0.6709], abs=2e-4)
