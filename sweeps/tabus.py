"""Parts for tabu search: the future work of Kronberger and Beham."""

from dataclasses import dataclass

import numpy as np

import engine
from engine import tabu

PLACES = 1021  # Paths from the root share so many counters.


@engine.kernel
def long_term_memory(own, rng, evaluator, walk, moves):
    """Where no move improves, prefer places that have seldom changed (Glover and Laguna, 1997)."""
    chosen = tabu.choose_move(own, rng, evaluator, walk, moves)  # The paper's choice.
    if moves[chosen].error >= walk.state.error:
        least, cut, penalty = np.inf, -1, 1.0
        for index, move in enumerate(moves):
            if move.cut != cut:
                cut = move.cut
                penalty = 1 + own.penalty * own.changes[tabu.path_to(walk.tree, cut) % PLACES]
            if move.error * penalty < least and tabu.is_allowed(own, walk, move):
                chosen, least = index, move.error * penalty
    own.changes[tabu.path_to(walk.tree, moves[chosen].cut) % PLACES] += 1
    return chosen


@engine.kernel
def squared_error(own, branch, fragment, correlation):
    """Outputs are alike if they lie close together. To R², any multiple is as good."""
    a, b = branch.norm, fragment.norm
    error = (branch.mean - fragment.mean) ** 2 + (
        a * a + b * b - 2 * correlation * a * b
    ) / branch.rows
    return 1 - error


@engine.kernel
def watched(own, rng, evaluator, walk, move):
    """The paper's step. It also records where the moves lie that more than double the error."""
    if move.error > 2 * walk.state.error:
        own.ruins[0] += 1
        own.levels[0] += engine.level(walk.tree, move.cut)
        own.at_constants[0] += walk.tree[move.cut].symbol == engine.Symbol.CONSTANT
        engine.record(evaluator, "ruinous_depth", own.levels[0] / own.ruins[0])
        engine.record(evaluator, "ruinous_at_constants", own.at_constants[0] / own.ruins[0])
    return tabu.apply_move(own, rng, evaluator, walk, move)


@dataclass(frozen=True, kw_only=True)
class Tabus(engine.Tabu):
    choose_move: str = engine.parts(long_term_memory, default="built_in")
    penalty: float = 0.01  # On a move's error, for each earlier change of its place.
    similarity: str = engine.parts(squared_error, default="built_in")
    apply_move: str = engine.parts(watched, default="built_in")

    def arrays(self, evaluator):
        counters = {name: np.zeros(1) for name in ("ruins", "levels", "at_constants")}
        return {"changes": np.zeros(PLACES)} | counters
