"""A results folder, from Python. Nothing here runs code from the folder."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import engine
from sweep.answer import compare, find_answer, judged
from sweep.database import Database
from sweep.dataset import Dataset
from sweep.errors import InputError
from sweep.objectives import OBJECTIVES, Objective
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot
from sweep.store.splits import read_split
from sweep.wording import scope, settings_text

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
}
_PAIRS = """
SELECT a.phase, a.problem, list(a.score ORDER BY a.seed) AS first,
       list(b.score ORDER BY a.seed) AS second
FROM runs a JOIN runs b USING (problem, seed)
WHERE a.config_id = $first AND b.config_id = $second AND a.phase = $phase
  AND (a.phase = 'search' OR a.attempt = $attempt)
GROUP BY ALL
"""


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
        from sweep.study.journal import load_studies
        from sweep.study.translation import quiet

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
        confirming = row["phase"] == "confirm"
        if dataset := self.dataset(row["problem"]):
            data, names = dataset.problem(confirming, row["seed"]), (dataset.inputs, dataset.target)
        else:
            data = engine.BENCHMARKS[row["problem"]].sample(row["seed"])
            names = ("x", "y", "z")[: data.train_x.shape[1]], "f"
        held_out = "validation" if dataset and not confirming else "test"
        parts = {"training": (data.train_x, data.train_y), held_out: (data.test_x, data.test_y)}
        return Formula(row["expression"], *names, parts)

    def best_formula(self, problem: str, algorithm: str | None = None) -> "Formula":
        """The formula of lowest training error, from confirmation if there was one."""
        problems = self.manifest.sweep["problems"]
        if problem not in problems:
            raise InputError(f"unknown problem {problem!r}. {engine.suggestion(problem, problems)}")
        rows = self.database.rows(
            """SELECT run_id FROM runs
            WHERE problem = $problem AND algorithm = coalesce($algorithm, algorithm)
              AND train_nmse IS NOT NULL
            ORDER BY phase = 'confirm' AND attempt = $attempt DESC,
                     greatest(train_nmse, 1e-20), formula_length, run_id LIMIT 1""",
            {"problem": problem, "algorithm": algorithm, "attempt": self.manifest.attempt},
        )
        if not rows:
            raise InputError(f"no run of {algorithm or 'any entry'} has a formula for {problem}.")
        return self.formula(rows[0]["run_id"])

    def compare(self, first: str | dict[str, Any], second: str | dict[str, Any]) -> dict[str, Any]:
        """A paired comparison of two configurations, on the seeds that both have run on.

        Name each by its `config_id`, by an entry (for its winner), or by values of the columns of
        `trials`. Confirmation runs are used where both have them. Otherwise the search's are, and
        `confirmed` is False: the verdict then holds only for a pair chosen without seeing scores.
        """
        sweep = self.manifest.sweep
        pair = {"first": self._config_id(first), "second": self._config_id(second)}
        for phase, repetitions in (("confirm", sweep["confirm"]), ("search", sweep["repetitions"])):
            where = pair | {"phase": phase, "attempt": self.manifest.attempt}
            groups = self.database.rows(_PAIRS, where)
            if [len(group["first"]) for group in groups] == [repetitions] * len(sweep["problems"]):
                a, b = ({group["problem"]: group[side] for group in groups} for side in pair)
                estimate = compare(a, b, sweep["objective"])
                judgement = judged(estimate, estimate.p, sweep["objective"], repetitions)
                return pair | judgement | {"confirmed": phase == "confirm"}
        raise InputError("these two configurations have not finished a phase on the same seeds.")

    def _config_id(self, wanted: str | dict[str, Any]) -> str:
        entries = self.answer["algorithms"]
        trials = self.database.rows("FROM trials")
        if isinstance(wanted, str):
            known = {name: entry["winner_id"] for name, entry in entries.items()}
            ids = [t["config_id"] for t in trials] + [e["baseline_id"] for e in entries.values()]
            if found := (wanted if wanted in ids else known.get(wanted)):
                return str(found)
            raise InputError(f"{wanted!r} is no config_id and no entry with a finished trial.")
        values = json.loads(json.dumps(wanted))
        baselines = [
            {"algorithm": name, "config_id": entry["baseline_id"], **entry["baseline"]}
            for name, entry in entries.items()
            if entry["baseline"]
        ]
        matches = {
            candidate["config_id"]
            for candidate in trials + baselines
            if all(candidate.get(key) == value for key, value in values.items())
        }
        if len(matches) != 1:
            raise InputError(
                f"{settings_text(values)} fits {len(matches)} configurations, not one."
            )
        return str(matches.pop())
