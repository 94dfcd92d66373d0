"""What tabu search records of its moves. Shares and the depth are over the run so far."""

from typing import Any

from engine.algorithms.tabu.tabu_list import is_listed, path_to
from engine.algorithms.tabu.walk import Walk
from engine.compiler import arrays
from engine.compiler.jit import inline, kernel
from engine.evaluation.evaluator import Evaluator, diagnose
from engine.trees.tree import level

_RUINOUS = 2.0  # A move that multiplies the error by more.
_IDLE = 0.01  # A move that changes the error by at most this share.

NAMES = (
    *("tree_size", "cut_depth", "worsening_share", "ruinous_share", "idle_share"),
    *("tabu_share", "aspired_share"),
)
# The first two are of all moves, and the others of those that were made.
COUNTS = arrays.record(
    proposed="i8", tabu="i8", aspired="i8", worsening="i8", ruinous="i8", idle="i8", levels="i8"
)


@inline
def count_choice(walk: Walk, move: Any, is_tabu: bool, counts: Any) -> None:
    """Of the move that is about to be made."""
    if is_tabu:  # Otherwise it was taken at random, among moves that were all tabu.
        counts.aspired += move.error < walk.state.best_error
    else:
        counts.aspired += is_listed(walk.tabu_list, path_to(walk.tree, move.cut))
    counts.levels += level(walk.tree, move.cut)


@kernel
def record_iteration(evaluator: Evaluator, walk: Walk, before: float, counts: Any) -> None:
    """Of one that has ended. `before` is the error with which it began."""
    after = walk.state.error
    counts.worsening += after > before
    counts.ruinous += after > _RUINOUS * before
    counts.idle += (1 - _IDLE) * before <= after <= (1 + _IDLE) * before

    made = evaluator.tally.iterations
    diagnose(evaluator, "tree_size", walk.tree[0].length)
    diagnose(evaluator, "cut_depth", counts.levels / made)
    diagnose(evaluator, "worsening_share", counts.worsening / made)
    diagnose(evaluator, "ruinous_share", counts.ruinous / made)
    diagnose(evaluator, "idle_share", counts.idle / made)
    diagnose(evaluator, "tabu_share", counts.tabu / counts.proposed)
    diagnose(evaluator, "aspired_share", counts.aspired / made)
