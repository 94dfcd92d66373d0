"""When a changed sweep becomes a new attempt, and which seeds that attempt has.

An attempt is one chance of a verdict. Confirmation runs that the user may have seen must not judge
a sweep that has changed since, so a change after the first of them begins a new attempt. The race
only chooses, so it keeps its seeds and its runs, unless the user has merely asked for more.
"""

import copy

from sweep.spec.columns import JUDGING_PHASES
from sweep.spec.definition import SweepDefinition
from sweep.store.former import Former
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot


def continue_attempt(old: Manifest, new: Manifest) -> None:
    new.attempt = old.attempt
    new.race_attempt = old.race_attempt
    new.has_format_1_rules = old.has_format_1_rules


def begin_attempt(manifest: Manifest, *, new_race: bool) -> None:
    manifest.attempt += 1
    manifest.finished_runs = None
    manifest.has_format_1_rules = False
    if new_race:
        manifest.race_attempt = manifest.attempt


def count_attempt(last: Former, held: int, new: Manifest) -> None:
    """Give the changed sweep its attempt. `held` is the number of the last sweep's rows."""
    old = last.manifest
    continue_attempt(old, new)
    if old.sweep == new.sweep and last.count_holding() == held:
        return
    new.has_format_1_rules = False
    if _has_confirmed(old, last.rows):
        begin_attempt(new, new_race=_only_asks_for_more(old.sweep, new.sweep))


def _has_confirmed(manifest: Manifest, rows: Snapshot) -> bool:
    if manifest.finished_runs and manifest.sweep["confirm"]:  # Even if its rows were deleted.
        return True
    phases = (key["phase"] for key, _ in rows.counted(manifest.attempt, ["phase"], []))
    return any(phase in JUDGING_PHASES for phase in phases)


def _only_asks_for_more(old: SweepDefinition, new: SweepDefinition) -> bool:
    """Whether `trials` or `confirm` was raised, and nothing but those two has changed."""
    adjusted = copy.deepcopy(old)
    raised = new["confirm"] > old["confirm"]
    adjusted["confirm"] = new["confirm"]
    for name in old["algorithms"].keys() & new["algorithms"].keys():
        raised |= new["algorithms"][name]["trials"] > old["algorithms"][name]["trials"]
        adjusted["algorithms"][name]["trials"] = new["algorithms"][name]["trials"]
    return raised and adjusted == new
