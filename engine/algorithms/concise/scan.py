"""Ranking the whole pool at one place, as if all other constants were fitted with each fragment.

A fragment f changes the formula's weighted value by c·h·f, to first order, where h is the place's
lever. With the Jacobian's columns projected out of both h·f and the target t, the best c removes
(h·f · t)² / |h·f|² of the squared error. That is the Frisch–Waugh theorem.
"""

import math

from engine.algorithms.concise.neighbourhood import LEVER, SCRATCH, WANTED, Neighbourhood
from engine.compiler.arrays import Floats
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import WIDTH, broadcast, load, total
from engine.evaluation.linear_algebra import (
    dot,
    four_dots,
    project_out,
    set_all,
    set_multiple,
    set_product,
)
from engine.evaluation.passes import JACOBIAN
from engine.sums.parts import NumberRole

_DEPENDENT = 1e-13  # A column with a smaller share of its square outside the others adds nothing.


@kernel
def scan(near: Neighbourhood, skip_from: int, skip_to: int) -> None:
    """Fill `near.picks` for the rows LEVER and WANTED. The constants of some parts are left out."""
    near.tally.picks = 0
    lever = near.rows[LEVER]
    target = near.rows[WANTED]
    size = math.sqrt(dot(lever, lever))
    if not 0 < size < math.inf:
        return
    count = _orthonormal_axes(near, skip_from, skip_to)
    for k in range(1, count):
        project_out(target, near.axes[k])
    error = dot(target, target)

    # With the lever multiplied into the axes, each product below is one with a plain fragment.
    set_product(near.axes[0], 1 / size, lever, target)
    for k in range(1, count):
        set_product(near.axes[k], 1 / size, lever, near.axes[k])
    for k in range(count, count + 3):
        set_all(near.axes[k], 0.0)
    set_multiple(near.rows[SCRATCH], 1 / size, lever)

    pool = near.pool
    for fragment in range(pool.filling.count):
        output = pool.outputs[fragment]
        whole = _squared_norm(near.rows[SCRATCH], output)
        product, a, b, c = four_dots(near.axes[:4], output)
        new = whole - (a * a + b * b + c * c)
        for k in range(4, count, 4):
            a, b, c, d = four_dots(near.axes[k : k + 4], output)
            new -= a * a + b * b + c * c + d * d
        if new > _DEPENDENT * whole:
            left = max(error - product * product / new, 1e-9 * error)
            rank = left * pool.facts[fragment].handicap
            if near.tally.picks < len(near.picks) or rank < near.picks[-1].rank:
                coefficient = product / (size * pool.facts[fragment].norm)
                _pick(near, fragment, rank, coefficient / new, coefficient / whole)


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
        if new > 1e-20 * whole:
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
def _pick(near: Neighbourhood, fragment: int, rank: float, joint: float, alone: float) -> None:
    """Insert a fragment among the picks, of which the best comes first."""
    picks = near.picks
    near.tally.picks = min(near.tally.picks + 1, len(picks))
    at = near.tally.picks - 1
    while at > 0 and picks[at - 1].rank > rank:
        picks[at] = picks[at - 1]
        at -= 1
    picks[at].fragment = fragment
    picks[at].rank = rank
    picks[at].joint = joint
    picks[at].alone = alone
