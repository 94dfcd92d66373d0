"""Recovery and size, where a law's numbers are far from 1."""

import re

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import engine
import sweep
from sweep.data.laws import srsd_laws
from sweep.data.measures import measure_expression
from sweep.data.synthetic import Synthetic
from sweep.formula import Formula, portable
from sweep.formula.notation import Text
from sweep.formula.reading import read_expression
from sweep.formula.terms import Term, combine, number
from sweep.spec import read_sweep


def measured(problem, text):
    x, y = problem.law.fresh_rows(500)
    found = portable.values(read_expression(text, len(problem.inputs)), x)
    return measure_expression(text, problem, engine.prediction_errors(found, y)[0])


def mutants(term):
    """With a summand, factor, divisor or function left out, or a number or exponent changed."""
    operation, arguments, value = term
    if operation in ("sum", "product"):
        for at in range(len(arguments)):
            yield combine(operation, arguments[:at] + arguments[at + 1 :])
    elif operation == "number":
        yield number(1.1 * value)
    elif operation == "input":
        yield combine("product", [term, Term("pow", (Term("abs", (term,)), number(0.02)))])
    else:
        yield arguments[0]
    for at, argument in enumerate(arguments):
        for mutant in mutants(argument):
            yield combine(operation, (*arguments[:at], mutant, *arguments[at + 1 :]), value)


@pytest.mark.parametrize("name", srsd_laws())
def test_a_law_is_recovered_with_its_constants_folded_and_cut_short(name):
    problem = Synthetic(name, "built in")
    folded = str(sympy.parse_expr(problem.law.formula, {"pi": sympy.Float(np.pi, 17)}).evalf(17))
    short = re.sub(r"\d+\.\d+(e[-+]?\d+)?", lambda found: f"{float(found[0]):.7g}", folded)
    for text in (problem.law.formula, folded, short):
        assert measured(problem, text).recovered, text
    nodes = sympy.preorder_traversal(sympy.parse_expr(folded))
    assert measured(problem, folded).size == len(list(nodes))


@pytest.mark.slow
@pytest.mark.parametrize("name", srsd_laws())
def test_no_mutant_of_a_law_is_recovered_if_the_rows_tell_it_apart(name):
    problem = Synthetic(name, "built in")
    law = problem.law
    x, y = law.fresh_rows(500)
    spread = np.median(abs(y - np.median(y)))
    added = f"{law.formula} + {0.01 * spread / np.median(abs(x[:, 0]) ** 3)}*x0**3"
    for text in ("0", str(y.mean()), added):
        assert not measured(problem, text).recovered, text
    for mutant in mutants(law.term):
        if measured(problem, text := Text(law.inputs).write(mutant)).recovered:
            found = portable.values(mutant, x)
            errors = found - y - np.median(found - y), found / np.median(found / y) - y
            assert min(np.median(abs(each)) for each in errors) < 1e-7 * spread, text


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("srsd-iii-4-32", "1.30921e11*x1/x0 - 0.5"),
        ("srsd-iii-4-32", "130921725188.4318*x1/x0 + 6.367399512749958e-13*x0/x1 - 0.5"),
        ("srsd-iii-4-33", "6.71215836e-47*x0**2/x1 - 5.272803167e-35*x0 + 1.380649e-23*x1"),
        ("srsd-ii-35-21", "1.224744645*x0*x1/sqrt(1 + 2.859286435e-46*x3**2/(x1*x2)**2)"),
        ("srsd-ii-35-18", "x0/(2*(1 + 13332181.8998/(1 + 1.0082397975e-19*x3/(x1*x2))**2)**2)"),
        ("srsd-ii-11-27", "8.854e-12*x0*x1*x2"),
        ("srsd-ii-11-27", "8.854e-12*x0*x1*x2*(1 + x0*x1/3)"),
        ("srsd-ii-11-28", "1 + x0*x1 + x0**2*x1**2/3"),
    ],
)
def test_a_limit_or_a_series_that_holds_to_many_digits_is_not_the_law(name, found):
    assert not measured(Synthetic(name, "built in"), found).recovered


def test_a_law_that_rounding_errors_distort_is_recovered_however_it_is_written():
    problem = Synthetic("srsd-iii-15-12", "built in")
    assert measured(problem, "4*x0*sin(x1*x2/2)**2").recovered
    assert not measured(problem, "x0*(x1*x2)**2").recovered


@given(st.integers(-45, 30), st.integers(-30, 30))
def test_recovery_is_the_same_in_any_units(of_target, of_input):
    k, unit = 10.0**of_target, 10.0**of_input
    ranges = [("s", 0.1 * unit, 100 * unit, {"log": True})]
    law = {"law": f"{2 * k}*s/({3 * unit} + s)", "ranges": ranges, "rows": 50, "noise": 0.0}
    problem = Synthetic("monod", law)
    for found, expected in {
        "0.6667*s/(1 + 0.3333*s)": True,
        "2.04*s/(3.001 + s) + 0.00002 + 1e-7*s": True,
        "2.1 - 6/(3 + s)": True,
        "2.2*s/(3 + s) + 0.1": False,
        "2*s/(3.03 + s)": False,
        "2*s/(3 + s) + 1e-8*s**3": False,
    }.items():
        text = f"{k}*({found.replace('s', f'(x0/{unit})')})"
        assert measured(problem, text).recovered is expected, found


def law(formula, *ranges):
    return Synthetic("law", {"law": formula, "ranges": ranges, "rows": 50, "noise": 0.0})


def test_a_tiny_constant_is_judged_alike_with_a_plain_range():
    problem = law("6.626e-34*f - 3.6e-19", ("f", 6e14, 3e15))
    assert measured(problem, "6.62536e-34*x0 - 3.5989e-19").recovered
    assert not measured(problem, "2.7e-26*sqrt(x0) - 3.6e-19").recovered
    assert problem.target != "f"
    table = {"name": "law", "formula": "6.626e-34*f", "ranges": {"f": [1e14, 1e15]}}
    document = {"budget": 9, "problems": [table], "algorithms": {"random": {}}}
    with pytest.raises(sweep.InputError, match="a constant would succeed"):
        read_sweep(document | {"objective": "success"})


@pytest.mark.parametrize(
    ("truth", "found"),
    [
        ("x*y", "x0*x1*exp(1e-7*x0)"),
        ("x*y", "x0*x1*x0**1e-8"),
        ("x*y", "log(exp(x0))*x1"),
        ("x + 1e-4*y", "x0 + 1e-4*x1 + 1e-5*sin(x0)"),
    ],
)
def test_what_a_fit_has_all_but_removed_does_no_harm(truth, found):
    assert measured(law(truth, ("x", 1, 5, {"log": True}), ("y", 1, 5)), found).recovered


@pytest.mark.parametrize("name", srsd_laws())
def test_a_law_is_still_the_law_as_it_is_shown(name):
    problem = Synthetic(name, "built in")
    folded = sympy.parse_expr(problem.law.formula, {"pi": sympy.Float(np.pi, 17)}).evalf(17)
    text = str(sympy.expand_mul(folded, deep=False))
    inputs = tuple(f"x{column}" for column in range(len(problem.inputs)))
    shown = Formula(text, inputs, "f", {"training": problem.law.fresh_rows(1500)}).to_text()
    assert measured(problem, shown).recovered, shown
