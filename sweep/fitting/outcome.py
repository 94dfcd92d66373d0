"""What a fit gives: the chosen formula, and the front to choose another from."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

import engine
from sweep.fitting.dependence import Dependence
from sweep.fitting.intervals import Estimate, estimates
from sweep.fitting.outliers import far_rows
from sweep.fitting.task import Positions, Task
from sweep.fitting.validation import Errors, Validation
from sweep.formula import Formula
from sweep.formula.canonical import canonical, count_nodes
from sweep.formula.reading import read_expression
from sweep.formula.terms import walk

_LARGER = 3  # So many formulas of the front may be larger than the chosen one.
_STEP = 0.98  # Each must lower the error to this share.
_PULLING = 0.02  # Of the formula's range. A row that is nearer than this hardly pulls at it.
_SHRUNK = 0.1  # Of the target. A formula's value that is below it weighs no relative error.


@dataclass(frozen=True)
class FrontMember:
    """A formula that fits better than all smaller ones.

    Attributes:
        formula: It predicts, and gives itself as text, LaTeX or SymPy.
        size: Its nodes, as SRBench counts them.
        errors: `rms` under the loss, `nmse` and `r2`, on the rows that it was fitted to.
        constants: Each number that was fitted or snapped, with its `standard_error`, and the ends
            `low` and `high` of its 95% interval.
        is_exact: Whether it fits up to rounding.
        chi_square: The weighted squared error for each degree of freedom.
    """

    formula: Formula
    size: int
    errors: Errors
    constants: list[Estimate]
    is_exact: bool
    chi_square: float


@dataclass(frozen=True)
class TableFit:
    """The outcome of `fit_table`."""

    task: Task  # The rows that were fitted.
    chosen: FrontMember
    front: list[FrontMember]  # The smallest comes first. The chosen one is among them.
    may_blow_up: bool  # Whether the chosen formula has a pole or explodes near its rows.
    set_aside: Task  # The rows that were far off, and were not fitted.
    dependence: Dependence | None  # None if the rows seem independent.
    validation: Validation | None  # None if the fit was stopped before that was done.
    was_stopped: bool

    @property
    def pulling(self) -> Task:
        """The rows that are far off, but could not be set aside."""
        task = self.task
        values = self.chosen.formula.predict(task.x)
        far = far_rows(task, values, task.weights * (task.y - values), _PULLING)
        return task.take(far[:0] if self.chosen.is_exact else far)


def finished_front(
    task: Task,
    discovery: engine.Discovery,
    rows: Positions,
    members: list[engine.Member],
    groups: Positions | None,
) -> tuple[FrontMember, list[FrontMember], bool]:
    """Fit the members to the rows, which `task` holds. The first is the best, unless it fails.

    It gives the chosen formula, the front, and whether the chosen one may blow up.
    """
    finish = discovery.finisher(rows)

    def on_front(finished: engine.Finished) -> FrontMember:
        weights = task.weights
        constants, (values, jacobian) = discovery.free_fit(finished, rows, weights)
        if task.is_relative and (np.abs(values) > _SHRUNK * np.abs(task.y)).all():
            # Rows that are low by luck weigh more, which would bias every interval downwards.
            weights = task.weights_at(values)
            constants, (values, jacobian) = discovery.free_fit(finished, rows, weights)
        found = estimates(task, constants, values, jacobian, weights, groups) if constants else []
        return _on_front(task, finished, found)

    safe = sorted((each for each in members[1:] if each.is_safe), key=lambda each: each.score)
    best, finished = next((each, done) for each in (members[0], *safe) if (done := finish(each)))
    chosen = on_front(finished)

    smaller = [each for each in safe if each is not best and each.cost <= best.cost]
    larger = sorted((each for each in safe if each.cost > best.cost), key=lambda each: each.cost)
    rivals = [on_front(each) for each in map(finish, smaller + larger[: 2 * _LARGER]) if each]
    if simpler := _without_dead_terms(chosen, rivals):
        return simpler, _front(simpler, rivals), False
    return chosen, _front(chosen, rivals), not best.is_safe


def _without_dead_terms(chosen: FrontMember, rivals: list[FrontMember]) -> FrontMember | None:
    """A smaller formula that fits as well, if the loss cannot tell one of the constants from 0.

    The search keeps such a term where it would matter under relative noise.
    """
    if all(each.standard_error < each.value for each in chosen.constants if each.value):
        return None
    equals = [each for each in rivals if _STEP * each.errors.loss <= chosen.errors.loss]
    smallest = min(equals, key=lambda each: each.size, default=chosen)
    return smallest if smallest.size < chosen.size else None


def _on_front(task: Task, finished: engine.Finished, constants: list[Estimate]) -> FrontMember:
    formula = Formula(
        finished.expression,
        task.inputs,
        task.target,
        {"training": (task.x, task.y)},
        is_tidy=True,
        weights=task.weights if task.is_weighted else None,
    )
    term = read_expression(finished.expression, len(task.inputs))
    numbers = [each.value for each in walk(term) if each.operation == "number"]

    def place_in_text(constant: Estimate) -> int:
        """A snapped half or third stands there as a divisor. Unwritten numbers go last."""
        shown = [constant.value]
        if constant.value and constant.is_snapped and not constant.is_exponent:
            shown.append(Fraction(constant.value).limit_denominator(4).denominator)
        return next((numbers.index(each) for each in shown if each in numbers), len(numbers))

    return FrontMember(
        formula=formula,
        size=count_nodes(canonical(term)),
        errors=Errors.of(task, formula.predict(task.x)),
        constants=sorted(constants, key=place_in_text),
        is_exact=finished.is_exact,
        chi_square=finished.chi_square,
    )


def _front(chosen: FrontMember, others: list[FrontMember]) -> list[FrontMember]:
    front = []
    lowest = math.inf
    members = [chosen, *(each for each in others if each is not chosen)]
    for member in sorted(members, key=lambda each: (each.size, each.errors.loss)):
        is_wanted = member.size < chosen.size or (member.size > chosen.size and not chosen.is_exact)
        if member is chosen or (is_wanted and member.errors.loss < _STEP * lowest):
            front.append(member)
            lowest = min(lowest, member.errors.loss)
    return front[: [member is chosen for member in front].index(True) + 1 + _LARGER]
