"""Semantic tabu search as Kronberger and Beham describe it. The paper's loop is in `search`.

Each step is public, and a part of the user's can replace it.
"""

from engine.algorithms.tabu.moves import build, pick_cut_point, propose
from engine.algorithms.tabu.search import apply_move, choose_move, is_allowed, is_tabu, start
from engine.algorithms.tabu.similarities import similarity
from engine.algorithms.tabu.tabu_list import path_to

__all__ = [
    "apply_move",
    "build",
    "choose_move",
    "is_allowed",
    "is_tabu",
    "path_to",
    "pick_cut_point",
    "propose",
    "similarity",
    "start",
]
