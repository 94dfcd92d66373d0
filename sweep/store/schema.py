"""Rows as Arrow tables, under one explicit schema."""

from typing import Any

import numpy as np
import pyarrow as pa

import engine
from sweep.spec.columns import OUTCOME, PLACE

_STEP = pa.struct(
    [("evaluations", pa.int64()), ("train_nmse", pa.float64()), ("max_error", pa.float64())]
)
_SCALARS = {"str": pa.string(), "int": pa.int64(), "float": pa.float64(), "bool": pa.bool_()}
_TYPES = {
    **_SCALARS,
    **{f"list of {name}": pa.list_(pa.field("element", kind)) for name, kind in _SCALARS.items()},
    "trace": pa.list_(pa.field("element", _STEP)),
}


def schema_for(settings: dict[str, str]) -> pa.Schema:
    return pa.schema((name, _TYPES[kind]) for name, kind in (PLACE | settings | OUTCOME).items())


def to_table(rows: list[dict[str, Any]], schema: pa.Schema) -> pa.Table:
    columns = [
        _traces([row["trace"] for row in rows])
        if field.name == "trace"
        else pa.array([row.get(field.name) for row in rows], field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def _traces(traces: list[bytes]) -> pa.Array:
    """From the engine's own bytes, since a run can have thousands of steps."""
    steps = np.frombuffer(b"".join(traces), engine.TRACE)
    ends = np.cumsum([0, *(len(trace) // engine.TRACE.itemsize for trace in traces)])
    fields = [pa.array(steps[f.name].copy(), mask=~np.isfinite(steps[f.name])) for f in _STEP]
    values = pa.StructArray.from_arrays(fields, fields=list(_STEP))
    return pa.ListArray.from_arrays(pa.array(ends, pa.int32()), values, type=_TYPES["trace"])
