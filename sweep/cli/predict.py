"""`symsweep predict`: a fit's predictions for the rows of a file, as CSV of the file's kind."""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

import engine
from sweep.cli.fit_reading import Layout, read_fit
from sweep.data.datafile import COMMAND_LINE, Sheet, spelled
from sweep.data.datafile.cells import MARKS, number
from sweep.data.datafile.columns import ColumnReader
from sweep.data.labels import Labels
from sweep.errors import InputError
from sweep.fitting.predicting import Predictor
from sweep.system.streams import for_results
from sweep.text.dates import date_text
from sweep.text.export import Verbatim, write_csv
from sweep.tuning.progress import Progress

_ADDED = "prediction", "low", "high"


def print_predictions(fit: Path, file: Path, layout: Layout) -> None:
    """Every row of the file is printed, in its order. Warnings go to standard error."""
    record = read_fit(fit)
    predictor = Predictor.from_record(record)
    used = [predictor.inputs[column] for column in predictor.used_inputs]
    sheet = layout.read(file, used or [*predictor.inputs], may_be_alone=len(used) < 2)
    if taken := [name for name in _ADDED if name in sheet.names]:
        raise InputError(f"{sheet.name} has a column {taken[0]!r} already. Rename or remove it.")
    with spelled(COMMAND_LINE | {"or_without": ", or remove the row"}):
        reader = ColumnReader(sheet)
        x = _inputs(predictor, sheet, reader)
        experiments = np.zeros(sheet.size, np.int64)
        if predictor.per and predictor.needs_labels:
            cells = sheet.written(sheet.find(predictor.per))
            experiments = predictor.experiments_of(Labels.of(predictor.per, cells))
        bars = (
            reader.read(sheet.find(predictor.sigma))
            if predictor.sigma and predictor.sigma in sheet.names
            else None
        )

    *figures, warnings = predictor.predict(x, experiments, bars)
    columns = [_as_cells(sheet.written(position)) for position in range(len(sheet.names))]
    columns += [
        _figures(each, reader.mark, record["target"] in predictor.dates) for each in figures
    ]
    separator = sheet.separator or (";" if reader.mark == "," else ",")
    rows = zip(*columns, strict=True)
    write_csv(for_results(sys.stdout), [*sheet.names, *_ADDED], rows, separator)
    for warning in warnings:
        Progress().say(warning)


def _inputs(predictor: Predictor, sheet: Sheet, reader: ColumnReader) -> engine.Floats:
    """Only those that the formula uses are needed."""
    x = np.zeros((sheet.size, len(predictor.inputs)))
    for column in predictor.used_inputs:
        name = predictor.inputs[column]
        position = sheet.find(name)
        if sheet.names.count(sheet.names[position]) > 1:
            raise InputError(f"{sheet.name} has several columns called {name!r}. Rename them.")
        kind = reader.kind(position)
        if kind != "empty" and (kind == "date") != (name in predictor.dates):
            was = "dates" if name in predictor.dates else "no dates"
            raise InputError(f"{name!r} held {was} in the fitted table. Write it alike here.")
        x[:, column] = reader.read(position)
    return x


def _as_cells(cells: list[str]) -> list[Any]:
    """As the file has them. A negative number is no formula, so it needs no guard."""
    return [
        Verbatim(cell) if any(number(cell, mark) is not None for mark in MARKS) else cell
        for cell in cells
    ]


def _figures(values: Any, mark: str, is_date: bool) -> list[Any]:
    def cell(value: float) -> str:
        if is_date:
            return date_text(value)
        return Verbatim(repr(value).removesuffix(".0").replace(".", mark))

    return ["" if math.isnan(value) else cell(value) for value in values.tolist()]
