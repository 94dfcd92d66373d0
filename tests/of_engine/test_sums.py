"""Sums of products: each compiled step beside a slow, obvious one."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit

import engine
from engine.algorithms.concise.conventions import follow_conventions
from engine.algorithms.concise.rewrites import can_pull_out, distribute, gather, pull_out
from engine.algorithms.concise.rows import Inputs
from engine.algorithms.concise.writing import Writer
from engine.evaluation.least_squares import fit, leave_one_out, linearise
from engine.evaluation.passes import JACOBIAN, VALUE
from engine.sums.normal_form import normalise
from engine.sums.objects import as_objects
from engine.sums.parts import ROOM, Kind, NumberRole, blank_formulas, copy_of

import obvious
import sums
from sums import X, built, value

formulas = st.integers(0, 2**32).map(sums.random_formula)


def normal(formula):
    copy = copy_of(formula)
    return copy if normalise(copy, blank_formulas()) else None


@given(formulas)
def test_values_and_derivatives_equal_numpys_and_finite_differences(formula):
    weights = np.linspace(1, 2, len(X))
    fitter = sums.fitter(X, X[:, 0], weights)
    linearise(fitter, formula)
    assert fitter.tape[0, VALUE, : len(X)] == pytest.approx(value(formula, X), rel=1e-11)
    for at, column in sums.jacobian(formula, X).items():
        found = fitter.tape[at, JACOBIAN, : len(X)]
        assert found == pytest.approx(weights * column, rel=1e-4, abs=1e-6)


def test_the_normal_form_and_each_rewrite_keep_the_value():
    made = dict.fromkeys(["shorter", distribute, gather, pull_out], 0)
    for seed in range(400):
        raw = sums.random_formula(seed)
        if (formula := normal(raw)) is None:
            continue
        assert np.abs(value(formula, X)) == pytest.approx(np.abs(value(raw, X)), rel=1e-9)
        made["shorter"] += formula[0].length < raw[0].length
        for part in (each for each in as_objects(formula)[1:] if each.kind != Kind.TERM):
            applies = {
                distribute: part.kind == Kind.BRACKET and part.number == 1,
                gather: part.role == NumberRole.FIXED,
                pull_out: can_pull_out(formula, part.at),
            }
            for rewrite in filter(applies.get, applies):
                out = copy_of(formula)
                rewrite(out, formula, part.at)
                if (out := normal(out)) is not None:
                    assert value(out, X) == pytest.approx(value(formula, X), rel=1e-9)
                    made[rewrite] += 1
    assert min(made.values()) >= 5, made


def test_a_structure_has_one_hash_whatever_its_order_and_its_coefficients():
    wave = Kind.SIN, 1, (2, (0, 1)), (1,)
    first = normal(built((1, (0, 1), (1, 2)), (3, wave)))
    second = normal(built((5, (Kind.SIN, 1, (7,), (4, (0, 1)))), (2, (1, 1), (0, 1), (1, 1))))
    other = normal(built((1, (0, 2), (1, 1)), (3, wave)))
    assert first[0].structure == second[0].structure != other[0].structure


def test_two_decays_with_unlike_rates_stay_two_terms():
    decays = [(1, (Kind.EXP, 1, (rate, (0, 1)))) for rate in (-1, -2, -1)]
    assert normal(built(*decays))[0].children == 2


@given(formulas, st.sampled_from([tuple(engine.FUNCTIONS), ("+", "*", "/", "**")]))
def test_conventions_and_the_written_tree_keep_the_value(formula, functions):
    formula = copy_of(formula if normal(formula) is None else normal(formula))
    wanted = value(formula, X)
    follow_conventions(formula, 0.01, functions)
    assert value(formula, X) == pytest.approx(wanted, rel=1e-9)
    if not any(part.number < 0 and part.parent.number == 0.7 for part in as_objects(formula)):
        text = engine.to_text(Writer(Inputs.of(X), functions).tree(formula))
        assert obvious.output(text, X) == pytest.approx(wanted, rel=1e-9)
        assert "-" in functions or " - " not in text


@pytest.mark.slow
@pytest.mark.parametrize("block", [256, 16])
def test_constants_and_their_variances_are_scipys(block):
    rng = np.random.default_rng(1)
    x, sigma = rng.uniform(0.2, 5, (70, 1)), rng.uniform(0.01, 0.05, 70)

    def model(x, a, k, c, power):
        return a * np.exp(k * x[:, 0]) + c * x[:, 0] ** power

    y = model(x, 3, -1.2, 0.4, 0.8) + sigma * rng.normal(size=70)
    wanted, covariance = curve_fit(model, x, y, [3, -1, 1, 1], sigma, absolute_sigma=True)
    formula = built((1, (Kind.EXP, 1, (-0.5, (0, 1)))), (1, (0, 0.6)))
    fitter, variances = sums.fitter(x, y, 1 / sigma, block=block), np.zeros(ROOM)
    error = fit(fitter, formula, 50, 1e-12, math.inf)
    leave_one_out(fitter, formula, variances)
    fitted = list(sums.jacobian(formula, x))
    assert formula["number"][fitted] == pytest.approx(wanted, rel=1e-5)
    assert variances[fitted] == pytest.approx(np.diag(covariance), rel=1e-3)
    assert error == pytest.approx(np.sum(((model(x, *wanted) - y) / sigma) ** 2))


def test_the_leave_one_out_error_equals_leaving_each_row_out():
    y = np.sin(3 * X[:, 0]) + X[:, 1]
    design = np.column_stack([np.ones(len(X)), X[:, 0] ** 2, X[:, 1]])
    wanted = 0
    for row in range(len(X)):
        others = np.arange(len(X)) != row
        wanted += (design[row] @ np.linalg.lstsq(design[others], y[others])[0] - y[row]) ** 2
    formula, fitter = built((1,), (1, (0, 2)), (1, (1, 1))), sums.fitter(X, y, block=8)
    fit(fitter, formula, 5, 1e-12, math.inf)
    assert leave_one_out(fitter, formula, np.zeros(ROOM)) == pytest.approx(wanted)


def test_a_power_of_a_tiny_input_is_fitted_in_a_few_steps():
    x = 1e-19 * X
    formula = built((1e21, (0, 1.1)))  # Of about the right size, as a scan leaves it.
    assert fit(sums.fitter(x, 2e30 * x[:, 0] ** 1.6), formula, 25, 1e-9, math.inf) < 1e-20
    assert formula["number"][1:3] == pytest.approx([2e30, 1.6])


def test_values_cost_one_evaluation_and_derivatives_two():
    fitter, formula = sums.fitter(X, X[:, 0]), built((2, (0, 1)))
    fit(fitter, formula, 0, 0.0, math.inf)
    assert fitter.tally.evaluations == 1
    fit(fitter, formula, 1, 0.0, math.inf)
    assert fitter.tally.evaluations == 1 + (1 + 2 + 1)
