"""The two fitness measures, and the figures that are reported.

Rows of numbers are padded to whole vectors with copies of their first value. Sums are taken around
that value, so the padding adds nothing, and large offsets do not cancel.
"""

import math

from engine.compiler.arrays import Floats
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import WIDTH, broadcast, load, store, total

_ROUNDING = 1e-12  # A standard deviation below this share of the mean is taken for rounding noise.
_UNDERFLOW = 1e-280  # Smaller sums of squares have lost their precision.


@inline
def is_flat(mean: float, squares: float, rows: int) -> bool:
    """Whether values with this mean and sum of squared deviations are constant up to rounding."""
    return squares <= max(rows * (_ROUNDING * mean) * (_ROUNDING * mean), _UNDERFLOW)


@inline
def moments(row: Floats, weight: float, target: Floats, rows: int) -> tuple[float, float, float]:
    """The mean of `weight * row`, its sum of squared deviations, and its product with `target`.

    The product is meaningful only where `target` is standardised.
    """
    first = weight * row[0]
    sums = squares = products = broadcast(0.0)
    for i in range(0, len(row), WIDTH):
        deviation = weight * load(row, i) - first
        sums = sums + deviation
        squares = squares + deviation * deviation
        products = products + deviation * load(target, i)
    shift = total(sums) / rows
    return first + shift, total(squares) - shift * total(sums), total(products)


@kernel
def standardise(row: Floats, rows: int) -> tuple[float, float]:
    """Bring padded values to mean 0 and norm 1, and return their former mean and norm.

    The norm is that of the centred values. The product of two standardised rows is their
    correlation. Values that are constant or not finite have norm 0, and become zeros.
    """
    mean, squares, _ = moments(row, 1.0, row, rows)
    if not math.isfinite(squares) or is_flat(mean, squares, rows):
        row[:] = 0.0
        return mean, 0.0
    # Subtracting the first value is exact where the mean is large, unlike subtracting the mean.
    first = row[0]
    sums = broadcast(0.0)
    for i in range(0, len(row), WIDTH):
        sums = sums + (load(row, i) - first)
    shift = total(sums) / rows
    norm = math.sqrt(squares)
    for i in range(0, len(row), WIDTH):
        store(row, i, ((load(row, i) - first) - shift) * (1 / norm))
    row[rows:] = 0.0
    return mean, norm


@inline
def r2_error(row: Floats, weight: float, target: Floats, rows: int) -> float:
    """1 - R², where R is the correlation of `weight * row` with the standardised `target`."""
    mean, squares, product = moments(row, weight, target, rows)
    if not math.isfinite(squares):
        return math.inf
    if is_flat(mean, squares, rows):
        return 1.0
    return max(1 - product / squares * product, 0.0)


@inline
def absolute_error(row: Floats, weight: float, target: Floats, rows: int) -> float:
    """The sum of the absolute differences between `weight * row` and `target`."""
    whole = rows - rows % WIDTH
    sums = broadcast(0.0)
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
    squares = 0.0
    largest = 0.0
    for i in range(len(target)):
        error = (slope * (weight * row[i]) + offset) - target[i]
        squares += error * error
        largest = max(largest, abs(error))
    return (squares, largest) if math.isfinite(squares) else (math.inf, math.inf)
