"""Sketches: standardised outputs rounded to 16 bits, which bound an R² at a fraction of its cost.

The sketch of x is p = ±S·x, rounded to whole numbers. So x = ±p/S + d, where |d| ≤ h = √n / 2S on
n rows. Let q and e be the same for y, and let neither |x| nor |y| exceed L. By Cauchy–Schwarz,

    |<x, y>| ≤ |<p, q>| / S² + |d|·|y| + |x|·|e| + |d|·|e| ≤ |<p, q>| / S² + 2·L·h + h²

That holds at any scale of the data: an output that is constant or not finite is all zeros, and any
other has norm 1. The product <p, q> is of whole numbers, so it is exact on every CPU.

Many fragments differ only by a factor, as 2·x and -3·x do. Such twins have the same sketch, so one
of them, the leader, is compared for all.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.algorithms.tabu.pool import Pool
from engine.compiler.arrays import Floats, Integers, new_record, record
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import aligned
from engine.evaluation.linear_algebra import are_equal

Sketch = NDArray[np.int16]

# S. A sketch's numbers then fit in 16 bits, and any sum of the products of two sketches in 32.
_SCALE = 32_000.0
# L. Standardising n ≤ 10,000 rows misses norm 1 by some n²·2⁻⁵³ at most, which is about 1e-8.
# The rest adds over 1e-7 to the bound. Rounding, here and in `dot`, takes less than 1e-11 of that.
_LONGEST = 1.01
_LINE_BYTES = 64  # A sketch fills whole cache lines.
_BUCKETS = 4  # For each fragment, so that few leaders share one.
_HASHED = 32  # So many numbers of a sketch decide its bucket. They fill one line.

_STATE = record(
    margin="f8",  # 2·L·h + h²
    as_of="i8",  # The pool's count of changes when the sketches were last brought up to date.
)


class Sketches(NamedTuple):
    """The sketches of the pool's fragments and of recent branches."""

    numbers: Sketch  # A row for each fragment, and then for each branch.
    leaders: Integers  # Of each fragment. A leader is its own.
    buckets: Integers  # For each hash, the latest leader that had it.
    state: Any


def new_sketches(fragments: int, branches: int, columns: int) -> Sketches:
    lines = math.ceil(2 * columns / _LINE_BYTES)
    numbers = aligned(fragments + branches, lines * _LINE_BYTES // 8).view(np.int16)
    numbers[:, columns:] = 0
    rounding = math.sqrt(columns) / (2 * _SCALE)
    return Sketches(
        numbers=numbers,
        leaders=np.arange(fragments),
        buckets=np.zeros(_BUCKETS * fragments, np.int64),
        state=new_record(_STATE, margin=2 * _LONGEST * rounding + rounding * rounding),
    )


@inline
def sketch_branch(sketches: Sketches, branch: int, standardised: Floats) -> None:
    _write(sketches.numbers[len(sketches.leaders) + branch], standardised)


@kernel
def sketch_pool(sketches: Sketches, pool: Pool) -> None:
    """Sketch the fragments that have been put in since the last call."""
    size, changes, as_of = len(pool.trees), pool.changes[0], sketches.state.as_of
    are_all_new = changes - as_of >= size
    for i in range(min(changes - as_of, size)):
        fragment = i if are_all_new else pool.changed[(as_of + i) % size]
        if as_of > 0:
            _leave_twins(sketches, fragment)
        _write(sketches.numbers[fragment], pool.standardised[fragment])
        _join_twins(sketches, fragment)
    sketches.state.as_of = changes


@inline
def r2_bound(sketches: Sketches, fragment: int, branch: int) -> float:
    """A number that the computed R² of a fragment and a branch does not exceed."""
    numbers = sketches.numbers
    product = _product(numbers[fragment], numbers[len(sketches.leaders) + branch])
    correlation = abs(product) * (1 / _SCALE**2) + sketches.state.margin
    return float(correlation * correlation)


@kernel
def _write(out: Sketch, standardised: Floats) -> None:
    """Sketch an output. It gets the same sketch as its negative."""
    scale = math.copysign(_SCALE, standardised[0])
    for i in range(len(standardised)):
        out[i] = np.int32(np.rint(scale * standardised[i]))


@inline
def _product(a: Sketch, b: Sketch) -> int:
    """The sum is held to 32 bits, so that the compiler multiplies whole vectors of 16-bit pairs."""
    total = np.int32(0)
    for i in range(len(a)):
        total = np.int32(total + np.int32(a[i]) * np.int32(b[i]))
    return int(total)


@inline
def _leave_twins(sketches: Sketches, fragment: int) -> None:
    """Take a fragment from its twins. If it led them, the first of them takes over."""
    leaders = sketches.leaders
    leaders[fragment] = heir = fragment
    for other in range(len(leaders)):
        if leaders[other] == fragment and other != fragment:
            if heir == fragment:
                heir = other
                sketches.buckets[_bucket(sketches, heir)] = heir
            leaders[other] = heir


@inline
def _join_twins(sketches: Sketches, fragment: int) -> None:
    """Give a fragment the leader in its bucket, if that has the same sketch. Otherwise it leads."""
    bucket = _bucket(sketches, fragment)
    leader = sketches.leaders[sketches.buckets[bucket]]
    if not are_equal(sketches.numbers[leader], sketches.numbers[fragment]):
        leader = fragment
    sketches.leaders[fragment] = sketches.buckets[bucket] = leader


@inline
def _bucket(sketches: Sketches, fragment: int) -> int:
    """Hash a fragment's sketch, as a polynomial modulo 2³²."""
    code = 0
    for number in sketches.numbers[fragment, :_HASHED]:
        code = (31 * code + int(number)) & 0xFFFFFFFF
    return code % len(sketches.buckets)
