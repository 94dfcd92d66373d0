"""Telling a run that kills its worker from one that was merely there when a worker died."""

from typing import Any, NamedTuple

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sweep.system.machine_faults import NO_MEMORY, OOM_KILL
from sweep.workers.cgroups import OomKills
from sweep.workers.jobs import Job, place_of

MOST_DEATHS = 3


class _Inquiry(NamedTuple):
    job: Job
    node: str
    oom_kills: int  # The node's count when the actor last answered.


class CrashRetries:
    """Counts the deaths that each run was present at, and says when to stop retrying it."""

    def __init__(self) -> None:
        self._deaths: dict[str, list[str]] = {}  # The nodes of each run's deaths.
        self._inquiries: dict[Any, _Inquiry] = {}
        self._oom_kills = ray.remote(num_cpus=0, max_retries=0)(lambda: OomKills().count())

    def suspect(self, jobs: list[Job]) -> None:
        for job in jobs:
            self._deaths.setdefault(job.run_id, [])

    def may_share_a_batch(self, jobs: list[Job]) -> int:
        """How many, from the first. A suspect goes alone, so that the next death is plainly its."""
        for index, job in enumerate(jobs):
            if job.run_id in self._deaths:
                return index or 1
        return len(jobs)

    def count_death(self, job: Job, node: str) -> bool:
        """Count a death, and say whether the run has failed. Nodes lost since then don't count."""
        nodes = self._deaths.setdefault(job.run_id, [])
        nodes.append(node)
        living = {each["NodeID"] for each in ray.nodes() if each["Alive"]}
        return sum(each in living for each in nodes) >= MOST_DEATHS

    def inquire(self, job: Job, node: str, oom_kills: int) -> None:
        """Hold the run of a lost actor until its node has answered, or is known to be gone.

        Ray lists a lost node as alive for some time after its actors have died.
        """
        there = NodeAffinitySchedulingStrategy(node, soft=False)
        call = self._oom_kills.options(scheduling_strategy=there).remote()
        self._inquiries[call] = _Inquiry(job, node, oom_kills)

    def findings(self) -> list[tuple[Job, str | None]]:
        """The runs whose inquiry has ended, each with its node if that outlived the actor.

        Raises if the node ran out of memory meanwhile, since the run is then not to blame.
        """
        found: list[tuple[Job, str | None]] = []
        if not (calls := list(self._inquiries)):
            return found
        for call in ray.wait(calls, num_returns=len(calls), timeout=0)[0]:
            job, node, oom_kills_before = self._inquiries.pop(call)
            try:
                oom_kills = ray.get(call)
            except ray.exceptions.RayError:
                found.append((job, None))
                continue
            if oom_kills > oom_kills_before:
                raise NO_MEMORY.error(place_of(job, host_of(node)), OOM_KILL)
            found.append((job, node))
        return found


def host_of(node: str) -> str:
    """The host name of the Ray node with this id."""
    hosts = {each["NodeID"]: each["NodeManagerHostname"] for each in ray.nodes()}
    return str(hosts.get(node, "a node"))
