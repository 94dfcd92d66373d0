"""Editing a sum of products: appending parts, giving them other parents, and removing them.

No edit moves a part, so positions hold until `arrange` puts each before its children again.
"""

import numpy as np

from engine.compiler.jit import inline, kernel
from engine.sums.parts import Formula, Kind, NumberRole, children, copy_formula, end_of

_REMOVED = -1  # As a parent.


@inline
def clear(formula: Formula) -> None:
    """Make the formula an outermost bracket without terms."""
    formula[0].length = 0
    add_part(formula, _REMOVED, Kind.BRACKET, 0, 1.0, NumberRole.FIXED)


@kernel
def restart(formula: Formula, constant: float) -> None:
    """Make the formula a constant, whose term is part 1."""
    clear(formula)
    add_term(formula, 0, constant)


@kernel
def add_part(
    formula: Formula, parent: int, kind: int, variable: int, number: float, role: int
) -> int:
    """Append a part, and return its position. A formula that fills its room is spoilt."""
    at = min(formula[0].length, len(formula) - 1)
    part = formula[at]
    part.parent = parent
    part.kind = kind
    part.variable = variable
    part.number = number
    part.role = role
    formula[0].length = at + 1
    return int(at)


@inline
def add_term(formula: Formula, parent: int, coefficient: float) -> int:
    return add_part(formula, parent, Kind.TERM, 0, coefficient, NumberRole.FITTED)


@inline
def add_input(formula: Formula, term: int, variable: int, exponent: float) -> int:
    return add_part(formula, term, Kind.INPUT, variable, exponent, NumberRole.FIXED)


@inline
def add_function(formula: Formula, term: int, kind: int, exponent: float) -> int:
    """Append a bracket or a function, whose sum has no terms yet."""
    return add_part(formula, term, kind, 0, exponent, NumberRole.FIXED)


@inline
def remove(formula: Formula, at: int) -> None:
    formula[at].parent = _REMOVED


@kernel
def graft(formula: Formula, parent: int, donor: Formula, at: int) -> int:
    """Append a copy of a part of an arranged donor, with all within it. Return its position."""
    start = min(formula[0].length, len(formula) - 1)
    for source in range(at, end_of(donor, at)):
        part = donor[source]
        above = parent if source == at else part.parent - at + start
        add_part(formula, above, part.kind, part.variable, part.number, part.role)
    return int(start)


@kernel
def graft_factors(formula: Formula, term: int, donor: Formula, at: int) -> None:
    """Multiply a term by the factors of the donor's term at `at`."""
    for factor in children(donor, at):
        graft(formula, term, donor, factor)


@kernel
def move_children(formula: Formula, at: int, parent: int, multiple: float) -> None:
    """Give a part's children to another parent, with their numbers multiplied."""
    for child in children(formula, at):
        formula[child].parent = parent
        formula[child].number *= multiple


@inline
def scale_sum(formula: Formula, factor: int, multiple: float) -> None:
    move_children(formula, factor, factor, multiple)


@kernel
def arrange(formula: Formula, spare: Formula) -> bool:
    """Put the parts in order, and measure and hash them. False means that it is spoilt."""
    written = formula[0].length
    if written >= len(formula):
        return False
    spare[0] = formula[0]
    formula[0].place = 0
    placed = 1
    at = 0
    child = 1  # Where the search for the next child of `at` goes on.
    while at != _REMOVED:
        while child < written and formula[child].parent != at:
            child += 1
        if child < written:
            spare[placed] = formula[child]
            spare[placed].parent = formula[at].place
            formula[child].place = placed
            placed += 1
            at = child
            child = 1
        else:
            _measure(spare, formula[at].place, placed)
            child = at + 1
            at = formula[at].parent
    copy_formula(formula, spare)
    return True


@inline
def _measure(formula: Formula, at: int, end: int) -> None:
    """Count and hash a part's children. Their hashes are added, so that order does not matter."""
    part = formula[at]
    part.length = end - at
    part.children = 0
    structure = _mixed(part.kind + 16 * part.variable + 1)
    identity = structure
    for child in children(formula, at):
        inner = formula[child]
        bits = int(np.float64(inner.number).view(np.int64))
        is_fixed_exponent = inner.kind != Kind.TERM and inner.role == NumberRole.FIXED
        mark = bits if is_fixed_exponent else int(inner.role == NumberRole.ROUNDED)
        structure += _mixed(inner.structure + _mixed(mark))
        identity += _mixed(inner.identity + _mixed(bits))
        part.children += 1
    part.structure = structure
    part.identity = identity


@inline
def _mixed(value: int) -> int:
    """Scramble 64 bits into 56, so that sums of a hundred cannot overflow."""
    bits = np.uint64(value)
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(bits >> np.uint64(8)))
