"""The settings of `concise`. A sweep over them found none better than the defaults."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from engine.algorithms.algorithm import Algorithm, SettingError, setting, shared_setting
from engine.algorithms.concise.heuristics import Samples, Searching
from engine.algorithms.concise.neighbourhood import most_candidates
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.search import Search
from engine.evaluation.evaluator import Evaluator
from engine.sums.parts import PART, ROOM

_FUNCTIONS = (
    *("+", "-", "*", "/", "sin", "cos", "exp", "log", "sqrt", "**", "abs", "tanh"),
    *("tan", "atan", "asin", "erf", "min", "max"),
)
_COST_OF_A_NODE = 0.6  # About.
_LEAST_COST = 4  # Leaves room for a·x + b.
_MOST_COST = 60  # Walks take ever longer beyond this. Only the linear model may cost more.


@dataclass(frozen=True, kw_only=True)
class Concise(Algorithm):
    """Tabu search for short, exact formulas. Recommended for your own data.

    It makes many short tabu searches, called walks, on samples of the rows, and fits the constants
    of its candidates. What the walks find competes for the front: the best formula of each size.
    The result is the formula that best trades error against size. A run that has an exact formula
    and fails to shorten it ends early, with the `stop_reason` "exact".

    It also takes the settings of `Algorithm`, but `functions` must have "+" and "*". It refuses a
    change to `constants`, `weighted_variables`, `fitness` or `reject_poles`, since it has its own
    ways for those.

    Parameters
    ----------
    cut_points : int
        The number of places in the formula that an iteration tries.
    fragments : int
        The number of fragments, or small formulas, that are tried for each kind of move at a place.
    pool_size : int
        The number of fragments that are drawn for each walk.
    patience : int
        A walk ends after this many moves without progress.
    fresh_starts : float
        The share of walks that do not start from a formula of the front.
    parsimony : float
        How much evidence a larger formula needs. Lower it for more accuracy, and raise it for
        shorter formulas.

    Examples
    --------
    >>> import numpy as np
    >>> import engine
    >>> x = np.linspace(1, 5, 40)[:, None]
    >>> y = 3 * x[:, 0] ** 2
    >>> problem = engine.Problem("parabola", x[::2], y[::2], x[1::2], y[1::2])
    >>> engine.run(engine.Concise(), problem, budget=5000, seed=0).expression
    '3*x0**2'
    """

    warm_up_budget: ClassVar[int] = 3000

    cut_points: int = setting(6, "k: places tried in an iteration", low=1, high=1000)
    fragments: int = setting(2, "n: fragments tried for each move at a place", low=1, high=100)
    pool_size: int = setting(500, "fragments drawn for each walk", low=10, high=100_000)
    patience: int = setting(5, "moves without progress that end a walk", low=1, high=60)
    fresh_starts: float = setting(0.7, "share of walks that ignore the front", low=0, high=1)
    parsimony: float = setting(1.0, "how much evidence a larger formula needs", low=0, high=1e6)

    functions: tuple[str, ...] = shared_setting("functions", _FUNCTIONS)
    weighted_variables: bool = shared_setting("weighted_variables", False)
    max_length: int = shared_setting("max_length", 210)
    max_depth: int = shared_setting("max_depth", 55)
    keep_front: bool = shared_setting("keep_front", True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not {"+", "*"} <= set(self.functions):
            raise SettingError("concise writes sums of products, so functions needs + and *.")
        for name, reason in _NOT_USED.items():
            if getattr(self, name) != Concise.__dataclass_fields__[name].default:
                raise SettingError(f"concise takes no {name}: {reason}.")

    def search(self, rng: Generator, evaluator: Evaluator) -> str:
        return self.new_search(rng, evaluator).run()

    def new_search(self, rng: Generator, evaluator: Evaluator) -> Search:
        rows = WeightedRows.of_table(evaluator.x, evaluator.y, np.ones(len(evaluator.y)))
        return Search(rng, evaluator, rows, self)

    @property
    def most_cost(self) -> float:
        """The limit on a walk's formulas that `max_length` sets."""
        return min(max(_COST_OF_A_NODE * self.max_length, _LEAST_COST), _MOST_COST)

    def memory(self, rows: int) -> int:
        sizes = {*Samples.PRECISE_SIZES, *Samples.NOISY_SIZES}  # Each has its own neighbourhood.
        candidates = most_candidates(self.cut_points, self.fragments) * ROOM * PART.itemsize
        pool = self.pool_size * (8 * min(rows, max(sizes)) + 1000)
        return len(sizes) * (candidates + pool) + 1000 * min(rows, Searching.MOST_ROWS) + 2**26


_NOT_USED = {
    "constants": "it fits its own",
    "weighted_variables": "each term has a coefficient",
    "fitness": "it fits by least squares",
    "reject_poles": "it probes every formula for them",
}
