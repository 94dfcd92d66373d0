"""A formula as a sum of terms, in one flat array of parts.

A term is a coefficient times factors. A factor is a power of an input, of a bracket, or of a
function. Brackets and functions hold a sum of terms again. Part 0 is the outermost bracket.

Once it is arranged, a part and all within it are `formula[at : at + length]`.
"""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, cast

import numpy as np

from engine.compiler.arrays import Records, record
from engine.compiler.jit import inline, kernel
from engine.functions.record import Parity
from engine.functions.table import FACTORS

# What a part is. Those from BRACKET on hold a sum.
_FUNCTIONS = {function.name.upper(): kind for kind, function in FACTORS.items()}
Kind: Any = cast(Any, IntEnum)("Kind", {"TERM": 0, "INPUT": 1, "BRACKET": 2} | _FUNCTIONS)


def _kinds_of(has_trait: Callable[[Any], bool]) -> tuple[int, ...]:
    return tuple(kind for kind, function in FACTORS.items() if has_trait(function))


# What the table of functions says of the kinds, in a form that kernels can read.
ODD = _kinds_of(lambda function: function.parity == Parity.ODD)
EVEN = _kinds_of(lambda function: function.parity == Parity.EVEN)
WAVES = _kinds_of(lambda function: function.factor.is_wave)
CORNERS = _kinds_of(lambda function: function.factor.is_scalable)
SCALABLE = Kind.BRACKET.value, *CORNERS  # f(s·u) = s·f(u), for s > 0.
POSITIVE = _kinds_of(lambda function: function.domain[0] == 0)  # Their sums must be.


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


def blank_formulas(*shape: int, room: int = ROOM) -> Formula:
    """Unwritten room for one formula, or for an array of formulas of the given shape."""
    return np.empty((*shape, room), PART)


def copy_of(formula: Formula) -> Formula:
    """A copy with room for edits."""
    copy = blank_formulas()
    copy_formula(copy, formula)
    return copy


@kernel
def copy_formula(out: Formula, formula: Formula) -> None:
    for at in range(formula[0].length):
        out[at] = formula[at]


@inline
def end_of(formula: Formula, at: int) -> int:
    """The position after a part and all within it, which is that of its next sibling."""
    return int(at + formula[at].length)


@inline
def children(formula: Formula, at: int) -> Iterator[int]:
    """The positions of a sum's terms, or of a term's factors."""
    child = at + 1
    while child < end_of(formula, at):
        yield child
        child = end_of(formula, child)


@inline
def sum_around(formula: Formula, factor: int) -> int:
    """The bracket or function that holds a factor's term."""
    return int(formula[formula[factor].parent].parent)


@inline
def nesting(formula: Formula, factor: int, least_kind: int) -> int:
    """How many of the sums around a factor are held by this kind of part, or by a later one."""
    levels = 0
    while factor != 0:
        factor = sum_around(formula, factor)
        levels += formula[factor].kind >= least_kind
    return levels
