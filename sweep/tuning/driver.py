"""Runs a sweep: moves each entry through its phases, and saves the rows as they arrive."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sweep.spec import Configuration, Sweep
from sweep.store.attempts import begin_attempt
from sweep.store.folder import claim
from sweep.store.manifest import AblationRecord, Manifest
from sweep.store.parts import Snapshot, Writer
from sweep.system.interruption import stop_requests, uninterrupted
from sweep.text.phrases import count
from sweep.tuning.blocks import Block
from sweep.tuning.dispatch import Dispatcher
from sweep.tuning.fail_fast import FailFast
from sweep.tuning.phases import tune
from sweep.tuning.progress import Progress
from sweep.tuning.repeat_check import RepeatCheck
from sweep.tuning.status import EntryStatus
from sweep.tuning.stored_runs import StoredRuns, WinnerChanged
from sweep.tuning.study.journal import Journal
from sweep.tuning.study.samplers import sampler_for
from sweep.tuning.study.translation import quiet
from sweep.workers.executor import Executor, Workers
from sweep.workers.spans import Ended, GivenJobs

_NEXT_PHASE = {"search": "race", "race": "confirm", "confirm": "ablation"}


@contextmanager
def completed(
    sweep: Sweep, folder: Path, workers: int | None, address: str | None, progress: Progress
) -> Iterator[Journal]:
    """Make the runs that the folder lacks, then yield its journal while it is still locked.

    Raises KeyboardInterrupt when told to stop.
    """
    executor = Executor(sweep, workers, address)
    with claim(folder, sweep, progress.say) as (manifest, finished), quiet():
        for data in sweep.datasets.values():
            progress.say(data.read)
        for name, entry in manifest.entries.items():
            for setting, column in entry["renamed"].items():
                progress.say(f"The setting {setting} of {name} is in the column {column}.")
        if finished:
            yield _journal_of(finished, sweep, folder, manifest)
            return
        with stop_requests() as stops, progress:
            try:
                driver = Driver(sweep, folder, manifest, progress)
                driver.run(executor, stops)
            except WinnerChanged:
                progress.say("The race now has another winner, so a new attempt begins.")
                begin_attempt(manifest, new_race=True)
                manifest.write(folder)
                driver = Driver(sweep, folder, manifest, progress)
                driver.run(executor, stops)
        manifest.finished_runs = driver.rows
        manifest.write(folder)
        yield driver.journal


def _journal_of(finished: Snapshot, sweep: Sweep, folder: Path, manifest: Manifest) -> Journal:
    """Write the journal of a finished sweep anew, from its rows."""
    journal = Journal(folder, sweep)
    stored = StoredRuns(finished, manifest.attempt, sweep)
    for name, entry in sweep.entries.items():
        repetitions = range(manifest.sweep["algorithms"][name]["repetitions"])
        for number, varied in sorted(stored.trials[name].items()):
            trial = Block(entry.configure(varied), entry.budget, "search", repetitions, number)
            stored.fill(trial)
            if not trial.missing:
                journal.add(trial)
    return journal


class Driver:
    """Sees one attempt through. It is the phases' `Scheduler`."""

    def __init__(self, sweep: Sweep, folder: Path, manifest: Manifest, progress: Progress) -> None:
        self._sweep = sweep
        self._folder = folder
        self._manifest = manifest
        self._progress = progress
        self._writer = Writer(folder, manifest.settings)
        rows = Snapshot.of(folder, manifest.settings)
        self._rows_before = rows.count()
        self._stored = StoredRuns(rows, manifest.attempt, sweep)
        self._dispatcher = Dispatcher(sweep, manifest)
        self.journal = Journal(folder, sweep)
        self._untold: list[Block] = []  # Ended trials, until their runs are on disk.
        self._awaited: dict[str, Block] = {}
        self._statuses: dict[str, EntryStatus] = {}
        self._fail_fast: dict[str, FailFast] = {}
        self._plans: dict[str, Iterator[Block]] = {}
        self._repeat_checks: dict[str, RepeatCheck] = {}
        for name, entry in sweep.entries.items():
            self._statuses[name] = EntryStatus(name, sum(sweep.runs(entry).values()))
            if not self._stored.trials[name]:
                self._fail_fast[name] = FailFast(entry.trials)
            sampler = sampler_for(sweep, entry, self._stored.trials[name])
            self._plans[name] = tune(sweep, entry, sampler, self)

    @property
    def rows(self) -> int:
        """How many the folder holds, once all are saved."""
        return self._rows_before + self._dispatcher.queue.ended

    def run(self, executor: Executor, stops: list[int]) -> None:
        self._advance_plans()
        self._tell_journal()
        self._queue_repeat_checks()
        for watch in self._fail_fast.values():
            watch.expect(self._dispatcher.promote_opening_runs(watch.trials))
        with ExitStack() as stack:
            if self._has_work and not stops:
                done, total = self._totals()
                going_on = f"Going on with {done:,} of" if done else "Starting"
                self._progress.say(f"{going_on} {count(total, 'run')}.")
                workers = stack.enter_context(executor.start(self._progress.say))
            stack.callback(self._save_all)  # Before the workers are shut down, which takes a while.
            while self._has_work:
                if stops:
                    raise KeyboardInterrupt
                self._step(workers)

    # The phases call these five.

    def request(self, block: Block) -> Block:
        if watch := self._fail_fast.get(block.configuration.entry):
            watch.trials.append(block)
        self._stored.fill(block)
        self._statuses[block.configuration.entry].done += block.scores.size - block.missing
        self._dispatcher.queue_missing(block)
        return block

    def trial_ended(self, block: Block) -> None:
        self._untold.append(block)
        self._statuses[block.configuration.entry].note_trial(block, self._sweep.objective)

    def race_ended(self, entry: str, rounds: list[list[int]]) -> None:
        if self._manifest.entries[entry]["race"] != rounds:
            self._manifest.entries[entry]["race"] = rounds
            self._manifest.write(self._folder)

    def ablation_begins(self, winner: Configuration, reverted: dict[str, Configuration]) -> None:
        record: AblationRecord = {
            "winner_id": winner.id,
            "reverted": {
                key: {"config_id": each.id, "varied": json.loads(json.dumps(each.varied))}
                for key, each in reverted.items()
            },
        }
        if self._manifest.entries[winner.entry]["ablation"] != record:
            self._manifest.entries[winner.entry]["ablation"] = record
            self._manifest.write(self._folder)

    def phase_ended(self, entry: str, phase: str) -> None:
        if entry in self._fail_fast:
            self._fail_fast[entry].give_up()
        self._statuses[entry].phase = _NEXT_PHASE.get(phase, "done")
        self._writer.seal()

    @property
    def _has_work(self) -> bool:
        return bool(self._plans or self._repeat_checks)

    def _queue_repeat_checks(self) -> None:
        """For each method with runs to make that may not repeat, unless a check has told."""
        for name in self._plans:
            entry = self._sweep.entries[name]
            if not entry.method.can.repeat and self._manifest.entries[name]["repeats"] is None:
                check = self._repeat_checks[name] = RepeatCheck(self._sweep, entry)
                self._dispatcher.queue.give_back(check.spans)

    def _note_repeat(self, ended: Ended) -> None:
        entry = ended.span.recipe.entry
        check = self._repeat_checks[entry]
        check.note(ended.columns)
        if check.is_over:
            del self._repeat_checks[entry]
            self._manifest.entries[entry]["repeats"] = check.repeats
            self._manifest.write(self._folder)

    def _step(self, workers: Workers) -> None:
        for ended in workers.advance(self._dispatcher.queue):
            if isinstance(ended.span.recipe, GivenJobs):
                self._note_repeat(ended)
            else:
                self._record(ended)
        self._advance_plans()
        self._writer.keep_up()
        self._tell_journal()
        if self._progress.due:
            self._show()

    def _advance_plans(self) -> None:
        for name, plan in list(self._plans.items()):
            while name not in self._awaited or not self._awaited[name].missing:
                if (block := next(plan, None)) is None:
                    del self._plans[name]
                    self._statuses[name].note_end()
                    break
                self._awaited[name] = block

    def _record(self, ended: Ended) -> None:
        entry = ended.span.recipe.entry
        rows = self._dispatcher.finish(ended)
        self._statuses[entry].note_runs(rows.size, sum(rows.known("cpu_seconds")))
        admitted = [rows]
        if entry in self._fail_fast:
            admitted = self._fail_fast[entry].admit(rows)
            if admitted:
                del self._fail_fast[entry]
        for each in admitted:
            self._writer.add(each)

    def _tell_journal(self) -> None:
        if self._untold and self._writer.all_saved:
            for trial in self._untold:
                if trial.configuration.entry not in self._fail_fast:
                    self.journal.add(trial)
            self._untold = [t for t in self._untold if t.configuration.entry in self._fail_fast]

    def _save_all(self) -> None:
        with uninterrupted():
            self._writer.seal()
        self._tell_journal()

    def _totals(self) -> tuple[int, int]:
        """The runs of this attempt: those that are done, and the most that there will be."""
        done = sum(status.done for status in self._statuses.values())
        return done, done + sum(status.left for status in self._statuses.values())

    def _show(self) -> None:
        statuses = self._statuses.values()
        seconds_left = 0.0
        for status in statuses:
            recent = self._dispatcher.queue.cost(status.name)
            seconds_left += status.left * (status.seconds / status.made if status.made else recent)
        spent = sum(status.seconds for status in statuses)
        lines = [line for status in statuses if (line := status.line(self._sweep.objective))]
        self._progress.show(*self._totals(), spent, seconds_left, lines)
