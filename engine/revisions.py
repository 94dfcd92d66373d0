"""Revision numbers, which say whether a stored run is still what the engine would compute.

Raise a number with any change that alters a row, and only then: users make those runs again.
The pinned rows in tests/of_engine/test_pinned_rows.py fail if a number was forgotten.
"""

from engine.algorithms import ALGORITHMS
from engine.algorithms.tabu_settings import Tabu, goes_beyond_paper

REVISIONS: dict[str, int] = {
    "shared": 1,  # The evaluator, trees, operators, random numbers and built-in problems.
    "abcp": 1,
    "osgp": 1,
    "random": 1,
    "tabu": 1,  # The paper's steps, which `guided` uses too.
    "guided": 2,  # All that goes beyond the paper, also where `tabu` switches it on.
    "concise": 6,
}


def revisions_of(algorithm: object) -> dict[str, int]:
    """The revisions that decide the rows of one configured algorithm.

    A plug-in depends on "shared", and on the built-in algorithms that it inherits from.
    """
    names = ["shared"]
    names += [name for name, built_in in ALGORITHMS.items() if isinstance(algorithm, built_in)]
    if isinstance(algorithm, Tabu) and goes_beyond_paper(algorithm):
        names.append("guided")
    return {name: REVISIONS[name] for name in names}
