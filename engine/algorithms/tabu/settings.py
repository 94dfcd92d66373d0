"""The settings of tabu search. The defaults are Table 2 of Kronberger and Beham."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from engine.algorithm import Algorithm, SettingError, setting
from engine.algorithms.tabu.additions import PROGRESS
from engine.algorithms.tabu.guidance import new_guide
from engine.algorithms.tabu.memory import new_tabu_list
from engine.algorithms.tabu.neighbourhood import MOVE, Additions, Mode, Neighbourhood
from engine.algorithms.tabu.pool import SAMPLE_ROWS, Pool, new_pool
from engine.algorithms.tabu.ranking import RANKED, shortlist_length
from engine.algorithms.tabu.search import Walk, search
from engine.algorithms.tabu.similarity import KEPT, new_similarities
from engine.evaluator import Evaluator
from engine.lanes import aligned


def _share(moves: int, known: int) -> int:
    """moves / known, rounded half up, and at least 1."""
    return max((2 * moves + known) // (2 * known), 1)


@dataclass(frozen=True, kw_only=True)
class Tabu(Algorithm):
    """Semantic tabu search (Kronberger and Beham)."""

    default_balance: ClassVar[tuple[int, int]] = 1, 100

    mode: str = setting(
        "semantic", "how fragments are chosen", choices=[mode.name.lower() for mode in Mode]
    )
    cut_points: int | None = setting(None, "k: places tried in an iteration", low=1)
    fragments: int | None = setting(None, "n: fragments tried at each place", low=1)
    moves: int | None = setting(None, "k*n; with one of k and n, it fixes the other", low=1)
    pool_size: int = setting(1000, "fragments in the pool", low=1)
    fragment_length: int = setting(8, "most nodes in a fragment of the first pool", low=1)
    fragment_depth: int = setting(4, "most levels in a fragment of the first pool", low=1)
    tenure: int = setting(10, "iterations for which a changed place is tabu", low=0)
    semantic_aspiration: bool = setting(True, "allow a tabu move that leads further away")
    # The rest is not in the paper, and off by default.
    refit_constants: bool = setting(False, "also try refitting a constant or a weight in place")
    merge_scaling: bool = setting(False, "scale a fragment that is already scaled only once")
    growth_rate: float = setting(0.0, "share of cut points that add to their branch", low=0, high=1)
    restart_after: int = setting(
        0, "evaluations without progress before a restart; 0: never", low=0
    )
    restart_gain: float = setting(0.1, "share by which progress lowers the error", low=0, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        _, n = self.balance()
        if n > self.pool_size:
            raise SettingError(f"fragments ({n:,}) cannot exceed pool_size ({self.pool_size:,}).")

    def balance(self) -> tuple[int, int]:
        """k and n."""
        k, n, moves = self.cut_points, self.fragments, self.moves
        if moves is None:
            return k or self.default_balance[0], n or self.default_balance[1]
        if k and not n:
            return k, _share(moves, k)
        if n and not k:
            return _share(moves, n), n
        if k and n and k * n == moves:
            return k, n
        raise SettingError("moves needs exactly one of cut_points and fragments beside it.")

    def settings(self) -> dict[str, Any]:
        k, n = self.balance()
        return super().settings() | {"cut_points": k, "fragments": n, "moves": k * n}

    def search(self, rng: Generator, evaluator: Evaluator) -> str:
        search(rng, evaluator, self.walk(rng, evaluator))
        return "no_move"

    def walk(self, rng: Generator, evaluator: Evaluator) -> Walk:
        pool = new_pool(rng, evaluator, self.pool_size)
        tree, branch, spare = evaluator.grammar.blank(3)
        near = self._neighbourhood(evaluator, pool)
        tabu = new_tabu_list(self.tenure, pool.shapes.shape[1], bool(self.semantic_aspiration))
        progress = np.array([(self.restart_after, self.restart_gain, np.inf, 0)], PROGRESS)[0]
        sizes = self.fragment_length, self.fragment_depth
        return Walk(tree, branch, spare, pool, near, tabu, progress, *sizes)

    @property
    def _needs_guide(self) -> bool:
        return bool(self.mode == "guided" or self.refit_constants or self.growth_rate > 0)

    def _neighbourhood(self, evaluator: Evaluator, pool: Pool) -> Neighbourhood:
        k, n = self.balance()
        additions = Additions(
            needs_guide=self._needs_guide,
            refit_constants=bool(self.refit_constants),
            merge_scaling=bool(self.merge_scaling),
            merge_into_weights=bool(self.merge_scaling and self.weighted_variables),
            growth_rate=float(self.growth_rate),
        )
        return Neighbourhood(
            moves=np.empty(min(k, self.max_length) * (n + 1), MOVE),
            nodes=np.empty(self.max_length, np.int64),
            shortlist=np.empty(shortlist_length(n), RANKED),
            shape=aligned(1, pool.shapes.shape[1])[0],
            known=new_similarities(pool),
            guide=new_guide(evaluator, pool.sample, self._needs_guide),
            gains=np.empty(self.pool_size),
            mode=int(Mode[self.mode.upper()]),
            cut_points=k,
            fragments=n,
            additions=additions,
        )

    def memory(self, rows: int) -> int:
        shapes = self.pool_size + self.tenure + KEPT + self._needs_guide * self.max_length
        floats = shapes * min(rows, SAMPLE_ROWS) + KEPT * self.pool_size
        return self.tree_bytes(self.pool_size) + 8 * floats
