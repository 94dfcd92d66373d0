"""The unit in which the phases ask for runs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

import engine
from sweep.methods.adapting import Budget
from sweep.spec import Configuration, Sweep
from sweep.spec.objectives import Objective


@dataclass(eq=False)
class Block:
    """One configuration on some problems, at one budget, for a range of repetitions."""

    configuration: Configuration
    budget: Budget
    phase: str
    problems: list[str]
    repetitions: range
    trial: int | None
    round: int | None = None
    role: str | None = None
    has_own_seeds: bool = False  # Otherwise it shares them with the phase's other blocks.
    # For each objective, problems by repetitions. NaN where the run is still missing, and
    # infinitely bad where it has failed under an objective that has no worst score.
    by_objective: engine.Floats = field(default_factory=lambda: np.empty((0, 0, 0)))
    # Of a trial that is one run: what its trace says of each smaller budget, by objective.
    sooner: dict[Budget, list[float]] = field(default_factory=dict)
    missing: int = 0
    failed: int = 0
    iterations: int = 0
    # In seconds since 1970, of the runs that this process has seen end. None if there are none.
    began: float | None = None
    ended: float | None = None

    @property
    def scores(self) -> engine.Floats:
        """By the first objective."""
        scores: engine.Floats = self.by_objective[0]
        return scores


def mean_score(blocks: list[Block], objective: int = 0) -> float:
    """Exact, so that it does not depend on the order of the problems."""
    total = math.fsum(math.fsum(block.by_objective[objective].ravel()) for block in blocks)
    return total / sum(block.scores.size for block in blocks)


def as_scores(stored: ArrayLike, objective: Objective) -> engine.Floats:
    """From a column, in which a failed run may have no score."""
    scores = np.array(stored, float)
    return np.where(np.isnan(scores), objective.sign * np.inf, scores)


def note_sooner(block: Block, sweep: Sweep, trace: Callable[[], bytes]) -> None:
    """Score a trial of one run at its entry's smaller budgets, where its trace can tell that."""
    entry = sweep.entries[block.configuration.entry]
    is_telling = entry.method.can.show_progress and sweep.scoring.can_score_a_trace
    if block.phase == "search" and entry.search.effort and is_telling and not sweep.keys.seconds:
        for budget in entry.budgets[: entry.budgets.index(block.budget)]:
            assert budget.evaluations
            scores = sweep.scoring.scores_at(trace(), budget.evaluations, sweep.keys.tolerance)
            block.sooner[budget] = scores


def failed_share(blocks: list[Block]) -> float:
    return sum(block.failed for block in blocks) / sum(block.scores.size for block in blocks)


def standing(blocks: list[Block], objective: Objective) -> tuple[float, float]:
    """Lower is better. A failed run scores as a useless one does, so failures break ties."""
    return objective.rank(mean_score(blocks)), failed_share(blocks)
