"""Ranking the whole pool at one place, as if all other constants were fitted with each fragment.

A fragment f changes the formula's weighted value by c·h·f, to first order, where h is the place's
lever. With the Jacobian's columns projected out of both h·f and the target t, the best c removes
(h·f · t)² / |h·f|² of the squared error. That is the Frisch–Waugh theorem.
"""

import math

from engine.algorithms.concise.neighbourhood import Neighbourhood
from engine.compiler.arrays import Floats, Records
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import WIDTH, broadcast, load, total
from engine.evaluation.linear_algebra import (
    add_multiple,
    dot,
    four_dots,
    project_out,
    set_all,
    set_multiple,
    set_product,
)
from engine.evaluation.passes import JACOBIAN
from engine.sums.parts import NumberRole

_DEPENDENT = 1e-13  # A fragment adds nothing with a smaller share of its square outside the axes,
_NO_AXIS = 1e-20  # and a column of the Jacobian with less than this.
_ALL_EXPLAINED = 1e-9  # Of the error. Fragments that leave less are ranked by their cost.


@kernel
def scan(near: Neighbourhood, term: int, end: int) -> int:
    """Pick the best fragments for `near.lever`, and return how many there are.

    They take the place of a term, whose parts before `end` are then not fitted. With `term` and
    `end` at 0, they are added to the formula as it is.
    """
    lever = near.lever
    size = math.sqrt(dot(lever, lever))
    if not 0 < size < math.inf:
        return 0
    target = near.scratch
    set_multiple(target, 1.0, near.residual)
    if term > 0:
        add_multiple(target, near.formula[term].number, near.tape[term, JACOBIAN])
    count = _orthonormal_axes(near, term, end)
    for k in range(1, count):
        project_out(target, near.axes[k])
    error = dot(target, target)

    # With the lever multiplied into the axes, each product below is one with a plain fragment.
    set_product(near.axes[0], 1 / size, lever, target)
    for k in range(1, count):
        set_product(near.axes[k], 1 / size, lever, near.axes[k])
    for k in range(count, count + 3):
        set_all(near.axes[k], 0.0)
    set_multiple(lever, 1 / size, lever)

    pool = near.pool
    picked = 0
    for fragment in range(pool.filling.count):
        output = pool.outputs[fragment]
        whole = _squared_norm(lever, output)
        product, a, b, c = four_dots(near.axes[:4], output)
        new = whole - (a * a + b * b + c * c)
        for k in range(4, count, 4):
            a, b, c, d = four_dots(near.axes[k : k + 4], output)
            new -= a * a + b * b + c * c + d * d
        if new > _DEPENDENT * whole:
            left = max(error - product * product / new, _ALL_EXPLAINED * error)
            rank = left * pool.facts[fragment].handicap
            if picked < len(near.picks) or rank < near.picks[-1].rank:
                coefficient = product / (size * pool.facts[fragment].norm)
                picked = min(picked + 1, len(near.picks))
                pick = near.picks[_make_room(near.picks, picked - 1, rank)]
                pick.fragment = fragment
                pick.rank = rank
                pick.joint = coefficient / new
                pick.alone = coefficient / whole
    return picked


@inline
def _orthonormal_axes(near: Neighbourhood, skip_from: int, skip_to: int) -> int:
    """Gram–Schmidt on the Jacobian, into the axes from 1 on. Return the first unused index."""
    count = 1
    for at in range(1, near.formula[0].length):
        if near.formula[at].role == NumberRole.FIXED or skip_from <= at < skip_to:
            continue
        axis = near.axes[count]
        set_multiple(axis, 1.0, near.tape[at, JACOBIAN])
        whole = dot(axis, axis)
        for k in range(2 * (count - 1)):  # Twice, since once leaves errors where columns are alike.
            project_out(axis, near.axes[1 + k % (count - 1)])
        new = dot(axis, axis)
        if new > _NO_AXIS * whole:
            set_multiple(axis, 1 / math.sqrt(new), axis)
            count += 1
    return count


@inline
def _squared_norm(lever: Floats, output: Floats) -> float:
    squares = broadcast(0.0)
    for i in range(0, len(output), WIDTH):
        product = load(lever, i) * load(output, i)
        squares = squares + product * product
    return total(squares)


@inline
def _make_room(picks: Records, at: int, rank: float) -> int:
    """Move the worse picks back, as far as `at`, and return the place for one of this rank."""
    while at > 0 and picks[at - 1].rank > rank:
        picks[at] = picks[at - 1]
        at -= 1
    return at
