"""Artificial bee colony programming, as in section III of Boudouaoui and Habbi.

Comments name the lines of the paper's pseudo-code. A food source is what it calls a function.
Each step is public, and a part of the user's can replace it.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.algorithm import setting, shared_setting
from engine.algorithms.diagnostics import record_population, room_for_diversity
from engine.algorithms.modular import Modular
from engine.compiler import arrays
from engine.compiler.arrays import Floats, Integers, new_record
from engine.compiler.jit import inline, kernel
from engine.compiler.steps import Own, check_index, inline_step, step
from engine.evaluation.evaluator import (
    Evaluator,
    begin_iteration,
    diagnose,
    evaluate,
    evaluate_replacement,
    is_moving,
)
from engine.evaluation.workspace import remember
from engine.rng import below
from engine.trees.creation import grow, has_room, ramped_half_and_half
from engine.trees.tree import DEPTH_LIMIT, Tree, copy_branch, fingerprint, splice
from engine.trees.variation import pick_node

_RETRIES = 20  # Draws of a duplicate, or of a child that is too large, before giving way.
_MOST_PASSED = 10**8  # Sources that an onlooker passes over, before it is taken for lost.
_STATE = arrays.record(
    is_onlooker="?",  # Whether the bee at work is one, and not an employed bee.
    next_source="i8",  # Where the onlookers' pass over the sources stands.
    trials="i8",
    accepted="i8",
    scouts="i8",
)


class Colony(NamedTuple):
    """The food sources, what is known of each, and the settings that the bees follow."""

    sources: Tree  # One tree per employed bee.
    errors: Floats
    failures: Integers
    probabilities: Floats
    fingerprints: Integers
    spare: Tree
    state: Any
    onlookers: int
    scout_limit: int
    inner_node_probability: float
    initial_depth: int


@kernel
def _forage(own: Own, rng: Generator, evaluator: Evaluator, colony: Colony, table: Floats) -> None:
    """Repeat the bees' cycle until the evaluator ends the search (lines 3 and 10)."""
    # Lines 1 and 2: generate the initial functions by ramped half-and-half, and evaluate them.
    _found_colony(rng, evaluator, colony)

    while is_moving(evaluator):
        if evaluator.tally.diagnostics:
            _record_colony(evaluator, colony, table)

        # Line 9: count the cycle.
        begin_iteration(evaluator)

        # Line 4: each employed bee produces a new function by information sharing.
        colony.state.is_onlooker = False
        for source in range(len(colony.sources)):
            _visit(own, rng, evaluator, colony, source)

        # Line 5: calculate the probability values of the functions.
        rate_sources(own, rng, evaluator, colony)

        # Line 6: each onlooker bee selects a function by its probability, and does the same.
        colony.state.is_onlooker = True
        colony.state.next_source = 0
        for _ in range(colony.onlookers):
            _visit(own, rng, evaluator, colony, pick_source(own, rng, evaluator, colony))

        # Line 7: a scout replaces an abandoned function. The evaluator memorises the best (line 8).
        colony.state.scouts += send_scouts(own, rng, evaluator, colony)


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
def _visit(own: Own, rng: Generator, evaluator: Evaluator, colony: Colony, source: int) -> None:
    """One bee's trial at a source."""
    if not 0 <= source < len(colony.sources):
        raise IndexError("pick_source gave a number that no source has")
    is_accepted = share(own, rng, evaluator, colony, source)
    colony.failures[source] = 0 if is_accepted else colony.failures[source] + 1
    colony.state.trials += 1
    colony.state.accepted += is_accepted


@inline_step
def share(own: Own, rng: Generator, evaluator: Evaluator, colony: Colony, source: int) -> bool:
    """Try a neighbour's branch in a source's tree, and say whether the child took its place."""
    check_index(own, source, len(colony.sources))
    other = pick_neighbour(own, rng, evaluator, colony, source)
    if not 0 <= other < len(colony.sources):
        raise IndexError("pick_neighbour gave a number that no source has")
    tree = colony.sources[source]
    neighbour = colony.sources[other]
    for _ in range(_RETRIES):
        cut, branch = pick_nodes(own, rng, evaluator, colony, tree, neighbour)
        if not (0 <= cut < tree[0].length and 0 <= branch < neighbour[0].length):
            raise IndexError("pick_nodes gave a position that its tree does not have")
        if has_room(evaluator.grammar, tree, cut, neighbour[branch]):
            remember(evaluator.work, neighbour, branch)
            error = evaluate_replacement(evaluator, tree, cut, neighbour, branch)
            if not accept(own, rng, evaluator, colony, source, error):
                return False
            splice(colony.spare, tree, cut, neighbour, branch)
            copy_branch(tree, colony.spare, 0)
            colony.errors[source] = error
            return True
    return False


