import pickle

import numpy as np
import pycrfsuite
import pytest

from fewtag.active import STRATEGIES
from fewtag.errors import FewtagError
from fewtag.sequences import CRF, ask
from fewtag.sequences.inputs import Batch

ENDINGS = {"noun": "tion", "verb": "ise", "adverb": "ly", "adjective": "ous"}


def language(count, seed):
    """Made-up words whose endings give their tags. One tag is rare."""
    random = np.random.default_rng(seed)
    y = [random.choice(list(ENDINGS), 6, p=[0.6, 0.3, 0.09, 0.01]).tolist() for _ in range(count)]
    return [["".join(random.choice(list("bdkmr"), 3)) + ENDINGS[tag] for tag in tags] for tags in y], y


@pytest.fixture(scope="module")
def model():
    return CRF().fit(*language(100, 0))


def test_a_program_for_sklearn_crfsuite_needs_only_another_constructor():
    words, y = [["12", "Sedge", "Lane"], ["Carrow", "Lane"]], [["number", "street", "street"], ["street", "street"]]
    X = [[{"bias": 1.0, "lower": word.lower(), "digit": word.isdigit()} for word in each] for each in words]
    crf = CRF(c2=0.1, max_iterations=100).fit(X, y)
    assert crf.predict(X) == y and crf.classes_ == ["number", "street"]
    assert crf.state_features_["lower:lane", "street"] > 0 and crf.transition_features_["number", "street"] > 0
    assert crf.predict_marginals_single(X[0]) == crf.predict_marginals(X[:1])[0]


def test_predictions_agree_with_each_other(model):
    X, y = language(20, 1)
    assert model.score(X, y) > 0.97
    short = [X[0][:2], [], X[1][:1]]
    for best, marginals, paths in zip(
        model.predict(short), model.predict_marginals(short), model.predict_nbest(short, 99), strict=True
    ):
        assert paths[0][0] == best
        assert len(paths) == 4 ** len(best)
        for position, row in enumerate(marginals):
            for tag, probability in row.items():
                assert sum(p for tags, p in paths if tags[position] == tag) == pytest.approx(probability, abs=1e-5)
    assert (model.predict([]), model.predict([[]]), model.predict_nbest([[]])) == ([], [[]], [[([], 1.0)]])


def test_features_are_read_as_crfsuite_reads_them():
    tokens = [{"a": "x", "b": 0.5, "c": True, "d": ["p", "q"], "e": {"f": 2, "g": "h"}, "i": {"j"}}, ["k", "l"]]
    names = {}
    matrix = Batch.of([tokens]).matrix(None, names, grow=True)
    first, second = pycrfsuite.ItemSequence(tokens).items()
    assert dict(zip(names, matrix.values.tolist(), strict=True)) == first | second


def test_unknown_tags_and_sets_of_tags():
    X = [["a", "b"], ["b", "c"], ["c", "a"], ["b"]]
    model = CRF().fit(X, [["A", None], [{"B", "C"}, "C"], None, [{"A", "B"}]])
    assert model.predict([["a"], ["b", "c"]]) == [["A"], ["B", "C"]]


def test_bio_is_enforced_unless_the_data_breaks_it():
    X, y = [["x", "y"], ["z"]] * 9, [["B-A", "I-A"], ["O"]] * 9
    assert all(tags[0] != "I-A" for tags, _ in CRF().fit(X, y).predict_nbest([["y"]])[0])
    assert CRF().fit([*X, ["y"]], [*y, ["I-A"]]).predict([["y"]]) == [["I-A"]]


def test_saving(model, tmp_path):
    X, path = language(5, 2)[0], tmp_path / "model"
    model.save(path)
    for copy in CRF.load(path), pickle.loads(pickle.dumps(model)):
        assert copy.predict_marginals(X) == model.predict_marginals(X)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(FewtagError, match="damaged"):
        CRF.load(path)
    CRF(lambda words, i: ["bias"]).fit(*language(5, 0)).save(path)
    with pytest.raises(FewtagError, match="feature function"):
        CRF.load(path)


def test_grid_search():
    selection = pytest.importorskip("sklearn.model_selection")
    search = selection.GridSearchCV(CRF(), {"c2": [1000, 0.1]}, cv=2).fit(*language(30, 0))
    assert search.best_params_ == {"c2": 0.1}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_questions_are_about_unknown_tokens_and_keep_to_the_budget(model, strategy):
    X, y = language(30, 3)
    X, known = [[], *X], [[], *([*tags[:2], *[None] * 4] for tags in y)]
    asked = [(q.sentence, position) for q in ask(model, X, known, 20, strategy=strategy) for position in q.positions]
    assert len(set(asked)) == 20
    assert all(known[sentence][position] is None for sentence, position in asked)
    assert ask(model, X, [[], *y], strategy=strategy) == []


def test_the_default_asks_about_what_the_model_has_not_seen(model):
    X = [*language(30, 4)[0], ["bdktion", "42", "bdkise"]]
    assert ask(model, X, [None] * len(X), 1)[0][:2] == (30, [1])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (["a b"], [["A", "B"]], "list of tokens"),
        ([["a", "b"]], [["A"]], "list of 2 tags"),
        ([["a"]], [], "1 sentences but 0"),
        ([["a"]], [[3]], "A tag is a string"),
        ([["a"]], [None], "nothing to learn"),
        ([["a", {"b": 1}]], [["A", "B"]], "all of one kind"),
        ([[{"a": float("nan")}]], [["A"]], "finite number"),
        ([[{"a": None}]], [["A"]], "'a' is None"),
        ([[3]], [["A"]], "dict or a list"),
        ([[{}]], [["A"]], "no features"),
    ],
)
def test_bad_input(X, y, message):
    with pytest.raises(FewtagError, match=message):
        CRF().fit(X, y)


def test_misuse(model):
    with pytest.raises(FewtagError, match="Call `fit`"):
        CRF().predict([["a"]])
    with pytest.raises(FewtagError, match="lists of words"):
        model.predict([[{"a": 1}]])
