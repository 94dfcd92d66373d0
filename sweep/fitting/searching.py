"""The searches of one fit, side by side in threads. Compiled code holds no interpreter lock."""

import math
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

import engine
from sweep.errors import InputError
from sweep.fitting.task import Positions, Task
from sweep.spec.ids import derive_seed
from sweep.system.platforms import granted_cores

DEFAULT_BUDGET = 4_000_000
_SEARCHES = 4
_REPORT_SECONDS = 0.25

# Is told the share of the work that is done, and the best formula of some search so far.
Report = Callable[[float, engine.Member | None], None]


@dataclass(frozen=True)
class Effort:
    """What all searches together may spend. Only with `seconds` does the machine matter."""

    budget: int | None = None  # Evaluations.
    seconds: float | None = None  # By the clock on the wall.
    threads: int | None = None  # By default one for each core.

    def __post_init__(self) -> None:
        if self.seconds is not None and not 0 < self.seconds <= 1e6:
            raise InputError(f"seconds must be above 0 and at most 1,000,000, not {self.seconds}.")


class Searches:
    """Runs searches on parts of a table until its effort is spent, or `stop` is called."""

    def __init__(
        self,
        task: Task,
        settings: engine.Concise,
        effort: Effort,
        seed: int,
        report: Report = lambda share, best: None,
    ) -> None:
        self.task = task = task.without_copies()
        self.seed = seed
        self.discovery = engine.Discovery(settings, task.x, task.y, task.weights)
        self._budget = effort.budget or (math.inf if effort.seconds else DEFAULT_BUDGET)
        self._seconds = effort.seconds or math.inf
        self._threads = effort.threads or granted_cores()
        self._report = report
        self._stop = threading.Event()
        self._stage = 0
        self._spent = 0.0  # The share of the effort that earlier stages had.
        self._best: engine.Member | None = None
        # How many searches a stage should have. That is part of the answer, so it follows the
        # machine only where time does.
        self.width = self._threads if effort.seconds else _SEARCHES

    def stop(self) -> None:
        """End the searches after their present walks. It may be called from a signal handler."""
        self._stop.set()

    @property
    def was_stopped(self) -> bool:
        return self._stop.is_set()

    def run(
        self, parts: list[Positions], known: Sequence[engine.Member], share: float
    ) -> list[list[engine.Member]]:
        """One stage, with this share of the effort: a search on each of these sets of rows.

        Each gives its best formula first.
        """
        budget = share * self._budget / len(parts)
        seconds = share * self._seconds / math.ceil(len(parts) / self._threads)
        done = [0.0] * len(parts)

        def search(index: int) -> list[engine.Member]:
            if self.was_stopped:
                return []
            began = math.inf

            def watch(evaluations: int, best: engine.Member) -> bool:
                nonlocal began  # Sampling a large table must not use up a short search's time.
                began = min(began, time.monotonic())
                done[index] = min(
                    max(evaluations / budget, (time.monotonic() - began) / seconds), 1
                )
                if self._best is None or best.score < self._best.score:
                    self._best = best
                return done[index] < 1 and not self.was_stopped

            seed = derive_seed(self.seed, self._stage, index)
            found = self.discovery.search(parts[index], seed, watch, known)
            done[index] = 1.0
            return found

        self._best = known[0] if known else None
        with ThreadPoolExecutor(self._threads) as pool:
            try:
                futures = [pool.submit(search, index) for index in range(len(parts))]
                while wait(futures, _REPORT_SECONDS).not_done:
                    self._report(self._spent + share * sum(done) / len(parts), self._best)
            except BaseException:
                self.stop()  # Or leaving the pool would wait for all of them.
                raise
        self._stage += 1
        self._spent += share
        return [future.result() for future in futures]

    def merge(self, rows: Positions, found: list[list[engine.Member]]) -> list[engine.Member]:
        """The best formula and the front, when all that was found is judged on these rows."""
        distinct: dict[str, engine.Member] = {}
        for member in (member for members in found for member in members):
            distinct.setdefault(_roughly(member), member)
        known = list(distinct.values())
        return self.discovery.search(rows, derive_seed(self.seed), lambda *_: False, known)


def _roughly(member: engine.Member) -> str:
    """A text that formulas share if they would be fitted to the same. Searches find many such."""
    text = engine.to_text(member.tree)
    rounded = re.sub(r"\d+\.\d{6,}(e[-+]?\d+)?", lambda number: f"{float(number[0]):.2g}", text)
    return f"{member.formula[0]['structure']} {rounded}"
