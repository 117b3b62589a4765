"""Every kernel against a listing of all paths."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from fewtag.crf import Lattice, Transitions
from fewtag.crf.tables import MOST_PAIRED_LABELS, between_labels
from fewtag.text.bio import Evidence, TagSet
from fewtag.text.corpus import TokenSpans, bounds_of

examples = settings(max_examples=40, deadline=None, derandomize=True, database=None)


def random_lattice(random, labels, lengths, spread, move_spread=2):
    tagset = TagSet(tuple(map(str, range(labels))))
    moves = Transitions.flat(*tagset.legal()).stacked()
    transitions = Transitions.unstacked(moves + random.normal(0, move_spread, moves.shape))
    return Lattice(random.normal(0, spread, (sum(lengths), len(tagset))), bounds_of(lengths), transitions)


@st.composite
def lattices(draw):
    """The scores are mild enough for scaling or so wild that they need logarithms."""
    labels = draw(st.sampled_from([0, 1, 2, 4, 8]))
    lengths = draw(st.lists(st.integers(1, 5 if labels < 3 else 3), min_size=1, max_size=3))
    spreads = draw(st.sampled_from([(1, 2), (1, 2), (50, 2), (1000, 2), (1, 200)]))
    return random_lattice(np.random.default_rng(draw(st.integers(0, 999))), labels, lengths, *spreads)


def listed(lattice):
    """For each sentence: its first token, its legal paths and their scores."""
    moves = np.float64(lattice.transitions.stacked())
    matrix, start, end = moves[:-2], moves[-2], moves[-1]
    for first, stop in itertools.pairwise(lattice.bounds):
        paths = np.array(list(itertools.product(range(len(start)), repeat=stop - first)))
        scores = lattice.emissions.astype(float)[np.arange(first, stop), paths].sum(1)
        scores += start[paths[:, 0]] + matrix[paths[:, :-1], paths[:, 1:]].sum(1) + end[paths[:, -1]]
        yield first, paths[scores > -np.inf], scores[scores > -np.inf]


def softmax(scores):
    return np.exp(scores - logsumexp(scores))


def random_evidence(lattice, levels, seed=0):
    """Sets of tags around one legal path, so that they can all be met."""
    random = np.random.default_rng(seed)
    path = Lattice(random.normal(0, 9, lattice.emissions.shape), lattice.bounds, lattice.transitions).viterbi()
    allowed = random.random(lattice.emissions.shape) < random.choice([0, 0.4])
    allowed[np.arange(len(path)), path] = True
    weights = random.choice(levels, len(path)).astype(np.float32)
    allowed[weights == 0] = True
    return Evidence(allowed, weights)


@examples
@given(lattices())
def test_partitions_and_marginals(lattice):
    log_z, marginals = lattice.log_partitions(), lattice.marginals()
    for sentence, (first, paths, scores) in enumerate(listed(lattice)):
        assert log_z[sentence] == pytest.approx(logsumexp(scores), abs=1e-5)
        for t in range(paths.shape[1]):
            expected = np.bincount(paths[:, t], softmax(scores), marginals.shape[1])
            assert marginals[first + t] == pytest.approx(expected, abs=1e-5)


@examples
@given(lattices(), st.integers(1, 12))
def test_best_paths(lattice, n):
    best, best_probabilities, (probabilities, tags) = lattice.viterbi(), lattice.best_probabilities(), lattice.nbest(n)
    for sentence, (first, paths, scores) in enumerate(listed(lattice)):
        order, tokens = np.argsort(-scores)[:n], slice(first, first + paths.shape[1])
        assert (best[tokens] == paths[order[0]]).all()
        assert best_probabilities[sentence] == pytest.approx(softmax(scores).max(), abs=1e-5)
        assert (tags[: len(order), tokens] == paths[order]).all()
        assert (tags[len(order) :, tokens] == best[tokens]).all()
        expected = np.pad(softmax(scores)[order], (0, n - len(order)))
        assert probabilities[sentence] == pytest.approx(expected, abs=1e-5)


@examples
@given(lattices())
def test_span_probabilities(lattice):
    rows = []
    for first, paths, scores in listed(lattice):
        closed, probabilities = np.pad(paths, ((0, 0), (0, 1))), softmax(scores)
        for head, stop in itertools.combinations(range(paths.shape[1] + 1), 2):
            for label in range(lattice.emissions.shape[1] // 2):
                inside = closed == 2 * label + 2
                exact = (paths[:, head] == 2 * label + 1) & inside[:, head + 1 : stop].all(1) & ~inside[:, stop]
                rows.append((first + head, first + stop, label, probabilities[exact].sum()))
    table = np.random.default_rng(0).permutation(np.array(rows).reshape(-1, 4))
    assert lattice.span_probabilities(TokenSpans(*table.T[:3].astype(int))) == pytest.approx(table[:, 3], abs=1e-5)


def test_best_spans_are_those_of_the_best_path():
    lattice = random_lattice(np.random.default_rng(0), 3, [1, 9, 20] * 700, 2)
    spans, probabilities = lattice.best_spans()
    expected = TagSet(("A", "B", "C")).spans(lattice.viterbi())
    for column in "firsts", "stops", "labels":
        assert (getattr(spans, column) == getattr(expected, column)).all()
    assert probabilities == pytest.approx(lattice.span_probabilities(expected))


@examples
@given(lattices(), st.sampled_from([(1,), (2.5,), (0, 1), (0, 0.25, 1, 3)]), st.integers(0, 99))
def test_loss_and_gradient(lattice, levels, seed):
    evidence = random_evidence(lattice, levels, seed)
    value, emissions, moves = 0, np.zeros(lattice.emissions.shape), np.zeros(lattice.transitions.stacked().shape)
    for first, paths, scores in listed(lattice):
        tokens = np.arange(first, first + paths.shape[1])
        given_so_far, pull = scores, np.zeros(len(paths))
        for level in sorted(levels, reverse=True):
            met = (evidence.allowed[tokens, paths] | (evidence.weights[tokens] != level)).all(1)
            narrowed = np.where(met, given_so_far, -np.inf)
            value += level * (logsumexp(given_so_far) - logsumexp(narrowed))
            pull += level * (softmax(given_so_far) - softmax(narrowed))
            given_so_far = narrowed
        np.add.at(emissions, (tokens, paths), pull[:, None])
        np.add.at(moves, (paths[:, :-1], paths[:, 1:]), pull[:, None])
        np.add.at(moves, (-2, paths[:, 0]), pull)
        np.add.at(moves, (-1, paths[:, -1]), pull)
    found = lattice.loss(evidence)
    assert found[0] == pytest.approx(value, abs=1e-4)
    assert found[1] == pytest.approx(emissions, abs=1e-4)
    assert found[2].stacked() == pytest.approx(moves, abs=1e-4)


@pytest.mark.parametrize("levels", [(1,), (0, 0.25, 1)])
def test_gradient_numerically(levels):
    lattice = random_lattice(np.random.default_rng(1), 2, [1, 7, 12], 1)
    evidence, step = random_evidence(lattice, levels), 2**-7
    _, emission_gradient, move_gradient = lattice.loss(evidence)
    emissions, moves = lattice.emissions.copy(), lattice.transitions.stacked()
    for table, gradient in (emissions, emission_gradient), (moves, move_gradient.stacked()):
        for index in np.ndindex(table.shape):
            values, original = [], table[index]
            for change in step, -step, 0:
                table[index] = original + change
                values.append(Lattice(emissions, lattice.bounds, Transitions.unstacked(moves)).loss(evidence)[0])
            assert gradient[index] == pytest.approx((values[0] - values[1]) / (2 * step), abs=1e-3)


@examples
@given(lattices())
def test_restricted(lattice):
    allowed = random_evidence(lattice, (0, 1)).allowed
    narrow = lattice.restricted(allowed)
    log_z, best = narrow.log_partitions(), narrow.viterbi()
    assert (narrow.marginals()[~allowed] == 0).all()
    for sentence, (first, paths, scores) in enumerate(listed(lattice)):
        tokens = np.arange(first, first + paths.shape[1])
        scores = np.where(allowed[tokens, paths].all(1), scores, -np.inf)
        assert log_z[sentence] == pytest.approx(logsumexp(scores), abs=1e-5)
        assert (best[tokens] == paths[scores.argmax()]).all()


@pytest.mark.parametrize(("spread", "move_spread"), [(1, 2), (30, 2), (1000, 2), (1, 30)])
def test_many_labels_share_the_transitions_between_them(spread, move_spread):
    random, labels = np.random.default_rng(0), MOST_PAIRED_LABELS + 1
    lattice = random_lattice(random, labels, [1, 2, 9, 30], spread, move_spread)
    moves, between = lattice.transitions.stacked(), between_labels(2 * labels + 1)[:-2].T
    moves[:-2] = np.where(between, random.normal(0, 2, 2 * labels + 1), moves[:-2])
    shared = Lattice(lattice.emissions, lattice.bounds, Transitions.unstacked(moves))
    moves[1, 3] = np.nextafter(moves[1, 3], np.float32(9))
    paired = Lattice(lattice.emissions, lattice.bounds, Transitions.unstacked(moves))
    assert shared.log_partitions() == pytest.approx(paired.log_partitions(), abs=1e-5)
    assert shared.marginals() == pytest.approx(paired.marginals(), abs=1e-5)
    assert shared.best_spans()[1] == pytest.approx(paired.best_spans()[1], abs=1e-5)
    assert (shared.viterbi() == paired.nbest(1)[1][0]).all()
    for seed in range(4):
        evidence = random_evidence(lattice, (0, 0.5, 1) if seed % 2 else (1,), seed)
        found, expected = shared.loss(evidence), paired.loss(evidence)
        assert found[0] == pytest.approx(expected[0], abs=1e-4)
        assert found[1] == pytest.approx(expected[1], abs=1e-4)
        assert expected[2].matrix[between].any()
        if move_spread == 2:  # Scores that lie far apart are never shared.
            expected[2].matrix[between] = 0
        assert found[2].stacked() == pytest.approx(expected[2].stacked(), abs=1e-4)


def assert_legal(lattice, tags):
    moves, previous = lattice.transitions.stacked(), np.roll(tags, 1)
    previous[lattice.bounds[:-1]] = -2
    assert np.isfinite(moves[previous, tags]).all()


@pytest.mark.parametrize("spread", [0, 50, 1e4, 1e12, 1e37])
def test_any_finite_scores_give_legal_paths_and_finite_results(spread):
    lattice = random_lattice(np.random.default_rng(0), 3, [1, 2, 400], spread)
    for tags in lattice.viterbi(), *lattice.nbest(3)[1]:
        assert_legal(lattice, tags)
    assert lattice.marginals().sum(1) == pytest.approx(1, abs=1e-4)
    value, gradient, moves = lattice.loss(random_evidence(lattice, (0, 0.5, 1)))
    assert np.isfinite([value, gradient.sum(), moves.stacked().sum(), *lattice.best_probabilities()]).all()


def test_evidence_that_no_path_meets():
    lattice = random_lattice(np.random.default_rng(0), 1, [3], 1)
    evidence = Evidence.from_tags(np.array([0, 2, 0]), np.ones(3, bool), 3)
    tags = lattice.restricted(evidence.allowed).viterbi()
    assert_legal(lattice, tags)
    assert (tags != [0, 2, 0]).sum() == 1
    value, gradient, _ = lattice.loss(evidence)
    assert 0 < value < 50
    assert np.abs(gradient).max() <= 1


def test_a_token_of_no_weight_can_only_close_an_entity():
    lattice = random_lattice(np.random.default_rng(0), 1, [3], 1)
    evidence = Evidence.from_tags(np.array([1, 0, 0]), np.array([True, False, False]), 3)
    evidence.allowed[1] = [True, False, False]
    assert lattice.loss(evidence)[0] == pytest.approx(-np.log(lattice.marginals()[0, 1]), abs=1e-5)
    evidence.allowed[1] = [True, True, False]
    whole = lattice.span_probabilities(TokenSpans(*np.array([[0], [1], [0]])))[0]
    assert lattice.loss(evidence)[0] == pytest.approx(-np.log(whole), abs=1e-5)


def test_no_sentences():
    lattice = random_lattice(np.random.default_rng(0), 1, [], 1)
    assert lattice.viterbi().shape == lattice.best_probabilities().shape == (0,)
    assert lattice.marginals().shape == (0, 3)
    assert len(lattice.best_spans()[0]) == 0
    assert lattice.nbest(2)[0].shape == (0, 2)
    assert lattice.loss(random_evidence(lattice, (1,)))[0] == 0


@pytest.mark.parametrize(("tokens", "tags", "bounds"), [(4, 3, [0, 5]), (4, 2, [0, 4]), (4, 3, [0, 6, 4])])
def test_shapes_that_do_not_fit_are_refused(tokens, tags, bounds):
    with pytest.raises(ValueError, match=r"shape|bounds"):
        Lattice(np.zeros((tokens, tags)), np.array(bounds), Transitions.flat(*TagSet(("A",)).legal()))
