"""What a fit gives: the chosen formula, and the front to choose another from."""

import math
from dataclasses import dataclass

import engine
from sweep.fitting.task import Task
from sweep.fitting.validation import Errors, Validation
from sweep.formula import Formula
from sweep.formula.canonical import canonical, count_nodes
from sweep.formula.reading import read_expression
from sweep.formula.terms import walk

_LARGER = 3  # So many formulas of the front may be larger than the chosen one.
_STEP = 0.98  # Each must lower the error to this share.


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


def finished_fit(
    task: Task,
    discovery: engine.Discovery,
    entries: list[engine.Entry],
    validation: Validation | None,
    was_stopped: bool,
) -> TableFit:
    """Fit the entries to all rows. The first is the best, unless it fails on one of those."""
    finish = discovery.finisher(has_error_bars=task.sigma is not None)
    best, *others = entries
    safe = sorted((entry for entry in others if entry.is_safe), key=lambda entry: entry.score)
    candidates = iter([best, *safe])
    chosen_entry, finished = next((e, done) for e in candidates if (done := finish(e)))
    chosen = _member(task, finished)

    smaller = [
        entry for entry in safe if entry is not chosen_entry and entry.cost <= chosen_entry.cost
    ]
    larger = sorted((e for e in safe if e.cost > chosen_entry.cost), key=lambda entry: entry.cost)
    finishes = map(finish, smaller + larger[: 2 * _LARGER])
    front = _front(chosen, [_member(task, each) for each in finishes if each])
    return TableFit(task, chosen, front, validation, was_stopped, not chosen_entry.is_safe)


def _member(task: Task, finished: engine.Finished) -> FrontMember:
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
        return numbers.index(constant.value) if constant.value in numbers else len(numbers)

    return FrontMember(
        formula=formula,
        size=count_nodes(canonical(term)),
        errors=Errors.of(task, formula.predict(task.x)),
        constants=sorted(finished.constants, key=place_in_text),
        is_exact=finished.is_exact,
        chi_square=finished.chi_square,
    )


def _front(chosen: FrontMember, others: list[FrontMember]) -> list[FrontMember]:
    def error(member: FrontMember) -> float:
        return math.inf if member.errors.rms is None else member.errors.rms

    front = []
    lowest = math.inf
    for member in sorted([chosen, *others], key=lambda each: (each.size, error(each))):
        is_wanted = member.size < chosen.size or (member.size > chosen.size and not chosen.is_exact)
        if member is chosen or (is_wanted and error(member) < _STEP * lowest):
            front.append(member)
            lowest = min(lowest, error(member))
    return front[: [member is chosen for member in front].index(True) + 1 + _LARGER]
