"""How large a data file may be."""

from collections.abc import Sequence

from sweep.errors import InputError

MAX_BYTES = 500_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 25_000_000
_MAX_LINE = 100 * MAX_COLUMNS


def check_bytes(name: str, size: int) -> None:
    _check(name, size, MAX_BYTES, "bytes")


def check_shape(name: str, rows: int, columns: int) -> None:
    _check(name, rows, MAX_ROWS, "rows")
    _check(name, columns, MAX_COLUMNS, "columns")
    _check(name, rows * columns, MAX_CELLS, "cells")


def check_lines(name: str, lines: Sequence[str]) -> None:
    for line, text in enumerate(lines, 1):
        if len(text) > _MAX_LINE:
            raise InputError(
                f"{name}, line {line} has {len(text):,} characters, too many for a row: the limit "
                f"is {MAX_COLUMNS:,} columns. Save only the columns that you need, one row a line."
            )


def _check(name: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise InputError(
            f"{name} has {count:,} {unit}, and the limit is {limit:,}. "
            "Save a sample of the rows, with only the columns that you need."
        )
