import numpy as np
import pytest
from scipy.special import expit

from fewtag.learning.peng.risks import VARIANTS, risk


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("memorised", [False, True])
def test_the_gradient_matches_finite_differences(variant, memorised):
    random = np.random.default_rng(0)
    kinds = np.arange(30) % 5
    logits = random.normal(size=30) + memorised * (6 * (kinds == 0) - 3)
    arguments = ((kinds == 0) * random.random(30), 0.4, 2.5, variant, kinds == 1)
    result = risk(logits, *arguments)
    assert (result.negative < 0) == (memorised and variant != "naive")
    slopes = [
        risk(logits + step, *arguments).value - risk(logits - step, *arguments).value for step in np.eye(30) / 1e6
    ]
    assert result.gradient == pytest.approx(np.array(slopes) / 2e-6, abs=1e-7)


@pytest.mark.parametrize("variant", ["upu", "bupu", "bnpu"])
def test_a_fair_sample_of_positives_estimates_the_supervised_risk(variant):
    random = np.random.default_rng(1)
    truth = random.random(200_000) < 0.2
    logits = random.normal(size=truth.shape) + 2 * truth - 1
    listed = truth & (random.random(truth.shape) < 0.3)
    right = expit(np.where(truth, logits, -logits))
    supervised = -np.log(right).mean() if variant == "upu" else (1 - right).mean()
    assert risk(logits, listed, 0.2, 1, variant).value == pytest.approx(supervised, abs=0.005)


def test_only_the_non_negative_risk_gains_nothing_from_learning_the_list_by_heart():
    positives = np.arange(100) < 2
    logits = np.where(positives, 30.0, -30.0)
    assert risk(logits, positives, 0.1, 1, "upu").value < -1
    assert risk(logits, positives, 0.1, 1, "bupu").value == pytest.approx(0.02 - 0.1)
    assert risk(logits, positives, 0.1, 1, "bnpu").value == pytest.approx(0)


def test_a_word_of_another_label_is_pushed_down_even_where_the_risk_is_clipped():
    positives, negatives, _ = np.eye(3, dtype=bool)
    result = risk(np.array([3.0, -3, -3]), positives, 0.9, 1, "bnpu", negatives)
    assert np.sign(result.gradient).tolist() == [-1, 1, 0]


def test_recent_batches_join_in_deciding_whether_to_clip():
    arguments = (np.array([3.0, -3]), np.array([True, False]), 0.9, 1, "bnpu")
    assert risk(*arguments).gradient[1] == 0 < risk(*arguments, recent=[0.3, 0.3]).gradient[1]
