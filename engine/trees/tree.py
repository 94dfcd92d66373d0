"""A tree is one flat array of nodes, each before its children.

Every node knows the length and depth of its branch, so the branch at `i` is the slice
`tree[i : i + tree[i].length]`, and the array may be longer than the tree in it.
"""

import numpy as np

from engine.compiler.arrays import Records, record
from engine.compiler.jit import inline, kernel
from engine.trees.symbols import Symbol, arity

# A leaf is `value` times input number `variable`; a constant has variable -1.
# An inner node's `ticket` says where its output is cached, and is 0 where it is not.
NODE = record(symbol="i1", depth="i1", length="i2", variable="i4", value="f8", ticket="i8")
Tree = Records

LENGTH_LIMIT = 10_000
DEPTH_LIMIT = 60  # A path from the root has to fit in the bits of one integer.


@inline
def set_node(tree: Tree, at: int, symbol: int, variable: int, value: float) -> None:
    """Write a node. Its size is that of a leaf until `refresh` or `measure` is called."""
    node = tree[at]
    node.symbol = symbol
    node.variable = variable
    node.value = value
    node.length = 1
    node.depth = 1
    node.ticket = 0


@inline
def set_function(tree: Tree, at: int, symbol: int) -> None:
    set_node(tree, at, symbol, -1, 0.0)


@inline
def set_constant(tree: Tree, at: int, value: float) -> None:
    set_node(tree, at, Symbol.CONSTANT, -1, value)


@inline
def second_child(tree: Tree, at: int) -> int:
    return int(at + 1 + tree[at + 1].length)


@inline
def child_towards(tree: Tree, at: int, target: int) -> int:
    """The child of `at` whose branch holds `target`."""
    second = second_child(tree, at)
    return second if target >= second else at + 1


@inline
def check_position(tree: Tree, at: int) -> None:
    """Refuse a position outside the tree, since kernels do not check their indices."""
    if not 0 <= at < tree[0].length <= len(tree):
        raise IndexError("there is no node at that position of the tree")


@inline
def level(tree: Tree, at: int) -> int:
    """How many nodes lie above `at`."""
    check_position(tree, at)
    node = 0
    above = 0
    while node != at:
        node = child_towards(tree, node, at)
        above += 1
    return above


@inline
def refresh(tree: Tree, at: int) -> None:
    """Size a node up from its children, and drop its cached output."""
    length = 1
    depth = 0
    for _ in range(arity(tree[at].symbol)):
        child = tree[at + length]
        length += child.length
        depth = max(depth, child.depth)
    node = tree[at]
    node.length = length
    node.depth = depth + 1
    node.ticket = 0


@kernel
def measure(tree: Tree, length: int) -> None:
    """Refresh the first `length` nodes. Call it after writing or editing nodes by hand."""
    for at in range(length - 1, -1, -1):
        refresh(tree, at)


@inline
def forget_outputs(tree: Tree, at: int) -> None:
    """Drop what is cached of a branch."""
    check_position(tree, at)
    for node in tree[at : at + tree[at].length]:
        node.ticket = 0


@inline
def refresh_above(tree: Tree, changed: int) -> None:
    """Refresh the nodes that lead to `changed`, which still have their old lengths."""
    for at in range(changed - 1, -1, -1):
        if at + tree[at].length > changed:
            refresh(tree, at)


@inline
def copy_nodes(out: Tree, to: int, tree: Tree, start: int, stop: int) -> int:
    """Copy `tree[start:stop]` to `out[to:]`, and return where the copy ends."""
    source = tree[start:stop]
    target = out[to:]
    if len(source) > len(target):
        raise ValueError("the tree does not fit in its array: make that with grammar.blank()")
    for i in range(len(source)):
        target[i] = source[i]
    return to + len(source)


@inline
def copy_branch(out: Tree, tree: Tree, at: int) -> None:
    """Write to `out` the branch at `at`, as a tree of its own."""
    check_position(tree, at)
    copy_nodes(out, 0, tree, at, at + tree[at].length)


@kernel
def splice(out: Tree, tree: Tree, cut: int, donor: Tree, at: int) -> None:
    """Write to `out` the `tree` whose branch at `cut` is replaced by the `donor`'s at `at`."""
    check_position(tree, cut)
    check_position(donor, at)
    end = copy_nodes(out, 0, tree, 0, cut)
    end = copy_nodes(out, end, donor, at, at + donor[at].length)
    copy_nodes(out, end, tree, cut + tree[cut].length, tree[0].length)
    refresh_above(out, cut)


# The nodes and the levels that `scale` adds.
SCALING_LENGTH = 4
SCALING_DEPTH = 2


@inline
def scale(out: Tree, tree: Tree, at: int, slope: float, offset: float) -> None:
    """Write to `out` the tree `slope * branch + offset`."""
    set_function(out, 0, Symbol.ADD)
    set_function(out, 1, Symbol.MUL)
    set_constant(out, 2, slope)
    end = copy_nodes(out, 3, tree, at, at + tree[at].length)
    set_constant(out, end, offset)
    out[1].length = end - 1
    out[1].depth = tree[at].depth + 1
    out[0].length = end + 1
    out[0].depth = tree[at].depth + 2


def scaled(tree: Tree, slope: float, offset: float) -> Tree:
    out = np.empty(tree["length"][0] + SCALING_LENGTH, NODE)
    scale(out, tree, 0, slope, offset)
    return out


@kernel
def fingerprint(tree: Tree) -> int:
    """A 64-bit hash that equal trees share."""
    result = np.uint64(0)
    for node in tree[: tree[0].length]:
        kind = np.uint64(node.symbol + 128 * (node.variable + 1))
        for part in (kind, np.float64(node.value).view(np.uint64)):
            result = (result ^ part) * np.uint64(0x9E3779B97F4A7C15)
            result ^= result >> np.uint64(29)
    return int(result >> np.uint64(1))
