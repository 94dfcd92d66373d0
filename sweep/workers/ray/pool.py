"""Long-lived actors that take batches of runs, and what happens when they are lost."""

import math
import pickle
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import ray

import engine
from sweep.workers.ray.crash_retries import STRIKES, Blame, host_of
from sweep.workers.ray.capacity import Need, largest_node
from sweep.errors import InputError, SweepError
from sweep.system.machine_faults import stop_if_fault
from sweep.tuning.dispatch import Schedule, Task
from sweep.spec import Sweep
from sweep.workers import cgroups, supervisor
from sweep.workers.protocol import messages_of
from sweep.workers.jobs import Outcome, context_of, failed, place_of, timed_out

_BATCH_SECONDS = 0.4
_FALSE_STARTS = 10  # One after another, with no worker ready in between.
_IDLE_SECONDS = 30.0
_BACKLOG_SECONDS = 30.0  # Work per CPU beyond which a cluster is asked for more.


@dataclass(eq=False)
class _Actor:
    handle: Any
    call: Any  # The answer that is awaited, or None while the actor is idle.
    node: str = ""  # Known once Ray has found it a place.
    ready: bool = False
    oom_kills: int = 0  # On its node, as it last reported them.
    tasks: list[Task] = field(default_factory=list)
    since: float = field(default_factory=time.monotonic)  # It has been starting, or idle.

    def send(self, tasks: list[Task]) -> None:
        self.tasks, self.call = tasks, self.handle.run.remote(pickle.dumps([t.job for t in tasks]))


def _actor_class() -> Any:
    class Actor(supervisor.Supervisor):
        def node(self) -> str:
            return str(ray.get_runtime_context().get_node_id())

    ray.cloudpickle.register_pickle_by_value(supervisor)
    ray.cloudpickle.register_pickle_by_value(cgroups)
    return ray.remote(num_cpus=1)(Actor)


