"""The state of one tabu search."""

from typing import NamedTuple

from engine.algorithms.tabu.neighbourhood import Neighbourhood
from engine.algorithms.tabu.pool import Pool
from engine.algorithms.tabu.tabu_list import TabuList
from engine.trees.tree import Tree


class Walk(NamedTuple):
    """All that the search carries from one solution to the next."""

    tree: Tree  # The current solution.
    branch: Tree  # Room for the branch that a move inserts.
    spare: Tree  # Room for the next solution.
    pool: Pool
    neighbourhood: Neighbourhood
    tabu_list: TabuList
    fragment_length: int  # The limits of the first pool's fragments.
    fragment_depth: int
