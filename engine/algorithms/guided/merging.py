"""Merging scalings, so that a·f + b does not nest deeper each time that a fragment is reused."""

from typing import Any

from engine.compiler.jit import inline, kernel
from engine.trees.symbols import Symbol
from engine.trees.tree import Tree, copy_nodes, refresh, second_child, set_constant, set_function


@kernel
def without_scaling(tree: Tree, at: int) -> int:
    """Find the f within a branch a·f + b, however often that is nested."""
    while tree[at].symbol == Symbol.ADD or tree[at].symbol == Symbol.MUL:
        second = second_child(tree, at)
        if tree[at + 1].symbol == Symbol.CONSTANT:
            at = second
        elif tree[second].symbol == Symbol.CONSTANT:
            at += 1
        else:
            break
    return at


@inline
def can_merge(fragment: Tree) -> bool:
    """Whether a fragment is one variable, which can take a slope into its own weight."""
    return bool(fragment[0].symbol == Symbol.VARIABLE)


@inline
def write_multiple(out: Tree, at: int, fragment: Tree, slope: float, merge: bool) -> int:
    """Write `slope * fragment` at `at`, as one leaf if `merge`, and return where it ends."""
    if merge:
        end = copy_nodes(out, at, fragment, 0, 1)
        out[at].value *= slope
        return end
    set_function(out, at, Symbol.MUL)
    set_constant(out, at + 1, slope)
    end = copy_nodes(out, at + 2, fragment, 0, fragment[0].length)
    refresh(out, at)
    return end


@kernel
def build_merged(out: Tree, variable: Tree, move: Any) -> None:
    """Write to `out` the tree `slope * variable + offset`, in three nodes instead of five."""
    set_function(out, 0, Symbol.ADD)
    end = write_multiple(out, 1, variable, move.slope, True)
    set_constant(out, end, move.offset)
    refresh(out, 0)
