"""A Parquet file as a sheet of columns."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sweep.data.datafile.sheet import Cells, Sheet, check_size
from sweep.data.datafile.texts import Texts
from sweep.errors import InputError

_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
_WRITTEN = (
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_string_view,
    pa.types.is_date,
    pa.types.is_time,
    pa.types.is_timestamp,
)


def read_sheet(content: bytes, name: str) -> Sheet:
    """Its columns, each as numbers (NaN for null) or else as text. The size is checked first."""
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        rows = file.metadata.num_rows
        check_size(name, rows, len(file.schema_arrow), sum(each.total_byte_size for each in groups))
        check_size(name, unpacked_bytes=_text_bytes(file, content))
        table = file.read()
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        kept = table.select([n for n, label in enumerate(table.column_names) if label not in index])
        cells = list(map(_cells, kept.columns))

        def texts(position: int) -> list[str]:
            """A float would not hold all digits of a long id."""
            if isinstance(column := cells[position], Texts):
                return column.tolist()
            return list(kept.column(position).cast(pa.string()).fill_null("").to_numpy().tolist())

        return Sheet(name, kept.column_names, cells, rows, texts=texts)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = str(error).strip().rstrip(".")
        raise InputError(
            f"{name} is a damaged or incomplete Parquet file ({cause}). Write or copy it again."
        ) from None


def _text_bytes(file: Any, content: bytes) -> int:
    """The size of all text once it is written out. The file holds a repeated text only once."""
    texts = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
    table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read(texts)
    return sum(
        pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices), min_count=0).as_py()
        for column in table.columns
        if pa.types.is_dictionary(column.type)
        for chunk in column.chunks
    )


def _cells(column: Any) -> Cells:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_decimal(kind):
        column = column.cast(pa.string())  # Arrow's direct cast is not correctly rounded.
    if any(is_kind(kind) for is_kind in _NUMERIC):
        return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(), dtype=np.float64)
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp(kind.unit))  # Without its zone, the time is in UTC.
    if pa.types.is_duration(kind):
        lengths = column.cast(pa.duration("us"), safe=False).to_pylist()
        cells = ["" if length is None else str(length) for length in lengths]
    elif any(is_kind(kind) for is_kind in _WRITTEN):
        cells = [cell.strip() for cell in column.cast(pa.large_string()).fill_null("").to_pylist()]
    else:
        cells = [f"<{kind}>" if valid else "" for valid in column.is_valid().to_pylist()]
    return Texts(cells)
