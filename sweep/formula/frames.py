"""The user's frame, table, dictionary or array as the matrix that a formula is evaluated on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import engine
from sweep.errors import InputError
from sweep.text.dates import days_of
from sweep.text.durations import seconds

_WORDS = {"true": 1.0, "false": 0.0, "": np.nan, "none": np.nan, "<na>": np.nan, "nat": np.nan}


def as_matrix(data: Any, inputs: Sequence[str], used: Sequence[int]) -> engine.Floats:
    """A column for each input. Only the `used` ones are read, and the others are 0."""
    labels = getattr(data, "column_names", getattr(data, "columns", None))
    labels = data if isinstance(data, dict) else labels
    if labels is None:
        columns = _by_position(data, inputs, used)
    else:
        columns = [data[_label(inputs[index], labels)] for index in used]
    numbers = [_numbers(column, inputs[index]) for index, column in zip(used, columns, strict=True)]
    x = np.zeros((len(numbers[0]), len(inputs)))
    x[:, used] = np.column_stack(numbers)
    return x


def _by_position(data: Any, inputs: Sequence[str], used: Sequence[int]) -> list[Any]:
    x = np.asarray(data)
    x = x[:, None] if x.ndim == 1 and len(inputs) == 1 else x
    if x.ndim != 2 or x.shape[1] != len(inputs):
        raise InputError(f"expected a column for each of {inputs}, not {x.shape}.")
    return [x[:, index] for index in used]


def _label(name: str, labels: Any) -> Any:
    exact = {str(label): label for label in labels}
    known = {" ".join(text.split()): label for text, label in exact.items()} | exact
    if name not in known:
        raise InputError(f"the data has no column {name!r}. {engine.suggestion(name, known)}")
    return known[name]


def _numbers(column: Any, name: str) -> engine.Floats:
    """As in a data file: booleans are 1 and 0, dates days since 1970-01-01, and times seconds."""
    values = np.asarray(column)
    if values.dtype.kind == "M":
        return np.asarray((values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D"))
    if values.dtype.kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    if values.dtype.kind not in "OU":
        return values.astype(float)
    return np.array([_number(value, name) for value in values.tolist()], float)


def _number(value: Any, name: str) -> float:
    """Dates, times and missing values of all libraries print alike, so their text is read."""
    text = str(value).strip()
    if (duration := seconds(text)) is not None:
        return duration
    try:
        return _WORDS[text.lower()] if text.lower() in _WORDS else float(text)
    except ValueError:
        pass
    try:
        return days_of(text)
    except ValueError:
        raise InputError(
            f"column {name!r} holds {text!r}, which is no number, boolean or ISO date."
        ) from None
