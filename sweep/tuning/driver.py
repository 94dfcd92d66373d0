"""Runs a sweep: moves each entry through its phases, and saves the rows as they arrive."""

from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from sweep.store.folder import claim
from sweep.system.interruption import stop_requests, uninterrupted
from sweep.tuning.phases import tune
from sweep.tuning.fail_fast import Probation
from sweep.tuning.progress import Progress
from sweep.results import Results
from sweep.tuning.dispatch import Block, Schedule, Task, WinnerChanged, mean_score
from sweep.spec import Sweep
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot, Writer
from sweep.tuning.study.journal import Journal
from sweep.tuning.study.sampling import Sampler
from sweep.tuning.study.translation import quiet
from sweep.text.phrases import settings_text, study_note
from sweep.workers.jobs import Outcome
from sweep.workers.executor import Workers, Workforce


def run_sweep(
    sweep: Sweep, folder: Path, workers: int | None, address: str | None, progress: Progress
) -> Results:
    """Make the runs that the folder lacks. Raises KeyboardInterrupt when told to stop."""
    workforce = Workforce(sweep, workers, address)
    with claim(folder, sweep) as manifest, quiet():
        for data in sweep.datasets.values():
            progress.say(data.read)
        with stop_requests() as stops, progress:
            try:
                driver = Driver(sweep, folder, manifest, progress)
                driver.run(workforce, stops)
            except WinnerChanged:
                progress.say("The remade runs give another winner, so a new attempt begins.")
                manifest.attempt, manifest.finished_runs = manifest.attempt + 1, None
                manifest.write(folder)
                driver = Driver(sweep, folder, manifest, progress)
                driver.run(workforce, stops)
        manifest.finished_runs = driver.schedule.rows
        manifest.write(folder)
        results = Results(folder)
        for name in sweep.entries:
            driver.journal.note(name, study_note(results.answer, name))
        return results


class Driver:
    def __init__(self, sweep: Sweep, folder: Path, manifest: Manifest, progress: Progress) -> None:
        self._sweep, self._progress = sweep, progress
        self._writer = Writer(folder, manifest.settings)
        self.schedule = Schedule(sweep, manifest.attempt, Snapshot.of(folder, manifest.settings))
        self.journal = Journal(folder, sweep)
        self._untold: list[Block] = []  # Ended trials, until their runs are on disk.
        self._best: dict[str, Block] = {}
        self._phase = dict.fromkeys(sweep.entries, "search")
        self._planned = {name: sum(sweep.runs(e).values()) for name, e in sweep.entries.items()}
        self._spent: dict[str, list[float]] = defaultdict(lambda: [0.0, 0])
        new = [entry for name, entry in sweep.entries.items() if not self.schedule.done[name]]
        self._probation = {entry.name: Probation(entry.trials) for entry in new}
        self._plans = {
            name: tune(sweep, entry, Sampler(sweep, entry, self.schedule.known_trials[name]), self)
            for name, entry in sweep.entries.items()
        }
        self._awaited: dict[str, Block] = {}

    def run(self, workforce: Workforce, stops: list[int]) -> None:
        self._advance_plans()
        self._tell_journal()
        for probation in self._probation.values():
            probation.expect(self.schedule.opening(probation.trials))
        with ExitStack() as stack:
            if self._plans and not stops:
                done, total = sum(self.schedule.done.values()), sum(self._planned.values())
                going_on = f"Going on with {done:,} of" if done else "Starting"
                self._progress.say(f"{going_on} {total:,} runs.")
                workers = stack.enter_context(workforce.start(self._progress.say))
            stack.callback(self._save_all)  # Before the workers are shut down, which takes a while.
            while self._plans:
                if stops:
                    raise KeyboardInterrupt
                self._step(workers)

    def _step(self, workers: Workers) -> None:
        for task, outcome in workers.advance(self.schedule):
            self._record(task, outcome)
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
                    self._planned[name], self._phase[name] = self.schedule.done[name], "done"
                    break
                self._awaited[name] = block

    def _record(self, task: Task, outcome: Outcome) -> None:
        name, rows = task.job.entry, [self.schedule.finish(task, outcome)]
        self._spent[name][0] += outcome.get("cpu_seconds", 0)
        self._spent[name][1] += 1
        if name in self._probation:
            rows = self._probation[name].admit(task, rows[0])
            if rows:
                del self._probation[name]
        for row in rows:
            self._writer.add(row)

    def _tell_journal(self) -> None:
        if self._untold and self._writer.all_saved:
            for trial in self._untold:
                if trial.configuration.entry not in self._probation:
                    self.journal.add(trial)
            self._untold = [t for t in self._untold if t.configuration.entry in self._probation]

    def _save_all(self) -> None:
        with uninterrupted():
            self._writer.seal()
        self._tell_journal()

    def _show(self) -> None:
        left, status = 0.0, []
        for name, planned in self._planned.items():
            seconds, runs = self._spent[name]
            each = seconds / runs if runs else self.schedule.cost(name)
            left += each * (planned - self.schedule.done[name])
            if (best := self._best.get(name)) and best.configuration.varied:
                objective, settings = self._sweep.objective, best.configuration.varied
                status.append(
                    f"{name} ({self._phase[name]}): best trial so far has {objective.label} "
                    f"{objective.show(mean_score([best]))} with {settings_text(settings)}"
                )
        done, total = sum(self.schedule.done.values()), sum(self._planned.values())
        self._progress.show(done, total, sum(s for s, _ in self._spent.values()), left, status)

    # The phases call these three.

    def request(self, block: Block) -> Block:
        if probation := self._probation.get(block.configuration.entry):
            probation.trials.append(block)
        return self.schedule.request(block)

    def trial_ended(self, block: Block) -> None:
        self._untold.append(block)
        name, rank = block.configuration.entry, self._sweep.objective.rank
        rivals = [self._best.get(name, block), block]
        self._best[name] = min(rivals, key=lambda trial: rank(mean_score([trial])))

    def phase_ended(self, entry: str, phase: str) -> None:
        if entry in self._probation:
            self._probation[entry].give_up()
        self._phase[entry] = "race" if phase == "search" else "confirm"
        self._writer.seal()
