"""When a changed entry makes a new attempt, and which seeds that attempt has.

An attempt is one chance of a verdict. Confirmation runs that the user may have seen must not judge
an entry that has changed since, so a change after the first of them begins a new attempt. The race
only chooses, so it keeps its seeds and its runs. But asking for more runs and nothing else is a
second try at the same question, and then the race gets new seeds too.

An entry that has not changed keeps its attempt, and so its runs and its figures.
"""

from collections.abc import Collection
from typing import NamedTuple

from sweep.spec.definition import SweepDefinition
from sweep.store.former import Former, code_of
from sweep.store.manifest import Manifest

_AMOUNTS = "effort", "trials", "confirm", "looks"


class Predecessor(NamedTuple):
    """What an entry was before a change."""

    former: Former
    name: str

    @property
    def attempt(self) -> int:
        return self.former.manifest.entries[self.name]["attempt"]


def begin_attempt(manifest: Manifest) -> None:
    """For all entries, and with a new race."""
    manifest.attempt += 1
    manifest.finished_runs = manifest.compared = None
    for entry in manifest.entries.values():
        entry["race_attempt"] = entry["attempt"] = entry["attempt"] + 1
        for track in entry["tracks"]:
            track["decided"] = {}


def count_attempts(formers: list[Former], new: Manifest) -> dict[str, Predecessor]:
    """Give each entry its attempt, and return what those were that are not new."""
    found = {name: each for name in new.entries if (each := _predecessor(name, formers, new))}
    new.attempt = formers[0].manifest.attempt
    for name, (former, old_name) in found.items():
        entry, was = new.entries[name], former.manifest.entries[old_name]
        entry["attempt"], entry["race_attempt"] = was["attempt"], was["race_attempt"]
        before, now = _alone(former.manifest.sweep, old_name), _alone(new.sweep, name)
        has_changed = before != now or old_name in former.entries_with_lost_runs
        if has_changed and old_name in former.confirmed_entries:
            entry["attempt"] += 1
            new.attempt = formers[0].manifest.attempt + 1
            if _only_asks_for_more(before, now):
                entry["race_attempt"] = entry["attempt"]
    return found


def _predecessor(name: str, formers: list[Former], new: Manifest) -> Predecessor | None:
    """The entry of its name. Or else one that is gone, and may be back under this name."""
    if name in formers[0].manifest.entries:
        return Predecessor(formers[0], name)
    found = [Predecessor(former, name) for former in formers if name in former.manifest.entries][:1]
    found += _gone_of_its_class(name, formers, new)
    # Seeds that any of them has seen must not come again.
    return max(found, key=lambda each: each.attempt, default=None)


def _gone_of_its_class(name: str, formers: list[Former], new: Manifest) -> list[Predecessor]:
    """In the latest sweep that has any. Those that are just like it leave the others aside."""
    for former in formers:
        old = former.manifest
        gone = [each for each in old.entries if each not in new.entries]
        alike = [each for each in gone if code_of(old, each)[0] == code_of(new, name)[0]]
        same = [each for each in alike if _alone(old.sweep, each) == _alone(new.sweep, name)]
        if alike:
            return [Predecessor(former, each) for each in same or alike]
    return []


def _alone(sweep: SweepDefinition, name: str) -> SweepDefinition:
    """The sweep, if it had only this entry, and under any name."""
    entry = sweep["algorithms"][name]
    return {**sweep, "budget": entry["budget"], "algorithms": {"": entry}}


def _only_asks_for_more(old: SweepDefinition, new: SweepDefinition) -> bool:
    """Whether `effort`, `trials` or `confirm` was raised, and nothing but those has changed."""
    was, now = old["algorithms"][""], new["algorithms"][""]
    amounts = [*_AMOUNTS, "repetitions"] if was["effort"] and now["effort"] else _AMOUNTS
    if apart_from(old, amounts) != apart_from(new, amounts):
        return False
    return now["trials"] > was["trials"] or new["confirm"] > old["confirm"]


def apart_from(sweep: SweepDefinition, keys: Collection[str]) -> object:
    """A sweep with these keys blanked out, in itself and in its entries."""
    blanks = dict.fromkeys(keys)
    entries = {name: {**entry, **blanks} for name, entry in sweep["algorithms"].items()}
    return {**sweep, **blanks, "algorithms": entries}
