"""What a move is, and the arrays in which an iteration's moves are made."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engine.algorithms.tabu.pool import Pool
from engine.algorithms.tabu.ranking import RANKED, shortlist_length
from engine.algorithms.tabu.screening import screening_pays
from engine.algorithms.tabu.similarities import Similarities, new_similarities
from engine.compiler.arrays import Floats, Integers, Records, record
from engine.compiler.simd import aligned


class Kind(IntEnum):
    """What a move puts in the place of the branch at its cut point (section 5.5)."""

    SCALED = 0  # slope * fragment + offset
    UNSCALED = 1  # fragment


MOVE = record(cut="i8", fragment="i8", kind="i8", slope="f8", offset="f8", error="f8")
CUT_POINT = record(
    node="i8",
    output_mean="f8",  # Of the branch there.
    output_norm="f8",
    room_length="i8",  # For a fragment.
    room_depth="i8",
    by_similarity="?",  # Whether its fragments are selected by step 7, and not by step 8.
    selected="i8",  # How many fragments its shortlist holds.
)


class Neighbourhood(NamedTuple):
    """The moves from the current solution, and what it takes to create them."""

    moves: Records  # The paper's N.
    nodes: Integers  # The solution's positions, for drawing cut points without replacement.
    cuts: Records  # The iteration's cut points.
    shortlists: Records  # For each, the fragments that were selected,
    standardised: Floats  # and the output of its branch.
    rows: Integers  # Room for a list of their rows in `similarities`.
    similarities: Similarities
    semantic: bool  # The mode: semantic, or else random.
    cut_points: int  # The paper's k.
    fragments: int  # The paper's n.


def new_neighbourhood(
    pool: Pool, max_length: int, semantic: bool, cut_points: int, fragments: int
) -> Neighbourhood:
    most = min(cut_points, max_length)
    return Neighbourhood(
        moves=np.zeros(most * fragments, MOVE),
        nodes=np.empty(max_length, np.int64),
        cuts=np.empty(most, CUT_POINT),
        shortlists=np.empty((most, shortlist_length(fragments)), RANKED),
        standardised=aligned(most, len(pool.sample.indices)),
        rows=np.empty(most, np.int64),
        similarities=new_similarities(pool, most, semantic and screening_pays(pool, fragments)),
        semantic=semantic,
        cut_points=cut_points,
        fragments=fragments,
    )
