"""What a formula costs: its length as a description, in units of one input or one constant.

A piece costs the more the rarer it is in real laws. On 50 rows a unit is worth 2 nats, so one more
is for a piece that is seven times as rare. `benchmarks/pieces.py` counts them.
"""

import numpy as np

from engine.compiler.jit import inline, kernel
from engine.functions.table import FACTORS
from engine.sums.parts import (
    SCALABLE,
    WAVES,
    Formula,
    Kind,
    NumberRole,
    children,
    nesting,
    sum_around,
)

_CONSTANT = 1.0
_SIMPLE_CONSTANT = 0.5  # One that was snapped, such as 2 or π. A coefficient of ±1 is free.
_INPUT = 1.0
_BRACKET = 1.0
_FUNCTIONS = [function.factor.cost for function in FACTORS.values() if function.factor]
_BASES = np.array([0.0, _INPUT, _BRACKET, *_FUNCTIONS])  # By kind.
_NESTING = 0.75  # For a function within a function, which few laws have.
_SUM_IN_A_FUNCTION = 0.75  # Nine functions in ten hold a single term.

# The common exponents, and what each costs on an input and on a bracket.
_COMMON_EXPONENTS = np.array(
    [
        (1, 0.0, 0.0),
        (-1, 0.25, -0.25),  # More brackets are divisors than not.
        (2, 0.5, 0.75),
        (-2, 0.75, 1.75),
        (0.5, 1.25, 0.75),
        (-0.5, 1.25, 0.75),
        (1.5, 1.5, 2.5),  # As in Kepler's law, and in the flow over a weir.
    ]
)
_OTHER_WHOLE = 1.5, 2.5  # On an input, and on a bracket.
_OTHER_FRACTION = 2.5, 3.0
_BEYOND_A_CUBE = 0.25, 0.5  # For each unit. A high power of a bracket mimics an exponential.
_FITTED_EXPONENT = 1.5, 1.75  # Its digits are paid for apart, as a coefficient's are.
_FAMILIAR = 0.75  # At most, for an input's exponent that another one leads a reader to expect.
_SQUARED_WAVE = 0.75
_POWER_OF_A_FUNCTION = 2.0  # Any other.


@kernel
def cost_of(formula: Formula) -> float:
    cost = 0.0
    for at in range(1, formula[0].length):
        part = formula[at]
        if part.kind != Kind.TERM:
            cost += _factor_cost(formula, at) + _exponent_cost(formula, at)
        elif part.role != NumberRole.FIXED:
            cost += _CONSTANT
        elif abs(part.number) != 1:
            cost += _SIMPLE_CONSTANT
    return cost


@kernel
def constants_in(formula: Formula) -> int:
    """How many of its numbers are fitted."""
    count = 0
    for part in formula[: formula[0].length]:
        count += part.role != NumberRole.FIXED
    return count


@kernel
def plain_terms(formula: Formula) -> int:
    """How many terms of the outermost sum are a fitted multiple of an input or of its square."""
    count = 0
    for term in children(formula, 0):
        has_one_input = formula[term].length == 2
        if has_one_input and formula[term].role != NumberRole.FIXED:
            count += formula[term + 1].number == 1 or formula[term + 1].number == 2
    return count


@inline
def _factor_cost(formula: Formula, at: int) -> float:
    factor = formula[at]
    cost = float(_BASES[factor.kind])
    if factor.kind > Kind.BRACKET and nesting(formula, at, Kind.BRACKET + 1) > 0:
        cost += _NESTING
    if factor.kind > Kind.BRACKET and factor.kind not in SCALABLE and factor.children > 1:
        cost += _SUM_IN_A_FUNCTION
    return cost - _CONSTANT if _has_spare_constant(formula, at) else cost


@inline
def _exponent_cost(formula: Formula, at: int) -> float:
    factor = formula[at]
    is_fixed = factor.role == NumberRole.FIXED
    if factor.kind > Kind.BRACKET:
        if is_fixed and factor.number == 1:
            return 0.0
        is_squared_wave = is_fixed and factor.number == 2 and factor.kind in WAVES
        return _SQUARED_WAVE if is_squared_wave else _POWER_OF_A_FUNCTION + _excess(factor.number)
    base = int(factor.kind == Kind.BRACKET)
    cost = _BEYOND_A_CUBE[base] * _excess(factor.number)
    cost += _fixed_exponent_cost(factor.number, base) if is_fixed else _FITTED_EXPONENT[base]
    if cost > _FAMILIAR and is_fixed and factor.kind == Kind.INPUT and _is_familiar(formula, at):
        return _FAMILIAR
    return cost


@inline
def _excess(exponent: float) -> float:
    return max(abs(exponent) - 3, 0.0)


@inline
def _fixed_exponent_cost(exponent: float, base: int) -> float:
    for row in range(len(_COMMON_EXPONENTS)):
        if _COMMON_EXPONENTS[row, 0] == exponent:
            return float(_COMMON_EXPONENTS[row, 1 + base])
    return _OTHER_WHOLE[base] if exponent % 1 == 0 else _OTHER_FRACTION[base]


@inline
def _is_familiar(formula: Formula, at: int) -> bool:
    """Whether an input's exponent repeats another's, as in √(x/y), or goes on a series: x + x³."""
    factor = formula[at]
    for place in range(1, formula[0].length):
        other = formula[place]
        if other.kind != Kind.INPUT or other.role != NumberRole.FIXED:
            continue
        if other.variable != factor.variable:
            if place < at and abs(other.number) == abs(factor.number):
                return True
            continue
        are_in_one_sum = sum_around(formula, place) == sum_around(formula, at)
        are_whole = other.number % 1 == 0 and factor.number % 1 == 0
        if are_in_one_sum and are_whole and 0 < other.number / factor.number < 1:
            return True
    return False


@inline
def _has_spare_constant(formula: Formula, at: int) -> bool:
    """Whether a factor is like the bracket in a·(b·x + c·y), where one of the three can be 1."""
    if formula[at].kind not in SCALABLE:
        return False
    are_fitted = formula[formula[at].parent].role != NumberRole.FIXED
    for term in children(formula, at):
        are_fitted &= formula[term].role != NumberRole.FIXED
    return bool(are_fitted)
