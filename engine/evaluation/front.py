"""The front of error against size: a run's best formula at each length."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.compiler.arrays import Records, record
from engine.compiler.jit import inline
from engine.trees.tree import NODE, Tree, scaled

LONGEST = 250  # Longer trees are not kept.
_MEMBER = record(error="f8", slope="f8", offset="f8")


class Front(NamedTuple):
    """Both arrays are indexed by length, and are empty in a run that keeps no front."""

    members: Records
    trees: Tree


_NO_FRONT = Front(np.empty(0, _MEMBER), np.empty((0, 0), NODE))


def new_front(max_length: int, is_kept: bool) -> Front:
    if not is_kept:
        return _NO_FRONT
    longest = min(max_length, LONGEST)
    members = np.zeros(longest + 1, _MEMBER)
    members["error"] = math.inf
    return Front(members, np.empty((longest + 1, longest), NODE))


@inline
def improves(front: Front, length: int, error: float) -> bool:
    """Whether a candidate is the best of its length so far."""
    return bool(length < len(front.members) and error < front.members[length].error)


@inline
def note_member(front: Front, length: int, error: float, scaling: tuple[float, float]) -> None:
    """Note the figures of the tree that the caller writes to `front.trees[length]`."""
    member = front.members[length]
    member.error = error
    member.slope, member.offset = scaling


def front_lengths(front: Front) -> Iterator[int]:
    """Of the members that are better than all shorter ones. The shortest comes first."""
    lowest = math.inf
    for length, (error, _, _) in enumerate(front.members.tolist()):
        if error < lowest:
            lowest = error
            yield length


def front_formulas(front: Front) -> list[Tree]:
    """Those members, with their scaling."""
    formulas = []
    for length in front_lengths(front):
        _, slope, offset = front.members[length].item()
        tree = front.trees[length, :length]
        formulas.append(tree if (slope, offset) == (1, 0) else scaled(tree, slope, offset))
    return formulas
