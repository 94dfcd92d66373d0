"""The classic problems of genetic programming.

Keijzer, Nguyen, Koza and Pagie follow McDermott et al. (2012), "Genetic Programming Needs Better
Benchmarks", with HeuristicLab's test sets. F1 to F5 are Table I of Boudouaoui and Habbi.
Powers are written as products and functions are the engine's own, since NumPy's depend on the CPU.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from engine.benchmarks.benchmark import Benchmark, Grid, Uniform
from engine.compiler.arrays import Floats
from engine.evaluation.interpreter import apply

sin, cos, exp, log = (functools.partial(apply, name) for name in ("sin", "cos", "exp", "log"))


def _polynomial(x: Floats, *coefficients: float) -> Floats:
    """Evaluate a polynomial without a constant term. The highest power comes first."""
    total = np.zeros_like(x)
    for coefficient in coefficients:
        total = (total + coefficient) * x
    return total


def _power(x: Floats, y: Floats) -> Floats:
    return np.where(x == 0, y == 0, exp(y * log(x)))


def _keijzer_4(x: Floats) -> Floats:
    s, c = sin(x), cos(x)
    return x * x * x * exp(-x) * c * s * (s * s * c - 1)


def _harmonic(x: Floats) -> Floats:
    return np.asarray(np.cumsum(1 / np.arange(1.0, x.max() + 1))[x.astype(int) - 1])


def _pagie(x: Floats, y: Floats) -> Floats:
    return 1 / (1 + 1 / (x * x * x * x)) + 1 / (1 + 1 / (y * y * y * y))


_Target = tuple[str, Callable[..., Floats]]


def _powers_up_to(degree: int) -> _Target:
    text = "+".join(f"x**{power}" for power in range(degree, 1, -1)) + "+x"
    return text, lambda x: _polynomial(x, *[1] * degree)


_WAVE: _Target = "0.3*x*sin(2*pi*x)", lambda x: 0.3 * x * sin(2 * math.pi * x)
_QUARTIC: _Target = (
    "x**4-x**3+y**2/2-y",
    lambda x, y: _polynomial(x, 1, -1, 0, 0) + _polynomial(y, 0.5, -1),
)

# Training and test rows that several problems share.
_LINE = Uniform(-1, 1, 20), Uniform(-1, 1, 500)
_PLANE = Uniform(-3, 3, 20, 2), Grid(-3, 3, 0.1, 2)
_SQUARE = Uniform(0, 1, 100, 2), Uniform(0, 1, 1000, 2)
_HUNDRED = Grid(0, 100, 1), Grid(0, 100, 0.1)

CLASSIC = [
    *(Benchmark(f"keijzer-{i}", *_WAVE, Grid(-i, i, 0.1), Grid(-i, i, 0.001)) for i in (1, 2, 3)),
    Benchmark(
        "keijzer-4",
        "x**3*exp(-x)*cos(x)*sin(x)*(sin(x)**2*cos(x)-1)",
        _keijzer_4,
        Grid(0, 10, 0.05),
        Grid(0.05, 10.05, 0.05),
    ),
    Benchmark(
        "keijzer-5",
        "30*x*z/((x-10)*y**2)",
        lambda x, y, z: 30 * x * z / ((x - 10) * y * y),
        Uniform((-1, 1, -1), (1, 2, 1), 1000, 3),
        Uniform((-1, 1, -1), (1, 2, 1), 10_000, 3),
    ),
    Benchmark(
        "keijzer-6", "1+1/2+...+1/x", _harmonic, Grid(1, 50, 1, continuous=False), Grid(1, 120, 1)
    ),
    Benchmark("keijzer-7", "log(x)", log, Grid(1, 100, 1), Grid(1, 100, 0.1)),
    Benchmark("keijzer-8", "sqrt(x)", np.sqrt, *_HUNDRED),
    Benchmark("keijzer-9", "log(x+sqrt(x**2+1))", lambda x: log(x + np.sqrt(x * x + 1)), *_HUNDRED),
    Benchmark("keijzer-10", "x**y", _power, Uniform(0, 1, 100, 2), Grid(0, 1, 0.01, 2)),
    Benchmark(
        "keijzer-11", "x*y+sin((x-1)*(y-1))", lambda x, y: x * y + sin((x - 1) * (y - 1)), *_PLANE
    ),
    Benchmark("keijzer-12", *_QUARTIC, *_PLANE),
    Benchmark("keijzer-13", "6*sin(x)*cos(y)", lambda x, y: 6 * sin(x) * cos(y), *_PLANE),
    Benchmark("keijzer-14", "8/(2+x**2+y**2)", lambda x, y: 8 / (2 + x * x + y * y), *_PLANE),
    Benchmark(
        "keijzer-15",
        "x**3/5+y**3/2-y-x",
        lambda x, y: x * x * x / 5 + y * y * y / 2 - y - x,
        *_PLANE,
    ),
    *(Benchmark(f"nguyen-{i}", *_powers_up_to(i + 2), *_LINE) for i in (1, 2, 3, 4)),
    Benchmark("nguyen-5", "sin(x**2)*cos(x)-1", lambda x: sin(x * x) * cos(x) - 1, *_LINE),
    Benchmark("nguyen-6", "sin(x)+sin(x+x**2)", lambda x: sin(x) + sin(x + x * x), *_LINE),
    Benchmark(
        "nguyen-7",
        "log(x+1)+log(x**2+1)",
        lambda x: log(x + 1) + log(x * x + 1),
        Uniform(0, 2, 20),
        Uniform(0, 2, 500),
    ),
    Benchmark("nguyen-8", "sqrt(x)", np.sqrt, Uniform(0, 4, 20), Uniform(0, 4, 500)),
    Benchmark("nguyen-9", "sin(x)+sin(y**2)", lambda x, y: sin(x) + sin(y * y), *_SQUARE),
    Benchmark("nguyen-10", "2*sin(x)*cos(y)", lambda x, y: 2 * sin(x) * cos(y), *_SQUARE),
    Benchmark("nguyen-11", "x**y", _power, *_SQUARE),
    Benchmark("nguyen-12", *_QUARTIC, *_SQUARE),
    Benchmark("koza-1", *_powers_up_to(4), *_LINE),
    Benchmark("koza-2", "x**5-2*x**3+x", lambda x: _polynomial(x, 1, 0, -2, 0, 1), *_LINE),
    Benchmark("koza-3", "x**6-2*x**4+x**2", lambda x: _polynomial(x, 1, 0, -2, 0, 1, 0), *_LINE),
    Benchmark(
        "pagie-1", "1/(1+x**-4)+1/(1+y**-4)", _pagie, Grid(-5, 5, 0.4, 2), Uniform(-5, 5, 1000, 2)
    ),
    *(Benchmark(f"abcp-f{i}", *_powers_up_to(i + 1), *_LINE) for i in (1, 2, 3, 4)),
    Benchmark("abcp-f5", "cos(2*x)", lambda x: cos(2 * x), *_LINE),
]
