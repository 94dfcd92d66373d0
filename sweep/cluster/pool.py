"""Long-lived actors that take batches of runs, and what happens when they are lost."""

import math
import pickle
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import ray

import engine
from sweep.errors import InputError, SweepError
from sweep.schedule import Schedule, Task
from sweep.worker import supervisor
from sweep.worker.jobs import Context, Outcome, failed, timed_out

_BATCH_SECONDS = 0.4
_STRIKES = 3  # Deaths, on nodes that are still alive, after which a run has failed.
_FALSE_STARTS = 10
_IDLE_SECONDS = 30.0
_BACKLOG_SECONDS = 30.0  # Work per CPU beyond which a cluster is asked for more.

# A large answer waits on the actor's node, and can be lost with it after the call has ended.
_LOSSES = (
    ray.exceptions.RayActorError,
    ray.exceptions.OutOfMemoryError,
    ray.exceptions.ObjectLostError,
    ray.exceptions.NodeDiedError,
)


@dataclass(eq=False)
class _Actor:
    handle: Any
    call: Any  # The answer that is awaited, or None while the actor is idle.
    node: str | None = None  # Known once Ray has found it a CPU.
    ready: bool = False
    tasks: list[Task] = field(default_factory=list)
    idle_since: float = 0.0


def _actor_class() -> Any:
    class Actor(supervisor.Supervisor):
        def node(self) -> str:
            return str(ray.get_runtime_context().get_node_id())

    ray.cloudpickle.register_pickle_by_value(supervisor)
    return ray.remote(num_cpus=1)(Actor)


