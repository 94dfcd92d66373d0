"""Random trees: grow, full, ramped half-and-half and PTC2."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.compiler.arrays import Floats, Integers
from engine.compiler.jit import inline, kernel
from engine.rng import below, normal
from engine.trees.symbols import Symbol, arity
from engine.trees.tree import NODE, Tree, level, measure, set_constant, set_function, set_node


class Grammar(NamedTuple):
    """What a run's trees are made of, and how large they may be.

    A search finds it as `evaluator.grammar`, and hands it to operators such as `engine.grow` and
    `engine.mutate`. It is made from the settings of `Algorithm` that have the same names.

    Attributes
    ----------
    functions : array of int
        The operators and functions, as values of `engine.Symbol`.
    constants : array of float
        The fixed numbers that may be leaves.
    inputs : int
        How many inputs the problem has.
    weighted_variables : bool
        Whether an input's leaf gets a random weight.
    max_length, max_depth : int
        The most nodes and the most levels that a tree may have.

    Examples
    --------
    >>> import numpy as np
    >>> import engine
    >>> grammar = engine.Algorithm(functions=("+",), weighted_variables=False).grammar(inputs=1)
    >>> tree = grammar.blank()
    >>> engine.full(np.random.default_rng(0), grammar, tree, 2)
    >>> engine.to_text(tree)
    'x0 + x0'
    """

    functions: Integers
    constants: Floats
    inputs: int
    weighted_variables: bool
    max_length: int
    max_depth: int

    def blank(self, *shape: int) -> Tree:
        """Unwritten room for one tree, or for an array of trees of the given shape."""
        return np.empty((*shape, self.max_length), NODE)


@inline
def room_at(grammar: Grammar, tree: Tree, cut: int) -> tuple[int, int]:
    """The greatest length and depth of a branch that may replace the one at `cut`."""
    depth = grammar.max_depth - level(tree, cut)
    length = grammar.max_length - tree[0].length + tree[cut].length
    return length, depth


@inline
def has_room(grammar: Grammar, tree: Tree, cut: int, branch: Any) -> bool:
    """Whether the branch under the node `branch` may replace the one at `cut`."""
    if tree[0].length - tree[cut].length + branch.length > grammar.max_length:
        return False
    deepest_level = tree[0].depth - tree[cut].depth  # Mostly this spares the walk to the cut.
    spare_levels = grammar.max_depth - branch.depth
    return bool(deepest_level <= spare_levels or level(tree, cut) <= spare_levels)


@kernel
def random_leaf(rng: Generator, grammar: Grammar, tree: Tree, at: int) -> None:
    """Write a leaf at `at`. Each input and each constant is equally likely."""
    choice = below(rng, grammar.inputs + len(grammar.constants))
    if choice >= grammar.inputs:
        set_constant(tree, at, grammar.constants[choice - grammar.inputs])
    else:
        weight = 1 + normal(rng) if grammar.weighted_variables else 1.0
        set_node(tree, at, Symbol.VARIABLE, choice, weight)


@inline
def random_function(rng: Generator, grammar: Grammar) -> int:
    return int(grammar.functions[below(rng, len(grammar.functions))])


@kernel
def _descend(rng: Generator, grammar: Grammar, out: Tree, depth: int, branching: float) -> None:
    """Write a random tree for `full` and `grow`, each node before its children.

    A node between the root and `depth` is a function with probability `branching`.
    """
    depth = min(depth, grammar.max_depth)
    at = 0
    promised = 1  # The tree's length if all open places become leaves.
    here = 1  # The depth of the node at `at`.
    waiting = 0  # Bit d is set while a second child at depth d is still to be written.
    while at < promised:
        symbol = random_function(rng, grammar)
        wanted = here < depth and (at == 0 or rng.random() < branching)
        if wanted and promised + arity(symbol) <= min(grammar.max_length, len(out)):
            set_function(out, at, symbol)
            promised += arity(symbol)
            here += 1
            waiting |= (arity(symbol) - 1) << here
        else:
            random_leaf(rng, grammar, out, at)
            while here > 0 and not (waiting >> here) & 1:
                here -= 1
            waiting &= ~(1 << here)
        at += 1
    measure(out, at)


@inline
def full(rng: Generator, grammar: Grammar, out: Tree, depth: int) -> None:
    """A tree with all its leaves at `depth`, as far as `max_length` allows."""
    _descend(rng, grammar, out, depth, 1.0)


@inline
def grow(rng: Generator, grammar: Grammar, out: Tree, depth: int) -> None:
    """Koza's grow: a function at the root, then any symbol equally likely, down to `depth`."""
    functions = len(grammar.functions)
    terminals = grammar.inputs + len(grammar.constants)
    _descend(rng, grammar, out, depth, functions / (functions + terminals))


@inline
def ramped_half_and_half(
    rng: Generator, grammar: Grammar, out: Tree, member: int, depth: int, deeper: int
) -> None:
    """Tree number `member` of a population that is half full, half grown, at depths 2 to `depth`.

    `deeper` adds to this member's depth, up to `depth`.
    """
    own_depth = min(2 + member // 2 % max(depth - 1, 1) + deeper, depth)
    if member % 2 == 0:
        full(rng, grammar, out, own_depth)
    else:
        grow(rng, grammar, out, own_depth)


@kernel
def ptc2(rng: Generator, grammar: Grammar, out: Tree, max_length: int, max_depth: int) -> None:
    """Luke's PTC2: draw a length uniformly, then expand random open places until it is reached."""
    wanted = 1 + below(rng, min(max_length, len(out)))
    max_depth = min(max_depth, grammar.max_depth)
    smallest_step = 2
    for symbol in grammar.functions:
        smallest_step = min(smallest_step, arity(symbol))

    # While the tree grows, an open place is a constant, and `depth` counts from the root.
    set_constant(out, 0, 0.0)
    length = 1
    expandable = int(max_depth > 1)  # Open places that have room for children.
    while expandable > 0 and length + smallest_step <= wanted:
        at = below(rng, length)
        symbol = random_function(rng, grammar)
        children = arity(symbol)
        depth = out[at].depth + 1
        if out[at].symbol != Symbol.CONSTANT or depth > max_depth or length + children > wanted:
            continue
        for i in range(length - 1, at, -1):
            out[i + children].symbol = out[i].symbol
            out[i + children].depth = out[i].depth
        out[at].symbol = symbol
        for i in range(at + 1, at + 1 + children):
            out[i].symbol = Symbol.CONSTANT
            out[i].depth = depth
        length += children
        expandable -= 1
        if depth < max_depth:
            expandable += children

    for at in range(length):
        if out[at].symbol == Symbol.CONSTANT:
            random_leaf(rng, grammar, out, at)
        else:
            set_function(out, at, out[at].symbol)
    measure(out, length)
