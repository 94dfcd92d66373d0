"""`symsweep fit` on rows that depend on each other, or that are far off."""

import json

import numpy as np
import pytest
from matplotlib.text import Text
from scipy.signal import detrend, lfilter

import engine
from benchmarks.fit_honesty import answers, fitted
from benchmarks.fit_tables import DEPENDENT, INDEPENDENT, WITHOUT_AN_ODD_ROW
from benchmarks.law_files import FileLaw, Range
from benchmarks.noisy_laws import noisy_rows
from benchmarks.right_form import has_right_form
from sweep.data.clusters import near_equal_rows
from sweep.fitting import Effort, Searches, Task, fit_table
from sweep.fitting.cautions import cautions
from sweep.fitting.levels import distinct_readings, level_step
from sweep.fitting.outliers import far_rows
from sweep.report import drawing, fit_charts
from sweep.report.fit_files import as_json

S = np.linspace(0.5, 20, 60)
NOISE = np.random.default_rng(0).normal(size=60)
DROPOUTS = [2, 17, 22, 26, 42, 45]


def fit_of(x, y, budget=20_000):
    return fitted(lambda _: (x, y), 0, engine.Concise(), budget)


def walk_without_a_trend(rng):
    time, walk = DEPENDENT["no law; a random walk"].draw(rng)
    return time, detrend(walk)


@pytest.mark.parametrize(
    ("draw", "kind"),
    [(DEPENDENT["no law; specimens"].draw, "clusters"), (walk_without_a_trend, "drift")],
)
def test_dependent_rows_without_a_law_give_a_constant_and_say_why(draw, kind):
    found = json.loads(as_json(fitted(draw, 0, engine.Concise(), 20_000)))
    assert (found["size"], found["dependence"]["kind"]) == (1, kind)
    assert found["dependence"]["effective_rows"] < found["rows"] / 3
    assert found["cross_validation"]["search"]["r2"] < 0.2
    assert "cannot be trusted" in found["warnings"][0]


@pytest.mark.parametrize("name", ["a product; specimens", "a parabola; drifting noise"])
def test_a_law_is_found_on_dependent_rows(name):
    assert answers(DEPENDENT[name], [0], 10_000) == (1, 1, 0, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name in INDEPENDENT if "0 or 1" not in name and "grades" not in name]
)
def test_independent_rows_raise_no_alarm_however_they_are_sorted_rounded_or_counted(name):
    assert answers(INDEPENDENT[name], [0], 20_000) == (0, 1, 0, 0)


