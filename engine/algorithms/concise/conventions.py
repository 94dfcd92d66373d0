"""Choosing among ways to write one function: signs, phases, and which constant of a bracket is 1.

The conventions change a formula in place, and none changes its value.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection

from engine.algorithms.concise.heuristics import Snapping
from engine.compiler.jit import kernel
from engine.functions.transcendental import log_of, power_of
from engine.sums.objects import LinkedPart, as_objects, write_back
from engine.sums.parts import EVEN, ODD, SCALABLE, WAVES, Formula, Kind, NumberRole

_QUARTER_TURN = math.pi / 2


def follow_conventions(formula: Formula, tolerance: float, functions: Collection[str]) -> None:
    """`tolerance` is the share by which a constant may miss a simple value and be taken for it."""
    parts = as_objects(formula)
    for factor in reversed(parts[1:]):
        if factor.kind > Kind.INPUT:
            _choose_sign(factor)
        if factor.kind in WAVES:
            _reduce_phase(factor, tolerance, "sin" in functions and "cos" in functions)
        elif factor.kind in SCALABLE:
            _choose_scale(factor, tolerance)
        elif factor.kind == Kind.LOG:
            _move_scale_to_offset(factor)
    write_back(formula, parts)


@kernel
def scaled_logarithms(formula: Formula) -> int:
    """How many are like log(c·x). A person writes a·log(x) + b, which costs just as much."""
    count = 0
    for at in range(formula[0].length):
        if formula[at].kind == Kind.LOG and formula[at].children == 1:
            count += formula[at + 1].role != NumberRole.FIXED
    return count


def simplest(simple: list[float], value: float, tolerance: float) -> float | None:
    """The simplest of these sorted sizes that is within the tolerance, with the value's sign."""
    size = abs(value)
    near = simple[bisect_left(simple, size - tolerance) : bisect_right(simple, size + tolerance)]
    if not near or not math.isfinite(size + tolerance):
        return None
    best = min(near, key=lambda each: (each % 1 != 0, each % 0.5 != 0, abs(size - each)))
    return math.copysign(best, value)


def _choose_sign(factor: LinkedPart) -> None:
    """Prefer sin(x) to -sin(-x), and a·(y - x) to -a·(x - y)."""
    is_odd = factor.kind in ODD or factor.kind == Kind.BRACKET
    is_even = factor.kind in EVEN or (is_odd and factor.number % 2 == 0)
    if not (is_even or (is_odd and factor.number % 2 == 1)):
        return
    is_mixed = len({term.number < 0 for term in factor.children}) > 1
    if factor.kind == Kind.BRACKET and is_mixed and not is_even:
        is_flipped = factor.parent.number < 0
    else:
        is_flipped = all(term.number < 0 for term in factor.children if term.children)
    if is_flipped:
        _divide_sum(factor, -1)
        factor.parent.number *= 1 if is_even else -1


def _reduce_phase(wave: LinkedPart, tolerance: float, may_swap: bool) -> None:
    """Take whole quarter turns out of a wave's phase, so that it is small or else simple."""
    phase = _constant_term(wave)
    if phase is None or wave.number % 1 != 0:
        return
    quarters = round(phase.number / _QUARTER_TURN)
    for other in (quarters, quarters - 1, quarters + 1, quarters - 2, quarters + 2):
        rest = phase.number - other * _QUARTER_TURN
        is_whole = abs(rest - round(rest)) < tolerance < Snapping.PRECISE_PHASE
        if abs(rest) < Snapping.SMALL_PHASE or is_whole:
            quarters = other
            break
    if not may_swap:  # An odd number would turn a sine into a cosine.
        quarters = 2 * round(phase.number / math.pi)
    phase.number -= quarters * _QUARTER_TURN
    turned = quarters + (wave.kind == Kind.COS)  # The wave is sin(u + turned·π/2).
    wave.kind = Kind.COS if turned % 2 else Kind.SIN
    if turned % 4 >= 2 and wave.number % 2 == 1:
        wave.parent.number *= -1


def _choose_scale(bracket: LinkedPart, tolerance: float) -> None:
    """Fix at ±1 that constant of a·(b·x + c·y)ᵉ which leaves the most of the others simple."""
    outer = bracket.parent
    scales = {term: abs(term.number) for term in sorted(bracket.children, key=_rank_as_unit)}
    is_first = bracket is next(each for each in outer.children if each.kind in SCALABLE)
    if is_first and _keeps_its_scale(outer.parent) and bracket.number != 0:
        scales[outer] = power_of(abs(outer.number), -1 / bracket.number)
    gains = {unit: power_of(scale, bracket.number) for unit, scale in scales.items()}

    def simplicity(unit: LinkedPart) -> int:
        numbers = [term.number / scales[unit] for term in bracket.children]
        numbers.append(outer.number * gains[unit])
        ones = sum(abs(abs(each) - 1) <= tolerance for each in numbers)
        near = min(tolerance, Snapping.VAGUEST_OTHER)
        simple = sum(bool(simplest(Snapping.COEFFICIENTS, n, near * abs(n))) for n in numbers)
        return 2 * ones + simple

    usable = [unit for unit in scales if 0 < scales[unit] * gains[unit] < math.inf]
    if usable:
        unit = max(usable, key=simplicity)
        _divide_sum(bracket, scales[unit])
        outer.number *= gains[unit]
        unit.number = math.copysign(1, unit.number)
        unit.role = NumberRole.FIXED


def _move_scale_to_offset(logarithm: LinkedPart) -> None:
    """a·log(c·x) + b becomes a·log(x) + b'."""
    outer = logarithm.parent
    offset = _constant_term(outer.parent)
    is_alone = len(outer.children) == 1 and logarithm.number == 1
    unit = min(logarithm.children, key=_rank_as_unit)
    if is_alone and offset and _keeps_its_scale(outer.parent) and unit.number != 0:
        offset.number += outer.number * log_of(unit.number)
        _divide_sum(logarithm, abs(unit.number))
        unit.role = NumberRole.FIXED


def _rank_as_unit(term: LinkedPart) -> int:
    """Textbooks write K + s and x - m, but 1 + a·exp(x)."""
    if len(term.children) == 1 and term.children[0].kind == Kind.INPUT:
        return 0 if term.children[0].number > 0 else 2
    return 2 if term.children else 1


def _keeps_its_scale(factor: LinkedPart) -> bool:
    return factor.at == 0 or factor.kind not in (*SCALABLE, Kind.LOG)


def _constant_term(factor: LinkedPart) -> LinkedPart | None:
    return next((term for term in factor.children if not term.children), None)


def _divide_sum(factor: LinkedPart, divisor: float) -> None:
    for term in factor.children:
        term.number /= divisor
