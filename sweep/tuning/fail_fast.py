"""Stopping early for an entry that does not work at all."""

from typing import NoReturn

from sweep.errors import SweepError
from sweep.spec.columns import Row
from sweep.tuning.blocks import Block
from sweep.tuning.dispatch import OPENING_RUNS
from sweep.workers.jobs import Job


class FailFast:
    """Stops the sweep if a new entry's opening runs all fail. One run that works ends the watch.

    The failed rows wait meanwhile, so that a folder holds nothing of an entry that never ran.
    """

    def __init__(self, planned_trials: int) -> None:
        self.trials: list[Block] = []
        self._enough_trials = min(planned_trials, OPENING_RUNS)
        self._opening: set[str] = set()  # The ids of the opening runs that have not ended.
        self._failed_trials: set[str] = set()
        self._failures: list[Row] = []

    def expect(self, opening: list[Job]) -> None:
        self._opening = {job.run_id for job in opening}

    def admit(self, row: Row) -> list[Row]:
        """The rows that may now be saved. Raises once the opening runs have all failed.

        With few trials in flight, it waits for more: one bad configuration must not stop an entry.
        """
        if row["status"] == "ok":
            return [*self._failures, row]
        self._failures.append(row)
        self._failed_trials.add(row["config_id"])
        self._opening.discard(row["run_id"])
        if not self._opening and len(self._failed_trials) >= self._enough_trials:
            self.give_up()
        return []

    def give_up(self) -> NoReturn:
        last = self._failures[-1]
        raise SweepError(
            f"the first {len(self._failures)} runs of {last['algorithm']} all failed, so the "
            f"sweep stops here:\n{last['failure']}\nMend that entry, then run the same command."
        )
