"""Tabu search with the additions of docs/guided.md, at the settings that tuning found."""

from dataclasses import dataclass
from typing import ClassVar

from engine.algorithm import shared_setting
from engine.algorithms.tabu.settings import Tabu


@dataclass(frozen=True, kw_only=True)
class Guided(Tabu):
    """Tabu search that fits fragments to the residual. Recommended for your own data."""

    default_balance: ClassVar[tuple[int, int]] = 41, 2

    mode: str = shared_setting("mode", "guided", Tabu)
    pool_size: int = shared_setting("pool_size", 362, Tabu)
    refit_constants: bool = shared_setting("refit_constants", True, Tabu)
    merge_scaling: bool = shared_setting("merge_scaling", True, Tabu)
    restart_after: int = shared_setting("restart_after", 1590, Tabu)
    reject_poles: bool = shared_setting("reject_poles", True)
