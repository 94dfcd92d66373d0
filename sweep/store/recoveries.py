"""Format 2 called some formulas recovered that are not the law. Its rows are judged anew."""

import dataclasses
import functools
from typing import Literal, cast

from sweep.data.measures import measure_expression
from sweep.data.problem import LawDefinition
from sweep.data.synthetic import Synthetic
from sweep.spec.columns import Row
from sweep.spec.objectives import WORST_SCORE
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot


def with_true_recoveries(rows: Snapshot, manifest: Manifest) -> Snapshot:
    """The rows as today's test judges them. The files stay as they are."""
    if manifest.format_version != 2 or not manifest.problems_with_truth:
        return rows

    @functools.cache
    def problem(name: str) -> Synthetic:
        defined = manifest.sweep["problems"][name]
        return Synthetic(name, cast(LawDefinition | Literal["built in"], defined))

    @functools.cache
    def holds(name: str, expression: str, test_nmse: float) -> bool:
        return measure_expression(expression, problem(name), test_nmse).recovered

    refuted = [
        row["run_id"]
        for part in rows.tables(["run_id", "problem", "expression", "test_nmse", "recovered"])
        for row in part.filter(part["recovered"]).to_pylist()
        if not holds(row["problem"], row["expression"], row["test_nmse"])
    ]
    values: Row = {"recovered": False}
    if manifest.sweep["objective"] == "recovery":
        values["score"] = WORST_SCORE
    return dataclasses.replace(rows, corrected_runs=refuted, corrections=values)
