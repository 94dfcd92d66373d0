"""Formulas that need no search: a constant, and a linear model."""

import math
from collections.abc import Iterable

import numpy as np

from engine.algorithms.concise.heuristics import Searching
from engine.algorithms.concise.rows import WeightedRows
from engine.compiler.arrays import Floats
from engine.compiler.simd import padded
from engine.evaluation.metrics import standardise
from engine.sums.editing import add_input, add_term, restart
from engine.sums.normal_form import normalise
from engine.sums.parts import MOST_PARTS, Formula, blank_formulas
from engine.trees.creation import Grammar

_NEARLY_ZERO = 1e-3  # Stands for a mean of 0, from which no product could grow.


def linear_formula(constant: float, inputs: Iterable[int] = ()) -> Formula:
    """A constant, and a term for each of these inputs, whose coefficient is still 0."""
    formula = blank_formulas()
    restart(formula, constant)
    for variable in inputs:
        add_input(formula, add_term(formula, 0, 0.0), variable, 1.0)
    normalise(formula, blank_formulas())
    return formula


def constant_start(rows: WeightedRows) -> Formula:
    """The best constant, from which a walk can set out."""
    return linear_formula(rows.mean or _NEARLY_ZERO / rows.weights.max())


def linear_inputs(rows: WeightedRows, grammar: Grammar) -> list[int]:
    """All inputs, or as many of the most correlated as the rows and the size limits allow."""
    # Each input takes two parts, four nodes, one level and one row. The rest is for the constant.
    by_size = (MOST_PARTS - 4) // 2, (grammar.max_length - 1) // 4, grammar.max_depth - 3
    room = max(min(*by_size, len(rows.y) - 2), 0)
    if grammar.inputs <= room:
        return list(range(grammar.inputs))
    target = _standardised(rows.y)
    strengths = [abs(math.fsum(_standardised(each) * target)) for each in rows.given_x.T]
    ranked = sorted(range(grammar.inputs), key=lambda variable: -strengths[variable])
    return sorted(ranked[: min(room, len(rows.y) // Searching.ROWS_FOR_A_PICKED_INPUT)])


def _standardised(values: Floats) -> Floats:
    row = np.full(padded(len(values)), values[0])
    row[: len(values)] = values
    standardise(row, len(values))
    return row
