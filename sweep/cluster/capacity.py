"""The cores and the memory that a sweep may use, and whether its runs fit there."""

import os
import resource
from typing import NamedTuple, Self

import psutil
import ray
from ray._private.utils import get_num_cpus
from ray.autoscaler.v2.sdk import get_cluster_status

from sweep.errors import InputError
from sweep.spec import Sweep
from sweep.worker import cgroups

_WORKER_BYTES = 300_000_000  # Python, Numba and Ray, before any run.
_SMALLER = "a smaller pool or population, or fewer rows."
_RLIMITS = {"ulimit -d": resource.RLIMIT_DATA, "ulimit -v": resource.RLIMIT_AS}


def cores() -> int:
    """Within a container's quota, and among those that `taskset` or Slurm has granted."""
    quota = max(int(get_num_cpus(override_docker_cpu_warning=True)), 1)
    return min(quota, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else quota


def memory() -> int:
    """The bytes for all processes together, within the limit of a container or a Slurm job."""
    return min([int(psutil.virtual_memory().total), *cgroups.memory_limits()])


class Need(NamedTuple):
    """The memory of one worker during the sweep's largest run, and which run that is."""

    bytes: int
    run: str

    @classmethod
    def of(cls, sweep: Sweep) -> Self:
        need, run = sweep.memory()
        return cls(need + _WORKER_BYTES, run)

    def check_here(self, workers: int) -> None:
        for command, kind in _RLIMITS.items():
            limit, _ = resource.getrlimit(kind)
            if limit != resource.RLIM_INFINITY and limit < self.bytes:
                raise self._refusal(
                    f"`{command}` allows a process {limit / 1e9:,.1f} GB. "
                    f"Raise that limit, or use {_SMALLER}"
                )
        have = memory()
        if (fitting := have // self.bytes) < workers:
            remedy = f"Pass --workers {fitting}, or use" if fitting else "Use"
            raise self._refusal(
                f"this machine has {have / 1e9:,.1f} GB for {workers} at once. {remedy} {_SMALLER}"
            )

    def check_cluster(self) -> None:
        """A cluster passes while it has no CPUs, or nodes are on their way: one may yet fit."""
        largest = largest_node()
        if largest is not None and largest < self.bytes and not _nodes_are_coming():
            raise self._refusal(
                f"the cluster's largest node offers {largest / 1e9:,.1f} GB. "
                f"Use larger nodes, {_SMALLER}"
            )

    def _refusal(self, shortage: str) -> InputError:
        return InputError(f"a run of {self.run} needs {self.bytes / 1e9:,.1f} GB, and {shortage}")


def largest_node() -> float | None:
    """The most memory that a living node with a CPU offers, in bytes, if there is such a node."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return max((node.get("memory", 0) for node in nodes if node.get("CPU", 0) >= 1), default=None)


def _nodes_are_coming() -> bool:
    status = get_cluster_status(ray.get_runtime_context().gcs_address)
    return bool(status.pending_launches or status.pending_nodes)
