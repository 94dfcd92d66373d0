"""The normal form of a sum of products, in which like terms and like factors are merged.

So no formula bloats, and formulas of one structure have one hash.
"""

import math

from engine.compiler.jit import inline, kernel
from engine.sums.editing import arrange, move_children, remove, scale_sum
from engine.sums.parts import Formula, Kind, NumberRole, children, end_of

_NOTHING, _CHANGED, _SPOILT = range(3)
_LARGEST_EXPONENT = 16  # That is multiplied out.


@kernel
def normalise(formula: Formula, spare: Formula) -> bool:
    """Bring an edited formula into normal form. False means that it is no formula worth trying."""
    while arrange(formula, spare):
        outcome = _NOTHING if formula[0].children > 0 else _SPOILT
        at = formula[0].length - 1
        while outcome == _NOTHING and at > 0:
            is_term = formula[at].kind == Kind.TERM
            outcome = _reduce_term(formula, at) if is_term else _reduce_factor(formula, at)
            at -= 1
        if outcome != _CHANGED:
            return outcome == _NOTHING
    return False


@inline
def _reduce_term(formula: Formula, at: int) -> int:
    term = formula[at]
    if not math.isfinite(term.number):
        return _SPOILT

    # a·f + b·f = (a + b)·f
    twin = _later_sibling(formula, at, False)
    if twin > 0:
        term.number += formula[twin].number
        term.role = NumberRole.FITTED
        remove(formula, twin)
        return _CHANGED

    # a·(b + c) = a·b + a·c, where the bracket is the term's only factor.
    if term.children == 1 and formula[at + 1].kind == Kind.BRACKET and _is_plain(formula, at + 1):
        move_children(formula, at + 1, term.parent, term.number)
        remove(formula, at)
        return _CHANGED
    return _NOTHING


@inline
def _reduce_factor(formula: Formula, at: int) -> int:
    factor = formula[at]
    if factor.number == 0 and factor.role == NumberRole.FIXED:
        remove(formula, at)
        return _CHANGED
    if factor.kind != Kind.INPUT and factor.length <= 2:  # A function of a number is a number.
        return _SPOILT

    # fᵃ·fᵇ = fᵃ⁺ᵇ, and exp(a)·exp(b) = exp(a + b)
    twin = _later_sibling(formula, at, factor.kind == Kind.EXP)
    if twin > 0:
        if factor.kind == Kind.EXP:
            move_children(formula, twin, at, formula[twin].number / factor.number)
        else:
            factor.number += formula[twin].number
            factor.role = max(factor.role, formula[twin].role)
        remove(formula, twin)
        return _CHANGED

    if factor.kind == Kind.EXP:
        return _reduce_exponential(formula, at)
    if factor.kind == Kind.BRACKET and factor.children == 1:
        return _dissolve_bracket(formula, at)
    return _NOTHING


@inline
def _reduce_exponential(formula: Formula, at: int) -> int:
    # exp(a)ᵇ = exp(a·b)
    if formula[at].number != 1:
        scale_sum(formula, at, formula[at].number)
        formula[at].number = 1.0
        return _CHANGED

    # exp(c) is a coefficient, and exp(c·log f) is a power. Both have shorter forms.
    for term in children(formula, at):
        factors = formula[term].children
        if factors == 0:
            return _SPOILT
        if factors == 1 and formula[term + 1].kind == Kind.LOG and _is_plain(formula, term + 1):
            return _SPOILT
    return _NOTHING


@inline
def _dissolve_bracket(formula: Formula, at: int) -> int:
    """(c·f)ᵉ = cᵉ·fᵉ, for a whole or a half e."""
    exponent = formula[at].number
    coefficient = formula[at + 1].number
    if 2 * exponent % 1 != 0 or abs(exponent) > _LARGEST_EXPONENT:
        return _SPOILT
    power = 1.0 if exponent % 1 == 0 else math.sqrt(coefficient)
    for _ in range(int(abs(exponent))):
        power *= coefficient
    formula[formula[at].parent].number *= power if exponent > 0 else 1 / power
    move_children(formula, at + 1, formula[at].parent, exponent)
    remove(formula, at)
    return _CHANGED


@inline
def _is_plain(formula: Formula, factor: int) -> bool:
    return bool(formula[factor].number == 1 and formula[factor].role == NumberRole.FIXED)


@kernel
def _later_sibling(formula: Formula, at: int, of_its_kind: bool) -> int:
    """The next one that equals this part but for its own number, or is of its kind; or else 0."""
    other = end_of(formula, at)
    while other < end_of(formula, formula[at].parent):
        if of_its_kind and formula[other].kind == formula[at].kind:
            return other
        if formula[other].identity == formula[at].identity:
            return other
        other = end_of(formula, other)
    return 0
