"""The process in which an actor's runs happen: `python -m sweep.worker.runner FD FD`.

It reads a context and then batches from the first connection, and marks the end of each there.
Each run's outcome goes to the second as soon as the run ends.
"""

import os
import pickle
import signal
import sys
import threading
import time
from multiprocessing.connection import Connection
from typing import Any

import engine
from sweep.errors import is_disk_full
from sweep.worker.jobs import DISK_FULL, Worker


class _CpuLimit:
    """Has the kernel end this process with SIGPROF, which compiled code cannot hold up."""

    def __init__(self, seconds: float | None) -> None:
        self._seconds, self._left = seconds or 0.0, 0.0
        self._watch = engine.CompilerWatch(self._pause)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)

    def _pause(self, compiling: bool) -> None:
        self._left, _ = signal.setitimer(signal.ITIMER_PROF, 0 if compiling else self._left)

    def __enter__(self) -> None:
        if self._seconds:
            self._watch.__enter__()
            # With some slack, as the timer counts in ticks. The worker applies the exact limit.
            signal.setitimer(signal.ITIMER_PROF, 1.05 * self._seconds + 0.1)

    def __exit__(self, *_: object) -> None:
        if self._seconds:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._watch.__exit__()


def _greeting(worker: Worker) -> dict[str, Any]:
    return {
        "engine": engine.SOURCE_DIGEST,
        "plug-ins": {name: source.digest() for name, source in worker.context.sources.items()},
        "compiling": not all(map(engine.is_compiled, worker.built_in())),
    }


def serve(link: Connection, outcomes: Connection) -> None:
    worker = Worker(pickle.loads(link.recv_bytes()))
    outcomes.send(_greeting(worker))
    worker.warm_up()
    link.send_bytes(b"")
    limit = _CpuLimit(worker.context.timeout)
    while True:
        last_start, batch = link.recv()
        for job in pickle.loads(batch):
            with limit:
                outcome = worker.perform(job)
            outcomes.send(outcome)
            if time.monotonic() > last_start:
                break
        link.send_bytes(b"")


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # Nothing is ever written: this returns when the actor is gone.
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        serve(*(Connection(int(number)) for number in sys.argv[1:]))
    except OSError as error:
        if is_disk_full(error):
            os._exit(DISK_FULL)
        raise
