"""A run's test error without each block of a table's test rows, which tells the rows' luck."""

import numpy as np
from numpy.typing import NDArray

from engine import Floats

BLOCKS = 20  # More would hardly narrow an interval, and would part more rows that are alike.


def blocks_of(groups: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each row's block, given its group, numbered in the order of the file.

    A block has neighbours, since those often depend on each other.
    """
    count = int(groups.max()) + 1
    return groups * min(BLOCKS, count) // count


def errors_without(blocks: NDArray[np.int64], predicted: Floats, y: Floats) -> Floats:
    """The normalised mean squared error without each block. It need not be finite."""
    with np.errstate(all="ignore"):
        errors = _sums_without(blocks, (predicted - y) ** 2)
        return errors / _sums_without(blocks, (y - y.mean()) ** 2)


def _sums_without(blocks: NDArray[np.int64], values: Floats) -> Floats:
    """Added up anew for each block, since subtracting a huge one would leave only rounding."""
    sums = np.bincount(blocks, values)
    return np.asarray(np.where(np.eye(len(sums), dtype=bool), 0, sums).sum(axis=1))
