"""The tabu list (section 5.3), with the second and third aspiration criteria (5.4)."""

from typing import NamedTuple

import numpy as np

from engine.compiler.arrays import Floats, Integers, Records, record
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import aligned
from engine.evaluation.linear_algebra import dot
from engine.trees.tree import Tree, child_towards

ROUNDING = 1e-12  # Two values of R² that are closer than this count as equal.

# `path` is 0 in an entry that is unused, or that no longer protects anything.
_ENTRY = record(path="i8", similarity="f8")


class TabuList(NamedTuple):
    """The cut points of the latest moves, which may not be changed again yet."""

    entries: Records  # A ring: move number i is at i % tenure.
    listed: Integers  # One number: how many moves have been listed.
    originals: Floats  # The standardised output of the branch that each move replaced.
    semantic_aspiration: bool


def new_tabu_list(tenure: int, columns: int, semantic_aspiration: bool) -> TabuList:
    entries = np.zeros(tenure, _ENTRY)
    listed = np.zeros(1, np.int64)
    return TabuList(entries, listed, aligned(tenure, columns), semantic_aspiration)


@inline
def path_to(tree: Tree, cut: int) -> int:
    """The child numbers from the root to `cut`, as the bits after a leading 1: [1, 0] is 0b110."""
    node = 0
    path = 1
    while node != cut:
        child = child_towards(tree, node, cut)
        child_number = 0 if child == node + 1 else 1
        path = 2 * path + child_number
        node = child
    return path


@inline
def _leads_through(path: int, upper: int) -> bool:
    """Whether the path `upper` is the beginning of `path`."""
    while path > upper:
        path >>= 1
    return path == upper


@kernel
def forbid(tabu: TabuList, path: int, old: Floats, new: Floats) -> None:
    """List a move at `path`, given the standardised outputs of the old and the new branch."""
    if len(tabu.entries) == 0:
        return
    for entry in tabu.entries:
        if entry.path != path and _leads_through(entry.path, path):
            entry.path = 0  # Second criterion: a larger branch has undone that move.
    place = tabu.listed[0] % len(tabu.entries)
    tabu.listed[0] += 1
    correlation = dot(old, new)
    tabu.entries[place].path = path
    tabu.entries[place].similarity = correlation * correlation
    for i in range(len(old)):
        tabu.originals[place, i] = old[i]


@inline
def forbids(tabu: TabuList, path: int, new: Floats) -> bool:
    """Whether a listed move forbids a fragment with the standardised output `new` at `path`."""
    for place in range(len(tabu.entries)):
        if tabu.entries[place].path == path:
            if not tabu.semantic_aspiration:
                return True
            # Third criterion: allowed if R²(A, C) < R²(A, B), so that it leads further from A.
            correlation = dot(tabu.originals[place], new)
            if correlation * correlation >= tabu.entries[place].similarity - ROUNDING:
                return True
    return False


@inline
def is_listed(tabu: TabuList, path: int) -> bool:
    """Whether a move at `path` needs an aspiration criterion."""
    listed = False
    for entry in tabu.entries:
        listed |= entry.path == path
    return listed
