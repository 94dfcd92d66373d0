"""Turns trees into interpreter steps, and caches the outputs of their nodes.

The cache is a ring of slots. A node whose output is stored holds a numbered ticket, and copies of
the node share it; the ticket expires before the ring comes round. So nothing is ever freed, an
expired output is simply computed again, and the ring can shrink, down to nothing, on large data.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from engine.creation import Integers
from engine.interpreter import STEP, execute
from engine.jit import inline
from engine.lanes import Floats, aligned, padded
from engine.poles import bound, new_bounds
from engine.symbols import Symbol
from engine.tree import Records, Tree, child_towards, record, second_child

CACHE_BYTES = 2**29
_MOST_SLOTS = 2**14
_NO_BOUNDS = np.empty((0, 0))

Operand = tuple[int, float]  # weight * memory[slot]
_OPERAND = record(slot="i8", weight="f8")
_DESK = record(planned="i8", scratch="i8", ring="i8", mask="i8", lifetime="i8", issued="i8")

# Each workspace numbers its tickets far from the others', so that it never honours theirs.
_first_tickets = itertools.count(2**20, 2**36)


class Workspace(NamedTuple):
    memory: Floats  # Slots: ones, the inputs, scratch, the ring. Padding repeats the first row.
    bounds: Floats  # Of each slot; empty unless poles are looked for.
    steps: Records
    stack: Records
    agenda: Integers
    path: Integers
    desk: Any


class Layout(NamedTuple):
    """The size of a workspace."""

    rows: int
    inputs: int
    max_length: int
    max_depth: int
    cache_bytes: int
    bounded: bool = False

    @property
    def ring(self) -> int:
        affordable = min(self.cache_bytes // (8 * padded(self.rows)), _MOST_SLOTS)
        return 1 << affordable.bit_length() >> 1

    @property
    def slots(self) -> int:
        return 1 + self.inputs + self.max_depth + 2 + self.ring

    @property
    def floats(self) -> int:
        return self.slots * padded(self.rows) + 8


def new_workspace(x: Floats, layout: Layout, room: Floats | None = None) -> Workspace:
    memory = aligned(layout.slots, padded(layout.rows), room)
    memory[0] = 1
    memory[1 : 1 + layout.inputs, : layout.rows] = x.T
    memory[1 : 1 + layout.inputs, layout.rows :] = x[:1].T
    ring, length = layout.ring, layout.max_length
    first_ticket = next(_first_tickets) % 2**62
    desk = (0, 1 + layout.inputs, layout.slots - ring, ring - 1, 0, first_ticket)
    return Workspace(
        memory,
        new_bounds(x, layout.slots) if layout.bounded else _NO_BOUNDS,
        np.empty(length, STEP),
        np.empty(layout.max_depth + 2, _OPERAND),
        np.empty(length, np.int64),
        np.empty(layout.max_depth, np.int64),
        np.array([desk], _DESK)[0],
    )


@inline
def _begin(desk: Any, length: int) -> None:
    """A tree takes fewer tickets than it has nodes, so it overwrites nothing younger than this.

    A tree that would crowd the ring is computed without it.
    """
    slots = desk.mask + 1
    desk.lifetime = slots - length if 2 * length <= slots else 0


@inline
def _ready(desk: Any, node: Any) -> bool:
    return bool((node.length == 1) | (0 <= desk.issued - node.ticket < desk.lifetime))


@inline
def _operand(desk: Any, node: Any) -> Operand:
    """Where a ready node's output is."""
    leaf = node.length == 1
    slot = 1 + node.variable if leaf else desk.ring + (node.ticket & desk.mask)
    return slot, node.value if leaf else 1.0


@inline
def _add_step(work: Workspace, symbol: int, out: int, left: Operand, right: Operand) -> None:
    step = work.steps[work.desk.planned]
    work.desk.planned += 1
    step.symbol, step.out = symbol, out
    step.left, step.left_weight = left
    step.right, step.right_weight = right