def test_a_rounded_reading_keeps_its_law():
    time = np.linspace(0, 10, 200)
    fit = fit_of(time, np.round(20 + 5 * np.exp(-time / 3), 1), budget=60_000)
    assert (fit.dependence, len(fit.task.y)) == (None, 200)
    values = sorted(each.value for each in fit.chosen.constants)
    assert values == pytest.approx([1 / 3, 5, 20], rel=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_target_of_0_and_1_raises_no_alarm_and_loses_no_rows(seed):
    fit = fit_of(*INDEPENDENT["a dose response; 0 or 1"].draw(np.random.default_rng(seed)))
    assert (fit.dependence, len(fit.task.y), len(fit.pulling.y)) == (None, 150, 0)
    assert 0.6 < fit.chosen.errors.r2 < 0.9  # The law has about 0.75.


def test_outcomes_that_go_to_and_fro_around_one_threshold_raise_no_alarm():
    assert answers(INDEPENDENT["a dose response; 0 or 1"], [12, 17, 41, 73]).alarm == 0


def test_a_formula_that_follows_a_few_runs_of_two_levels_raises_the_alarm():
    assert answers(DEPENDENT["no law; a random walk, coarsely rounded"], [34]).alarm == 1


def test_counts_raise_no_alarm_where_the_chosen_formula_strays_a_little_in_their_tail():
    assert answers(INDEPENDENT["a decay; counts"], [5]).alarm == 0


def test_stray_counts_in_an_empty_tail_are_not_far_off():
    expected = np.append(np.linspace(300, 20, 10), np.zeros(50))
    counts = np.round(expected)
    counts[[30, 41]] = 1, 3
    task = Task(S[:, None], counts, ("x",), "y")
    assert far_rows(task, expected, counts - expected, 1e-3).size == 0


def test_dependence_does_not_choose_a_formula_that_predicts_held_out_runs_worse():
    fit = fitted(DEPENDENT["no law; a random walk"].draw, 1, engine.Concise(), 20_000)
    assert fit.dependence.kind == "drift"
    assert fit.chosen.formula.used_inputs  # This walk runs steadily downhill.
    assert fit.validation.search.r2 > 0.5


def test_a_right_law_under_a_drift_is_cross_validated_apart_from_the_ends():
    y = 20 + 5 * np.exp(-S / 5) + lfilter([1], [1, -0.9], 0.05 * NOISE)
    fit = fit_of(S, y)
    validation = json.loads(as_json(fit))["cross_validation"]
    noise = 0.05 / np.sqrt(1 - 0.9**2)
    assert validation["without_ends"]["search"]["rms"] < 1.2 * noise < validation["search"]["rms"]
    assert len(cautions(fit)) == 1


def newtons_law(rng):
    m1, m2, r = 10 ** rng.uniform([20, 18, 7], [30, 26, 12], (30, 3)).T
    return np.column_stack([m1, m2, r]), 6.674e-11 * m1 * m2 / r**2, 0.1


def rydbergs_law(rng):
    n1, n2 = np.array([(n1, n1 + step) for n1 in range(1, 7) for step in range(1, 6)], float).T
    return np.column_stack([n1, n2]), 1 / (1.097e7 * (1 / n1**2 - 1 / n2**2)), 0.001


@pytest.mark.parametrize(("law", "size"), [(newtons_law, 7), (rydbergs_law, 17)])
def test_the_relative_loss_finds_a_law_that_spans_decades(law, size):
    x, y, noise = law(np.random.default_rng(0))
    measured = y * (1 + noise * NOISE[:30])
    fit = fitted(lambda _: (x, measured), 0, engine.Concise(), 100_000, "relative")
    assert (fit.dependence, fit.chosen.size <= size) == (None, True)
    assert fit.chosen.formula.predict(x) == pytest.approx(y, rel=noise, abs=0)


def test_error_bars_that_are_a_share_of_the_target_keep_a_power_law():
    x = np.geomspace(1, 1000, 60)
    y = 3 * x**2 * (1 + 0.1 * NOISE)
    task = Task(x[:, None], y, ("x",), "y", sigma=0.1 * y)
    fit = fit_table(Searches(task, engine.Concise(), Effort(20_000), 0))
    assert (fit.dependence, fit.chosen.size) == (None, 5)
    factor, exponent, _ = fit.chosen.constants
    assert factor.low < 3 < factor.high
    assert exponent.value == 2


def test_under_the_relative_loss_a_sorted_power_law_is_no_drift_and_a_random_walk_is():
    x = np.geomspace(0.2, 20, 60)
    law, walk = (
        fitted(lambda _, y=y: (x, y), 0, engine.Concise(), 10_000, "relative")
        for y in (0.7 * x**2 * (1 + 0.08 * NOISE), np.exp(0.2 * NOISE.cumsum()))
    )
    assert (law.dependence, law.chosen.size) == (None, 5)
    assert walk.dependence.kind == "drift"


@pytest.mark.parametrize("rows", [60, 3000])
def test_tight_clusters_are_found_and_scattered_rows_form_none(rows):
    rng = np.random.default_rng(0)
    specimen = np.arange(rows) % 6
    x = rng.uniform(0, 1, (6, 3))[specimen] + rng.normal(0, 0.003, (rows, 3))
    assert np.array_equal(near_equal_rows(x), specimen)
    for inputs in (1, 2, 8):
        assert near_equal_rows(rng.lognormal(size=(rows, inputs))).max() + 1 == rows


def test_too_few_distinct_inputs_to_cross_validate_are_named():
    x = np.repeat([1.0, 2, 4], 20)
    assert "only 3 distinct values of x0" in cautions(fit_of(x, 3.3 * x + 0.1 * NOISE))[0]


@pytest.mark.parametrize("slope", [0, 0.4])
def test_a_curve_through_four_specimens_is_not_trusted_whatever_other_inputs_vary(slope):
    density = np.tile([3.5, 2.1, 1.2, 1.1], 15)
    y = np.tile([9.3, 12.4, 6.8, 11.1], 15) + slope * S + 0.1 * NOISE
    assert "only 4 distinct values of x0" in " ".join(cautions(fit_of(np.c_[density, S], y)))


def test_a_plain_law_in_a_factor_of_four_levels_needs_no_caution():
    x = np.c_[np.tile([1.0, 2, 4, 8], 15), S]
    assert cautions(fit_of(x, 2.7 * x[:, 0] * S + 0.1 * NOISE)) == []


def thermometer(rng):
    return np.arange(100.0), np.round(20 + rng.normal(0, 0.15, 100).cumsum())


@pytest.mark.parametrize("draw", [DEPENDENT["no law; specimens with grades"].draw, thermometer])
def test_a_target_of_few_levels_can_raise_the_alarm(draw):
    fit = fitted(draw, 0, engine.Concise(), 15_000)
    assert len(np.unique(fit.task.y)) <= 5
    assert fit.dependence


def test_repeats_of_a_coarse_target_count_as_one_reading():
    x, grades = DEPENDENT["no law; specimens with grades"].draw(np.random.default_rng(0))
    assert distinct_readings(x, grades) == 10
    assert distinct_readings(S[:, None], np.floor(S / 5)) == 5
    assert distinct_readings(S[:, None], NOISE) == 60


def test_graded_specimens_get_no_formula_without_an_alarm():
    found = answers(DEPENDENT["no law; specimens with grades"], range(2))
    assert found.wrong_without_alarm == 0


def test_dropouts_are_named_and_the_law_is_fitted_to_the_other_rows():
    y = 8.3 * S / (2.4 + S) + 0.08 * NOISE
    y[DROPOUTS] = 0
    found = json.loads(as_json(fit_of(S, y)))
    assert (found["rows"], found["size"]) == (60, 8)
    assert [each["value"] for each in found["constants"]] == pytest.approx([8.3, 2.4, 0], rel=0.04)
    assert sorted(each["row"] for each in found["outliers"]) == DROPOUTS
    assert all(f"x0 = {S[row]:.6g} and y = 0" in found["warnings"][0] for row in DROPOUTS)
    validation = found["cross_validation"]
    lost = np.sqrt(np.square(8.3 * S / (2.4 + S))[DROPOUTS].sum() / 60)
    assert validation["search"]["rms"] == pytest.approx(lost, rel=0.05)
    assert validation["without_outliers"]["search"]["rms"] < 0.2


def test_a_narrow_peak_is_not_set_aside():
    y = 1 + 5 * np.exp(-np.square((S - 8) / 0.5)) + 0.05 * NOISE
    assert len(fit_of(S, y).task.y) == 60


def test_a_row_that_is_only_rounded_more_coarsely_is_not_far_off():
    y = np.array([float(f"{each:.4g}") for each in 0.51 * S + 0.1234567])  # Two rows pass 10.
    fit = fit_of(S, y)
    assert len(fit.set_aside.y) == len(fit.pulling.y) == 0


def test_a_long_axis_name_keeps_its_unit():
    names = [f"{what} of the sample at the outlet of the second stage" for what in ("Age", "Mass")]
    task = Task(S[:, None], 3 * S + NOISE, (f"{names[0]} (h)",), f"{names[1]} (kg)")
    fit = fit_table(Searches(task, engine.Concise(), Effort(1), 0))
    agreement = drawing.one_panel(2, fit_charts.agreement, fit)
    ends = {text.get_text()[-3:] for text in agreement.findobj(Text)}
    assert {"(h)", "kg)"} <= ends
    assert drawing.one_panel(2, fit_charts.residuals, fit).axes[0].get_xlabel().endswith("(h)")


@pytest.mark.slow
@pytest.mark.parametrize("seed", [8, 9, 12, 28])
def test_a_hyperbola_that_misses_a_part_of_a_decay_is_no_sign_of_a_drift(seed):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 10, 30))
    task = Task(x[:, None], 21 + 60 * np.exp(-0.31 * x) + 0.7 * rng.normal(size=30), ("x",), "y")
    assert fit_table(Searches(task, engine.Concise(), Effort(100_000), 0)).dependence is None


