"""The target and the inputs of a problem, chosen from a sheet."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from engine import Floats
from sweep.data.datafile.advice import Refusal
from sweep.data.datafile.columns import ColumnReader
from sweep.data.datafile.sheet import Sheet
from sweep.data.datafile.totals import check_numbers
from sweep.data.labels import Labels
from sweep.errors import InputError
from sweep.text.dates import ORIGIN
from sweep.text.phrases import count


@dataclass(frozen=True, eq=False)
class Table:
    """The complete rows of a data file, and an account of what was left out."""

    inputs: tuple[str, ...]
    target: str
    x: Floats
    y: Floats
    rows: NDArray[np.int64]  # The position of each row among the file's data rows, from 0.
    dates: Sequence[str] = ()  # The inputs and the target that the file has as dates.
    left_out: Sequence[str] = ()
    preamble: str = ""
    sigma: Floats | None = None  # The target's error bars.
    times: Sequence[str] = ()  # Those that it has as durations or times of day.
    hidden_rows: int = 0  # How many of the rows a spreadsheet hides, by hand or with a filter.
    labels: Sequence[Labels] = ()  # Of the columns that were asked for as such.
    left_out_labels: Sequence[str] = ()  # The text columns that were left out, and sort the rows.
    places: dict[str, int] = field(default_factory=dict)  # Of the inputs among the file's columns,
    width: int = 0  # of which there are so many.

    def describe(self) -> str:
        """One sentence on what was read."""
        hidden = f" ({self.hidden_rows:,} of them hidden in the sheet)" if self.hidden_rows else ""
        read = (
            f"Read {count(len(self.y), 'row')}{hidden} with {_listed(self.inputs, 'input')} "
            f"and the target {self.target!r}"
        )
        if self.dates:
            read += f", counting {_listed(self.dates, 'date')} in days since {ORIGIN.date()}"
        if self.times:
            read += f", counting {_listed(self.times, 'time')} in seconds"
        return f"{read}; left out {' and '.join(self.left_out)}." if self.left_out else f"{read}."


def choose(
    sheet: Sheet,
    target: str | int | None,
    inputs: Sequence[str | int] | None,
    sigma: str | int | None,
    min_rows: int,
    labelling: Sequence[str | int] = (),
) -> Table:
    """The `labelling` columns name each row's group. They are inputs only if those list them."""
    reader = ColumnReader(sheet)
    labelled = list(map(sheet.find, labelling))
    bars = [] if sigma is None else [sheet.find(sigma)]
    if target is None:
        others = (n for n in reversed(range(len(sheet.names))) if n not in (*bars, *labelled))
        target = next(others, -1)
        if reader.kind(target) == "text":
            cause = f"{sheet.name}: by default, the target is {sheet.names[target]!r},"
            raise Refusal(cause, "which holds text. Name another with {target}.")
    goal = sheet.find(target)
    if goal in labelled:
        raise Refusal(
            f"{sheet.name}: {sheet.names[goal]!r} cannot group the rows", "as {target} too."
        )
    unused: dict[str, list[int]] = defaultdict(list)
    index = range(sheet.index_columns)
    if inputs is None:
        for position in range(sheet.index_columns, len(sheet.names)):
            if position not in (goal, *bars, *labelled):
                unused[reader.kind(position)].append(position)
        times_of_day = list(filter(reader.may_be_clock, unused["time"])) if "date" in unused else []
        durations = [position for position in unused["time"] if position not in times_of_day]
        unused["time"] = times_of_day  # They are part of the date, and are left out with it.
        chosen = sorted(unused.pop("number", []) + durations) or unused.pop("date", [])
        chosen = chosen or [n for n in index if n != goal and reader.kind(n) == "date"]
    else:
        chosen = list(map(sheet.find, inputs))
    _check_choice(sheet, goal, chosen)
    if bars and sheet.names[bars[0]] in (sheet.names[position] for position in (goal, *chosen)):
        raise InputError(f"{sheet.name}: the error bars cannot be the target or an input too.")
    used = {sheet.names[position]: reader.read(position) for position in (goal, *chosen, *bars)}
    for position in chosen:
        # Under a header, a number without a name above it has most likely slipped out of its row.
        if inputs is None and any(sheet.labels[:position]) and not sheet.labels[position]:
            row = int(np.isnan(used[sheet.names[position]]).argmin())
            raise Refusal(
                f"{sheet.place(row)}: column {position} (counting from 0) has a number but no "
                "name.",
                "Name the column, correct the row, or list the {inputs}.",
            )
    labels = [Labels.of(sheet.names[n], sheet.written(n)) for n in labelled]
    gaps = {name: np.isnan(column) for name, column in used.items()}
    gaps = {each.name: each.codes < 0 for each in labels} | gaps
    rows = _complete_rows(sheet, gaps, min_rows)
    check_numbers(sheet, [used[sheet.names[n]] for n in (goal, *chosen)], rows)
    left_out = [
        _listed([sheet.names[position] for position in columns], f"{kind} column")
        for kind, columns in unused.items()
        if columns
    ]
    if inputs is None and (unused_index := set(index) - set(chosen)):
        left_out.insert(0, count(len(unused_index), "unnamed index column"))
    if len(rows) < sheet.size:
        left_out.append(f"{count(sheet.size - len(rows), 'row')} with a missing value")
    kinds = {sheet.names[position]: reader.kind(position) for position in (*chosen, goal)}
    dates = [name for name, kind in kinds.items() if kind == "date"]
    times = [name for name, kind in kinds.items() if kind == "time"]
    hidden = sum(sheet.hidden[row] for row in rows) if any(sheet.hidden) else 0
    errors = used.pop(sheet.names[bars[0]])[rows] if bars else None
    name, *names = used
    y, *x = (column[rows] for column in used.values())
    matrix = np.column_stack(x)
    return Table(
        inputs=tuple(names),
        target=name,
        x=matrix,
        y=y,
        rows=rows,
        dates=dates,
        left_out=left_out,
        preamble=sheet.preamble,
        sigma=errors,
        times=times,
        hidden_rows=hidden,
        labels=[each.take(rows).compact() for each in labels],
        left_out_labels=[sheet.names[n] for n in unused.get("text", []) if reader.repeats(n)],
        places={sheet.names[position]: position for position in chosen},
        width=len(sheet.names),
    )


