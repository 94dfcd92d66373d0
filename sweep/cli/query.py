"""`symsweep query`: the rows of a query as a table, CSV or JSON."""

import json
import sys
from collections.abc import Iterator
from typing import Any

from sweep.cli.terminal import new_console, print_table
from sweep.errors import InputError
from sweep.results import Results
from sweep.text.export import as_json_value, write_csv
from sweep.text.phrases import value_text

_TABLE_ROWS = 1000


def print_query(results: Results, sql: str, form: str) -> None:
    table = results.sql(sql)
    try:
        _print(table, form)
    except OverflowError as error:  # DuckDB's dates and times reach further than Python's.
        raise InputError(
            f"a value cannot be shown ({error}). Cast its column to VARCHAR."
        ) from error


def _rows(table: Any) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(2048):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _shown(value: Any) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else value_text(as_json_value(value))
    return text if len(text) <= 200 else f"{text[:199]}…"


def _print(table: Any, form: str) -> None:
    names: list[str] = []
    for name in table.column_names:  # A join can repeat a name, and JSON would drop one column.
        names.append(f"{name}_{len(names)}" if name in names else name)
    if form == "csv":
        write_csv(sys.stdout, names, _rows(table))
    elif form == "json":
        print("[", end="")
        for number, row in enumerate(_rows(table)):
            record = json.dumps(dict(zip(names, as_json_value(row), strict=True)))
            print(",\n" if number else "", record, sep="", end="")
        print("]")
    else:
        cells = [list(map(_shown, row)) for row in _rows(table.slice(0, _TABLE_ROWS))]
        print_table(new_console(), names, cells)
        if table.num_rows > _TABLE_ROWS:
            print(f"The first {_TABLE_ROWS:,} of {table.num_rows:,} rows. --format csv gives all.")
