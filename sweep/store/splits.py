"""The rows of a data problem as the runs saw them, kept in `inputs/`."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import engine
from sweep.dataset import Dataset
from sweep.errors import InputError


def split_file(data: Dataset) -> bytes:
    parts = data.parts()
    columns = {f"x{i}": column for i, column in enumerate(data.x.T)}
    labels = np.repeat(np.arange(3, dtype=np.int8), list(parts.values()))
    part = pa.DictionaryArray.from_arrays(labels, list(parts))
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns | {"y": data.y, "part": part, "row": data.rows}), sink)
    return bytes(sink.getvalue().to_pybytes())


def read_split(path: Path, name: str, definition: dict[str, Any], read: str) -> Dataset:
    try:
        with pq.ParquetFile(path) as file:
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path} is missing or damaged. Run the sweep again to remake it."
        ) from error
    inputs, rows = tuple(definition["inputs"]), definition["rows"]
    x: engine.Floats = np.column_stack([table[f"x{i}"].to_numpy() for i in range(len(inputs))])
    y, positions = table["y"].to_numpy(), table["row"].to_numpy()
    return Dataset(
        name,
        inputs,
        definition["target"],
        x,
        y,
        positions,
        rows["training"],
        rows["validation"],
        read,
    )
