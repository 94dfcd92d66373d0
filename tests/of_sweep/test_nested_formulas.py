"""The work on a formula grows with its length. Work that doubled at each level would never end."""

import numpy as np
import pytest
import sympy

from sweep.data.synthetic import Synthetic
from sweep.formula import Formula
from sweep.formula.reading import read_law
from sweep.formula.terms import evaluate, size

X = np.random.default_rng(0).uniform(0.5, 0.9, (20, 2))


def nested(level, depth):
    text = "x0"
    for _ in range(depth):
        text = level.format(text)
    return text


def test_nested_cotangents_are_read_in_a_size_that_grows_with_their_length():
    assert size(read_law(nested("cot({})", 8), ["x0"])) < 100
    law = {"law": nested("cot({})", 140), "ranges": [("x0", 0.5, 1.5)], "rows": 10, "noise": 0.0}
    problem = Synthetic("deep", law)
    assert size(problem.law.term) < 600
    assert problem.truth.is_equal_to(problem.law.term)
    assert len(problem.origin) == 16


def test_a_cotangent_has_its_value_whatever_the_size_of_its_argument():
    for count in (1, 60):
        term = read_law(f"cot({' + '.join(['x0'] * count)})", ["x0"])
        assert evaluate(term, X) == pytest.approx(1 / np.tan(count * X[:, 0]))


@pytest.mark.parametrize(
    "level", ["cbrt({})", "tanh({})", "sinh({})/2", "max(x1, {}/2 + x0)", "abs(x1 - {})", "log({})"]
)
def test_a_deep_formula_is_written_in_every_notation(level):
    expression = nested(level, 24)
    formula = Formula(expression, ("a", "b"), "y", {"training": (X, X[:, 0])})
    for written in (formula.to_text(), formula.to_latex_display(), formula.to_mathml()):
        assert len(written) < 30 * len(expression)
    function = sympy.lambdify(sympy.symbols("a b"), formula.to_sympy(), docstring_limit=0)
    assert function(*X[0]) == pytest.approx(formula.predict(X)[0])
