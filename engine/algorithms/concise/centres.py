"""A bracket as a reader wants it: x - 656.27, and not 2·(x - 656) - 0.54.

The search uses a shifted copy of an input that lies far from 0. That splits a peak's centre.
"""

import math

from engine.algorithms.concise.rows import Inputs
from engine.functions.transcendental import power_of
from engine.sums.normal_form import normalise
from engine.sums.objects import LinkedPart, as_objects, write_back
from engine.sums.parts import SCALABLE, Formula, NumberRole, blank_formulas, copy_of


def with_whole_centres(formula: Formula, inputs: Inputs) -> Formula:
    """The same values. Only a bracket's slope can move outside, so other sums keep their shift."""
    parts = as_objects(formula)
    for bracket in parts[1:]:
        if bracket.kind in SCALABLE and len(bracket.children) == 2:
            constant, slope = sorted(bracket.children, key=lambda term: len(term.children))
            # A slope that is fitted beside a fixed constant, as in 1 + a·u, is no centre.
            is_centred = not constant.children and (slope.is_fixed or not constant.is_fixed)
            if is_centred and _is_a_shifted_copy(slope, inputs):
                _join(bracket, slope, constant, inputs)
    joined = copy_of(formula)
    write_back(joined, parts)
    return joined if normalise(joined, blank_formulas()) else formula


def _is_a_shifted_copy(term: LinkedPart, inputs: Inputs) -> bool:
    """Times any coefficient."""
    if len(term.children) != 1 or term.number == 0:
        return False
    [factor] = term.children
    is_plain = factor.is_fixed and factor.number == 1 and not factor.children
    return is_plain and factor.variable >= inputs.count


def _join(bracket: LinkedPart, slope: LinkedPart, constant: LinkedPart, inputs: Inputs) -> None:
    [factor], outer, scale = slope.children, bracket.parent, abs(slope.number)
    if scale != 1:
        outer.number *= power_of(scale, bracket.number)
    if not slope.is_fixed:
        outer.role, slope.role = NumberRole.FITTED.value, NumberRole.FIXED.value
    factor.variable, origin = inputs.shifted[factor.variable - inputs.count]
    slope.number = math.copysign(1, slope.number)
    constant.number = constant.number / scale - slope.number * origin
