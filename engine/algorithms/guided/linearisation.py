"""The current model to first order: its residual r, and its gradient g at each node.

The model is m = slope·tree + offset, scaled by least squares under the fitness R², and the bare
tree otherwise. Its residual is r = y - m. At a node, g holds for each row the derivative of m by
that node's output, so changing the output by d changes the model by about g·d.

g comes from reverse-mode differentiation. At the root it is the slope, and each child's is its
parent's times the derivative of the parent's function. Only the paths to cut points are followed.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.algorithms.tabu.pool import Sample, sample_output, standardised_output
from engine.compiler.arrays import Floats, Records
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import aligned
from engine.evaluation.derivatives import chain_rule
from engine.evaluation.evaluator import Evaluator
from engine.evaluation.linear_algebra import add_multiple, project_out, set_multiple
from engine.evaluation.workspace import Workspace
from engine.trees.symbols import is_binary
from engine.trees.tree import Tree, child_towards, second_child


class Linearisation(NamedTuple):
    """The residual and the gradients, on the sample's rows. Both are 0 in the padding."""

    residual: Floats
    gradients: Floats  # g for each node of the current tree, where `known` says so.
    known: Records
    target: Floats
    offset_axis: Floats  # e₁: constant and of norm 1, or all 0 where the model has no offset.
    left: Floats  # Scratch, mainly for the outputs of a node's children.
    right: Floats


def new_linearisation(evaluator: Evaluator, sample: Sample, nodes: int) -> Linearisation:
    """Make room to differentiate a tree of this many nodes."""
    columns = len(sample.indices)
    residual, target, offset_axis, left, right = aligned(5, columns)
    target[:] = evaluator.target[0, sample.indices]
    offset_axis[:] = 0.0
    if evaluator.tally.scaled:
        offset_axis[: sample.rows] = 1 / math.sqrt(sample.rows)
    gradients = aligned(nodes, columns)
    known = np.zeros(nodes, bool)
    return Linearisation(residual, gradients, known, target, offset_axis, left, right)


@kernel
def compute_residual(
    evaluator: Evaluator, sample: Sample, linearisation: Linearisation, tree: Tree
) -> None:
    """Take up a new current tree: compute its residual, and the gradient at its root."""
    residual = linearisation.residual
    output = linearisation.left
    set_multiple(residual, 1.0, linearisation.target)
    residual[sample.rows :] = 0.0

    slope = 1.0
    if evaluator.tally.scaled:
        # r is what is left of y beside the offset and the tree's standardised output.
        _, norm = standardised_output(evaluator.work, sample, tree, 0, output)
        project_out(residual, linearisation.offset_axis)
        explained = project_out(residual, output)
        if explained != 0:
            slope = explained / norm
    else:
        sample_output(evaluator.work, sample, tree, 0, output)
        add_multiple(residual, -1.0, output)
        residual[sample.rows :] = 0.0

    linearisation.known[:] = False
    at_root = linearisation.gradients[0]
    at_root[: sample.rows] = slope
    at_root[sample.rows :] = 0.0


@inline
def differentiate(
    work: Workspace, sample: Sample, linearisation: Linearisation, tree: Tree, cut: int
) -> None:
    """Fill in `linearisation.gradients[cut]`, by the chain rule from the root down."""
    gradients = linearisation.gradients
    left, right = linearisation.left, linearisation.right
    node = 0
    while node != cut:
        child = child_towards(tree, node, cut)
        if not linearisation.known[child]:
            symbol = tree[node].symbol
            sample_output(work, sample, tree, node + 1, left)
            if is_binary(symbol):
                sample_output(work, sample, tree, second_child(tree, node), right)
            chain_rule(symbol, child == node + 1, left, right, gradients[node], gradients[child])
            linearisation.known[child] = True
        node = child
