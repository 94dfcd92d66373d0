"""`symsweep fit`: from a data file to a formula."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import typer

import engine
from sweep.cli.fit_answer import print_fit
from sweep.cli.terminal import new_console
from sweep.data.datafile import COMMAND_LINE, MAX_BYTES, Table, read_table
from sweep.errors import InputError
from sweep.fitting import FEWEST_ROWS, Effort, Searches, Task, fit_table
from sweep.fitting.task import settings_with
from sweep.formula import Formula
from sweep.report.fit_files import as_json, prepare_folder, write_fit
from sweep.spec.files import expanded, output_folder, read_file
from sweep.system.compilers import compiling_beside
from sweep.system.interruption import stop_requests
from sweep.system.platforms import granted_cores
from sweep.system.streams import for_results
from sweep.text.phrases import shortened
from sweep.tuning.progress import Progress

_PLAIN_SECONDS = 2.0


@dataclass(frozen=True)
class Columns:
    """Where in a file the numbers are, as the command's options say it."""

    target: str | None
    inputs: Sequence[str]
    sigma: str | None
    header: int | None
    sheet: str | None
    separator: str | None


def fit_and_print(
    file: Path,
    columns: Columns,
    loss: str,
    functions: str | None,
    effort: Effort,
    seed: int,
    out: Path | None,
    is_json: bool,
) -> None:
    sys.stdout = for_results(sys.stdout)
    settings = settings_with(functions)
    table = _read(expanded(file), columns)
    task = Task(table.x, table.y, table.inputs, table.target, loss, table.sigma)
    if (table.y == table.y[0]).all():
        raise InputError(f"{table.target!r} is {table.y[0]:g} in every row. Name another --target.")
    if np.ptp(table.y) <= 1e-11 * np.abs(table.y).max():
        raise InputError(f"{table.target!r} is constant to 11 digits. Subtract its offset.")
    if out is not None:
        prepare_folder(output_folder(out))

    with Progress(plain_seconds=_PLAIN_SECONDS) as progress:
        progress.say(table.describe())
        if not engine.is_compiled(settings):
            progress.say("compiling")
        with compiling_beside([settings], (effort.threads or granted_cores()) - 1):
            engine.warm_up(settings)

        def report(share: float, best: engine.Member | None) -> None:
            if stops:
                searches.stop()
            if progress.due:
                progress.show_share(share, [_best_so_far(task, best)] if best else [])

        searches = Searches(task, settings, effort, seed, report)
        with stop_requests() as stops:
            fit = fit_table(searches)

    if is_json:
        print(as_json(fit))
    else:
        print_fit(new_console(), fit)
    if out is not None:
        write_fit(fit, output_folder(out), table.describe())
        Progress().say(f"Wrote the pictures, formula.tex, formula.py and fit.json to {out}.")
    if fit.was_stopped:
        raise typer.Exit(130)


def _read(file: Path, columns: Columns) -> Table:
    separator = "\t" if columns.separator in ("tab", r"\t") else columns.separator
    if separator not in (None, ",", ";", "\t", "|", " "):
        raise InputError("the separator must be a comma, a semicolon, a bar, a space, or tab.")
    return read_table(
        read_file(file, MAX_BYTES),
        str(file),
        None if columns.target is None else _column(columns.target),
        [_column(name) for name in columns.inputs] or None,
        sigma=None if columns.sigma is None else _column(columns.sigma),
        header=columns.header,
        sheet=columns.sheet,
        separator=separator,
        min_rows=FEWEST_ROWS,
        spelling=COMMAND_LINE,
    )


def _column(typed: str) -> str | int:
    """A small whole number is a position. A larger one, such as a year, is a name."""
    return int(typed) if re.fullmatch(r"-?[0-9]{1,3}", typed) else typed


def _best_so_far(task: Task, best: engine.Member) -> str:
    formula = Formula(engine.to_text(best.tree), task.inputs, task.target, {}, is_tidy=True)
    return f"best so far: {shortened(formula.to_text(4), 70)}"
