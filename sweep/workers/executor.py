"""Who makes a sweep's runs: this process, a private Ray, or a cluster."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Protocol

import engine
from sweep.workers.ray.capacity import Need, cores
from sweep.workers.ray.instance import connected, private, shared_address
from sweep.workers.ray.pool import Pool
from sweep.errors import InputError
from sweep.system.interruption import abandoned_on_signal, on_signal
from sweep.system.platforms import require_supported_system
from sweep.tuning.dispatch import Schedule, Task
from sweep.spec import Sweep
from sweep.workers.jobs import Outcome, Worker, context_of


class Workers(Protocol):
    @property
    def size(self) -> int:
        """How many are ready."""

    def advance(self, schedule: Schedule) -> list[tuple[Task, Outcome]]:
        """Work for a moment, and return the runs that have ended."""


class InProcess:
    """Makes the runs in the driver's own thread. Ctrl-C drops the one in hand."""

    size = 1

    def __init__(self, sweep: Sweep, say: Callable[[str], None]) -> None:
        self.worker = Worker(context_of(sweep))
        if not all(map(engine.is_compiled, self.worker.built_in())):
            say("compiling")
        with abandoned_on_signal():
            self.worker.warm_up()

    def advance(self, schedule: Schedule) -> list[tuple[Task, Outcome]]:
        with abandoned_on_signal():
            return [(task, self.worker.perform(task.job)) for task in schedule.take(1, 1)]


class Workforce:
    """Checks at once that the sweep can run there; `start` then brings up the workers."""

    def __init__(self, sweep: Sweep, workers: int | None, address: str | None) -> None:
        require_supported_system()
        if workers is not None and workers < 0:
            raise InputError(f"--workers must be 0 or more, not {workers}.")
        if workers == 0 and address:
            raise InputError("--workers 0 runs in this process. Leave out either it or --address.")
        self._sweep, self._workers, self._need = sweep, workers, Need.of(sweep)
        self._address = None if workers == 0 else shared_address(address)
        if self._address is None:
            self._need.check_here(cores() if workers is None else max(workers, 1))

    @contextmanager
    def start(self, say: Callable[[str], None]) -> Iterator[Workers]:
        if self._workers == 0:
            with on_signal(partial(engine.interrupt, threading.get_ident())):
                yield InProcess(self._sweep, say)
            return
        address, limit = self._address, self._workers or math.inf
        need = self._need if address else None
        with (
            connected(address) if address else private(self._workers or cores()) as environment,
            closing(Pool(self._sweep, environment, limit, need, say)) as pool,
        ):
            yield pool
