"""What a move is, the branch that it inserts (section 5.5), and the room to make moves in."""

from enum import IntEnum
from typing import Any, NamedTuple

from engine.algorithms.tabu.guidance import Guide
from engine.algorithms.tabu.pool import Pool
from engine.algorithms.tabu.similarity import Similarities
from engine.creation import Integers
from engine.jit import inline, kernel
from engine.lanes import Floats
from engine.symbols import Symbol
from engine.tree import (
    Records,
    Tree,
    copy_branch,
    copy_nodes,
    record,
    refresh,
    scale,
    second_child,
    set_constant,
    set_function,
)
from engine.workspace import Workspace, remember


class Mode(IntEnum):
    SEMANTIC = 0
    RANDOM = 1
    GUIDED = 2


class Kind(IntEnum):
    """What takes the branch's place. The last two are not in the paper."""

    SCALED = 0  # slope * fragment + offset
    UNSCALED = 1  # fragment
    GROWN = 2  # branch + slope * fragment
    REFITTED = 3  # the same leaf, with the value `slope`


MOVE = record(cut="i8", fragment="i8", kind="i8", slope="f8", offset="f8", error="f8")


class Additions(NamedTuple):
    """The settings that go beyond the paper."""

    needs_guide: bool
    refit_constants: bool
    merge_scaling: bool
    merge_into_weights: bool  # Only where variables may have weights.
    growth_rate: float


class Neighbourhood(NamedTuple):
    moves: Records
    nodes: Integers
    shortlist: Records
    shape: Floats  # Of the branch at the cut point in hand.
    known: Similarities
    guide: Guide
    gains: Floats
    mode: int
    cut_points: int
    fragments: int
    additions: Additions


@inline
def build(
    work: Workspace, pool: Pool, near: Neighbourhood, tree: Tree, move: Any, out: Tree
) -> None:
    """Write to `out` the branch that the move inserts."""
    fragment = pool.trees[move.fragment]
    remember(work, fragment, 0)
    merge = near.additions.merge_into_weights and fragment[0].symbol == Symbol.VARIABLE
    if move.kind == Kind.UNSCALED:
        copy_branch(out, fragment, 0)
    elif move.kind == Kind.SCALED and not merge:
        scale(out, fragment, 0, move.slope, move.offset)
    else:
        _build_addition(tree, fragment, move, merge, out)


@kernel
def _build_addition(tree: Tree, fragment: Tree, move: Any, merge: bool, out: Tree) -> None:
    if move.kind == Kind.REFITTED:
        copy_branch(out, tree, move.cut)
        out[0].value = move.slope
        return
    set_function(out, 0, Symbol.ADD)
    if merge:  # The slope goes into the variable's own weight.
        end = copy_nodes(out, 1, fragment, 0, 1)
        out[1].value *= move.slope
    else:
        set_function(out, 1, Symbol.MUL)
        set_constant(out, 2, move.slope)
        end = copy_nodes(out, 3, fragment, 0, fragment[0].length)
        refresh(out, 1)
    if move.kind == Kind.GROWN:
        copy_branch(out[end:], tree, move.cut)
    else:
        set_constant(out, end, move.offset)
    refresh(out, 0)


@kernel
def without_scaling(tree: Tree, at: int) -> int:
    """The f within a branch a * f + b, however often that is nested."""
    while tree[at].symbol == Symbol.ADD or tree[at].symbol == Symbol.MUL:
        second = second_child(tree, at)
        if tree[at + 1].symbol == Symbol.CONSTANT:
            at = second
        elif tree[second].symbol == Symbol.CONSTANT:
            at += 1
        else:
            break
    return at
