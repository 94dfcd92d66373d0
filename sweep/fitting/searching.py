"""The searches of one fit, side by side."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import engine
from sweep.errors import InputError
from sweep.fitting.errand_pool import ErrandPool
from sweep.fitting.errands import Errand
from sweep.fitting.finder import Candidate, Finder, FreeFinder
from sweep.fitting.form_finder import FormFinder
from sweep.fitting.knowledge import Knowledge
from sweep.fitting.losses import with_first_weights
from sweep.fitting.task import Positions, Task
from sweep.spec.ids import derive_seed
from sweep.system.platforms import granted_cores, memory

DEFAULT_BUDGET = 4_000_000
_SEARCHES = 4
# A further process takes a second to start, and a copy of the table. These limits say if it pays.
_LEAST_BUDGET, _LEAST_SECONDS, _MOST_CELLS = 1_000_000, 5, 1_000_000
_BYTES_FOR_A_PROCESS = 800_000_000  # Of the machine's memory. It takes a quarter of that.

# Is told the share of the work that is done, and the best formula of some search so far.
Report = Callable[[float, str | None], None]


@dataclass(frozen=True)
class Effort:
    """What all searches together may spend. Only with `seconds` does the machine matter."""

    budget: int | None = None  # Evaluations.
    seconds: float | None = None  # By the clock on the wall.
    threads: int | None = None  # By default one for each core.

    def __post_init__(self) -> None:
        if self.seconds is not None and not 0 < self.seconds <= 1e6:
            raise InputError(f"seconds must be above 0 and at most 1,000,000, not {self.seconds}.")
        if self.budget is not None and not 0 < self.budget <= engine.BUDGET_LIMIT:
            raise InputError(f"the budget must be from 1 to {engine.BUDGET_LIMIT:,} evaluations.")


class Searches:
    """Runs searches on parts of a table until its effort is spent, or `stop` is called."""

    def __init__(
        self,
        task: Task,
        settings: engine.Concise,
        effort: Effort,
        seed: int,
        report: Report = lambda share, best: None,
        knowledge: Knowledge | None = None,
        warn: Callable[[str], None] = warnings.warn,
    ) -> None:
        self.task = task = with_first_weights(task.without_copies())
        self.seed = seed
        self.knowledge = knowledge = knowledge or Knowledge()
        self.finder: Finder
        if knowledge.form or knowledge.defined or task.per:
            outlines = knowledge.outlines(task.inputs)
            self.finder = FormFinder(task, settings, outlines, derive_seed(seed, "starts"))
        else:
            self.finder = FreeFinder(task, settings)
        self._budget = effort.budget or (math.inf if effort.seconds else DEFAULT_BUDGET)
        self._seconds = effort.seconds or math.inf
        threads = effort.threads or granted_cores()
        self._report = report
        self._stage = 0
        self._spent = 0.0  # The share of the effort that earlier stages had.
        self._best: Candidate | None = None
        # How many searches a stage should have. That is part of the answer, so it follows the
        # machine only where time does.
        self.width = threads if effort.seconds else _SEARCHES

        is_long = self._budget >= _LEAST_BUDGET and self._seconds >= _LEAST_SECONDS
        is_worth_it = is_long and task.x.size <= _MOST_CELLS and not knowledge.is_complete
        can_start_them = is_worth_it and engine.can_keep_code()  # Or each would compile anew.
        most_processes = memory() // _BYTES_FOR_A_PROCESS if can_start_them else 0
        self._pool = ErrandPool(threads, most_processes, warn)

    def close(self) -> None:
        """End the processes that the searches have started."""
        self._pool.close()

    def weigh(self, loss_weights: engine.Floats) -> None:
        """All that follows has these weights of the robust or the Poisson loss."""
        self.task = replace(self.task, loss_weights=loss_weights)
        self.finder = self.finder.weighted(self.task.weights)

    def stop(self) -> None:
        """End the searches after their present walks. It may be called from a signal handler."""
        self._pool.stopping.set()

    @property
    def was_stopped(self) -> bool:
        return self._pool.stopping.is_set()

    def run(
        self, parts: list[Positions], known: Sequence[Candidate], share: float
    ) -> list[list[Candidate]]:
        """One stage, with this share of the effort: a search on each of these sets of rows.

        Each gives its best formula first.
        """
        budget = share * self._budget / len(parts)
        seeds = (derive_seed(self.seed, self._stage, index) for index in range(len(parts)))
        errands = [
            Errand(self.finder, rows, seed, known, budget)
            for rows, seed in zip(parts, seeds, strict=True)
        ]

        def keep_if_best(formula: Candidate) -> None:
            if self._best is None or formula.score < self._best.score:
                self._best = formula

        def report(done: float) -> None:
            best = self.finder.expression(self._best) if self._best else None
            self._report(self._spent + share * done, best)

        self._best = known[0] if known else None
        found = self._pool.run(errands, share * self._seconds, keep_if_best, report)
        self._stage += 1
        self._spent += share
        return found

    def merge(
        self, rows: Positions, found: list[list[Candidate]], guesses: Sequence[engine.Tree] = ()
    ) -> list[Candidate]:
        """The best formula and the others, when all that was found is judged on these rows."""
        distinct: dict[str, Candidate] = {}
        for member in (member for members in found for member in members):
            distinct.setdefault(self.finder.likeness(member), member)
        known = list(distinct.values())
        return self.finder.search(rows, derive_seed(self.seed), lambda *_: False, known, guesses)
