"""The moves of one iteration (steps 4 to 8), and the branch that a move inserts (section 5.5)."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.tabu.memory import ROUNDING
from engine.algorithms.tabu.pool import Pool, fits, shape_of
from engine.algorithms.tabu.ranking import RANKED, keep_highest, shortlist_length
from engine.chance import below
from engine.creation import Integers, room_at
from engine.evaluator import Evaluator
from engine.jit import inline, kernel
from engine.lanes import Floats, aligned
from engine.metrics import dot
from engine.tree import SCALING_DEPTH, SCALING_LENGTH, Records, Tree, copy_branch, record, scale
from engine.workspace import Workspace, remember


class Mode(IntEnum):
    SEMANTIC = 0
    RANDOM = 1


_MOVE = record(cut="i8", fragment="i8", scaled="?", slope="f8", offset="f8")


class Neighbourhood(NamedTuple):
    moves: Records
    nodes: Integers
    shortlist: Records
    shape: Floats  # Of the branch at the cut point in hand.
    mode: int
    cut_points: int
    fragments: int


def new_neighbourhood(pool: Pool, mode: Mode, cut_points: int, fragments: int) -> Neighbourhood:
    max_length = pool.trees.shape[1]
    return Neighbourhood(
        np.empty(min(cut_points, max_length) * fragments, _MOVE),
        np.empty(max_length, np.int64),
        np.empty(shortlist_length(fragments), RANKED),
        aligned(1, pool.shapes.shape[1])[0],
        int(mode),
        cut_points,
        fragments,
    )


@kernel
def propose(
    rng: Generator, evaluator: Evaluator, pool: Pool, near: Neighbourhood, tree: Tree
) -> int:
    """Fill `near.moves` from k distinct cut points that allow a move, and return their number."""
    length = tree[0].length
    for node in range(length):
        near.nodes[node] = node
    count, cut_points = 0, 0  # 5
    for drawn in range(length):
        cut = _draw(rng, near.nodes[:length], drawn)  # 4
        added = _moves_at(rng, evaluator, pool, near, tree, cut, near.moves[count:])
        count, cut_points = count + added, cut_points + (added > 0)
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
        count = _most_similar(pool, near, room)  # 7b, 7c
    else:
        count = _at_random(rng, pool, near, room)  # 8
    for i in range(count):
        move = out[i]
        move.cut, move.fragment, move.scaled = cut, near.shortlist[i].fragment, scaled
        if scaled:
            _fit_line(pool, move, near.shape, mean, spread)
    return count


@inline
def _most_similar(pool: Pool, near: Neighbourhood, room: tuple[int, int]) -> int:
    """Shortlist the n fragments that fit and have the highest R² below 1."""
    count, bar = 0, -1.0
    for fragment in range(len(pool.facts)):
        correlation = dot(pool.shapes[fragment], near.shape)
        r2 = correlation * correlation
        near.shortlist[count].score, near.shortlist[count].fragment = r2, fragment
        count += (r2 > bar) & (r2 < 1 - ROUNDING) & fits(pool, fragment, room)
        if count == len(near.shortlist):
            count, bar = near.fragments, keep_highest(near.shortlist, count, near.fragments)
    if count > near.fragments:
        keep_highest(near.shortlist, count, near.fragments)
    return min(count, near.fragments)


@inline
def _at_random(rng: Generator, pool: Pool, near: Neighbourhood, room: tuple[int, int]) -> int:
    """Shortlist n distinct fragments that fit."""
    count = 0
    for drawn in range(len(pool.order)):
        fragment = _draw(rng, pool.order, drawn)
        near.shortlist[count].fragment = fragment
        count += fits(pool, fragment, room)
        if count == near.fragments:
            break
    return count


@inline
def _draw(rng: Generator, items: Integers, drawn: int) -> int:
    """One step of a shuffle: an item that is not among the first `drawn`, and now joins them."""
    other = drawn + below(rng, len(items) - drawn)
    items[drawn], items[other] = items[other], items[drawn]
    return int(items[drawn])


@inline
def _fit_line(pool: Pool, move: Any, shape: Floats, mean: float, spread: float) -> None:
    """Scale the fragment by least squares onto a branch of this shape, mean and spread."""
    facts = pool.facts[move.fragment]
    move.slope = dot(pool.shapes[move.fragment], shape) * spread / facts.spread
    move.offset = mean - move.slope * facts.mean
    if not math.isfinite(move.offset):  # A constant fragment explains nothing.
        move.slope, move.offset = 0.0, mean


@inline
def build(work: Workspace, pool: Pool, move: Any, out: Tree) -> None:
    """Write to `out` the branch that the move inserts."""
    fragment = pool.trees[move.fragment]
    remember(work, fragment, 0)
    if move.scaled:
        scale(out, fragment, 0, move.slope, move.offset)
    else:
        copy_branch(out, fragment, 0)
