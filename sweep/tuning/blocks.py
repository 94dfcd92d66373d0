"""The unit in which the phases ask for runs."""

import math
from dataclasses import dataclass, field

import numpy as np

import engine
from sweep.methods.adapting import Budget
from sweep.spec import Configuration
from sweep.spec.objectives import Objective


@dataclass(eq=False)
class Block:
    """One configuration on every problem, at one budget, for a range of repetitions."""

    configuration: Configuration
    budget: Budget
    phase: str
    repetitions: range
    trial: int | None
    round: int | None = None
    role: str | None = None
    has_own_seeds: bool = False  # Otherwise it shares them with the phase's other blocks.
    # Problems by repetitions. NaN where the run is still missing.
    scores: engine.Floats = field(default_factory=lambda: np.empty((0, 0)))
    missing: int = 0
    failed: int = 0
    iterations: int = 0
    # In seconds since 1970, of the runs that this process has seen end. None if there are none.
    began: float | None = None
    ended: float | None = None

    @property
    def total(self) -> float:
        """Exact, so that it does not depend on the order of the problems."""
        return math.fsum(self.scores.ravel())


def mean_score(blocks: list[Block]) -> float:
    return math.fsum(block.total for block in blocks) / sum(block.scores.size for block in blocks)


def failed_share(blocks: list[Block]) -> float:
    return sum(block.failed for block in blocks) / sum(block.scores.size for block in blocks)


def standing(blocks: list[Block], objective: Objective) -> tuple[float, float]:
    """Lower is better. A failed run scores as a useless one does, so failures break ties."""
    return objective.rank(mean_score(blocks)), failed_share(blocks)
