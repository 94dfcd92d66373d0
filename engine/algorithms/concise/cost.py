"""What a formula costs: its length as a description, in units of one input or one constant."""

import numpy as np

from engine.compiler.jit import inline, kernel
from engine.functions.table import FACTORS
from engine.sums.parts import SCALABLE, Formula, Kind, NumberRole, children, nesting

_CONSTANT = 1.0
_SIMPLE_CONSTANT = 0.5  # One that was snapped, such as 2 or π. A coefficient of ±1 is free.
_INPUT = 1.0
_BRACKET = 0.75
_FUNCTIONS = [function.factor.cost for function in FACTORS.values() if function.factor]
_BASES = np.array([0.0, _INPUT, _BRACKET, *_FUNCTIONS])  # By kind.
_NESTING = 1.0  # For a function within a function, which few laws have.
_FITTED_EXPONENT = 1.75
_SQUARE_OR_ROOT = 0.5  # Or one over these.
_OTHER_WHOLE = 0.75
_OTHER_FRACTION = 1.0
_NEGATIVE = 0.25  # Added for any other negative exponent,
_BEYOND_A_CUBE = 0.125  # and for each unit above 3.


@kernel
def cost_of(formula: Formula) -> float:
    cost = 0.0
    for at in range(1, formula[0].length):
        part = formula[at]
        is_fixed = part.role == NumberRole.FIXED
        if part.kind == Kind.TERM:
            if not is_fixed:
                cost += _CONSTANT
            elif abs(part.number) != 1:
                cost += _SIMPLE_CONSTANT
        else:
            cost += _BASES[part.kind]
            cost += _exponent_cost(part.number) if is_fixed else _FITTED_EXPONENT
            if part.kind > Kind.BRACKET and nesting(formula, at, Kind.BRACKET + 1) > 0:
                cost += _NESTING
            if _has_spare_constant(formula, at):
                cost -= _CONSTANT
    return cost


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
def _exponent_cost(exponent: float) -> float:
    if abs(exponent) == 1:
        return 0.0 if exponent == 1 else _NEGATIVE
    if abs(exponent) == 2 or abs(exponent) == 0.5:
        return _SQUARE_OR_ROOT
    rarity = _BEYOND_A_CUBE * max(abs(exponent) - 3, 0) + _NEGATIVE * (exponent < 0)
    return (_OTHER_WHOLE if exponent % 1 == 0 else _OTHER_FRACTION) + rarity


@inline
def _has_spare_constant(formula: Formula, at: int) -> bool:
    """Whether a factor is like the bracket in a·(b·x + c·y), where one of the three can be 1."""
    if formula[at].kind not in SCALABLE:
        return False
    are_fitted = formula[formula[at].parent].role != NumberRole.FIXED
    for term in children(formula, at):
        are_fitted &= formula[term].role != NumberRole.FIXED
    return bool(are_fitted)
