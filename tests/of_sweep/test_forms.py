"""Reading forms, their slopes, and fitting them without starting values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit

import engine
from engine.guessing import as_sum_of_products
from engine.linearising import linearised
from sweep import InputError
from sweep.fitting.sharing import fitted_form
from sweep.forms.descent import Sample, refitted
from sweep.forms.model import Model
from sweep.forms.reading import read_definitions, read_form
from sweep.forms.starts import best_fit
from sweep.formula.functions import FUNCTIONS

import obvious


def sample_of(x, y, experiments=None):
    experiments = np.zeros(len(y), np.int64) if experiments is None else experiments
    return Sample(x.reshape(len(y), -1), y, np.ones(len(y)), experiments)


def model_of(text, *values, inputs=("x",)):
    return Model(read_form(text, inputs), np.array([values], float))


def values_of(model, x):
    return model.predict(x.reshape(len(x), -1), np.zeros(len(x), np.int64))


@pytest.mark.parametrize(
    ("typed", "text", "constants"),
    [
        ("y = top/(1 + exp[b - rate*t])", "top/(1 + exp(b - rate*t))", ("top", "b", "rate")),
        ("A*e^(-E/t) + e", "A*exp(-E/t) + `e`", ("A", "E", "e")),
        ("N0·exp(−lambda×t)", "N0*exp(-`lambda`*t)", ("N0", "lambda")),
        ("a*`speed (m/s)`² + 1e-3*sin(2*π*t)", "a*`speed (m/s)`**2 + 0.001*sin(2*pi*t)", ("a",)),
        ("a*exp(-t/T)", "a*exp(-t/T)", ("a", "T")),
        ("f(t, `speed (m/s)`) + ln(k*t)", "f(t, `speed (m/s)`) + log(k*t)", ("k",)),
    ],
)
def test_a_form_is_read_as_people_type_it(typed, text, constants):
    form = read_form(typed, ["t", "speed (m/s)"])
    assert (form.text(), form.constants) == (text, constants)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("a*x + b", r"names no input. The inputs are typed as t and `speed \(m/s\)`"),
        ("a*T*`speed (m/s)`", "the table has 't'"),
        ("a*`speed`", "is no input"),
        ("a*epx(t)", "Did you mean 'exp'"),
        ("t(1 + a)", r"write t\*\(\.\.\.\)"),
        ("2t", "is not a formula"),
        ("a*exp", "needs its brackets"),
        ("f(t) + f(2*t)", "only once"),
        ("t*f(a)", "must hold an input"),
        ("f(g(t))", "no other unknown"),
        ("a*t + rig", "is a column, but no input"),
        ("__import__('os').getpid()", "cannot hold"),
        ("+".join(f"k{i}*t" for i in range(51)), "up to 50 constants"),
    ],
)
def test_a_slip_in_a_form_is_named(typed, cause):
    with pytest.raises(InputError, match=cause):
        read_form(typed, ["t", "speed (m/s)"], other_columns=["rig"])


def test_a_definition_may_use_an_earlier_one():
    defined = read_definitions(["soft(u) = log(1 + exp(u))", "ramp(u, w) = w*soft(u/w)"])
    form = read_form("ramp(x - a, 2)", ["x"], defined)
    x = np.linspace(-3, 3, 7)
    assert form.text() == "ramp(x - a, 2)"
    assert values_of(Model(form, np.ones((1, 1))), x) == pytest.approx(
        2 * np.logaddexp(0, (x - 1) / 2)
    )


@pytest.mark.parametrize(
    ("definitions", "cause"),
    [
        (["log(1 + exp(u))"], "is no definition"),
        (["exp(u) = u"], "already"),
        (["g(u) = k*u"], "holds 'k'"),
        (["g(u) = g(u)"], "holds 'g'"),
        (["g(u, v) = u"], "each of its arguments"),
        (["g(u) = u*u*u*u*u*u*u", "h(u) = g(g(g(g(g(g(g(u)))))))"], "over 2,000 nodes"),
    ],
)
def test_a_slip_in_a_definition_is_named(definitions, cause):
    with pytest.raises(InputError, match=cause):
        read_definitions(definitions)


@pytest.mark.parametrize("function", [*FUNCTIONS, "pow"])
def test_every_functions_slopes_are_those_of_its_values(function):
    has_two = function == "pow" or FUNCTIONS[function].arity == 2
    model = model_of(f"a/{function}(b*x{', c' * has_two})**2 - c", 1.3, 0.9, 0.52)
    model = model_of("a*floor(b*x) - c", 1.3, 0.9, 0.52) if function == "floor" else model
    x = np.linspace(0.1, 0.9, 9)
    jacobian = model.linearised(x[:, None], np.zeros(9, np.int64)).jacobian
    for column, step in enumerate(1e-6 * np.eye(3)):
        above, below = (values_of(Model(model.form, model.values + s), x) for s in (step, -step))
        assert jacobian[:, column] == pytest.approx((above - below) / 2e-6, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize(
    ("text", "values", "ends"),
    [
        ("a*exp(-E/(1.38e-23*x))", (2.5e12, 1.1e-19), (300, 400)),
        ("top/(1 + exp(-rate*(x - middle)))", (310, 0.03, 1960), (1800, 2020)),
        ("a*exp(-k*x) + b*exp(-m*x)", (2.1, 0.15, 6.2, 1.3), (0, 20)),
        (
            "a*exp(-((x - m)/w)**2) + b*exp(-((x - n)/v)**2)",
            (2, 1520, 12, 1, 1610, 7),
            (1400, 1800),
        ),
        ("a*sin(w*x) + b*cos(w*x)", (1.2, 7.3, -0.8), (0, 10)),
        ("a*sin(2*pi*x/period + phase) + b", (3, 4.3, 1, 2), (0, 20)),
        ("(a + b*x)/(1 + c*x + d*x**2)", (1, 0.2, 0.01, 3e-4), (0, 500)),
        ("a*(edge - x)**n", (3.1, 4.4, 0.33), (1, 4.3)),
    ],
)
def test_without_starting_values_it_ends_where_scipy_does_from_the_truth(text, values, ends):
    """That includes the signs of widths, the order of like parts, and the slowest alias."""
    truth = model_of(text, *values)
    x = np.linspace(*ends, 100)
    y = values_of(truth, x)
    y += 0.01 * y.std() * np.random.default_rng(0).normal(size=len(x))

    def curve(x, *shares):
        return values_of(Model(truth.form, truth.values * shares), x)

    shares, _ = curve_fit(curve, x, y, np.ones(len(values)), xtol=1e-14, ftol=1e-14)
    found, _ = best_fit(truth.form, sample_of(x, y), seed=0)
    model, _ = refitted(Model(truth.form, found[None]), sample_of(x, y), is_final=True)
    assert model.values == pytest.approx(truth.values * shares, rel=1e-4, abs=0)


def test_constants_are_seldom_called_different_unless_they_are():
    form = read_form("a*x + b", ["x"])
    rng = np.random.default_rng(0)
    x, runs = np.tile(np.linspace(0, 5, 8), 3), np.repeat(np.arange(3), 8)
    found = [
        fitted_form(form, sample_of(x, (2 + runs) * x + rng.normal(1, 0.3, 24), runs), 3, 0)[0]
        for _ in range(150)
    ]
    assert all(0 in model.differing for model in found)
    assert sum(1 in model.differing for model in found) <= 5


@pytest.mark.slow
@pytest.mark.parametrize(
    "sizes", [lambda y, runs: 0.05 * y, lambda y, runs: 0.02 * 10.0 ** (runs == 0)]
)
def test_uneven_noise_does_not_make_equal_experiments_differ(sizes):
    form = read_form("a*exp(-k*x)", ["x"])
    rng = np.random.default_rng(0)
    x, runs = np.tile(np.linspace(0, 10, 15), 4), np.repeat(np.arange(4), 15)
    y = 10 * np.exp(-0.5 * x)
    draws = (y + rng.normal(0, sizes(y, runs)) for _ in range(25))
    assert (
        sum(bool(fitted_form(form, sample_of(x, e, runs), 4, 0)[0].differing) for e in draws) <= 3
    )


def test_experiments_with_their_peaks_far_apart_share_a_width():
    form = read_form("h*exp(-((x - at)/width)**2)", ["x"])
    x, runs = np.tile(np.linspace(0, 100, 60), 3), np.repeat(np.arange(3), 60)
    y = (2 + runs) * np.exp(-(((x - 15 - 35 * runs) / 4) ** 2))
    y += np.random.default_rng(0).normal(0, 0.02, len(y))
    model, _ = fitted_form(form, sample_of(x, y, runs), 3, 0)
    assert model.differing == {0, 1}
    assert model.values == pytest.approx(np.array([[2, 15, 4], [3, 50, 4], [4, 85, 4]]), rel=0.02)


_POSITIVE = st.recursive(
    st.sampled_from(["x0", "x1", "1.5*x0", "(0.7 + x1)"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("({} + {})", "{}*{}", "div({}, {})", "sqrt({})", "({})**1.3", "({})**(-2)"),
                *("exp(-1*tanh({}))", "max({}, 2*{})", "(2 - sin({}))", "({})**atan({})"),
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)


@given(_POSITIVE)
def test_a_guess_keeps_its_values_as_a_sum_of_products(text):
    x = np.random.default_rng(0).uniform(0.5, 2, (8, 2))
    formula = as_sum_of_products(engine.from_text(text))
    if formula is None:  # The normal form has no place for a function of a plain number.
        assert "div" in text or "max" in text or "**" in text
    else:
        assert linearised(formula, x).values == pytest.approx(obvious.output(text, x))
