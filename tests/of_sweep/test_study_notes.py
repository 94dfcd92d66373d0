"""A study's note is stored just as Optuna Dashboard would store it."""

import optuna
import optuna_dashboard
from optuna.storages import InMemoryStorage

from sweep.tuning.study.notes import save_note


def test_notes_that_grow_and_shrink_are_stored_as_the_dashboard_does():
    storage = InMemoryStorage()
    ours, theirs = (optuna.create_study(storage=storage, study_name=name) for name in "ab")
    for note in "short", "温度 " * 2000, "x" * 2045, "", "y" * 2046:
        save_note(storage, "a", note)
        optuna_dashboard.save_note(theirs, note)
        assert optuna_dashboard.get_note(ours) == note
        first, second = (each.system_attrs for each in storage.get_all_studies())
        assert first == second
