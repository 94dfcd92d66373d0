"""What a formula costs: its length as a description, in units of one input or one constant."""

from engine.compiler.jit import inline, kernel
from engine.sums.parts import Formula, Kind, NumberRole, end_of

CONSTANT = 1.0
SIMPLE_CONSTANT = 0.5  # One that was snapped, such as 2 or π. A coefficient of ±1 is free.
_INPUT = 1.0
_BRACKET = 0.75
_FUNCTION = 1.5
_RARE_FUNCTION = 2.0
_NESTING = 1.0  # For a function within a function, which few laws have.
_REAL_EXPONENT = 1.75


@kernel
def cost_of(formula: Formula) -> float:
    cost = 0.0
    for at in range(1, formula[0].length):
        part = formula[at]
        if part.kind == Kind.TERM:
            if part.role != NumberRole.FIXED:
                cost += CONSTANT
            elif abs(part.number) != 1:
                cost += SIMPLE_CONSTANT
        else:
            cost += _base_cost(part.kind)
            cost += _exponent_cost(part.number) if part.role == NumberRole.FIXED else _REAL_EXPONENT
            if part.kind > Kind.BRACKET and _is_within_function(formula, at):
                cost += _NESTING
            if _has_spare_constant(formula, at):
                cost -= CONSTANT
    return cost


@kernel
def plain_terms(formula: Formula) -> int:
    """How many terms of the outermost sum are a fitted multiple of an input or of its square."""
    count = 0
    for at in range(1, formula[0].length - 1):
        is_short = formula[at].parent == 0 and formula[at].length == 2
        if is_short and formula[at].role != NumberRole.FIXED:
            count += formula[at + 1].number == 1 or formula[at + 1].number == 2
    return count


@inline
def _base_cost(kind: int) -> float:
    if kind == Kind.INPUT:
        return _INPUT
    if kind == Kind.BRACKET:
        return _BRACKET
    return _RARE_FUNCTION if kind == Kind.ABS or kind == Kind.TANH else _FUNCTION


@inline
def _exponent_cost(exponent: float) -> float:
    if abs(exponent) == 1:
        return 0.0 if exponent == 1 else 0.25
    if abs(exponent) == 2 or abs(exponent) == 0.5:
        return 0.5
    rarity = 0.125 * max(abs(exponent) - 3, 0) + 0.25 * (exponent < 0)
    return (0.75 if exponent % 1 == 0 else 1.0) + rarity


@inline
def _is_within_function(formula: Formula, at: int) -> bool:
    while at != 0:
        at = formula[at].parent
        if formula[at].kind > Kind.BRACKET:
            return True
    return False


@inline
def _has_spare_constant(formula: Formula, at: int) -> bool:
    """Whether a factor is like the bracket in a·(b·x + c·y), where one of the three can be 1."""
    if formula[at].kind != Kind.BRACKET and formula[at].kind != Kind.ABS:
        return False
    if formula[formula[at].parent].role == NumberRole.FIXED:
        return False
    term = at + 1
    while term < end_of(formula, at):
        if formula[term].role == NumberRole.FIXED:
            return False
        term = end_of(formula, term)
    return True
