"""optuna.log: a copy of the finished trials for Optuna's tools.

The Parquet is the record. The driver writes the journal anew each time that it starts, so a locked,
torn or deleted one needs no repair, and it adds only finished trials, so none is left running.
"""

from pathlib import Path

import optuna
from optuna.storages import InMemoryStorage, JournalStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from optuna.trial import TrialState

from sweep.errors import InputError
from sweep.spec import Sweep
from sweep.store.layout import JOURNAL
from sweep.tuning.blocks import Block, mean_score
from sweep.tuning.study.translation import direction, distributions, to_params

_UNCONFIRMED = (
    "**Not confirmed yet.** The best trial here is partly the luckiest, so its value flatters it."
)


def _storage(folder: Path) -> JournalStorage:
    path = str(folder.absolute() / JOURNAL)
    # The default lock is a symbolic link, which a USB drive or a network share may not have.
    return JournalStorage(JournalFileBackend(path, JournalFileOpenLock(path)))


class Journal:
    """Writes a study for each entry."""

    def __init__(self, folder: Path, sweep: Sweep) -> None:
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
            study.set_user_attr("budget", sweep.keys.budget)
            study.set_user_attr("seconds", sweep.keys.seconds)
            self.note(name, _UNCONFIRMED)

    def add(self, trial: Block) -> None:
        """Record a trial that has ended. If all of its runs failed, so has the trial."""
        configuration, runs = trial.configuration, trial.scores.size
        completed = runs - trial.failed
        space = self._distributions[configuration.entry]
        problems = self._sweep.problems_of("search")
        scores = zip(problems, trial.scores.mean(axis=1).tolist(), strict=True)
        self._studies[configuration.entry].add_trial(
            optuna.trial.create_trial(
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
        )

    def note(self, entry: str, markdown: str) -> None:
        _save_note(self._studies[entry], markdown)


def open_journal(folder: Path) -> JournalStorage:
    remedy = f"Run `symsweep run {folder}` to rebuild it from the runs."
    if not (folder / JOURNAL).exists():
        raise InputError(f"{folder / JOURNAL} is missing. {remedy}")
    try:
        return _storage(folder)
    except ValueError as error:
        raise InputError(f"{folder / JOURNAL} is damaged. {remedy}") from error


def copy_journal(folder: Path, notes: dict[str, str]) -> InMemoryStorage:
    """A copy in memory, so that nothing done to it reaches the folder, with these new notes."""
    source = open_journal(folder)
    copy = InMemoryStorage()
    for name in optuna.get_all_study_names(source):
        optuna.copy_study(from_study_name=name, from_storage=source, to_storage=copy)
        if name in notes:
            _save_note(optuna.load_study(study_name=name, storage=copy), notes[name])
    return copy


def load_studies(folder: Path, notes: dict[str, str]) -> dict[str, optuna.Study]:
    storage = copy_journal(folder, notes)
    names = optuna.get_all_study_names(storage)
    return {name: optuna.load_study(study_name=name, storage=storage) for name in names}


def _save_note(study: optuna.Study, markdown: str) -> None:
    from optuna_dashboard import save_note  # It is slow to import.

    save_note(study, markdown)
