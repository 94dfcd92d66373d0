"""Users' data files, as text tables or Parquet.

bytes -> records -> header -> sheet of columns -> numbers -> table
"""

from collections.abc import Sequence

from sweep.datafile.delimited import read_text
from sweep.datafile.limits import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    check_bytes,
    check_shape,
)
from sweep.datafile.sheet import CELL_BREAK, Sheet
from sweep.datafile.table import Table, choose

__all__ = [
    "MAX_BYTES", "MAX_CELLS", "MAX_COLUMNS", "MAX_ROWS", "Table", "check_bytes", "read_table",
]  # fmt: skip


def read_table(
    content: bytes,
    name: str,
    target: str | int,
    inputs: Sequence[str | int] | None = None,
    *,
    min_rows: int = 10,
) -> Table:
    """The complete rows of a file. `name` is the file's name, for messages.

    Columns are given by name or position. Without `inputs`, they are all other numeric columns.
    """
    check_bytes(name, len(content))
    # A header may begin with PAR1 too, but Parquet goes on with a control character.
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or content[4:5] == b"\x15"):
        sheet = _read_parquet(content, name)
    else:
        wanted = [column for column in (target, *(inputs or ())) if isinstance(column, str)]
        sheet = read_text(content, name, wanted)
    return choose(sheet, target, inputs, min_rows)


def _read_parquet(content: bytes, name: str) -> Sheet:
    from sweep.store import tables  # PyArrow is slow to import

    rows, width = tables.parquet_shape(content, name)
    check_shape(name, rows, width)
    found = tables.parquet_columns(content, name)
    columns = [
        CELL_BREAK.join(cell.replace(CELL_BREAK, " ") for cell in cells)
        if isinstance(cells, list)
        else cells
        for _, cells in found
    ]
    return Sheet(name, [label for label, _ in found], columns, rows)
