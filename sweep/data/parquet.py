"""Users' tables as Parquet: made from what Python holds, and read back as columns."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from sweep.errors import InputError

_REMEDY = "Pass a data frame, an Arrow table, a dict of equally long columns or a 2-D array."
_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
_WRITTEN = (
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_string_view,
    pa.types.is_date,
    pa.types.is_time,
    pa.types.is_timestamp,
)


def to_parquet(data: object) -> bytes:
    """A data frame, Arrow table, dict of columns or 2-D array as the bytes of a Parquet file."""
    sink = pa.BufferOutputStream()
    with _as_table(data):
        pq.write_table(_to_arrow(data), sink)
    return bytes(sink.getvalue())


def with_target(x: Any, y: Any) -> tuple[Any, str]:
    """One table of inputs and a target, and the target's name. Names that they have are kept."""
    inputs, target = _columns(x), _columns(y)
    if target.num_columns != 1 or target.num_rows != inputs.num_rows:
        raise InputError(f"x needs one row per value of y, not {inputs.shape} and {target.shape}.")
    names = [label or f"x{position}" for position, label in enumerate(inputs.column_names)]
    # A series that was computed from an input has that input's name.
    choices = (target.column_names[0], "y", "target")
    name = next((name for name in choices if name and name not in names), "target")
    return inputs.rename_columns(names).append_column(name, target.column(0)), name


def _columns(data: Any) -> Any:
    """A table, or a single column as a table. Columns without a name are called ""."""
    with _as_table(data):
        if isinstance(data, Mapping) or hasattr(data, "columns") or np.ndim(data) != 1:
            return _to_arrow(data)
        name = getattr(data, "name", None)
        return _to_arrow({"" if name is None else name: data})


@contextmanager
def _as_table(data: object) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, TypeError, ValueError) as error:
        kind = type(data).__name__
        raise InputError(f"The data ({kind}) is not a table: {error}. {_REMEDY}") from None


def parquet_shape(content: bytes, name: str) -> tuple[int, int, int]:
    """The numbers of rows, columns and unpacked bytes, from the footer alone."""
    with _opened(content, name) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
        return file.metadata.num_rows, len(file.schema_arrow), size


def text_bytes(content: bytes, name: str) -> int:
    """The size of all text once it is written out. The file holds a repeated text only once."""
    with _opened(content, name) as file:
        texts = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read(texts)
        return sum(
            pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices), min_count=0).as_py()
            for column in table.columns
            if pa.types.is_dictionary(column.type)
            for chunk in column.chunks
        )


def parquet_columns(content: bytes, name: str) -> list[tuple[str, NDArray[Any]]]:
    """Each column's name with its numbers (NaN for null), or else its cells as text."""
    with _opened(content, name) as file:
        table = file.read()
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        return [
            (label, _cells(column))
            for label, column in zip(table.column_names, table.columns, strict=True)
            if label not in index
        ]


@contextmanager
def _opened(content: bytes, name: str) -> Iterator[Any]:
    try:
        yield pq.ParquetFile(pa.BufferReader(content))
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = str(error).strip().rstrip(".")
        raise InputError(
            f"{name} is a damaged or incomplete Parquet file ({cause}). Write or copy it again."
        ) from None


def _cells(column: Any) -> NDArray[Any]:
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
    return np.array(cells, np.dtypes.StringDType)


def _to_arrow(data: Any) -> Any:
    # pandas comes this way too: its own conversion would add the index.
    if isinstance(data, Mapping) or (hasattr(data, "columns") and hasattr(data, "items")):
        columns = [(str(label), values) for label, values in data.items()]
    elif hasattr(data, "columns") and hasattr(data, "to_arrow"):
        # Polars streams its categories in a form that Parquet's writer does not take.
        return data.to_arrow()
    elif hasattr(data, "__arrow_c_stream__"):
        return pa.table(data)
    else:
        array = np.asanyarray(data)
        if array.dtype.names:
            columns = [(label, array[label]) for label in array.dtype.names]
        elif array.ndim == 2:
            columns = [("", array[:, position]) for position in range(array.shape[1])]
        else:
            raise ValueError(f"it has {array.ndim} dimensions, not 2")
    if not columns:
        raise ValueError("it has no columns")
    arrays = [_to_array(label, values) for label, values in columns]
    return pa.Table.from_arrays(arrays, names=[label for label, _ in columns])


def _to_array(label: str, values: Any) -> Any:
    if isinstance(values, str | bytes | Mapping | set) or not np.iterable(values):
        raise ValueError(f"column {label!r} is not a sequence of values")
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(f"column {label!r} has more than one dimension")
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        # As text, a word among numbers is later reported with its row.
        return pa.array([str(value) for value in values])
