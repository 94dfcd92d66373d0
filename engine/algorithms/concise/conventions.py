"""Choosing among ways to write one function: signs, phases, and which constant of a bracket is 1.

All of these change a formula in place, and none changes its value.
"""

import math

from engine.algorithms.concise.simple_numbers import nearest_coefficient
from engine.evaluation.transcendental import log_of, power_of
from engine.sums.parts import Formula, Kind, Role, children

_SCALABLE = Kind.BRACKET, Kind.ABS  # f(s·u) = s·f(u)
_QUARTER_TURN = math.pi / 2


def follow_conventions(formula: Formula, tolerance: float) -> None:
    """`tolerance` is the share by which a constant may miss a simple value and be taken for it."""
    for at in range(formula[0].length - 1, 0, -1):
        kind = formula[at].kind
        if kind > Kind.INPUT:
            _choose_sign(formula, at)
        if kind in (Kind.SIN, Kind.COS):
            _reduce_phase(formula, at, tolerance)
        elif kind in _SCALABLE:
            _choose_scale(formula, at, tolerance)
        elif kind == Kind.LOG:
            _move_scale_to_offset(formula, at)


def _choose_sign(formula: Formula, at: int) -> None:
    """Prefer sin(x) to -sin(-x), and a·(y - x) to -a·(x - y)."""
    part = formula[at]
    is_even = part.kind in (Kind.COS, Kind.ABS) or part.number % 2 == 0
    if part.kind in (Kind.EXP, Kind.LOG) or not (is_even or part.number % 2 == 1):
        return
    terms = children(formula, at)
    outer = formula[part.parent]
    is_mixed = len({formula[term].number < 0 for term in terms}) > 1
    if part.kind == Kind.BRACKET and is_mixed and not is_even:
        is_flipped = outer.number < 0
    else:
        is_flipped = all(formula[term].number < 0 for term in terms if formula[term].children)
    if is_flipped:
        formula["number"][terms] *= -1
        outer.number *= 1 if is_even else -1


def _reduce_phase(formula: Formula, at: int, tolerance: float) -> None:
    """Take whole quarter turns out of a wave's phase, so that it is small or else simple."""
    part = formula[at]
    constants = [term for term in children(formula, at) if formula[term].children == 0]
    if not constants or part.number % 1 != 0:
        return
    phase = formula[constants[0]]
    quarters = round(float(phase.number) / _QUARTER_TURN)
    for other in (quarters, quarters - 1, quarters + 1, quarters - 2, quarters + 2):
        rest = phase.number - other * _QUARTER_TURN
        if abs(rest) < 0.3 or (tolerance < 1e-4 and abs(rest - round(rest)) < tolerance):
            quarters = other
            break
    phase.number -= quarters * _QUARTER_TURN
    turned = quarters + (part.kind == Kind.COS)  # The wave is sin(u + turned·π/2).
    part.kind = Kind.COS if turned % 2 else Kind.SIN
    if turned % 4 >= 2 and part.number % 2 == 1:
        formula[part.parent].number *= -1


def _choose_scale(formula: Formula, at: int, tolerance: float) -> None:
    """Fix at ±1 that constant of a·(b·x + c·y)ᵉ which leaves the most of the others simple."""
    exponent = float(formula[at].number)
    outer = formula[at].parent
    terms = [term for term in children(formula, at) if formula[term].number != 0]
    terms.sort(key=lambda term: _rank_as_unit(formula, term))
    scales = {term: abs(float(formula[term].number)) for term in terms}
    first_scalable = next(f for f in children(formula, outer) if formula[f].kind in _SCALABLE)
    if at == first_scalable and _keeps_its_scale(formula, formula[outer].parent):
        scales[outer] = power_of(abs(float(formula[outer].number)), -1 / (exponent or 1))

    def simplicity(unit: int) -> int:
        numbers = [formula[term].number / scales[unit] for term in terms]
        numbers.append(formula[outer].number * power_of(scales[unit], exponent))
        snapped = [nearest_coefficient(each, tolerance * abs(each)) for each in numbers]
        return sum(1 + (abs(each) == 1) for each in snapped if each)

    usable = [unit for unit, scale in scales.items() if 0 < scale < math.inf]
    if not usable:
        return
    unit = max(usable, key=simplicity)
    formula["number"][terms] /= scales[unit]
    formula[outer].number *= power_of(scales[unit], exponent)
    formula[unit].number = math.copysign(1, formula[unit].number)
    formula[unit].role = Role.FIXED


def _keeps_its_scale(formula: Formula, at: int) -> bool:
    return bool(at == 0 or formula[at].kind not in _SCALABLE)


def _rank_as_unit(formula: Formula, term: int) -> int:
    """Textbooks write K + s and x - m, but 1 + a·exp(x)."""
    factors = children(formula, term)
    if len(factors) == 1 and formula[factors[0]].kind == Kind.INPUT:
        return 0 if formula[factors[0]].number > 0 else 2
    return 2 if factors else 1


def _move_scale_to_offset(formula: Formula, at: int) -> None:
    """a·log(c·x) + b becomes a·log(x) + b'."""
    outer = formula[formula[at].parent]
    if outer.children > 1 or formula[at].number != 1 or not _keeps_its_scale(formula, outer.parent):
        return
    offsets = [term for term in children(formula, outer.parent) if formula[term].children == 0]
    if offsets and formula[offsets[0]].role != Role.FIXED:
        unit = formula[min(children(formula, at), key=lambda term: _rank_as_unit(formula, term))]
        scale = abs(float(unit.number))
        if scale > 0:
            formula["number"][children(formula, at)] /= scale
            formula[offsets[0]].number += outer.number * log_of(scale)
            unit.role = Role.FIXED
