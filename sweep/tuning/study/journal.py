"""optuna.log: a copy of the finished trials for Optuna's tools.

The Parquet is the record. The driver writes the journal anew each time that it starts, so a locked,
torn or deleted one needs no repair, and it adds only finished trials, so none is left running.
"""

from datetime import datetime
from pathlib import Path

import optuna
from optuna.storages import InMemoryStorage, JournalStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from optuna.trial import TrialState

from sweep.analysis.answer import Answer
from sweep.analysis.findings import Findings
from sweep.analysis.summary import study_note
from sweep.errors import InputError
from sweep.spec import Sweep
from sweep.store.layout import JOURNAL
from sweep.tuning.blocks import Block, mean_score
from sweep.tuning.study.translation import direction, distributions, to_params

WINNER = "winner_trial"  # An attribute of a study, once its entry is confirmed.
_UNCONFIRMED = "**Not confirmed yet.** `symsweep report` gives the answer so far."


def _storage(folder: Path) -> JournalStorage:
    path = str(folder.absolute() / JOURNAL)
    # The default lock is a symbolic link, which a USB drive or a network share may not have.
    return JournalStorage(JournalFileBackend(path, JournalFileOpenLock(path)))


class Journal:
    """Writes a study for each entry."""

    def __init__(self, folder: Path, sweep: Sweep) -> None:
        self._earlier_times = _trial_times(folder)
        for stale in folder.glob(f"{JOURNAL}*"):
            if stale.name == JOURNAL or stale.name.startswith(f"{JOURNAL}.lock"):
                stale.unlink()
        self._sweep = sweep
        storage = _storage(folder)
        self._distributions = {name: distributions(entry) for name, entry in sweep.entries.items()}
        self._studies = {
            name: optuna.create_study(storage=storage, study_name=name, direction=direction(sweep))
            for name in sweep.entries
        }
        for name, study in self._studies.items():
            study.set_user_attr("objective", sweep.objective.name)
            study.set_user_attr("budget", sweep.entries[name].budget.evaluations)
            study.set_user_attr("seconds", sweep.entries[name].budget.seconds)
            _save_note(study, _UNCONFIRMED)

    def add(self, trial: Block) -> None:
        """Record a trial that has ended. If all of its runs failed, so has the trial."""
        configuration, runs = trial.configuration, trial.scores.size
        completed = runs - trial.failed
        space = self._distributions[configuration.entry]
        problems = self._sweep.problems_of("search")
        scores = zip(problems, trial.scores.mean(axis=1).tolist(), strict=True)
        record = optuna.trial.create_trial(
            params=to_params(configuration.varied),
            distributions={key: space[key] for key in configuration.varied},
            state=TrialState.COMPLETE if completed else TrialState.FAIL,
            value=mean_score([trial]) if completed else None,
            user_attrs={
                "config_id": configuration.id,
                "iterations": trial.iterations / completed if trial.iterations else None,
                "runs": runs,
                "failed_runs": trial.failed,
                **{f"score on {problem}": score for problem, score in scores if completed},
            },
        )
        if trial.began and trial.ended:
            times = datetime.fromtimestamp(trial.began), datetime.fromtimestamp(trial.ended)
            record.datetime_start, record.datetime_complete = times
        elif earlier := self._earlier_times.get(configuration.id):
            record.datetime_start, record.datetime_complete = earlier
        self._studies[configuration.entry].add_trial(record)

    def conclude(self, answer: Answer) -> None:
        for study in self._studies.values():
            save_answer(study, answer)


def _trial_times(folder: Path) -> dict[str, tuple[datetime | None, datetime | None]]:
    """By configuration, when its trial began and ended. Only the journal knows, if it is whole."""
    try:
        storage = open_journal(folder)
    except InputError:
        return {}
    return {
        trial.user_attrs.get("config_id", ""): (trial.datetime_start, trial.datetime_complete)
        for name in optuna.get_all_study_names(storage)
        for trial in optuna.load_study(study_name=name, storage=storage).get_trials(deepcopy=False)
    }


def open_journal(folder: Path) -> JournalStorage:
    remedy = f"Run `symsweep run {folder}` to rebuild it from the runs."
    if not (folder / JOURNAL).exists():
        raise InputError(f"{folder / JOURNAL} is missing. {remedy}")
    try:
        return _storage(folder)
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
            save_answer(studies[name], findings.conclusions)
    return studies


def save_answer(study: optuna.Study, answer: Answer) -> None:
    entry = answer.entries[study.study_name]
    _save_note(study, study_note(answer, entry))
    if entry.is_confirmed:
        study.set_user_attr(WINNER, entry.search.winner_trial)


def _save_note(study: optuna.Study, markdown: str) -> None:
    from optuna_dashboard import save_note  # It is slow to import.

    save_note(study, markdown)
