"""Telling a run that kills its worker from one that was merely there when a worker died."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sweep.system.cgroups import OomKills
from sweep.system.machine_faults import NO_MEMORY, OOM_KILL
from sweep.workers.jobs import place_of
from sweep.workers.ray.actor import PooledActor
from sweep.workers.spans import Recipe, Span, runs_in

MOST_DEATHS = 3
_MOST_EXCUSES = 20


class CrashRetries:
    """Counts the deaths that each run was present at, and says when to stop retrying it.

    A `run` is a span of one.
    """

    def __init__(self) -> None:
        self._deaths: dict[Span, list[str]] = {}  # The nodes of each run's deaths.
        self._recipes: set[Recipe] = set()  # Of those runs.
        self._excuses: Counter[Span] = Counter()
        self._inquiries: dict[Any, PooledActor] = {}  # Lost actors, by the call to their node.
        self._oom_kills = ray.remote(num_cpus=0, max_retries=0)(lambda: OomKills().count())

    def suspect(self, spans: list[Span]) -> None:
        for span in spans:
            for run in span.singles():
                self._deaths.setdefault(run, [])
        self._recipes.update(span.recipe for span in spans)

    def may_share_a_batch(self, spans: list[Span]) -> int:
        """How many, from the first. A suspect goes alone, so that the next death is plainly its."""
        if self._recipes.isdisjoint(span.recipe for span in spans):
            return runs_in(spans)
        runs = (run for span in spans for run in span.singles())
        suspects = (index for index, run in enumerate(runs) if run in self._deaths)
        return next(suspects, runs_in(spans)) or 1

    def count_death(self, run: Span, node: str) -> bool:
        """Count a death, and say whether the run has failed. Nodes lost since then don't count."""
        self.suspect([run])
        nodes = self._deaths[run]
        nodes.append(node)
        living = {each["NodeID"] for each in ray.nodes() if each["Alive"]}
        return sum(each in living for each in nodes) >= MOST_DEATHS

    def excuse(self, run: Span, error: Exception) -> bool:
        """Whether only the connection to this run's actor broke, which is not the run's doing.

        A death that Ray is slow to learn of looks the same, so a run is not excused for ever.
        """
        if not isinstance(error, ray.exceptions.ActorUnavailableError):
            return False
        self._excuses[run] += 1
        return self._excuses[run] <= _MOST_EXCUSES

    def inquire(self, lost: PooledActor) -> None:
        """Hold the one run of a lost actor until its node has answered, or is known to be gone.

        Ray lists a lost node as alive for some time after its actors have died.
        """
        there = NodeAffinitySchedulingStrategy(lost.node, soft=False)
        call = self._oom_kills.options(scheduling_strategy=there).remote()
        self._inquiries[call] = lost

    def findings(self) -> Iterator[tuple[Span, str | None]]:
        """The runs whose inquiry has ended, each with its node if that outlived the actor.

        Raises if the node ran out of memory meanwhile, since the run is then not to blame.
        """
        calls = list(self._inquiries)
        for call in ray.wait(calls, num_returns=len(calls), timeout=0)[0]:
            lost = self._inquiries.pop(call)
            [run] = lost.spans
            try:
                if ray.get(call) > lost.oom_kills:
                    raise NO_MEMORY.error(place_of(run.first_job(), host_of(lost.node)), OOM_KILL)
            except ray.exceptions.RayError:
                yield run, None
            else:
                yield run, lost.node


def host_of(node: str) -> str:
    """The host name of the Ray node with this id."""
    hosts = {each["NodeID"]: each["NodeManagerHostname"] for each in ray.nodes()}
    return str(hosts.get(node, "a node"))
