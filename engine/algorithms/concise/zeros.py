"""Where a formula's factors come to 0 on the probes. All of it reads the tape after a pass."""

import math
from typing import Any

from engine.algorithms.concise.heuristics import Probing
from engine.compiler.arrays import Floats, Integers
from engine.compiler.jit import inline, kernel
from engine.evaluation.passes import BASE, FIRST_INPUT, SUM, VALUE
from engine.sums.parts import CORNERS, POSITIVE, Formula, Kind, children

PAIRS = 4  # Of probes, between which others are aimed at one factor's zero.


@kernel
def extent(values: Floats) -> tuple[float, float]:
    """The lowest and the highest value. Both are NaN if any is."""
    low = high = values[0]
    has_nan = False
    for value in values:
        low = value if value < low else low
        high = value if value > high else high
        has_nan |= math.isnan(value)
    return (math.nan, math.nan) if has_nan else (low, high)


@kernel
def can_spike(formula: Formula) -> bool:
    """Whether it divides, or has a function whose domain ends."""
    found = False
    for part in formula[: formula[0].length]:
        found |= part.kind in POSITIVE or _is_divisor(part)
    return found


@kernel
def divides_by_zero(formula: Formula, block: Floats, tape: Floats) -> bool:
    """Whether a divisor takes both signs, or its terms all but cancel, as in 1 + sin(x)."""
    for at in range(formula[0].length):
        part = formula[at]
        if not _is_divisor(part):
            continue
        base = block[FIRST_INPUT + part.variable] if part.kind == Kind.INPUT else tape[at, BASE]
        low, high = extent(base)
        if low <= 0 <= high or (part.kind == Kind.BRACKET and _cancels(formula, at, tape)):
            return True
    return False


@inline
def _cancels(formula: Formula, bracket: int, tape: Floats) -> bool:
    for probe in range(tape.shape[2]):
        size = 0.0
        for term in children(formula, bracket):
            size += abs(formula[term].number * tape[term, VALUE, probe])
        if abs(tape[bracket, BASE, probe]) < Probing.CANCELLED * size:
            return True
    return False


@kernel
def aim_at_zeros(
    formula: Formula, block: Floats, tape: Floats, nearest: Integers, aimed: Floats
) -> int:
    """Write to `aimed` some points at which a squared factor is about 0, and return how many.

    1/((x - m)² - ε) has its poles in a gap that random points would miss. Each call is one
    step of the secant method. `nearest` is room for two rows of `PAIRS` probes.
    """
    count = 0
    for at in range(formula[0].length):
        part = formula[at]
        is_square = part.kind != Kind.TERM and part.number % 2 == 0
        if not (is_square or part.kind in CORNERS):
            continue
        base = block[FIRST_INPUT + part.variable] if part.kind == Kind.INPUT else tape[at, BASE]
        values = tape[at, SUM] if part.kind in CORNERS else base
        if not _find_nearest_to_zero(values, nearest[0], nearest[1]):
            continue
        for pair in range(min(PAIRS, aimed.shape[1] - count)):
            below, above = nearest[0, pair], nearest[1, pair]
            share = values[below] / (values[below] - values[above])
            for column in range(len(block)):
                start = block[column, below]
                aimed[column, count] = start + share * (block[column, above] - start)
            count += 1
    return count


@inline
def _find_nearest_to_zero(values: Floats, below: Integers, above: Integers) -> bool:
    """List the probes on each side of 0, the nearest first, and say whether both lists are full.

    They are the neighbours of 0 in a stable sort, which puts NaN last.
    """
    negatives = others = 0
    for probe in range(len(values)):
        if values[-1 - probe] < 0:
            negatives = _insert(values, below, negatives, len(values) - 1 - probe)
        if not values[probe] < 0:
            others = _insert(values, above, others, probe)
    return negatives == others == PAIRS


@inline
def _insert(values: Floats, ranked: Integers, count: int, probe: int) -> int:
    """Put a probe behind those that are as near to 0, if there is room. Return the new count."""
    at = count
    while at > 0 and _is_nearer(values[probe], values[ranked[at - 1]]):
        if at < len(ranked):
            ranked[at] = ranked[at - 1]
        at -= 1
    if at < len(ranked):
        ranked[at] = probe
    return min(count + 1, len(ranked))


@inline
def _is_nearer(value: float, other: float) -> bool:
    return abs(value) < abs(other) or (math.isnan(other) and not math.isnan(value))


@inline
def _is_divisor(part: Any) -> bool:
    return bool(part.kind != Kind.TERM and part.number < 0)