class Pool:
    def __init__(
        self,
        context: Context,
        environment: dict[str, str],
        limit: float,
        elastic: bool,
        memory: tuple[int, str],
        say: Callable[[str], None],
    ) -> None:
        self._context, self._environment, self._memory, self._say = (
            context,
            environment,
            memory,
            say,
        )
        self._limit, self._elastic = limit, elastic
        self._class, self._shared = _actor_class(), ray.put(pickle.dumps(context))
        self._actors: list[_Actor] = []
        self._strikes: dict[Any, list[str | None]] = {}
        self._false_starts, self._resized, self._served = 0, -math.inf, time.monotonic()
        self._finished: list[tuple[Task, Outcome]] = []

    @property
    def size(self) -> int:
        return sum(actor.ready for actor in self._actors)

    def advance(self, schedule: Schedule) -> list[tuple[Task, Outcome]]:
        """Keep the actors busy, wait a moment, and return the runs that have ended."""
        self._resize(schedule)
        self._dispatch(schedule)
        calls = {actor.call: actor for actor in self._actors if actor.call is not None}
        if not calls:
            time.sleep(0.05)
        elif ray.wait(list(calls), timeout=0.1)[0]:
            for call in ray.wait(list(calls), num_returns=len(calls), timeout=0)[0]:
                self._receive(calls[call], schedule)
            self._dispatch(schedule)
        finished, self._finished = self._finished, []
        return finished

    def close(self) -> None:
        for actor in list(self._actors):
            self._dismiss(actor)

    def _dispatch(self, schedule: Schedule) -> None:
        share = math.ceil(schedule.waiting / max(self.size, 1))
        for actor in self._actors:
            if actor.call is None and (tasks := schedule.take(_BATCH_SECONDS, share)):
                # A run that was present at a death goes alone, so that the blame is clear.
                suspects = [
                    i for i, t in enumerate(tasks) if self._strikes and _key(t) in self._strikes
                ]
                keep = (suspects[0] or 1) if suspects else len(tasks)
                schedule.give_back(tasks[keep:])
                actor.tasks = tasks[:keep]
                actor.call = actor.handle.run.remote(pickle.dumps([t.job for t in actor.tasks]))

    def _receive(self, actor: _Actor, schedule: Schedule) -> None:
        try:
            answer = ray.get(actor.call)
        except _LOSSES as error:
            self._lose(actor, schedule, error)
            return
        if actor.node is None:
            actor.node = answer
            actor.call = actor.handle.start.remote(self._shared)
            return
        messages = [pickle.loads(message) for message in answer["messages"]]
        if actor.ready:
            self._finished += zip(actor.tasks, messages, strict=False)
            del actor.tasks[: len(messages)]
        elif messages:
            self._vet(messages[0])

        if answer["state"] == "dead":
            self._runner_died(actor, schedule, answer["code"], answer["log"])
            actor.ready, actor.call = False, actor.handle.start.remote(self._shared)
        elif answer["state"] == "busy":  # In a slow run: its batch-mates go to other actors.
            schedule.give_back(actor.tasks[1:])
            actor.tasks, actor.call = actor.tasks[:1], actor.handle.wait.remote()
        else:
            schedule.give_back(actor.tasks)
            actor.tasks, actor.call, actor.ready = [], None, True
            actor.idle_since, self._false_starts = time.monotonic(), 0

    def _vet(self, greeting: dict[str, Any]) -> None:
        if greeting["engine"] != engine.SOURCE_DIGEST:
            raise InputError(
                f"a worker has a different engine ({greeting['engine']}) from this machine "
                f"({engine.SOURCE_DIGEST}). Install the same symsweep on every node."
            )
        for name, source in self._context.sources.items():
            if greeting["plug-ins"][name] != source.digest():
                raise InputError(f"a worker has another {source.origin}. Install one on all nodes.")
        need, run = self._memory
        if need > greeting["memory"]:
            raise InputError(
                f"a run of {run} needs {need / 1e9:,.1f} GB, and a worker's node has "
                f"{greeting['memory'] / 1e9:,.1f} GB. "
                "Use a smaller pool or population, or fewer rows."
            )
        if greeting["compiling"]:
            self._say("compiling")

    def _runner_died(self, actor: _Actor, schedule: Schedule, code: int, log: str) -> None:
        tasks, actor.tasks = actor.tasks, []
        if not actor.ready:
            self._false_start(log.strip() or f"exit code {code}", hopeless=code > 0)
        elif tasks:
            schedule.give_back(tasks[1:])
            if code == -signal.SIGPROF and self._context.timeout:
                self._finished.append((tasks[0], timed_out(self._context.timeout)))
            else:
                cause = f"signal {-code}" if code < 0 else f"exit code {code}"
                self._strike(tasks[0], actor, schedule, cause)

    def _lose(self, actor: _Actor, schedule: Schedule, error: Exception) -> None:
        self._dismiss(actor)
        self._resized = -math.inf
        if not actor.ready and (actor.node is None or actor.node in _living_nodes()):
            self._false_start(str(error), hopeless=False)
        if len(actor.tasks) == 1:
            self._strike(actor.tasks[0], actor, schedule, "its actor was lost")
        else:
            schedule.give_back(actor.tasks)
            for task in actor.tasks:
                self._strikes.setdefault(_key(task), [])

    def _strike(self, task: Task, actor: _Actor, schedule: Schedule, cause: str) -> None:
        nodes = self._strikes.setdefault(_key(task), [])
        nodes.append(actor.node)
        living = _living_nodes()
        if sum(node in living for node in nodes) >= _STRIKES:
            reason = f"the run killed its worker {_STRIKES} times ({cause})"
            self._finished.append((task, failed(reason)))
        else:
            schedule.give_back([task])

    def _false_start(self, cause: str, hopeless: bool) -> None:
        self._false_starts += 1
        if hopeless or self._false_starts >= _FALSE_STARTS + 2 * len(self._actors):
            raise SweepError(
                f"a worker cannot start:\n{cause}\n"
                "Every node needs the same Python, symsweep and the plug-ins' packages."
            )

    def _resize(self, schedule: Schedule) -> None:
        """An actor per CPU, and on a cluster some more, whose waiting calls for new nodes."""
        now = time.monotonic()
        if now - self._resized < 1:
            return
        self._resized = now
        cpus = int(ray.cluster_resources().get("CPU", 0))
        short = self._elastic and schedule.backlog_seconds > _BACKLOG_SECONDS * cpus
        work = schedule.waiting + sum(len(actor.tasks) for actor in self._actors)
        wanted = min(self._limit, cpus + (max(cpus // 2, 2) if short else 0), max(work, 1))
        while len(self._actors) < wanted:
            handle = self._class.remote(self._environment)
            self._actors.append(_Actor(handle, handle.node.remote()))
        for actor in self._actors[::-1] if self._elastic else ():
            rested = actor.call is None and now - actor.idle_since > _IDLE_SECONDS
            if len(self._actors) > wanted and (actor.node is None or rested):
                self._dismiss(actor)
        if not self._elastic or any(actor.node for actor in self._actors):
            self._served = now
        elif now - self._served > 3 and ray.available_resources().get("CPU", 0) < 1:
            self._say("waiting")

    def _dismiss(self, actor: _Actor) -> None:
        self._actors.remove(actor)
        ray.kill(actor.handle)


def _key(task: Task) -> tuple[str, int]:
    return task.block.configuration.id, task.job.seed


def _living_nodes() -> set[str]:
    return {node["NodeID"] for node in ray.nodes() if node["Alive"]}
