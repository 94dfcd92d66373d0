"""Memory that runs hand on to each other. Touching fresh pages takes as long as a short run."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Spares:
    """Arrays of one type that no run is using. One of more than `most_bytes` is not kept."""

    def __init__(self, dtype: DTypeLike, most_bytes: float = math.inf) -> None:
        self._dtype = dtype
        self._most_bytes = most_bytes
        self._arrays: list[NDArray[Any]] = []

    @contextmanager
    def borrowed(self, *shape: int) -> Iterator[NDArray[Any]]:
        """Lend an array, which holds whatever the last run left there."""
        size = math.prod(map(int, shape))  # A setting may be a narrow NumPy integer.
        try:
            array = self._arrays.pop()
        except IndexError:  # Looking first would leave time for another thread to take the last.
            array = np.empty(0, self._dtype)
        if len(array) < size:
            array = np.empty(size, self._dtype)
        try:
            yield array[:size].reshape(shape)
        finally:
            if array.nbytes <= self._most_bytes:
                self._arrays.append(array)
