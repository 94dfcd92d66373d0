"""How many cores one driver keeps busy.

The driver, Ray and the files are real. So that 64 actors fit on a small machine, each sleeps for
as long as its runs would take, and answers with copies of one real outcome.
"""

import contextlib
import io
import pickle
import tempfile
import time
from typing import Any
from unittest.mock import patch

import ray

import sweep
from benchmarks.printing import markdown, put_in_docs
from sweep.spec import read_sweep
from sweep.workers.jobs import Context, Job
from sweep.workers.queue import RunQueue
from sweep.workers.ray.pool import Pool
from sweep.workers.supervisor import LAST_START
from sweep.workers.worker import Worker

_ACTORS, _SETTLING, _WINDOW = 64, 5.0, 30.0
_DOCUMENT = {
    "budget": 7500,
    "problems": ["keijzer-6", "keijzer-8"],
    "repetitions": 500,
    "algorithms": {"abcp": {"colony_size": list(range(50, 450, 4)), "max_depth": [*range(8, 28)]}},
}


class _Measured(Exception):
    pass


def _sleeper(outcome: bytes, seconds: float) -> Any:
    most = int(LAST_START / seconds) + 1  # The runs of a batch that a real actor would begin.

    idle = {"state": "idle", "oom_kills": 0, "death": None}

    class Anything:
        def __new__(cls, *_: object) -> Any:
            return None

    class Counter(pickle.Unpickler):  # Reads a batch without importing the engine.
        def find_class(self, *_: str) -> type:
            return Anything

    class Sleeper:
        def __init__(self, environment: dict[str, str]) -> None:
            pass

        def node(self) -> str:
            return str(ray.get_runtime_context().get_node_id())

        def start(self, context: bytes) -> dict[str, Any]:
            return {"messages": [], **idle}

        def run(self, batch: bytes) -> dict[str, Any]:
            runs = min(len(Counter(io.BytesIO(batch)).load()), most)
            time.sleep(runs * seconds)
            return {"messages": [outcome] * runs, **idle}

    return ray.remote(num_cpus=1)(Sleeper)


def _measure(seconds: float) -> list[str]:
    real = Worker(Context.of(read_sweep(_DOCUMENT))).perform(Job("abcp", {}, "keijzer-6", False, 0))
    outcome = pickle.dumps(real | {"cpu_seconds": seconds})
    advance, marks = Pool.advance, []

    def watched(pool: Pool, queue: RunQueue) -> Any:
        if pool.size < _ACTORS:  # No work until all are there.
            with patch.multiple(queue, waiting=_ACTORS, take=lambda *_: []):
                return advance(pool, queue)
        marks.append((time.monotonic(), time.process_time(), queue.ended))
        if marks[-1][0] > marks[0][0] + _SETTLING + _WINDOW:
            raise _Measured
        return advance(pool, queue)

    with (
        tempfile.TemporaryDirectory() as folder,
        patch("sweep.workers.ray.pool._actor_class", lambda: _sleeper(outcome, seconds)),
        patch("sweep.workers.ray.capacity.MemoryRequirement.check_here"),
        patch.object(Pool, "advance", watched),
        contextlib.suppress(_Measured),
    ):
        sweep.run(_DOCUMENT, folder, workers=_ACTORS, report=False, quiet=True)
    first = next(mark for mark in marks if mark[0] > marks[0][0] + _SETTLING)
    wall, cpu, runs = (end - start for start, end in zip(first, marks[-1], strict=True))
    busy = runs * seconds / wall
    figures = f"{runs / wall:,.0f}", f"{busy:.0f}", f"{cpu / wall:.0%}"
    return [f"{1000 * seconds:,.0f}", *figures, f"{float(f'{busy * wall / cpu:.2g}'):,.0f}"]


if __name__ == "__main__":
    header = ["ms a run", "runs a second", f"of {_ACTORS} actors, busy", "driver's use of a core"]
    header.append("cores at 100%, by proportion")
    put_in_docs("performance.md", "cores", markdown(header, map(_measure, (0.002, 0.05, 1.0))))
