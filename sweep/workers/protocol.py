"""Opening a supervisor's answer, which the pool and the pilot do alike."""

import pickle
import signal
from collections.abc import Sequence
from typing import Any

from sweep.errors import MachineError
from sweep.system.machine_faults import stop_if_fault_ended_process
from sweep.workers.jobs import Job, place_of


def messages_of(answer: dict[str, Any], jobs: Sequence[Job]) -> list[Any]:
    """The runner's greeting, or the outcomes of the first jobs. Raises a fault of the machine."""
    messages = [pickle.loads(message) for message in answer["messages"]]
    if messages and isinstance(messages[-1], MachineError):
        raise messages[-1]
    if answer["state"] == "dead" and answer["code"] != -signal.SIGPROF:  # That is our `timeout`.
        in_hand = jobs[len(messages)] if len(messages) < len(jobs) else None
        place = place_of(in_hand, answer["host"])
        stop_if_fault_ended_process(answer["code"], answer["oom_killed"], answer["log"], place)
    return messages
