"""The state of one tabu search."""

from typing import Any, NamedTuple

from engine.algorithms.tabu.neighbourhood import Neighbourhood
from engine.algorithms.tabu.pool import Pool
from engine.algorithms.tabu.tabu_list import TabuList
from engine.compiler.arrays import record
from engine.compiler.jit import inline
from engine.compiler.steps import Own, check_index
from engine.trees.tree import Tree

STATE = record(
    error="f8",  # Of the current solution.
    best_error="f8",  # Of the run, as the iteration began.
)


class Walk(NamedTuple):
    """All that the search carries from one solution to the next."""

    tree: Tree  # The current solution.
    branch: Tree  # Room for the branch that a move inserts.
    spare: Tree  # Room for the next solution.
    state: Any
    pool: Pool
    neighbourhood: Neighbourhood
    tabu_list: TabuList
    fragment_length: int  # The limits of the first pool's fragments.
    fragment_depth: int


@inline
def check_move(own: Own, walk: Walk, move: Any) -> None:
    check_index(own, move.cut, walk.tree[0].length)
    check_index(own, move.fragment, len(walk.pool.trees))
