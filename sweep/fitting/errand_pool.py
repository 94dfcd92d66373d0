"""The threads and processes that run a fit's errands side by side."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial

from sweep.fitting.errands import Errand, ErrandProcess, Tell
from sweep.fitting.finder import Candidate

_REPORT_SECONDS = 0.25
_LOOK_SECONDS = 0.02  # Between two looks at a process that is starting.
_LOST = "A search's process died. Its search is made again in this one, which is slower."

Place = ErrandProcess | None  # Where a thread has its errands run. With None, it runs them itself.


class ErrandPool:
    """Runs errands in `threads`, of which up to `most_processes` hand them to a process.

    A process takes a while to start. Errands with a budget go to whichever thread is ready.
    Timed ones begin together, since a late one would prolong the stage, or get less than the rest.
    """

    def __init__(self, threads: int, most_processes: int, warn: Callable[[str], None]) -> None:
        self._threads = threads
        self._most_processes = most_processes
        self._warn = warn
        self._processes: list[ErrandProcess] = []
        self._has_lost_one = self._has_warned = False
        self.stopping = threading.Event()  # Once it is set, errands end after their present walks.

    def close(self) -> None:
        """End the processes."""
        while self._processes:
            self._processes.pop().close()

    def run(
        self,
        errands: Sequence[Errand],
        seconds: float,
        on_best: Callable[[Candidate], None],
        report: Callable[[float], None],
    ) -> list[list[Candidate]]:
        """What each errand finds, if all of them together may take these seconds.

        `on_best` is told each one's best formula so far, from any thread.
        `report` is told the share of them that is done, in the caller's thread.
        """
        places, seconds = _ready_in_time(self._places(len(errands)), seconds)
        seconds /= math.ceil(len(errands) / self._threads)
        done = [0.0] * len(errands)
        found: list[list[Candidate]] = [[] for _ in errands]
        waiting = deque(range(len(errands)))

        def tell(index: int, share_done: float, best: Candidate) -> bool:
            done[index] = share_done
            on_best(best)
            return not self.stopping.is_set()

        def work(place: Place) -> None:
            while waiting and not self.stopping.is_set():
                is_ready = place is None or place.has_answered(_LOOK_SECONDS)
                if is_ready and (index := _next_of(waiting)) is not None:
                    errand = errands[index]._replace(seconds=seconds)
                    found[index] = self._run_at(place, errand, partial(tell, index))
                    done[index] = 1.0

        with ThreadPoolExecutor(self._threads) as threads:
            try:
                futures = [threads.submit(work, each) for each in places]
                while not _have_ended(futures):
                    self._warn_of_a_loss()
                    report(sum(done) / len(errands))
            except BaseException:
                self.stopping.set()  # Or leaving the threads would wait for all of them.
                raise
        self._warn_of_a_loss()
        return found

    def _places(self, errands: int) -> list[Place]:
        """One for each thread. The first threads have no process."""
        threads = min(self._threads, errands)
        with suppress(OSError):  # The machine may allow no further process.
            while len(self._processes) < min(threads - 1, self._most_processes):
                self._processes.append(ErrandProcess())
        processes = self._processes[: threads - 1]
        return [*[None] * (threads - len(processes)), *processes]

    def _run_at(self, place: Place, errand: Errand, tell: Tell) -> list[Candidate]:
        """An errand that raises ends its process, and the error then comes up again here."""
        if place is not None:
            if (found := place.run(errand, tell)) is not None:
                return found
            self._has_lost_one = True
        return errand.run(tell)

    def _warn_of_a_loss(self) -> None:
        if self._has_lost_one and not self._has_warned:
            self._has_warned = True
            self._warn(_LOST)


def _ready_in_time(places: list[Place], seconds: float) -> tuple[list[Place], float]:
    """Those that answer within half of the seconds, if there is a limit, and the seconds left."""
    if seconds == math.inf:
        return places, seconds
    end = time.monotonic() + seconds

    def answers(process: ErrandProcess) -> bool:
        return process.has_answered(max(end - seconds / 2 - time.monotonic(), 0))

    ready = [each if each and answers(each) else None for each in places]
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
