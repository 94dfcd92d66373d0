"""The built-in algorithms, by the names that sweep files use."""

from engine.algorithms.abcp import Abcp
from engine.algorithms.algorithm import Algorithm
from engine.algorithms.concise.settings import Concise
from engine.algorithms.osgp import Osgp
from engine.algorithms.random_search import RandomSearch
from engine.algorithms.tabu_settings import Guided, Tabu

ALGORITHMS: dict[str, type[Algorithm]] = {
    "tabu": Tabu,
    "guided": Guided,
    "concise": Concise,
    "abcp": Abcp,
    "osgp": Osgp,
    "random": RandomSearch,
}

__all__ = ["ALGORITHMS", "Abcp", "Concise", "Guided", "Osgp", "RandomSearch", "Tabu"]
