"""What a move is, and the arrays in which an iteration's moves are made."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engine.algorithms.tabu.pool import Pool
from engine.algorithms.tabu.ranking import RANKED, shortlist_length
from engine.algorithms.tabu.similarity import Similarities, new_similarities
from engine.compiler.arrays import Floats, Integers, Records, record
from engine.compiler.simd import aligned


class Kind(IntEnum):
    """What a move puts in the place of the branch at its cut point (section 5.5)."""

    SCALED = 0  # slope * fragment + offset
    UNSCALED = 1  # fragment


MOVE = record(cut="i8", fragment="i8", kind="i8", slope="f8", offset="f8", error="f8")


class Neighbourhood(NamedTuple):
    """The moves from the current solution, and what it takes to create them."""

    moves: Records  # The paper's N.
    nodes: Integers  # The solution's positions, for drawing cut points without replacement.
    shortlist: Records  # The fragments that were selected for one cut point.
    standardised: Floats  # The output of the branch at that cut point.
    similarities: Similarities
    semantic: bool  # The mode: semantic, or else random.
    cut_points: int  # The paper's k.
    fragments: int  # The paper's n.


def new_neighbourhood(
    pool: Pool, max_length: int, semantic: bool, cut_points: int, fragments: int
) -> Neighbourhood:
    return Neighbourhood(
        moves=np.empty(min(cut_points, max_length) * fragments, MOVE),
        nodes=np.empty(max_length, np.int64),
        shortlist=np.empty(shortlist_length(fragments), RANKED),
        standardised=aligned(1, len(pool.sample.indices))[0],
        similarities=new_similarities(pool),
        semantic=semantic,
        cut_points=cut_points,
        fragments=fragments,
    )
