import math

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.calibration import SCENARIOS, TUNINGS, calibrate, calibrate_entries
from sweep.analysis import stats
from sweep.spec.objectives import OBJECTIVES


def test_one_stratum_gives_students_interval():
    sample = np.random.default_rng(0).normal(0.3, 1, 15)
    test, estimate = scipy.stats.ttest_1samp(sample, 0), stats.stratified_mean([sample])
    assert estimate[1:4] == pytest.approx((*test.confidence_interval(), test.pvalue))


def test_two_strata_weigh_equally_and_give_welchs_interval():
    rng = np.random.default_rng(0)
    a, b = rng.normal(1, 1, 8), rng.normal(0, 5, 30)
    low, high = scipy.stats.ttest_ind(a, -b, equal_var=False).confidence_interval()
    expected = (a.mean() + b.mean()) / 2, low / 2, high / 2
    assert stats.stratified_mean([a, b])[:3] == pytest.approx(expected)


@pytest.mark.parametrize("hits", [0, 1, 14, 50])
def test_wilson_intervals_equal_scipys(hits):
    expected = scipy.stats.binomtest(hits, 50).proportion_ci(method="wilson")
    assert stats.wilson(hits, 50) == pytest.approx(tuple(expected), abs=1e-12)


def test_the_interval_for_rates_keeps_its_width_when_all_outcomes_tie():
    estimate = stats.paired_rates([np.zeros(48)])
    assert estimate[:4] == pytest.approx((0, -0.0554, 0.0554, 1), abs=1e-4)


def test_holm_steps_down_and_never_reorders():
    assert stats.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@given(st.lists(st.sampled_from([0, 0.001, 0.01, 0.02, 0.3, 1]), min_size=1, max_size=8))
def test_holm_of_one_p_value_is_that_of_all(p_values):
    assert stats.holm_of(p_values[0], np.sort(p_values[1:])) == stats.holm(p_values)[0]


def test_the_repetitions_to_settle_give_four_chances_in_five():
    estimate = stats.Estimate(0.1, -0.1, 0.3, 0.3, error=0.1)
    assert stats.repetitions_to_settle(estimate, 50) == 400  # 50 * 2.8**2, rounded up


@pytest.mark.parametrize(
    ("objective", "figures", "text"),
    [
        (
            "train_error",
            (1 / 6.8, 1 / 7.9, 1 / 5.9),
            "training error 6.8 times lower (95% interval: 5.9 to 7.9)",
        ),
        (
            "test_error",
            (1.03, 1.004, 1.06),
            "test error 1.030 times higher (95% interval: 1.004 to 1.060)",
        ),
        (
            "test_error",
            (0.5, 0.2, 1.5),
            "test error between 5.0 times lower and 1.5 times higher (95% interval)",
        ),
        ("success", (0.12, 0.08, 0.16), "success 12 points higher (95% interval: 8.0 to 16)"),
        (
            "success",
            (0, -0.05, 0.05),
            "success between 5.0 points lower and 5.0 points higher (95% interval)",
        ),
    ],
)
def test_differences_are_told_in_the_users_units(objective, figures, text):
    figures = figures if objective == "success" else map(math.log10, figures)
    assert OBJECTIVES[objective].effect(*figures) == text


@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.simulation
def test_simulated_sweeps_give_few_false_verdicts_and_intervals_that_cover(name):
    false_verdicts, coverage = calibrate(SCENARIOS[name], sweeps=2000)
    assert false_verdicts <= 0.065
    assert coverage >= 0.93


@pytest.mark.parametrize("tuning", TUNINGS)
@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.simulation
def test_two_equal_entries_that_were_each_tuned_get_few_false_verdicts(name, tuning):
    false_verdicts, _ = calibrate_entries(SCENARIOS[name], tuning, sweeps=600)
    assert false_verdicts <= 0.065
