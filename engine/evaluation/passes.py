"""The two passes over a sum of products: its values, and by reverse mode all its derivatives.

Nothing is protected here. Where a formula is not defined, its value is not finite.
"""

import math
from collections.abc import Callable

import numpy as np

from engine.compiler.arrays import Floats, record
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import WIDTH, broadcast, if_less, if_zero, load, square_root, store
from engine.compiler.switch import switch
from engine.evaluation.interpreter import binary, unary
from engine.evaluation.linear_algebra import add_multiple, set_all, set_multiple, set_product
from engine.functions.record import Binary, Protection, Unary
from engine.functions.table import FACTORS
from engine.sums.parts import Formula, Kind, NumberRole, children, end_of
from engine.trees.symbols import Symbol, is_binary

# `tape[part, slot]` has a number for each row of the data. These are the slots.
VALUE = 0  # Of a factor; of a term, without its coefficient.
SUM = 1  # What a bracket or a function holds.
BASE = 2  # A function's value, before its exponent.
GRADIENT = 3  # The derivative of the weighted formula by that sum.
JACOBIAN = 4  # Its derivative by the part's number.
SLOTS = 5

# The columns of a block of data.
TARGET = 0
WEIGHT = 1
FIRST_INPUT = 2


def _slope_by_sum(function: Unary | Binary) -> Callable[..., Floats]:
    if isinstance(function, Unary):
        return function.slope
    first_slope = function.first_slope
    return inline(lambda x, y: first_slope(broadcast(1.0), x, broadcast(0.0)))


# What these kernels take from the table, by kind.
_slope = switch(
    {Kind.BRACKET: inline(lambda x, y: broadcast(1.0))}
    | {kind: _slope_by_sum(function) for kind, function in FACTORS.items()}
)
_interval = switch({kind: each.interval for kind, each in FACTORS.items() if each.has_poles})
WITH_POLES = tuple(kind for kind, function in FACTORS.items() if function.has_poles)
_FACTS = np.zeros(max(FACTORS) + 1, record(lowest="f8", symbol="i4", is_protected="?"))
_FACTS[list(FACTORS)] = [
    (each.domain[0], Symbol[each.name.upper()], each.protection != Protection.NONE)
    for each in FACTORS.values()
]


@kernel
def forward(formula: Formula, top: int, block: Floats, tape: Floats) -> None:
    """Compute the part at `top` and all within it, children first."""
    for at in range(end_of(formula, top) - 1, top - 1, -1):
        part = formula[at]
        value = tape[at, VALUE]
        if part.kind == Kind.TERM:
            product_without(value, formula, at, -1, tape)
        elif part.kind == Kind.INPUT:
            raise_to(value, block[FIRST_INPUT + part.variable], part.number)
        else:
            total = tape[at, SUM]
            set_all(total, 0.0)
            for term in children(formula, at):
                add_multiple(total, formula[term].number, tape[term, VALUE])
            if part.kind == Kind.BRACKET:
                set_multiple(tape[at, BASE], 1.0, total)
            else:
                _apply(part.kind, tape[at, BASE], total)
            raise_to(value, tape[at, BASE], part.number)


@kernel
def backward(formula: Formula, block: Floats, tape: Floats) -> None:
    """After `forward`, pass the rows' weights down as gradients, parents first."""
    set_multiple(tape[0, GRADIENT], 1.0, block[WEIGHT])
    for at in range(1, formula[0].length):
        part = formula[at]
        above = part.parent
        column = tape[at, JACOBIAN]
        if part.kind == Kind.TERM:
            set_product(column, 1.0, tape[above, GRADIENT], tape[at, VALUE])
            continue
        if part.role != NumberRole.FIXED:  # The derivative of bᵉ by e is bᵉ·ln b.
            is_input = part.kind == Kind.INPUT
            base = block[FIRST_INPUT + part.variable] if is_input else tape[at, BASE]
            unary(Symbol.LOG, column, base, 1.0)
            set_product(column, formula[above].number, column, tape[above, JACOBIAN])
        if part.kind != Kind.INPUT:
            gradient_by_factor(tape[at, GRADIENT], formula, at, tape)
            _chain_rule(part.kind, part.number, tape[at])


@kernel
def gradient_by_factor(out: Floats, formula: Formula, at: int, tape: Floats) -> None:
    """The derivative of the weighted formula by the value of the factor at `at`."""
    term = formula[at].parent
    product_without(out, formula, term, at, tape)
    set_product(out, formula[term].number, out, tape[formula[term].parent, GRADIENT])


@kernel
def product_without(out: Floats, formula: Formula, term: int, left_out: int, tape: Floats) -> None:
    """The product of a term's factors, but for one."""
    set_all(out, 1.0)
    for factor in children(formula, term):
        if factor != left_out:
            set_product(out, 1.0, out, tape[factor, VALUE])


@kernel
def raise_to(out: Floats, base: Floats, exponent: float) -> None:
    """out = base**exponent, for two different rows. Halves need only products and a root."""
    size = abs(exponent)
    if exponent == 1:
        set_multiple(out, 1.0, base)
    elif size <= 16 and 2 * size == int(2 * size):
        for i in range(0, len(out), WIDTH):
            x = load(base, i)
            product = broadcast(1.0) if size == int(size) else square_root(x)
            for _ in range(int(size)):
                product = product * x
            store(out, i, product if exponent >= 0 else 1.0 / product)
    else:
        unary(Symbol.LOG, out, base, 1.0)
        unary(Symbol.EXP, out, out, exponent)
        at_zero = broadcast(0.0 if exponent > 0 else math.inf)
        for i in range(0, len(out), WIDTH):
            x = load(base, i)
            store(out, i, if_less(x, 0.0, broadcast(math.nan), if_zero(x, at_zero, load(out, i))))


@inline
def _apply(kind: int, out: Floats, argument: Floats) -> None:
    """out = the function of this kind, without its protection."""
    facts = _FACTS[kind]
    if is_binary(facts.symbol):
        binary(facts.symbol, out, argument, 1.0, argument, 0.0)
    else:
        unary(facts.symbol, out, argument, 1.0)
    if facts.is_protected:
        for i in range(0, len(out), WIDTH):
            beyond = facts.lowest - load(argument, i)
            store(out, i, if_less(beyond, 0.0, load(out, i), broadcast(math.nan)))


@inline
def _chain_rule(kind: int, exponent: float, slots: Floats) -> None:
    """Turn the gradient by a factor's value into that by its sum."""
    for i in range(0, slots.shape[1], WIDTH):
        base = load(slots[BASE], i)
        slope = _slope(kind, load(slots[SUM], i), base)
        if exponent != 1:
            slope = if_zero(base, base, slope * exponent * load(slots[VALUE], i) / base)
        store(slots[GRADIENT], i, load(slots[GRADIENT], i) * slope)


@kernel
def has_pole(formula: Formula, block: Floats, tape: Floats) -> bool:
    """After `forward`, whether a divisor takes both signs, or a function passes a pole."""
    for at in range(1, formula[0].length):
        part = formula[at]
        if part.kind != Kind.TERM and part.number < 0:
            base = block[FIRST_INPUT + part.variable] if part.kind == Kind.INPUT else tape[at, BASE]
            for value in base:
                if (value < 0) != (base[0] < 0):
                    return True
        if part.kind in WITH_POLES:
            x, y = tape[at, SUM], tape[at, BASE]
            for row in range(len(x)):  # Any pole lies between the first row and some other.
                low, high = (0, row) if x[0] <= x[row] else (row, 0)
                if math.isnan(_interval(part.kind, x[low], x[high], y[low], y[high])[0]):
                    return True
    return False
