"""A results folder opened for reading. Nothing here runs code from the folder."""

import copy
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

import engine
from sweep.analysis.answer import Answer
from sweep.analysis.database import Database
from sweep.analysis.evidence import find_answer
from sweep.analysis.explanation.exploration import Exploration, explore
from sweep.analysis.explanation.searched import Searched
from sweep.analysis.offer import FRESH_ROWS, offered_run, offering_configurations
from sweep.data.dataset import Dataset
from sweep.data.problem import Problem, Rows
from sweep.data.synthetic import Synthetic
from sweep.errors import InputError
from sweep.formula import Formula
from sweep.spec.columns import JUDGING_PHASES
from sweep.spec.objectives import Objective
from sweep.store.inputs import stored_problem
from sweep.store.layout import NEXT, earlier_folders, present
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot
from sweep.text.phrases import listed


class Findings:
    """The folder's sweep as it was when this object was made. Load it again to see newer runs."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._given = Path(folder).expanduser()
        self._home = self._given.absolute()
        self._root = present(self._home)
        self.manifest = Manifest.read(self._given)
        self._snapshot = Snapshot.of(self._root, self.manifest.settings, self.manifest.row_upgrades)
        self._count = self._snapshot.verify()
        self.is_finished = self.manifest.finished_runs == self._count
        self._stamp = self._snapshot.stamp(self._root)
        self._databases: dict[Path, Database] = {}
        self._searched: dict[str, Searched] = {}
        self._views: dict[int | None, Any] = {self.manifest.budget.evaluations: self}

    def at(self, budget: int | None) -> Self:
        """The same sweep, with its answer at another of its budgets than the largest."""
        if budget not in self.manifest.sweep["budget"]:
            known = listed(
                [f"{each:,}" for each in self.manifest.sweep["budget"] if each] or ["none"]
            )
            raise InputError(f"this sweep has no budget of {budget!r}. It has {known}.")
        if budget not in self._views:
            view = self._views[budget] = copy.copy(self)
            for name in [name for name in vars(view) if hasattr(type(view), name)]:
                delattr(view, name)  # It is a cached property.
            view.manifest, view._databases, view._searched = self.manifest.at(budget), {}, {}
        return cast(Self, self._views[budget])

    @property
    def at_each_budget(self) -> list[Self]:
        """From the smallest."""
        return list(map(self.at, self.manifest.sweep["budget"]))

    @property
    def root(self) -> Path:
        """Where the sweep's files are now: under earlier/, once a changed sweep has its place."""
        if not self._follow_move():
            raise InputError(f"{self._given} has changed since it was loaded. Load it again.")
        return self._root

    @property
    def folder(self) -> Path:
        """Where the sweep was last found, as the user would write it."""
        self._follow_move()
        below = self._root.relative_to(self._home)
        return self._given if below == Path(NEXT) else self._given / below

    def _follow_move(self) -> bool:
        """Look for the sweep's files, and say whether they still exist."""
        if self._snapshot.stamp(self._root) == self._stamp:
            return True
        for place in earlier_folders(self._home):
            if self._snapshot.stamp(place) == self._stamp:
                self._root = place
                return True
        return False

    def stored_bytes(self) -> Iterator[bytes]:
        """All in the folder that its findings rest on: the manifest, the rows and the tables."""
        yield self.manifest.as_bytes()
        yield str(len(self.manifest.row_upgrades)).encode()  # They are no part of its file.
        yield from self._snapshot.moved_to(self.root).stored_bytes()
        for data in self.manifest.data.values():
            with suppress(OSError):  # Whatever needs the file says what is wrong with it.
                yield (self.root / data["split"]).read_bytes()

    @property
    def objective(self) -> Objective:
        return self.manifest.objective

    @cached_property
    def runs(self) -> Any:
        """One row per run, as an Arrow table."""
        return self._snapshot.moved_to(self.root).table()

    @property
    def database(self) -> Database:
        if (root := self.root) not in self._databases:
            self._databases[root] = Database(self._snapshot.moved_to(root), self.manifest)
        return self._databases[root]

    @cached_property
    def conclusions(self) -> Answer:
        return find_answer(
            self.database, self.manifest, self._count, lambda name: self.searched(name).best_trial
        )

    @cached_property
    def explorations(self) -> dict[str, Exploration]:
        """For each entry with several trials, what its surface suggests."""
        found = {
            name: explore(self.searched(name), self.manifest, entry)
            for name, entry in self.conclusions.entries.items()
            if entry.is_tuned
        }
        return {name: exploration for name, exploration in found.items() if exploration}

    def searched(self, entry: str) -> Searched:
        if entry not in self._searched:
            self._searched[entry] = Searched(lambda: self.database, self.manifest, entry)
        return self._searched[entry]

    def problem(self, name: str) -> Problem:
        """A problem with its rows as they were split."""
        return stored_problem(self.root, self.manifest, name)

    def row(self, run_id: str) -> dict[str, Any]:
        rows = self.database.with_settings.rows("FROM runs WHERE run_id = ?", [run_id.strip()])
        if not rows:
            raise InputError(
                f"{self.folder} has no run {run_id!r}. List them with: "
                f'symsweep query {self.folder} "SELECT run_id, algorithm, problem FROM runs"'
            )
        return rows[0]

    def formula(self, run_id: str) -> Formula:
        """The formula that a run found."""
        row = self.row(run_id)
        if row["expression"] is None:
            why = f"it failed: {row['failure']}" if row["failure"] else "its method gave none."
            why = row["formula_fault"] or why
            raise InputError(f"run {run_id} has no formula, because {why}")
        problem = self.problem(row["problem"])
        parts = problem.rows_of_run(row["phase"] in JUDGING_PHASES, row["seed"])
        expression = row["expression"]
        if isinstance(problem, Dataset):
            expression = problem.in_own_units(expression)
        entry = self.manifest.sweep["algorithms"].get(row["algorithm"])
        is_tidy = (
            entry is not None and entry["use"] == "concise" and expression == row["expression"]
        )
        return Formula(expression, problem.inputs, problem.target, parts, is_tidy)

    def best_run(self, problem: str, algorithm: str | None = None) -> str | None:
        """The id of the run whose formula `best_formula` and the report offer, if there is one."""
        answer = self.conclusions
        for name, known in (
            (problem, list(self.manifest.sweep["problems"])),
            (algorithm, list(answer.entries)),
        ):
            if name is not None and name not in known:
                raise InputError(f"this sweep has no {name!r}. {engine.suggestion(name, known)}")
        configurations = offering_configurations(self.database, answer, problem, algorithm)
        return offered_run(
            self.database, self.manifest, problem, self._fresh_rows(problem), configurations
        )

    def _fresh_rows(self, name: str) -> Rows | None:
        """On which a known law's formulas are compared. A data file has none."""
        if name in self.manifest.data:
            return None
        problem = self.problem(name)
        assert isinstance(problem, Synthetic)
        return problem.law.fresh_rows(FRESH_ROWS)

    def best_formula(self, problem: str, algorithm: str | None = None) -> Formula:
        """The formula to use: from recommended settings, and chosen on held-out rows."""
        if (run_id := self.best_run(problem, algorithm)) is None:
            raise InputError(f"no run of {algorithm or 'any entry'} has a formula for {problem}.")
        return self.formula(run_id)
