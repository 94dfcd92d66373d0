"""Choosing and changing parts of trees."""

from numpy.random import Generator

from engine.compiler.jit import inline, kernel
from engine.rng import below, normal
from engine.trees.creation import Grammar, ptc2, random_function, random_leaf, room_at
from engine.trees.symbols import Symbol, arity
from engine.trees.tree import (
    DEPTH_LIMIT,
    LENGTH_LIMIT,
    Tree,
    copy_branch,
    measure,
    refresh,
    refresh_above,
    splice,
)


@inline
def _eligible(tree: Tree, at: int, inner: bool, room: tuple[int, int]) -> bool:
    """Whether a branch is of the wanted kind and fits. With `&`, the CPU has nothing to guess."""
    node = tree[at]
    return bool(((node.length > 1) == inner) & (node.length <= room[0]) & (node.depth <= room[1]))


@inline
def pick_branch(rng: Generator, tree: Tree, inner_probability: float, room: tuple[int, int]) -> int:
    """Draw a branch within `room` (length, depth): inner with that probability, else a leaf."""
    length = tree[0].length
    inner = rng.random() < inner_probability
    for _ in range(8):  # Guessing usually hits, and is as uniform as the count below.
        at = below(rng, length)
        if _eligible(tree, at, inner, room):
            return at
    while True:
        count = 0
        for at in range(length):
            count += _eligible(tree, at, inner, room)
        skip = below(rng, count)
        for at in range(length):
            skip -= _eligible(tree, at, inner, room)
            if skip < 0:
                return at
        if not inner:
            raise ValueError("there is no room for any branch")
        inner = False


@inline
def pick_node(rng: Generator, tree: Tree, inner_probability: float) -> int:
    """Draw a function node with the given probability, if the tree has one, or else a leaf."""
    return pick_branch(rng, tree, inner_probability, (LENGTH_LIMIT, DEPTH_LIMIT))


@kernel
def change_symbol(rng: Generator, grammar: Grammar, tree: Tree) -> None:
    """Draw one node anew, among the symbols of its arity."""
    at = below(rng, tree[0].length)
    children = arity(tree[at].symbol)
    if children == 0:
        random_leaf(rng, grammar, tree, at)
    else:
        for _ in range(100):  # Bounded, since the tree may hold a function from another grammar.
            symbol = random_function(rng, grammar)
            if arity(symbol) == children:
                tree[at].symbol = symbol
                break
        refresh(tree, at)
    refresh_above(tree, at)


@kernel
def shake_one(rng: Generator, tree: Tree) -> None:
    """Add N(0, 1) to the weight of one variable, if the tree has any."""
    variables = 0
    for node in tree[: tree[0].length]:
        variables += node.symbol == Symbol.VARIABLE
    skip = below(rng, variables)
    for at in range(tree[0].length):
        skip -= tree[at].symbol == Symbol.VARIABLE
        if skip < 0:
            tree[at].value += normal(rng)
            refresh_above(tree, at)
            return


@kernel
def shake_all(rng: Generator, tree: Tree) -> None:
    """Add a tenth of N(0, 1) to the weight of every variable."""
    for node in tree[: tree[0].length]:
        if node.symbol == Symbol.VARIABLE:
            node.value += 0.1 * normal(rng)
    measure(tree, tree[0].length)


@kernel
def replace_branch(rng: Generator, grammar: Grammar, tree: Tree, spare: Tree) -> None:
    """Replace a random branch by a new one from PTC2. `spare` is room for two trees."""
    cut = below(rng, tree[0].length)
    length, depth = room_at(grammar, tree, cut)
    ptc2(rng, grammar, spare[0], length, depth)
    splice(spare[1], tree, cut, spare[0], 0)
    copy_branch(tree, spare[1], 0)


@kernel
def mutate(rng: Generator, grammar: Grammar, tree: Tree, spare: Tree) -> None:
    """Apply one of the four mutations in place; of the first two only, if there are no weights."""
    if len(spare) < 2:
        raise ValueError("spare has to be room for two trees: grammar.blank(2)")
    choice = below(rng, 4 if grammar.weighted_variables else 2)
    if choice == 0:
        change_symbol(rng, grammar, tree)
    elif choice == 1:
        replace_branch(rng, grammar, tree, spare)
    elif choice == 2:
        shake_one(rng, tree)
    else:
        shake_all(rng, tree)
