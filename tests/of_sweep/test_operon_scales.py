"""Operon computes in single precision, and must not lose a comparison for the data's units."""

import numpy as np
import pytest

import engine
import sweep
from sweep.formula.canonical import canonical, count_nodes
from sweep.formula.reading import read_expression
from sweep.formula.terms import evaluate
from sweep.methods.loading import load_method
from sweep.methods.outside.rescaling import Rescaling
from sweep.methods.source import Source

pytest.importorskip("pyoperon")

X = np.random.default_rng(0).uniform(1, 3, (60, 2))
Y = X[:, 0] * X[:, 1]
UNIX_TIME = 1.7e9


def fitted(x, y, **more):
    given = {"population_size": 100, "optimizer_iterations": 2, "max_length": 10} | more
    return load_method(Source("operon")).fit(given, (x, y), sweep.Budget(5000, None), 1, 0.01)


def size(formula):
    return count_nodes(canonical(read_expression(formula, 2)))


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (X, Y * 1e-10),
        (X, Y * 1e17),
        (X, Y + UNIX_TIME),
        (X, Y - UNIX_TIME),
        (X * [1e-25, 1e25], Y),
        (X * [30, 1] + [UNIX_TIME, 0], Y),
    ],
)
def test_operon_fits_data_in_any_units_and_its_formula_is_in_those(x, y):
    run = fitted(x, y)
    assert run.outcome["train_nmse"] < 1e-3
    as_stored = evaluate(read_expression(run.outcome["expression"], 2), x)
    assert as_stored == pytest.approx(run.predict(x), rel=0, abs=1e-4 * y.std())
    assert np.frombuffer(run.outcome["trace"], engine.TRACE)["train_nmse"][0] < 1


def test_a_change_of_scale_adds_no_node_to_a_formula():
    formula = "0.5 + 2.5*((1.5*x0)*sin(0.3*x1))"
    restored = Rescaling(X * [1e-9, 1e9], Y * 1e17).restored_formula(formula)
    assert restored != formula
    assert size(restored) == size(formula)


def test_ordinary_columns_are_left_exactly_as_they_are():
    x = np.column_stack([X[:, 0], 1990 + 10 * X[:, 1], 0 * Y, 0 * Y + 7])
    rescaling = Rescaling(x, Y)
    assert (rescaling.inputs(x) == x).all()
    assert rescaling.restored_formula("x0 + x1*x2 - x3") == "x0 + x1*x2 - x3"


def test_an_uncertainty_is_in_the_units_of_the_target():
    objectives = "r2", "length"
    plain = fitted(X, Y, objectives=objectives, uncertainty=(0.01,))
    huge = fitted(X, Y * 1e17, objectives=objectives, uncertainty=(1e15,))
    assert max(plain.outcome["train_nmse"], huge.outcome["train_nmse"]) < 1e-3
