"""The functions that a formula may call: the engine's table, and a few that no search uses.

A portable version gives the same bits on every CPU, which NumPy's functions do not. It is built
from the engine's functions and from operations that IEEE 754 fixes exactly.
"""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import engine
from engine import Names, Parity, Protection, apply


class Function(NamedTuple):
    """A function of ordinary mathematics, without any protection."""

    names: Names
    portable: Callable[..., Any]
    parity: Parity = Parity.NONE
    arity: int = 1

    def in_numpy(self, *arguments: Any) -> Any:
        return getattr(importlib.import_module(self.names.module), self.names.numpy)(*arguments)


def _unprotected(function: Any, *arguments: Any) -> Any:
    """Where a protection acts, NumPy gives 0, infinity or NaN, whatever the CPU."""
    values = apply(function.name, *arguments)
    if function.protection == Protection.NONE:
        return values
    return np.where(arguments[0] > 0, values, getattr(np, function.names.numpy)(*arguments))


def _expm1(a: Any) -> Any:
    """exp(a) - 1 without cancellation, by Kahan's correction."""
    grown = apply("exp", a)
    corrected = np.where(grown == 1, a, (grown - 1) * a / apply("log", grown))
    return np.where(np.abs(a) < 1, corrected, grown - 1)


_SEARCHED = [
    Function(each.names, partial(_unprotected, each), each.parity, each.arity)
    for each in engine.TABLE.values()
    if each.names
]
# Laws and outside methods have these.
_ONLY_READ = [
    Function(
        Names("cbrt", "cbrt", r"\operatorname{cbrt}"),
        lambda a: np.copysign(apply("**", np.abs(a), 1 / 3), a),
    ),
    Function(
        Names("arccos", "acos", r"\arccos"),
        lambda a: 2 * apply("atan", np.sqrt((1 - a) / (1 + a))),
    ),
    Function(Names("sinh", "sinh", r"\sinh"), lambda a: (_expm1(a) - _expm1(-a)) / 2, Parity.ODD),
    Function(
        Names("cosh", "cosh", r"\cosh"),
        lambda a: (apply("exp", a) + apply("exp", -a)) / 2,
        Parity.EVEN,
    ),
    Function(Names("floor", "floor", r"\operatorname{floor}"), np.floor),
    Function(Names("ceil", "ceiling", r"\operatorname{ceil}"), np.ceil),
]
FUNCTIONS = {each.names.numpy: each for each in _ONLY_READ + _SEARCHED}  # By NumPy's names.
