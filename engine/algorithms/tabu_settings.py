"""The settings of `tabu` and `guided`, and the parts that they select.

Both run the paper's loop, and any addition gives it the parts of `guided`. The defaults of
`Tabu` are Table 2 of Kronberger and Beham, and those of `Guided` are what tuning found.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from engine.algorithms import tabu as paper
from engine.algorithms.algorithm import SettingError, setting, shared_setting
from engine.algorithms.guided.additions import Additions, with_room_for_refitting
from engine.algorithms.guided.linearisation import new_linearisation
from engine.algorithms.guided.parts import GUIDED
from engine.algorithms.guided.projection import new_projection
from engine.algorithms.guided.restarts import new_progress
from engine.algorithms.modular import Modular
from engine.algorithms.tabu.diagnostics import COUNTS, NAMES
from engine.algorithms.tabu.neighbourhood import new_neighbourhood
from engine.algorithms.tabu.pool import SAMPLE_ROWS, new_pool
from engine.algorithms.tabu.screening import LEAST_SCREENED_ROWS
from engine.algorithms.tabu.search import search as paper_search
from engine.algorithms.tabu.similarities import branches_kept
from engine.algorithms.tabu.tabu_list import new_tabu_list
from engine.algorithms.tabu.walk import STATE, Walk
from engine.compiler.arrays import new_record
from engine.evaluation.evaluator import Evaluator
from engine.evaluation.spares import Spares
from engine.trees.tree import NODE, Tree

# A large pool is not kept, since it would take memory from the next run of another algorithm.
_pool_memory = Spares(NODE, most_bytes=2**23)


def _share(moves: int, known: int) -> int:
    """Derive one of k and n from the other: moves / known, rounded half up, and at least 1."""
    return max((2 * moves + known) // (2 * known), 1)


@dataclass(frozen=True, kw_only=True)
class Tabu(Modular):
    """Semantic tabu search (Kronberger and Beham).

    The search changes one tree, step by step. Each iteration picks k places in it, the cut points,
    and tries n small trees from a pool, the fragments, in place of the branch at each. It makes
    the best of these moves that is not tabu, even if that makes the tree worse. A place that has
    been changed is tabu for a while, which keeps the search from undoing its moves.

    It also takes the settings of `Algorithm`. The mode "guided" and the settings from
    `refit_constants` on are not in the paper.

    Parameters
    ----------
    mode : {"semantic", "random", "guided"}
        How the fragments for a cut point are chosen: as those whose output is most like that of
        the branch, at random, or as those that best explain the error that remains.
    cut_points : int or None
        The number k of places that an iteration tries. With None it follows from `moves`, or
        without that it is the first number of the class's `default_balance`.
    fragments : int or None
        The number n of fragments that are tried at each place, at most `pool_size`. With None it
        follows from `moves`, or without that it is the second number of `default_balance`.
    moves : int or None
        The product k*n. Give it with one of `cut_points` and `fragments`, and it fixes the other,
        rounded to a whole number. With both, it must equal their product.
    pool_size : int
        The number of fragments in the pool.
    fragment_length, fragment_depth : int
        The most nodes and levels in a fragment of the first pool, and in the tree of a restart.
        Branches that leave the tree join the pool whatever their size.
    tenure : int
        For how many iterations a changed place stays tabu.
    semantic_aspiration : bool
        Whether a tabu move is allowed if it takes the branch's output further from what it was
        before the place was changed.
    refit_constants : bool
        Whether to try, at a constant or a weighted variable, also a fitted value for its number.
    merge_scaling : bool
        A fragment f enters the tree as a*f + b. With this setting a branch returns to the pool
        without that scaling, so that scalings do not pile up.
    growth_rate : float
        The share of cut points at which a fragment is added to the branch, and does not replace it.
    restart_after : int
        After this many evaluations without progress, the search starts again from a small tree.
        With 0 it never does.
    restart_gain : float
        The share by which the error has to fall for that to count as progress.

    Examples
    --------
    >>> import engine
    >>> tabu = engine.Tabu(cut_points=5, moves=100)
    >>> tabu.settings()["fragments"]
    20
    >>> engine.run(tabu, "nguyen-1", budget=2000, seed=0).train_r2 > 0.99
    True
    """

    _diagnostics: ClassVar = NAMES
    _steps: ClassVar = (
        *(paper.start, paper.propose, paper.pick_cut_point, paper.similarity, paper.build),
        *(paper.choose_move, paper.is_tabu, paper.apply_move),
    )
    default_balance: ClassVar[tuple[int, int]] = 1, 100

    mode: str = setting(
        "semantic", "how fragments are chosen", choices=["semantic", "random", "guided"]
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
        """The numbers k of cut points and n of fragments, from those of the three that are set."""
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
        with _pool_memory.borrowed(self.pool_size, evaluator.grammar.max_length) as pool_trees:
            walk = new_walk(self, rng, evaluator, pool_trees)
            if goes_beyond_paper(self):
                walk = with_room_for_refitting(walk)
                own = self._own(evaluator, *GUIDED, additions=new_additions(self, evaluator, walk))
            else:
                own = self._own(evaluator)
            paper_search(own, rng, evaluator, walk, new_record(COUNTS))
        return "no_move"

    def memory(self, rows: int) -> int:
        cut_points = min(self.balance()[0], self.max_length)
        kept = branches_kept(cut_points)
        outputs = self.pool_size + self.tenure + cut_points + kept
        if _needs_gradient(self):
            outputs += self.max_length
        compared = min(rows, SAMPLE_ROWS)
        floats = outputs * compared + kept * self.pool_size
        if compared >= LEAST_SCREENED_ROWS:  # Correlations, and sketches of a quarter the size.
            floats += kept * self.pool_size + (self.pool_size + kept) * compared // 4
        return self.tree_bytes(self.pool_size) + 8 * floats


@dataclass(frozen=True, kw_only=True)
class Guided(Tabu):
    """Tabu search that fits fragments to the residual.

    The residual is the error that the tree still makes on each row. This search tries the
    fragments that would remove most of it. It also refits constants, starts again when it stalls,
    and rejects formulas that may have a pole. For a short formula, use `Concise` instead.

    It takes the settings of `Tabu` and of `Algorithm`. Only its defaults differ, and they come
    from tuning.

    Examples
    --------
    >>> import engine
    >>> engine.run(engine.Guided(), "nguyen-1", budget=2000, seed=0).test_r2 > 0.99
    True
    """

    default_balance: ClassVar[tuple[int, int]] = 41, 2

    mode: str = shared_setting("mode", "guided", Tabu)
    pool_size: int = shared_setting("pool_size", 362, Tabu)
    refit_constants: bool = shared_setting("refit_constants", True, Tabu)
    merge_scaling: bool = shared_setting("merge_scaling", True, Tabu)
    restart_after: int = shared_setting("restart_after", 1590, Tabu)
    reject_poles: bool = shared_setting("reject_poles", True)


def goes_beyond_paper(tabu: Tabu) -> bool:
    """Whether a configuration needs the parts of `guided`."""
    return bool(
        isinstance(tabu, Guided)
        or _needs_gradient(tabu)
        or tabu.merge_scaling
        or tabu.restart_after > 0
        or tabu.reject_poles
    )


def _needs_gradient(tabu: Tabu) -> bool:
    return bool(tabu.mode == "guided" or tabu.refit_constants or tabu.growth_rate > 0)


def new_walk(tabu: Tabu, rng: Generator, evaluator: Evaluator, pool_trees: Tree) -> Walk:
    """Allocate the state of the paper's search."""
    k, n = tabu.balance()
    pool = new_pool(rng, evaluator, pool_trees)
    columns = len(pool.sample.indices)
    tree, branch, spare = evaluator.grammar.blank(3)
    return Walk(
        tree=tree,
        branch=branch,
        spare=spare,
        state=new_record(STATE),
        pool=pool,
        neighbourhood=new_neighbourhood(pool, tabu.max_length, tabu.mode == "semantic", k, n),
        tabu_list=new_tabu_list(tabu.tenure, columns, bool(tabu.semantic_aspiration)),
        fragment_length=tabu.fragment_length,
        fragment_depth=tabu.fragment_depth,
    )


def new_additions(tabu: Tabu, evaluator: Evaluator, walk: Walk) -> Additions:
    """Allocate what guided search needs beside that state."""
    gradients = tabu.max_length if _needs_gradient(tabu) else 0
    return Additions(
        guided_matching=tabu.mode == "guided",
        refit_constants=bool(tabu.refit_constants),
        growth_rate=float(tabu.growth_rate),
        needs_gradient=_needs_gradient(tabu),
        merge_scaling=bool(tabu.merge_scaling),
        merge_into_weights=bool(tabu.merge_scaling and tabu.weighted_variables),
        linearisation=new_linearisation(evaluator, walk.pool.sample, gradients),
        projection=new_projection(walk.pool.sample),
        gains=np.empty(tabu.pool_size),
        progress=new_progress(tabu.restart_after, tabu.restart_gain),
    )
