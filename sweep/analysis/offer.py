"""The one formula that a sweep offers for a problem, in the report and from Python."""

import math
from typing import Any, NamedTuple

import numpy as np

import engine
from sweep.analysis.answer import Answer, Side
from sweep.analysis.database import Database
from sweep.analysis.verdicts import is_better
from sweep.data.dataset import VALIDATION_SHARE
from sweep.data.problem import Rows
from sweep.formula import portable
from sweep.formula.reading import read_expression
from sweep.spec.columns import JUDGING_PHASES
from sweep.spec.objectives import FLOOR, Objective
from sweep.store.manifest import Manifest

FRESH_ROWS = 5000  # On which a known law's formulas are compared.
_SHORTLIST = 50  # How many of those formulas, by training error.
_NEAR = 0.05  # Errors within this share of the lowest are near-equal, however many rows there are.

_CANDIDATES = """
SELECT run_id, phase, {length} AS length, train_nmse, test_nmse, {expression}
FROM runs
WHERE problem = $problem AND list_contains($ids, config_id) AND train_nmse IS NOT NULL
  AND expression IS NOT NULL
ORDER BY greatest(train_nmse, {floor}), length, run_id {limit}
"""
_WITH_FORMULAS = "SELECT DISTINCT config_id FROM runs WHERE problem = ? AND expression IS NOT NULL"


class Candidate(NamedTuple):
    length: int
    error: float  # On rows that the formula was not fitted to.
    run_id: str


def offered_run(
    database: Database, manifest: Manifest, problem: str, fresh: Rows | None, config_ids: list[str]
) -> str | None:
    """Among these configurations' runs, the smallest formula of nearly the lowest held-out error.

    No test row decides between these runs.
    """
    where = {"problem": problem, "ids": config_ids or [""]}
    # Only `size` means the same for every method. A row may lack it.
    length = "coalesce(size, formula_length)"
    if all(manifest.can(name).take_a_task for name in manifest.entries):
        length = "formula_length"
    if fresh is None:
        query = _CANDIDATES.format(length=length, expression="", floor=FLOOR, limit="")
        runs = database.rows(query, where)
        candidates = [_validated(run) for run in runs if run["phase"] not in JUDGING_PHASES]
        # A baseline that was no trial may have only confirmation's runs.
        unvalidated = (Candidate(r["length"], r["train_nmse"], r["run_id"]) for r in runs)
        candidates = candidates or list(unvalidated)
        rows = VALIDATION_SHARE * manifest.data_definition(problem)["rows"]["training"]
    else:
        query = _CANDIDATES.format(
            length=length, expression="expression", floor=FLOOR, limit=f"LIMIT {_SHORTLIST}"
        )
        x, y = fresh
        candidates = [_tried_on(x, y, run) for run in database.rows(query, where)]
        rows = len(y)
    return smallest_of_the_best(candidates, rows).run_id if candidates else None


def smallest_of_the_best(candidates: list[Candidate], rows: float) -> Candidate:
    """Near-equal means within one standard error of a mean square over this many rows."""
    lowest = max(min(candidate.error for candidate in candidates), FLOOR)
    bar = lowest * (1 + max(math.sqrt(2 / rows), _NEAR))
    return min(candidate for candidate in candidates if candidate.error <= bar)


def offering_configurations(
    database: Database, answer: Answer, problem: str, algorithm: str | None
) -> list[str]:
    """The recommended settings of one entry, or all that have not lost to another entry's.

    Before confirmation nothing has won or lost, and an entry offers its leading trial. One that
    fails too often to be recommended offers its contender. Settings that give no formula, as a
    forest's, have no part in this.
    """
    with_formulas = {row["config_id"] for row in database.rows(_WITH_FORMULAS, [problem])}
    entries = [answer.entries[algorithm]] if algorithm else list(answer.entries.values())
    chosen = ((e.recommended or e.contender) if e.is_confirmed else e.winner for e in entries)
    sides = [side for side in chosen if side and side.config_id in with_formulas]
    if sides and all(entry.is_confirmed for entry in entries):
        sides = _unbeaten(sides, problem, answer.objective)
    return [side.config_id for side in sides]


def _unbeaten(sides: list[Side], problem: str, objective: Objective) -> list[Side]:
    """Leave out those that lose on this problem, and then those of the rest that lose overall."""
    overall = {side: side.scores for side in sides if side.scores}
    here = overall  # For a problem that only tuning has seen.
    if problem in overall[sides[0]].problems:
        here = {side: scores.on(problem) for side, scores in overall.items()}
    best_here = min(sides, key=lambda side: objective.rank(here[side].mean()))
    rivals = [side for side in sides if not is_better(here[best_here], here[side], objective)]
    best = min(rivals, key=lambda side: objective.rank(overall[side].mean()))
    return [side for side in rivals if not is_better(overall[best], overall[side], objective)]


def _validated(run: dict[str, Any]) -> Candidate:
    """A data problem's run, by its own validation rows.

    Each run has other rows. One that drew easy ones was left to train on the hard ones, so no
    formula counts as better than it did in training.
    """
    error = math.inf if run["test_nmse"] is None else max(run["test_nmse"], run["train_nmse"])
    return Candidate(run["length"], error, run["run_id"])


def _tried_on(x: engine.Floats, y: engine.Floats, run: dict[str, Any]) -> Candidate:
    predicted = portable.values(read_expression(run["expression"], x.shape[1]), x)
    with np.errstate(all="ignore"):
        error = float(np.mean((predicted - y) ** 2) / y.var())
    return Candidate(run["length"], math.inf if math.isnan(error) else error, run["run_id"])
