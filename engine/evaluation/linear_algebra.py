"""Products and projections of padded rows, summed in the same order on every CPU."""

from typing import Any

from numpy.typing import NDArray

from engine.compiler.arrays import Floats
from engine.compiler.jit import inline
from engine.compiler.simd import WIDTH, Vector, broadcast, load, store, total

Four = tuple[float, float, float, float]
_FourSums = tuple[Vector, Vector, Vector, Vector]


@inline
def are_equal(a: NDArray[Any], b: NDArray[Any]) -> bool:
    same = True
    for i in range(len(a)):
        same &= a[i] == b[i]
    return same


@inline
def dot(a: Floats, b: Floats) -> float:
    sums = broadcast(0.0)
    for i in range(0, len(a), WIDTH):
        sums = sums + load(a, i) * load(b, i)
    return total(sums)


@inline
def four_dots(rows: Floats, b: Floats) -> Four:
    """`dot` of four rows with `b`, to the same bits. Four sums at once keep the CPU busy."""
    zero = broadcast(0.0)
    sums = zero, zero, zero, zero
    for i in range(0, len(b), WIDTH):
        sums = _add_products(sums, rows, b, i)
    return _totals(sums)


@inline
def twelve_dots(rows: Floats, a: Floats, b: Floats, c: Floats) -> tuple[Four, Four, Four]:
    """`four_dots` with each of `a`, `b` and `c`, to the same bits. The rows are read once."""
    zero = broadcast(0.0)
    with_a = with_b = with_c = zero, zero, zero, zero
    for i in range(0, len(a), WIDTH):
        with_a = _add_products(with_a, rows, a, i)
        with_b = _add_products(with_b, rows, b, i)
        with_c = _add_products(with_c, rows, c, i)
    return _totals(with_a), _totals(with_b), _totals(with_c)


@inline
def _add_products(sums: _FourSums, rows: Floats, b: Floats, i: int) -> _FourSums:
    vector = load(b, i)
    return (
        sums[0] + load(rows[0], i) * vector,
        sums[1] + load(rows[1], i) * vector,
        sums[2] + load(rows[2], i) * vector,
        sums[3] + load(rows[3], i) * vector,
    )


@inline
def _totals(sums: _FourSums) -> Four:
    return total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3])


@inline
def set_multiple(out: Floats, factor: float, row: Floats) -> None:
    """out = factor * row."""
    for i in range(0, len(out), WIDTH):
        store(out, i, factor * load(row, i))


@inline
def set_product(out: Floats, factor: float, a: Floats, b: Floats) -> None:
    """out = factor * a * b."""
    for i in range(0, len(out), WIDTH):
        store(out, i, factor * load(a, i) * load(b, i))


@inline
def set_all(out: Floats, number: float) -> None:
    for i in range(0, len(out), WIDTH):
        store(out, i, broadcast(number))


@inline
def add_multiple(out: Floats, factor: float, row: Floats) -> None:
    """out += factor * row."""
    for i in range(0, len(out), WIDTH):
        store(out, i, load(out, i) + factor * load(row, i))


@inline
def project_out(row: Floats, axis: Floats) -> float:
    """Take from `row` its component along an axis of norm 1, and return that component."""
    component = dot(row, axis)
    add_multiple(row, -component, axis)
    return component
