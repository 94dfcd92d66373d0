"""The intervals of `symsweep fit` cover snapping, small tables and uneven noise."""

import numpy as np
import pytest
from scipy import optimize, stats

import engine
from benchmarks.fit_honesty import fitted, intervals_that_hold
from benchmarks.fit_tables import FORMS
from sweep import SymbolicRegressor
from sweep.fitting import Task
from sweep.fitting.intervals import estimates

SHORT = engine.Concise(max_length=15, pool_size=100)


def test_a_snapped_slope_leaves_the_intercept_the_interval_of_least_squares():
    fit = fitted(FORMS["2.015 x + 7.3, 25 rows"].draw, 0, SHORT, 4000)
    line = stats.linregress(fit.task.x[:, 0], fit.task.y)
    slope, intercept = fit.chosen.constants
    assert (slope.value, slope.is_snapped, intercept.is_snapped) == (2, True, False)
    assert (slope.unsnapped, intercept.unsnapped) == pytest.approx((line.slope, line.intercept))
    assert intercept.standard_error == pytest.approx(line.intercept_stderr)
    wanted = stats.t.interval(0.95, 23, line.intercept, line.intercept_stderr)
    assert (intercept.low, intercept.high) == pytest.approx(wanted)


def test_a_snapped_exponent_and_a_factor_of_one_are_listed_with_their_free_fit():
    x = np.linspace(1, 20, 30)
    y = x**1.5 + np.random.default_rng(0).normal(0, 0.3, 30)
    exponent, factor, offset = fitted(lambda _: (x, y), 0, SHORT, 4000).chosen.constants
    wanted, covariance = optimize.curve_fit(lambda x, c, a, d: c * x**a + d, x, y, (1, 1.5, 1))
    assert (factor.value, exponent.value, exponent.is_exponent) == (1, 1.5, True)
    assert [factor.unsnapped, exponent.unsnapped, offset.unsnapped] == pytest.approx(wanted, 1e-4)
    errors = [factor.standard_error, exponent.standard_error, offset.standard_error]
    assert errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-3)


@pytest.mark.parametrize(("start", "end"), [(1, 10), (290, 310)])
def test_a_dropped_offset_is_listed_and_leaves_the_slope_the_interval_of_least_squares(start, end):
    x = np.linspace(start, end, 20)
    y = 2.3 * x + 0.3 + np.random.default_rng(0).normal(0, 0.3, 20)
    line = stats.linregress(x, y)
    slope, offset = fitted(lambda _: (x, y), 0, SHORT, 4000).chosen.constants
    assert (offset.value, offset.is_snapped) == (0, True)
    assert offset.unsnapped == pytest.approx(line.intercept)
    wanted = stats.t.interval(0.95, 18, line.slope, line.stderr)
    assert (slope.low, slope.high) == pytest.approx(wanted)


def test_a_dropped_phase_is_listed_with_its_free_fit():
    x = np.linspace(0, 6, 40)
    y = 3 * np.sin(1.5 * x) + np.random.default_rng(0).normal(0, 0.1, 40)
    constants = fitted(lambda _: (x, y), 0, SHORT, 40_000).chosen.constants
    wanted, _ = optimize.curve_fit(
        lambda x, c, w, p, d: c * np.sin(w * x + p) + d, x, y, (3, 1.5, 0.1, 1)
    )
    assert [(each.value, each.inputs) for each in constants[2:]] == [(0, ("x0",)), (0, ())]
    assert [each.unsnapped for each in constants] == pytest.approx(wanted, 1e-3)


def test_a_short_stretch_of_a_power_law_gets_no_offset_that_would_blur_it():
    x = np.linspace(20, 30, 25)
    y = 3.1 * x**1.5 + np.random.default_rng(0).normal(0, 3, 25)
    factor, exponent = fitted(lambda _: (x, y), 0, SHORT, 4000).chosen.constants
    assert 2.5 < factor.low < 3.1 < factor.high < 3.7
    assert 1.45 < exponent.low < 1.5 < exponent.high < 1.55


@pytest.mark.simulation
def test_intervals_hold_the_truth_through_the_whole_fit():
    held = [row for form in FORMS.values() for row in intervals_that_hold(form, range(2))]
    assert len(held) >= 10
    assert np.concatenate(held).mean() >= 0.85


@pytest.mark.parametrize(
    ("rows", "sizes", "specimens"),
    [
        (5, lambda x: 1, None),
        (20, lambda x: 0.05 * x**2, None),
        (100, lambda x: 0.1 + np.abs(x - 5.5) ** 2, None),
        (40, lambda x: 0.1, 8),
    ],
    ids=["five rows", "growing noise", "noise at both ends", "specimens"],
)
def test_a_slopes_interval_holds_the_truth_19_times_in_20(rows, sizes, specimens):
    rng = np.random.default_rng(0)
    x = np.linspace(1, 10, rows)
    design = np.column_stack([x, np.ones(rows)])
    groups = specimens and np.arange(rows) * specimens // rows
    held = []
    for _ in range(300):
        y = 30 * x + sizes(x) * rng.normal(size=rows)
        y += rng.normal(size=specimens)[groups] if specimens else 0
        line = np.linalg.lstsq(design, y)[0]
        constants = [engine.Constant(each, each, False, False, False, ()) for each in line]
        task = Task(x[:, None], y, ("x",), "y")
        slope, _ = estimates(task, constants, design @ line, design, task.weights, groups)
        held.append(slope.low <= 30 <= slope.high)
    assert 0.92 <= np.mean(held) < 1


@pytest.mark.parametrize("factor", [3, 9, 11, 100])
def test_under_the_relative_loss_a_row_that_is_far_too_high_does_not_decide_the_intervals(factor):
    x = np.linspace(0.5, 30, 34)
    y = 12 * x / (6 + x) * np.random.default_rng(0).normal(1, 0.03, 34)
    y[10] *= factor
    model = SymbolicRegressor(form="top*x0/(half + x0)", loss="relative")
    with pytest.warns(UserWarning, match="far off"):
        top, half = model.fit(x[:, None], y).constants_
    for constant, truth in (top, 12), (half, 6):
        assert constant.low < truth < constant.high
        assert (constant.unsnapped or constant.value) == pytest.approx(truth, rel=0.1)
