"""A term's values with the same bits on every CPU, which NumPy's functions do not give.

All is built from the engine's functions and from operations that IEEE 754 fixes exactly. So a
formula of the engine's gives here just what it gave in its run.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

import engine
from sweep.formula.terms import OPERATIONS, Term, evaluate

_parsed = functools.cache(engine.from_text)


def values(term: Term, x: engine.Floats) -> engine.Floats:
    """One for each row of x."""
    return np.array(np.broadcast_to(evaluate(term, x, operations=_PORTABLE), len(x)), float)


def standard_normal(rng: np.random.Generator, count: int) -> engine.Floats:
    """Draws from N(0, 1), by Box and Muller's method."""
    radius = np.sqrt(-2 * _plog(1 - rng.random(count)))
    return np.asarray(radius * _cos(2 * math.pi * rng.random(count)))


def _from_engine(name: str, a: Any) -> Any:
    return engine.predict(_parsed(f"{name}(x0)"), np.reshape(a, (-1, 1))).reshape(np.shape(a))


_sin, _cos, _exp, _plog, _tanh = (
    functools.partial(_from_engine, name) for name in ("sin", "cos", "exp", "log", "tanh")
)


def _log(a: Any) -> Any:
    return np.select([a > 0, a == 0], [_plog(a), -np.inf], np.nan)


def _power(a: Any, exponent: int) -> Any:
    return functools.reduce(np.multiply, [a] * exponent)


def _pow(a: Any, b: Any) -> Any:
    a, b = np.broadcast_arrays(a, b)
    return engine.predict(_parsed("x0**x1"), np.column_stack([a.ravel(), b.ravel()])).reshape(
        a.shape
    )


def _expm1(a: Any) -> Any:
    """exp(a) - 1 without cancellation, by Kahan's correction."""
    grown = _exp(a)
    corrected = np.where(grown == 1, a, (grown - 1) * a / _plog(grown))
    return np.where(np.abs(a) < 1, corrected, grown - 1)


def _arctan(a: Any) -> Any:
    """Halve the angle three times, after which its series is short."""
    a = np.clip(a, -1e150, 1e150)
    for _ in range(3):
        a = a / (1 + np.sqrt(1 + a * a))
    series = 0.0
    for odd in range(25, 0, -2):
        series = 1 / odd - a * a * series
    return 8 * a * series


_PORTABLE: dict[str, Callable[..., Any]] = {
    **OPERATIONS,
    "sin": _sin,
    "cos": _cos,
    "exp": _exp,
    "log": _log,
    "plog": _plog,
    "power": _power,
    "pow": _pow,
    "cbrt": lambda a: np.copysign(_pow(np.abs(a), np.float64(1 / 3)), a),
    "tan": lambda a: _sin(a) / _cos(a),
    "sinh": lambda a: (_expm1(a) - _expm1(-a)) / 2,
    "cosh": lambda a: (_exp(a) + _exp(-a)) / 2,
    "tanh": _tanh,
    "arctan": _arctan,
    "arcsin": lambda a: 2 * _arctan(a / (1 + np.sqrt((1 - a) * (1 + a)))),
    "arccos": lambda a: 2 * _arctan(np.sqrt((1 - a) / (1 + a))),
}
