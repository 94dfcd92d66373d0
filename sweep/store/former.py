"""Which runs of a former sweep still hold for a changed one.

A run holds if making it again would give the same outcome. That depends on the method's code and
settings, the problem's rows, the seed, the budget, the seconds, the tolerance and the timeout. It
does not depend on the entry's name, its space, the trial's number or the objective.
"""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from sweep.methods.outside.outside_method import CLOCK_REVISIONS
from sweep.methods.settings import as_setting
from sweep.methods.source import Source
from sweep.spec import Configuration, Entry, Sweep
from sweep.spec.ablation import locate_reversion
from sweep.spec.columns import TIMEOUT_FAILURE, Row
from sweep.spec.time_limits import TimeLimits
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot
from sweep.store.recoveries import with_true_recoveries
from sweep.system.machine_faults import names_a_fault

_DECIDING = [
    *("run_id", "config_id", "algorithm", "problem", "repetition", "seed", "phase", "trial"),
    *("attempt", "status", "failure", "train_nmse", "test_nmse", "success", "cpu_seconds"),
]


class HoldingRun(NamedTuple):
    position: int  # In its part.
    row: Row  # Without its settings, its formula and its trace.
    configuration: Configuration  # Of the changed sweep.


class Former:
    """A former sweep's rows, as seen from the changed sweep."""

    def __init__(self, manifest: Manifest, rows: Snapshot, sweep: Sweep, new: Manifest) -> None:
        self.manifest = manifest
        self.rows = with_true_recoveries(rows, manifest)
        self.revised: set[str] = set()  # Parts of symsweep whose revision has cost it rows.
        self._new = new
        self._deciding = [*_DECIDING, "recovered"] if manifest.has_measures else _DECIDING
        self._problems = _like_problems(manifest, new)
        # By its former id, each configuration as the entries that can ask for it have it.
        self._configurations: dict[str, list[Configuration]] = {}
        for row in rows.configurations():
            heirs = [sweep.entries[name] for name in _heirs(row["algorithm"], manifest, new)]
            found = (self._translate(row, entry) for entry in heirs)
            self._configurations[row["config_id"]] = list(filter(None, found))

    def holding(self, part: Any) -> Iterator[HoldingRun]:
        """The runs of a part that hold. One that serves several entries comes once for each."""
        for position, row in enumerate(part.select(self._deciding).to_pylist()):
            if row["problem"] in self._problems:
                for configuration in self._configurations[row["config_id"]]:
                    if self._would_recur(row, self._new.time_limits(configuration.entry)):
                        yield HoldingRun(position, row, configuration)

    def count_holding(self) -> int:
        parts = self.rows.tables(self._deciding)
        return sum(len({run.position for run in self.holding(part)}) for part in parts)

    def trials(self) -> list[tuple[str, Configuration]]:
        """The configurations that have a run of the search which holds, each with its former entry.

        An entry's own come first, in the order of trial.
        """
        found = {}
        for part in self.rows.tables(self._deciding):
            for _, row, configuration in self.holding(part):
                if row["phase"] == "search":
                    name = row["algorithm"]
                    order = name != configuration.entry, name, row["trial"], configuration.id
                    found[order] = name, configuration
        return [found[order] for order in sorted(found)]

    def _translate(self, row: Row, entry: Entry) -> Configuration | None:
        """The row's configuration as a point of the entry's space, its baseline, or in between."""
        varied = json.loads(row["varied"])
        settings = self.manifest.settings_in(row)
        defined = self.manifest.sweep["algorithms"][row["algorithm"]]
        given = {key: as_setting(value) for key, value in (defined["fixed"] | varied).items()}
        if off := defined["when"].keys() - varied.keys():  # The row does not say how they ran.
            as_run = entry.method.complete(given)
            settings |= {key: as_run.get(key) for key in off}
        configuration = entry.locate(settings, given)
        if not configuration and entry.baseline and entry.baseline.id == entry.id_of(settings):
            configuration = entry.baseline
        if not configuration and row["phase"] == "ablation":
            configuration = locate_reversion(entry, settings, varied)
        if configuration is None:
            return None
        revised = self.manifest.revised(entry.method.revisions(configuration.given))
        if not (self._new.budget.seconds or self._new.sweep["timeout"]):
            revised = [part for part in revised if part not in CLOCK_REVISIONS]
        self.revised.update(revised)
        return None if revised else configuration

    def _would_recur(self, row: Row, limits: TimeLimits) -> bool:
        if self._new.sweep["objective"] == "recovery" and row.get("recovered") is None:
            return False  # It is from format 1, and cannot be scored.
        if row["status"] == "ok":
            in_time = limits.timeout is None or row["cpu_seconds"] <= limits.timeout
            has_formula = row["train_nmse"] is not None  # In format 1, it was ok without one.
            return in_time and has_formula
        if row["failure"].startswith(TIMEOUT_FAILURE):
            return limits == self.manifest.time_limits(row["algorithm"])
        return not names_a_fault(row["failure"])  # Format 1 scored faults of the machine.


def _like_problems(old: Manifest, new: Manifest) -> set[str]:
    """The problems on which the former sweep's runs have all that the changed one's would."""
    if old.sweep["seed"] != new.sweep["seed"] or old.budget != new.budget:
        return set()
    same_hits = (
        old.problems_with_success if old.sweep["tolerance"] == new.sweep["tolerance"] else []
    )
    lacking_hits = set(new.problems_with_success) - set(same_hits)
    return {
        name
        for name, definition in new.sweep["problems"].items()
        if old.sweep["problems"].get(name) == definition and name not in lacking_hits
    }


def _heirs(name: str, old: Manifest, new: Manifest) -> list[str]:
    """The entries with a former entry's code that may have its runs: itself, and changed ones."""

    def extent(manifest: Manifest, entry: str) -> object:
        definition = manifest.sweep["algorithms"].get(entry)
        return definition and (definition["fixed"], definition["space"], definition["when"])

    return [
        other
        for other in new.entries
        if _code(new, other) == _code(old, name)
        and (other == name or extent(new, other) != extent(old, other))
    ]


def _code(manifest: Manifest, name: str) -> tuple[str, str | None]:
    entry = manifest.sweep["algorithms"][name]
    use = entry["use"]
    if Source(use).origin.endswith(".py"):  # The digest tells the file, wherever that lies.
        use = use.rpartition(":")[2]
    return use, entry["plug-in"]
