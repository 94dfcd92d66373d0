"""The formula that is offered for each problem, and how it fits."""

import json
from collections.abc import Collection
from typing import Any

import numpy as np

import engine
from sweep.analysis.findings import Findings
from sweep.data.dataset import Dataset
from sweep.data.synthetic import Synthetic
from sweep.formula import r2_text
from sweep.report.series import unconfirmed
from sweep.text.phrases import settings_text

_RUNS = "SELECT run_id, algorithm, problem, seed, varied FROM runs WHERE list_contains(?, run_id)"


class Fit:
    """A run's formula, with what the report says of it."""

    def __init__(self, findings: Findings, run: dict[str, Any]) -> None:
        self.problem: str = run["problem"]
        self.entry: str = run["algorithm"]
        self.run_id: str = run["run_id"]
        self.formula = findings.formula(self.run_id)
        confirmed = findings.conclusions.entries[self.entry].is_confirmed
        self.warning = unconfirmed(confirmed)
        # The rows on which its R² is given. The last are the ones that are drawn.
        self.parts = list(self.formula.parts)
        self.linear_r2 = None  # For data files only.
        if isinstance(problem := findings.problem(self.problem), Dataset):
            if not confirmed:  # Until then, nobody may see how a formula does on the test rows.
                self.parts.remove("test")
            self.about = f"{problem.read} All figures are for this one split."
            self.linear_r2 = r2_text(_linear_nmse(problem.sample(confirmed, run["seed"])))
            chosen_on = f"their {'validation' if 'validation' in self.parts else 'training'} rows"
        else:
            assert isinstance(problem, Synthetic)
            noise = f", with noise {problem.noise:g} on the training rows" if problem.noise else ""
            self.about = f"The true formula is {problem.target} = {problem.law.formula}{noise}."
            chosen_on = "fresh points of the training range"
        source = self.entry
        if varied := json.loads(run["varied"]):
            role = "recommended" if confirmed else "leading"
            source += f" with its {role} {settings_text(varied)}"
        self.origin = (
            f"This formula is from {source}. It is the smallest of those with nearly the lowest "
            f"error on {chosen_on}."
        )

    @property
    def held_out(self) -> str:
        return self.parts[-1]

    @property
    def beaten_on(self) -> str | None:
        """The held-out rows on which a constant does better than the formula, if there are any."""
        for part in reversed(self.parts[1:]):
            x, y = self.formula.parts[part]
            if not np.mean((self.predict(x) - y) ** 2) <= y.var():
                return part
        return None

    def predict(self, x: engine.Floats) -> engine.Floats:
        return np.clip(self.formula.predict(x), -1e150, 1e150)


def _linear_nmse(data: engine.Problem) -> float:
    """On the held-out rows, of least squares on the training rows."""
    centre, spread = data.train_x.mean(axis=0), data.train_x.std(axis=0)
    train, test = ((x - centre) / np.where(spread, spread, 1) for x in (data.train_x, data.test_x))
    weights = np.linalg.lstsq(train, data.train_y - data.train_y.mean())[0]
    errors = test @ weights + data.train_y.mean() - data.test_y
    return float(np.mean(errors**2) / data.test_y.var())


def offered_fits(findings: Findings, only: Collection[str] | None = None) -> list[Fit]:
    """For every problem that has one, or `only` for these."""
    answer = findings.conclusions
    problems = answer.problems if answer.is_confirmed else answer.tuning_problems
    best = (findings.best_run(name) for name in problems if only is None or name in only)
    run_ids = [run_id for run_id in best if run_id]
    rows = findings.database.rows(_RUNS, [run_ids]) if run_ids else []
    runs = {run["run_id"]: run for run in rows}
    return [Fit(findings, runs[run_id]) for run_id in run_ids]
