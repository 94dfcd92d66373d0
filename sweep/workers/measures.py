"""A run's front, by the field's measure of size."""

import math
from collections.abc import Sequence

import engine
from sweep.formula.canonical import canonical, count_nodes
from sweep.formula.reading import read_expression
from sweep.methods.record import FrontMember


def measure_front(expressions: Sequence[str], rows: engine.Problem) -> list[FrontMember]:
    """Those with a lower training error than all smaller ones, by the field's `size`."""
    trees = {expression: engine.from_text(expression) for expression in expressions}
    measured = []
    for expression, tree in trees.items():
        size = count_nodes(canonical(read_expression(expression, rows.train_x.shape[1])))
        error, _ = engine.prediction_errors(engine.predict(tree, rows.train_x), rows.train_y)
        measured.append((size, math.inf if error is None else error, expression))

    front: list[FrontMember] = []
    lowest = math.inf
    for size, error, expression in sorted(measured):
        if error < lowest:
            lowest = error
            predicted = engine.predict(trees[expression], rows.test_x)
            test, _ = engine.prediction_errors(predicted, rows.test_y)
            front.append(
                FrontMember(size=size, expression=expression, train_nmse=error, test_nmse=test)
            )
    return front