@inline
def _plan_missing(work: Workspace, tree: Tree, at: int, keep: bool, scratch: int) -> Operand:
    desk, stack = work.desk, work.stack
    # List the nodes that are needed, parents first. A ready one is listed as ~index.
    listed, end = 0, at + tree[at].length
    while at < end:
        ready = _ready(desk, tree[at])
        work.agenda[listed] = ~at if ready else at
        listed, at = listed + 1, at + (tree[at].length if ready else 1)

    height = 0
    for position in range(listed - 1, -1, -1):
        at = work.agenda[position]
        if at < 0:
            result = _operand(desk, tree[~at])
        else:
            node, left = tree[at], stack[height - 1]
            height -= 2 if node.symbol < Symbol.SIN else 1
            right = stack[height]
            result = scratch + height, 1.0
            if keep and desk.lifetime > 0:
                desk.issued += 1
                node.ticket = desk.issued
                result = _operand(desk, node)
            operands = (left.slot, left.weight), (right.slot, right.weight)
            _add_step(work, node.symbol, result[0], operands[0], operands[1])
        stack[height].slot, stack[height].weight = result
        height += 1
    return stack[0].slot, stack[0].weight


@inline
def _plan(work: Workspace, tree: Tree, at: int, keep: bool, scratch: int) -> Operand:
    """Add the steps that a branch still needs, which may use the slots from `scratch` on."""
    if _ready(work.desk, tree[at]):
        return _operand(work.desk, tree[at])
    return _plan_missing(work, tree, at, keep, scratch)


@inline
def _run(work: Workspace) -> None:
    planned, work.desk.planned = work.desk.planned, 0
    if planned > 0:
        execute(work.steps[:planned], work.memory)
        if rejects_poles(work):
            bound(work.steps[:planned], work.bounds, work.desk.scratch)


@inline
def rejects_poles(work: Workspace) -> bool:
    return len(work.bounds) > 0


@inline
def may_have_pole(work: Workspace, output: Operand) -> bool:
    return rejects_poles(work) and math.isnan(work.bounds[output[0], 0])


@inline
def compute(work: Workspace, tree: Tree, at: int, keep: bool) -> Operand:
    """The output of a branch, valid until the next computation. `keep` caches its nodes."""
    _begin(work.desk, tree[at].length)
    result = _plan(work, tree, at, keep, work.desk.scratch)
    _run(work)
    return result


@inline
def remember(work: Workspace, tree: Tree, at: int) -> None:
    """Cache a branch that is about to be copied, so that the copies need no computing."""
    _begin(work.desk, tree[at].length)
    if work.desk.lifetime > 0:
        compute(work, tree, at, True)


@inline
def find_path(work: Workspace, tree: Tree, cut: int) -> int:
    """List the nodes above `cut` in `work.path`, from the root down, and return their number."""
    node, above = 0, 0
    while node != cut:
        work.path[above] = node
        node, above = child_towards(tree, node, cut), above + 1
    return above


@inline
def compute_replacement(
    work: Workspace, tree: Tree, cut: int, above: int, donor: Tree, at: int
) -> Operand:
    """The output of `tree` with the donor's branch at `cut`, after `above = find_path(...)`."""
    _begin(work.desk, tree[0].length)
    scratch = work.desk.scratch
    result = _plan(work, donor, at, False, scratch)
    child = cut
    for position in range(above - 1, -1, -1):
        parent = work.path[position]
        symbol, left, right = tree[parent].symbol, result, result
        if symbol < Symbol.SIN:
            first = child == parent + 1
            sibling = second_child(tree, parent) if first else parent + 1
            other = _plan(work, tree, sibling, True, scratch + 1)
            left, right = (result, other) if first else (other, result)
        _add_step(work, symbol, scratch, left, right)
        result, child = (scratch, 1.0), parent
    _run(work)
    return result


def predict(tree: Tree, x: Floats) -> Floats:
    """The tree's output for each row of `x`, which has one column per input."""
    x = np.asarray(x, np.float64)
    tree = tree[: tree[0].length]
    needed = int(tree["variable"].max()) + 1
    if x.ndim != 2 or x.shape[1] < needed:
        raise ValueError(f"the formula needs a table of at least {needed} columns, not {x.shape}")
    work = new_workspace(x, Layout(max(len(x), 1), x.shape[1], len(tree), int(tree[0].depth), 0))
    slot, weight = compute(work, tree, 0, False)
    with np.errstate(all="ignore"):
        return np.asarray(weight * work.memory[slot, : len(x)])
