import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine.evaluation.budget import BudgetSpent
from engine.evaluation.workspace import remember
from engine.trees.creation import has_room

import obvious
import workbench


def error_of(expression, data, **settings):
    evaluator = workbench.evaluator(engine.Algorithm(**settings), data)
    return evaluator.evaluate(engine.from_text(expression))


@given(
    seed=st.integers(0, 2**32),
    rows=st.sampled_from([3, 20, 21, 22, 23, 1030]),
    slots=st.sampled_from([0, 8, 32, 128, 4096]),
    fitness=st.sampled_from(["r2", "abs_error"]),
)
def test_incremental_and_full_evaluation_agree_as_the_cache_turns_over(seed, rows, slots, fitness):
    algorithm = engine.Algorithm(
        functions=workbench.EVERY_FUNCTION, constants=(2.0,), max_length=30, fitness=fitness
    )
    data, rng = workbench.problem(rows), np.random.default_rng(seed)
    cached = workbench.evaluator(algorithm, data, cache_bytes=slots * 8 * (rows + 3))
    uncached = workbench.evaluator(algorithm, data, cache_bytes=0)
    grammar = cached.grammar
    trees = [workbench.random_tree(rng, grammar) for _ in range(25)]
    for _ in range(80):
        mine, other = rng.integers(len(trees), size=2)
        tree, donor, child = trees[mine], trees[other], grammar.blank()
        cut = engine.pick_node(rng, tree, 0.5)
        at = engine.pick_branch(rng, donor, 0.9, engine.room_at(grammar, tree, cut))
        remember(cached.work, donor, at)
        incremental = engine.evaluate_replacement(cached, tree, cut, donor, at)
        engine.splice(child, tree, cut, donor, at)
        assert incremental == uncached.evaluate(child)
        engine.mutate(rng, grammar, child, grammar.blank(2))
        assert engine.evaluate(cached, child) == uncached.evaluate(child)
        trees[mine] = child
    assert engine.to_text(cached.best) == engine.to_text(uncached.best)


@given(seed=st.integers(0, 2**32))
def test_many_rows_at_once_get_the_values_that_they_get_in_small_groups(seed):
    algorithm = engine.Algorithm(functions=workbench.EVERY_FUNCTION, constants=(2.0,))
    tree = workbench.random_tree(np.random.default_rng(seed), algorithm.grammar(2))
    x = workbench.problem(1300).train_x
    in_groups = np.concatenate([engine.predict(tree, group) for group in np.split(x, 4)])
    np.testing.assert_array_equal(engine.predict(tree, x), in_groups)


@given(seed=st.integers(0, 2**32))
def test_a_branch_has_room_exactly_if_it_is_within_the_room_at_the_cut(seed):
    rng, grammar = (
        np.random.default_rng(seed),
        engine.Algorithm(max_length=15, max_depth=5).grammar(2),
    )
    tree, donor = workbench.random_tree(rng, grammar), workbench.random_tree(rng, grammar)
    for cut in range(tree[0].length):
        length, depth = engine.room_at(grammar, tree, cut)
        for node in donor[: donor[0].length]:
            fits = node.length <= length and node.depth <= depth
            assert has_room(grammar, tree, cut, node) == fits


def test_a_replacement_computes_only_the_path_to_the_root():
    evaluator = workbench.evaluator(engine.Algorithm(), workbench.problem())
    tree, leaf = engine.from_text("x0*x1*x0*x1 + (x1 + x0)*x0"), engine.from_text("x1")
    engine.evaluate_replacement(evaluator, tree, 12, leaf, 0)
    evaluator.work.steps["symbol"] = 0
    engine.evaluate_replacement(evaluator, tree, 12, leaf, 0)
    assert np.count_nonzero(evaluator.work.steps["symbol"]) == 2


def test_one_run_never_reads_the_cache_of_another():
    tree, leaf = engine.from_text("x0*x1 + x0"), engine.from_text("x1")
    for seed in range(3):
        data = workbench.problem(seed=seed)
        evaluator = workbench.evaluator(engine.Algorithm(), data)
        error = engine.evaluate_replacement(evaluator, tree, 4, leaf, 0)
        assert error == error_of("x0*x1 + x1", data)


def test_a_tree_edited_by_hand_is_scored_as_it_now_is():
    data = workbench.problem()
    evaluator, tree = workbench.evaluator(engine.Algorithm(), data), engine.from_text("x0*x1 + x0")
    remember(evaluator.work, tree, 0)
    tree[1].symbol = engine.Symbol.SUB
    assert evaluator.evaluate(tree) == error_of("x0 - x1 + x0", data)


@pytest.mark.parametrize("rows", [5, 20, 22, 1001])
@pytest.mark.parametrize("expression", ["x0", "x0*x1 + 1e6", "div(sin(x1), x0) - x0*x0*x0"])
def test_both_fitness_measures_equal_their_definitions(expression, rows):
    data = workbench.problem(rows)
    values = obvious.output(expression, data.train_x)
    assert error_of(expression, data) == pytest.approx(1 - obvious.r2(values, data.train_y))
    absolute = np.abs(values - data.train_y).sum()
    assert error_of(expression, data, fitness="abs_error") == pytest.approx(absolute)


@pytest.mark.parametrize("expression", ["1.5", "div(x0, x0)", "x0 + 1e9 - x0", "x0*1e-13 + 1"])
def test_a_candidate_that_is_constant_up_to_rounding_has_r2_zero(expression):
    assert error_of(expression, workbench.problem()) == 1


@pytest.mark.parametrize("fitness", ["r2", "abs_error"])
@pytest.mark.parametrize("expression", ["exp(x0*1000)", "exp(x0*1000) - exp(x0*1000)"])
def test_a_candidate_that_is_not_finite_ranks_last(expression, fitness):
    assert error_of(expression, workbench.problem(), fitness=fitness) == math.inf


@pytest.mark.parametrize("scale", [1e-15, 1e23])
def test_the_scale_of_the_target_does_not_matter(scale):
    def errors(scale):
        data = workbench.problem(scale=scale)
        return [engine.run(engine.RandomSearch(), data, 300, seed).test_nmse for seed in range(5)]

    assert errors(scale) == pytest.approx(errors(1), rel=1e-9)


def test_the_trace_has_one_step_per_improvement_and_the_budget_is_final():
    evaluator = workbench.evaluator(engine.Algorithm(), workbench.problem(), budget=4)
    for expression in ("x1", "x0*x0*x0", "x1", "x0*x1 + x0*x0*x0"):
        evaluator.evaluate(engine.from_text(expression))
    assert evaluator.trace[: evaluator.tally.improvements]["evaluations"].tolist() == [1, 2, 4]
    with pytest.raises(BudgetSpent):
        engine.evaluate(evaluator, engine.from_text("x0"))
    assert evaluator.tally.evaluations == 4


@pytest.mark.parametrize(
    ("expression", "cause"), [("x0 + x0 + x0", "max_length"), ("x2", "does not have")]
)
def test_a_candidate_outside_the_grammar_is_refused(expression, cause):
    with pytest.raises(ValueError, match=cause):
        error_of(expression, workbench.problem(), max_length=3)
