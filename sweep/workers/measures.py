"""The field's measures of a run's formula: its size, and whether it is the true one."""

from typing import NamedTuple

from sweep.data.problem import Problem
from sweep.formula.canonical import canonical, count_nodes
from sweep.formula.reading import read_expression
from sweep.formula.recovery import LEAST_R2
from sweep.methods.method import MethodFit


class Measures(NamedTuple):
    size: int | None
    recovered: bool


def measure_formula(fit: MethodFit, problem: Problem, test_nmse: float | None) -> Measures:
    if fit.expression is None:
        return Measures(None, False)
    term = read_expression(fit.expression, len(problem.inputs))
    node = canonical(term)
    may_be_true = fit.is_faithful and test_nmse is not None and 1 - test_nmse > LEAST_R2
    truth = problem.truth if may_be_true else None
    return Measures(count_nodes(node), truth is not None and truth.is_matched_by(term, node))
