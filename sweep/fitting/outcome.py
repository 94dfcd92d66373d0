"""What a fit gives: the chosen formula, and the front to choose another from."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

import engine
from sweep.fitting.task import Task
from sweep.fitting.validation import Errors, Validation
from sweep.formula import Formula
from sweep.formula.canonical import canonical, count_nodes
from sweep.formula.reading import read_expression
from sweep.formula.terms import walk

_LARGER = 3  # So many formulas of the front may be larger than the chosen one.
_STEP = 0.98  # Each must lower the error to this share.
_OUTLYING = 8  # Times the residuals' upper quartile. That is nine standard deviations of a normal.
_MOST_OUTLIERS = 5


@dataclass(frozen=True)
class FrontMember:
    """A formula that fits better than all smaller ones.

    Attributes:
        formula: It predicts, and gives itself as text, LaTeX or SymPy.
        size: Its nodes, as SRBench counts them.
        errors: `rms` under the loss, `nmse` and `r2`, on the rows that it was fitted to.
        constants: Each number that was fitted or snapped, with its `standard_error`.
        is_exact: Whether it fits up to rounding.
        chi_square: The weighted squared error for each degree of freedom.
    """

    formula: Formula
    size: int
    errors: Errors
    constants: list[engine.Constant]
    is_exact: bool
    chi_square: float


@dataclass(frozen=True)
class TableFit:
    """The outcome of `fit_table`."""

    task: Task
    chosen: FrontMember
    front: list[FrontMember]  # The smallest comes first. The chosen one is among them.
    validation: Validation | None  # None if the fit was stopped before that was done.
    was_stopped: bool
    may_blow_up: bool  # Whether the chosen formula has a pole or explodes near its rows.

    @property
    def outliers(self) -> list[int]:
        """The few rows whose residuals dwarf all others. The worst comes first."""
        if self.chosen.is_exact:
            return []
        task = self.task
        predicted = self.chosen.formula.predict(task.x)
        residuals = task.y - predicted
        distances = _in_quartiles(task.weights * residuals)
        if not task.is_weighted and (predicted > 0).all():  # The noise may grow with the target.
            distances = np.minimum(distances, _in_quartiles(residuals / predicted))
        far = np.flatnonzero(distances > _OUTLYING)
        if len(far) > min(_MOST_OUTLIERS, len(distances) // 8):
            return []
        return sorted(far.tolist(), key=lambda row: -distances[row])


def _in_quartiles(residuals: engine.Floats) -> engine.Floats:
    """Each one's distance from their median, over the upper quartile of these distances."""
    sizes = np.abs(residuals - np.median(residuals))
    return np.asarray(sizes / (np.quantile(sizes, 0.75) or math.inf))


def finished_fit(
    task: Task,
    discovery: engine.Discovery,
    members: list[engine.Member],
    validation: Validation | None,
    was_stopped: bool,
) -> TableFit:
    """Fit the members to all rows. The first is the best, unless it fails on one of those."""
    finish = discovery.finisher(has_error_bars=task.sigma is not None)
    best, *others = members
    safe = sorted((member for member in others if member.is_safe), key=lambda member: member.score)
    chosen_member, finished = next((e, done) for e in (best, *safe) if (done := finish(e)))
    chosen = _on_front(task, finished)

    smaller = [
        member
        for member in safe
        if member is not chosen_member and member.cost <= chosen_member.cost
    ]
    larger = sorted(
        (e for e in safe if e.cost > chosen_member.cost), key=lambda member: member.cost
    )
    finishes = map(finish, smaller + larger[: 2 * _LARGER])
    rivals = [_on_front(task, each) for each in finishes if each]
    may_blow_up = not chosen_member.is_safe
    if simpler := _without_dead_terms(chosen, rivals):
        chosen = simpler
        may_blow_up = False
    return TableFit(task, chosen, _front(chosen, rivals), validation, was_stopped, may_blow_up)


def _without_dead_terms(chosen: FrontMember, rivals: list[FrontMember]) -> FrontMember | None:
    """A smaller formula that fits as well, if the loss cannot tell one of the constants from 0.

    The search keeps such a term where it would matter under relative noise.
    """
    if all(each.standard_error < each.value for each in chosen.constants):
        return None
    equals = [each for each in rivals if _STEP * _error(each) <= _error(chosen)]
    smallest = min(equals, key=lambda each: each.size, default=chosen)
    return smallest if smallest.size < chosen.size else None


def _error(member: FrontMember) -> float:
    return math.inf if member.errors.rms is None else member.errors.rms


def _on_front(task: Task, finished: engine.Finished) -> FrontMember:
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

    def place_in_text(constant: engine.Constant) -> int:
        """A snapped half or third stands there as a divisor."""
        shown = constant.value, Fraction(constant.value).limit_denominator(4).denominator
        return next((numbers.index(each) for each in shown if each in numbers), len(numbers))

    return FrontMember(
        formula=formula,
        size=count_nodes(canonical(term)),
        errors=Errors.of(task, formula.predict(task.x)),
        constants=sorted(finished.constants, key=place_in_text),
        is_exact=finished.is_exact,
        chi_square=finished.chi_square,
    )


def _front(chosen: FrontMember, others: list[FrontMember]) -> list[FrontMember]:
    front = []
    lowest = math.inf
    for member in sorted(
        [chosen, *(each for each in others if each is not chosen)],
        key=lambda each: (each.size, _error(each)),
    ):
        is_wanted = member.size < chosen.size or (member.size > chosen.size and not chosen.is_exact)
        if member is chosen or (is_wanted and _error(member) < _STEP * lowest):
            front.append(member)
            lowest = min(lowest, _error(member))
    return front[: [member is chosen for member in front].index(True) + 1 + _LARGER]
