"""The pool of fragments, with their values on the walk's sample.

It is filled anew for each walk. Its last places hold pieces of the current formula, since a law
often has the same piece twice.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise import fragments
from engine.algorithms.concise.cost import cost_of
from engine.algorithms.concise.fragments import MOST_FRAGMENT_PARTS, TERM
from engine.algorithms.concise.heuristics import Fragments
from engine.algorithms.concise.plan import allowed_exponent, has_kind
from engine.compiler.arrays import Floats, Integers, Records, new_record, record
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import aligned
from engine.evaluation.least_squares import Fitter
from engine.evaluation.linear_algebra import dot, set_multiple
from engine.evaluation.passes import FIRST_INPUT, TARGET, VALUE, forward, has_pole
from engine.functions.transcendental import exp_of
from engine.rng import below
from engine.sums.editing import add_function, add_input, add_term, arrange, restart
from engine.sums.parts import WAVES, Formula, Kind, NumberRole, blank_formulas, copy_formula

_SEEN = 2**13  # Places for hashes.

# The fragments of one input with which every pool begins, as far as half of it has room.
_SINGLES = np.array(
    [
        *((Kind.INPUT, exponent) for exponent in (1, 2, -1, -2, 0.5, 3)),
        *((kind, 1) for kind in (*WAVES, Kind.LOG)),  # An angle, and log x, need no scale.
        *((Kind.INPUT, exponent) for exponent in (-0.5, 4, 5, 6)),
    ],
    np.float64,
)
_FRAGMENT = record(
    norm="f8",
    handicap="f8",  # What its cost multiplies the error by, when fragments are ranked.
)
_FILLING = record(
    count="i8",
    drawn="i8",  # How many of them stay for the whole walk.
    salt="i8",  # Each walk has another, so that `seen` need not be cleared.
)


class WalkPool(NamedTuple):
    """Fragment 0 is the constant 1."""

    fragments: Formula
    outputs: Floats  # Each has norm 1.
    facts: Records
    seen: Integers  # Hashes of the fragments, by their low bits.
    drafts: Formula  # The fragment that is being written, and two spares.
    filling: Any


def new_pool(size: int, width: int) -> WalkPool:
    places = size + Fragments.PIECES
    return WalkPool(
        fragments=blank_formulas(places, room=MOST_FRAGMENT_PARTS),
        outputs=aligned(places, width),
        facts=np.empty(places, _FRAGMENT),
        seen=np.zeros(_SEEN, np.int64),
        drafts=blank_formulas(3),
        filling=new_record(_FILLING),
    )


@kernel
def fill(rng: Generator, plan: Any, fitter: Fitter, pool: WalkPool, mentor: Formula) -> None:
    """Draw a walk's fragments. Repeats are left out, so few inputs give a smaller pool.

    Some are pieces of the `mentor`. A close approximation is often made of the law's own pieces.
    """
    size = len(pool.fragments) - Fragments.PIECES
    inputs = fitter.blocks.shape[1] - FIRST_INPUT
    draft = pool.drafts[0]
    pool.filling.count = 0
    pool.filling.salt = below(rng, 2**52)
    restart(draft, 1.0)
    _offer(plan, fitter, pool)

    start = below(rng, inputs)
    for single in range(min(len(_SINGLES) * inputs, size // 2)):
        _write_single(plan, draft, single // inputs, (start + single) % inputs)
        _offer(plan, fitter, pool)

    for _ in range(size - pool.filling.count):
        if rng.random() < plan.mentor_share:
            _take_piece(rng, plan, fitter, pool, mentor)
            continue
        choice = rng.random()
        if choice < Fragments.PRODUCT or plan.kinds == 0:
            restart(draft, 1.0)
            fragments.draw_product(rng, plan, inputs, draft, False)
        else:
            earlier = below(rng, pool.filling.count)
            inner = earlier if choice > 1 - Fragments.NESTED else 0
            fragments.draw_function(rng, plan, fitter, pool.drafts, pool.fragments[inner])
            if rng.random() < Fragments.TIMES_INPUT:
                add_input(draft, TERM, below(rng, inputs), 1.0)
        _offer(plan, fitter, pool)
    pool.filling.drawn = pool.filling.count


@inline
def _write_single(plan: Any, out: Formula, row: int, variable: int) -> None:
    kind = int(_SINGLES[row, 0])
    restart(out, 1.0)
    if kind == Kind.INPUT:
        add_input(out, TERM, variable, allowed_exponent(plan, _SINGLES[row, 1]))
    elif has_kind(plan, kind):
        add_input(out, add_term(out, add_function(out, TERM, kind, 1.0), 1.0), variable, 1.0)


@kernel
def draw_start(rng: Generator, fitter: Fitter, pool: WalkPool, out: Formula) -> None:
    """Write a random fragment, at about the target's size."""
    fragment = below(rng, pool.filling.count)
    copy_formula(out, pool.fragments[fragment])
    product = dot(pool.outputs[fragment], fitter.blocks[0, TARGET])
    out[TERM].number = product / pool.facts[fragment].norm


@kernel
def renew_pieces(rng: Generator, plan: Any, fitter: Fitter, pool: WalkPool, donor: Formula) -> None:
    """Fill the pool's last places with pieces of the current formula."""
    pool.filling.count = pool.filling.drawn
    pool.filling.salt += 1
    for _ in range(min(Fragments.PIECES, Fragments.PIECES_FOR_A_PART * donor[0].length)):
        _take_piece(rng, plan, fitter, pool, donor)


@kernel
def _take_piece(rng: Generator, plan: Any, fitter: Fitter, pool: WalkPool, donor: Formula) -> None:
    """Put in a piece of a formula, or a function of one."""
    draft, spare, piece = pool.drafts[0], pool.drafts[1], pool.drafts[2]
    fragments.draw_piece(rng, plan, donor, piece)
    if not arrange(piece, spare) or piece[TERM].children == 0:
        return
    if plan.kinds != 0 and rng.random() < Fragments.FUNCTION_OF_PIECE:
        fragments.draw_function(rng, plan, fitter, pool.drafts, piece)
    else:
        copy_formula(draft, piece)
    _offer(plan, fitter, pool)


@kernel
def _offer(plan: Any, fitter: Fitter, pool: WalkPool) -> None:
    """Add the draft, unless it is too long, a repeat, or not finite on the sample."""
    draft = pool.drafts[0]
    if not arrange(draft, pool.drafts[1]) or draft[0].length > MOST_FRAGMENT_PARTS:
        return
    key = draft[0].identity ^ pool.filling.salt
    if pool.seen[key % _SEEN] == key:
        return
    pool.seen[key % _SEEN] = key

    forward(draft, TERM, fitter.blocks[0], fitter.tape)
    values = fitter.tape[TERM, VALUE]
    norm = math.sqrt(dot(values, values))
    if not 0 < norm < math.inf:
        return
    if not plan.poles and has_pole(draft, fitter.blocks[0], fitter.tape):
        return
    for part in draft[TERM + 1 : draft[0].length]:
        if part.role != NumberRole.FIXED:
            part.role = NumberRole.HELD
    place = pool.filling.count
    copy_formula(pool.fragments[place], draft)
    set_multiple(pool.outputs[place], 1 / norm, values)
    pool.facts[place].norm = norm
    pool.facts[place].handicap = exp_of(Fragments.HANDICAP * plan.price * cost_of(draft))
    pool.filling.count += 1
