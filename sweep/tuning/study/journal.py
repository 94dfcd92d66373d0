"""optuna.log: a copy of the finished trials for Optuna's tools.

The Parquet is the record. The driver writes the journal anew each time that it starts, so a locked,
torn or deleted one needs no repair, and it adds only finished trials, so none is left running.
"""

import math
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.storages import BaseStorage, InMemoryStorage, JournalStorage
from optuna.storages.journal import BaseJournalBackend, JournalFileBackend, JournalFileOpenLock
from optuna.trial import TrialState

from sweep.analysis.findings import Findings
from sweep.analysis.summary import study_note
from sweep.errors import InputError
from sweep.methods.adapting import Budget
from sweep.spec import Entry, Sweep
from sweep.store.layout import JOURNAL
from sweep.surface.failures import within_reach
from sweep.surface.process import to_one_level
from sweep.tuning.blocks import Block
from sweep.tuning.study.notes import save_note
from sweep.tuning.study.translation import directions, distributions, to_params

WINNER = "winner_trial"  # An attribute of a study, once its entry is confirmed.
_UNCONFIRMED = "**Not confirmed yet.** `symsweep report` gives the answer so far."
_RUNS_FOR_A_LEVEL = 3  # Of each problem, before trials of one run can be compared.
_BATCH_SHARE = 0.1  # Such trials then wait until they are this share of those that have ended.


def _file(folder: Path) -> JournalFileBackend:
    path = str(folder.absolute() / JOURNAL)
    # The default lock is a symbolic link, which a USB drive or a network share may not have.
    return JournalFileBackend(path, JournalFileOpenLock(path))


class _Batching(BaseJournalBackend):
    """For the one writer. The file alone would lock, write and wait for the disk at each trial."""

    def __init__(self, file: JournalFileBackend) -> None:
        self._file = file
        self._saved = 0
        self._logs: list[dict[str, Any]] = []

    def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
        return self._logs[log_number_from - self._saved :]

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        self._logs += logs

    def save(self) -> None:
        if self._logs:
            self._file.append_logs(self._logs)
            self._saved += len(self._logs)
            self._logs = []


class Journal:
    """Writes a study for each entry at each of its budgets."""

    def __init__(self, folder: Path, sweep: Sweep) -> None:
        self._earlier_times = _trial_times(folder)
        for stale in folder.glob(f"{JOURNAL}*"):
            if stale.name == JOURNAL or stale.name.startswith(f"{JOURNAL}.lock"):
                stale.unlink()
        self._sweep = sweep
        self._backend = _Batching(_file(folder))
        self._storage = JournalStorage(self._backend)
        self._distributions = {name: distributions(entry) for name, entry in sweep.entries.items()}
        self._studies = {
            (name, budget): _new_study(self._storage, sweep, entry, budget)
            for name, entry in sweep.entries.items()
            for budget in reversed(entry.budgets)
        }
        self._single_runs: dict[tuple[str, Budget], list[Block]] = {
            key: [] for key in self._studies
        }
        self._added = dict.fromkeys(self._studies, 0)  # Of those.
        self.save()

    def add(self, trial: Block) -> None:
        """Record a trial that has ended. It is written with the next `save`."""
        key = trial.configuration.entry, trial.budget
        if not self._sweep.entries[trial.configuration.entry].search.effort:
            self._add(trial, [_mean_score(trial, n) for n in range(len(trial.by_objective))])
            return
        ended = self._single_runs[key]
        ended.append(trial)
        fewest = _RUNS_FOR_A_LEVEL * len(self._sweep.problems)
        if len(ended) >= fewest and len(ended) - self._added[key] >= _BATCH_SHARE * len(ended):
            self._add_single_runs(key)

    def save(self) -> None:
        self._backend.save()

    def conclude(self, findings: Findings) -> None:
        """Add the trials that still wait, and the answer."""
        for key, study in self._studies.items():
            self._add_single_runs(key)
            _save_answer(self._storage, study, findings)
        self.save()

    def _add_single_runs(self, key: tuple[str, Budget]) -> None:
        """Each is taken against its problem's level, as far as that is known by now."""
        ended, start = self._single_runs[key], self._added[key]
        if start == len(ended):
            return
        problems = np.unique([trial.problems[0] for trial in ended], return_inverse=True)[1]
        scores = np.array([trial.by_objective.ravel() for trial in ended]).T
        signs = (objective.sign for objective in self._sweep.scoring.objectives)
        values = [
            to_one_level(sign * within_reach(sign * own), problems)
            for sign, own in zip(signs, scores, strict=True)
        ]
        for trial, own in zip(ended[start:], np.transpose(values)[start:].tolist(), strict=True):
            self._add(trial, own)
        self._added[key] = len(ended)

    def _add(self, trial: Block, values: list[float]) -> None:
        """If all of its runs failed, so has the trial."""
        configuration, runs = trial.configuration, trial.scores.size
        completed = runs - trial.failed
        space = self._distributions[configuration.entry]
        scores = zip(trial.problems, trial.scores.mean(axis=1).tolist(), strict=True)
        record = optuna.trial.create_trial(
            params=to_params(configuration.varied),
            distributions={key: space[key] for key in configuration.varied},
            state=TrialState.COMPLETE if completed else TrialState.FAIL,
            values=values if completed else None,
            user_attrs={
                "config_id": configuration.id,
                "iterations": trial.iterations / completed if trial.iterations else None,
                "runs": runs,
                "failed_runs": trial.failed,
                **{f"score on {name}": s for name, s in scores if completed and math.isfinite(s)},
            },
        )
        study = self._studies[configuration.entry, trial.budget]
        if trial.began and trial.ended:
            times = datetime.fromtimestamp(trial.began), datetime.fromtimestamp(trial.ended)
            record.datetime_start, record.datetime_complete = times
        elif earlier := self._earlier_times.get((study.study_name, trial.trial, configuration.id)):
            record.datetime_start, record.datetime_complete = earlier
        study.add_trial(record)


