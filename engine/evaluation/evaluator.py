"""The one place where candidates are scored and counted, and the best is kept."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from engine.compiler import arrays
from engine.compiler.arrays import Floats, Records, new_record
from engine.compiler.jit import inline, kernel
from engine.compiler.names import Name, as_name, taking_text
from engine.compiler.simd import aligned, padded
from engine.evaluation.budget import (
    BUDGET_FIELDS,
    BudgetSpent,
    elapsed,
    end_if_spent,
    pay,
    read_clock_soon,
    spend,
    untimed,
)
from engine.evaluation.front import Front, improves, new_front, note_member
from engine.evaluation.metrics import absolute_error, misfit, moments, r2_error, standardise
from engine.evaluation.recording import add_point, new_recording
from engine.evaluation.tree_fitting import fit_tree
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

TRACE = arrays.record(evaluations="i8", train_nmse="f8", max_error="f8")
_TIMED_TRACE = arrays.record(evaluations="i8", train_nmse="f8", max_error="f8", seconds="f8")
_TRACE_LIMIT = 1_000_000  # Beyond it, each improvement overwrites the one before.
_MOST_EMPTY_ITERATIONS = 100_000
TALLY = arrays.record(
    **BUDGET_FIELDS,
    iterations="i8",
    has_best="?",
    improvements="i8",
    best_error="f8",
    slope="f8",
    offset="f8",
    rows="i8",
    scaled="?",  # Whether the fitness is R², so that formulas are scaled by least squares.
    submitted="?",  # Whether the search names its own answer, which then is not scaled.
    target_mean="f8",
    target_norm="f8",
    recorded_names="i8",
    diagnostics="?",  # Whether a built-in search records what it does.
)


class SearchOver(BaseException):
    """Ends a search in Python, even one that loops around `except Exception`."""


class Evaluator(NamedTuple):
    """Scores a search's candidates, counts them against the budget, and keeps the best.

    An algorithm's `search` is given one. A lower score is better, and infinity is worst. Once the
    budget is spent, the evaluator ends the search by raising an exception, which the run catches.

    The methods are for Python. Compiled code calls the engine's functions `evaluate`,
    `evaluate_rows`, `branch_output`, `charge`, `record` and `begin_iteration`.

    Attributes
    ----------
    grammar : Grammar
        What the trees are made of, and how large they may be.
    x, y : array
        The training inputs and the target. They cannot be written.
    work, target, best, front, trace, recording, tally
        The engine's own state, which a search should leave alone: the arrays in which trees are
        computed, the target, the best tree, the best of each length, the record of improvements,
        the recorded figures, and the counters.

    Examples
    --------
    The target here is the square of the input, so the second guess has no error.

    >>> import engine
    >>> class TwoGuesses(engine.Algorithm):
    ...     def search(self, rng, evaluator):
    ...         for text in "x0", "x0*x0":
    ...             print(text, round(evaluator.evaluate(engine.from_text(text)), 3))
    >>> problem = engine.Problem("square", [[-1], [0], [1]], [1, 0, 1], [[2], [3]], [4, 9])
    >>> result = engine.run(TwoGuesses(), problem, budget=10, seed=0)
    x0 1.0
    x0*x0 0.0
    """

    grammar: Grammar
    work: Workspace
    target: Floats  # Row 0 holds the values, and row 1 the same values standardised.
    best: Tree
    front: Front
    trace: Records
    recording: Records
    tally: Any

    @property
    def x(self) -> Floats:
        """The training inputs, with a row for each observation. They cannot be written."""
        return _read_only(self.work.outputs[1 : 1 + self.grammar.inputs, : self.tally.rows].T)

    @property
    def y(self) -> Floats:
        """The training target. It cannot be written."""
        return _read_only(self.target[0, : self.tally.rows])

    def evaluate(self, tree: Tree) -> float:
        """Score a tree, at the cost of one evaluation. It may have been edited by hand."""
        self._end_if_spent()
        return evaluate(self, checked_copy(tree, self.grammar.inputs))

    def row_errors(self, tree: Tree) -> Floats:
        """Score a tree as `evaluate` does, and return its absolute error on each training row."""
        self._end_if_spent()
        errors = np.empty(self.tally.rows)
        evaluate_rows(self, checked_copy(tree, self.grammar.inputs), errors)
        return errors

    def fit_constants(self, tree: Tree, steps: int = 10) -> Tree:
        """A copy of a tree with its numbers fitted to the target, by least squares.

        A pass for values costs one evaluation, and a pass for derivatives two. The copy is no
        candidate until you evaluate it. Under the fitness R² it fits up to a slope and an offset,
        as every candidate does. Whole exponents stay as they are.
        """
        copy = checked_copy(tree, self.grammar.inputs)
        weighted = self.grammar.weighted_variables
        try:
            return fit_tree(copy, self.x, self.y, self.tally, operator.index(steps), weighted)
        except BudgetSpent:
            raise SearchOver from None

    def charge(self, evaluations: int) -> None:
        """Pay for work that the search is about to do itself."""
        try:
            charge(self, operator.index(evaluations))
        except BudgetSpent:
            raise SearchOver from None

    def record(self, name: str, value: float) -> None:
        """Note a figure of the search, at the evaluations spent so far. It costs none."""
        add_point(self.recording, self.tally, as_name(name), float(value), False)

    def begin_iteration(self) -> None:
        self._end_if_spent()
        begin_iteration(self)

    def _end_if_spent(self) -> None:
        if self.tally["evaluations"] >= self.tally["budget"]:
            raise SearchOver


def _read_only(view: Floats) -> Floats:
    view.flags.writeable = False
    return view


def new_evaluator(
    x: Floats,
    y: Floats,
    grammar: Grammar,
    fitness: str,
    budget: int,
    layout: Layout,
    buffer: Floats | None = None,
    keep_front: bool = False,
    diagnostics: bool = False,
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
        TALLY,
        **untimed(budget),
        best_error=math.inf,
        slope=1.0,
        rows=rows,
        scaled=fitness == "r2",
        target_mean=mean,
        target_norm=norm,
        diagnostics=diagnostics,
    )
    return Evaluator(
        grammar=grammar,
        work=new_workspace(x, layout, buffer),
        target=target,
        best=grammar.blank(),
        front=new_front(grammar.max_length, keep_front),
        trace=np.empty(min(budget, _TRACE_LIMIT), _TIMED_TRACE),
        recording=new_recording(),
        tally=tally,
    )


@inline
def begin_iteration(evaluator: Evaluator) -> None:
    """Count an iteration of the search, if there is any budget left for it."""
    end_if_spent(evaluator.tally)
    evaluator.tally.iterations += 1


@inline
def is_moving(evaluator: Evaluator) -> bool:
    """Whether a loop still evaluates. One whose parts have ceased to would never be ended."""
    return bool(evaluator.tally.iterations < evaluator.tally.evaluations + _MOST_EMPTY_ITERATIONS)


@kernel
def charge(evaluator: Evaluator, evaluations: int) -> None:
    """Pay for work that a search is about to do itself. A price that is too high ends it."""
    if evaluations < 0:
        raise ValueError("a charge cannot be negative")
    pay(evaluator.tally, evaluations)


@taking_text
@inline
def record(evaluator: Evaluator, name: Name, value: float) -> None:
    """Note a figure of the search, under a name in quotes. It costs no evaluation."""
    add_point(evaluator.recording, evaluator.tally, name, value, False)


@taking_text
@inline
def diagnose(evaluator: Evaluator, name: Name, value: float) -> None:
    """`record` for a built-in search, whose names may be reserved."""
    add_point(evaluator.recording, evaluator.tally, name, value, True)


@inline
def admit(evaluator: Evaluator, length: int, depth: int) -> None:
    """Charge one evaluation for a candidate of this size, or raise."""
    end_if_spent(evaluator.tally)
    if length > evaluator.grammar.max_length or depth > evaluator.grammar.max_depth:
        raise ValueError("the candidate is larger than max_length or max_depth allows")
    spend(evaluator.tally, 1)


@inline
def error_of(evaluator: Evaluator, output: Operand) -> float:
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
    return bool(error < evaluator.tally.best_error or not evaluator.tally.has_best)


@inline
def scaling(evaluator: Evaluator, output: Operand, error: float) -> tuple[float, float]:
    """The slope and offset with which a candidate of this output and error is reported."""
    tally = evaluator.tally
    slot, weight = output
    row = evaluator.work.outputs[slot]
    if not tally.scaled or tally.submitted or error == math.inf:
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
    tally.has_best = True
    tally.best_error = error
    tally.slope, tally.offset = scaling(evaluator, output, error)
    if error < math.inf:
        target = evaluator.target[0][: tally.rows]
        squares, largest = misfit(row, weight, tally.slope, tally.offset, target)
        tally.improvements = min(tally.improvements + 1, len(evaluator.trace))
        entry = evaluator.trace[tally.improvements - 1]
        entry.evaluations = tally.evaluations
        entry.seconds = elapsed(tally)
        entry.max_error = largest
        entry.train_nmse = squares / tally.target_norm / tally.target_norm


@kernel
def _record_member(evaluator: Evaluator, output: Operand, error: float, length: int) -> None:
    note_member(evaluator.front, length, error, scaling(evaluator, output, error))


@inline
def _score(evaluator: Evaluator, tree: Tree) -> tuple[Operand, float]:
    """A tree's output and its error, at the cost of one evaluation."""
    admit(evaluator, tree[0].length, tree[0].depth)
    output = compute(evaluator.work, tree, 0, False)
    error = error_of(evaluator, output)
    if _is_best(evaluator, error):
        _record_best(evaluator, output, error)
        copy_branch(evaluator.best, tree, 0)
    if improves(evaluator.front, tree[0].length, error):
        _record_member(evaluator, output, error, tree[0].length)
        copy_branch(evaluator.front.trees[tree[0].length], tree, 0)
    return output, error


