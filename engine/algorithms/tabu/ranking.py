"""Keeps the n highest of a stream of scores, without sorting it."""

from engine.jit import inline, kernel
from engine.tree import Records, record

RANKED = record(score="f8", fragment="i8")


def shortlist_length(wanted: int) -> int:
    return 2 * wanted + 8


@kernel
def keep_highest(shortlist: Records, count: int, wanted: int) -> float:
    """Move the `wanted` highest of the first `count` to the front, and return the least of those.

    This is quickselect, with a partition that has no branch for the CPU to guess.
    """
    low, high = 0, count
    while True:
        _swap(shortlist, (low + high) // 2, high - 1)
        pivot, split = shortlist[high - 1].score, low
        for i in range(low, high - 1):
            ahead = shortlist[i].score > pivot
            _swap(shortlist, i, split)
            split += ahead
        _swap(shortlist, split, high - 1)
        if split >= wanted:
            high = split
            continue
        low = split + 1
        if high - low > 8 * (split + 1):  # Few were ahead: gather ties, or many would take long.
            for i in range(low, high):
                if shortlist[i].score == pivot:
                    _swap(shortlist, i, low)
                    low += 1
        if low >= wanted:
            return float(pivot)


@inline
def _swap(shortlist: Records, i: int, j: int) -> None:
    a, b = shortlist[i], shortlist[j]
    a.score, a.fragment, b.score, b.fragment = b.score, b.fragment, a.score, a.fragment
