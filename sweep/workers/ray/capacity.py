"""The cores and the memory that a sweep may use, and whether its runs fit there."""

import resource
from typing import NamedTuple, Self

import ray
from ray._private.utils import get_num_cpus
from ray.autoscaler.v2.sdk import get_cluster_status

from sweep.errors import InputError
from sweep.spec import Sweep
from sweep.system.platforms import granted_cores, memory

_WORKER_BYTES = 300_000_000  # Python, Numba and Ray, before any run.
_SMALLER = "a smaller pool or population, or fewer rows."
_RLIMITS = {"ulimit -d": resource.RLIMIT_DATA, "ulimit -v": resource.RLIMIT_AS}
# With less, Ray's threads cannot start, and it aborts or hangs. More cores need more than this.
_RAY_BYTES = {"ulimit -d": 700_000_000, "ulimit -v": 3_500_000_000}
# Ray refuses an object store above 2 GiB on a Mac, and one above 10 GB that /dev/shm cannot hold.
_SMALLEST_STORE = 2**27
_LARGEST_STORE = 2**31


def cores() -> int:
    """Within a container's quota, and among those that `taskset` or Slurm has granted."""
    quota = max(int(get_num_cpus(override_docker_cpu_warning=True)), 1)
    return min(quota, granted_cores())


def object_store_bytes() -> int:
    """The size of a private Ray's store, which holds little but the sweep's data.

    Every process maps all of it, so it counts against `ulimit -v`. It overflows to the disk.
    """
    room = min(memory(), _process_limits().get("ulimit -v", memory()))
    return min(max(room // 10, _SMALLEST_STORE), _LARGEST_STORE)


def check_room_for_ray() -> None:
    for command, limit in _process_limits().items():
        if limit < _RAY_BYTES[command]:
            raise InputError(
                f"Ray needs at least {_RAY_BYTES[command] / 1e9:.1f} GB, and `{command}` allows a "
                f"process {limit / 1e9:.2f} GB. Raise that limit, or pass --workers 0."
            )


def _process_limits() -> dict[str, int]:
    """The limits on each process's memory, in bytes, by the command that sets them."""
    limits = {command: resource.getrlimit(kind)[0] for command, kind in _RLIMITS.items()}
    return {command: limit for command, limit in limits.items() if limit != resource.RLIM_INFINITY}


class MemoryRequirement(NamedTuple):
    """The memory of one worker during the sweep's largest run, and which run that is."""

    bytes: int
    run: str

    @classmethod
    def of(cls, sweep: Sweep) -> Self:
        need, run = sweep.memory()
        return cls(need + _WORKER_BYTES, run)

    def check_here(self, workers: int) -> None:
        for command, limit in _process_limits().items():
            if limit < self.bytes:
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
