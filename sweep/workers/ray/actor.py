"""A Ray actor, and what the driver knows of it."""

import pickle
import time
from dataclasses import dataclass, field
from typing import Any

import ray

from sweep.workers import cgroups, hangs, supervisor
from sweep.workers.spans import Span


def actor_class() -> Any:
    class Actor(supervisor.Supervisor):
        def node(self) -> str:
            return str(ray.get_runtime_context().get_node_id())

    for module in (supervisor, cgroups, hangs):
        ray.cloudpickle.register_pickle_by_value(module)
    return ray.remote(num_cpus=1)(Actor)


@dataclass(eq=False)
class ActorState:
    """An actor's batch, and the next one, which keeps it working while the driver is busy."""

    handle: Any
    call: Any  # The answer that is awaited, or None while the actor is idle.
    node: str = ""  # Known once Ray has found it a place.
    ready: bool = False
    oom_kills: int = 0  # On its node, as it last reported them.
    spans: list[Span] = field(default_factory=list)
    next_call: Any = None
    next_spans: list[Span] = field(default_factory=list)
    since: float = field(default_factory=time.monotonic)  # It has been starting, or idle.

    def send(self, spans: list[Span]) -> None:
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

    def end_batch(self) -> None:
        """Note that the actor is ready, and has gone on to its next batch if it has one."""
        self.ready = True
        self.call = self.next_call
        self.spans = self.withdraw_next()
        self.since = time.monotonic()
