"""Values as CSV and JSON, in which the user's text stays text."""

import csv
import decimal
import math
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from sweep.text.phrases import value_text


class Verbatim(str):
    """A number as it is written. Its minus sign begins no formula."""


def _csv_cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; an apostrophe prevents that."""
    if isinstance(value, str) and not isinstance(value, Verbatim):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return (
        value_text(as_json_value(value)) if isinstance(value, list | tuple | dict | bool) else value
    )


def write_csv(
    file: TextIO, header: Sequence[str], rows: Iterable[Sequence[Any]], separator: str = ","
) -> None:
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerow(map(_csv_cell, header))
    writer.writerows(map(_csv_cell, row) for row in rows)


def as_json_value(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, dict):
        return {key: as_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json_value(item) for item in value]
    if isinstance(value, decimal.Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
