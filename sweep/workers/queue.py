"""The runs that wait for a worker."""

from collections import deque
from collections.abc import Iterable, Iterator

from sweep.workers.jobs import Job

_UNKNOWN_SECONDS = 0.05  # What a run is taken to cost before any of its entry has ended.


class RunQueue:
    """Jobs in the order in which they were asked for. They are built only as they are taken."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._fresh: deque[Iterator[Job]] = deque()
        self._urgent: deque[Job] = deque()
        self._seconds: dict[str, float | None] = dict.fromkeys(entries)
        self.waiting = 0
        self.ended = 0

    def add(self, jobs: Iterator[Job], count: int) -> None:
        self._fresh.append(jobs)
        self.waiting += count

    def promote(self, jobs: Iterable[Job]) -> None:
        """Put first some jobs that are counted already, and that their iterator will skip."""
        self._urgent.extend(jobs)

    def take(self, seconds: float, most: int) -> list[Job]:
        """Jobs for about this long, and at least one if any is waiting."""
        jobs: list[Job] = []
        while self.waiting and seconds > 0 and len(jobs) < most:
            job = self._urgent.popleft() if self._urgent else next(self._fresh[0], None)
            if job is None:
                self._fresh.popleft()
                continue
            jobs.append(job)
            self.waiting -= 1
            seconds -= self.cost(job.entry)
        return jobs

    def give_back(self, jobs: Iterable[Job]) -> None:
        returned = list(jobs)
        self._urgent.extendleft(reversed(returned))
        self.waiting += len(returned)

    def note_end(self, entry: str, seconds: float) -> None:
        """Learn from a run that took this much CPU time. A failed one gives 0."""
        self.ended += 1
        if seconds:
            self._seconds[entry] = 0.9 * (self._seconds[entry] or seconds) + 0.1 * seconds

    def cost(self, entry: str) -> float:
        """CPU seconds of an entry's recent runs."""
        return self._seconds[entry] or _UNKNOWN_SECONDS

    @property
    def backlog_seconds(self) -> float:
        return self.waiting * max(map(self.cost, self._seconds))
