"""What a user knows: a form, guesses, functions, experiments, and the kind of noise."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit, minimize
from scipy.stats import linregress
from sklearn.model_selection import cross_val_score

from sweep import InputError, SymbolicRegressor
from sweep.data.labels import Labels
from sweep.fitting import Task, searching
from sweep.fitting.validation import draw_folds

import obvious
from fits import as_json, printed, said, saved

RNG = np.random.default_rng(0)
T = RNG.uniform(0.2, 10, 60)
U = RNG.uniform(1, 4, 60)
NOISE = RNG.normal(size=60)
RUNS = np.arange(60) % 3
NAMES = np.array(["none", "low dose", "=high"])[RUNS]


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(searching, "DEFAULT_BUDGET", 150_000)


def by_name(found):
    return {each["name"]: each for each in found["constants"]}


def test_a_form_has_scipys_constants_and_errors_under_the_users_names(tmp_path):
    """Also with uneven noise and a row that is far off, where the intervals are wider."""

    def curve(t, top, b, rate):
        return top / (1 + np.exp(b + rate * t))

    y = curve(T, 72, 2.6, -0.7) * (1 + 0.03 * NOISE) + 30 * (T.max() == T)
    values, covariance = curve_fit(curve, T, y, (72, 2.6, -0.7), xtol=1e-14, ftol=1e-14)
    file = saved(tmp_path, y=y, t=T, gaps=[""] * 59 + ["1"])
    found = as_json(file, "--form", "y = top/(1 + exp(b + rate*t))")
    constants = by_name(found)
    assert (list(constants), found["rows"], found["outliers"]) == (["top", "b", "rate"], 60, [])
    assert [each["value"] for each in constants.values()] == pytest.approx(values, rel=1e-5)
    errors = [each["standard_error"] for each in constants.values()]
    assert errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)
    assert constants["top"]["high"] - constants["top"]["low"] > 5 * errors[0]
    assert obvious.output(found["expression"], T[:, None]) == pytest.approx(curve(T, *values), 1e-5)
    assert "is far off" in found["warnings"][0]


def test_constants_that_only_act_together_are_called_undetermined(tmp_path):
    found = as_json(saved(tmp_path, t=T, y=6 * T + 1 + NOISE), "--form", "a*b*t + c")
    assert [each["standard_error"] is None for each in found["constants"]] == [True, True, False]
    assert "do not determine a and b" in found["warnings"][0]


@pytest.mark.slow
def test_the_search_fills_in_an_unknown_function_alone(tmp_path):
    kelvin = 280 + 40 * U
    file = saved(tmp_path, c=T, T=kelvin, rate=4e6 * T / (1.3 + T) * np.exp(-5200 / kelvin))
    found = as_json(file, "--form", "A*f(c)*exp(-E/T)", "--budget", 400_000)
    assert found["form"] == "A*c/(c1 + c)*exp(-E/T)"
    assert [each["value"] for each in found["constants"]] == pytest.approx([4e6, 5200, 1.3])


@pytest.mark.slow
def test_a_defined_function_is_searched_with_and_keeps_its_name(tmp_path):
    file = saved(tmp_path, t=T, y=1.5 * np.logaddexp(0, 2.2 * T - 9) + 0.01 * NOISE)
    found = as_json(file, "--define", "softplus(u) = log(1 + exp(u))")
    assert "softplus(" in found["form"]
    assert [abs(each["value"]) for each in found["constants"]] == pytest.approx([1.5, 2.2, 9], 0.02)


def test_a_search_goes_on_from_a_guess_and_from_an_earlier_fit(tmp_path):
    y = np.sin(1.7 * T * U) / (1 + 0.3 * T**2) + np.exp(-0.4 * U * np.sqrt(T))
    file, guess = saved(tmp_path, t=T, u=U, y=y), "sin(1.7*t*u)/(1 + 0.2*t^2) + exp(-u*sqrt(t)/2)"
    assert as_json(file, "--budget", 100)["nmse"] > 1e-3
    first = as_json(file, "--budget", 100, "--guess", guess)
    assert first["nmse"] < 1e-20
    as_given = np.sin(1.7 * T * U) / (1 + 0.2 * T**2) + np.exp(-U * np.sqrt(T) / 2)
    assert first["guesses"][0]["rms"] == pytest.approx(np.sqrt(np.mean((as_given - y) ** 2)))
    assert first["cross_validation"]["search"]["nmse"] > 1e-3  # The folds must not profit.

    (tmp_path / "fit.json").write_text(json.dumps(first))
    reordered = saved(tmp_path, "other.csv", u=U, t=T, y=y)
    assert as_json(reordered, "--budget", 100, "--guess", tmp_path / "fit.json")["nmse"] < 1e-20


@pytest.mark.slow
def test_experiments_get_one_form_and_a_table_of_what_differs(tmp_path):
    file = saved(tmp_path, t=T, y=(3 + 2 * RUNS) * np.exp(-0.37 * T) + 0.02 * NOISE, dose=NAMES)
    found = as_json(file, "--per", "dose")
    assert found["form"] == "c1*exp(-c2*t)"
    assert found["per"] == {
        "column": "dose",
        "experiments": ["none", "low dose", "=high"],
        "shared": ["c2"],
        "differing": {"c1": pytest.approx([3, 5, 7], rel=0.02)},
    }
    text = said(file, "--per", "dose", "--form", "height*exp(-rate*t)")
    assert "share rate, and differ in height" in text
    assert "low dose 5.0" in text or "low dose 4.9" in text


def test_a_poor_fit_suggests_the_text_column_that_was_left_out(tmp_path):
    columns = {"the dose": NAMES, "note": [f"row {n}" for n in range(60)], "t": T}
    poor = said(saved(tmp_path, **columns, y=(RUNS - 0.7) * T + 0.1 * NOISE), "--budget", 5000)
    assert "try --per 'the dose'." in poor
    assert "--per" not in said(saved(tmp_path, **columns, y=T + 0.1 * NOISE), "--budget", 5000)


def test_rows_with_one_label_stay_in_one_fold():
    labels = Labels.of("day", np.arange(60) % 7)
    folds = draw_folds(Task(T[:, None], NOISE, ("t",), "y", folds_by=labels), 0)
    assert sorted(len(set(labels.codes[fold])) for fold in folds) == [1] * 7


def test_the_poisson_loss_gives_the_likeliest_constants(tmp_path):
    counts = np.random.default_rng(1).poisson(300 * np.exp(-0.7 * T))
    assert (counts == 0).any()

    def misfit(values):
        logs = values[0] - values[1] * T
        return np.sum(np.exp(logs) - counts * logs)

    log_start, rate = minimize(misfit, [5.7, 0.7], method="Nelder-Mead", tol=1e-10).x
    design = np.column_stack([np.ones(60), -T])
    information = design.T * np.exp(log_start - rate * T) @ design
    file = saved(tmp_path, t=T, n=counts)
    given = by_name(as_json(file, "--loss", "poisson", "--form", "a*exp(-k*t)"))
    assert [given[name]["value"] for name in "ak"] == pytest.approx([np.exp(log_start), rate], 1e-4)
    least = np.sqrt(np.linalg.inv(information)[1, 1])
    assert 0.999 * least < given["k"]["standard_error"] < 1.2 * least
    searched = as_json(file, "--loss", "poisson")["expression"]
    assert obvious.output(searched, T[:, None]) == pytest.approx(np.exp(log_start - rate * T), 1e-3)


def test_the_robust_loss_follows_most_rows_where_a_quarter_are_off(tmp_path):
    y = 2.3 * T + 14 + 0.1 * NOISE
    y[::4] += 10 * U[::4]
    found = as_json(saved(tmp_path, t=T, y=y), "--loss", "robust")
    clean = linregress(T[np.arange(60) % 4 > 0], y[np.arange(60) % 4 > 0])
    wanted = (clean.slope, clean.stderr), (clean.intercept, clean.intercept_stderr)
    for constant, (value, error) in zip(found["constants"], wanted, strict=True):
        assert constant["value"] == pytest.approx(value, abs=error)
        assert constant["standard_error"] == pytest.approx(error, rel=0.3)
    assert (found["outliers"], found["warnings"]) == ([], [])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--form", "a*y"], "which is the target"),
        (["--form", "t = a*u", "--target", "y"], "but the target is 'y'"),
        (["--form", "Mass = a*t"], "no column 'Mass'"),
        (["--form", "log(y) = a*t"], "no column 'log"),
        (["--form", "a*t + b*U"], "the table has 'u'"),
        (["--pick", "best"], "cannot be picked"),
        (["--form", "a*log(-t)"], "defined on all rows"),
        (["--guess", "f(t)"], "Give it as the form"),
        (["--guess", "missing.json"], "there is no file"),
        (["--per", "t"], "too few rows for each"),
        (["--per", "y", "--target", "y"], "cannot group the rows"),
        (["--per", "same"], "one value in all rows"),
        (["--per", "dose", "--folds-by", "dose"], "would hold out all rows"),
        (["--loss", "poisson"], "is for counts"),
        (["--budget", "0"], "budget must be from 1"),
    ],
)
def test_a_mistake_in_what_is_known_is_named(tmp_path, options, cause):
    file = saved(tmp_path, dose=NAMES, same=["a"] * 60, t=T, u=U, y=NOISE)
    with pytest.raises(InputError, match=cause):
        printed(file, *options)


def test_the_regressor_takes_a_form_and_a_column_of_experiments():
    frame = pd.DataFrame({"dose": NAMES, "t": T})
    y = (3 + 2 * RUNS) * np.exp(-0.37 * T) + 0.02 * NOISE
    model = SymbolicRegressor(form="a*exp(-k*t)", per="dose")
    assert min(cross_val_score(model, frame, y, cv=3)) > 0.999
    model.fit(frame, y, groups=np.arange(60) // 10)
    assert [(each.name, each.experiment) for each in model.constants_][2:] == [
        ("a", "=high"),
        ("k", None),
    ]
    assert model.validation_.folds == 6
    low, high = model.predict_interval(frame).T
    assert np.mean((low < y) & (y < high)) > 0.9
    with pytest.raises(InputError, match="no constants for dose 'other'"):
        model.predict(frame.assign(dose="other"))
    assert frame["dose"].tolist() == NAMES.tolist()


def test_a_form_that_needs_an_origin_says_which_and_then_fits(tmp_path):
    days = np.datetime64("2020-03-01") + np.arange(30)
    file = saved(tmp_path, day=days, n=10 * np.exp(0.2 * np.arange(30)) + NOISE[:30])
    with pytest.raises(InputError, match=r"write \(day - '2020-03-01'\) in place of day"):
        printed(file, "--form", "A*exp(k*day)")
    found = as_json(file, "--form", "A*exp(k*(day - '2020-03-01'))")
    assert [each["value"] for each in found["constants"]] == pytest.approx([10, 0.2], rel=0.01)


def test_a_cubic_in_years_is_fitted_as_well_as_one_in_their_difference(tmp_path):
    y = 0.1 * (T - 5) ** 3 - T + 0.1 * NOISE
    found = as_json(saved(tmp_path, x=2010 + T, y=y), "--form", "a*x^3 + b*x^2 + c*x + d")
    assert found["rms"] == pytest.approx(np.std(y - np.polyval(np.polyfit(T, y, 3), T)), rel=1e-4)


def test_a_dose_of_zero_in_a_divisor_leaves_the_errors_as_they_are(tmp_path):
    dose = np.repeat([0, 0.01, 0.1, 1, 10, 100], 10)
    file = saved(tmp_path, x=dose, y=5 + 95 * dose**1.2 / (1 + dose**1.2) + NOISE)
    forms = "lo + top/(1 + (ec/x)^h)", "lo + top*x^h/(ec^h + x^h)"
    one, other = (by_name(as_json(file, "--form", form)) for form in forms)
    for name, constant in one.items():
        assert constant["standard_error"] == pytest.approx(other[name]["standard_error"], 1e-4)


def test_an_offset_near_1_stays_a_constant_across_experiments(tmp_path):
    file = saved(tmp_path, g=NAMES, t=T, y=(2.3 + RUNS) * T + 1.02 + 0.1 * NOISE)
    assert as_json(file, "--per", "g", "--budget", 30_000)["form"] == "c1*t + c2"


def test_counts_get_no_negative_mean(tmp_path):
    file = saved(tmp_path, t=T, n=np.random.default_rng(0).poisson(30 * np.exp(-0.5 * T)))
    found = as_json(file, "--loss", "poisson", "--form", "a*t + b")
    assert obvious.output(found["expression"], T[:, None]).min() > -0.05


@pytest.mark.slow
def test_a_given_scale_takes_the_difference_between_experiments_and_stays_positive(tmp_path):
    file = saved(tmp_path, g=NAMES, t=T, y=(5 + 3 * RUNS) * np.exp(-0.4 * T) + 0.02 * NOISE)
    found = as_json(file, "--per", "g", "--form", "A*f(t)", "--budget", 60_000)
    assert found["form"] == "A*exp(-c1*t)"
    assert found["per"]["differing"] == {"A": pytest.approx([5, 8, 11], rel=0.02)}


def test_a_noisy_experiment_has_wider_errors_than_a_quiet_one(tmp_path):
    y = (2 + RUNS) * T + np.where(RUNS == 2, 0.5, 0.02) * NOISE
    quiet, _, noisy = as_json(saved(tmp_path, g=NAMES, t=T, y=y), "--per", "g", "--form", "a*t")[
        "constants"
    ]
    assert noisy["standard_error"] > 10 * quiet["standard_error"]


def test_a_left_side_with_arguments_names_the_target(tmp_path):
    file = saved(tmp_path, t=T, y=2 * T, z=NOISE)
    assert as_json(file, "--form", "y(t) = a*t")["target"] == "y"


@pytest.mark.parametrize("options", [["--guess", "21 + 60*exp(-0.3*t)"], ["--form", "a + f(t)"]])
def test_no_guess_or_form_brings_in_a_function_that_was_left_out(tmp_path, options):
    file = saved(tmp_path, t=T, y=21 + 60 * np.exp(-0.3 * T) + 0.1 * NOISE)
    found = as_json(file, "--functions", "+ - * /", "--budget", 30_000, *options)
    for each in (*found["front"], *found["rivals"]):
        assert not re.search(r"exp|\*\*\(?-?\d+\.\d*[1-9]", each["expression"])


def test_an_exponential_of_a_date_has_its_size(tmp_path):
    file = saved(
        tmp_path, day=np.datetime64("2024-03-01") + np.arange(30), y=np.exp(np.arange(30) / 9)
    )
    assert as_json(file, "--form", "exp(k*(day - '2024-03-01'))")["size"] > 4
