"""Long-lived actors that take batches of runs, and what happens when they are lost."""

import math
import pickle
import sys
import time
from collections.abc import Callable
from typing import Any

import ray

import engine
from sweep.errors import InputError, SweepError
from sweep.spec import Sweep
from sweep.system.machine_faults import stop_if_fault
from sweep.workers import supervisor
from sweep.workers.jobs import Context, failed, place_of
from sweep.workers.protocol import CODE_DIGEST, Greeting, Reply, hang_limits, read_reply
from sweep.workers.queue import RunQueue
from sweep.workers.ray.actor import PooledActor, Stage, actor_class
from sweep.workers.ray.capacity import MemoryRequirement, largest_node
from sweep.workers.ray.crash_retries import MOST_DEATHS, CrashRetries, host_of
from sweep.workers.spans import Ended, Span, columns_of, runs_in, split

_BATCH_SECONDS = 0.4
_FALSE_STARTS = 10  # One after another, with no worker ready in between.
_IDLE_SECONDS = 30.0  # After which a surplus actor is let go, so that its node can be given back.
_BACKLOG_SECONDS = 30.0  # Work per CPU beyond which a cluster is asked for more.


class Pool:
    """Keeps an actor on each CPU busy with runs.

    On a cluster there is a `memory` requirement, and Ray puts no more actors on a node than fit.
    """

    def __init__(
        self,
        sweep: Sweep,
        environment: supervisor.Environment,
        limit: float,
        memory: MemoryRequirement | None,
        say: Callable[[str], None],
    ) -> None:
        self._sweep = sweep
        self._environment = environment
        self._limit = limit
        self._memory = memory
        self._say = say
        self._class = actor_class().options(memory=memory and memory.bytes)
        self._context = Context.of(sweep)
        self._shared = ray.put(pickle.dumps(self._context))
        self._retries = CrashRetries()
        self._actors: list[PooledActor] = []
        self._false_starts: list[float] = []
        self._earlier_error = sys.exception()
        self._resized = -math.inf
        self._served = time.monotonic()
        self._finished: list[Ended] = []
        self._call_for_a_node: Any = None

    @property
    def size(self) -> int:
        """How many actors are ready."""
        return sum(actor.stage in (Stage.WORKING, Stage.IDLE) for actor in self._actors)

    @property
    def only_waits(self) -> bool:
        """Whether all the runners are starting, so that none needs the driver for a while."""
        return {actor.stage for actor in self._actors} == {Stage.STARTING}

    def advance(self, queue: RunQueue) -> list[Ended]:
        """Keep the actors busy, wait a moment, and return the runs that have ended."""
        self._resize(queue)
        for run, node in self._retries.findings():
            if node:
                self._retry_or_fail(run, node, queue, "its actor was lost")
            else:
                queue.give_back([run])
        self._dispatch(queue)
        calls = {actor.call: actor for actor in self._actors if actor.stage is not Stage.IDLE}
        if not calls:
            time.sleep(0.05)
        elif ray.wait(list(calls), timeout=0.1)[0]:
            for call in ray.wait(list(calls), num_returns=len(calls), timeout=0)[0]:
                self._receive(calls[call], queue)
            self._dispatch(queue)
        finished, self._finished = self._finished, []
        return finished

    def close(self) -> None:
        for actor in list(self._actors):
            self._dismiss(actor)
        if self._call_for_a_node is not None:
            ray.cancel(self._call_for_a_node)

    def _dispatch(self, queue: RunQueue) -> None:
        share = math.ceil(queue.waiting / max(self.size, 1))
        for actor in self._actors:
            if actor.stage is Stage.IDLE and (spans := queue.take(_BATCH_SECONDS, share)):
                batch, rest = split(spans, self._retries.may_share_a_batch(spans))
                queue.give_back(rest)
                actor.send(batch)
        for actor in self._actors:
            if runs_in(actor.spans) > 1 and not actor.next_spans:
                self._send_ahead(actor, queue)

    def _send_ahead(self, actor: PooledActor, queue: RunQueue) -> None:
        """Send a second batch of short runs, if many wait. It is no more than the actor's share.

        A batch of one run never has another beside it, so a lost actor blames no wrong run.
        """
        if queue.backlog_seconds < 2 * _BATCH_SECONDS * len(self._actors):
            return
        spans = queue.take(_BATCH_SECONDS, queue.waiting // len(self._actors))
        if 1 < runs_in(spans) <= self._retries.may_share_a_batch(spans):
            actor.send_ahead(spans)
        else:
            queue.give_back(spans)

    def _receive(self, actor: PooledActor, queue: RunQueue) -> None:
        try:
            answer = ray.get(actor.call)
        except ray.exceptions.RayError as error:
            self._lose(actor, queue, error)
            return
        if actor.stage is Stage.UNPLACED:
            actor.node = answer
            actor.start_runner(self._shared)
            return
        reply = read_reply(answer, actor.spans, self._context.time_limits)
        actor.oom_kills = reply.oom_kills
        if reply.greeting:
            self._check_same_code(reply.greeting)
        self._finished += reply.ended
        if reply.state != "idle":
            queue.give_back(actor.withdraw_next())

        if reply.state == "dead":
            self._runner_died(actor, queue, reply)
            actor.start_runner(self._shared)
            actor.since = time.monotonic()
        elif reply.state == "busy":  # In a slow run: its batch-mates go to other actors.
            actor.spans, rest = split(reply.rest, 1)
            queue.give_back(rest)
            actor.call = actor.handle.wait.remote(hang_limits(actor.spans, self._context))
        else:
            queue.give_back(reply.rest)
            if actor.stage is Stage.STARTING:
                self._false_starts.clear()
            actor.go_on()

    def _check_same_code(self, greeting: Greeting) -> None:
        if greeting.engine != engine.SOURCE_DIGEST:
            raise InputError(
                f"a worker has a different engine ({greeting.engine}) from this machine "
                f"({engine.SOURCE_DIGEST}). Install the same symsweep on every node."
            )
        if greeting.code != CODE_DIGEST:
            raise InputError(
                f"a worker has a different symsweep ({greeting.code}) from this machine "
                f"({CODE_DIGEST}). Install the same one on every node."
            )
        for name, entry in self._sweep.entries.items():
            if (digest := greeting.plug_ins[name]) != entry.method.digest:
                code = entry.source.origin or entry.source.use
                versions = f", with {entry.method.version}" if entry.method.version else ""
                raise InputError(
                    f"a worker has another {code} ({digest}) than the sweep began with "
                    f"({entry.method.digest}{versions}). Undo any edit, and install one on all "
                    "nodes."
                )
        if greeting.compiling:
            self._say("compiling")

    def _runner_died(self, actor: PooledActor, queue: RunQueue, reply: Reply) -> None:
        if actor.stage is Stage.STARTING:
            self._false_start(actor, reply.log.strip() or str(reply.crash), not reply.by_signal)
        elif reply.rest and reply.crash:
            [run], rest = split(reply.rest, 1)
            queue.give_back(rest)
            self._retry_or_fail(run, actor.node, queue, reply.crash)
        else:
            queue.give_back(reply.rest)

    def _lose(self, actor: PooledActor, queue: RunQueue, error: Exception) -> None:
        stop_if_fault(error, place_of(None, host_of(actor.node)), self._earlier_error)
        self._dismiss(actor)
        self._resized = -math.inf
        if actor.stage in (Stage.UNPLACED, Stage.STARTING):
            self._false_start(actor, str(error), hopeless=False)
        queue.give_back(actor.withdraw_next())
        self._retries.suspect(actor.spans)
        if runs_in(actor.spans) == 1 and not self._retries.excuse(actor.spans[0], error):
            self._retries.inquire(actor)
        else:
            queue.give_back(actor.spans)

    def _retry_or_fail(self, run: Span, node: str, queue: RunQueue, cause: str) -> None:
        if self._retries.count_death(run, node):
            reason = f"the run killed its worker {MOST_DEATHS} times ({cause})"
            [columns] = columns_of([run], [failed(reason)])
            self._finished.append(Ended(run, columns))
            return
        queue.give_back([run])
        # Idle workers may have died at the same moment. An empty batch finds that out, where this
        # run would go from one to the next and take the blame for them all.
        for actor in self._actors:
            if actor.stage is Stage.IDLE:
                actor.send([])

    def _false_start(self, actor: PooledActor, cause: str, hopeless: bool) -> None:
        # Workers that were starting side by side count once: a lost node takes many of them.
        if actor.since > max(self._false_starts, default=-math.inf):
            self._false_starts.append(time.monotonic())
        if hopeless or len(self._false_starts) >= _FALSE_STARTS:
            raise SweepError(
                f"a worker cannot start:\n{cause}\n"
                "Every node needs the same Python, symsweep and the plug-ins' packages."
            )

    def _resize(self, queue: RunQueue) -> None:
        """An actor per CPU, and on a cluster some more, whose waiting calls for new nodes."""
        now = time.monotonic()
        if now - self._resized < 1:
            return
        self._resized = now
        cpus = int(ray.cluster_resources().get("CPU", 0))
        short = self._memory and queue.backlog_seconds > _BACKLOG_SECONDS * cpus
        work = queue.waiting + sum(runs_in(actor.spans) for actor in self._actors)
        # Actors that find no CPU are what makes an autoscaler add nodes.
        wanted = min(self._limit, cpus + (max(cpus // 2, 2) if short else 0), max(work, 1))
        while len(self._actors) < wanted:
            handle = self._class.remote(self._environment)
            self._actors.append(PooledActor(handle, handle.node.remote()))
        if self._memory:
            for actor in self._actors[::-1]:
                rested = actor.stage is Stage.IDLE and now - actor.since > _IDLE_SECONDS
                if len(self._actors) > wanted and (rested or actor.stage is Stage.UNPLACED):
                    self._dismiss(actor)
            self._explain_waiting(self._memory, now)

    def _explain_waiting(self, memory: MemoryRequirement, now: float) -> None:
        if any(actor.stage is not Stage.UNPLACED for actor in self._actors):
            self._served = now
        elif now - self._served > 3:
            memory.check_cluster()
            largest = largest_node()
            if largest is None and self._call_for_a_node is None:
                # An autoscaler ignores actors that fit none of its node types. For one bare CPU
                # it brings a node, whose size can then be checked.
                self._call_for_a_node = ray.remote(num_cpus=1)(lambda: None).remote()
            free = ray.available_resources()
            if free.get("CPU", 0) < 1 or min(free.get("memory", 0), largest or 0) < memory.bytes:
                self._say("waiting")

    def _dismiss(self, actor: PooledActor) -> None:
        self._actors.remove(actor)
        ray.kill(actor.handle)
