import subprocess
import sys

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

import fewtag
from fewtag.crf import Lattice, Transitions
from fewtag.learning import distil as student
from fewtag.learning.distil import distil
from fewtag.learning.head import new_head
from fewtag.learning.learner import Fit
from fewtag.learning.summary import describe
from fewtag.tagger import Tagger
from fewtag.tagger.encoder import Encoder
from fewtag.tagger.encoder.inputs import quantised
from fewtag.tagger.features import static
from fewtag.tagger.features.pieces import TRAITS, PieceVectors
from fewtag.text.bio import Evidence, TagSet, judgements
from fewtag.text.records import Record, Span
from fewtag.text.tokenize import tokenize

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TAGSET = TagSet(("ANIMAL", "COUNTRY"))
FLAT = Transitions.flat(*TAGSET.legal())
WORDS = {
    "ANIMAL": "horse sheep tiger rabbit goat wolf monkey deer lion elephant pig cow",
    "COUNTRY": "france brazil japan kenya norway india peru egypt poland canada spain vietnam",
}


def record(word, label):
    return Record(f"we spoke of {word} again", [Span(12, 12 + len(word), label)])


def distilled(taught, judged):
    corpus = tokenize(taught)
    teacher = Tagger(TAGSET, [], FLAT, card={"encoder": {"name": ENCODER}})
    fit = Fit(teacher, corpus, lambda: 9 * judgements(corpus, TAGSET).allowed)
    return distil(fit, judgements(tokenize(judged), TAGSET), quantised(Encoder(ENCODER).encode(corpus)), 0)


def piece_vectors(pieces, width=4):
    """Each piece's row is filled with its number."""
    tokenizer = Tokenizer(models.WordPiece({piece: row for row, piece in enumerate(["[UNK]", *pieces.split()])}))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    rows = np.array([*range(tokenizer.get_vocab_size()), 0], np.int8)
    return PieceVectors(tokenizer.to_str(), np.repeat(rows[:, None], width, axis=1), 1)


@pytest.fixture(scope="module")
def fast():
    """Taught by a teacher that a person has corrected on one word. Only meaning tells the two labels apart."""
    taught = [record(word, label) for label, words in WORDS.items() for word in words.split()]
    taught += [record("zorblat", "COUNTRY")] * 3
    return distilled(taught, [Record(old.text) for old in taught[:-3]] + [record("zorblat", "ANIMAL")] * 3)


def finds(tagger, word, label):
    return [entity[:2] for entity in tagger.tag(f"we spoke of {word} again").entities] == [(word, label)]


def test_it_follows_the_teacher_except_where_a_person_differs(fast):
    assert all(finds(fast, word, label) for label, words in WORDS.items() for word in words.split())
    assert finds(fast, "zorblat", "ANIMAL")


def test_most_unseen_words_are_known_by_their_meaning(fast):
    unseen = {
        "ANIMAL": "donkey leopard squirrel camel fox cat dog bear mouse frog",
        "COUNTRY": "sweden italy germany china mexico nigeria russia greece iran chile",
    }
    right = [finds(fast, word, label) for label, words in unseen.items() for word in words.split()]
    assert sum(right) >= 18


