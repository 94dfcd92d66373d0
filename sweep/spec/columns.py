"""The columns of a row, apart from the settings, which stand between `PLACE` and `OUTCOME`."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sweep.errors import InputError

Row = dict[str, Any]  # Values by the column's name.
Columns = dict[str, list[Any]]  # The same for several runs. A column of nulls may be left out.

PLACE = {
    "run_id": "str",
    "config_id": "str",
    "algorithm": "str",
    "problem": "str",
    "repetition": "int",
    "seed": "int",
    "phase": "str",
    "trial": "int",
    "round": "int",
    "role": "str",
    "attempt": "int",
    "varied": "str",
}
OUTCOME = {
    "status": "str",
    "failure": "str",
    "budget": "int",
    "budget_seconds": "float",
    "evaluations": "int",
    "iterations": "int",
    "stop_reason": "str",
    "score": "float",
    "train_nmse": "float",
    "test_nmse": "float",
    "test_nmse_without": "list of float",
    "train_r2": "float",
    "test_r2": "float",
    "success": "bool",
    "evaluations_to_success": "int",
    "test_success": "bool",
    "expression": "str",
    "formula_fault": "str",
    "size": "int",
    "recovered": "bool",
    "formula_length": "int",
    "formula_depth": "int",
    "front": "front",
    "trace": "trace",
    "trace_seconds": "list of float",
    "cpu_seconds": "float",
    "node": "str",
    "cpu_model": "str",
}

# They depend on `tolerance`, and are null for a problem on which that means nothing.
SUCCESS = "success", "evaluations_to_success", "test_success"

PHASES = "search", "race", "confirm", "ablation"

# The phases that judge, and choose nothing. On a data file, only they see the test rows.
JUDGING_PHASES = "confirm", "ablation"

TIMEOUT_FAILURE = "timeout: "  # How the `failure` of a run that passed its timeout begins.

# Names that no setting's column may have: columns, also those of a view, and an entry's keys.
_RESERVED = frozenset({*PLACE, *OUTCOME, "use", "baseline", "runs", "failed", "complete"})
# A setting may have one of these, as many do `size`. Its column then gets another.
_SHARED = {"size", "recovered", "front", "formula_fault"}
_SHARED |= {"budget_seconds", "trace_seconds", "cpu_model", "test_nmse_without"}


class Rows(NamedTuple):
    """Some rows of one block."""

    shared: Row
    own: Columns

    @property
    def size(self) -> int:
        return len(self.own["status"])

    def known(self, name: str) -> list[Any]:
        """The values of one of the `own` columns that are neither null nor 0."""
        return list(filter(None, self.own.get(name, ())))


def as_columns(rows: Sequence[Row]) -> Columns:
    names = {name for row in rows for name in row}
    return {name: [row.get(name) for row in rows] for name in names}


def as_rows(columns: Columns) -> list[Row]:
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, values, strict=True)) for values in rows]


def is_reserved(name: str) -> bool:
    return name.lower() in _RESERVED


def check_setting_names(names: Iterable[str], owner: str) -> None:
    """Refuse a setting that would take the place of a column."""
    for name in names:
        if is_reserved(name) and name.lower() not in _SHARED:
            raise InputError(
                f"the setting {name!r} of {owner} is named like a column of the results. Rename it."
            )
