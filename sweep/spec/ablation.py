"""The configurations of an ablation: the winner, with each setting put back to the baseline's."""

import itertools
from collections.abc import Iterator

from sweep.methods.method import Settings
from sweep.methods.settings import as_setting
from sweep.spec.entry import Configuration, Entry

_MOST_GROUPS = 1000  # Of companions that are tried for one setting, before all go back.


def reversions(entry: Entry, winner: Configuration) -> dict[str, Configuration]:
    """For each setting in which the winner differs from the baseline, the winner without that."""
    assert entry.baseline is not None
    former = _baseline_values(entry)
    found = {}
    for key, value in winner.varied.items():
        if value != former[key]:
            nearest = entry.possible(_putting_back(key, entry, winner.varied, former))
            found[key] = next(nearest, entry.baseline)
    return {key: reverted for key, reverted in found.items() if reverted.id != winner.id}


def locate_reversion(entry: Entry, settings: Settings, varied: Settings) -> Configuration | None:
    """The configuration with these settings, if each lies in the space or is the baseline's."""
    former = _baseline_values(entry)
    own = {key: value for key, value in varied.items() if as_setting(value) != former.get(key)}
    if not entry.space.holds(own):
        return None
    found = next(entry.possible([varied]), None)
    return found if found and found.id == entry.id_of(settings) else None


def _baseline_values(entry: Entry) -> Settings:
    """A setting that is off in the baseline stands at its default there."""
    off = {key: entry.default(key) for key in entry.space.conditions}
    return off | (entry.baseline.varied if entry.baseline else {})


def _putting_back(key: str, entry: Entry, winner: Settings, former: Settings) -> Iterator[Settings]:
    """The setting alone, and then with ever more companions, since alone it may be impossible.

    A setting that comes on thereby takes the baseline's value.
    """
    start = {name: former[name] for name in entry.space.dimensions} | winner
    others = [name for name in former if name != key and start.get(name) != former[name]]
    groups = (itertools.combinations(others, size) for size in range(len(others) + 1))
    for group in itertools.islice(itertools.chain.from_iterable(groups), _MOST_GROUPS):
        yield start | {name: former[name] for name in (key, *group)}
