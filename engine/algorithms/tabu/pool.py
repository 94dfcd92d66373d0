"""The pool of fragments, and the shapes of their outputs.

A shape is an output with mean 0 and length 1, so the product of two shapes is their correlation.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.creation import Grammar, Integers, ptc2
from engine.evaluator import Evaluator
from engine.jit import inline, kernel
from engine.lanes import Floats, aligned, padded
from engine.metrics import standardise
from engine.tree import Records, Tree, copy_branch, record
from engine.workspace import Workspace, compute

SAMPLE_ROWS = 10_000
_FACTS = record(length="i4", depth="i4", mean="f8", spread="f8", change="i8")


class Sample(NamedTuple):
    """The training rows on which outputs are compared."""

    indices: Integers  # Padded with copies of the first.
    rows: int


class Pool(NamedTuple):
    trees: Tree
    shapes: Floats
    facts: Records  # Of each fragment: its size, and the mean and length of its centred output.
    changes: Integers  # One number: how many fragments have been put in. Each notes its own turn.
    order: Integers  # A permutation, for drawing without replacement.
    sample: Sample


def new_pool(rng: Generator, evaluator: Evaluator, size: int) -> Pool:
    rows = int(evaluator.tally.rows)
    chosen = np.arange(rows)
    if rows > SAMPLE_ROWS:
        chosen = np.sort(np.argsort(rng.random(rows), kind="stable")[:SAMPLE_ROWS])
    indices = np.full(padded(len(chosen)), chosen[0])
    indices[: len(chosen)] = chosen
    return Pool(
        evaluator.grammar.blank(size),
        aligned(size, len(indices)),
        np.empty(size, _FACTS),
        np.zeros(1, np.int64),
        np.arange(size),
        Sample(indices, len(chosen)),
    )


@kernel
def sample_output(work: Workspace, sample: Sample, tree: Tree, at: int, out: Floats) -> None:
    slot, weight = compute(work, tree, at, True)
    row = work.memory[slot]
    if len(row) == len(out) and sample.rows < SAMPLE_ROWS:
        for i in range(len(out)):
            out[i] = weight * row[i]
    else:
        for i in range(len(out)):
            out[i] = weight * row[sample.indices[i]]


@inline
def shape_of(
    work: Workspace, sample: Sample, tree: Tree, at: int, out: Floats
) -> tuple[float, float]:
    """Write a branch's shape to `out`, and return its mean and spread (0 if it is constant)."""
    sample_output(work, sample, tree, at, out)
    return standardise(out, sample.rows)


@kernel
def put(work: Workspace, pool: Pool, fragment: int, tree: Tree, at: int) -> None:
    """Make a branch the pool's fragment of that number."""
    facts = pool.facts[fragment]
    pool.changes[0] += 1
    facts.length, facts.depth, facts.change = tree[at].length, tree[at].depth, pool.changes[0]
    facts.mean, facts.spread = shape_of(work, pool.sample, tree, at, pool.shapes[fragment])
    copy_branch(pool.trees[fragment], tree, at)


@inline
def fill(rng: Generator, evaluator: Evaluator, pool: Pool, length: int, depth: int) -> None:
    """Steps 2 and 3. The first pool has no constant nodes (section 6)."""
    functions, constants, inputs, weighted, max_length, max_depth = evaluator.grammar
    grammar = Grammar(functions, constants[:0], inputs, weighted, max_length, max_depth)
    for fragment in range(len(pool.trees)):
        ptc2(rng, grammar, pool.trees[fragment], length, depth)
        put(evaluator.work, pool, fragment, pool.trees[fragment], 0)


@inline
def fits(pool: Pool, fragment: int, room: tuple[int, int]) -> bool:
    facts = pool.facts[fragment]
    return bool((facts.length <= room[0]) & (facts.depth <= room[1]))
