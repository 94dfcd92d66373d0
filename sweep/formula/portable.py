"""A term's values with the same bits on every CPU.

So a formula of the engine's gives here just what it gave in its run.
"""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

import engine
from sweep.formula.functions import FUNCTIONS
from sweep.formula.terms import OPERATIONS, Term, evaluate

_PORTABLE: dict[str, Callable[..., Any]] = {
    **OPERATIONS,
    **{name: function.portable for name, function in FUNCTIONS.items()},
    "plog": partial(engine.apply, "log"),
    "power": lambda a, exponent: reduce(np.multiply, [a] * exponent),
    "pow": partial(engine.apply, "**"),
}


def values(term: Term, x: engine.Floats) -> engine.Floats:
    """One for each row of x."""
    return np.array(np.broadcast_to(evaluate(term, x, operations=_PORTABLE), len(x)), float)


def standard_normal(rng: np.random.Generator, count: int) -> engine.Floats:
    """Draws from N(0, 1), by Box and Muller's method."""
    radius = np.sqrt(-2 * engine.apply("log", 1 - rng.random(count)))
    return np.asarray(radius * engine.apply("cos", 2 * math.pi * rng.random(count)))
