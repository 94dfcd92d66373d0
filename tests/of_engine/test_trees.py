import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine

import obvious
from workbench import EVERY_FUNCTION, random_tree

seeds = st.integers(0, 2**32)
grammars = st.builds(
    engine.Algorithm,
    functions=st.sets(st.sampled_from(EVERY_FUNCTION), min_size=1).map(tuple),
    constants=st.sampled_from([(), (1.0,), (-2.5, 0.0)]),
    weighted_variables=st.booleans(),
    max_length=st.integers(1, 60),
    max_depth=st.integers(1, 9),
).map(lambda algorithm: algorithm.grammar(2))


def is_valid(tree, grammar):
    within = tree[0].length <= grammar.max_length and tree[0].depth <= grammar.max_depth
    symbols = {node[0] for node in obvious.branches(obvious.nested(tree))}
    return within and obvious.is_measured(tree) and symbols <= {0, 1, *grammar.functions}


@given(grammars, seeds, st.integers(1, 9))
def test_every_method_makes_measured_trees_within_the_limits(grammar, seed, depth):
    rng, tree = np.random.default_rng(seed), grammar.blank()
    for method in (engine.grow, engine.full):
        method(rng, grammar, tree, depth)
        assert is_valid(tree, grammar)
        assert tree[0].depth <= depth
    assert is_valid(random_tree(rng, grammar), grammar)


@given(grammars, seeds)
def test_mutation_keeps_trees_measured_and_within_the_limits(grammar, seed):
    rng = np.random.default_rng(seed)
    tree, spare = random_tree(rng, grammar), grammar.blank(2)
    for _ in range(12):
        engine.mutate(rng, grammar, tree, spare)
        assert is_valid(tree, grammar)


def test_full_trees_are_complete():
    grammar = engine.Algorithm().grammar(1)
    tree = grammar.blank()
    engine.full(np.random.default_rng(0), grammar, tree, 5)
    assert (tree[0].length, tree[0].depth) == (31, 5)


def test_ramped_half_and_half_alternates_methods_over_depths_two_to_six():
    grammar, rng = engine.Algorithm().grammar(1), np.random.default_rng(0)
    trees = grammar.blank(20)
    for member, tree in enumerate(trees):
        engine.ramped_half_and_half(rng, grammar, tree, member, 6, 0)
    assert trees[::2, 0]["length"].tolist() == [3, 7, 15, 31, 63] * 2
    assert all(2 <= depth <= 2 + i % 5 for i, depth in enumerate(trees[1::2, 0]["depth"]))


def test_ptc2_draws_lengths_uniformly():
    grammar = engine.Algorithm(functions=("+", "sin"), max_length=10).grammar(1)
    rng = np.random.default_rng(0)
    lengths = Counter(int(random_tree(rng, grammar)[0].length) for _ in range(3000))
    assert sorted(lengths) == list(range(1, 11))
    assert all(240 < count < 360 for count in lengths.values())


def test_the_chance_of_an_inner_node_is_for_all_of_them_together():
    tree, rng = engine.from_text("x0 + sin(x0*x0)"), np.random.default_rng(0)
    picks = Counter(engine.pick_node(rng, tree, 0.9) for _ in range(6000))
    shares = [picks[at] / 6000 for at in range(6)]
    assert shares == pytest.approx([0.3, 1 / 30, 0.3, 0.3, 1 / 30, 1 / 30], abs=0.02)


@given(grammars, seeds)
def test_splicing_equals_replacement_in_a_nested_tree(grammar, seed):
    rng = np.random.default_rng(seed)
    tree, donor = random_tree(rng, grammar), random_tree(rng, grammar)
    cut, at = int(rng.integers(tree[0].length)), int(rng.integers(donor[0].length))
    child = np.empty(120, engine.NODE)
    engine.splice(child, tree, cut, donor, at)
    expected = obvious.replaced(obvious.nested(tree), cut, obvious.nested(donor, at))
    assert obvious.nested(child) == expected
    assert obvious.is_measured(child)


@given(grammars, seeds)
def test_text_keeps_every_bit_of_a_formula(grammar, seed):
    rng = np.random.default_rng(seed)
    tree, x = random_tree(rng, grammar), rng.uniform(-2, 2, (9, 2))
    text, values = engine.to_text(tree), engine.predict(tree, x)
    np.testing.assert_array_equal(engine.predict(engine.from_text(text), x), values)
    if not any(name in text for name in ("sin", "cos", "exp", "log")):
        np.testing.assert_array_equal(obvious.output(text, x), values)


@pytest.mark.parametrize(
    "text", ["", "x0 +", "x0 / x1", "y", "sin(x0, x1)", "__import__('os')", "1e999", "x0 % 2"]
)
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match=r"formula|not finite"):
        engine.from_text(text)


def test_operators_never_write_or_read_beyond_an_array():
    grammar, rng = engine.Algorithm().grammar(1), np.random.default_rng(0)
    short, tree = engine.from_text("x0 + x0"), engine.from_text("x0*x0 + x0")
    with pytest.raises(ValueError, match="does not fit"):
        engine.copy_branch(short, tree, 0)
    with pytest.raises(ValueError, match="does not fit"):
        engine.splice(short, tree, 4, tree, 0)
    for position in (-1, 5):
        with pytest.raises(IndexError, match="no node"):
            engine.splice(grammar.blank(), tree, position, tree, 0)
        with pytest.raises(IndexError, match="no node"):
            engine.room_at(grammar, tree, position)
    engine.full(rng, grammar, short, 6)
    assert short[0].length == 3


@pytest.mark.slow
def test_threads_can_read_formulas_while_the_collector_runs_finalisers():
    class Cycle:
        def __init__(self):
            self.itself = self

        def __del__(self):
            time.sleep(1e-3)  # Another thread takes over, in the middle of a parse.

    def read(depth):
        if depth:
            return read(depth - 1)
        for _ in range(20):
            Cycle()
            parsed = engine.parse(f"[{'sin(x0), ' * 3000}]")
        return len(parsed.elts)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(4))) == [3000] * 4
