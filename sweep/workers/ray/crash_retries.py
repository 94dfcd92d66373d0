"""Telling a run that kills its worker from one that was merely there when a worker died."""

from typing import Any, NamedTuple

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sweep.system.machine_faults import NO_MEMORY, OOM_KILL
from sweep.tuning.dispatch import Task
from sweep.workers.cgroups import OomKills
from sweep.workers.jobs import place_of

STRIKES = 3


class _Inquiry(NamedTuple):
    task: Task
    node: str
    oom_kills: int  # The node's count when the actor last answered.


class Blame:
    def __init__(self) -> None:
        self._strikes: dict[tuple[str, int], list[str]] = {}  # The nodes of each run's deaths.
        self._inquiries: dict[Any, _Inquiry] = {}
        self._oom_kills = ray.remote(num_cpus=0, max_retries=0)(lambda: OomKills().count())

    def suspect(self, tasks: list[Task]) -> None:
        for task in tasks:
            self._strikes.setdefault(_key(task), [])

    def may_share_a_batch(self, tasks: list[Task]) -> int:
        """How many, from the first. A suspect goes alone, so that the next death is plainly its."""
        for index, task in enumerate(tasks if self._strikes else ()):
            if _key(task) in self._strikes:
                return index or 1
        return len(tasks)

    def strike(self, task: Task, node: str) -> bool:
        """Count a death, and say whether the run has failed. Nodes lost since then don't count."""
        nodes = self._strikes.setdefault(_key(task), [])
        nodes.append(node)
        living = {each["NodeID"] for each in ray.nodes() if each["Alive"]}
        return sum(each in living for each in nodes) >= STRIKES

    def inquire(self, task: Task, node: str, oom_kills: int) -> None:
        """Hold the run of a lost actor until its node has answered, or is known to be gone.

        Ray lists a lost node as alive for some time after its actors have died.
        """
        there = NodeAffinitySchedulingStrategy(node, soft=False)
        call = self._oom_kills.options(scheduling_strategy=there).remote()
        self._inquiries[call] = _Inquiry(task, node, oom_kills)

    def findings(self) -> list[tuple[Task, str | None]]:
        """The runs whose inquiry has ended, each with its node if that outlived the actor.

        Raises if the node ran out of memory meanwhile, since the run is then not to blame.
        """
        found: list[tuple[Task, str | None]] = []
        calls = list(self._inquiries)
        for call in ray.wait(calls, num_returns=len(calls), timeout=0)[0] if calls else ():
            task, node, oom_kills_before = self._inquiries.pop(call)
            try:
                oom_kills = ray.get(call)
            except ray.exceptions.RayError:
                found.append((task, None))
                continue
            if oom_kills > oom_kills_before:
                raise NO_MEMORY.error(place_of(task.job, host_of(node)), OOM_KILL)
            found.append((task, node))
        return found


def host_of(node: str) -> str:
    """The host name of the Ray node with this id."""
    hosts = {each["NodeID"]: each["NodeManagerHostname"] for each in ray.nodes()}
    return str(hosts.get(node, "a node"))


def _key(task: Task) -> tuple[str, int]:
    return task.block.configuration.id, task.job.seed
