"""The moves of one iteration. Numbers in comments are the steps of the paper's section 5.2."""

import math
from typing import Any

from numpy.random import Generator

from engine.algorithms.tabu.additions import added_moves
from engine.algorithms.tabu.guidance import survey
from engine.algorithms.tabu.memory import ROUNDING
from engine.algorithms.tabu.neighbourhood import Kind, Mode, Neighbourhood
from engine.algorithms.tabu.pool import Pool, shape_of
from engine.algorithms.tabu.ranking import at_random, draw, highest
from engine.algorithms.tabu.similarity import compare_with_pool
from engine.creation import room_at
from engine.evaluator import Evaluator
from engine.jit import inline, kernel
from engine.lanes import Floats
from engine.metrics import dot
from engine.tree import SCALING_DEPTH, SCALING_LENGTH, Records, Tree


@kernel
def propose(
    rng: Generator, evaluator: Evaluator, pool: Pool, near: Neighbourhood, tree: Tree
) -> int:
    """Fill `near.moves` from k distinct cut points that allow a move, and return their number."""
    if near.additions.needs_guide:
        survey(evaluator, pool.sample, near.guide, tree)
    length = tree[0].length
    for node in range(length):
        near.nodes[node] = node
    count, cut_points = 0, 0  # 5
    for drawn in range(length):
        cut, before, settled = draw(rng, near.nodes[:length], drawn), count, False  # 4
        if near.additions.needs_guide:
            added, settled = added_moves(rng, evaluator, pool, near, tree, cut, near.moves[count:])
            count += added
        if not settled:
            count += _moves_at(rng, evaluator, pool, near, tree, cut, near.moves[count:])
        cut_points += count > before
        if cut_points == near.cut_points:
            break
    return count


@inline
def _moves_at(
    rng: Generator,
    evaluator: Evaluator,
    pool: Pool,
    near: Neighbourhood,
    tree: Tree,
    cut: int,
    out: Records,
) -> int:
    mean, spread = shape_of(evaluator.work, pool.sample, tree, cut, near.shape)  # 7a
    room = room_at(evaluator.grammar, tree, cut)
    scaled = spread > 0  # 5.5: a constant resembles nothing, and gets unscaled fragments.
    if scaled:
        room = room[0] - SCALING_LENGTH, room[1] - SCALING_DEPTH
    if room[0] < 1 or room[1] < 1:
        return 0
    if scaled and near.mode == Mode.SEMANTIC:  # 6
        r2 = near.known.r2[compare_with_pool(pool, near.known, near.shape)]  # 7b
        count = highest(pool, room, r2, (-1.0, 1 - ROUNDING), near.shortlist, near.fragments)  # 7c
    else:
        count = at_random(rng, pool, room, near.shortlist, near.fragments)  # 8
    for i in range(count):
        move = out[i]
        move.cut, move.fragment, move.kind = cut, near.shortlist[i].fragment, Kind.UNSCALED
        if scaled:
            _fit_line(pool, move, near.shape, mean, spread)
    return count


@inline
def _fit_line(pool: Pool, move: Any, shape: Floats, mean: float, spread: float) -> None:
    """5.5: scale the fragment by least squares onto a branch of this shape, mean and spread."""
    facts = pool.facts[move.fragment]
    move.kind = Kind.SCALED
    move.slope = dot(pool.shapes[move.fragment], shape) * spread / facts.spread
    move.offset = mean - move.slope * facts.mean
    if not math.isfinite(move.offset):  # A constant fragment explains nothing.
        move.slope, move.offset = 0.0, mean
