"""Runs a sweep: moves each entry through its phases, and saves the rows as they arrive."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from sweep.methods.adapting import Budget
from sweep.spec import Sweep
from sweep.store.attempts import begin_attempt
from sweep.store.folder import claim
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot, Writer
from sweep.store.records import Compared, Decisions
from sweep.system.interruption import stop_requests, uninterrupted
from sweep.system.time_limit import Stage, TimeLimit
from sweep.text.phrases import count
from sweep.tuning.blocks import Block, note_sooner
from sweep.tuning.diagnosing import Diagnoser
from sweep.tuning.dispatch import Dispatcher
from sweep.tuning.fail_fast import FailFast
from sweep.tuning.judging import compare, most_to_compare
from sweep.tuning.phases import tracks_of, tune
from sweep.tuning.progress import Progress
from sweep.tuning.repeat_check import RepeatCheck
from sweep.tuning.status import EntryStatus
from sweep.tuning.stored_runs import StoredRuns, WinnerChanged
from sweep.tuning.study.journal import Journal
from sweep.tuning.study.translation import quiet
from sweep.tuning.track import Track, Waiting
from sweep.workers.executor import Executor, Workers
from sweep.workers.ray.pool import Pool
from sweep.workers.spans import Ended, GivenJobs

_NEXT_PHASE = {"search": "race", "race": "confirm", "confirm": "ablation"}
# The manifest grows with the entries, so it cannot be written for every phase of each of them.
# With each so many entries, one more phase has to end before the decisions and a part are saved.
_ENTRIES_PER_PHASE_SAVED = 8


@contextmanager
def completed(
    sweep: Sweep,
    folder: Path,
    workers: int | None,
    address: str | None,
    progress: Progress,
    limit: TimeLimit,
    chore: Callable[[], None] | None,
) -> Iterator[Journal]:
    """Make the runs that the folder lacks, then yield its journal while it is still locked.

    The `chore` is done if there is time to spare while the workers start.
    Raises KeyboardInterrupt when told to stop, and `OutOfTime` when the limit does that.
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
        with limit.within(Stage.RUNS), stop_requests() as stops, progress:
            if sweep.keys.diagnostics:
                Diagnoser(sweep, folder, manifest, progress).run(executor, stops)
            try:
                driver = Driver(sweep, folder, manifest, progress)
                driver.run(executor, stops, chore)
            except WinnerChanged:
                progress.say("The race now has another winner, so a new attempt begins.")
                begin_attempt(manifest)
                manifest.write(folder)
                driver = Driver(sweep, folder, manifest, progress)
                driver.run(executor, stops)
        manifest.finished_runs = driver.rows
        manifest.write(folder)
        yield driver.journal


def _journal_of(finished: Snapshot, sweep: Sweep, folder: Path, manifest: Manifest) -> Journal:
    """Write the journal of a finished sweep anew, from its rows."""
    journal = Journal(folder, sweep)
    stored = StoredRuns(finished, manifest, sweep)
    problems = sweep.problems_of("search")
    for name, entry in sweep.entries.items():
        defined = manifest.sweep["algorithms"][name]
        for budget, past in zip(entry.budgets, stored.pasts(name), strict=True):
            for number, (varied, problem, repetition) in sorted(past.trials.items()):
                runs = problems, range(defined["repetitions"])
                if defined["effort"]:
                    runs = [problem], range(repetition, repetition + 1)
                trial = Block(entry.configure(varied), budget, "search", *runs, number)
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
        self._has_news = False  # For the manifest.
        self._ended_phases = 0
        self._writer = Writer(folder, manifest.settings, self._save_news)
        rows = Snapshot.of(folder, manifest.settings)
        self._rows_before = rows.count()
        self._stored = StoredRuns(rows, manifest, sweep)
        self._dispatcher = Dispatcher(sweep, manifest)
        self.journal = Journal(folder, sweep)
        self._untold: list[Block] = []  # Ended trials, until their runs are on disk.
        self._awaited: dict[Waiting, Block] = {}
        self._statuses: dict[str, EntryStatus] = {}
        self._fail_fast: dict[str, FailFast] = {}
        self._tracks: dict[str, list[Track]] = {}
        self._repeat_checks: dict[str, RepeatCheck] = {}
        for name, entry in sweep.entries.items():
            pasts = self._stored.pasts(name)
            planned = sum(sweep.runs(entry).values()) + sum(past.head_start for past in pasts)
            self._statuses[name] = EntryStatus(name, planned)
            if name not in self._stored.entries_that_ran:
                self._fail_fast[name] = FailFast(entry.search.trials)
            self._tracks[name] = tracks_of(sweep, entry, pasts, self)
        self._plans = {name: tune(tracks) for name, tracks in self._tracks.items()}
        self._comparison = compare(sweep, self._tracks, self) if sweep.keys.confirms else None

    @property
    def rows(self) -> int:
        """How many the folder holds, once all are saved."""
        return self._rows_before + self._dispatcher.queue.ended

    def run(
        self, executor: Executor, stops: list[int], chore: Callable[[], None] | None = None
    ) -> None:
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
                if chore and isinstance(workers, Pool) and workers.only_waits:
                    chore()
                    chore = None
                self._step(workers)

    # The phases call these five.

    def request(self, block: Block) -> Block:
        if watch := self._fail_fast.get(block.configuration.entry):
            watch.trials.append(block)
        self._stored.fill(block)
        if not block.missing:
            note_sooner(block, self._sweep, partial(self._stored.trace_of, block))
        self._statuses[block.configuration.entry].done += block.scores.size - block.missing
        self._dispatcher.queue_missing(block)
        return block

    def trial_ended(self, block: Block) -> None:
        self._untold.append(block)

    def note(self, entry: str, budget: Budget, decided: Decisions) -> None:
        track = self._manifest.track(entry, budget)
        self._has_news |= track["decided"] | decided != track["decided"]
        track["decided"] |= decided

    def note_comparisons(self, compared: list[Compared]) -> None:
        self._manifest.compared = compared

    def phase_ended(self, entry: str, phase: str) -> None:
        if watch := self._fail_fast.pop(entry, None):
            watch.give_up()
        self._statuses[entry].phase = _NEXT_PHASE.get(phase, "done")
        self._ended_phases += 1
        if self._ended_phases % (1 + len(self._statuses) // _ENTRIES_PER_PHASE_SAVED) == 0:
            self._writer.seal()

    @property
    def _has_work(self) -> bool:
        return bool(self._plans or self._comparison or self._repeat_checks)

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
        """Entries are compared once they are all confirmed."""
        for name, plan in list(self._plans.items()):
            if self._has_ended(plan):
                del self._plans[name]
                self._statuses[name].note_end(most_to_compare(self._sweep, self._tracks[name]))
        if self._comparison and not self._plans and self._has_ended(self._comparison):
            self._comparison = None

    def _save_news(self) -> None:
        """No row may be read without the decisions that led to it."""
        if self._has_news:
            self._manifest.write(self._folder)
            self._has_news = False

    def _has_ended(self, plan: Waiting) -> bool:
        """Take it on to the next block that has runs missing, if there is one."""
        while plan not in self._awaited or not self._awaited[plan].missing:
            if (block := next(plan, None)) is None:
                return True
            self._awaited[plan] = block
        return False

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
            self.journal.save()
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
        leaders = (tracks[-1].sampler.leader for tracks in self._tracks.values())
        lines = [
            status.line(leader, self._sweep.objective)
            for status, leader in zip(statuses, leaders, strict=True)
            if leader and leader.configuration.varied
        ]
        self._progress.show(*self._totals(), spent, seconds_left, lines)