@pytest.mark.parametrize("draw", [3, 4])
def test_a_steep_law_is_not_taken_for_a_smaller_formula_and_a_drift(draw):
    """A smaller one is near it in proportion, and it has a pole just beyond the rows."""
    law = FileLaw("curie-weiss", "0.3 + 41/(T - 58)", (Range("T", 65, 250, False),), "tuning")
    fit = fitted(lambda _: noisy_rows(law, draw), 0, engine.Concise(), 100_000)
    assert has_right_form(fit.chosen.formula.expression, law)
    assert fit.dependence is None
    assert fit.chosen.may_blow_up


@pytest.mark.parametrize(
    ("y", "step"),
    [
        (2 * S + 0.01 * NOISE, 0),
        (np.round(2 * S + 0.01 * NOISE, 2), 0.01),
        (np.round(S / 3), 1),
        (np.log(np.round(S / 5) + 1), np.log(5 / 4)),
    ],
)
def test_values_that_lie_far_apart_make_no_target_coarse(y, step):
    assert level_step(y) == pytest.approx(step)


def test_an_odd_first_row_of_an_evenly_spaced_line_is_left_out():
    x = np.linspace(1, 10, 20)
    y = 2 * x + 3 + 0.1 * NOISE[:20]
    y[0] -= 1.5
    fit = fit_of(x, y, budget=60_000)
    assert (fit.chosen.size, fit.set_aside.y.tolist()) == (5, [y[0]])


