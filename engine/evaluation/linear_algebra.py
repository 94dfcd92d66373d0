"""Products and projections of padded rows, summed in the same order on every CPU."""

from engine.compiler.arrays import Floats
from engine.compiler.jit import inline
from engine.compiler.simd import WIDTH, broadcast, load, store, total


@inline
def dot(a: Floats, b: Floats) -> float:
    sums = broadcast(0.0)
    for i in range(0, len(a), WIDTH):
        sums = sums + load(a, i) * load(b, i)
    return total(sums)


@inline
def four_dots(rows: Floats, b: Floats) -> tuple[float, float, float, float]:
    """`dot` of four rows with `b`, to the same bits. Four sums at once keep the CPU busy."""
    s0 = s1 = s2 = s3 = broadcast(0.0)
    for i in range(0, len(b), WIDTH):
        vector = load(b, i)
        s0 = s0 + load(rows[0], i) * vector
        s1 = s1 + load(rows[1], i) * vector
        s2 = s2 + load(rows[2], i) * vector
        s3 = s3 + load(rows[3], i) * vector
    return total(s0), total(s1), total(s2), total(s3)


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
