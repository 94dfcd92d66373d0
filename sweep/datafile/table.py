"""The target and the inputs of a problem, chosen from a sheet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sweep.datafile.names import Names
from sweep.datafile.numbers import NumberReader
from sweep.datafile.sheet import Floats, Sheet
from sweep.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """The complete rows of a data file, and an account of what was left out."""

    inputs: tuple[str, ...]
    target: str
    x: Floats
    y: Floats
    rows: NDArray[np.int64]
    """The position of each row among the file's data rows, from 0."""
    text_columns: tuple[str, ...] = ()
    incomplete_rows: int = 0
    empty_columns: tuple[str, ...] = ()
    index_columns: int = 0

    def describe(self) -> str:
        """One sentence on what was read."""
        read = (
            f"Read {_count(len(self.y), 'row')} with {_listed(self.inputs, 'input')} "
            f"and the target {self.target!r}"
        )
        omissions = [
            (self.index_columns, _count(self.index_columns, "unnamed index column")),
            (self.text_columns, _listed(self.text_columns, "text column")),
            (self.empty_columns, _listed(self.empty_columns, "empty column")),
            (self.incomplete_rows, f"{_count(self.incomplete_rows, 'row')} with a missing value"),
        ]
        left_out = " and ".join(phrase for present, phrase in omissions if present)
        return f"{read}; left out {left_out}." if left_out else f"{read}."


def choose(
    sheet: Sheet, target: str | int, inputs: Sequence[str | int] | None, min_rows: int
) -> Table:
    if not sheet.size:
        raise InputError(f"{sheet.name} has no rows. Give it at least {max(min_rows, 1)}.")
    names, reader = Names(sheet), NumberReader(sheet)
    goal = names.find(target, "target")
    text: list[int] = []
    empty: list[int] = []
    if inputs is None:
        others = [n for n in range(len(names.all)) if n != goal and n not in names.index]
        text = [position for position in others if reader.is_text(position)]
        chosen = [position for position in others if position not in text]
    else:
        chosen = [names.find(wanted, "input") for wanted in inputs]
        _check_distinct(sheet, names, goal, chosen)
    values = {position: reader.read(position, names.all[position]) for position in (goal, *chosen)}
    if inputs is None:
        empty = [position for position in chosen if np.isnan(values[position]).all()]
        chosen = [position for position in chosen if position not in empty]
        _check_named(sheet, names, {position: values[position] for position in chosen})
    if not chosen:
        raise InputError(
            f"{sheet.name} gives no column of numbers as an input for {names.all[goal]!r}. "
            "Add one to the file or to `inputs`; write categories as numbers."
        )
    for position in (goal, *chosen):
        names.check_unique(position)
    used = {names.all[position]: values[position] for position in (goal, *chosen)}
    rows = _complete_rows(sheet, used, max(min_rows, 1))
    y = values[goal][rows]
    if len(y) > 1 and y.min() == y.max():
        raise InputError(
            f"{sheet.name}: the target {names.all[goal]!r} is constant ({y[0]:g} in every "
            "complete row), so there is nothing to explain. Choose another target."
        )
    x = np.empty((len(rows), len(chosen)))
    for column, position in enumerate(chosen):
        x[:, column] = values[position][rows]
    return Table(
        inputs=tuple(names.all[position] for position in chosen),
        target=names.all[goal],
        x=x,
        y=y,
        rows=rows,
        text_columns=tuple(names.all[position] for position in text),
        incomplete_rows=sheet.size - len(rows),
        empty_columns=tuple(names.all[position] for position in empty),
        index_columns=len(names.index) if inputs is None else 0,
    )


def _check_distinct(sheet: Sheet, names: Names, goal: int, chosen: Sequence[int]) -> None:
    if goal in chosen:
        raise InputError(
            f"{sheet.name}: the target {names.all[goal]!r} is also among the inputs, so it would "
            "explain itself. Remove it from `inputs`."
        )
    for position in chosen:
        if chosen.count(position) > 1:
            raise InputError(
                f"{sheet.name}: `inputs` has the column {names.all[position]!r} twice. Remove one."
            )


def _check_named(sheet: Sheet, names: Names, values: dict[int, Floats]) -> None:
    """Under a header, a number without a name above it has most likely slipped out of its row."""
    for position, column in values.items():
        if names.has_header and not sheet.labels[position]:
            raise InputError(
                f"{sheet.place(int(np.isnan(column).argmin()))}: column {position} (counting "
                "from 0) has a number but no name. Name the column, correct the row, or list "
                "the `inputs`."
            )


def _complete_rows(sheet: Sheet, used: dict[str, Floats], least: int) -> NDArray[np.int64]:
    gaps = {name: np.isnan(column) for name, column in used.items()}
    rows = np.flatnonzero(~np.logical_or.reduce(list(gaps.values()))).astype(np.int64)
    if len(rows) >= least:
        return rows
    remedy = "Add rows."
    if len(rows) < sheet.size:
        worst = max(gaps, key=lambda name: gaps[name].sum())
        remedy = (
            f"Column {worst!r} lacks a value in {gaps[worst].sum():,} of {sheet.size:,} rows: "
            "fill it in, or choose `target` and `inputs` without it."
        )
    raise InputError(
        f"{sheet.name} has too few rows: {len(rows)} complete, and it needs {least}. {remedy}"
    )


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _listed(names: Sequence[str], noun: str) -> str:
    shown = [*map(repr, names[:20]), *["..."] * (len(names) > 20)]
    return f"{_count(len(names), noun)} ({', '.join(shown)})"
