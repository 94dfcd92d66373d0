"""Genetic programming with offspring selection: Table 1 of Kronberger and Beham.

Each step is public, and a part of the user's can replace it.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.algorithm import setting
from engine.algorithms.diagnostics import record_population, room_for_diversity
from engine.algorithms.modular import Modular
from engine.compiler.arrays import Floats
from engine.compiler.jit import inline, kernel
from engine.compiler.steps import Own, check_index, has_parts, inline_step, step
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
from engine.trees import variation
from engine.trees.creation import has_room, ptc2, room_at
from engine.trees.tree import Tree, copy_branch, forget_outputs, splice
from engine.trees.variation import pick_branch, pick_node

_INNER_NODE_PROBABILITY = 0.9


class Population(NamedTuple):
    """One generation, with the settings and the scratch arrays for making its children."""

    trees: Tree
    errors: Floats
    wheel: Floats  # Running sums of the members' chances to be the second parent.
    spare: Tree  # Room for two trees.
    comparison_factor: float
    max_selection_pressure: float
    mutation_rate: float


@kernel
def _evolve(
    own: Own, rng: Generator, evaluator: Evaluator, old: Population, new: Population, table: Floats
) -> None:
    """Breed until the budget is spent, or return at the maximum selection pressure."""
    grammar = evaluator.grammar
    size = len(old.trees)

    # Create the first population by PTC2.
    for member in range(size):
        ptc2(rng, grammar, old.trees[member], grammar.max_length, grammar.max_depth)
        old.errors[member] = evaluate(evaluator, old.trees[member])

    tried = tried_in_all = 0
    while is_moving(evaluator):
        if evaluator.tally.diagnostics:
            _record_generation(evaluator, old, tried, tried_in_all, table)
        begin_iteration(evaluator)
        _keep_elite(old, new)
        rate_members(own, rng, evaluator, old)

        # Offspring selection with a success ratio of 1: only successful children get a place.
        born = 1
        tried = 0
        while born < size:
            if tried >= old.max_selection_pressure * size:
                return
            first, second = pick_parents(own, rng, evaluator, old)
            if not (0 <= first < size and 0 <= second < size):
                raise IndexError("pick_parents gave a number that no member has")
            new.errors[born] = breed(own, rng, evaluator, old, first, second, new.trees[born])
            born += new.errors[born] < math.inf
            tried += 1
        tried_in_all += tried
        old, new = new, old


@step
def rate_members(own: Own, rng: Generator, evaluator: Evaluator, population: Population) -> None:
    """Prepare a generation's selection: the wheel goes by each one's lead over the worst."""
    _build_wheel(population.errors, population.wheel)


@inline_step
def pick_parents(
    own: Own, rng: Generator, evaluator: Evaluator, population: Population
) -> tuple[int, int]:
    """The member that gives the root, drawn evenly, and the one that gives a branch."""
    first = below(rng, len(population.trees))
    return first, _spin(rng, population.wheel)


@inline_step
def breed(
    own: Own,
    rng: Generator,
    evaluator: Evaluator,
    population: Population,
    first: int,
    second: int,
    child: Tree,
) -> float:
    """Write a child of two members, and return its error, or infinity if it gets no place."""
    check_index(own, first, len(population.trees))
    check_index(own, second, len(population.trees))
    tree = population.trees[first]
    donor = population.trees[second]
    cut, branch = pick_nodes(own, rng, evaluator, population, tree, donor)
    if has_parts(own):
        _check_nodes(evaluator, tree, cut, donor, branch)
    remember(evaluator.work, donor, branch)
    is_mutated = rng.random() < population.mutation_rate
    if is_mutated:
        splice(child, tree, cut, donor, branch)
        mutate(own, rng, evaluator, population, child)
        if has_parts(own):  # They may have edited it by hand.
            forget_outputs(child, 0)
        error = evaluate(evaluator, child)
    else:  # Most children fail, so these are built only once they have succeeded.
        error = evaluate_replacement(evaluator, tree, cut, donor, branch)
    if not accept(own, rng, evaluator, population, first, second, error):
        return math.inf
    if not is_mutated:
        splice(child, tree, cut, donor, branch)
    return error


@inline
def _check_nodes(evaluator: Evaluator, tree: Tree, cut: int, donor: Tree, branch: int) -> None:
    if not (0 <= cut < tree[0].length and 0 <= branch < donor[0].length):
        raise IndexError("pick_nodes gave a position that its tree does not have")
    if not has_room(evaluator.grammar, tree, cut, donor[branch]):
        raise ValueError("pick_nodes gave a branch that is too large. Keep within engine.room_at")


@inline_step
def pick_nodes(
    own: Own, rng: Generator, evaluator: Evaluator, population: Population, tree: Tree, donor: Tree
) -> tuple[int, int]:
    """Subtree crossover: where the tree is cut, and a branch of the donor that fits there."""
    cut = pick_node(rng, tree, _INNER_NODE_PROBABILITY)
    room = room_at(evaluator.grammar, tree, cut)
    return cut, pick_branch(rng, donor, _INNER_NODE_PROBABILITY, room)


@inline_step
def mutate(
    own: Own, rng: Generator, evaluator: Evaluator, population: Population, child: Tree
) -> None:
    """Change a child in place."""
    variation.mutate(rng, evaluator.grammar, child, population.spare)


@inline_step
def accept(
    own: Own,
    rng: Generator,
    evaluator: Evaluator,
    population: Population,
    first: int,
    second: int,
    error: float,
) -> bool:
    """Whether a child with this error gets a place: only if it beats its parents."""
    check_index(own, first, len(population.trees))
    check_index(own, second, len(population.trees))
    errors = population.errors
    return error < _threshold(errors[first], errors[second], population.comparison_factor)


@kernel
def _record_generation(
    evaluator: Evaluator, population: Population, tried: int, tried_in_all: int, table: Floats
) -> None:
    record_population(evaluator, population.trees, population.errors, table)
    if tried > 0:
        size = len(population.trees)
        diagnose(evaluator, "selection_pressure", tried / size)
        diagnose(
            evaluator, "accepted_share", evaluator.tally.iterations * (size - 1) / tried_in_all
        )


@inline
def _threshold(one: float, other: float, comparison_factor: float) -> float:
    """The error to beat: the worse parent's at factor 0, the better one's at 1."""
    better, worse = min(one, other), max(one, other)
    if comparison_factor == 1 or better == worse:
        return better
    if comparison_factor == 0:
        return worse
    return better + (1 - comparison_factor) * (worse - better)


@inline
def _keep_elite(old: Population, new: Population) -> None:
    best = 0
    for member in range(len(old.errors)):
        if old.errors[member] < old.errors[best]:
            best = member
    copy_branch(new.trees[0], old.trees[best], 0)
    new.errors[0] = old.errors[best]


@kernel
def _build_wheel(errors: Floats, wheel: Floats) -> None:
    """Prepare proportional selection, by each member's lead over the worst finite one."""
    worst = 0.0
    for error in errors:
        if error < math.inf:
            worst = max(worst, error)
    running = 0.0
    for member in range(len(errors)):
        running += max(worst - errors[member], 0.0)
        wheel[member] = running


