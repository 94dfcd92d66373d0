"""Users' data files: text tables, workbooks and Parquet.

bytes -> records -> header -> sheet of columns -> numbers -> table
"""

import gzip
import io
import zlib
from collections.abc import Sequence

from sweep.data.datafile import delimited, workbook
from sweep.data.datafile.advice import COMMAND_LINE, SWEEP_FILE, Spelling, spelled
from sweep.data.datafile.rows import lone_column, to_sheet
from sweep.data.datafile.sheet import MAX_BYTES, MAX_ROWS, Records, Sheet, check_size
from sweep.data.datafile.table import Table, choose
from sweep.errors import InputError

__all__ = [
    "COMMAND_LINE",
    "MAX_BYTES",
    "MAX_ROWS",
    "Sheet",
    "Table",
    "check_size",
    "choose",
    "read_sheet",
    "read_table",
    "spelled",
]


def read_table(
    content: bytes,
    name: str,
    target: str | int | None,
    inputs: Sequence[str | int] | None = None,
    *,
    sigma: str | int | None = None,
    header: int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    min_rows: int = 10,
    spelling: Spelling = SWEEP_FILE,
) -> Table:
    """The complete rows of a file. Its content tells its format; `name` is for messages.

    Columns are given by name or position. Without `inputs`, they are all other numeric columns.
    Without a `target`, it is the last column that is not `sigma`, which holds its error bars.
    `header` is the line of the names, or 0 if there is none. `sheet` is a sheet of a workbook.
    `spelling` is how a refusal writes these options.
    """
    wanted = [column for column in (target, *(inputs or ()), sigma) if isinstance(column, str)]
    with spelled(spelling):
        cells = read_sheet(content, name, wanted, header, sheet, separator)
        return choose(cells, target, inputs, sigma, min_rows)


def read_sheet(
    content: bytes,
    name: str,
    wanted: Sequence[str],
    header: int | None,
    sheet: str | None,
    separator: str | None,
    may_be_alone: bool = False,
) -> Sheet:
    """A file's cells. The names of `wanted` columns help to find its header.

    It needs two columns, unless the one that is wanted `may_be_alone`.
    """
    if content.startswith(b"\x1f\x8b"):
        content = _unpacked(content, name)
    if _is_parquet(content):
        from sweep.data.datafile import parquet  # PyArrow is slow to import.

        return parquet.read_sheet(content, name)

    def records(separator: str | None) -> Records:
        if content.startswith(workbook.SIGNATURES):
            return Records(workbook.records(content, name, sheet))
        return delimited.records(content, name, header, separator)

    if may_be_alone and (alone := lone_column(records(separator or ";").each, name, wanted[0])):
        return alone
    return to_sheet(records(separator), name, wanted, header)


def _is_parquet(content: bytes) -> bool:
    """A header may begin with PAR1 too, but Parquet goes on with a control character."""
    return content.startswith(b"PAR1") and (content.endswith(b"PAR1") or content[4:5] == b"\x15")


def _unpacked(content: bytes, name: str) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} cannot be unpacked ({error}). Copy it again.") from None
    check_size(name, unpacked_bytes=len(content))
    return content
