"""A runner process without Ray, for a few runs of which a crash must not end the command."""

import pickle
from collections.abc import Callable, Iterator

from sweep.errors import SweepError
from sweep.workers.jobs import Context, Job, Outcome, failed
from sweep.workers.protocol import Reply, drivers_imports, hang_limits, read_reply
from sweep.workers.supervisor import RawReply, Supervisor


class LocalRunner:
    """Makes one run at a time. After a failed one, the process may be gone."""

    def __init__(self, context: Context, say: Callable[[str], None]) -> None:
        self.context = context
        # Each process hashes text its own way, which shows a plug-in that depends on that.
        self._supervisor = Supervisor(drivers_imports() | {"PYTHONHASHSEED": "random"})
        for reply in self._replies(self._supervisor.start(pickle.dumps(context)), []):
            if reply.state == "dead":
                raise SweepError(f"a worker cannot start:\n{reply.log}")
            if reply.greeting and reply.greeting.compiling and reply.state == "busy":
                say("compiling")

    def run(self, job: Job) -> Outcome:
        replies = list(self._replies(self._supervisor.run(pickle.dumps([job])), [job]))
        outcomes = [outcome for reply in replies for outcome in reply.outcomes]
        return outcomes[0] if outcomes else failed(f"it killed its worker ({replies[-1].crash})")

    def close(self) -> None:
        self._supervisor.stop()

    def _replies(self, raw: RawReply, jobs: list[Job]) -> Iterator[Reply]:
        """This reply and the later ones, until the runner is idle or dead."""
        while True:
            reply = read_reply(raw, jobs, self.context.time_limits)
            yield reply
            if reply.state != "busy":
                return
            raw = self._supervisor.wait(hang_limits(jobs, self.context.time_limits))
