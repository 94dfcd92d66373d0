"""Parts for the bee colony. Each step's setting is "built_in" until a sweep chooses another."""

from dataclasses import dataclass

import numpy as np

import engine
from engine import abcp


@engine.kernel
def best_neighbour(own, rng, evaluator, colony):
    """An onlooker goes on to the best source nearby, as in quick ABC (Karaboga and Gorkemli, 2014).

    Trees have no coordinates. So sources lie on a ring, and `radius` places each way are near.
    """
    chosen = best = abcp.pick_source(own, rng, evaluator, colony)  # The paper's choice.
    for place in range(chosen - own.radius, chosen + own.radius + 1):
        if colony.errors[place % len(colony.errors)] < colony.errors[best]:
            best = place % len(colony.errors)
    return best


@engine.kernel
def semantic(own, rng, evaluator, colony, tree, neighbour):
    """Swap branches whose outputs differ, but not much (Uy and others, 2011)."""
    cut, branch = abcp.pick_nodes(own, rng, evaluator, colony, tree, neighbour)
    engine.branch_output(evaluator, tree, cut, own.old)  # Each output costs one evaluation.
    for _ in range(own.tries):
        engine.branch_output(evaluator, neighbour, branch, own.new)
        distance = 0.0
        for row in range(len(own.old)):
            distance += abs(own.old[row] - own.new[row]) / len(own.old)
        if 1e-4 < distance < own.sensitivity:
            break
        branch = engine.pick_node(rng, neighbour, colony.inner_node_probability)
    return cut, branch


@engine.kernel
def by_rank(own, rng, evaluator, colony):
    """A source's chance falls with its rank, whatever the size of the errors."""
    for source in range(len(colony.errors)):
        better = 0
        for error in colony.errors:
            better += error < colony.errors[source]
        colony.probabilities[source] = 1 / (1 + better)


@engine.kernel
def lenient(own, rng, evaluator, colony, source, error):
    """A child that is a little worse also replaces its source."""
    return error < colony.errors[source] * (1 + own.slack)


@dataclass(frozen=True, kw_only=True)
class Bees(engine.Abcp):
    pick_source: str = engine.parts(best_neighbour, default="built_in")
    radius: int = 5
    pick_nodes: str = engine.parts(semantic, default="built_in")
    tries: int = 3
    sensitivity: float = 0.4
    rate_sources: str = engine.parts(by_rank, default="built_in")
    accept: str = engine.parts(lenient, default="built_in")
    slack: float = 0.01

    def arrays(self, evaluator):
        return {"old": np.empty(len(evaluator.y)), "new": np.empty(len(evaluator.y))}
