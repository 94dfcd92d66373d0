"""Shortlists of n fragments: the highest scoring ones, or random ones."""

from numpy.random import Generator

from engine.algorithms.tabu.pool import Pool, fits
from engine.chance import below
from engine.creation import Integers
from engine.jit import inline, kernel
from engine.lanes import Floats
from engine.tree import Records, record

RANKED = record(score="f8", fragment="i8")


def shortlist_length(wanted: int) -> int:
    return 2 * wanted + 8


@kernel
def highest(
    pool: Pool,
    room: tuple[int, int],
    scores: Floats,
    within: tuple[float, float],
    shortlist: Records,
    wanted: int,
) -> int:
    """List the best fragments that fit and score strictly `within`, and return how many."""
    count, (bar, ceiling) = 0, within
    for fragment in range(len(scores)):
        score = scores[fragment]
        if score > bar:
            shortlist[count].score, shortlist[count].fragment = score, fragment
            count += (score < ceiling) & fits(pool, fragment, room)
            if count == len(shortlist):
                count, bar = wanted, keep_highest(shortlist, count, wanted)
    if count > wanted:
        keep_highest(shortlist, count, wanted)
    return min(count, wanted)


@kernel
def at_random(
    rng: Generator, pool: Pool, room: tuple[int, int], shortlist: Records, wanted: int
) -> int:
    """List distinct fragments that fit, and return how many."""
    count = 0
    for drawn in range(len(pool.order)):
        fragment = draw(rng, pool.order, drawn)
        shortlist[count].fragment = fragment
        count += fits(pool, fragment, room)
        if count == wanted:
            break
    return count


@inline
def draw(rng: Generator, items: Integers, drawn: int) -> int:
    """One step of a shuffle: an item that is not among the first `drawn`, and now joins them."""
    other = drawn + below(rng, len(items) - drawn)
    items[drawn], items[other] = items[other], items[drawn]
    return int(items[drawn])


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
