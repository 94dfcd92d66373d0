"""What a fit asks of a search, and the answer of the one that is free to choose any form."""

import copy
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

import engine
from sweep.fitting.task import Positions, Task
from sweep.forms.model import Model, model_of


class Candidate(Protocol):
    """A formula that a search has kept. `engine.Member` explains the fields."""

    @property
    def cost(self) -> float: ...
    @property
    def score(self) -> float: ...
    @property
    def is_safe(self) -> bool: ...
    @property
    def is_rival(self) -> bool: ...
    @property
    def noise_gain(self) -> float: ...


# Is told the evaluations so far and the best formula, and says whether to go on.
Watch = Callable[[int, Any], bool]


class FreeFit(NamedTuple):
    """A formula with a name for each constant, and with nothing snapped."""

    model: Model
    constants: list[engine.Constant]  # One for each of its parameters,
    linearised: engine.Linearised  # as the Jacobian has a column.


class Finished(NamedTuple):
    """A formula with its constants fitted to all of some rows."""

    expression: str  # Over the inputs, and then the constants that differ between experiments.
    differing: engine.Floats  # The values of those, by experiment and constant.
    is_exact: bool  # Whether it fits up to rounding.
    chi_square: float  # Σ (weight·residual)², for each degree of freedom.
    free_fit: Callable[[engine.Floats], FreeFit]  # Under these weights.


class Finder(Protocol):
    """Searches on any rows of a table. Several may run at once. Each takes its own candidates."""

    def search(
        self,
        rows: Positions,
        seed: int,
        watch: Watch,
        known: Sequence[Any] = (),
        guesses: Sequence[engine.Tree] = (),
    ) -> list[Candidate]:
        """The best formula first, and then the others of the front and its rivals."""

    def linearised(
        self, member: Any, rows: Positions, fitted_to: Positions | None = None
    ) -> engine.Linearised:
        """A formula on `rows`: as it is, or with its constants fitted to other rows."""

    def predict(self, member: Any, rows: Positions) -> engine.Floats: ...

    def finisher(self, rows: Positions) -> Callable[[Any], Finished | None]:
        """A function that fits a formula to all these rows, or gives None if it fails on one."""

    def weighted(self, weights: engine.Floats) -> "Finder":
        """The same table under other weights."""

    def expression(self, member: Any) -> str:
        """Over x0, x1, ..., with the constants of the first experiment."""

    def likeness(self, member: Any) -> str:
        """A text that formulas share if they would be fitted to the same."""


class FreeFinder:
    """`concise` alone."""

    def __init__(self, task: Task, settings: engine.Concise) -> None:
        self._task = task
        self._discovery = engine.Discovery(settings, task.x, task.y, task.weights)

    def search(
        self,
        rows: Positions,
        seed: int,
        watch: Watch,
        known: Sequence[engine.Member] = (),
        guesses: Sequence[engine.Tree] = (),
    ) -> list[Candidate]:
        return [*self._discovery.search(rows, seed, watch, known, guesses)]

    def linearised(
        self, member: engine.Member, rows: Positions, fitted_to: Positions | None = None
    ) -> engine.Linearised:
        return self._discovery.linearised(member, rows, fitted_to)

    def predict(self, member: engine.Member, rows: Positions) -> engine.Floats:
        return engine.predict(member.tree, self._task.x[rows])

    def finisher(self, rows: Positions) -> Callable[[engine.Member], Finished | None]:
        finish = self._discovery.finisher(rows)

        def free_fit(done: engine.Finished, weights: engine.Floats) -> FreeFit:
            constants, (values, jacobian), marked = self._discovery.free_fit(done, rows, weights)
            unwritten = [at for at, each in enumerate(constants) if each.value in (0, 1)]
            model, order = model_of(marked, self._task.inputs, last=unwritten)
            linearised = engine.Linearised(values, jacobian[:, order])
            return FreeFit(model, [constants[at] for at in order], linearised)

        def finished(member: engine.Member) -> Finished | None:
            if (done := finish(member)) is None:
                return None
            figures = done.is_exact, done.chi_square
            return Finished(done.expression, np.empty((1, 0)), *figures, partial(free_fit, done))

        return finished

    def weighted(self, weights: engine.Floats) -> "FreeFinder":
        other = copy.copy(self)
        other._discovery = self._discovery.weighted(weights)
        return other

    def expression(self, member: engine.Member) -> str:
        return engine.to_text(member.tree)

    def likeness(self, member: engine.Member) -> str:
        text = self.expression(member)
        rounded = re.sub(r"\d+\.\d{6,}(e[-+]?\d+)?", lambda found: f"{float(found[0]):.2g}", text)
        return f"{member.formula[0]['structure']} {rounded}"