@kernel
def evaluate(evaluator: Evaluator, tree: Tree) -> float:
    """Score a tree, at the cost of one evaluation. Raises `BudgetSpent` when there is none."""
    return _score(evaluator, tree)[1]


@kernel
def evaluate_rows(evaluator: Evaluator, tree: Tree, errors: Floats) -> float:
    """`evaluate`, which also writes the absolute error on each training row, after any scaling.

    A tree that ranks last has an infinite error on every row.
    """
    if len(errors) != evaluator.tally.rows:
        raise ValueError("errors needs one place for each training row")
    output, error = _score(evaluator, tree)
    slope, offset = scaling(evaluator, output, error)
    slot, weight = output
    for i in range(len(errors)):
        predicted = slope * (weight * evaluator.work.outputs[slot, i]) + offset
        errors[i] = abs(predicted - evaluator.target[0, i]) if error < math.inf else math.inf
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
    admit(evaluator, length, above + donor[at].depth)
    output = compute_replacement(evaluator.work, tree, cut, above, donor, at)
    error = error_of(evaluator, output)
    if _is_best(evaluator, error):
        _record_best(evaluator, output, error)
        splice(evaluator.best, tree, cut, donor, at)
    if improves(evaluator.front, length, error):
        _record_member(evaluator, output, error, length)
        splice(evaluator.front.trees[length], tree, cut, donor, at)
    return error


@kernel
def submit(evaluator: Evaluator, tree: Tree, is_answer: bool) -> float:
    """Hand in a finished formula, for a search that weighs error against size by itself.

    It costs one evaluation, and returns the NMSE of the formula as it stands. The formula may join
    the front. With `is_answer` it becomes the run's result, even if another had a lower error.
    """
    tally = evaluator.tally
    tally.submitted = True
    length = tree[0].length
    admit(evaluator, length, tree[0].depth)
    slot, weight = output = compute(evaluator.work, tree, 0, False)
    target = evaluator.target[0][: tally.rows]
    squares, _ = misfit(evaluator.work.outputs[slot], weight, 1.0, 0.0, target)
    error: float = squares / tally.target_norm / tally.target_norm
    if is_answer and error < math.inf:
        _record_best(evaluator, output, error)
        copy_branch(evaluator.best, tree, 0)
    if improves(evaluator.front, length, error):
        _record_member(evaluator, output, error, length)
        copy_branch(evaluator.front.trees[length], tree, 0)
    read_clock_soon(tally)
    return error