def test_it_loads_and_tags_without_torch(fast, tmp_path):
    fast.save(tmp_path / "fast")
    script = (
        "import sys, fewtag; print(fewtag.load(sys.argv[1]).tag('we spoke of kenya again').entities[0].label);"
        "print(*{'torch', 'transformers', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "fast"]).split() == [b"COUNTRY"]
    assert not fewtag.load(tmp_path / "fast").slow


def test_a_sentence_scores_the_same_in_any_company(fast, monkeypatch):
    texts = ["A", "we spoke of PERU again", "[SEP] \ud800 \u200b 北京 " + "xq" * 500, "Two of them. Yes, two."]
    texts += ["東京", "서울에"]
    network = fast.scorers[1]
    alone = np.vstack([network.emissions(tokenize([Record(text)])) for text in texts])
    corpus = tokenize([Record(text) for text in texts])
    assert network.emissions(corpus) == pytest.approx(alone, abs=1e-4)
    monkeypatch.setattr(static, "_TOKENS_AT_ONCE", 4)
    assert network.emissions(corpus) == pytest.approx(alone, abs=1e-4)


def test_people_outrank_the_teacher_and_its_close_calls_stay_unknown():
    emissions = np.array([[0, 9, 0, 0, 0], [9, 0, 0, 0, 0], [9, 9, 0, 0, 0]])
    people = Evidence.from_tags(np.array([3, 0, 0]), np.array([True, False, False]), 5)
    targets = student.targets_of(Lattice(emissions, np.array([0, 3]), FLAT).restricted(people.allowed), people)
    assert targets.allowed.astype(int).tolist() == [[0, 0, 0, 1, 0], [1, 0, 0, 0, 0], [1, 1, 1, 1, 1]]
    assert targets.weights.tolist() == [1, 0.5, 0]


def test_agreement_is_measured_on_text_that_the_student_did_not_learn_from():
    """The names are random letters with random labels, so only memory can get them right."""
    random = np.random.default_rng(0)
    names = ["".join(random.choice(list("bcdfghklmnpqrstvwxz"), 7)) for _ in range(200)]
    labelled = [(name, str(random.choice(TAGSET.labels))) for name in names]
    taught = [record(name, label) for name, label in labelled]
    tagger = distilled(taught, taught)
    assert sum(finds(tagger, name, label) for name, label in labelled) > 195
    agreement = tagger.card["agreement"]
    assert (agreement["gold"], agreement["predicted"]) == (20, 20)
    assert 4 < agreement["correct"] < 16
    assert f"found {agreement['correct']} of the teacher's 20 entities" in describe(tagger.card)
    assert 0.2 < tagger.tag("we spoke of qqzzxxk again").entities[0].score < 0.8


def test_a_few_sentences_are_learnt_but_not_measured():
    taught = [record("horse", "ANIMAL"), record("peru", "COUNTRY")]
    tagger = distilled(taught, taught)
    assert finds(tagger, "peru", "COUNTRY")
    assert "too little text to measure" in describe(tagger.card)


def test_a_word_is_read_in_its_usual_case():
    vectors = piece_vectors("Kevin China china apple Apple k ##e ##v ##i ##n K ##E ##V ##I ##N")
    read_as = vectors.of(["kevin", "KEVIN", "china", "apple", "Apple"])[:-1, TRAITS]
    assert read_as.tolist() == [1, 1, 2, 4, 5]


def test_a_character_of_an_unspaced_script_has_the_piece_that_it_lies_in():
    vectors, rows, edges = piece_vectors("서울 ##에 서 울 에 in In").of_tokens(tokenize([Record("서울에 in 서 울")]))
    assert vectors[rows, TRAITS].tolist() == [1, 1, 2, 6, 3, 4]
    assert edges.astype(int).tolist() == [[0, 1, 1, 0], [1, 1, 0, 1], [1, 0, 1, 1], [0] * 4, [0, 0, 1, 1], [0, 0, 1, 1]]


def test_a_narrower_table_gives_the_same_scores():
    random, vectors = np.random.default_rng(0), piece_vectors("we spoke of ##s", 400)
    vectors.table[:-1] = random.integers(-9, 9, vectors.table[:-1].shape)
    corpus = tokenize([Record("we spokes of it")])
    head = new_head(sum(rows.shape[1] for rows, _ in static.blocks_of(corpus, vectors)), 16, 5, random)
    head.output += 1
    narrow, wide = student.compacted(vectors, head), static.StaticScorer(vectors, *vars(head).values())
    assert narrow.vectors.table.shape[1] < 200
    assert narrow.emissions(corpus) == pytest.approx(wide.emissions(corpus), rel=0.01)
