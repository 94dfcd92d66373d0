"""A formula as a sum of terms, in one flat array of parts.

A term is a coefficient times factors. A factor is a power of an input, of a bracket, or of a
function. Brackets and functions hold a sum of terms again. Part 0 is the outermost bracket.

An edit appends parts, gives them other parents, or removes them. `arrange` then puts each part
before its children again, so that a part and all within it are `formula[at : at + length]`.
"""

from enum import IntEnum
from typing import Any, cast

import numpy as np

from engine.compiler.arrays import Records, record
from engine.compiler.jit import inline, kernel
from engine.functions.table import FACTORS

# What a part is. Those from BRACKET on hold a sum.
_FUNCTIONS = {function.name.upper(): kind for kind, function in FACTORS.items()}
Kind: Any = cast(Any, IntEnum)("Kind", {"TERM": 0, "INPUT": 1, "BRACKET": 2} | _FUNCTIONS)


class NumberRole(IntEnum):
    """What least squares does with a part's number."""

    FIXED = 0
    FITTED = 1
    HELD = 2  # Fitted from the second step on, once the term around it has found its size.
    ROUNDED = 3  # An exponent that is fitted, and then rounded and fixed.


PART = record(
    number="f8",  # A term's coefficient, or a factor's exponent.
    structure="i8",  # A hash of the part's structure, without its own number or any fitted one.
    identity="i8",  # The same, with every number within it.
    parent="i4",
    length="i4",
    children="i4",
    kind="i4",
    variable="i4",
    role="i4",
    place="i4",  # Where `arrange` has put it.
)
Formula = Records

MOST_PARTS = 104  # Enough for a linear model of 50 inputs.
ROOM = 224  # For the parts of a formula while it is edited.
_REMOVED = -1


def blank_formulas(*shape: int, room: int = ROOM) -> Formula:
    """Unwritten room for one formula, or for an array of formulas of the given shape."""
    return np.empty((*shape, room), PART)


def copy_of(formula: Formula) -> Formula:
    """A copy with room for edits. Bytes are copied far more quickly than records."""
    copy = blank_formulas()
    used = formula[: formula[0].length].view(np.uint8)
    copy.view(np.uint8)[: len(used)] = used
    return copy


@inline
def end_of(formula: Formula, at: int) -> int:
    """The position after a part and all within it, which is that of its next sibling."""
    return int(at + formula[at].length)


@kernel
def clear(formula: Formula) -> None:
    """Make the formula a sum of no terms."""
    formula[0].length = 0
    add_part(formula, _REMOVED, Kind.BRACKET, 0, 1.0, NumberRole.FIXED)


@kernel
def copy_formula(out: Formula, formula: Formula) -> None:
    for at in range(formula[0].length):
        out[at] = formula[at]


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
def graft_factors(formula: Formula, term: int, donor: Formula, at: int, power: float) -> None:
    """Multiply a term by a power of the factors of the donor's term at `at`."""
    factor = at + 1
    while factor < end_of(donor, at):
        formula[graft(formula, term, donor, factor)].number *= power
        factor = end_of(donor, factor)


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
    child = at + 1
    while child < end:
        inner = formula[child]
        bits = int(np.float64(inner.number).view(np.int64))
        is_fixed_exponent = inner.kind != Kind.TERM and inner.role == NumberRole.FIXED
        mark = bits if is_fixed_exponent else int(inner.role == NumberRole.ROUNDED)
        structure += _mixed(inner.structure + _mixed(mark))
        identity += _mixed(inner.identity + _mixed(bits))
        part.children += 1
        child = end_of(formula, child)
    part.structure = structure
    part.identity = identity


@inline
def _mixed(value: int) -> int:
    """Scramble 64 bits into 56, so that sums of a hundred cannot overflow."""
    bits = np.uint64(value)
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(bits >> np.uint64(8)))


Role = NumberRole
