"""Artificial bee colony programming, as in section III of Boudouaoui and Habbi.

Numbers in comments are the lines of the paper's pseudo-code.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithm import Algorithm, setting, shared_setting
from engine.chance import below
from engine.creation import Integers, grow, ramped_half_and_half, room_at
from engine.evaluator import Evaluator, begin_iteration, evaluate, evaluate_replacement
from engine.jit import inline, kernel
from engine.lanes import Floats
from engine.tree import DEPTH_LIMIT, Tree, copy_branch, fingerprint, splice
from engine.variation import pick_node
from engine.workspace import remember

_RETRIES = 20  # Draws of a duplicate, or of a child that is too large, before giving way.


class Colony(NamedTuple):
    sources: Tree  # One tree per employed bee.
    errors: Floats
    failures: Integers
    chances: Floats
    fingerprints: Integers
    spare: Tree
    onlookers: int
    scout_limit: int
    inner_node_probability: float
    initial_depth: int


@kernel
def _forage(rng: Generator, evaluator: Evaluator, colony: Colony) -> None:
    employed = len(colony.sources)
    _found_colony(rng, evaluator, colony)  # 1, 2
    while True:  # 3, 10: the evaluator ends the loop when the budget is spent.
        begin_iteration(evaluator)  # 9
        for source in range(employed):  # 4
            _share_information(rng, evaluator, colony, source)
        _rate_sources(colony)  # 5
        source = 0
        for _ in range(colony.onlookers):  # 6
            while rng.random() >= colony.chances[source]:
                source = (source + 1) % employed
            _share_information(rng, evaluator, colony, source)
            source = (source + 1) % employed
        _send_scout(rng, evaluator, colony)  # 7; the evaluator does 8.


@kernel
def _found_colony(rng: Generator, evaluator: Evaluator, colony: Colony) -> None:
    depth = colony.initial_depth
    for source in range(len(colony.sources)):
        tree = colony.sources[source]
        for duplicates in range(_RETRIES * depth):
            deeper = duplicates // _RETRIES
            ramped_half_and_half(rng, evaluator.grammar, tree, source, depth, deeper)
            colony.fingerprints[source] = fingerprint(tree)
            if _count(colony.fingerprints[:source], colony.fingerprints[source]) == 0:
                break
        colony.errors[source] = evaluate(evaluator, tree)


@inline
def _share_information(rng: Generator, evaluator: Evaluator, colony: Colony, source: int) -> None:
    """Put a neighbour's branch into a source's tree, and keep the child if it is better."""
    other = below(rng, len(colony.sources) - 1)
    tree, neighbour = colony.sources[source], colony.sources[other + (other >= source)]
    colony.failures[source] += 1
    for _ in range(_RETRIES):
        branch = pick_node(rng, neighbour, colony.inner_node_probability)
        cut = pick_node(rng, tree, colony.inner_node_probability)
        length, depth = room_at(evaluator.grammar, tree, cut)
        if neighbour[branch].length <= length and neighbour[branch].depth <= depth:
            remember(evaluator.work, neighbour, branch)
            error = evaluate_replacement(evaluator, tree, cut, neighbour, branch)
            if error < colony.errors[source]:
                splice(colony.spare, tree, cut, neighbour, branch)
                copy_branch(tree, colony.spare, 0)
                colony.errors[source], colony.failures[source] = error, 0
            return


@inline
def _rate_sources(colony: Colony) -> None:
    best = 0.0
    for error in colony.errors:
        best = max(best, 1 / (1 + error))
    for source in range(len(colony.errors)):
        fitness = 1 / (1 + colony.errors[source])
        colony.chances[source] = 0.1 + 0.9 * fitness / best if best > 0 else 1.0


@kernel
def _send_scout(rng: Generator, evaluator: Evaluator, colony: Colony) -> None:
    """Regrow the source that has failed most often, if that is more than `scout_limit` times."""
    stalest = 0
    for source in range(len(colony.sources)):
        if colony.failures[source] > colony.failures[stalest]:
            stalest = source
    if colony.failures[stalest] <= colony.scout_limit:
        return
    for source in range(len(colony.sources)):
        colony.fingerprints[source] = fingerprint(colony.sources[source])
    tree = colony.sources[stalest]
    for _ in range(_RETRIES):
        grow(rng, evaluator.grammar, tree, colony.initial_depth)
        if _count(colony.fingerprints, fingerprint(tree)) == 0:
            break
    colony.errors[stalest], colony.failures[stalest] = evaluate(evaluator, tree), 0


@inline
def _count(values: Integers, wanted: int) -> int:
    count = 0
    for i in range(len(values)):
        count += values[i] == wanted
    return count


@dataclass(frozen=True, kw_only=True)
class Abcp(Algorithm):
    """Artificial bee colony programming (Boudouaoui and Habbi)."""

    functions: tuple[str, ...] = shared_setting("functions", ("+", "-", "*", "/", "sin"))
    constants: tuple[float, ...] = shared_setting("constants", (1.0,))
    weighted_variables: bool = shared_setting("weighted_variables", False)
    fitness: str = shared_setting("fitness", "abs_error")
    max_length: int = shared_setting("max_length", 500)
    max_depth: int = shared_setting("max_depth", 15)
    colony_size: int = setting(250, "bees; half are employed, one per food source", low=2)
    scout_limit: int = setting(500, "failed trials after which a source is abandoned", low=0)
    inner_node_probability: float = setting(0.9, "chance of cutting at a function", low=0, high=1)
    initial_depth: int = setting(6, "greatest depth of a new source", low=1, high=DEPTH_LIMIT)

    def search(self, rng: Generator, evaluator: Evaluator) -> None:
        _forage(rng, evaluator, self.colony(evaluator))

    def colony(self, evaluator: Evaluator) -> Colony:
        employed = max(self.colony_size // 2, 2)
        return Colony(
            sources=evaluator.grammar.blank(employed),
            errors=np.empty(employed),
            failures=np.zeros(employed, np.int64),
            chances=np.empty(employed),
            fingerprints=np.empty(employed, np.int64),
            spare=evaluator.grammar.blank(),
            onlookers=max(self.colony_size - employed, 1),
            scout_limit=self.scout_limit,
            inner_node_probability=float(self.inner_node_probability),
            initial_depth=min(self.initial_depth, self.max_depth),
        )

    def memory(self, rows: int) -> int:
        return self.tree_bytes(self.colony_size // 2)
