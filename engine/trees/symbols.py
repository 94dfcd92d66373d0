"""The symbols that a node can hold, and the names that settings give the functions."""

from enum import IntEnum
from typing import Any, cast

import numpy as np

from engine.compiler.jit import inline
from engine.functions.table import TABLE

_NUMBERS = {function.name.upper(): symbol for symbol, function in TABLE.items()}
Symbol: Any = cast(Any, IntEnum)("Symbol", {"CONSTANT": 0, "VARIABLE": 1} | _NUMBERS)
Symbol.__doc__ = "What a node is: CONSTANT, VARIABLE, or a function such as ADD or SIN."
LAST_SYMBOL = max(Symbol)

FUNCTIONS = {function.sign or function.name: Symbol(symbol) for symbol, function in TABLE.items()}
_ARITIES = np.array([0, 0, *(function.arity for function in TABLE.values())])


@inline
def arity(symbol: int) -> int:
    """How many children a node with this symbol has."""
    return int(_ARITIES[np.uint8(symbol)])


@inline
def is_binary(symbol: int) -> bool:
    return arity(symbol) == 2
