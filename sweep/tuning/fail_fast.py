"""Stopping early for an entry that does not work at all."""

from typing import Any, NoReturn

from sweep.errors import SweepError
from sweep.tuning.dispatch import OPENING_RUNS, Block, Task


class Probation:
    """It lasts until one of the entry's runs works.

    Its failed rows wait meanwhile, so that a folder is not tied to an algorithm that never ran.
    """

    def __init__(self, planned_trials: int) -> None:
        self.trials: list[Block] = []
        self._enough_trials = min(planned_trials, OPENING_RUNS)
        self._opening: set[tuple[Block, int, int]] = set()
        self._failed_trials: set[Block] = set()
        self._failures: list[dict[str, Any]] = []

    def expect(self, opening: list[Task]) -> None:
        self._opening = {task[:3] for task in opening}

    def admit(self, task: Task, row: dict[str, Any]) -> list[dict[str, Any]]:
        """The rows that may now be saved. Raises once the opening runs have all failed.

        With few trials in flight, it waits for more: one bad configuration must not stop an entry.
        """
        if row["status"] == "ok":
            return [*self._failures, row]
        self._failures.append(row)
        self._failed_trials.add(task.block)
        self._opening.discard(task[:3])
        if not self._opening and len(self._failed_trials) >= self._enough_trials:
            self.give_up()
        return []

    def give_up(self) -> NoReturn:
        last = self._failures[-1]
        raise SweepError(
            f"the first {len(self._failures)} runs of {last['algorithm']} all failed, so the "
            f"sweep stops here:\n{last['failure']}\nMend that entry, then run the same command. "
            "If that adds a setting or changes a key of the whole sweep, pass a new --out."
        )
