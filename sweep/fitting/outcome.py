"""What a fit gives: the chosen formula, the front to choose another from, and its rivals."""

from dataclasses import dataclass
from functools import cached_property

from sweep.fitting.band import Band
from sweep.fitting.dependence import Dependence
from sweep.fitting.knowledge import Knowledge
from sweep.fitting.members import FrontMember
from sweep.fitting.outliers import far_rows
from sweep.fitting.partings import Parting, parting
from sweep.fitting.task import Task
from sweep.fitting.validation import Errors, Validation

_PULLING = 0.02  # Of the formula's range. A row that is nearer than this hardly pulls at it.


@dataclass(frozen=True)
class TableFit:
    """The outcome of `fit_table`."""

    task: Task  # The rows that were fitted.
    knowledge: Knowledge
    chosen: FrontMember
    preferred: FrontMember  # The search's choice. It is the chosen one unless the user picked.
    front: list[FrontMember]  # The smallest comes first. The chosen one is among them.
    rivals: list[FrontMember]  # Other forms that the rows cannot tell from the chosen one.
    guesses: list[Errors]  # Of each guess, on the same rows.
    band: Band
    set_aside: Task  # The rows that were far off, and were not fitted.
    dependence: Dependence | None  # None if the rows seem independent.
    validation: Validation | None  # None if the fit was stopped before that was done.
    was_stopped: bool

    @property
    def pulling(self) -> Task:
        """The rows that are far off, but could not be set aside."""
        task = self.task
        values = self.chosen.predict(task.x, task.experiments)
        far = far_rows(task, values, task.weights * (task.y - values), _PULLING)
        return task.take(far[:0] if self.chosen.is_exact else far)

    @cached_property
    def partings(self) -> list[Parting | None]:
        """For each rival."""
        return [parting(self.task, self.chosen, each, self.band.noise) for each in self.rivals]
