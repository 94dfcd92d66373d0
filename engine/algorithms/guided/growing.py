"""Growing moves, which keep a branch u and add a fragment f to it: a·f + u."""

from typing import Any

from engine.algorithms.guided.merging import write_multiple
from engine.compiler.jit import inline, kernel
from engine.trees.symbols import Symbol
from engine.trees.tree import SCALING_DEPTH, Tree, copy_branch, refresh, set_function

_ADDED_NODES = 3  # The sum, the product and a.


@inline
def can_grow(room: tuple[int, int], branch: Any) -> bool:
    """Whether `room` (length, depth) holds the branch one level lower, and a leaf's multiple."""
    return bool(room[0] > branch.length + _ADDED_NODES and room[1] > branch.depth)


@inline
def room_to_grow(room: tuple[int, int], branch: Any) -> tuple[int, int]:
    """What is left of `room` for the fragment."""
    return room[0] - branch.length - _ADDED_NODES, room[1] - SCALING_DEPTH


@kernel
def build_grown(out: Tree, tree: Tree, fragment: Tree, move: Any, merge: bool) -> None:
    """Write to `out` the tree `slope * fragment + branch`."""
    set_function(out, 0, Symbol.ADD)
    end = write_multiple(out, 1, fragment, move.slope, merge)
    copy_branch(out[end:], tree, move.cut)
    refresh(out, 0)
