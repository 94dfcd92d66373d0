"""The rows of a data problem as the runs saw them, kept in `inputs/`."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sweep.errors import InputError


def split_file(x: Any, y: Any, rows: Any, parts: dict[str, int]) -> bytes:
    columns = {f"x{i}": column for i, column in enumerate(x.T)}
    labels = np.repeat(np.arange(len(parts), dtype=np.int8), list(parts.values()))
    part = pa.DictionaryArray.from_arrays(labels, list(parts))
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns | {"y": y, "part": part, "row": rows}), sink)
    return bytes(sink.getvalue().to_pybytes())


def read_split(path: Path) -> tuple[Any, Any, Any]:
    """x, y and rows."""
    remedy = "Run the sweep again to remake it."
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path} is missing. {remedy}") from None
    try:
        *x, y, _, rows = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False).columns
    except MemoryError:  # Arrow's own is an ArrowException too.
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path} is damaged. {remedy}") from error
    return np.column_stack([column.to_numpy() for column in x]), y.to_numpy(), rows.to_numpy()
