"""The field's measures of a formula for a problem: its size, and whether it is the true one."""

from typing import NamedTuple

from sweep.data.problem import Problem
from sweep.formula.canonical import canonical, count_nodes
from sweep.formula.reading import read_expression
from sweep.formula.recovery import LEAST_R2

_EXACT_NMSE = 1e-16  # With more, a formula cannot be equal to the truth as it stands.


class Measures(NamedTuple):
    size: int | None
    recovered: bool


def measure_expression(
    expression: str | None, problem: Problem, test_nmse: float | None
) -> Measures:
    """From what a run's row holds, so that a stored run can be judged anew."""
    if expression is None:
        return Measures(None, False)
    term = read_expression(expression, len(problem.inputs))
    node = canonical(term)
    size = count_nodes(node)
    if test_nmse is None or test_nmse >= 1 - LEAST_R2 or not problem.truth:
        return Measures(size, False)
    is_exact = test_nmse < _EXACT_NMSE and problem.truth.is_equal_to(term)
    return Measures(size, is_exact or problem.truth.is_matched_by(term, node))
