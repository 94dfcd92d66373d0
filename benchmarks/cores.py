"""How many cores one driver keeps busy.

The driver, Ray and the files are real. So that 64 actors fit on a small machine, each sleeps for
as long as its runs would take, and answers with copies of real ones.
"""

import contextlib
import functools
import io
import pickle
import random
import tempfile
import time
from typing import Any, Self
from unittest.mock import patch

import ray

import sweep
from benchmarks.printing import Headline, Measured, markdown
from sweep.spec.columns import Columns
from sweep.store.parts import Writer
from sweep.workers.queue import RunQueue
from sweep.workers.ray.pool import Pool
from sweep.workers.supervisor import LAST_START

_ACTORS, _SETTLING, _WINDOW = 64, 5.0, 30.0
_REAL_RUNS = 2000
_DOCUMENT = {
    "budget": 7500,
    "problems": ["keijzer-6", "keijzer-8"],
    "repetitions": 500,
    "algorithms": {"abcp": {"colony_size": list(range(50, 450, 4)), "max_depth": [*range(8, 28)]}},
}


class _Measured(Exception):
    pass


def _sleeper(real: Columns, seconds: float) -> Any:
    most = int(LAST_START / seconds) + 1  # The runs of a batch that a real actor would begin.

    idle = {"state": "idle", "messages": [], "columns": b"", "oom_kills": 0, "death": None}

    class Anything:
        def __new__(cls, *fields: object) -> Self:
            made = super().__new__(cls)
            vars(made)["fields"] = fields
            return made

    class Reader(pickle.Unpickler):  # Reads a batch without importing the engine.
        def find_class(self, module: str, name: str) -> Any:
            return super().find_class(module, name) if module == "builtins" else Anything

    def columns(runs: int) -> Columns:
        start = random.randrange(_REAL_RUNS - runs)
        return {name: values[start : start + runs] for name, values in real.items()}

    class Sleeper:
        def __init__(self, environment: dict[str, str]) -> None:
            pass

        def node(self) -> str:
            return str(ray.get_runtime_context().get_node_id())

        def start(self, context: bytes) -> dict[str, Any]:
            return idle

        def run(self, batch: bytes) -> dict[str, Any]:
            left = most
            answer = []
            for span in Reader(io.BytesIO(batch)).load():
                if runs := min(len(span.fields[1]), left):
                    answer.append(columns(runs))
                    left -= runs
            time.sleep((most - left) * seconds)
            return idle | {"columns": pickle.dumps(answer)}

        def run_next(self, batch: bytes) -> dict[str, Any]:
            return self.run(batch)

    return ray.remote(num_cpus=1)(Sleeper)


@functools.cache
def _real_runs() -> Columns:
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(Writer, "add", autospec=True, side_effect=Writer.add) as add,
    ):
        document = _DOCUMENT | {
            "repetitions": _REAL_RUNS // 2,
            "confirm": 0,
            "algorithms": {"abcp": {}},
        }
        sweep.run(document, folder, workers=0, report=False, quiet=True)
    singles = [call.args[1].own for call in add.call_args_list]
    return {name: [each[name][0] for each in singles] for name in singles[0]}


def _measure(seconds: float) -> list[str]:
    real = _real_runs() | {"cpu_seconds": [seconds] * _REAL_RUNS}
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
        patch("sweep.workers.ray.pool.actor_class", lambda: _sleeper(real, seconds)),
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


def cores_table() -> Measured:
    header = ["ms a run", "runs a second", f"of {_ACTORS} actors, busy", "driver's use of a core"]
    header.append("cores at 100%, by proportion")
    rows = [_measure(seconds) for seconds in (0.002, 0.05, 1.0)]
    busy = Headline(f"of {_ACTORS} sleeping actors, busy on 2 ms runs", rows[0][2], "60")
    return Measured(markdown(header, rows), [busy])
