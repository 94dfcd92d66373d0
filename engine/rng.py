"""Random draws that rest on `rng.random()` alone.

NumPy's own normal draws call the C library's `exp` and `log`, whose last bit depends on the CPU.
"""

import math

from numpy.random import Generator

from engine.compiler.jit import inline, kernel


@inline
def below(rng: Generator, count: int) -> int:
    """Draw a whole number from 0 to `count - 1`."""
    return int(rng.random() * count)


@kernel
def normal(rng: Generator) -> float:
    """Draw from N(0, 1), by Marsaglia's polar method."""
    while True:
        u = 2 * rng.random() - 1
        v = 2 * rng.random() - 1
        square = u * u + v * v
        if 0 < square < 1:
            return u * math.sqrt(-2 * _ln(square) / square)


@inline
def _ln(x: float) -> float:
    """The logarithm of a number between 0 and 1, as 2 atanh((x - 1) / (x + 1)) near 1."""
    doublings = 0
    while x < 0.7:
        x = 2 * x
        doublings += 1
    s = (x - 1) / (x + 1)
    series = 0.0
    for odd in range(21, 0, -2):
        series = series * (s * s) + 2 / odd
    return s * series - doublings * 0.6931471805599453