class Pool:
    """On a cluster there is a `need`: Ray then puts no more actors on a node than fit in it."""

    def __init__(
        self,
        sweep: Sweep,
        environment: supervisor.Environment,
        limit: float,
        need: Need | None,
        say: Callable[[str], None],
    ) -> None:
        self._sweep, self._environment, self._limit = sweep, environment, limit
        self._need, self._say = need, say
        self._class = _actor_class().options(memory=need and need.bytes)
        self._shared, self._blame = ray.put(pickle.dumps(context_of(sweep))), Blame()
        self._actors: list[_Actor] = []
        self._false_starts: list[float] = []
        self._earlier_error = sys.exception()
        self._resized, self._served = -math.inf, time.monotonic()
        self._finished: list[tuple[Task, Outcome]] = []
        self._call_for_a_node: Any = None

    @property
    def size(self) -> int:
        return sum(actor.ready for actor in self._actors)

    def advance(self, schedule: Schedule) -> list[tuple[Task, Outcome]]:
        """Keep the actors busy, wait a moment, and return the runs that have ended."""
        self._resize(schedule)
        for task, node in self._blame.findings():
            if node:
                self._strike(task, node, schedule, "its actor was lost")
            else:
                schedule.give_back([task])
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
        if self._call_for_a_node is not None:
            ray.cancel(self._call_for_a_node)

    def _dispatch(self, schedule: Schedule) -> None:
        share = math.ceil(schedule.waiting / max(self.size, 1))
        for actor in self._actors:
            if actor.call is None and (tasks := schedule.take(_BATCH_SECONDS, share)):
                keep = self._blame.may_share_a_batch(tasks)
                schedule.give_back(tasks[keep:])
                actor.send(tasks[:keep])

    def _receive(self, actor: _Actor, schedule: Schedule) -> None:
        try:
            answer = ray.get(actor.call)
        except ray.exceptions.RayError as error:
            self._lose(actor, schedule, error)
            return
        if not actor.node:
            actor.node = answer
            actor.call = actor.handle.start.remote(self._shared)
            return
        messages = messages_of(answer, [task.job for task in actor.tasks])
        actor.oom_kills = answer.get("oom_kills", actor.oom_kills)
        if actor.ready:
            self._finished += zip(actor.tasks, messages, strict=False)
            del actor.tasks[: len(messages)]
        elif messages:
            self._vet(messages[0])

        if answer["state"] == "dead":
            self._runner_died(actor, schedule, answer["code"], answer["log"])
            actor.ready, actor.call = False, actor.handle.start.remote(self._shared)
            actor.since = time.monotonic()
        elif answer["state"] == "busy":  # In a slow run: its batch-mates go to other actors.
            schedule.give_back(actor.tasks[1:])
            actor.tasks, actor.call = actor.tasks[:1], actor.handle.wait.remote()
        else:
            schedule.give_back(actor.tasks)
            if not actor.ready:
                self._false_starts.clear()
            actor.tasks, actor.call, actor.ready, actor.since = [], None, True, time.monotonic()

    def _vet(self, greeting: dict[str, Any]) -> None:
        if greeting["engine"] != engine.SOURCE_DIGEST:
            raise InputError(
                f"a worker has a different engine ({greeting['engine']}) from this machine "
                f"({engine.SOURCE_DIGEST}). Install the same symsweep on every node."
            )
        for name, entry in self._sweep.entries.items():
            if (digest := greeting["plug-ins"][name]) != entry.source_digest:
                raise InputError(
                    f"a worker has another {entry.source.origin} ({digest}) than the sweep began "
                    f"with ({entry.source_digest}). Undo any edit, and install one on all nodes."
                )
        if greeting["compiling"]:
            self._say("compiling")

    def _runner_died(self, actor: _Actor, schedule: Schedule, code: int, log: str) -> None:
        tasks, actor.tasks = actor.tasks, []
        if not actor.ready:
            self._false_start(actor, log.strip() or f"exit code {code}", hopeless=code > 0)
        elif tasks:
            schedule.give_back(tasks[1:])
            if code == -signal.SIGPROF and (timeout := self._sweep.keys.timeout):
                self._finished.append((tasks[0], timed_out(timeout)))
            else:
                cause = f"signal {-code}" if code < 0 else f"exit code {code}"
                self._strike(tasks[0], actor.node, schedule, cause)

    def _lose(self, actor: _Actor, schedule: Schedule, error: Exception) -> None:
        stop_if_fault(error, place_of(None, host_of(actor.node)), self._earlier_error)
        self._dismiss(actor)
        self._resized = -math.inf
        if not actor.ready:
            self._false_start(actor, str(error), hopeless=False)
        self._blame.suspect(actor.tasks)
        if len(actor.tasks) == 1:
            self._blame.inquire(actor.tasks[0], actor.node, actor.oom_kills)
        else:
            schedule.give_back(actor.tasks)

    def _strike(self, task: Task, node: str, schedule: Schedule, cause: str) -> None:
        if self._blame.strike(task, node):
            reason = f"the run killed its worker {STRIKES} times ({cause})"
            self._finished.append((task, failed(reason)))
            return
        schedule.give_back([task])
        # Idle workers may have died at the same moment. An empty batch finds that out, where this
        # run would go from one to the next and take the blame for them all.
        for actor in self._actors:
            if actor.call is None:
                actor.send([])

    def _false_start(self, actor: _Actor, cause: str, hopeless: bool) -> None:
        # Workers that were starting side by side count once: a lost node takes many of them.
        if actor.since > max(self._false_starts, default=-math.inf):
            self._false_starts.append(time.monotonic())
        if hopeless or len(self._false_starts) >= _FALSE_STARTS:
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
        short = self._need and schedule.backlog_seconds > _BACKLOG_SECONDS * cpus
        work = schedule.waiting + sum(len(actor.tasks) for actor in self._actors)
        wanted = min(self._limit, cpus + (max(cpus // 2, 2) if short else 0), max(work, 1))
        while len(self._actors) < wanted:
            handle = self._class.remote(self._environment)
            self._actors.append(_Actor(handle, handle.node.remote()))
        if self._need:
            for actor in self._actors[::-1]:
                rested = actor.call is None and now - actor.since > _IDLE_SECONDS
                if len(self._actors) > wanted and (rested or not actor.node):
                    self._dismiss(actor)
            self._explain_waiting(self._need, now)

    def _explain_waiting(self, need: Need, now: float) -> None:
        if any(actor.node for actor in self._actors):
            self._served = now
        elif now - self._served > 3:
            need.check_cluster()
            largest = largest_node()
            if largest is None and self._call_for_a_node is None:
                # An autoscaler ignores actors that fit none of its node types. For one bare CPU
                # it brings a node, whose size can then be checked.
                self._call_for_a_node = ray.remote(num_cpus=1)(lambda: None).remote()
            free = ray.available_resources()
            if free.get("CPU", 0) < 1 or min(free.get("memory", 0), largest or 0) < need.bytes:
                self._say("waiting")

    def _dismiss(self, actor: _Actor) -> None:
        self._actors.remove(actor)
        ray.kill(actor.handle)
