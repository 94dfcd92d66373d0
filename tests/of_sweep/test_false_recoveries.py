"""A formula that is not the law is not recovered, whatever the sizes of its numbers and inputs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from sweep.data.measures import measure_expression
from sweep.data.synthetic import Synthetic
from sweep.formula import portable
from sweep.formula.reading import read_expression

CRYSTAL = "32768*(1 - 3.4e-8*(T-25)**2)"
LORENTZ = "1/sqrt(1 - 1.1e-17*v**2)"


def problem_of(law, **ranges):
    ends = [(name, float(low), float(high)) for name, (low, high) in ranges.items()]
    return Synthetic("law", {"law": law, "ranges": ends, "rows": 100, "noise": 0.0})


def is_recovered(problem, expression):
    rows = problem.sample(False, 0)
    predicted = portable.values(read_expression(expression, len(problem.inputs)), rows.test_x)
    nmse, _ = engine.prediction_errors(predicted, rows.test_y)
    assert nmse < 0.5, "so that it is not R² that decides"
    return measure_expression(expression, problem, nmse).recovered


def best_line(problem):
    rows = problem.sample(False, 0)
    slope, intercept = np.polyfit(rows.train_x[:, 0], rows.train_y, 1)
    return f"{slope}*x0 + {intercept}"


@pytest.mark.parametrize(
    ("law", "ranges", "exact"),
    [
        (CRYSTAL, {"T": (25, 30)}, "32767.30368 + 0.0557056*x0 - 0.001114112*x0**2"),
        (LORENTZ, {"v": (1e4, 3e5)}, "(1 - 1.1e-17*x0*x0)**-0.5"),
    ],
)
def test_a_law_that_varies_little_is_recovered_by_itself_and_not_by_a_line(law, ranges, exact):
    problem = problem_of(law, **ranges)
    assert is_recovered(problem, exact)
    assert not is_recovered(problem, best_line(problem))


@pytest.mark.parametrize(
    ("law", "ranges", "series"),
    [
        (LORENTZ, {"v": (1e4, 3e5)}, "1 + 5.5e-18*x0**2"),
        ("sin(x)", {"x": (0.1, 0.3)}, "x0 - x0**3/6 + x0**5/120 - x0**7/5040 + x0**9/362880"),
    ],
)
def test_an_approximation_is_not_the_law_however_near_it_comes(law, ranges, series):
    assert not is_recovered(problem_of(law, **ranges), series)


@pytest.mark.parametrize(
    ("law", "found"),
    [
        ("tanh(x*y)", "div(exp(2*x0*x1) - 1, exp(2*x0*x1) + 1)"),
        ("2*x/(3 + x)", f"{2 / 3}*div(x0, 1 + {1 / 3}*x0)"),
        ("(1 + x/y)/sqrt(1 - x**2/y**2)/3", "sqrt(div(x1 + x0, 9*x1 - 9*x0))"),
        ("2e-9*exp(-0.7*x)*y", "2.1e-9*exp(-0.70000003*x0)*x1"),
    ],
)
def test_the_law_in_another_form_or_with_fitted_last_digits_is_recovered(law, found):
    assert is_recovered(problem_of(law, x=(1, 2), y=(3, 5)), found)


@settings(max_examples=25)
@given(st.integers(0, 11), st.integers(-12, 3))
def test_no_offset_and_no_unit_makes_a_line_a_parabola(offset, unit):
    problem = problem_of(f"1e{unit}*(1e{offset} + x**2)", x=(1, 5))
    assert is_recovered(problem, f"1e{unit}*x0*x0 + 1e{unit + offset}")
    assert not is_recovered(problem, best_line(problem))


@pytest.mark.parametrize(
    ("law", "y", "found", "expected"),
    [
        ("x", (100, 500), "x0 + 0.000007*x1**2 - 0.7", False),
        ("x", (1, 50), "x0 + 0.000007*x1**2", False),
        ("x", (1, 5), "x0 + 0.000007*x1**2", True),
        ("x", (100, 500), "x0*exp(0.0004*x1)", False),
        ("x + 0.001*y**2", (10, 50), "x0 + 0.0014*x1**2", False),
        ("x + 0.001*y**2", (10, 50), "x0 + 0.001002*x1**2", True),
        ("x + exp(1.0004*y) - exp(y)", (1, 6), "x0", False),
    ],
)
def test_rounding_counts_only_where_its_effect_is_small(law, y, found, expected):
    assert is_recovered(problem_of(law, x=(1, 5), y=y), found) is expected


def test_a_pole_within_the_ranges_hides_no_term():
    problem = problem_of("1/x**2", x=(-1, 1), y=(0, 50))
    assert is_recovered(problem, "div(1.0002, x0*x0)")
    assert not is_recovered(problem, "div(1, x0*x0) + 0.0004*x1**2")
