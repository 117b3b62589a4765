"""`train`, projects and simulations treat the same evidence alike."""

import pytest

import fewtag
from fewtag import Record, Span
from fewtag.learning import dataset, learner
from fewtag.text.tokenize import count_words

TERMS = {"PER": ["Mira"], "LOC": ["Quillhaven"]}
TEXTS = [f'Report {number} says: "Mira left town, and nobody else did."' for number in range(100)]
RARE = "Nobody had heard of Quillhaven."
GOLD = [Record(text, [Span(text.index("Mira"), text.index(" left"), "PER")]) for text in TEXTS] + [Record(RARE, [])]


@pytest.fixture(params=["train", "project", "simulate"])
def learn(request, make):
    def learn(terms, **settings):
        if request.param == "train":
            fewtag.train([record.unlabelled() for record in GOLD], terms=terms, encoder="none", **settings)
        elif request.param == "project":
            make([*TEXTS, RARE], labels=(), terms=terms, **settings).questions.ranges(10)
        else:
            brief = {"strategies": "random", "budget": 20, "rounds": 1, "seeds": 1}
            fewtag.simulate(
                GOLD, [Record("Mira", [Span(0, 4, "PER")])], terms=terms, encoder="none", **brief | settings
            )

    return learn


@pytest.mark.parametrize("seed", [0, 1])
def test_a_sample_counts_words_and_holds_a_rare_term(learn, monkeypatch, seed):
    corpora, prepare = [], learner.Dataset
    monkeypatch.setattr(learner, "Dataset", lambda corpus, *rest: corpora.append(corpus) or prepare(corpus, *rest))
    learn(TERMS, sample_words=300, seed=seed)
    [corpus] = corpora
    texts = {corpus.records[record].text for record in corpus.record_of(corpus.sentence_bounds[:-1])}
    assert RARE in texts
    assert 290 < sum(map(count_words, texts)) <= 300 < len(corpus)


def test_a_label_with_no_example_is_named(learn, caplog):
    learn({"PER": ["Mira"], "ORG": ["Oxbury Capital"]})
    assert caplog.text.count("no example of ORG") == 1


def test_a_project_warns_of_input_that_denies_every_match(make, caplog):
    assert not make([Record(text, []) for text in TEXTS], terms=TERMS).questions.ranges(10)
    assert "no entity at all" in caplog.text


def test_text_without_spaces_is_sampled_too():
    records = [Record(f"มิราออกจากเมืองเมื่อวันที่{day}และไม่มีใครตามไป") for day in range(100)]
    card = fewtag.train(records, terms={"PER": ["มิรา"]}, encoder="none", sample_words=200).card
    assert 600 < card["evidence"]["tokens"] < 1000


def test_rules_alone_need_no_encoder(monkeypatch):
    monkeypatch.setattr(dataset, "choose", lambda corpus: pytest.fail("An encoder was chosen."))
    tagger = fewtag.train([Record(text) for text in TEXTS], terms={"NUMBER": [r"re:\d+"]}, fast=True)
    assert [entity.text for entity in tagger.tag("Report 7").entities] == ["7"]
    assert tagger.card["encoder"] is None
