"""What the searches with a population record of it, when a run asks for diagnostics."""

import numpy as np

from engine.compiler.arrays import Floats
from engine.compiler.jit import inline, kernel
from engine.evaluation.evaluator import Evaluator, diagnose
from engine.trees.tree import Tree


def room_for_diversity(evaluator: Evaluator, members: int) -> Floats:
    """A hash table of errors, whose size is a power of two. It is at most half full."""
    return np.empty(2 << members.bit_length() if evaluator.tally["diagnostics"] else 0)


@kernel
def record_population(evaluator: Evaluator, trees: Tree, errors: Floats, table: Floats) -> None:
    """Diversity is the share of distinct errors: Burke, Gustafson and Kendall's phenotypes."""
    nodes = 0
    for member in range(len(trees)):
        nodes += trees[member, 0].length
    diagnose(evaluator, "tree_size", nodes / len(trees))
    diagnose(evaluator, "diversity", _distinct(errors, table) / len(errors))


@inline
def _distinct(errors: Floats, table: Floats) -> int:
    for place in range(len(table)):
        table[place] = -1.0
    count = 0
    for error in errors:
        mixed = np.float64(error).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        place = int(mixed >> np.uint64(40)) & (len(table) - 1)
        while table[place] != -1 and table[place] != error:
            place = (place + 1) & (len(table) - 1)
        count += table[place] != error
        table[place] = error
    return count
