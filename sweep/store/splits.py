"""The rows of a data problem as the runs saw them, kept in `inputs/`."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sweep.data.dataset import Dataset
from sweep.errors import InputError


def split_file(data: Dataset) -> bytes:
    parts = data.parts()
    columns: dict[str, Any] = {f"x{i}": column for i, column in enumerate(data.x.T)}
    labels = np.repeat(np.arange(len(parts), dtype=np.int8), list(parts.values()))
    part = pa.DictionaryArray.from_arrays(labels, list(parts))
    columns |= {"y": data.y, "part": part, "row": data.rows}
    if data.clusters is not None:
        columns["cluster"] = data.clusters
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink)
    return bytes(sink.getvalue().to_pybytes())


def read_split(path: Path) -> tuple[Any, Any, Any, Any]:
    """x, y, the rows' positions, and their clusters or None."""
    remedy = "Run the sweep again to remake it."
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path} is missing. {remedy}") from None
    try:
        table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
        columns = {name: table[name].to_numpy() for name in table.column_names if name != "part"}
        y, rows, clusters = columns.pop("y"), columns.pop("row"), columns.pop("cluster", None)
    except MemoryError:  # Arrow's own is an ArrowException too.
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is damaged. {remedy}") from error
    return np.column_stack(list(columns.values())), y, rows, clusters
