"""Telling a run that kills its worker from one that was merely there when a worker died."""

from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sweep.schedule import Task

STRIKES = 3


class Blame:
    def __init__(self) -> None:
        self._strikes: dict[tuple[str, int], list[str]] = {}  # The nodes of each run's deaths.
        self._inquiries: dict[Any, tuple[Task, str]] = {}
        self._sign_of_life = ray.remote(num_cpus=0, max_retries=0)(lambda: None)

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

    def inquire(self, task: Task, node: str) -> None:
        """Hold the run of a lost actor until its node has answered, or is known to be gone.

        Ray lists a lost node as alive for some time after its actors have died.
        """
        there = NodeAffinitySchedulingStrategy(node, soft=False)
        self._inquiries[self._sign_of_life.options(scheduling_strategy=there).remote()] = task, node

    def findings(self) -> list[tuple[Task, str | None]]:
        """The runs whose inquiry has ended, each with its node if that outlived the actor."""
        found: list[tuple[Task, str | None]] = []
        calls = list(self._inquiries)
        for call in ray.wait(calls, num_returns=len(calls), timeout=0)[0] if calls else ():
            task, node = self._inquiries.pop(call)
            try:
                ray.get(call)
                found.append((task, node))
            except ray.exceptions.RayError:
                found.append((task, None))
        return found


def _key(task: Task) -> tuple[str, int]:
    return task.block.configuration.id, task.job.seed
