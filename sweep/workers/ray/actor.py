"""A Ray actor, and what the driver knows of it."""

import pickle
import time
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import ray

from sweep.system import cgroups, hangs, marks
from sweep.workers import supervisor
from sweep.workers.spans import Span


def actor_class() -> Any:
    class Actor(supervisor.Supervisor):
        def node(self) -> str:
            return str(ray.get_runtime_context().get_node_id())

    for module in (supervisor, cgroups, hangs, marks):
        ray.cloudpickle.register_pickle_by_value(module)
    return ray.remote(num_cpus=1)(Actor)


class Stage(Enum):
    """An actor's life, in order. It then works and idles by turns, until its runner dies."""

    UNPLACED = auto()  # Ray is finding it a node, and will answer with that.
    STARTING = auto()  # Its runner starts: at first, and again after each death.
    WORKING = auto()  # Its runner has a batch.
    IDLE = auto()  # The one stage in which no answer is awaited.


@dataclass(eq=False)
class PooledActor:
    """An actor's batch, and the next one, which keeps it working while the driver is busy."""

    handle: Any
    call: Any  # The answer that is awaited.
    stage: Stage = Stage.UNPLACED
    node: str = ""
    oom_kills: int = 0  # On its node, as it last reported them.
    spans: list[Span] = field(default_factory=list)
    next_call: Any = None
    next_spans: list[Span] = field(default_factory=list)
    since: float = field(default_factory=time.monotonic)  # It has been starting, or idle.

    def start_runner(self, context: Any) -> None:
        self.stage = Stage.STARTING
        self.spans = []
        self.call = self.handle.start.remote(context)

    def send(self, spans: list[Span]) -> None:
        self.stage = Stage.WORKING
        self.spans = spans
        self.call = self.handle.run.remote(pickle.dumps(spans))

    def send_ahead(self, spans: list[Span]) -> None:
        self.next_spans = spans
        self.next_call = self.handle.run_next.remote(pickle.dumps(spans))

    def withdraw_next(self) -> list[Span]:
        """Give up the next batch. After any reply but "idle", the actor leaves it alone too."""
        spans = self.next_spans
        self.next_spans = []
        self.next_call = None
        return spans

    def go_on(self) -> None:
        """Note that the runner has started or ended a batch, and taken up the next one, if any."""
        self.stage = Stage.WORKING if self.next_spans else Stage.IDLE
        self.call = self.next_call
        self.spans = self.withdraw_next()
        self.since = time.monotonic()