def _check_choice(sheet: Sheet, goal: int, chosen: Sequence[int]) -> None:
    if not chosen:
        raise Refusal(
            f"{sheet.name} gives no column of numbers as an input for {sheet.names[goal]!r}.",
            "Add one to the file or to {inputs}; write categories as numbers. "
            "A data frame's index becomes a column with reset_index().",
        )
    for position in (goal, *chosen):
        name = sheet.names[position]
        if sheet.names.count(name) > 1:
            raise InputError(f"{sheet.name} has several columns called {name!r}. Rename them.")
        if (goal, *chosen).count(position) > 1:
            raise Refusal(f"{sheet.name}: {name!r} is twice", "among {target} and {inputs}.")


def _complete_rows(
    sheet: Sheet, gaps: dict[str, NDArray[np.bool_]], least: int
) -> NDArray[np.int64]:
    rows = np.flatnonzero(~np.logical_or.reduce(list(gaps.values()))).astype(np.int64)
    if len(rows) >= least:
        return rows
    cause = f"{sheet.name} has too few rows: {len(rows)} complete, and it needs {least}."
    if len(rows) == sheet.size:
        raise InputError(f"{cause} Add rows.")
    worst = max(gaps, key=lambda name: gaps[name].sum())
    raise Refusal(
        f"{cause} Column {worst!r} lacks a value in {gaps[worst].sum():,} of {sheet.size:,} rows:",
        "fill it in, or choose {target} and {inputs} without it.",
    )


def _listed(names: Sequence[str], noun: str) -> str:
    shown = [*map(repr, names[:20]), *["..."] * (len(names) > 20)]
    return f"{count(len(names), noun)} ({', '.join(shown)})"
