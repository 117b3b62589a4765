import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import fewtag
from fewtag import FewtagError, Record, Span
from fewtag.tagger import folder

TEXT = "Amara Quessette took part ZX-81 to Tarnwick on Friday."
PIECES = [
    "Amara",
    "Quessette",
    "Tarnwick",
    "in",
    "ZX-",
    "81",
    " ",
    " ",
    ".",
    "\n",
    "'s",
    "北京",
    "😀",
    "\u0301",
    "\ud800",
]


def test_entities_carry_words_labels_scores_and_ids(tagger):
    entities = tagger.tag(TEXT).entities
    assert [(entity.text, entity.label, entity.id) for entity in entities] == [
        ("Amara Quessette", "PER", None),
        ("ZX-81", "PART", None),
        ("Tarnwick", "LOC", "L1"),
    ]
    assert all(0 < entity.score <= 1 for entity in entities)
    assert tagger.labels == tagger.card["labels"] == ["LOC", "ORG", "PER", "PART"]


def test_scores_follow_the_calibration(tagger):
    plain = fewtag.Tagger(tagger.tagset, tagger.scorers, tagger.transitions).tag(TEXT).spans[0].score
    expected = 1 / (1 + math.exp(-0.9 * math.log(plain / (1 - plain)) - 0.1))
    assert tagger.tag(TEXT).spans[0].score == pytest.approx(expected, abs=1e-3)


def test_saved_and_pickled_taggers_give_the_same_results(tagger, saved, news):
    texts = [TEXT, *(record.text for record in news)]
    for copy in (fewtag.load(saved), pickle.loads(pickle.dumps(tagger))):
        assert copy.tag(texts) == tagger.tag(texts)
        assert copy.card == tagger.card
    assert sorted(file.suffix for file in saved.iterdir()) == [".json", ".json", ".safetensors"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=5))
@example(["Results", "1. Amara Quessette"])
def test_a_result_does_not_depend_on_its_neighbours(tagger, texts):
    assert tagger.tag(texts) == [tagger.tag(text) for text in texts]


def test_threads_can_share_a_tagger(tagger, news):
    texts = [record.text for record in news] * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tagger.tag, texts)) == tagger.tag(texts)


def test_the_inputs_own_spans_have_no_effect(tagger):
    given = Record(TEXT, [Span(2, 9, "OTHER"), Span(35, 39, "LOC")], review=[(0, 40)], meta={"id": 7})
    before = replace(given)
    assert list(tagger.tag_records([given])) == [Record(TEXT, tagger.tag(TEXT).spans, None, "model", {"id": 7})]
    assert given == before


@pytest.mark.parametrize("dtype", [object, "str", "string"])
def test_a_column_keeps_its_index_and_may_have_gaps(tagger, dtype):
    column = pandas.Series([TEXT, None, "", "Snow in Tarnwick."], index=list("abcd"), dtype=dtype)
    table = tagger.tag(column).to_frame()
    assert list(table.index) == ["a", "a", "a", "d"]
    assert table.loc["d", "entity"] == "Tarnwick"
    assert tagger.tag(column[1:3]).to_frame().empty and tagger.tag([]).to_frame().empty


@pytest.mark.parametrize("texts", [None, b"Oslo", {"text": "Oslo"}, pandas.DataFrame({"a": ["b"]}), [3], [["a", "b"]]])
def test_what_is_not_text_is_refused(tagger, texts):
    with pytest.raises(FewtagError, match="string"):
        tagger.tag(texts)


def test_the_display_highlights_entities_and_keeps_text_as_text(tagger):
    page = tagger.tag(["<script>x</script> " + TEXT] * 25)._repr_html_()
    assert "<mark" in page and "<script>" not in page and "5 more" in page


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (lambda config, tensors: config["scorers"][0].update(kind="os.system"), "no 'os.system' scorer"),
        (lambda config, tensors: config["labels"].pop(), "damaged"),
        (lambda config, tensors: config.pop("rules"), "damaged"),
        (lambda config, tensors: tensors.update({"0.weights": np.zeros(3, np.float32)}), "damaged"),
    ],
)
def test_a_well_formed_folder_of_nonsense_is_refused(tagger, tmp_path, tamper, message):
    state = tagger.state()
    tamper(*state)
    folder.write(tmp_path, state, {})
    with pytest.raises(FewtagError, match=message):
        fewtag.load(tmp_path)


def test_a_long_document_is_scored_in_parts_with_the_same_result(tagger, news, monkeypatch):
    texts = ["", " ".join(record.text for record in news), "", news[0].text]
    whole, sizes, lattice = tagger.tag(texts), [], fewtag.Tagger.lattice
    monkeypatch.setattr("fewtag.tagger.model._SCORES_AT_ONCE", 200 * len(tagger.tagset))
    monkeypatch.setattr(fewtag.Tagger, "lattice", lambda self, part: sizes.append(len(part)) or lattice(self, part))
    assert tagger.tag(texts) == whole
    assert whole[1].spans and max(sizes) < 400
