"""Rows that are nearly equal in all inputs or in some, as those of one specimen are."""

import numpy as np

import engine
from sweep.data.dataset import Integers, group_rows

ENOUGH_GROUPS = 10  # For a split. With fewer, holding some out would leave too little to fit.
MOST_INPUTS = 20  # Only so many are each tried alone, since that takes time.
_LINKED_ROWS = 2000  # Linking takes time by the square. Further rows join their nearest.
_FEWEST_CLUSTERS = 3
_REACHES = [0.0, *(2.0 ** np.arange(-16, -2, 0.5))]  # As shares of each input's range.
_NEAR_EQUAL = 0.2  # Of the distance between evenly scattered rows. Few are so near by luck.
_SURVIVING = 0.75  # Of evenly scattered rows, at most half of the clusters survive a wider reach.
_CROWD = 5  # A cluster of so many times the mean size is only where the rows are densest.
_MOST_WITHIN = 0.25  # The share of an input's variance that may lie within the clusters of a split.


def near_equal_rows(x: engine.Floats) -> Integers:
    """Number the very tight clusters of rows. Without any, only equal rows share a number."""
    found = _near_clusterings(x)
    return found[0] if found else group_rows(x)


def groups_to_split(x: engine.Floats) -> tuple[Integers, bool]:
    """Number the rows that no split may part, and say if those are clusters, or only equal rows."""
    equal = group_rows(x)
    for near in _near_clusterings(x)[:1]:
        if near.max() < equal.max() and all(_is_tight(column, near) for column in x.T):
            return near, True
    specimens = [each for each in _specimens(x) if each.max() < equal.max()]
    return (specimens[0], True) if specimens else (equal, False)


def _specimens(x: engine.Floats) -> list[Integers]:
    """The clusters of single inputs that are no design of an experiment, the likeliest first.

    A specimen keeps its properties while other inputs vary. It shows in that several inputs have
    the same clusters, or that one has many values which nobody would choose.
    """
    found = [
        (each, labels)
        for each in x.T[:MOST_INPUTS]
        for labels in _near_clusterings(each[:, None])[:1]
    ]
    specimens = []
    for column, labels in found:
        sharing = sum(np.array_equal(labels, other) for _, other in found)
        values = np.bincount(labels, column) / np.bincount(labels)
        is_designed = (
            len(values) < ENOUGH_GROUPS or has_even_steps(values) or _has_even_ratios(values)
        )
        if (sharing > 1 or not is_designed) and _is_tight(column, labels):
            specimens.append((-sharing, len(values), labels))
    return [labels for *_, labels in sorted(specimens, key=lambda each: each[:2])]


def has_even_steps(values: engine.Floats) -> bool:
    """Whether most steps from one value to the next larger are about the same."""
    steps = np.diff(np.sort(values))
    return bool(np.isclose(steps, np.median(steps), rtol=0.1, atol=0).mean() > 0.5)


def _has_even_ratios(values: engine.Floats) -> bool:
    return has_even_steps(np.log(np.abs(values[values != 0])))


def _near_clusterings(x: engine.Floats) -> list[Integers]:
    spacing = min(len(x), _LINKED_ROWS) ** (-1 / x.shape[1])
    return clusterings(x, _NEAR_EQUAL * spacing)


def _is_tight(column: engine.Floats, clusters: Integers) -> bool:
    """By rank, since beside a few huge values all the others look alike."""
    ranks = np.searchsorted(np.sort(column), column)
    means = np.bincount(clusters, ranks) / np.bincount(clusters)
    return bool((ranks - means[clusters]).var() <= _MOST_WITHIN * ranks.var())


def clusterings(x: engine.Floats, most_reach: float = 1.0) -> list[Integers]:
    """Each way in which the rows fall into clusters, the clearest first.

    Rows are linked if they are within a reach of each other. What is linked counts as clusters if
    a wider reach leaves most of them apart.
    """
    from scipy.cluster.hierarchy import fcluster, linkage  # SciPy is slow to import.
    from scipy.spatial import KDTree

    wider = 2.0 if x.shape[1] == 1 else 1.5  # Either takes in at least twice the room.
    spread = np.ptp(x, axis=0)
    scaled = (x - x.min(axis=0)) / np.where(spread > 0, spread, 1)
    linked = np.random.default_rng(0).permutation(len(x))[:_LINKED_ROWS]
    tree = linkage(scaled[linked], "single")

    def count_at(reach: float) -> int:
        return len(linked) - int(np.searchsorted(tree[:, 2], reach, side="right"))

    def surviving(reach: float) -> float:
        return count_at(wider * reach) / count_at(reach)

    counts: list[int] = []
    found = []
    reaches = [reach for reach in _REACHES if reach <= most_reach]
    for reach in sorted(reaches, key=lambda reach: (-surviving(reach), reach)):
        count = count_at(reach)
        is_tight = surviving(reach) >= _SURVIVING and _FEWEST_CLUSTERS <= count <= len(linked) / 2
        if not is_tight or count in counts:
            continue
        labels = fcluster(tree, reach, "distance")
        if np.bincount(labels).max() <= len(linked) * min(_CROWD / count, 0.5):
            counts.append(count)
            # Any near row will do, which is far quicker to find than the nearest.
            _, near = KDTree(scaled[linked]).query(scaled, eps=1.0)
            found.append(group_rows(labels[near, None].astype(float)))
    return found
