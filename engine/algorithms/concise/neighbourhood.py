"""The candidates of one iteration, and all that the moves need to write them."""

from typing import Any, NamedTuple

import numpy as np

from engine.algorithms.concise.pool import WalkPool, new_pool
from engine.compiler.arrays import Floats, Integers, Records, new_record, record
from engine.compiler.jit import kernel
from engine.compiler.simd import aligned
from engine.evaluation.least_squares import Fitter
from engine.sums.parts import MOST_PARTS, Formula, blank_formulas, copy_formula

_MOVES_AT_A_PLACE = 16  # At most, for each of the n fragments.
_PICK = record(
    fragment="i8",
    rank="f8",
    joint="f8",  # Its coefficient when all other constants are fitted with it,
    alone="f8",  # and when they stay as they are.
)


class Neighbourhood(NamedTuple):
    """The current formula, linearised on the walk's sample, and the candidates around it."""

    plan: Any
    fitter: Fitter  # Of the sample.
    formula: Formula
    tape: Floats  # Of `formula`, after both passes.
    residual: Floats  # Of `formula`, weighted.
    lever: Floats  # What a fragment is multiplied by on its way to the formula's weighted value.
    scratch: Floats
    axes: Floats  # For `scan`.
    unsigned: Integers  # The inputs that are never negative, and so can take any exponent.
    pool: WalkPool
    picks: Records  # The n best fragments of the last scan.
    candidates: Formula
    written: Any  # How many of them there are.


def new_neighbourhood(
    plan: Any, fitter: Fitter, unsigned: Integers, pool_size: int, places: int, fragments: int
) -> Neighbourhood:
    width = fitter.blocks.shape[2]
    residual, lever, scratch = aligned(3, width)
    return Neighbourhood(
        plan=plan,
        fitter=fitter,
        formula=blank_formulas(),
        tape=aligned(fitter.tape.size // width, width).reshape(fitter.tape.shape),
        residual=residual,
        lever=lever,
        scratch=scratch,
        axes=aligned(MOST_PARTS + 4, width),
        unsigned=unsigned,
        pool=new_pool(pool_size, width),
        picks=np.empty(fragments, _PICK),
        candidates=blank_formulas(most_candidates(places, fragments)),
        written=new_record(record(count="i8")),
    )


def most_candidates(places: int, fragments: int) -> int:
    return (min(places, MOST_PARTS) + 2) * fragments * _MOVES_AT_A_PLACE + 2 * MOST_PARTS


@kernel
def fork(near: Neighbourhood) -> int:
    """Begin a candidate as a copy of the current formula, and return its index."""
    index = min(near.written.count, len(near.candidates) - 1)
    copy_formula(near.candidates[index], near.formula)
    near.written.count = index + 1
    return int(index)
