"""Shortlists of n fragments: the highest scoring ones, or random ones."""

from numpy.random import Generator

from engine.algorithms.tabu.pool import Pool, fits
from engine.compiler.arrays import Floats, Integers, Records, record
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import lowest_bit
from engine.rng import below

RANKED = record(score="f8", fragment="i8")
BATCH = 48  # So many fragments are sifted at once, into the bits of one integer.


def shortlist_length(wanted: int) -> int:
    """How many entries `highest` gathers before it drops all but the `wanted` best."""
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
    count = 0
    for start in range(0, len(scores), BATCH):
        bits = contenders(pool, room, scores, within[0], start)
        count, within = enlist(scores, start, bits, within, shortlist, count, wanted)
    return close(shortlist, count, wanted)


@inline
def enlist(
    scores: Floats,
    start: int,
    bits: int,
    within: tuple[float, float],
    shortlist: Records,
    count: int,
    wanted: int,
) -> tuple[int, tuple[float, float]]:
    """Add a batch's contenders to a list of `count`. Return the new `count` and `within`."""
    threshold, ceiling = within
    while bits != 0:
        fragment = start + lowest_bit(bits)
        bits &= bits - 1
        # It is always written, and kept only if it qualifies: the CPU has nothing to guess.
        score = scores[fragment]
        shortlist[count].score = score
        shortlist[count].fragment = fragment
        count += (score > threshold) & (score < ceiling)
        if count == len(shortlist):
            threshold = keep_highest(shortlist, count, wanted)
            count = wanted
    return count, (threshold, ceiling)


@inline
def close(shortlist: Records, count: int, wanted: int) -> int:
    """Drop all but the `wanted` best of a list of `count`, and return how many are left."""
    if count > wanted:
        keep_highest(shortlist, count, wanted)
    return min(count, wanted)


@inline
def contenders(
    pool: Pool, room: tuple[int, int], scores: Floats, threshold: float, start: int
) -> int:
    """Bit i is set if fragment `start + i` fits, and scores above the threshold."""
    count = len(scores) - start
    if count >= BATCH:  # For a count that it knows, the compiler writes no loop.
        return _contending(pool, room, scores, threshold, start, BATCH)
    return _contending(pool, room, scores, threshold, start, count)


@inline
def _contending(
    pool: Pool, room: tuple[int, int], scores: Floats, threshold: float, start: int, count: int
) -> int:
    some, lengths, depths = scores[start:], pool.lengths[start:], pool.depths[start:]
    bits = 0
    for i in range(count):
        bits |= ((some[i] > threshold) & (lengths[i] <= room[0]) & (depths[i] <= room[1])) << i
    return bits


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
def put_in_order(items: Integers) -> None:
    """Write 0, 1, 2 and so on, for `draw` to draw from."""
    for i in range(len(items)):
        items[i] = i


@inline
def draw(rng: Generator, items: Integers, drawn: int) -> int:
    """Draw an item that is not among the first `drawn`, and move it there (Fisher–Yates)."""
    return take(items, drawn, drawn + below(rng, len(items) - drawn))


@inline
def take(items: Integers, drawn: int, other: int) -> int:
    """Move the item at `other` to just after the first `drawn`, and return it."""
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
        pivot = shortlist[high - 1].score
        split = low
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
    a.score, b.score = b.score, a.score
    a.fragment, b.fragment = b.fragment, a.fragment
