"""The one place where candidates are scored and counted, and the best is kept."""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.arrays import Floats, Records, new_record, record
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import aligned, padded
from engine.evaluation.metrics import absolute_error, misfit, moments, r2_error, standardise
from engine.evaluation.workspace import (
    Layout,
    Operand,
    Workspace,
    compute,
    compute_replacement,
    find_path,
    may_have_pole,
    new_workspace,
)
from engine.trees.creation import Grammar
from engine.trees.notation import checked_copy
from engine.trees.tree import Tree, check_position, copy_branch, splice

TRACE = record(evaluations="i8", train_nmse="f8", max_error="f8")
_TRACE_LIMIT = 1_000_000  # Beyond it, each improvement overwrites the one before.
_TALLY = record(
    budget="i8",
    evaluations="i8",
    iterations="i8",
    improvements="i8",
    best_error="f8",
    slope="f8",
    offset="f8",
    rows="i8",
    scaled="?",  # Whether the fitness is R², so that formulas are scaled by least squares.
    target_mean="f8",
    target_norm="f8",
)


class BudgetSpent(Exception):
    """Ends a compiled search."""


class SearchOver(BaseException):
    """Ends a search in Python, even one that loops around `except Exception`."""


class Evaluator(NamedTuple):
    """Scores candidates: lower is better, and infinity is worst.

    The methods are for Python. Compiled code calls this module's functions of the same names.
    """

    grammar: Grammar
    work: Workspace
    target: Floats  # Row 0 holds the values, and row 1 the same values standardised.
    best: Tree
    trace: Records
    tally: Any

    def evaluate(self, tree: Tree) -> float:
        """Score a tree, at the cost of one evaluation. It may have been edited by hand."""
        self._end_if_spent()
        return evaluate(self, checked_copy(tree, self.grammar.inputs))

    def begin_iteration(self) -> None:
        self._end_if_spent()
        begin_iteration(self)

    def _end_if_spent(self) -> None:
        if self.tally.evaluations >= self.tally.budget:
            raise SearchOver


def new_evaluator(
    x: Floats,
    y: Floats,
    grammar: Grammar,
    fitness: str,
    budget: int,
    layout: Layout,
    buffer: Floats | None = None,
) -> Evaluator:
    """Make the evaluator of one run on these training rows."""
    rows = layout.rows
    target = aligned(2, padded(rows))
    target[:] = y[0]
    target[:, :rows] = y
    mean, norm = standardise(target[1], rows)
    if norm == 0:
        raise ValueError("the training target is constant")
    tally = new_record(
        _TALLY,
        budget=budget,
        best_error=math.inf,
        slope=1.0,
        rows=rows,
        scaled=fitness == "r2",
        target_mean=mean,
        target_norm=norm,
    )
    return Evaluator(
        grammar=grammar,
        work=new_workspace(x, layout, buffer),
        target=target,
        best=grammar.blank(),
        trace=np.empty(min(budget, _TRACE_LIMIT), TRACE),
        tally=tally,
    )


@inline
def begin_iteration(evaluator: Evaluator) -> None:
    """Count an iteration of the search, if there is any budget left for it."""
    if evaluator.tally.evaluations >= evaluator.tally.budget:
        raise BudgetSpent()
    evaluator.tally.iterations += 1


@inline
def _admit(evaluator: Evaluator, length: int, depth: int) -> None:
    """Charge one evaluation for a candidate of this size, or raise."""
    if evaluator.tally.evaluations >= evaluator.tally.budget:
        raise BudgetSpent()
    if length > evaluator.grammar.max_length or depth > evaluator.grammar.max_depth:
        raise ValueError("the candidate is larger than max_length or max_depth allows")
    evaluator.tally.evaluations += 1


@inline
def _error(evaluator: Evaluator, output: Operand) -> float:
    tally = evaluator.tally
    slot, weight = output
    row = evaluator.work.outputs[slot]
    if may_have_pole(evaluator.work, output):
        return math.inf
    if tally.scaled:
        return r2_error(row, weight, evaluator.target[1], tally.rows)
    return absolute_error(row, weight, evaluator.target[0], tally.rows)


@inline
def _is_best(evaluator: Evaluator, error: float) -> bool:
    return bool(error < evaluator.tally.best_error or evaluator.tally.evaluations == 1)


@inline
def scaling(evaluator: Evaluator, output: Operand, error: float) -> tuple[float, float]:
    """The slope and offset with which a candidate of this output and error is reported."""
    tally = evaluator.tally
    slot, weight = output
    row = evaluator.work.outputs[slot]
    if not tally.scaled or error == math.inf:
        return 1.0, 0.0
    if error == 1:
        return 0.0, tally.target_mean
    mean, squares, product = moments(row, weight, evaluator.target[1], tally.rows)
    slope = product / squares * tally.target_norm
    return slope, tally.target_mean - slope * mean


@kernel
def _record_best(evaluator: Evaluator, output: Operand, error: float) -> None:
    """Note a new best of the run: its error, its scaling, and a step of the trace."""
    tally = evaluator.tally
    slot, weight = output
    row = evaluator.work.outputs[slot]
    tally.best_error = error
    tally.slope, tally.offset = scaling(evaluator, output, error)
    if error < math.inf:
        target = evaluator.target[0][: tally.rows]
        squares, largest = misfit(row, weight, tally.slope, tally.offset, target)
        tally.improvements = min(tally.improvements + 1, len(evaluator.trace))
        entry = evaluator.trace[tally.improvements - 1]
        entry.evaluations = tally.evaluations
        entry.max_error = largest
        entry.train_nmse = squares / tally.target_norm / tally.target_norm


@kernel
def evaluate(evaluator: Evaluator, tree: Tree) -> float:
    """Score a tree, at the cost of one evaluation. Raises `BudgetSpent` when there is none."""
    _admit(evaluator, tree[0].length, tree[0].depth)
    output = compute(evaluator.work, tree, 0, False)
    error = _error(evaluator, output)
    if _is_best(evaluator, error):
        _record_best(evaluator, output, error)
        copy_branch(evaluator.best, tree, 0)
    return error


@inline
def evaluate_replacement(evaluator: Evaluator, tree: Tree, cut: int, donor: Tree, at: int) -> float:
    """Score what `splice` would make of these, computing only the path from `cut` to the root."""
    check_position(tree, cut)
    check_position(donor, at)
    if tree[0].depth > evaluator.grammar.max_depth:
        raise ValueError("the tree is deeper than max_depth allows")
    above = find_path(evaluator.work, tree, cut)
    length = tree[0].length - tree[cut].length + donor[at].length
    _admit(evaluator, length, above + donor[at].depth)
    output = compute_replacement(evaluator.work, tree, cut, above, donor, at)
    error = _error(evaluator, output)
    if _is_best(evaluator, error):
        _record_best(evaluator, output, error)
        splice(evaluator.best, tree, cut, donor, at)
    return error
