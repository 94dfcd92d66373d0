"""The types of the arrays that kernels take."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Records = NDArray[Any]


class Record(np.void):  # type: ignore[misc]
    """Its fields read as attributes, as those of `np.record` do, but several times as fast."""

    __slots__ = ()
    __setattr__ = np.void.__setitem__

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except (IndexError, ValueError):
            raise AttributeError(f"the record has no field {name!r}") from None


def record(**fields: str) -> np.dtype[Any]:
    """Make a structured type whose fields read as attributes, in Python as in kernels."""
    if hidden := [name for name in fields if hasattr(Record, name)]:
        raise ValueError(f"in Python, NumPy's own attributes would hide the fields {hidden}")
    return np.dtype((Record, np.dtype(list(fields.items()), align=True)))


def new_record(dtype: np.dtype[Any], **values: float) -> Any:
    """Make one record, which kernels can change in place. Fields that are not given are 0."""
    result = np.zeros(1, dtype)[0]
    for name, value in values.items():
        result[name] = value
    return result


def read_record(source: Any) -> SimpleNamespace:
    """Copy a record's fields at once. In Python, reading one as an attribute takes microseconds."""
    return SimpleNamespace(**dict(zip(source.dtype.names, source.item(), strict=True)))