def _new_study(storage: JournalStorage, sweep: Sweep, entry: Entry, budget: Budget) -> optuna.Study:
    """At its largest budget, an entry's study has just its name."""
    name = entry.name if budget == entry.budget else f"{entry.name} at {budget.evaluations}"
    study = optuna.create_study(storage=storage, study_name=name, directions=directions(sweep))
    study.set_user_attr("objective", " and ".join(each.name for each in sweep.scoring.objectives))
    study.set_user_attr("budget", budget.evaluations)
    study.set_user_attr("seconds", budget.seconds)
    save_note(storage, name, _UNCONFIRMED)
    return study


def _mean_score(trial: Block, objective: int) -> float:
    """Without the failed runs that have no score."""
    scores = trial.by_objective[objective]
    scores = scores[np.isfinite(scores)]
    return math.fsum(scores) / max(len(scores), 1)


def subject_of(study: optuna.Study, findings: Findings) -> tuple[Findings, str]:
    """The sweep at the study's budget, and the study's entry."""
    if study.study_name in findings.manifest.entries:
        return findings.at_each_budget[-1], study.study_name
    name, _, budget = study.study_name.rpartition(" at ")
    return findings.at(int(budget)), name


def _trial_times(folder: Path) -> dict[object, tuple[datetime | None, datetime | None]]:
    """By study, number and configuration: when a trial began and ended. Only the journal knows."""
    try:
        storage = open_journal(folder)
    except InputError:
        return {}
    return {
        (name, trial.number, trial.user_attrs.get("config_id")): (
            trial.datetime_start,
            trial.datetime_complete,
        )
        for name in optuna.get_all_study_names(storage)
        for trial in optuna.load_study(study_name=name, storage=storage).get_trials(deepcopy=False)
    }


def open_journal(folder: Path) -> JournalStorage:
    remedy = f"Run `symsweep run {folder}` to rebuild it from the runs."
    if not (folder / JOURNAL).exists():
        raise InputError(f"{folder / JOURNAL} is missing. {remedy}")
    try:
        return JournalStorage(_file(folder))
    except (ValueError, LookupError, TypeError, AssertionError) as error:
        raise InputError(f"{folder / JOURNAL} is damaged. {remedy}") from error


def load_studies(findings: Findings) -> dict[str, optuna.Study]:
    """Copies in memory, so that nothing done to them reaches the folder."""
    source = open_journal(findings.root)
    copy = InMemoryStorage()
    studies = {}
    for name in optuna.get_all_study_names(source):
        optuna.copy_study(from_study_name=name, from_storage=source, to_storage=copy)
        studies[name] = optuna.load_study(study_name=name, storage=copy)
        if findings.is_finished:  # The notes have the answer of the release that wrote them.
            _save_answer(copy, studies[name], findings)
    return studies


def _save_answer(storage: BaseStorage, study: optuna.Study, findings: Findings) -> None:
    view, name = subject_of(study, findings)
    answer = view.conclusions
    entry = answer.entries[name]
    save_note(storage, study.study_name, study_note(answer, entry))
    if entry.is_confirmed:
        study.set_user_attr(WINNER, entry.search.winner_trial)
