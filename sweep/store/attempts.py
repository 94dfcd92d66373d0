"""When a changed sweep becomes a new attempt, and which seeds that attempt has.

An attempt is one chance of a verdict. Confirmation runs that the user may have seen must not judge
a sweep that has changed since, so a change after the first of them begins a new attempt. The race
only chooses, so it keeps its seeds and its runs. But raising `trials` or `confirm` and nothing else
is a second try at the same question, and then the race gets new seeds too.
"""

from collections.abc import Collection

from sweep.spec.columns import JUDGING_PHASES
from sweep.spec.definition import SweepDefinition
from sweep.store.former import Former
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot


def continue_attempt(old: Manifest, new: Manifest) -> None:
    new.attempt = old.attempt
    new.race_attempt = old.race_attempt


def begin_attempt(manifest: Manifest, *, new_race: bool) -> None:
    manifest.attempt += 1
    manifest.finished_runs = None
    if new_race:
        manifest.race_attempt = manifest.attempt


def count_attempt(last: Former, new: Manifest) -> None:
    """Give the changed sweep its attempt."""
    old = last.manifest
    continue_attempt(old, new)
    if old.sweep == new.sweep and last.all_runs_hold:
        return
    if _has_confirmed(old, last.rows):
        begin_attempt(new, new_race=_only_asks_for_more(old.sweep, new.sweep))


def _has_confirmed(manifest: Manifest, rows: Snapshot) -> bool:
    if manifest.finished_runs and manifest.sweep["confirm"]:  # Even if its rows were deleted.
        return True
    phases = (key["phase"] for key, _ in rows.counted(manifest.attempt, ["phase"], []))
    return any(phase in JUDGING_PHASES for phase in phases)


def _only_asks_for_more(old: SweepDefinition, new: SweepDefinition) -> bool:
    """Whether `trials` or `confirm` was raised, and nothing but those two has changed."""
    if apart_from(old, ["trials", "confirm"]) != apart_from(new, ["trials", "confirm"]):
        return False
    was, now = old["algorithms"], new["algorithms"]
    has_more_trials = any(now[name]["trials"] > was[name]["trials"] for name in now)
    return has_more_trials or new["confirm"] > old["confirm"]


def apart_from(sweep: SweepDefinition, keys: Collection[str]) -> object:
    """A sweep with these keys blanked out, in itself and in its entries."""
    blanks = dict.fromkeys(keys)
    entries = {name: {**entry, **blanks} for name, entry in sweep["algorithms"].items()}
    return {**sweep, **blanks, "algorithms": entries}
