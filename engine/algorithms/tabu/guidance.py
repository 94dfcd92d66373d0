"""Beyond the paper: fitting fragments to what a branch should output.

Let r be the residual of the scaled model, and g the derivative of the model with respect to the
branch at a cut point. To first order, changing the branch by d changes the model by g·d. So the
best a·f + b is found by least squares: g·(a·f + b - branch) should explain r, up to an offset.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.algorithms.tabu.pool import Pool, Sample, sample_output, shape_of
from engine.evaluator import Evaluator
from engine.interpreter import unary
from engine.jit import inline, kernel
from engine.lanes import WIDTH, Floats, aligned, if_zero, load, spread, store, total
from engine.metrics import dot
from engine.symbols import Symbol
from engine.tree import Records, Tree, child_towards, record, second_child
from engine.workspace import Workspace

_DEPENDENT = 1e-9  # A column with less than this share of its square left over adds nothing.
_AIM = record(size="f8", free="f8", wanted="f8", mean="f8")


class Guide(NamedTuple):
    gradients: Floats  # g for each node of the current tree, where `known` says so.
    known: Records
    target: Floats
    ones: Floats  # Of length 1; all 0 where the model has no offset.
    residual: Floats
    left: Floats  # Room for the outputs of a node's children.
    right: Floats
    probes: Floats  # Four rows whose products with a fragment give its fit.
    aim: Any


def new_guide(evaluator: Evaluator, sample: Sample, in_use: bool) -> Guide:
    nodes, columns = evaluator.grammar.max_length if in_use else 0, len(sample.indices)
    rows = aligned(nodes + 9, columns)
    target, ones, residual, left, right = rows[:5]
    target[:] = evaluator.target[0, sample.indices]
    ones[:] = evaluator.tally.scaled / math.sqrt(sample.rows)
    ones[sample.rows :] = 0
    aim = np.zeros(1, _AIM)[0]
    return Guide(
        rows[9:], np.zeros(nodes, bool), target, ones, residual, left, right, rows[5:9], aim
    )


@inline
def _add(out: Floats, factor: float, row: Floats) -> None:
    for i in range(0, len(out), WIDTH):
        store(out, i, load(out, i) + factor * load(row, i))


@inline
def _times(out: Floats, factor: float, row: Floats) -> None:
    for i in range(0, len(out), WIDTH):
        store(out, i, factor * load(row, i))


@kernel
def survey(evaluator: Evaluator, sample: Sample, guide: Guide, tree: Tree) -> None:
    """Take up a new current tree: its residual, and the gradient at its root."""
    output, slope = guide.left, 1.0
    _times(guide.residual, 1.0, guide.target)
    guide.residual[sample.rows :] = 0.0
    if evaluator.tally.scaled:
        _, length = shape_of(evaluator.work, sample, tree, 0, output)
        _add(guide.residual, -dot(guide.residual, guide.ones), guide.ones)
        explained = dot(guide.residual, output)
        _add(guide.residual, -explained, output)
        slope = explained / length if explained != 0 else 1.0
    else:
        sample_output(evaluator.work, sample, tree, 0, output)
        _add(guide.residual, -1.0, output)
        guide.residual[sample.rows :] = 0.0
    guide.known[:] = False
    guide.gradients[0][: sample.rows], guide.gradients[0][sample.rows :] = slope, 0.0


@kernel
def differentiate(work: Workspace, sample: Sample, guide: Guide, tree: Tree, cut: int) -> None:
    """Fill in `guide.gradients[cut]`, by the chain rule from the root down."""
    node = 0
    while node != cut:
        child = child_towards(tree, node, cut)
        if not guide.known[child]:
            sample_output(work, sample, tree, node + 1, guide.left)
            if tree[node].symbol < Symbol.SIN:
                sample_output(work, sample, tree, second_child(tree, node), guide.right)
            out, above = guide.gradients[child], guide.gradients[node]
            _chain(tree[node].symbol, child == node + 1, guide.left, guide.right, above, out)
            guide.known[child] = True
        node = child


@inline
def _chain(
    symbol: int, first: bool, left: Floats, right: Floats, above: Floats, out: Floats
) -> None:
    """out = above × the derivative of `symbol` in its first or second argument."""
    if symbol >= Symbol.SIN and symbol != Symbol.LOG:
        partner = Symbol.SIN + Symbol.COS - symbol if symbol <= Symbol.COS else symbol + 0
        unary(partner, right, left, 1.0)
    for i in range(0, len(out), WIDTH):
        a, b, zero = load(left, i), load(right, i), spread(0.0)
        if symbol == Symbol.ADD or symbol == Symbol.SUB:
            slope = spread(1.0 if first or symbol == Symbol.ADD else -1.0)
        elif symbol == Symbol.MUL:
            slope = b if first else a
        elif symbol == Symbol.DIV:
            slope = if_zero(b, zero, 1.0 / b if first else (zero - a) / (b * b))
        elif symbol == Symbol.LOG:
            slope = if_zero(a, zero, 1.0 / a)
        elif symbol == Symbol.SQRT:
            slope = if_zero(a, zero, 0.5 * b / a)
        else:
            slope = zero - b if symbol == Symbol.COS else b
        store(out, i, load(above, i) * slope)


@kernel
def take_aim(
    work: Workspace, sample: Sample, guide: Guide, tree: Tree, cut: int, replacing: bool
) -> bool:
    """Prepare `fit` for replacing the branch, or for adding to it. False where g tells nothing."""
    differentiate(work, sample, guide, tree, cut)
    aim, ones, g = guide.aim, guide.ones, guide.right
    wanted, weights, along_ones, along_g = (
        guide.probes[0],
        guide.probes[1],
        guide.probes[2],
        guide.probes[3],
    )
    aim.size = math.sqrt(dot(guide.gradients[cut], guide.gradients[cut]))
    if not 1e-140 < aim.size < math.inf:
        return False
    _times(g, 1 / aim.size, guide.gradients[cut])
    _times(wanted, 1.0, guide.residual)
    along_g[:] = 0.0
    aim.free = 0.0
    if replacing:  # g·(a·f + b) should explain r + g·branch, and b gives the column g.
        sample_output(work, sample, tree, cut, guide.left)
        aim.mean = 0.0
        for i in range(sample.rows):
            wanted[i] += guide.gradients[cut, i] * guide.left[i]
            aim.mean += guide.left[i]
        aim.mean /= sample.rows
        _times(along_g, 1.0, g)
        _add(along_g, -dot(g, ones), ones)
        square = dot(along_g, along_g)
        aim.free = math.sqrt(square) if square > _DEPENDENT else 0.0
        _times(along_g, 1 / aim.free if aim.free > 0 else 0.0, along_g)
    _add(wanted, -dot(wanted, ones), ones)
    aim.wanted = dot(wanted, along_g)
    _add(wanted, -aim.wanted, along_g)
    for i in range(0, len(g), WIDTH):
        store(wanted, i, load(g, i) * load(wanted, i))
        store(weights, i, load(g, i) * load(g, i))
        store(along_ones, i, load(g, i) * load(ones, i))
        store(along_g, i, load(g, i) * load(along_g, i))
    return math.isfinite(aim.wanted)


@inline
def fit(guide: Guide, values: Floats, shift: float) -> tuple[float, float, float]:
    """For f = values + shift: the squared error that it removes, and the best a and b."""
    product, square, on_ones, on_g = spread(0.0), spread(0.0), spread(0.0), spread(0.0)
    for i in range(0, len(values), WIDTH):
        f = load(values, i) + shift
        product = product + f * load(guide.probes[0], i)
        square = square + f * f * load(guide.probes[1], i)
        on_ones = on_ones + f * load(guide.probes[2], i)
        on_g = on_g + f * load(guide.probes[3], i)
    aim, u, v = guide.aim, total(on_ones), total(on_g)
    new = total(square) - u * u - v * v  # What the offset and b could not do as well.
    a = total(product) / new if new > _DEPENDENT * total(square) else 0.0
    # Where g is constant, b only trades with the offset: keep the branch's mean.
    b = (aim.wanted - a * v) / aim.free / aim.size if aim.free > 0 else aim.mean
    return a * total(product), a / aim.size, b


@inline
def fit_fragment(
    guide: Guide, pool: Pool, fragment: int, replacing: bool
) -> tuple[float, float, float]:
    """`fit`, with a and b for the fragment's own output rather than for its shape."""
    facts = pool.facts[fragment]
    shift = 0.0 if replacing else facts.mean / facts.spread
    gain, a, b = fit(guide, pool.shapes[fragment], shift)
    slope = a / facts.spread
    return gain, slope, b - slope * facts.mean
