"""Refitting moves: one Gauss–Newton step for a constant, or for a variable's weight.

A leaf outputs θ·x, where x is an input, or all ones for a constant. The model's Jacobian in θ is
J = g·x, and the step is the δ for which δ·J best explains the residual r, with the model's offset
free. That is the fit of `projection` for adding δ·x to the leaf.
"""

import math
from typing import Any

from engine.algorithms.guided.additions import AddedKind, Additions
from engine.algorithms.guided.projection import fit, prepare_projection
from engine.algorithms.tabu.walk import Walk
from engine.compiler.jit import inline
from engine.evaluation.workspace import Workspace
from engine.trees.creation import Grammar
from engine.trees.symbols import Symbol
from engine.trees.tree import Tree, copy_branch


@inline
def has_number(grammar: Grammar, node: Any) -> bool:
    """Whether a node holds a number that may be refitted."""
    if node.symbol == Symbol.VARIABLE:
        return grammar.weighted_variables
    return bool(node.symbol == Symbol.CONSTANT)


@inline
def refit(work: Workspace, walk: Walk, additions: Additions, cut: int, move: Any) -> bool:
    """Write the move that refits the leaf at `cut`, and say whether it promises any gain."""
    sample = walk.pool.sample
    leaf = walk.tree[cut]
    if not prepare_projection(
        work, sample, additions.linearisation, additions.projection, walk.tree, cut, False
    ):
        return False

    x = additions.linearisation.left
    all_rows = work.outputs[1 + leaf.variable]  # A constant has variable -1, and slot 0 holds ones.
    for i in range(len(x)):
        x[i] = all_rows[sample.indices[i]]
    gain, step, _ = fit(additions.projection, x, 0.0)

    move.cut = cut
    move.fragment = 0  # It inserts none.
    move.kind = AddedKind.REFITTED
    move.slope = leaf.value + step
    return gain > 0 and math.isfinite(move.slope)


@inline
def build_refitted(out: Tree, tree: Tree, move: Any) -> None:
    """Write to `out` the move's leaf, with its new number."""
    copy_branch(out, tree, move.cut)
    out[0].value = move.slope
