"""The field's measures of a run's formula: its size, whether it is true, and its run's front."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import engine
from sweep.data.problem import Problem
from sweep.formula.canonical import canonical, count_nodes
from sweep.formula.reading import read_expression
from sweep.formula.recovery import LEAST_R2
from sweep.methods.method import MethodFit
from sweep.workers.jobs import Member

_EXACT_NMSE = 1e-16  # With more, a formula cannot be equal to the truth as it stands.


class Measures(NamedTuple):
    size: int | None
    recovered: bool


def measure_formula(fit: MethodFit, problem: Problem, test_nmse: float | None) -> Measures:
    if fit.expression is None:
        return Measures(None, False)
    term = read_expression(fit.expression, len(problem.inputs))
    node = canonical(term)
    size = count_nodes(node)
    if test_nmse is None or test_nmse >= 1 - LEAST_R2 or not problem.truth:
        return Measures(size, False)
    is_exact = test_nmse < _EXACT_NMSE and problem.truth.is_equal_to(term)
    return Measures(size, is_exact or problem.truth.is_matched_by(term, node))


def measure_front(expressions: Sequence[str], rows: engine.Problem) -> list[Member]:
    """Those with a lower training error than all smaller ones, by the field's `size`."""
    trees = {expression: engine.from_text(expression) for expression in expressions}
    measured = []
    for expression, tree in trees.items():
        size = count_nodes(canonical(read_expression(expression, rows.train_x.shape[1])))
        error, _ = engine.prediction_errors(engine.predict(tree, rows.train_x), rows.train_y)
        measured.append((size, math.inf if error is None else error, expression))

    front: list[Member] = []
    lowest = math.inf
    for size, error, expression in sorted(measured):
        if error < lowest:
            lowest = error
            predicted = engine.predict(trees[expression], rows.test_x)
            test, _ = engine.prediction_errors(predicted, rows.test_y)
            front.append(Member(size=size, expression=expression, train_nmse=error, test_nmse=test))
    return front
