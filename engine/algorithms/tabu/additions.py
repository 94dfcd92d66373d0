"""Beyond the paper: guided, growing and refitting moves, and starting again."""

import math
from typing import Any

from numpy.random import Generator

from engine.algorithms.tabu.guidance import fit, fit_fragment, take_aim
from engine.algorithms.tabu.neighbourhood import Kind, Mode, Neighbourhood
from engine.algorithms.tabu.pool import Pool, fits
from engine.algorithms.tabu.ranking import at_random, highest
from engine.creation import room_at
from engine.evaluator import Evaluator
from engine.jit import inline, kernel
from engine.symbols import Symbol
from engine.tree import SCALING_DEPTH, SCALING_LENGTH, Records, Tree, record

_GROWTH_LENGTH = 3
PROGRESS = record(patience="i8", gain="f8", mark="f8", since="i8")


@kernel
def added_moves(
    rng: Generator,
    evaluator: Evaluator,
    pool: Pool,
    near: Neighbourhood,
    tree: Tree,
    cut: int,
    out: Records,
) -> tuple[int, bool]:
    """How many moves were written, and whether they stand in for the paper's at this cut point."""
    grammar, node, count = evaluator.grammar, tree[cut], 0
    has_number = node.symbol == Symbol.CONSTANT or (node.length == 1 and grammar.weighted_variables)
    if near.additions.refit_constants and has_number:
        count = _refit(evaluator, pool, near, tree, cut, out[0])

    length, depth = room_at(grammar, tree, cut)
    growing = rng.random() < near.additions.growth_rate
    growing = growing and length > node.length + _GROWTH_LENGTH and depth > node.depth
    if not growing and near.mode != Mode.GUIDED:
        return count, False
    length -= node.length + _GROWTH_LENGTH if growing else SCALING_LENGTH
    room = length, depth - SCALING_DEPTH
    if min(room) < 1:
        return count, near.mode == Mode.GUIDED
    if not take_aim(evaluator.work, pool.sample, near.guide, tree, cut, not growing):
        return count, False

    if near.mode == Mode.RANDOM:
        listed = at_random(rng, pool, room, near.shortlist, near.fragments)
    else:
        for fragment in range(len(near.gains)):
            near.gains[fragment] = 0.0
            if fits(pool, fragment, room) and pool.facts[fragment].spread > 0:
                near.gains[fragment] = fit_fragment(near.guide, pool, fragment, not growing)[0]
        listed = highest(pool, room, near.gains, (0.0, math.inf), near.shortlist, near.fragments)
    refits = count
    for i in range(listed):
        move, fragment = out[count], near.shortlist[i].fragment
        move.cut, move.fragment, move.kind = cut, fragment, Kind.GROWN if growing else Kind.SCALED
        _, move.slope, move.offset = fit_fragment(near.guide, pool, fragment, not growing)
        count += math.isfinite(move.offset + move.slope * pool.trees[fragment, 0].value)
    return count, count > refits


@inline
def _refit(
    evaluator: Evaluator, pool: Pool, near: Neighbourhood, tree: Tree, cut: int, move: Any
) -> int:
    """One Gauss-Newton step for a constant, or for a variable's weight."""
    if not take_aim(evaluator.work, pool.sample, near.guide, tree, cut, False):
        return 0
    unweighted = evaluator.work.memory[1 + tree[cut].variable]
    for i in range(len(near.shape)):
        near.shape[i] = unweighted[pool.sample.indices[i]]
    gain, step, _ = fit(near.guide, near.shape, 0.0)
    move.cut, move.fragment, move.kind, move.slope = cut, 0, Kind.REFITTED, tree[cut].value + step
    return 1 if gain > 0 and math.isfinite(move.slope) else 0


@inline
def has_stalled(progress: Any, error: float, evaluations: int) -> bool:
    """Whether the walk has gone `patience` evaluations without lowering its error by `gain`."""
    if error < progress.mark * (1 - progress.gain):
        progress.mark, progress.since = error, evaluations
    if progress.patience == 0 or evaluations - progress.since < progress.patience:
        return False
    progress.mark, progress.since = math.inf, evaluations
    return True
