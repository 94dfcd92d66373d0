"""The pool F of fragments, and their outputs O.

Outputs are kept standardised, with mean 0 and norm 1, so the product of two is their correlation.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.compiler.arrays import Floats, Integers, Records, record
from engine.compiler.jit import apart, inline, kernel
from engine.compiler.simd import aligned, padded
from engine.evaluation.evaluator import Evaluator
from engine.evaluation.metrics import standardise
from engine.evaluation.workspace import Workspace, compute
from engine.trees.creation import Grammar, ptc2
from engine.trees.tree import Tree, copy_branch

SAMPLE_ROWS = 10_000
_STATS = record(output_mean="f8", output_norm="f8")  # The norm is that after centring.


class Sample(NamedTuple):
    """The training rows on which outputs are compared."""

    indices: Integers  # Padded with copies of the first.
    rows: int


class Pool(NamedTuple):
    """The fragments that moves insert, and what is known of each."""

    trees: Tree
    standardised: Floats
    stats: Records
    lengths: Integers
    depths: Integers
    changes: Integers  # One number: how many fragments have been put in.
    changed: Integers  # A ring: the fragment of change number i is at i % size.
    order: Integers  # A permutation, for drawing without replacement.
    sample: Sample


def new_pool(rng: Generator, evaluator: Evaluator, trees: Tree) -> Pool:
    """Make a pool that keeps its fragments in `trees`. On large data, draw the sample of rows."""
    size = len(trees)
    rows = int(evaluator.tally.rows)
    chosen = np.arange(rows)
    if rows > SAMPLE_ROWS:
        chosen = np.sort(np.argsort(rng.random(rows), kind="stable")[:SAMPLE_ROWS])
    indices = np.full(padded(len(chosen)), chosen[0])
    indices[: len(chosen)] = chosen
    return Pool(
        trees=trees,
        standardised=aligned(size, len(indices)),
        stats=np.empty(size, _STATS),
        lengths=np.empty(size, np.int64),
        depths=np.empty(size, np.int64),
        changes=np.zeros(1, np.int64),
        changed=np.empty(size, np.int64),
        order=np.arange(size),
        sample=Sample(indices, len(chosen)),
    )


@kernel
def sample_output(work: Workspace, sample: Sample, tree: Tree, at: int, out: Floats) -> None:
    """Write to `out` a branch's output on the sample's rows."""
    slot, weight = compute(work, tree, at, True)
    row = work.outputs[slot]
    if len(row) == len(out):  # The sample is all the rows.
        for i in range(len(out)):
            out[i] = weight * row[i]
    else:
        for i in range(len(out)):
            out[i] = weight * row[sample.indices[i]]


@inline
def standardised_output(
    work: Workspace, sample: Sample, tree: Tree, at: int, out: Floats
) -> tuple[float, float]:
    """Write a branch's standardised output, and return its mean and norm (0 for a constant)."""
    sample_output(work, sample, tree, at, out)
    return standardise(out, sample.rows)


@kernel
def put(work: Workspace, pool: Pool, fragment: int, tree: Tree, at: int) -> None:
    """Make a branch the pool's fragment of that number."""
    stats = pool.stats[fragment]
    pool.changed[pool.changes[0] % len(pool.changed)] = fragment
    pool.changes[0] += 1
    pool.lengths[fragment] = tree[at].length
    pool.depths[fragment] = tree[at].depth
    output = pool.standardised[fragment]
    stats.output_mean, stats.output_norm = standardised_output(work, pool.sample, tree, at, output)
    copy_branch(pool.trees[fragment], tree, at)


@apart  # Within the search's loop it took half as long again.
def fill(rng: Generator, evaluator: Evaluator, pool: Pool, length: int, depth: int) -> None:
    """Create and evaluate the first fragments, which have no constant nodes (section 6)."""
    functions, constants, inputs, weighted, max_length, max_depth = evaluator.grammar
    grammar = Grammar(functions, constants[:0], inputs, weighted, max_length, max_depth)
    for fragment in range(len(pool.trees)):
        ptc2(rng, grammar, pool.trees[fragment], length, depth)
        put(evaluator.work, pool, fragment, pool.trees[fragment], 0)


@inline
def fits(pool: Pool, fragment: int, room: tuple[int, int]) -> bool:
    """Whether a fragment is within `room` (length, depth)."""
    return bool((pool.lengths[fragment] <= room[0]) & (pool.depths[fragment] <= room[1]))
