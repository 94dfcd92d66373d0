"""A results folder, from Python. Nothing here runs code from the folder."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import engine
from sweep.analysis import find_answer
from sweep.analysis.offer import offered_run, offering_configurations
from sweep.analysis.pairs import compare_pair
from sweep.analysis.database import Database
from sweep.data.dataset import Dataset
from sweep.errors import InputError
from sweep.spec.objectives import OBJECTIVES, Objective
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot
from sweep.store.splits import read_split
from sweep.text.phrases import scope

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from sweep.formula import Formula

_SUMMARY = {
    "algorithm": "VARCHAR",
    "verdict": "VARCHAR",
    "effect": "VARCHAR",
    "winner_id": "VARCHAR",
    "baseline_id": "VARCHAR",
    "winner": "VARCHAR",
    **dict.fromkeys(("search_score", "confirmed_score", "baseline_score"), "DOUBLE"),
    **dict.fromkeys(("difference", "low", "high", "p"), "DOUBLE"),
    "recommended_id": "VARCHAR",
    "recommended": "VARCHAR",
}


class Results:
    """The folder as it was when this object was made. Load it again to see newer runs."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        self._root = self.folder.absolute()
        self.manifest = Manifest.read(self.folder)
        self._snapshot = Snapshot.of(self._root, self.manifest.settings)
        self._count = self._snapshot.verify()

    def __repr__(self) -> str:
        return "\n".join([f"{scope(self.answer)}:", *self.answer["headline"]])

    @property
    def objective(self) -> Objective:
        return OBJECTIVES[self.manifest.sweep["objective"]]

    @cached_property
    def runs(self) -> Any:
        """One row per run, as an Arrow table."""
        return self._snapshot.table()

    @cached_property
    def database(self) -> Database:
        return Database(self._snapshot, self.manifest)

    @cached_property
    def answer(self) -> dict[str, Any]:
        """What `report/summary.json` holds."""
        return find_answer(self.database, self.manifest, self._count)

    @cached_property
    def _with_summary(self) -> Database:
        rows = [
            [
                name,
                *(entry[key] for key in ("verdict", "effect", "winner_id", "baseline_id")),
                entry["winner"] and json.dumps(entry["winner_varied"]),
                entry["search_score"],
                *((entry[key] or {}).get("value") for key in ("confirmed_score", "baseline_score")),
                *((entry["difference"] or {}).get(key) for key in ("value", "low", "high", "p")),
                entry["recommended_id"],
                entry["recommended"] and json.dumps(entry["recommended_varied"]),
            ]
            for name, entry in self.answer["algorithms"].items()
        ]
        self.database.add_table("summary", _SUMMARY, rows)
        return self.database

    def sql(self, query: str, parameters: Any = None) -> Any:
        """DuckDB over the views runs, traces, trials and summary. Returns an Arrow table."""
        return self._with_summary.table(query, parameters)

    @cached_property
    def studies(self) -> dict[str, Any]:
        """An Optuna study per entry, as a copy in memory."""
        from sweep.tuning.study.journal import load_studies
        from sweep.tuning.study.translation import quiet

        with quiet():
            return load_studies(self._root)

    @cached_property
    def figures(self) -> "dict[str, Figure]":
        """The report's Matplotlib figures, by the names of their files."""
        from sweep.report.contents import Contents

        return {exhibit.name: exhibit.draw() for exhibit in Contents(self).figures()}

    def report(self) -> Path:
        """Write `report/`, and return the path of its page."""
        from sweep.report.page import write_report

        write_report(self, self._root / "report")
        return self.folder / "report" / "index.html"

    def dataset(self, problem: str) -> Dataset | None:
        """A data problem's rows as they were split; None for a built-in problem."""
        if (stored := self.manifest.data.get(problem)) is None:
            return None
        definition = self.manifest.sweep["problems"][problem]
        names, sizes = (tuple(definition["inputs"]), definition["target"]), definition["rows"]
        x, y, rows = read_split(self._root / stored["split"])
        known = len(y) - sizes["test"]
        fixed_validation = sizes.get("validation", 0)
        return Dataset(problem, *names, x, y, rows, known, stored["read"], fixed_validation)

    def row(self, run_id: str) -> dict[str, Any]:
        rows = self.database.rows("FROM runs WHERE run_id = ?", [run_id.strip()])
        if not rows:
            raise InputError(
                f"{self.folder} has no run {run_id!r}. List them with: "
                f'symsweep query {self.folder} "SELECT run_id, algorithm, problem FROM runs"'
            )
        return rows[0]

    def formula(self, run_id: str) -> "Formula":
        """The formula that a run found."""
        from sweep.formula import Formula

        row = self.row(run_id)
        if row["expression"] is None:
            raise InputError(f"run {run_id} has no formula, because it failed: {row['failure']}")
        if dataset := self.dataset(row["problem"]):
            parts = dataset.rows_of_run(row["phase"] == "confirm", row["seed"])
            return Formula(row["expression"], dataset.inputs, dataset.target, parts)
        data = engine.BENCHMARKS[row["problem"]].sample(row["seed"])
        parts = {"training": (data.train_x, data.train_y), "test": (data.test_x, data.test_y)}
        return Formula(row["expression"], ("x", "y", "z")[: data.train_x.shape[1]], "f", parts)

    def best_run(self, problem: str, algorithm: str | None = None) -> str | None:
        """The id of the run whose formula `best_formula` and the report offer, if there is one."""
        for name, known in (
            (problem, self.answer["problems"]),
            (algorithm, self.answer["algorithms"]),
        ):
            if name is not None and name not in known:
                raise InputError(f"this sweep has no {name!r}. {engine.suggestion(name, known)}")
        configurations = offering_configurations(self.answer, algorithm)
        return offered_run(self.database, self.manifest, problem, configurations)

    def best_formula(self, problem: str, algorithm: str | None = None) -> "Formula":
        """The formula to use: from recommended settings, and chosen on held-out rows."""
        if (run_id := self.best_run(problem, algorithm)) is None:
            raise InputError(f"no run of {algorithm or 'any entry'} has a formula for {problem}.")
        return self.formula(run_id)

    def compare(self, first: str | dict[str, Any], second: str | dict[str, Any]) -> dict[str, Any]:
        """A paired comparison of two configurations, on the seeds that both have run on.

        Name each by its `config_id`, by an entry (for its winner), or by values of the columns of
        `trials`. Two entries are compared by their contenders, as in the answer. Confirmation runs
        are used where both have them. Otherwise those of search and race are, and `confirmed` is
        False: the verdict then holds only for a pair chosen without seeing scores.
        """
        return compare_pair(self.database, self.manifest, self.answer, first, second)
