"""One of the results folders that are merged. It is only read, and none of its code is run."""

from collections import defaultdict
from pathlib import Path

from sweep.errors import InputError
from sweep.spec.columns import JUDGING_PHASES, SCORE_COLUMNS, Row
from sweep.spec.document import FILE_LIMIT, SweepKeys, at, parse, validated
from sweep.spec.files import read_file
from sweep.store.layout import SWEEP_FILE, as_run_twins, present
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot

RESULT = "status", "expression", "train_nmse", "test_nmse", "evaluations"
_COLUMNS = [
    *("run_id", "config_id", "algorithm", "phase", "trial", "role", "attempt", "budget"),
    *("failure", "files_read", "node", "cpu_model", *SCORE_COLUMNS, *RESULT),
]


class Origin:
    """It prints as the folder's name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = manifest = Manifest.read(folder)
        self._root = present(folder)
        self.rows = Snapshot.of(self._root, manifest.settings, manifest.row_upgrades)
        self.is_finished = self.rows.verify() == manifest.finished_runs
        self.runs: dict[str, dict[str, Row]] = defaultdict(dict)  # By entry and id.
        for part in self.rows.tables(_COLUMNS):
            for row in part.select(_COLUMNS).to_pylist():
                self.runs[row["algorithm"]][row["run_id"]] = row
        self.twins = as_run_twins(self._root)
        self.content = read_file(self.as_run(SWEEP_FILE), FILE_LIMIT)
        self.document = parse(self.content, str(folder / SWEEP_FILE))
        with at(str(folder / SWEEP_FILE)):
            self.keys = validated(SweepKeys, self.document)
        if self.keys.algorithms.keys() != manifest.entries.keys():
            raise InputError(f"{folder / SWEEP_FILE} has other entries than were run. Restore it.")

    def __str__(self) -> str:
        return str(self.folder)

    def as_run(self, copy: str) -> Path:
        """The sweep file or a file of inputs/, without any edit that was made since it ran."""
        path = self.twins.get(copy, self._root / copy)
        if not path.resolve().is_relative_to(self._root.resolve()):
            raise InputError(f"{path} is a link out of {self}. Put the file itself in its place.")
        return path

    def judging_runs(self, entry: str) -> list[Row]:
        """Those of the entry's confirmation and ablation that count."""
        runs = (row for row in self.runs[entry].values() if row["phase"] in JUDGING_PHASES)
        return [row for row in runs if row["attempt"] == self.manifest.attempt]

    def has_begun_to_confirm(self, entry: str) -> bool:
        """Even if those rows were deleted."""
        has_ended = self.manifest.finished_runs and self.manifest.sweep["confirm"]
        return bool(has_ended or self.judging_runs(entry))
