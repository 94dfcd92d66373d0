"""Setting a table's test rows aside, so that training has seen neither them nor their like."""

import hashlib

import numpy as np

from engine import Floats
from sweep.data.clusters import ENOUGH_GROUPS, groups_to_split
from sweep.data.datafile import Table
from sweep.data.dataset import FEWEST, Dataset, check_target, group_rows, hold_out
from sweep.errors import InputError

# A row saved with fewer digits is still that row. It lies within this share of the columns'
# standard deviations, and of the way to the next row.
_ROUNDING = 1e-3


def split(name: str, table: Table, test: Table | float, seed: int) -> Dataset:
    """Set the test rows aside. `test` is those rows, or their share of `table`."""
    sources = [table, test] if isinstance(test, Table) else [table]
    x = np.concatenate([source.x for source in sources])
    y = np.concatenate([source.y for source in sources])
    positions = np.concatenate([source.rows for source in sources])
    groups, has_clusters = groups_to_split(x)
    # One decision for all splits, or the race would ask another question than confirmation does.
    distinct = len(np.unique(groups[: len(table.y)]))
    grouped = distinct >= ENOUGH_GROUPS
    if not grouped:
        groups = np.arange(len(y))
    if isinstance(test, Table):
        held = np.arange(len(y)) >= len(table.y)
    else:
        held = hold_out(groups, test, np.random.default_rng(seed))

    remarks = [source.describe() for source in sources]
    repeating = int(np.isin(groups[held], groups[~held]).sum())
    repeats_inputs = 2 * repeating > held.sum()
    if isinstance(test, Table) and grouped:
        remarks += _check_unseen(table, test)
    if not grouped:
        kind = "clusters of" if has_clusters else "distinct"
        remarks.append(
            f"With only {distinct} {kind} inputs, held-out rows repeat those of training rows, "
            "so their R² says nothing of other inputs."
        )
    elif repeats_inputs:
        remarks.append(f"{repeating:,} test rows have the inputs of training rows, or nearly.")
    elif has_clusters:
        remarks.append(f"The inputs lie in {distinct:,} tight clusters, which no draw parts.")

    known = int((~held).sum())
    if len(np.unique(groups[~held])) < 2 * FEWEST:
        raise InputError(f"too few training rows are left ({known}). Lower the test share.")
    for part, rows in ("training", ~held), ("test", held):
        check_target(y[rows], f"{table.target!r} on the {rows.sum():,} {part} rows")
    order = np.argsort(held, kind="stable")
    dataset = Dataset(
        name,
        table.inputs,
        table.target,
        x[order],
        y[order],
        positions[order],
        known,
        " ".join(remarks),
        grouped,
        origin=hashlib.sha256(np.sort(table.y).tobytes()).hexdigest()[:16],
        clusters=groups[order] if grouped and has_clusters else None,
        repeats_inputs=bool(repeats_inputs),
    )
    dataset.check_validation()
    return dataset


def _check_unseen(table: Table, test: Table) -> list[str]:
    """Refuse test rows that are mostly training rows, and say how many are otherwise."""
    seen = _count_copies(*(np.column_stack([each.x, each.y]) for each in (table, test)))
    share = f"{seen:,} of the {len(test.y):,} test rows"
    if 2 * seen > len(test.y):
        raise InputError(
            f"{share} are also training rows, so a method that learns them by heart would win. "
            "Give other rows as test_file, or use test = 0.25."
        )
    if seen == 1:
        return [f"{share} is also a training row."]
    return [f"{share} are also training rows, which favours learning by heart."] if seen else []


def _count_copies(training: Floats, test: Floats) -> int:
    from scipy.spatial import KDTree  # SciPy is slow to import.

    scales = np.where(training.std(axis=0) > 0, training.std(axis=0), 1)
    distinct = training[np.unique(group_rows(training), return_index=True)[1]]
    tree = KDTree(distinct / scales)
    distances, nearest = tree.query(test / scales, distance_upper_bound=_ROUNDING)
    rounded = (distances > 0) & np.isfinite(distances)
    to_the_next, _ = tree.query(tree.data[nearest[rounded]], k=[2], eps=1, distance_upper_bound=1)
    return int((distances == 0).sum() + (distances[rounded] < _ROUNDING * to_the_next[:, 0]).sum())
