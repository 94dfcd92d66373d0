"""What a runner's replies mean. The pool of actors and `symsweep check` both read them here."""

import os
import pickle
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from sweep.errors import MachineError
from sweep.spec.time_limits import TimeLimits
from sweep.system.machine_faults import stop_if_fault_ended_process
from sweep.workers.jobs import Job, Outcome, hung, place_of, timed_out
from sweep.workers.supervisor import RawReply, State


@dataclass(frozen=True)
class Greeting:
    """A runner's first message, by which the driver knows that both have the same code."""

    engine: str  # The digest of its source.
    plug_ins: dict[str, str | None]  # Their digests, by entry.
    compiling: bool


@dataclass(frozen=True)
class Reply:
    """What has happened since the last reply."""

    state: State
    greeting: Greeting | None
    outcomes: list[Outcome]  # Of the first jobs of the batch, in order.
    oom_kills: int  # The count of the runner's node when the batch began.
    crash: str | None  # How the runner died, unless it lives, or was ended for a time limit.
    log: str  # The end of a dead runner's standard error.
    by_signal: bool  # Whether a signal ended it, which may have come from outside.


def read_reply(raw: RawReply, jobs: Sequence[Job], limits: dict[str, TimeLimits]) -> Reply:
    """Open a reply about these jobs. Raises a fault of the machine."""
    messages = [pickle.loads(message) for message in raw["messages"]]
    if messages and isinstance(messages[-1], MachineError):
        raise messages[-1]
    greeting = messages.pop(0) if messages and isinstance(messages[0], Greeting) else None
    if (death := raw["death"]) is None:
        return Reply(raw["state"], greeting, messages, raw["oom_kills"], None, "", False)

    code = death["code"]
    in_hand = jobs[len(messages)] if len(messages) < len(jobs) else None
    crash: str | None = f"signal {-code}" if code < 0 else f"exit code {code}"
    is_timeout = code == -signal.SIGPROF or death["hang"] == "timeout"
    if is_timeout and in_hand and (timeout := limits[in_hand.entry].timeout):
        messages.append(timed_out(timeout))
        crash = None
    elif death["hang"] and in_hand:
        messages.append(hung(limits[in_hand.entry].patience))
        crash = None
    else:
        place = place_of(in_hand, death["host"])
        stop_if_fault_ended_process(code, death["oom_killed"], death["log"], place)
    return Reply("dead", greeting, messages, raw["oom_kills"], crash, death["log"], code < 0)


def hang_limits(jobs: Sequence[Job], limits: dict[str, TimeLimits]) -> tuple[float, float] | None:
    """For `Supervisor.wait`, while the first of these jobs runs. A runner that starts has none."""
    timeout, patience = limits[jobs[0].entry] if jobs else (None, None)
    return (timeout, patience) if timeout and patience else None


def drivers_imports() -> dict[str, str]:
    """The environment in which a runner on this machine imports what this process does."""
    return {"PYTHONPATH": os.pathsep.join(os.path.abspath(folder) for folder in sys.path)}
