"""The symbols that a node can hold, and the names that settings give the functions."""

from enum import IntEnum

from engine.compiler.jit import inline


class Symbol(IntEnum):
    """What a node is. `arity` relies on the order: leaves, binary functions, then unary ones."""

    CONSTANT = 0
    VARIABLE = 1
    ADD = 2
    SUB = 3
    MUL = 4
    DIV = 5
    POW = 6
    SIN = 7
    COS = 8
    EXP = 9
    LOG = 10
    SQRT = 11
    ABS = 12
    TANH = 13


FIRST_UNARY = Symbol.SIN
LAST_SYMBOL = max(Symbol)

FUNCTIONS = {
    "+": Symbol.ADD,
    "-": Symbol.SUB,
    "*": Symbol.MUL,
    "/": Symbol.DIV,
    "sin": Symbol.SIN,
    "cos": Symbol.COS,
    "exp": Symbol.EXP,
    "log": Symbol.LOG,
    "sqrt": Symbol.SQRT,
    "**": Symbol.POW,
    "abs": Symbol.ABS,
    "tanh": Symbol.TANH,
}


@inline
def arity(symbol: int) -> int:
    """How many children a node with this symbol has."""
    if symbol <= Symbol.VARIABLE:
        return 0
    return 2 if symbol < FIRST_UNARY else 1


@inline
def is_binary(function: int) -> bool:
    """Whether a symbol that is known to be a function takes two arguments."""
    return function < FIRST_UNARY
