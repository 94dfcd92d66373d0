"""What a worker is told, and what it answers."""

import math
import os
import platform
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import engine
from sweep.spec.columns import OUTCOME
from sweep.data.dataset import Dataset
from sweep.system.machine_faults import NO_MEMORY, OOM_KILL, stop_if_fault
from sweep.spec.objectives import FLOOR, WORST_SCORE
from sweep.methods.source import Source
from sweep.workers.cgroups import OomKills

if TYPE_CHECKING:
    from sweep.spec import Sweep

Outcome = dict[str, Any]

NO_FORMULA = "no valid formula: each candidate may have a pole, or is not finite on a training row"


@dataclass(frozen=True)
class Context:
    """What all jobs of a sweep share. It travels to each worker once."""

    budget: int
    tolerance: float
    objective: str
    timeout: float | None
    sources: dict[str, Source]  # By entry.
    datasets: dict[str, Dataset]


def context_of(sweep: "Sweep") -> Context:
    keys, sources = sweep.keys, {name: entry.source for name, entry in sweep.entries.items()}
    return Context(
        keys.budget, keys.tolerance, keys.objective, keys.timeout, sources, sweep.datasets
    )


class Job(NamedTuple):
    entry: str
    settings: dict[str, Any]
    problem: str
    confirming: bool
    seed: int


def drivers_imports() -> dict[str, str]:
    """The environment in which a runner on this machine imports what this process does."""
    return {"PYTHONPATH": os.pathsep.join(os.path.abspath(folder) for folder in sys.path)}


def _storable(text: str) -> str:
    """A plug-in's text may hold surrogates, from a file's name, which Parquet does not take."""
    return text.encode(errors="backslashreplace").decode()


def failed(reason: str) -> Outcome:
    hits = {"success": False, "test_success": False}
    failure = _storable(reason)
    return {"status": "failed", "failure": failure, "score": WORST_SCORE, "trace": b"", **hits}


def place_of(job: Job | None, node: str) -> str:
    """Where a fault of the machine struck, as its message says it."""
    place = f"where a worker runs, on {node}"
    if job is None:
        return place
    settings = ", ".join(f"{name}={value!r}" for name, value in job.settings.items())
    return f"{place}, in a run of {job.entry} ({settings or 'default settings'}) on {job.problem}"


def timed_out(timeout: float | None) -> Outcome:
    return failed(f"timeout: more than {timeout:g} CPU seconds")


class Worker:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.algorithms = {name: source.load() for name, source in context.sources.items()}
        self._node = platform.node()
        self._oom_kills = OomKills()

    def built_in(self) -> list[type[engine.Algorithm]]:
        sources = self.context.sources
        return list(
            dict.fromkeys(a for name, a in self.algorithms.items() if sources[name].built_in)
        )

    def warm_up(self) -> None:
        for algorithm in self.built_in():
            engine.warm_up(algorithm)

    def perform(self, job: Job, on_error: Callable[[BaseException], None] | None = None) -> Outcome:
        """Make one run. Its own failure is an outcome; a fault of the machine is raised."""
        context = self.context
        source = context.sources[job.entry]
        earlier = sys.exception()
        # A plug-in may start processes, and then fail because the kernel has ended one of them.
        oom_kills = None if source.built_in else self._oom_kills.count()
        try:
            result = engine.run(
                self.algorithms[job.entry](**job.settings),
                self._problem(job),
                context.budget,
                job.seed,
                context.tolerance,
            )
        except (Exception, SystemExit) as error:
            place = place_of(job, self._node)
            stop_if_fault(error, place, earlier)
            if oom_kills is not None and self._oom_kills.count() > oom_kills:
                raise NO_MEMORY.error(place, OOM_KILL) from error
            if on_error:
                on_error(error)
            return failed(source.describe(error)) | {"node": self._node}
        if context.timeout is not None and result.cpu_seconds > context.timeout:
            return timed_out(context.timeout) | {"node": self._node}
        if result.train_nmse is None:
            return failed(NO_FORMULA) | {"node": self._node}
        return {name: getattr(result, name) for name in _FIGURES} | {
            "status": "ok",
            "stop_reason": _storable(result.stop_reason),
            "score": score(context.objective, result, context.budget),
            "trace": result.trace.tobytes(),
            "node": self._node,
        }

    def _problem(self, job: Job) -> engine.Problem | str:
        data = self.context.datasets.get(job.problem)
        return data.problem(job.confirming, job.seed) if data else job.problem


_FIGURES = OUTCOME.keys() - {"status", "failure", "stop_reason", "budget", "score", "trace", "node"}


def score(objective: str, result: engine.Result, budget: int) -> float:
    if objective == "success":
        return float(result.success)
    if objective == "anytime":
        # Each error stands until the next; before the first, and when not finite, it counts as 1.
        spans = np.diff(result.trace["evaluations"], append=budget + 1)
        return math.fsum(spans * _log_error(result.trace["train_nmse"])) / budget
    nmse = result.train_nmse if objective == "train_error" else result.test_nmse
    return WORST_SCORE if nmse is None else float(_log_error(np.array([nmse]))[0])


def _log_error(nmse: engine.Floats) -> engine.Floats:
    """With the engine's logarithm, which is the same on every CPU."""
    return np.where(nmse <= FLOOR, -10.0, engine.log(np.minimum(nmse, 1)) / 2.302585092994046)
