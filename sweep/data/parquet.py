"""The tables that a user holds in Python, as Parquet files, to be read as any file is."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sweep.errors import InputError

_REMEDY = "Pass a data frame, an Arrow table, a dict of equally long columns or a 2-D array."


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