@inline
def _spin(rng: Generator, wheel: Floats) -> int:
    """Draw a member from the roulette wheel, by a binary search with no branch to guess."""
    if not 0 < wheel[-1] < math.inf:
        return below(rng, len(wheel))
    mark = rng.random() * wheel[-1]
    low = 0
    span = len(wheel)
    while span > 1:
        half = span // 2
        low += half * (wheel[low + half - 1] <= mark)
        span -= half
    return low


@dataclass(frozen=True, kw_only=True)
class Osgp(Modular):
    """Genetic programming with offspring selection, the tabu paper's baseline.

    Children are bred by subtree crossover, and some are also mutated. A new generation consists of
    the best tree of the old one, and of children that beat their parents.

    It also takes the settings of `Algorithm`.

    Parameters
    ----------
    population_size : int
        The number of trees in a generation.
    comparison_factor : float
        What a child has to beat: its worse parent at 0, its better parent at 1, and otherwise an
        error in between.
    max_selection_pressure : float
        How many children may be tried for one generation, as a multiple of `population_size`. If
        they do not fill it, the run ends with the `stop_reason` "selection_pressure".
    mutation_rate : float
        The chance that a child is mutated after its crossover.

    Examples
    --------
    A small population that may try few children ends long before its budget.

    >>> import engine
    >>> gp = engine.Osgp(population_size=20, max_selection_pressure=2)
    >>> engine.run(gp, "nguyen-1", budget=10_000, seed=0).stop_reason
    'selection_pressure'
    """

    _diagnostics: ClassVar = "tree_size", "diversity", "selection_pressure", "accepted_share"
    _steps: ClassVar = rate_members, pick_parents, breed, pick_nodes, mutate, accept

    population_size: int = setting(100, "trees in a generation", low=2)
    comparison_factor: float = setting(
        1.0, "a child must beat its worse (0) or its better (1) parent", low=0, high=1
    )
    max_selection_pressure: float = setting(
        100.0, "children tried per member of a generation before the run ends", low=1
    )
    mutation_rate: float = setting(0.2, "chance that a child is also mutated", low=0, high=1)

    def search(self, rng: Generator, evaluator: Evaluator) -> str:
        size = self.population_size
        grammar = evaluator.grammar
        old = Population(
            trees=grammar.blank(size),
            errors=np.empty(size),
            wheel=np.zeros(size),
            spare=grammar.blank(2),
            comparison_factor=float(self.comparison_factor),
            max_selection_pressure=float(self.max_selection_pressure),
            mutation_rate=float(self.mutation_rate),
        )
        new = old._replace(trees=grammar.blank(size), errors=np.empty(size))
        _evolve(self._own(evaluator), rng, evaluator, old, new, room_for_diversity(evaluator, size))
        return "selection_pressure" if is_moving(evaluator) else "no_move"

    def memory(self, rows: int) -> int:
        return self.tree_bytes(2 * self.population_size)
