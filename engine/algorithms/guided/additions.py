"""What guided search needs beside the paper's walk: its settings, its state and its moves."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from engine.algorithms.guided.linearisation import Linearisation
from engine.algorithms.guided.projection import Projection
from engine.algorithms.tabu.neighbourhood import MOVE, Kind
from engine.algorithms.tabu.walk import Walk
from engine.compiler.arrays import Floats


class AddedKind(IntEnum):
    """The kinds of move that the paper lacks. Their numbers follow those of its `Kind`."""

    GROWN = len(Kind)  # slope * fragment + branch
    REFITTED = len(Kind) + 1  # the same leaf, with the value `slope`


class Additions(NamedTuple):
    """Which additions are switched on, and the arrays that they work in."""

    guided_matching: bool
    refit_constants: bool
    growth_rate: float
    needs_gradient: bool  # Whether any of those three is on.
    merge_scaling: bool
    merge_into_weights: bool  # Only where variables may have weights.
    linearisation: Linearisation
    projection: Projection
    gains: Floats  # Of each fragment, at the cut point in hand.
    progress: Any  # See `restarts`.


def with_room_for_refitting(walk: Walk) -> Walk:
    """The same walk, with room for one move more than the paper's n at each cut point."""
    neighbourhood = walk.neighbourhood
    cut_points = len(neighbourhood.moves) // neighbourhood.fragments
    moves = np.zeros(len(neighbourhood.moves) + cut_points, MOVE)
    return walk._replace(neighbourhood=neighbourhood._replace(moves=moves))
