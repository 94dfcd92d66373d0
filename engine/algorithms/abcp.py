"""Artificial bee colony programming, as in section III of Boudouaoui and Habbi.

Comments name the lines of the paper's pseudo-code. A food source is what it calls a function.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.algorithm import Algorithm, setting, shared_setting
from engine.compiler.arrays import Floats, Integers
from engine.compiler.jit import inline, kernel
from engine.evaluation.evaluator import Evaluator, begin_iteration, evaluate, evaluate_replacement
from engine.evaluation.workspace import remember
from engine.rng import below
from engine.trees.creation import grow, has_room, ramped_half_and_half
from engine.trees.tree import DEPTH_LIMIT, Tree, copy_branch, fingerprint, splice
from engine.trees.variation import pick_node

_RETRIES = 20  # Draws of a duplicate, or of a child that is too large, before giving way.


class Colony(NamedTuple):
    """The food sources, what is known of each, and the settings that the bees follow."""

    sources: Tree  # One tree per employed bee.
    errors: Floats
    failures: Integers
    probabilities: Floats
    fingerprints: Integers
    spare: Tree
    onlookers: int
    scout_limit: int
    inner_node_probability: float
    initial_depth: int


@kernel
def _forage(rng: Generator, evaluator: Evaluator, colony: Colony) -> None:
    """Repeat the bees' cycle until the evaluator ends the search (lines 3 and 10)."""
    employed = len(colony.sources)

    # Lines 1 and 2: generate the initial functions by ramped half-and-half, and evaluate them.
    _found_colony(rng, evaluator, colony)

    while True:
        # Line 9: count the cycle.
        begin_iteration(evaluator)

        # Line 4: each employed bee produces a new function by information sharing.
        for source in range(employed):
            _share_information(rng, evaluator, colony, source)

        # Line 5: calculate the probability values of the functions.
        _rate_sources(colony)

        # Line 6: each onlooker bee selects a function by its probability, and does the same.
        source = 0
        for _ in range(colony.onlookers):
            while rng.random() >= colony.probabilities[source]:
                source = _next(source, employed)
            _share_information(rng, evaluator, colony, source)
            source = _next(source, employed)

        # Line 7: a scout replaces an abandoned function. The evaluator memorises the best (line 8).
        _send_scout(rng, evaluator, colony)


@kernel
def _found_colony(rng: Generator, evaluator: Evaluator, colony: Colony) -> None:
    """Make and score the first sources. A duplicate is drawn again, and deeper in time."""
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
    if other >= source:
        other += 1
    tree = colony.sources[source]
    neighbour = colony.sources[other]
    colony.failures[source] += 1
    for _ in range(_RETRIES):
        branch = pick_node(rng, neighbour, colony.inner_node_probability)
        cut = pick_node(rng, tree, colony.inner_node_probability)
        if has_room(evaluator.grammar, tree, cut, neighbour[branch]):
            remember(evaluator.work, neighbour, branch)
            error = evaluate_replacement(evaluator, tree, cut, neighbour, branch)
            if error < colony.errors[source]:
                splice(colony.spare, tree, cut, neighbour, branch)
                copy_branch(tree, colony.spare, 0)
                colony.errors[source] = error
                colony.failures[source] = 0
            return


@inline
def _rate_sources(colony: Colony) -> None:
    """Give each source the probability 0.1 + 0.9 * fitness / best fitness."""
    best = 0.0
    for error in colony.errors:
        best = max(best, 1 / (1 + error))
    for source in range(len(colony.errors)):
        fitness = 1 / (1 + colony.errors[source])
        colony.probabilities[source] = 0.1 + 0.9 * fitness / best if best > 0 else 1.0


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
    colony.errors[stalest] = evaluate(evaluator, tree)
    colony.failures[stalest] = 0


@inline
def _next(source: int, employed: int) -> int:
    """The source after this one, in a circle. `%` would take longer than the draw beside it."""
    return source + 1 if source + 1 < employed else 0


@inline
def _count(values: Integers, wanted: int) -> int:
    count = 0
    for i in range(len(values)):
        count += values[i] == wanted
    return count


@dataclass(frozen=True, kw_only=True)
class Abcp(Algorithm):
    """Artificial bee colony programming (Boudouaoui and Habbi).

    The colony keeps a set of trees, its food sources. A bee puts a branch of another source into
    one of them, and keeps the child if it is better. In each cycle, employed bees try every source
    once, onlookers prefer the good ones, and a scout may replace one that has stopped improving.

    It also takes the settings of `Algorithm`, with defaults that suit the paper's problems.

    Parameters
    ----------
    colony_size : int
        The number of bees. Half are employed, with one source each, and the rest are onlookers.
        A cycle costs about this many evaluations.
    scout_limit : int
        How many trials in a row may fail to improve a source before a scout may replace it.
    inner_node_probability : float
        The chance that a tree is cut at a function, and not at a leaf.
    initial_depth : int
        The greatest depth at which a new source is drawn. In the first colony, a source that keeps
        coming out as a duplicate is drawn deeper. `max_depth` always holds.

    Examples
    --------
    >>> import engine
    >>> result = engine.run(engine.Abcp(colony_size=100), "abcp-f1", budget=7500, seed=0)
    >>> result.success
    True
    """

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
            probabilities=np.empty(employed),
            fingerprints=np.empty(employed, np.int64),
            spare=evaluator.grammar.blank(),
            onlookers=max(self.colony_size - employed, 1),
            scout_limit=self.scout_limit,
            inner_node_probability=float(self.inner_node_probability),
            initial_depth=min(self.initial_depth, self.max_depth),
        )

    def memory(self, rows: int) -> int:
        return self.tree_bytes(self.colony_size // 2)
