import pytest

from fewtag.active import stopping_advice

WORDS = (500, 1000, 1500, 2000, 3000, 4000)


def rising(ceiling, gap, words):
    return ceiling - gap * (words / 4000) ** -0.5


@pytest.mark.parametrize(("ceiling", "gap", "stop"), [(90, 12, False), (70, 5, False), (80, 0.3, True), (80, 0, True)])
def test_the_range_holds_the_true_gain_of_as_much_work_again(ceiling, gap, stop):
    advice = stopping_advice([(words, rising(ceiling, gap, words)) for words in reversed(WORDS)])
    low, high = advice.gain
    assert low < rising(ceiling, gap, 8000) - rising(ceiling, gap, 4000) < high < low + 5
    assert advice.stop == stop
    assert "800 short questions" in advice.message


def test_a_steep_start_promises_no_more_than_there_is():
    assert stopping_advice([(125, 30), (250, 55), (375, 80), (500, 94)]).gain[1] <= 6


def test_the_text_that_is_left_bounds_the_gain():
    curve = [(words, rising(90, 12, words)) for words in WORDS]
    assert stopping_advice(curve, words_left=100).stop
    assert "add more text" in stopping_advice(curve, words_left=0).message


def test_an_early_rise_does_not_hide_a_plateau():
    assert stopping_advice([(0, 10), (50, 30), (200, 60), *((words, 80) for words in WORDS)]).stop


def test_noise_is_not_taken_for_a_plateau():
    assert not stopping_advice(list(zip(WORDS, (70, 78, 86, 74, 85, 76), strict=True))).stop


@pytest.mark.parametrize(
    "curve", [[], [(0, 50)], [(5 * n, 60) for n in range(5)], [(1000, 80)] * 9, [(n, 80) for n in range(1000, 1010)]]
)
def test_a_short_curve_is_too_early_to_tell(curve):
    advice = stopping_advice(curve)
    assert (advice.stop, advice.gain) == (False, None)
    assert "too early to tell" in advice.message


def test_a_fall_is_named_and_no_gain_is_promised():
    advice = stopping_advice([(200, 80), (400, 85), (600, 87), (800, 26)])
    assert (advice.stop, advice.gain) == (False, None)
    assert "fallen by 61 points since 600 words" in advice.message


def test_a_steady_rise_near_the_ceiling_forecasts_more_gain_than_loss():
    low, high = stopping_advice([(200, 87.4), (400, 90.5), (600, 94), (800, 95.5)]).gain
    assert high > -low
