"""Random draws that rest on `rng.random()` alone.

NumPy's own normal draws call the C library's `exp` and `log`, whose last bit depends on the CPU.
"""

import math

from numpy.random import Generator

from engine.jit import inline, kernel


@inline
def below(rng: Generator, count: int) -> int:
    """A whole number from 0 to `count - 1`."""
    return int(rng.random() * count)


@kernel
def normal(rng: Generator) -> float:
    """A draw from N(0, 1), by Marsaglia's polar method."""
    while True:
        u, v = 2 * rng.random() - 1, 2 * rng.random() - 1
        square = u * u + v * v
        if 0 < square < 1:
            return u * math.sqrt(-2 * _ln(square) / square)


@inline
def _ln(x: float) -> float:
    halvings = 0
    while x < 0.7:
        x, halvings = 2 * x, halvings + 1
    s = (x - 1) / (x + 1)
    series = 0.0
    for odd in range(21, 0, -2):
        series = series * (s * s) + 2 / odd
    return s * series - halvings * 0.6931471805599453
