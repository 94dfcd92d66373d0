"""Adding diagnostics to runs that were made without them.

The runs that the report draws are repeated, and their rows gain what they record. Nothing else in a
row changes, not even its CPU time. So no score, winner or verdict can.
"""

from pathlib import Path
from typing import Any

from sweep.spec import Sweep
from sweep.spec.columns import Row, as_rows, grouped
from sweep.store.amending import rewriting
from sweep.store.layout import next_earlier_folder
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot
from sweep.store.schema import amended
from sweep.text.phrases import count
from sweep.tuning.progress import Progress
from sweep.workers.executor import Executor, Workers
from sweep.workers.jobs import Job
from sweep.workers.queue import RunQueue
from sweep.workers.repeating import job_of
from sweep.workers.spans import batch_of

_CHOOSING = ["algorithm", "phase", "attempt", "status", "diagnostics"]
_FOR_A_JOB = ["run_id", "problem", "seed", "varied", "budget", "budget_seconds", "stop_reason"]
_RESULT = ["evaluations", "train_nmse"]  # What tells that a run has repeated.
_JOBS_OF_A_RECIPE = 64  # A recipe travels whole with each batch of its runs.


class Diagnoser:
    """When it is told to stop, it keeps what it has, and raises KeyboardInterrupt."""

    def __init__(self, sweep: Sweep, folder: Path, manifest: Manifest, progress: Progress) -> None:
        self._sweep = sweep
        self._folder = folder
        self._manifest = manifest
        self._progress = progress
        self._queue = RunQueue(sweep.entries)
        self._rows = Snapshot.of(folder, manifest.settings)
        self._total = sum(len(self._lacking(part)) for part in self._rows.tables(_CHOOSING))

    def run(self, executor: Executor, stops: list[int]) -> None:
        if not self._total:
            return
        say, former = self._progress.say, next_earlier_folder(self._folder)
        say(f"Repeating {count(self._total, 'run')} to add their diagnostics.")
        with (
            executor.start(say) as workers,
            rewriting(self._folder, self._sweep, self._manifest, say) as write,
        ):
            for part in self._rows.tables():
                write(amended(part, self._recorded(part, workers, stops)))
            if not self._queue.ended:
                raise KeyboardInterrupt
        say(f"The folder as it was stays whole in {former}.")
        if stops:
            raise KeyboardInterrupt

    def _lacking(self, part: Any) -> list[int]:
        """The positions of the runs to repeat."""
        rows = part.select(_CHOOSING).to_pylist()
        return [position for position, row in enumerate(rows) if self._lacks_them(row)]

    def _lacks_them(self, row: Row) -> bool:
        counts = row["phase"] == "search" or row["attempt"] == self._manifest.attempt
        is_drawn = counts and (row["phase"] == "confirm" or not self._sweep.keys.confirms)
        can_record = row["status"] == "ok" and self._manifest.can(row["algorithm"]).take_a_task
        return is_drawn and can_record and row["diagnostics"] is None

    def _recorded(self, part: Any, workers: Workers, stops: list[int]) -> dict[int, Row]:
        """By position, the columns that a part's rows gain."""
        positions = [] if stops else self._lacking(part)
        columns = part.select([*_CHOOSING, *_FOR_A_JOB, *_RESULT, *self._manifest.settings])
        rows = columns.take(positions).to_pylist() if positions else []
        stored = {row["run_id"]: (at, row) for at, row in zip(positions, rows, strict=True)}
        self._ask_for(rows)
        gains: dict[int, Row] = {}
        while len(gains) < len(stored) and not stops:
            for job, outcome in self._advance(workers, stops):
                position, row = stored[job.run_id]
                gains[position] = _gain(row, outcome)
        return gains

    def _ask_for(self, rows: list[Row]) -> None:
        for name, own in grouped(rows, "algorithm").items():
            jobs = [job_of(row, self._manifest, self._sweep.entries[name].method) for row in own]
            for start in range(0, len(jobs), _JOBS_OF_A_RECIPE):
                some = jobs[start : start + _JOBS_OF_A_RECIPE]
                self._queue.add(iter(batch_of(some)), len(some))

    def _advance(self, workers: Workers, stops: list[int]) -> list[tuple[Job, Row]]:
        """The runs that have ended meanwhile."""
        try:
            ended = workers.advance(self._queue)
        except KeyboardInterrupt:  # In this process, a signal drops the run in hand.
            stops.append(0)
            return []
        made: list[tuple[Job, Row]] = []
        for (recipe, positions), columns in ended:
            seconds = list(filter(None, columns.get("cpu_seconds", ())))
            self._queue.note_end(recipe.entry, len(positions), seconds)
            made += zip(map(recipe.job, positions), as_rows(columns), strict=True)
        if self._progress.due:
            self._progress.show_share(self._queue.ended / self._total, [])
        return made


def _gain(row: Row, outcome: Row) -> Row:
    """A run that has gone otherwise says nothing of the stored one, and is not tried again."""
    if any(outcome.get(name) != row[name] for name in _RESULT):
        return {"diagnostics": False}
    return {name: outcome.get(name) for name in ("metrics", "series", "diagnostics")}