@inline_step
def pick_neighbour(
    own: Own, rng: Generator, evaluator: Evaluator, colony: Colony, source: int
) -> int:
    """The source that gives a branch: any other."""
    other = below(rng, len(colony.sources) - 1)
    return other + (other >= source)


@inline_step
def pick_nodes(
    own: Own, rng: Generator, evaluator: Evaluator, colony: Colony, tree: Tree, neighbour: Tree
) -> tuple[int, int]:
    """Where the tree is cut, and the neighbour's branch that goes there."""
    branch = pick_node(rng, neighbour, colony.inner_node_probability)
    return pick_node(rng, tree, colony.inner_node_probability), branch


@inline_step
def accept(
    own: Own, rng: Generator, evaluator: Evaluator, colony: Colony, source: int, error: float
) -> bool:
    """Whether a child with this error replaces its source: only if it is better."""
    check_index(own, source, len(colony.sources))
    return bool(error < colony.errors[source])


@inline_step
def rate_sources(own: Own, rng: Generator, evaluator: Evaluator, colony: Colony) -> None:
    """Give each source the probability 0.1 + 0.9 * fitness / best fitness."""
    best = 0.0
    for error in colony.errors:
        best = max(best, 1 / (1 + error))
    for source in range(len(colony.errors)):
        fitness = 1 / (1 + colony.errors[source])
        colony.probabilities[source] = 0.1 + 0.9 * fitness / best if best > 0 else 1.0


@inline_step
def pick_source(own: Own, rng: Generator, evaluator: Evaluator, colony: Colony) -> int:
    """An onlooker's source. Onlookers pass over them in a circle, and take each by its chance."""
    source, sources = int(colony.state.next_source), len(colony.sources)
    for _ in range(_MOST_PASSED):
        following = source + 1 if source + 1 < sources else 0  # `%` takes longer than the draw.
        if rng.random() < colony.probabilities[source]:
            colony.state.next_source = following
            return source
        source = following
    raise ValueError("rate_sources left no source a probability that is well above 0")


@step
def send_scouts(own: Own, rng: Generator, evaluator: Evaluator, colony: Colony) -> int:
    """Regrow the source that has failed most often, if above `scout_limit`. Return how many."""
    stalest = 0
    for source in range(len(colony.sources)):
        if colony.failures[source] > colony.failures[stalest]:
            stalest = source
    if colony.failures[stalest] <= colony.scout_limit:
        return 0
    for source in range(len(colony.sources)):
        colony.fingerprints[source] = fingerprint(colony.sources[source])
    tree = colony.sources[stalest]
    for _ in range(_RETRIES):
        grow(rng, evaluator.grammar, tree, colony.initial_depth)
        if _count(colony.fingerprints, fingerprint(tree)) == 0:
            break
    colony.errors[stalest] = evaluate(evaluator, tree)
    colony.failures[stalest] = 0
    return 1


@kernel
def _record_colony(evaluator: Evaluator, colony: Colony, table: Floats) -> None:
    record_population(evaluator, colony.sources, colony.errors, table)
    diagnose(evaluator, "scouts", colony.state.scouts)
    if colony.state.trials > 0:
        diagnose(evaluator, "accepted_share", colony.state.accepted / colony.state.trials)


@inline
def _count(values: Integers, wanted: int) -> int:
    count = 0
    for i in range(len(values)):
        count += values[i] == wanted
    return count


@dataclass(frozen=True, kw_only=True)
class Abcp(Modular):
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

    _diagnostics: ClassVar = "tree_size", "diversity", "scouts", "accepted_share"
    _steps: ClassVar = (
        share,
        pick_neighbour,
        pick_nodes,
        accept,
        rate_sources,
        pick_source,
        send_scouts,
    )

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

    def search(self, rng: Generator, evaluator: Evaluator) -> str:
        colony = self.colony(evaluator)
        table = room_for_diversity(evaluator, len(colony.sources))
        _forage(self._own(evaluator), rng, evaluator, colony, table)
        return "no_move"

    def colony(self, evaluator: Evaluator) -> Colony:
        employed = max(self.colony_size // 2, 2)
        return Colony(
            sources=evaluator.grammar.blank(employed),
            errors=np.empty(employed),
            failures=np.zeros(employed, np.int64),
            probabilities=np.ones(employed),
            fingerprints=np.empty(employed, np.int64),
            spare=evaluator.grammar.blank(),
            state=new_record(_STATE),
            onlookers=max(self.colony_size - employed, 1),
            scout_limit=self.scout_limit,
            inner_node_probability=float(self.inner_node_probability),
            initial_depth=min(self.initial_depth, self.max_depth),
        )

    def memory(self, rows: int) -> int:
        return self.tree_bytes(self.colony_size // 2)