@pytest.mark.parametrize("factor", [0.65, 1.35])
def test_an_odd_first_row_of_a_decay_is_left_out(factor):
    time = np.linspace(0, 10, 30)
    law = 5 * np.exp(-0.5 * time) + 0.3
    y = law + 0.03 * NOISE[:30]
    y[0] *= factor
    fit = fit_of(time, y, budget=100_000)
    assert fit.set_aside.y.tolist() == [y[0]]
    assert fit.chosen.formula.predict(time[:, None]) == pytest.approx(law, abs=0.05)


@pytest.mark.parametrize("table", WITHOUT_AN_ODD_ROW.values(), ids=WITHOUT_AN_ODD_ROW)
def test_the_highest_rows_are_not_far_off_where_the_noise_grows_with_the_target(table):
    for seed in range(20):
        x, y = table.draw(np.random.default_rng(seed))
        task = Task(x.reshape(-1, 1), y, ("x",), "y")
        law = table.law(task.x)
        assert far_rows(task, law, y - law, 1e-3).size == 0


def test_a_law_with_a_pole_goes_before_a_shorter_formula_that_fits_far_worse():
    x = np.linspace(65, 200, 30)
    fit = fit_of(x, 41 / (x - 58) * (1 + 0.08 * NOISE[:30]), budget=100_000)
    assert fit.chosen.errors.r2 > 0.98
    assert all(each.inputs["x0"] > 58 for each in fit.partings if each)


def test_a_law_with_a_pole_goes_before_a_longer_formula_that_fits_worse():
    x = np.linspace(65, 200, 20)
    y = 41 / (x - 50) + 0.08 * np.random.default_rng(0).normal(size=20)
    chosen = fit_of(x, y, budget=200_000).chosen
    assert chosen.may_blow_up
    assert chosen.formula.predict(np.array([[56.0]])) == pytest.approx(41 / 6, rel=0.1)


def test_a_vague_factor_is_no_reason_to_trade_an_exponential_for_a_power():
    x = np.linspace(0, 10, 20)
    y = np.exp(1.5 * x) * (1 + 0.1 * np.random.default_rng(3).normal(size=20))
    assert fit_of(x, y, budget=100_000).chosen.formula.predict(x[:, None]) == pytest.approx(
        y, rel=2
    )


def test_a_table_can_have_both_a_drift_and_a_row_that_is_far_off():
    time, y = DEPENDENT["a parabola; drifting noise"].draw(np.random.default_rng(0))
    y[len(y) // 2] += 20 * np.ptp(y)
    fit = fit_of(time, y)
    assert (fit.dependence.kind, fit.set_aside.y.tolist()) == ("drift", [y.max()])
    assert fit.validation.without_outliers.search.r2 > 0
