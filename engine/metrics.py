"""The two fitness measures, and the figures that are reported.

Rows of numbers are padded to whole lanes with copies of their first value. Sums are taken around
that value, so the padding adds nothing, and large offsets do not cancel.
"""

import math

from engine.jit import inline, kernel
from engine.lanes import WIDTH, Floats, load, spread, store, total

_ROUNDING = 1e-12  # A spread below this share of the mean is taken for rounding noise.
_UNDERFLOW = 1e-280  # Smaller sums of squares have lost their precision.


@inline
def is_flat(mean: float, squares: float, rows: int) -> bool:
    """Whether values with this mean and sum of squared deviations are constant up to rounding."""
    return squares <= max(rows * (_ROUNDING * mean) * (_ROUNDING * mean), _UNDERFLOW)


@inline
def dot(a: Floats, b: Floats) -> float:
    sums = spread(0.0)
    for i in range(0, len(a), WIDTH):
        sums = sums + load(a, i) * load(b, i)
    return total(sums)


@inline
def four_dots(rows: Floats, b: Floats) -> tuple[float, float, float, float]:
    """`dot` of four rows with `b`, to the same bits. Four sums at once keep the CPU busy."""
    s0, s1, s2, s3 = spread(0.0), spread(0.0), spread(0.0), spread(0.0)
    for i in range(0, len(b), WIDTH):
        lanes = load(b, i)
        s0, s1 = s0 + load(rows[0], i) * lanes, s1 + load(rows[1], i) * lanes
        s2, s3 = s2 + load(rows[2], i) * lanes, s3 + load(rows[3], i) * lanes
    return total(s0), total(s1), total(s2), total(s3)


@inline
def moments(row: Floats, weight: float, shape: Floats, rows: int) -> tuple[float, float, float]:
    """Of `weight * row`: the mean, the sum of squared deviations, and the product with `shape`."""
    first = weight * row[0]
    sums, squares, products = spread(0.0), spread(0.0), spread(0.0)
    for i in range(0, len(row), WIDTH):
        deviation = weight * load(row, i) - first
        sums = sums + deviation
        squares = squares + deviation * deviation
        products = products + deviation * load(shape, i)
    shift = total(sums) / rows
    return first + shift, total(squares) - shift * total(sums), total(products)


@kernel
def standardise(row: Floats, rows: int) -> tuple[float, float]:
    """Turn padded values into their shape (mean 0, length 1), and return their mean and length.

    The product of two shapes is their correlation. Values that are constant or not finite have
    length 0, and a shape of zeros.
    """
    mean, squares, _ = moments(row, 1.0, row, rows)
    if not math.isfinite(squares) or is_flat(mean, squares, rows):
        row[:] = 0.0
        return mean, 0.0
    # Subtracting the first value is exact where the mean is large, unlike subtracting the mean.
    first = row[0]
    sums = spread(0.0)
    for i in range(0, len(row), WIDTH):
        sums = sums + (load(row, i) - first)
    shift, length = total(sums) / rows, math.sqrt(squares)
    for i in range(0, len(row), WIDTH):
        store(row, i, ((load(row, i) - first) - shift) * (1 / length))
    row[rows:] = 0.0
    return mean, length


@inline
def r2_error(row: Floats, weight: float, shape: Floats, rows: int) -> float:
    """1 - R², the squared correlation of `weight * row` with the target's `shape`."""
    mean, squares, product = moments(row, weight, shape, rows)
    if not math.isfinite(squares):
        return math.inf
    if is_flat(mean, squares, rows):
        return 1.0
    return max(1 - product / squares * product, 0.0)


@inline
def absolute_error(row: Floats, weight: float, target: Floats, rows: int) -> float:
    whole = rows - rows % WIDTH
    sums = spread(0.0)
    for i in range(0, whole, WIDTH):
        sums = sums + abs(weight * load(row, i) - load(target, i))
    error = total(sums)
    for i in range(whole, rows):
        error += abs(weight * row[i] - target[i])
    return error if math.isfinite(error) else math.inf


@kernel
def misfit(
    row: Floats, weight: float, slope: float, offset: float, target: Floats
) -> tuple[float, float]:
    """Sum of squared errors and largest error of `slope * (weight * row) + offset`."""
    squares, largest = 0.0, 0.0
    for i in range(len(target)):
        error = (slope * (weight * row[i]) + offset) - target[i]
        squares, largest = squares + error * error, max(largest, abs(error))
    return (squares, largest) if math.isfinite(squares) else (math.inf, math.inf)
