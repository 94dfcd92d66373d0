"""The settings of tabu search. The defaults are Table 2 of Kronberger and Beham."""

from dataclasses import dataclass
from typing import Any, ClassVar

from numpy.random import Generator

from engine.algorithm import Algorithm, SettingError, setting
from engine.algorithms.tabu.memory import new_tabu_list
from engine.algorithms.tabu.moves import Mode, new_neighbourhood
from engine.algorithms.tabu.pool import SAMPLE_ROWS, new_pool
from engine.algorithms.tabu.search import Walk, search
from engine.evaluator import Evaluator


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
        near = new_neighbourhood(pool, Mode[self.mode.upper()], *self.balance())
        tabu = new_tabu_list(self.tenure, pool.shapes.shape[1], bool(self.semantic_aspiration))
        return Walk(
            tree, branch, spare, pool, near, tabu, self.fragment_length, self.fragment_depth
        )

    def memory(self, rows: int) -> int:
        shapes = (self.pool_size + self.tenure) * min(rows, SAMPLE_ROWS) * 8
        return self.tree_bytes(self.pool_size) + shapes
