"""The studies as the dashboard shows them: a copy that follows the journal.

Its values are in the report's units, where the journal has scores, and it says which trial won.
"""

import copy
import hashlib
import threading
import warnings
from pathlib import Path

import optuna
from optuna.exceptions import ExperimentalWarning
from optuna.storages import InMemoryStorage
from optuna.trial import FrozenTrial
from optuna_dashboard import get_note, save_note

from sweep.analysis.explanation.exploration import explore
from sweep.analysis.findings import Findings
from sweep.analysis.summary import study_note
from sweep.spec.objectives import Objective
from sweep.store.layout import JOURNAL
from sweep.store.manifest import Manifest
from sweep.tuning.study.journal import WINNER, open_journal, subject_of

_GUIDE = """

**How to read this study**

- A trial's value is its {label} in the search ({unit}). The report has the same units.
- Where a trial is one run, its value is corrected for how hard its problem is.
- The *Best Trial* is the one with the best such value, which it owes partly to luck. The winner
  comes from a race on new seeds, and its verdict from fresh ones again.
- *Hyperparameter Importance* is the report's, and exploratory. It is empty while no setting shows a
  clear effect. It leaves failed runs out: the report says with which settings they fail.
- A trial whose runs all failed has no value. In any other, a failed run has the worst score.
- The *Timeline* has each trial from its first run to its last, and ends before the race. A trial
  whose time was not kept, as from before an edit to the sweep, has no length.
- The dashboard is read-only, so creating, renaming, deleting and editing fail.
"""
_DIGITS = 6  # The dashboard prints all that it is given.


class Mirror:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._fitting = threading.Lock()
        self._start()

    def catch_up(self) -> None:
        """Take in what the journal has gained. If it was written anew, so is `storage`."""
        if self._first_line() != self._edition:
            self._start()
        else:
            self._copy_news()

    @property
    def edition(self) -> str:
        """Changes whenever trials that were shown may no longer hold."""
        return hashlib.sha256(self._edition or b"").hexdigest()

    def importance(self, study_id: int) -> dict[str, float]:
        """The report's, with the most important setting first. Empty if none shows an effect."""
        name = self._names.get(study_id)
        if name is None:
            return {}
        with self._fitting:
            shown = self._shown[name]
            state = len(shown.get_trials(deepcopy=False)), get_note(shown)
            if name not in self._importance or self._importance[name][0] != state:
                self._importance[name] = (
                    state,
                    _importance(*subject_of(shown, Findings(self._folder))),
                )
            return self._importance[name][1]

    def _start(self) -> None:
        edition = self._first_line()
        self._journal = open_journal(self._folder)
        manifest = Manifest.read(self._folder)
        self._objectives = manifest.objectives
        # The notes have the answer of the release that wrote them, and today's may differ.
        self._findings = Findings(self._folder) if manifest.finished_runs else None
        self._sources: dict[str, optuna.Study] = {}
        self._shown: dict[str, optuna.Study] = {}
        self._names: dict[int, str] = {}
        self._importance: dict[str, tuple[object, dict[str, float]]] = {}
        self.storage = InMemoryStorage()
        self._edition = edition
        self._copy_news()

    def _first_line(self) -> bytes | None:
        """It differs each time that a driver writes the journal anew."""
        try:
            with (self._folder / JOURNAL).open("rb") as journal:
                return journal.readline()
        except FileNotFoundError:
            return None

    def _copy_news(self) -> None:
        for name in optuna.get_all_study_names(self._journal):
            if name not in self._sources:
                self._sources[name] = optuna.load_study(study_name=name, storage=self._journal)
            source = self._sources[name]
            shown = self._shown.get(name) or self._new_study(source)
            trials = source.get_trials(deepcopy=False)[len(shown.get_trials(deepcopy=False)) :]
            shown.add_trials(map(self._in_units, trials))
            self._annotate(shown, source)

    def _new_study(self, source: optuna.Study) -> optuna.Study:
        name = source.study_name
        study = optuna.create_study(
            storage=self.storage, study_name=name, directions=source.directions
        )
        with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
            study.set_metric_names([objective.label for objective in self._objectives])
        self._shown[name] = study
        self._names[self.storage.get_study_id_from_name(name)] = name
        return study

    def _in_units(self, trial: FrozenTrial) -> FrozenTrial:
        first = self._objectives[0]

        def shown(score: float, objective: Objective = first) -> float:
            return float(f"{objective.in_units(score):.{_DIGITS}g}")

        trial = copy.deepcopy(trial)
        if trial.values is not None:
            trial.values = list(map(shown, trial.values, self._objectives))
        for key in [key for key in trial.user_attrs if key.startswith("score on ")]:
            renamed = key.replace("score", first.label, 1)
            trial.user_attrs[renamed] = shown(trial.user_attrs.pop(key))
        return trial

    def _annotate(self, shown: optuna.Study, source: optuna.Study) -> None:
        attributes = {key: value for key, value in source.user_attrs.items() if value is not None}
        winner, note = attributes.pop(WINNER, None), get_note(source)
        if self._findings and self._findings.is_finished:
            view, name = subject_of(source, self._findings)
            entry = view.conclusions.entries[name]
            winner = entry.search.winner_trial if entry.is_confirmed else None
            note = study_note(view.conclusions, entry)
        # The page keeps these until it is loaded again, so they never say that there is no winner.
        attributes["winner"] = "see the Note" if winner is None else f"trial {winner}: see the Note"
        for key, value in attributes.items():
            shown.set_user_attr(key, value)
        guide = _GUIDE.format(
            label=" and ".join(objective.label for objective in self._objectives),
            unit=" and ".join(dict.fromkeys(objective.unit for objective in self._objectives)),
        )
        if note + guide != get_note(shown):
            save_note(shown, note + guide)


def _importance(findings: Findings, name: str) -> dict[str, float]:
    entry = findings.conclusions.entries.get(name)
    found = entry and explore(findings.searched(name), findings.manifest, entry)
    if not (found and found.landscape.shows_an_effect):
        return {}
    return {key: found.importance[key] for key in found.by_importance}
