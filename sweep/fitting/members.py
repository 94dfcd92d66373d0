"""One formula of a fit, with its figures and its constants."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import engine
from sweep.fitting.finder import Finished, FreeFit
from sweep.fitting.intervals import Estimate, estimates
from sweep.fitting.losses import as_least_squares
from sweep.fitting.task import Positions, Task
from sweep.fitting.validation import Errors
from sweep.forms.model import Model
from sweep.formula import Formula
from sweep.formula.canonical import canonical, count_nodes
from sweep.formula.reading import read_expression

# A row's relative error is a share of the formula's value, but of no less than this share of its
# target. Or one row that is far too high would decide the free fit.
_LEAST_SIZE = 0.5


@dataclass(frozen=True, eq=False)
class FrontMember:
    """A formula of the front, or a rival.

    Attributes:
        formula: It predicts, and gives itself as text, LaTeX or SymPy. Constants that differ
            between experiments are further inputs of it.
        size: Its nodes, as SRBench counts them.
        errors: `rms` under the loss, `nmse` and `r2`, on the rows that it was fitted to.
        held_out: The same on each fold, with its constants fitted to the other folds.
        constants: Each number that was fitted or snapped, with its `name`, its `standard_error`,
            and the ends `low` and `high` of its 95% interval.
        is_exact: Whether it fits up to rounding.
        may_blow_up: Whether it has a pole, ends or explodes near its rows.
        chi_square: The weighted squared error for each degree of freedom.
        differing: The values of the constants that differ, by experiment and constant.
        model: The free fit, whose form has the names of `constants`.
    """

    formula: Formula
    size: int
    errors: Errors
    held_out: Errors
    constants: list[Estimate]
    is_exact: bool
    may_blow_up: bool
    chi_square: float
    differing: engine.Floats
    model: Model

    @property
    def form(self) -> str:
        """The formula with a name for each of its constants."""
        return self.model.form.text()

    @property
    def used_inputs(self) -> list[int]:
        return [each for each in self.formula.used_inputs if each < len(self.model.form.inputs)]

    def predict(self, x: engine.Floats, experiments: Positions) -> engine.Floats:
        return self.formula.predict(np.hstack([x, self.differing[experiments]]))


class Freed(NamedTuple):
    """A free fit, and the least squares from which its errors follow."""

    fit: FreeFit
    task: Task
    weights: engine.Floats


def freed(task: Task, finished: Finished) -> Freed:
    fit = finished.free_fit(weights := task.weights)
    values = fit.linearised.values
    if task.is_relative:
        # Rows that are low by luck weigh more, which would bias every interval downwards.
        sizes = np.maximum(np.abs(values), _LEAST_SIZE * np.abs(task.y))
        fit = finished.free_fit(weights := task.weights_at(sizes))
    plain = as_least_squares(task, values)
    return Freed(fit, plain, weights if plain is task else plain.weights)


def front_member(
    task: Task,
    finished: Finished,
    is_safe: bool,
    held_out: Errors,
    groups: Positions | None,
    is_curve_fitting: bool,
) -> FrontMember:
    """Rows of one of the `groups` depend on each other."""
    (model, constants, (values, jacobian)), plain, weights = freed(task, finished)
    names = model.form.constants
    found = (
        estimates(plain, constants, values, jacobian, weights, groups, is_curve_fitting)
        if constants
        else []
    )
    levels = task.per.levels if task.per else ()
    named = [
        each._replace(name=names[at], experiment=levels[own] if at in model.differing else None)
        for each, (at, own) in zip(found, model.parameter_places, strict=True)
    ]
    x = np.hstack([task.x, finished.differing[task.experiments]])
    formula = Formula(
        finished.expression,
        (*task.inputs, *(names[at] for at in sorted(model.differing))),
        task.target,
        {"training": (x, task.y)},
        is_tidy=True,
        weights=task.weights if task.is_weighted else None,
    )
    return FrontMember(
        formula=formula,
        size=count_nodes(canonical(read_expression(finished.expression, x.shape[1]))),
        errors=Errors.of(task, formula.predict(x)),
        held_out=held_out,
        constants=named,
        is_exact=finished.is_exact,
        may_blow_up=not is_safe,
        chi_square=finished.chi_square,
        differing=finished.differing,
        model=model,
    )
