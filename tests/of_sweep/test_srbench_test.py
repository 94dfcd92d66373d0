"""What the benchmarks call solved is what SRBench does."""

import pytest

from benchmarks.solved import verdict
from sweep.data.laws import DrawnLaw, InputRange


@pytest.mark.parametrize(
    ("truth", "found", "is_solved"),
    [
        ("x*y", "1.02*x0*x1", True),
        ("x*y", "x0*x1 + 0.3", True),
        ("x*y", "1.02*x0*x1 + 0.00006", True),
        ("x*y", "1.02*x0*x1 + 0.0006", False),
        ("x*y", "0.00001*x0*x1", False),
        ("x + 100*y", "x0 + 100.001*x1", True),  # By its three significant digits alone.
        ("cos(y)", "sin(x1 + 1.5707963)", False),
        ("1/sqrt(1 - x**2/y**2)", "div(x1, sqrt(abs(x1**2 - x0**2)))", False),
    ],
)
def test_a_formula_is_solved_as_srbench_rounds_and_simplifies_it(truth, found, is_solved):
    law = DrawnLaw(truth, ("x", "y"), (InputRange(1, 2), InputRange(3, 10)), 100)
    assert verdict(found, 0.99, law, 60) == ("solved" if is_solved else "not solved")
    assert verdict(found, 0.5, law, 60) == "not solved"


def test_a_formula_on_which_sympy_fails_has_no_answer():
    law = DrawnLaw("x*y", ("x", "y"), (InputRange(1, 2), InputRange(3, 10)), 100)
    assert verdict("x0*maximum(div(x0, x1) - 2.5, 0)", 0.99, law, 60) == "no answer"
