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
    try:
        with pq.ParquetFile(path) as file:
            *x, y, _, rows = file.read().columns
    except (pa.ArrowException, OSError) as error:
        message = f"{path} is missing or damaged. Run the sweep again to remake it."
        raise InputError(message) from error
    return np.column_stack([column.to_numpy() for column in x]), y.to_numpy(), rows.to_numpy()
