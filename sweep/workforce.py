"""Who makes a sweep's runs: this process, a private Ray, or a cluster."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Protocol

import psutil

import engine
from sweep.errors import InputError
from sweep.schedule import Schedule, Task
from sweep.spec import Sweep
from sweep.worker.jobs import Context, Outcome, Worker

_WORKER_BYTES = 300_000_000  # Python, Numba and Ray, before any run.


class Workers(Protocol):
    @property
    def size(self) -> int:
        """How many are ready."""

    def advance(self, schedule: Schedule) -> list[tuple[Task, Outcome]]:
        """Work for a moment, and return the runs that have ended."""


def context_of(sweep: Sweep) -> Context:
    keys, sources = sweep.keys, {name: entry.source for name, entry in sweep.entries.items()}
    return Context(
        keys.budget, keys.tolerance, keys.objective, keys.timeout, sources, sweep.datasets
    )


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_memory(sweep: Sweep, workers: int) -> None:
    need, run = sweep.memory()
    need, have = need + _WORKER_BYTES, psutil.virtual_memory().total
    if have // need < workers:
        remedy = f"Pass --workers {have // need}, or use" if have >= need else "Use"
        raise InputError(
            f"a run of {run} needs {need / 1e9:,.1f} GB, and this machine has {have / 1e9:,.1f} GB "
            f"for {workers} at once. {remedy} a smaller pool or population, or fewer rows."
        )


class InProcess:
    size = 1

    def __init__(self, sweep: Sweep, say: Callable[[str], None]) -> None:
        self.worker = Worker(context_of(sweep))
        if not all(map(engine.is_compiled, self.worker.built_in())):
            say("compiling")
        self.worker.warm_up()

    def advance(self, schedule: Schedule) -> list[tuple[Task, Outcome]]:
        return [(task, self.worker.perform(task.job)) for task in schedule.take(1, 1)]


class Workforce:
    """Checks at once that the sweep can run there; `start` then brings up the workers."""

    def __init__(self, sweep: Sweep, workers: int | None, address: str | None) -> None:
        if workers is not None and workers < 0:
            raise InputError(f"--workers must be 0 or more, not {workers}.")
        if workers == 0 and address:
            raise InputError("--workers 0 runs in this process. Leave out either it or --address.")
        self._sweep, self._workers, self._address = sweep, workers, None
        if workers != 0:
            from sweep.cluster.instance import shared_address

            self._address = shared_address(address)
        if self._address is None:
            check_memory(sweep, cores() if workers is None else max(workers, 1))

    @contextmanager
    def start(self, say: Callable[[str], None]) -> Iterator[Workers]:
        if self._workers == 0:
            yield InProcess(self._sweep, say)
            return
        from sweep.cluster.instance import connected, private
        from sweep.cluster.pool import Pool

        context, address, limit = context_of(self._sweep), self._address, self._workers or math.inf
        with (
            connected(address) if address else private(self._workers) as environment,
            closing(
                Pool(context, environment, limit, bool(address), self._sweep.memory(), say)
            ) as pool,
        ):
            yield pool
