"""Setting a table's test rows aside, so that training has seen neither them nor their like."""

import hashlib

import numpy as np

from sweep.data.clusters import near_equal_rows
from sweep.data.datafile import Table
from sweep.data.dataset import FEWEST, Dataset, Integers, Mask, check_target, group_rows, hold_out
from sweep.errors import InputError

_ENOUGH_GROUPS = 10  # Distinct inputs. With fewer, holding some out would leave too little to fit.
_COMPARED_DIGITS = 11  # A spreadsheet does not save a number's last ones.


def split(name: str, table: Table, test: Table | float, seed: int) -> Dataset:
    """Set the test rows aside. `test` is those rows, or their share of `table`."""
    read = table.describe()
    groups = near_equal_rows(table.x)
    has_clusters = groups.max() < group_rows(table.x).max()
    # One decision for all splits, or the race would ask another question than confirmation does.
    distinct = int(groups.max()) + 1
    grouped = distinct >= _ENOUGH_GROUPS
    if not grouped:
        groups = np.arange(len(table.y))
    if isinstance(test, Table):
        pieces = [(table, np.ones(len(table.y), bool)), (test, np.ones(len(test.y), bool))]
        read += f" {test.describe()}"
        if grouped:
            read += _check_unseen(table, test)
    else:
        held = hold_out(groups, test, np.random.default_rng(seed))
        pieces = [(table, ~held), (table, held)]
    if not grouped:
        kind = "clusters of" if has_clusters else "distinct"
        read += (
            f" With only {distinct} {kind} inputs, held-out rows repeat those of training rows, "
            "so their R² says nothing of other inputs."
        )
    elif has_clusters:
        read += f" The inputs lie in {distinct:,} tight clusters, each kept whole in every split."
    known = int(pieces[0][1].sum())
    if len(np.unique(groups[pieces[0][1]])) < 2 * FEWEST:
        raise InputError(f"too few training rows are left ({known}). Lower the test share.")
    for part, (source, rows) in zip(("training", "test"), pieces, strict=True):
        check_target(source.y[rows], f"{table.target!r} on the {rows.sum():,} {part} rows")
    dataset = Dataset(
        name,
        table.inputs,
        table.target,
        np.concatenate([source.x[rows] for source, rows in pieces]),
        np.concatenate([source.y[rows] for source, rows in pieces]),
        np.concatenate([source.rows[rows] for source, rows in pieces]),
        known,
        read,
        grouped,
        origin=hashlib.sha256(np.sort(table.y).tobytes()).hexdigest()[:16],
        clusters=_of_all_rows(groups, pieces) if grouped and has_clusters else None,
    )
    dataset.check_validation()
    return dataset


def _of_all_rows(groups: Integers, pieces: list[tuple[Table, Mask]]) -> Integers:
    """The groups in the order of the split. Those of a test file have numbers of their own."""
    (table, known), (test, held) = pieces
    own = groups[held] if test is table else near_equal_rows(test.x) + len(groups)
    return np.concatenate([groups[known], own])


def _check_unseen(table: Table, test: Table) -> str:
    """Refuse test rows that are mostly training rows, and say how many are otherwise."""
    rows = np.vstack([np.column_stack([each.x, each.y]) for each in (table, test)])
    mantissas, exponents = np.frexp(rows)
    groups = group_rows(np.ldexp(np.round(mantissas, _COMPARED_DIGITS), exponents))
    seen = int(np.isin(groups[len(table.y) :], groups[: len(table.y)]).sum())
    share = f"{seen:,} of the {len(test.y):,} test rows"
    if 2 * seen > len(test.y):
        raise InputError(
            f"{share} are also training rows, so a method that learns them by heart would win. "
            "Give other rows as test_file, or use test = 0.25."
        )
    if seen == 1:
        return f" {share} is also a training row."
    return f" {share} are also training rows, which favours learning by heart." if seen else ""
