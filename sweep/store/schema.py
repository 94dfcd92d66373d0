"""Rows as Arrow tables, under one explicit schema."""

import math
from collections.abc import Collection, Mapping, Sequence
from types import UnionType
from typing import Any, cast, get_args, get_origin, get_type_hints, is_typeddict

import numpy as np
import pyarrow as pa

import engine
from sweep.methods.record import NO_COUNT, OUTCOME, PLACE, Outcome, PackedSeries, Trace
from sweep.spec.columns import BlockRows, Row, as_columns

_STEP = pa.struct(
    [("evaluations", pa.int64()), ("train_nmse", pa.float64()), ("max_error", pa.float64())]
)
_POINT = pa.struct([("evaluations", pa.int64()), ("value", pa.float64())])
_SCALARS = {"str": pa.string(), "int": pa.int64(), "float": pa.float64(), "bool": pa.bool_()}


def _list_of(element: pa.DataType) -> pa.DataType:
    return pa.list_(pa.field("element", element))


def _arrow_type(kind: Any) -> pa.DataType:
    """Of a column's Python type."""
    if kind is Trace:
        return _list_of(_STEP)
    if kind is PackedSeries:
        return _list_of(pa.struct([("name", pa.string()), ("points", _list_of(_POINT))]))
    if is_typeddict(kind):
        return pa.struct((name, _arrow_type(each)) for name, each in get_type_hints(kind).items())
    if get_origin(kind) is list:
        return _list_of(_arrow_type(get_args(kind)[0]))
    if get_origin(kind) is UnionType:  # With None, which any column can hold.
        return _arrow_type(get_args(kind)[0])
    return _SCALARS[kind.__name__]


_PLACE = {name: _arrow_type(column.kind) for name, column in PLACE.items()}
_OUTCOME = {name: _arrow_type(column.kind) for name, column in OUTCOME.items()}
_SETTINGS = _SCALARS | {f"list of {name}": _list_of(kind) for name, kind in _SCALARS.items()}


def schema_for(settings: dict[str, str]) -> pa.Schema:
    return pa.schema(_PLACE | {name: _SETTINGS[kind] for name, kind in settings.items()} | _OUTCOME)


def to_table(groups: Sequence[BlockRows], schema: pa.Schema) -> pa.Table:
    own = {name for rows in groups for name in rows.own}
    group_of_row = pa.array(np.repeat(np.arange(len(groups)), [rows.size for rows in groups]))

    def column(field: pa.Field) -> pa.Array:
        if field.name not in own:
            shared = pa.array([rows.shared.get(field.name) for rows in groups], field.type)
            return shared.take(group_of_row)
        values: list[Any] = []
        for rows in groups:
            values += rows.own.get(field.name) or [None] * rows.size
        return _array(values, field)

    return pa.table([column(field) for field in schema], schema=schema)


def as_stored(outcome: Mapping[str, Any]) -> Row:
    """One run's outcome as it would be read back."""
    [row] = to_table([BlockRows({}, as_columns([dict(outcome)]))], schema_for({})).to_pylist()
    return row  # type: ignore[no-any-return]


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table under this schema, with nulls in the columns that it lacks."""
    return pa.concat_tables([schema.empty_table(), table], promote_options="default")


def copy_rows(
    table: pa.Table,
    changes: list[tuple[int, Row]],
    schema: pa.Schema,
    settings: Collection[str],
) -> pa.Table:
    """The rows at some positions under another schema, each with some of its values replaced.

    The `settings` columns are replaced altogether.
    """
    taken = table.take(pa.array([position for position, _ in changes], pa.int64()))
    replaced = {*settings, *(name for _, change in changes for name in change)}
    columns = []
    for field in schema:
        if field.name not in replaced:
            columns.append(taken[field.name])
            continue
        was = [None] * len(changes) if field.name in settings else taken[field.name].to_pylist()
        pairs = zip(changes, was, strict=True)
        columns.append(pa.array([new.get(field.name, old) for (_, new), old in pairs], field.type))
    return pa.table(columns, schema=schema)


def amended(table: pa.Table, changes: Mapping[int, Row]) -> pa.Table:
    """With some values replaced, by the row's position. They are as a worker gives them."""
    for name in {name for change in changes.values() for name in change}:
        values = {at: change[name] for at, change in changes.items() if name in change}
        field = table.schema.field(name)
        both = pa.concat_arrays([*table[name].chunks, _array(list(values.values()), field)])
        sources = np.arange(table.num_rows)
        sources[list(values)] = np.arange(table.num_rows, len(both))
        table = table.set_column(table.schema.get_field_index(name), field, both.take(sources))
    return table


def outcome_at(table: pa.Table, position: int) -> Outcome:
    """One row's outcome as its worker gave it, but for `series`, which no objective reads."""
    names = OUTCOME.keys() - {"trace", "series"}
    outcome = {name: table[name][position].as_py() for name in names}
    return cast(Outcome, outcome | {"trace": trace_of(table["trace"][position])})


def trace_of(cell: pa.ListScalar) -> bytes:
    """The engine's own bytes."""
    steps = cell.values
    trace = np.empty(len(steps), engine.TRACE)
    for field in _STEP:
        values = steps.field(field.name)
        missing = NO_COUNT if field.name == "evaluations" else math.inf
        trace[field.name] = values.fill_null(missing) if values.null_count else values
    return trace.tobytes()


def _array(values: list[Any], field: pa.Field) -> pa.Array:
    """A column, from its values as workers give them."""
    if field.name == "trace":
        return _unpacked(values, engine.TRACE, _STEP, missing=NO_COUNT)
    return _series(values) if field.name == "series" else pa.array(values, field.type)


def _series(runs: list[PackedSeries | None]) -> pa.Array:
    kind = _OUTCOME["series"]
    recorded = list(filter(None, runs))
    names = pa.array([name for run in recorded for name in run], pa.string())
    points = _unpacked([each for run in recorded for each in run.values()], engine.POINT, _POINT)
    named = pa.StructArray.from_arrays([names, points], fields=list(kind.value_type))
    counts = np.array([0, *(len(run or ()) for run in runs)])
    ends = pa.array(counts.cumsum(), pa.int32())
    return pa.ListArray.from_arrays(ends, named, type=kind, mask=pa.array(counts[1:] == 0))


def _unpacked(
    packed: list[bytes], record: Any, element: pa.DataType, missing: float = math.nan
) -> pa.Array:
    """Lists from the engine's own bytes, since a run can have thousands of steps or points."""
    records = np.frombuffer(b"".join(packed), record)
    ends = np.cumsum([0, *map(len, packed)]) // record.itemsize
    columns = [records[field.name].copy() for field in element]
    fields = [pa.array(each, mask=~np.isfinite(each) | (each == missing)) for each in columns]
    values = pa.StructArray.from_arrays(fields, fields=list(element))
    return pa.ListArray.from_arrays(pa.array(ends, pa.int32()), values, type=_list_of(element))
