"""Turns trees into interpreter steps, and caches the outputs of their nodes.

The cache is a ring of slots. A node whose output is stored holds a numbered ticket, and copies of
the node share it; the ticket expires before the ring comes round. So nothing is ever freed, an
expired output is simply computed again, and the ring can shrink, down to nothing, on large data.
A small ring takes only outputs that were costly to compute, so that cheap ones push none out.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.arrays import Floats, Integers, Records, new_record, record
from engine.compiler.jit import inline
from engine.compiler.simd import aligned, padded
from engine.evaluation.interpreter import STEP, execute
from engine.evaluation.intervals import bound, new_bounds
from engine.functions.table import TABLE
from engine.trees.symbols import is_binary
from engine.trees.tree import Tree, child_towards, second_child

CACHE_BYTES = 2**29
_MOST_SLOTS = 2**14
_FEW_SLOTS = 2**10  # Too few for all the nodes of a population.
_LEAST_EFFORT = 6  # About what it takes to write an output to memory.
_EFFORTS = np.array([0, 0, *(function.effort for function in TABLE.values())])  # By symbol.
_NO_BOUNDS = np.empty((0, 0))

Operand = tuple[int, float]  # weight * outputs[slot]
_OPERAND = record(slot="i8", weight="f8", effort="i8")  # The effort of computing it again.
_CACHE_STATE = record(
    planned="i8",  # How many steps wait to be run.
    scratch="i8",  # The first scratch slot.
    ring="i8",  # The ring's first slot.
    mask="i8",  # The ring's size, a power of two, less one.
    lifetime="i8",  # How many of the latest tickets are honoured.
    issued="i8",  # The latest ticket.
    least_effort="i8",  # An output that takes less to compute is not cached.
)

# Each workspace numbers its tickets far from the others', so that it never honours theirs.
_first_tickets = itertools.count(2**20, 2**36)


class Workspace(NamedTuple):
    """The arrays in which one run's trees are computed."""

    outputs: Floats  # Slots: ones, the inputs, scratch, the ring. Padding repeats the first row.
    bounds: Floats  # Of each slot; empty unless poles are looked for.
    steps: Records
    stack: Records  # Operands that wait for their parent's step.
    agenda: Integers  # The nodes that a plan needs.
    path: Integers  # The nodes above a cut point.
    cache_state: Any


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
        """How many outputs are cached: the greatest power of two that fits, or none."""
        affordable = min(self.cache_bytes // (8 * padded(self.rows)), _MOST_SLOTS)
        return 2 ** (affordable.bit_length() - 1) if affordable else 0

    @property
    def slots(self) -> int:
        return 1 + self.inputs + self.max_depth + 2 + self.ring

    @property
    def floats(self) -> int:
        return self.slots * padded(self.rows) + 8


def new_workspace(x: Floats, layout: Layout, buffer: Floats | None = None) -> Workspace:
    slots = layout.slots
    ring = layout.ring
    outputs = aligned(slots, padded(layout.rows), buffer)
    outputs[0] = 1
    outputs[1 : 1 + layout.inputs, : layout.rows] = x.T
    outputs[1 : 1 + layout.inputs, layout.rows :] = x[:1].T
    cache_state = new_record(
        _CACHE_STATE,
        scratch=1 + layout.inputs,
        ring=slots - ring,
        mask=ring - 1,
        least_effort=_LEAST_EFFORT if ring <= _FEW_SLOTS else 0,
        issued=next(_first_tickets) % 2**62,
    )
    return Workspace(
        outputs=outputs,
        bounds=new_bounds(x, slots) if layout.bounded else _NO_BOUNDS,
        steps=np.empty(layout.max_length, STEP),
        stack=np.empty(layout.max_depth + 2, _OPERAND),
        agenda=np.empty(layout.max_length, np.int64),
        path=np.empty(layout.max_depth, np.int64),
        cache_state=cache_state,
    )


@inline
def _begin(cache_state: Any, length: int) -> None:
    """Set the tickets' lifetime for computing a tree of this length.

    A tree takes fewer tickets than it has nodes, so it overwrites no output within that lifetime.
    A tree that would crowd the ring is computed without it.
    """
    slots = cache_state.mask + 1
    cache_state.lifetime = slots - length if 2 * length <= slots else 0


@inline
def _ready(cache_state: Any, node: Any) -> bool:
    """Whether a node needs no step: it is a leaf, or its output is still cached."""
    age = cache_state.issued - node.ticket
    return bool((node.length == 1) | (0 <= age < cache_state.lifetime))


@inline
def _operand(cache_state: Any, node: Any) -> Operand:
    """Where a ready node's output is."""
    leaf = node.length == 1
    slot = 1 + node.variable if leaf else cache_state.ring + (node.ticket & cache_state.mask)
    weight = node.value if leaf else 1.0
    return slot, weight


@inline
def _add_step(work: Workspace, symbol: int, out: int, left: Operand, right: Operand) -> None:
    step = work.steps[work.cache_state.planned]
    work.cache_state.planned += 1
    step.symbol = symbol
    step.out = out
    step.left, step.left_weight = left
    step.right, step.right_weight = right


@inline
def _plan_missing(work: Workspace, tree: Tree, at: int, keep: bool, scratch: int) -> Operand:
    """Add a step for each node of a branch that is not ready, children first."""
    cache_state = work.cache_state
    stack = work.stack

    # List the nodes that are needed, parents first. A ready one is listed as ~index.
    listed = 0
    end = at + tree[at].length
    while at < end:
        ready = _ready(cache_state, tree[at])
        work.agenda[listed] = ~at if ready else at
        listed += 1
        at += tree[at].length if ready else 1

    height = 0
    for position in range(listed - 1, -1, -1):
        at = work.agenda[position]
        effort = 0
        if at < 0:
            result = _operand(cache_state, tree[~at])
        else:
            node = tree[at]
            left = stack[height - 1]
            height -= 2 if is_binary(node.symbol) else 1
            right = stack[height]
            result = scratch + height, 1.0
            effort = _EFFORTS[node.symbol] + left.effort + is_binary(node.symbol) * right.effort
            if keep and cache_state.lifetime > 0 and effort >= cache_state.least_effort:
                effort = 0
                cache_state.issued += 1
                node.ticket = cache_state.issued
                result = _operand(cache_state, node)
            first = left.slot, left.weight
            second = right.slot, right.weight
            _add_step(work, node.symbol, result[0], first, second)
        stack[height].slot, stack[height].weight = result
        stack[height].effort = effort
        height += 1
    return stack[0].slot, stack[0].weight


@inline
def _plan(work: Workspace, tree: Tree, at: int, keep: bool, scratch: int) -> Operand:
    """Add the steps that a branch still needs, which may use the slots from `scratch` on."""
    if _ready(work.cache_state, tree[at]):
        return _operand(work.cache_state, tree[at])
    return _plan_missing(work, tree, at, keep, scratch)


@inline
def _run(work: Workspace) -> None:
    """Carry out the planned steps."""
    planned = work.cache_state.planned
    work.cache_state.planned = 0
    if planned > 0:
        passing = work.cache_state.scratch + 1, work.cache_state.ring
        execute(work.steps[:planned], work.outputs, passing)
        if rejects_poles(work):
            bound(work.steps[:planned], work.bounds, work.cache_state.scratch)


@inline
def rejects_poles(work: Workspace) -> bool:
    return len(work.bounds) > 0


@inline
def may_have_pole(work: Workspace, output: Operand) -> bool:
    return rejects_poles(work) and math.isnan(work.bounds[output[0], 0])


@inline
def compute(work: Workspace, tree: Tree, at: int, keep: bool) -> Operand:
    """The output of a branch, valid until the next computation. `keep` caches its nodes."""
    _begin(work.cache_state, tree[at].length)
    result = _plan(work, tree, at, keep, work.cache_state.scratch)
    _run(work)
    return result


@inline
def remember(work: Workspace, tree: Tree, at: int) -> None:
    """Cache a branch that is about to be copied, so that the copies need no computing."""
    cache_state = work.cache_state
    issued = cache_state.issued
    _begin(cache_state, tree[at].length)
    _plan(work, tree, at, True, cache_state.scratch)
    if cache_state.issued == issued:  # Nothing would be kept.
        cache_state.planned = 0
    _run(work)


@inline
def find_path(work: Workspace, tree: Tree, cut: int) -> int:
    """List the nodes above `cut` in `work.path`, from the root down, and return their number."""
    node = 0
    above = 0
    while node != cut:
        work.path[above] = node
        node = child_towards(tree, node, cut)
        above += 1
    return above


@inline
def compute_replacement(
    work: Workspace, tree: Tree, cut: int, above: int, donor: Tree, at: int
) -> Operand:
    """The output of `tree` with the donor's branch at `cut`, after `above = find_path(...)`."""
    _begin(work.cache_state, tree[0].length)
    scratch = work.cache_state.scratch
    result = _plan(work, donor, at, False, scratch)
    child = cut
    for position in range(above - 1, -1, -1):
        parent = work.path[position]
        symbol = tree[parent].symbol
        left = right = result
        if is_binary(symbol):
            first = child == parent + 1
            sibling = second_child(tree, parent) if first else parent + 1
            other = _plan(work, tree, sibling, True, scratch + 1)
            left, right = (result, other) if first else (other, result)
        _add_step(work, symbol, scratch, left, right)
        result = scratch, 1.0
        child = parent
    _run(work)
    return result


def predict(tree: Tree, x: Floats) -> Floats:
    """The tree's output for each row of `x`, which has one column per input."""
    x = np.asarray(x, np.float64)
    tree = tree[: tree["length"][0]]
    needed = int(tree["variable"].max()) + 1
    if x.ndim != 2 or x.shape[1] < needed:
        raise ValueError(f"the formula needs a table of at least {needed} columns, not {x.shape}")
    layout = Layout(max(len(x), 1), x.shape[1], len(tree), int(tree["depth"][0]), cache_bytes=0)
    work = new_workspace(x, layout)
    slot, weight = compute(work, tree, 0, False)
    with np.errstate(all="ignore"):
        return np.asarray(weight * work.outputs[slot, : len(x)])
