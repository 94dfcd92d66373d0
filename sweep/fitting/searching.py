"""The searches of one fit, side by side."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import engine
from sweep.errors import InputError
from sweep.fitting.errands import Errand, ErrandProcess
from sweep.fitting.finder import Candidate, Finder, FreeFinder
from sweep.fitting.form_finder import FormFinder
from sweep.fitting.knowledge import Knowledge
from sweep.fitting.losses import with_first_weights
from sweep.fitting.task import Positions, Task
from sweep.spec.ids import derive_seed
from sweep.system.platforms import granted_cores, memory

DEFAULT_BUDGET = 4_000_000
_SEARCHES = 4
_REPORT_SECONDS = 0.25
_LOOK_SECONDS = 0.02  # Between two looks at a process that is starting.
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
        self._threads = effort.threads or granted_cores()
        self._report = report
        self._stop = threading.Event()
        self._stage = 0
        self._spent = 0.0  # The share of the effort that earlier stages had.
        self._best: Candidate | None = None
        # How many searches a stage should have. That is part of the answer, so it follows the
        # machine only where time does.
        self.width = self._threads if effort.seconds else _SEARCHES

        is_long = self._budget >= _LEAST_BUDGET and self._seconds >= _LEAST_SECONDS
        is_worth_it = is_long and task.x.size <= _MOST_CELLS and not knowledge.is_complete
        can_start_them = is_worth_it and engine.can_keep_code()  # Or each would compile anew.
        self._most_processes = memory() // _BYTES_FOR_A_PROCESS if can_start_them else 0
        self._processes: list[ErrandProcess] = []

    def close(self) -> None:
        """End the processes that the searches have started."""
        while self._processes:
            self._processes.pop().close()

    def weigh(self, loss_weights: engine.Floats) -> None:
        """All that follows has these weights of the robust or the Poisson loss."""
        self.task = replace(self.task, loss_weights=loss_weights)
        self.finder = self.finder.weighted(self.task.weights)

    def stop(self) -> None:
        """End the searches after their present walks. It may be called from a signal handler."""
        self._stop.set()

    @property
    def was_stopped(self) -> bool:
        return self._stop.is_set()

    def run(
        self, parts: list[Positions], known: Sequence[Candidate], share: float
    ) -> list[list[Candidate]]:
        """One stage, with this share of the effort: a search on each of these sets of rows.

        Each gives its best formula first.
        """
        budget = share * self._budget / len(parts)
        processes, seconds = self._start_processes(len(parts)), share * self._seconds
        if seconds < math.inf:
            processes, seconds = _after_waiting(processes, seconds)
        seconds /= math.ceil(len(parts) / self._threads)
        done = [0.0] * len(parts)
        found: list[list[Candidate]] = [[] for _ in parts]
        waiting = deque(range(len(parts)))

        def tell(index: int, share_done: float, best: Candidate) -> bool:
            done[index] = share_done
            if self._best is None or best.score < self._best.score:
                self._best = best
            return not self.was_stopped

        def work(process: ErrandProcess | None) -> None:
            while process and not process.has_answered(_LOOK_SECONDS):
                if not waiting or self.was_stopped:
                    return
            while (index := _next_of(waiting)) is not None and not self.was_stopped:
                seed = derive_seed(self.seed, self._stage, index)
                errand = Errand(self.finder, parts[index], seed, known, budget, seconds)
                run = process.run if process else Errand.run
                found[index] = run(errand, partial(tell, index))
                done[index] = 1.0

        self._best = known[0] if known else None
        with ThreadPoolExecutor(self._threads) as pool:
            try:
                futures = [pool.submit(work, each) for each in processes]
                while not _have_ended(futures):
                    best = self.finder.expression(self._best) if self._best else None
                    self._report(self._spent + share * sum(done) / len(parts), best)
            except BaseException:
                self.stop()  # Or leaving the pool would wait for all of them.
                raise
        self._stage += 1
        self._spent += share
        return found

    def _start_processes(self, searches: int) -> list[ErrandProcess | None]:
        """Gives each thread's process. The first threads have none, and search for themselves."""
        threads = min(self._threads, searches)
        with suppress(OSError):  # The machine may allow no further process.
            while len(self._processes) < min(threads - 1, self._most_processes):
                self._processes.append(ErrandProcess())
        processes = self._processes[: threads - 1]
        return [*[None] * (threads - len(processes)), *processes]

    def merge(
        self, rows: Positions, found: list[list[Candidate]], guesses: Sequence[engine.Tree] = ()
    ) -> list[Candidate]:
        """The best formula and the others, when all that was found is judged on these rows."""
        distinct: dict[str, Candidate] = {}
        for member in (member for members in found for member in members):
            distinct.setdefault(self.finder.likeness(member), member)
        known = list(distinct.values())
        return self.finder.search(rows, derive_seed(self.seed), lambda *_: False, known, guesses)


def _after_waiting(
    processes: list[ErrandProcess | None], seconds: float
) -> tuple[list[ErrandProcess | None], float]:
    """Those that answer within half of a stage's seconds, and the seconds that are then left.

    Timed searches begin together. A late one would prolong the stage, or get less than the others.
    """
    end = time.monotonic() + seconds

    def answers(process: ErrandProcess) -> bool:
        return process.has_answered(max(end - seconds / 2 - time.monotonic(), 0))

    ready = [each if each and answers(each) else None for each in processes]
    return ready, max(end - time.monotonic(), seconds / 2)


def _next_of(waiting: deque[int]) -> int | None:
    """Several threads may ask at once."""
    try:
        return waiting.popleft()
    except IndexError:
        return None


def _have_ended(futures: list[Future[None]]) -> bool:
    """Wait until a report is due. An error in any of them is raised."""
    ended, running = wait(futures, _REPORT_SECONDS, FIRST_EXCEPTION)
    for future in ended:
        future.result()
    return not running
