"""The cores and the memory that a sweep may use, and whether its runs fit there."""

import os
from typing import NamedTuple, Self

import ray
from ray._common.utils import get_system_memory
from ray._private.utils import get_num_cpus

from sweep.errors import InputError
from sweep.spec import Sweep

_WORKER_BYTES = 300_000_000  # Python, Numba and Ray, before any run.
_SMALLER = "a smaller pool or population, or fewer rows."


def cores() -> int:
    """Within a container's quota, and among those that `taskset` or Slurm has granted."""
    quota = max(int(get_num_cpus(override_docker_cpu_warning=True)), 1)
    return min(quota, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else quota


def memory() -> int:
    """In bytes, within a container's limit."""
    return int(get_system_memory())


class Need(NamedTuple):
    """The memory of one worker during the sweep's largest run, and which run that is."""

    bytes: int
    run: str

    @classmethod
    def of(cls, sweep: Sweep) -> Self:
        need, run = sweep.memory()
        return cls(need + _WORKER_BYTES, run)

    def check_here(self, workers: int) -> None:
        have = memory()
        if (fitting := have // self.bytes) < workers:
            remedy = f"Pass --workers {fitting}, or use" if fitting else "Use"
            raise self._refusal(
                f"this machine has {have / 1e9:,.1f} GB for {workers} at once. {remedy} {_SMALLER}"
            )

    def check_cluster(self) -> None:
        """A cluster with no CPUs passes, since its autoscaler may yet bring a node."""
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        offers = [node.get("memory", 0) for node in nodes if node.get("CPU", 0) >= 1]
        if offers and max(offers) < self.bytes:
            raise self._refusal(
                f"the cluster's largest node offers {max(offers) / 1e9:,.1f} GB. "
                f"Use larger nodes, {_SMALLER}"
            )

    def _refusal(self, shortage: str) -> InputError:
        return InputError(f"a run of {self.run} needs {self.bytes / 1e9:,.1f} GB, and {shortage}")
