"""What a node can be."""

from enum import IntEnum

from engine.jit import inline


class Symbol(IntEnum):
    """Leaves first, then binary functions, then unary ones: `arity` relies on that order."""

    CONSTANT = 0
    VARIABLE = 1
    ADD = 2
    SUB = 3
    MUL = 4
    DIV = 5
    SIN = 6
    COS = 7
    EXP = 8
    LOG = 9
    SQRT = 10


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
}


@inline
def arity(symbol: int) -> int:
    if symbol <= Symbol.VARIABLE:
        return 0
    return 2 if symbol < Symbol.SIN else 1
