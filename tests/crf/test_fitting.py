"""The optimiser and the sparse products, against python-crfsuite and dense algebra."""

import numpy as np
import pycrfsuite
import pytest
import scipy.sparse

from fewtag.crf import Lattice, Transitions, fitting
from fewtag.crf.linear import Design, Matrix
from fewtag.text.bio import Evidence
from fewtag.text.corpus import bounds_of


def matrix_of(dense, valued=True):
    rows = scipy.sparse.csr_array(dense)
    values = rows.data.astype(np.float32) if valued else None
    return Matrix(rows.indptr.astype(np.int64), rows.indices.astype(np.int32), dense.shape[1], values)


def sprinkled(random, *shape):
    return (random.random(shape) < 0.2).astype(np.float64)


@pytest.mark.parametrize("tags", [1, 8, 9, 16, 17, 41])
def test_products(tags):
    random = np.random.default_rng(tags)
    words, window = sprinkled(random, 30, 50), sprinkled(random, 9000, 30)
    own = sprinkled(random, 9000, 45) * random.normal(size=(9000, 45))
    design = Design([[matrix_of(words, False), matrix_of(window, False)], [matrix_of(own)]])
    dense = np.hstack([window @ words, own])
    weights, gradient = (random.standard_normal((rows, tags), np.float32) for rows in dense.shape[::-1])
    np.testing.assert_allclose(design.forward(weights), dense @ weights, atol=1e-4)
    np.testing.assert_allclose(design.backward(gradient, np.empty_like(weights)), dense.T @ gradient, atol=1e-3)


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    bounds = bounds_of(random.integers(1, 9, 80))
    features = sprinkled(random, bounds[-1], 25) * random.uniform(0.5, 2, 25).astype(np.float32)
    anything = Transitions.flat(np.ones(4, bool), np.ones((4, 4), bool))
    truth = Transitions(anything.start, random.normal(size=(4, 4)), anything.end)
    scores = features @ random.normal(size=(25, 4)) + random.gumbel(size=(bounds[-1], 4))
    return features, bounds, Lattice(scores, bounds, truth).viterbi(), anything


def test_the_optimum_is_that_of_crfsuite(problem, tmp_path):
    features, bounds, tags, anything = problem
    settings = {"c2": 0.25, "epsilon": 1e-8, "delta": 1e-10, "max_iterations": 1000}
    trainer = pycrfsuite.Trainer("lbfgs", settings, verbose=False)
    trainer.set_params({"feature.possible_states": True, "feature.possible_transitions": True})
    items = [{str(column): row[column] for column in np.flatnonzero(row)} for row in features]
    for first, last in zip(bounds[:-1], bounds[1:] - 1, strict=True):
        items[first]["start"] = items[last]["end"] = 1.0  # CRFsuite has no scores of its own for the two ends.
        trainer.append(items[first : last + 1], list(map(str, tags[first : last + 1])))
    trainer.train(str(tmp_path / "model"))
    referee = pycrfsuite.Tagger()
    referee.open(str(tmp_path / "model"))
    theirs = referee.info()

    evidence = Evidence.from_tags(tags, np.ones(len(tags), bool), 4)
    design = Design([[matrix_of(features)]])
    weights, moves = fitting.fit(design, bounds, evidence, anything, l2=0.5, tolerance=0, iterations=500)
    ours = {str(column): row for column, row in enumerate(weights)} | {"start": moves.start, "end": moves.end}
    assert len(theirs.state_features) == 27 * 4
    for (feature, tag), weight in theirs.state_features.items():
        assert ours[feature][int(tag)] == pytest.approx(weight, abs=0.01)
    for (previous, tag), weight in theirs.transitions.items():
        assert moves.matrix[int(previous), int(tag)] == pytest.approx(weight, abs=0.01)
    loss = Lattice(design.forward(weights), bounds, moves).loss(evidence)[0]
    objective = loss + 0.25 * ((weights**2).sum() + (moves.stacked() ** 2).sum())
    assert objective == pytest.approx(trainer.logparser.last_iteration["loss"], rel=1e-5)


def test_partial_labels_end_where_the_gradient_vanishes(problem):
    features, bounds, tags, anything = problem
    random = np.random.default_rng(1)
    evidence = Evidence.from_tags(tags, random.random(len(tags)) < 0.6, 4)
    evidence.weights *= random.choice([0.3, 1], len(tags))
    design = Design([[matrix_of(features)]])
    weights, moves = fitting.fit(design, bounds, evidence, anything, l2=1, tolerance=0)
    _, by_emission, by_move = Lattice(design.forward(weights), bounds, moves).loss(evidence)
    assert np.abs(features.T @ by_emission + weights).max() < 0.02
    assert np.abs(by_move.stacked() + moves.stacked()).max() < 0.02


def test_a_large_model_leaves_out_tags_that_a_rare_feature_never_had(problem, monkeypatch):
    features, bounds, tags, anything = problem
    features[:, 0] = np.arange(len(tags)) == 0
    monkeypatch.setattr(fitting, "MANY_WEIGHTS", 10)
    evidence = Evidence.from_tags(tags, np.ones(len(tags), bool), 4)
    weights, _ = fitting.fit(Design([[matrix_of(features)]]), bounds, evidence, anything)
    assert np.flatnonzero(weights[0]).tolist() == [tags[0]]
    assert weights[1:].all()
