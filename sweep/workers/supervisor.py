"""The body of a Ray actor. It hands batches to a runner process, and watches that.

Because runs happen in another process, the actor can always answer: it returns finished runs while
a slow one goes on, and knows exactly which run crashed or used up its time.

This module is sent to the workers by value, and passes on bytes that it does not open. It must
call nothing of ours but `cgroups`, `hangs` and `marks`, which travel with it, because Ray puts
the user's folder first on the actor's path, where a `sweep.py` or `engine.py` of theirs would hide
ours.
"""

import json
import os
import platform
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Literal, NamedTuple, TypedDict

from sweep.system.cgroups import OomKills
from sweep.system.environment import THREAD_LIMITS
from sweep.system.hangs import Hang, HangWatch
from sweep.system.marks import MARK, end_marked

State = Literal["idle", "busy", "dead"]

LAST_START = 0.5  # Seconds into a batch after which no further run begins.
_ANSWER = 1.0  # Seconds after which the actor answers, even in the middle of a run.
_COLLECT = 0.05
_BUFFER_BYTES = 2**20  # Room for the outcomes of `_COLLECT` seconds. macOS's default is 8 KB.
_ONE_THREAD = dict.fromkeys(THREAD_LIMITS, "1")
_RAYS_PREFIXES = "RAY_", "SPT_NOENV"
_RAYS_DEBUGGER = "ray.util.rpdb.set_trace"  # Its value for PYTHONBREAKPOINT.

# In a runner's environment: as JSON, the changes that make it the user's once Python has started.
USERS_VARIABLES = "SYMSWEEP_USERS_VARIABLES"


class Environment(NamedTuple):
    """The variables of a runner."""

    users: dict[str, str] | None = None  # What runs and their children see. None: the node's own.
    for_start: dict[str, str] | None = None  # More, which the runner needs only to start.


def _variables_for_runner(environment: Environment) -> dict[str, str]:
    users = _without_rays(os.environ) if environment.users is None else environment.users
    for_runs = _ONE_THREAD | users
    for_start = _ONE_THREAD | (environment.for_start or {})
    undoing = {name: for_runs.get(name) for name in [*for_start, USERS_VARIABLES]}
    return for_runs | for_start | {USERS_VARIABLES: json.dumps(undoing)}


def _without_rays(variables: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in variables.items()
        if not (name.startswith(_RAYS_PREFIXES) or value == _RAYS_DEBUGGER)
    }


class Death(TypedDict):
    """How a runner ended."""

    code: int
    oom_killed: bool
    hang: Hang | None  # For which the supervisor ended it.
    log: str
    host: str


class RawReply(TypedDict):
    """What each call of a supervisor returns. `protocol.read_reply` opens it."""

    state: State
    messages: list[bytes]
    columns: bytes  # In place of the messages, if a whole batch has ended within one call.
    oom_kills: int  # The node's count when the batch began.
    death: Death | None


def _pipe() -> tuple[Connection, Connection]:
    ours, theirs = socket.socketpair()
    for end in (ours, theirs):
        end.setblocking(True)
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
    return Connection(ours.detach()), Connection(theirs.detach())


class Supervisor:
    """Starts a runner, gives it batches, and reports on it."""

    def __init__(self, environment: Environment) -> None:
        self._environment = _variables_for_runner(environment)
        self._mark = self._environment[MARK] = uuid.uuid4().hex
        self._oom_kills = OomKills()
        self._state: State = "dead"  # As last replied.

    def start(self, context: bytes) -> RawReply:
        self._kills_before = self._oom_kills.count()
        self._link, link = _pipe()
        self._outcomes, outcomes = _pipe()
        self._waiting = select.poll()
        self._waiting.register(self._outcomes, select.POLLIN)
        theirs = link.fileno(), outcomes.fileno()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "sweep.workers.runner", *map(str, theirs)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._log,
            pass_fds=theirs,
            env=self._environment,
        )
        self._hangs = HangWatch(self._process.pid)
        link.close()
        outcomes.close()
        with suppress(OSError):  # The reply will say that the runner is dead.
            self._link.send_bytes(context)
        return self.wait()

    def run(self, batch: bytes) -> RawReply:
        self._kills_before = self._oom_kills.count()
        self._hangs.reset()
        with suppress(OSError):
            self._link.send((time.monotonic() + LAST_START, batch))
        reply = self._collect(None)
        return {**reply, "messages": []} if reply["columns"] else reply

    def run_next(self, batch: bytes) -> RawReply | None:
        """`run`, for a batch that was sent before the last one's reply was read.

        Unless that reply was "idle", this does nothing, and the sender knows so from that reply.
        """
        return self.run(batch) if self._state == "idle" else None

    def wait(self, limits: tuple[float, float | None] | None = None) -> RawReply:
        """`limits` are the timeout and the patience of the run in hand, to watch it for hangs."""
        # The batch's columns would repeat the runs that an earlier reply has had.
        return {**self._collect(limits), "columns": b""}

    def _collect(self, limits: tuple[float, float | None] | None) -> RawReply:
        deadline = time.monotonic() + _ANSWER
        messages: list[bytes] = []
        try:
            while time.monotonic() < deadline:
                # Outcomes pile up meanwhile: waking for each would slow short runs down.
                ended = self._link.poll(_COLLECT)
                # A child that a plug-in has forked keeps the connections open after the runner.
                gone = self._process.poll() is not None
                while self._waiting.poll(0):
                    messages.append(self._outcomes.recv_bytes())
                if gone:
                    return self._dead(messages)
                if ended:
                    return self._reply("idle", messages, columns=self._link.recv_bytes())
        except (EOFError, OSError):
            return self._dead(messages)
        if limits and not messages and (hang := self._hangs.look(_ANSWER, *limits)):
            self._process.kill()
            return self._dead([], hang)
        return self._reply("busy", messages)

    def stop(self) -> None:
        with self._process, self._link, self._outcomes, self._log:
            self._process.kill()
        end_marked(self._mark)

    def _dead(self, messages: list[bytes], hang: Hang | None = None) -> RawReply:
        code = self._process.wait()
        end_marked(self._mark)
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - 2000, 0))
        log = self._log.read().decode(errors="replace")
        oom_killed = code == -signal.SIGKILL and self._oom_kills.count() > self._kills_before
        death = Death(code=code, oom_killed=oom_killed, hang=hang, log=log, host=platform.node())
        return self._reply("dead", messages, death=death)

    def _reply(
        self, state: State, messages: list[bytes], columns: bytes = b"", death: Death | None = None
    ) -> RawReply:
        self._state = state
        kills = self._kills_before
        return RawReply(
            state=state, messages=messages, columns=columns, oom_kills=kills, death=death
        )
