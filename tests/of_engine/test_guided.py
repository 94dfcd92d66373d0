import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine.algorithms.guided.additions import AddedKind
from engine.algorithms.guided.linearisation import compute_residual, differentiate
from engine.algorithms.guided.restarts import has_stalled, new_progress
from engine.algorithms.tabu.neighbourhood import Kind
from engine.evaluation.budget import BudgetSpent

import obvious
import workbench
from workbench import GuidedSituation

EVERY_OPERATOR = "div(sin(x0*x1) - exp(0.3*x1), sqrt(x0) + 2.0) + log(x1 + 5.0)*cos(x0 - 0.5)"
EVERY_OPERATOR += " + abs(x0)**tanh(x1)"
EVERYWHERE = {"mode": "guided", "cut_points": 80, "moves": 240}


def model(here):
    """The slope that scales the current tree, and the residual that is left."""
    values, y = here.values(here.walk.tree), here.data.train_y
    line = np.polyfit(values, y, 1) if here.evaluator.tally.scaled else (1, 0)
    return line[0], y - np.polyval(line, values)


def finite_difference(here, cut):
    def nudged(step):
        branch = engine.from_text(f"({engine.to_text(here.walk.tree[cut:])}) + {step}")
        tree = np.empty(200, engine.NODE)
        engine.splice(tree, here.walk.tree, cut, branch, 0)
        return here.values(tree)

    return model(here)[0] * (nudged(1e-6) - nudged(-1e-6)) / 2e-6


def least_squares(here, columns, wanted):
    """The coefficients, and the squared error that is left. The model's offset is free."""
    offset = [np.ones(len(wanted))] * bool(here.evaluator.tally.scaled)
    matrix = np.column_stack([*columns, *offset])
    coefficients = np.linalg.lstsq(matrix, wanted, rcond=1e-7)[0]
    return coefficients, np.sum((wanted - matrix @ coefficients) ** 2)


@pytest.mark.parametrize("fitness", ["r2", "abs_error"])
def test_the_gradient_equals_finite_differences(fitness):
    here = GuidedSituation(EVERY_OPERATOR, fitness=fitness, **EVERYWHERE)
    walk = here.walk
    linearisation = here.additions.linearisation
    compute_residual(here.evaluator, walk.pool.sample, linearisation, walk.tree)
    assert linearisation.residual[:21] == pytest.approx(model(here)[1])
    for cut in reversed(range(walk.tree[0].length)):
        differentiate(here.evaluator.work, walk.pool.sample, linearisation, walk.tree, cut)
        expected = finite_difference(here, cut)
        assert linearisation.gradients[cut, :21] == pytest.approx(expected, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("fitness", ["r2", "abs_error"])
def test_guided_moves_are_the_best_least_squares_fits(fitness):
    here = GuidedSituation("x1*(x0 + 2.0) + x0", fitness=fitness, pool_size=40, **EVERYWHERE)
    moves, residual = here.moves(), model(here)[1]
    assert set(moves["cut"]) == set(range(7))  # The constant too, like any branch.
    assert set(moves["kind"]) == {Kind.SCALED}
    for cut in range(7):
        g = finite_difference(here, cut)
        wanted = residual + g * here.values(here.walk.tree[cut:])
        fragments = [here.values(tree) for tree in here.walk.pool.trees]
        fits = [least_squares(here, [g * f, g], wanted) for f in fragments]
        chosen = moves[moves["cut"] == cut]
        best = sorted(error for _, error in fits)[:3]
        assert sorted(fits[move.fragment][1] for move in chosen) == pytest.approx(best, rel=1e-5)
        for move in chosen:
            a, b, *_ = fits[move.fragment][0]
            assert move.slope == pytest.approx(a, rel=1e-5)
            if np.ptp(g) > 1e-6 or fitness == "abs_error":  # Else b and the offset are one.
                assert move.offset == pytest.approx(b, rel=1e-5)


def test_a_growing_move_keeps_the_branch_and_the_pool():
    here = GuidedSituation(
        "x0*x1", ["x0*x0*x0"], mode="guided", growth_rate=1, cut_points=3, moves=3
    )
    moves = here.moves()
    for move in moves:
        g = finite_difference(here, move.cut)
        (a, _), _ = least_squares(here, [g * here.data.train_x[:, 0] ** 3], model(here)[1])
        assert (move.kind, move.slope) == (AddedKind.GROWN, pytest.approx(a, rel=1e-5))
    move = next(move for move in moves if move.cut == 0)
    here.apply(move)
    assert engine.to_text(here.walk.tree) == f"{float(move.slope)!r}*(x0*x0*x0) + x0*x1"
    assert engine.to_text(here.walk.pool.trees[0]) == "x0*x0*x0"


def test_a_constant_is_refitted_in_place_in_any_mode():
    settings = {"refit_constants": True, "weighted_variables": False, "fitness": "abs_error"}
    here = GuidedSituation("x0*x1 + 7.0*(x0*x0*x0)", cut_points=80, moves=80, **settings)
    (move,) = (move for move in here.moves() if move.kind == AddedKind.REFITTED)
    here.apply(move)
    assert here.values(here.walk.tree) == pytest.approx(here.data.train_y)
    assert here.walk.tree[0].length == 11


@pytest.mark.parametrize(("merging", "kept"), [(False, "2.0*(x0*x1) + 3.0"), (True, "x0*x1")])
def test_a_scaled_branch_enters_the_pool_without_its_scaling(merging, kept):
    here = GuidedSituation(
        "2.0*(x0*x1) + 3.0", ["x1"], merge_scaling=merging, cut_points=9, moves=9
    )
    here.apply(next(move for move in here.moves() if move.cut == 0))
    assert engine.to_text(here.walk.pool.trees[0]) == kept
    assert here.walk.tree[0].length == (3 if merging else 5)  # A variable has a weight already.


def test_a_walk_stalls_after_a_stretch_without_real_progress():
    progress = new_progress(100, 0.1)
    steps = [(1.0, 10), (0.5, 90), (0.47, 150), (0.46, 189), (0.46, 190), (0.9, 200), (0.9, 299)]
    assert [has_stalled(progress, *step) for step in steps] == [False] * 4 + [True, False, False]


@given(
    mode=st.sampled_from(["semantic", "random", "guided"]),
    functions=st.sets(st.sampled_from(workbench.EVERY_FUNCTION), min_size=1).map(tuple),
    fitness=st.sampled_from(["r2", "abs_error"]),
    max_length=st.sampled_from([1, 4, 9, 40]),
    max_depth=st.sampled_from([2, 3, 8]),
    growth_rate=st.sampled_from([0, 0.5, 1]),
    restart_after=st.sampled_from([0, 1, 300]),
    refit_constants=st.booleans(),
    merge_scaling=st.booleans(),
    weighted_variables=st.booleans(),
    reject_poles=st.booleans(),
)
def test_any_mix_of_additions_stays_within_budget_and_limits(**settings):
    algorithm, data = (
        engine.Tabu(cut_points=4, fragments=3, pool_size=30, **settings),
        workbench.problem(),
    )
    result = engine.run(algorithm, data, 1000, seed=0)
    assert result.evaluations == 1000 or result.stop_reason == "no_move"
    assert result.formula_length <= settings["max_length"]
    assert result.formula_depth <= settings["max_depth"]
    if result.train_nmse is not None:
        values = engine.predict(engine.from_text(result.expression), data.train_x)
        assert result.train_nmse == pytest.approx(
            np.mean((values - data.train_y) ** 2) / data.train_y.var()
        )


@pytest.mark.parametrize("mode", ["semantic", "random"])
def test_the_guided_loop_with_every_addition_off_is_the_papers(mode):
    paper = engine.Tabu(mode=mode, cut_points=5, fragments=3, pool_size=60)
    for seed in range(3):
        expected = engine.run(paper, "keijzer-13", 3000, seed)
        result = engine.run(engine.Guided(**paper.settings()), "keijzer-13", 3000, seed)
        assert result.expression == expected.expression
        assert result.trace.tolist() == expected.trace.tolist()


def is_rejected(expression, low, high):
    x = np.linspace([low, low], [high, high], 9)
    data = engine.Problem("line", x, x[:, 0], x, x[:, 0])
    evaluator = workbench.evaluator(engine.Algorithm(reject_poles=True), data)
    return evaluator.evaluate(engine.from_text(expression)) == math.inf


@pytest.mark.parametrize(
    ("expression", "low", "high", "rejected"),
    [
        ("div(1, x0 - 0.1)", -1, 1, True),
        ("div(1, x0 - 1.2)", -1, 1, True),  # Just beyond the data.
        ("div(1, x0 - 1.4)", -1, 1, False),
        ("div(1, x0)", 1, 100, False),
        ("div(1, 1 + x0*x0)", -3, 3, False),
        ("div(1, 1 + x0*x1)", -3, 3, True),
        ("sin(log(x0))", -1, 1, True),
        ("div(x1, 2 + sin(x0)) + sqrt(x0)", -9, 9, False),
    ],
)
def test_poles_within_the_inputs_range_are_rejected(expression, low, high, rejected):
    assert is_rejected(expression, low, high) == rejected


@given(st.integers(0, 2**32))
def test_bounds_hold_every_value_within_the_range(seed):
    from engine.evaluation.workspace import compute

    algorithm = engine.Algorithm(
        functions=tuple(engine.FUNCTIONS), constants=(2.0, -3.0), max_length=12, reject_poles=True
    )
    data, rng = workbench.problem(), np.random.default_rng(seed)
    evaluator = workbench.evaluator(algorithm, data)
    x = rng.uniform(data.train_x.min(axis=0), data.train_x.max(axis=0), (500, 2))
    for _ in range(10):
        tree = workbench.random_tree(rng, evaluator.grammar)
        slot, weight = compute(evaluator.work, tree, 0, True)
        low, high = sorted(weight * evaluator.work.bounds[slot, :2])
        expression = engine.to_text(tree)
        if math.isnan(low):  # Only these can have a pole, or overflow.
            assert re.search(r"div|log|exp|\*\*|\btan|asin", expression)
            continue
        values = obvious.output(expression, x)
        slack = 1e-9 * max(abs(low), abs(high))
        assert ((low - slack <= values) & (values <= high + slack)).all()


def with_zeros():
    """Both inputs are often 0, so that nearly every large random tree may have a pole."""
    x = np.random.default_rng(0).integers(0, 4, (2, 60, 2)).astype(float)
    y = x[..., 0] * x[..., 1] + x[..., 0]
    return engine.Problem("zeros", x[0], y[0], x[1], y[1])


@pytest.mark.parametrize("name", ["guided", "tabu"])
def test_a_walk_never_starts_from_a_rejected_tree(name):
    algorithm = engine.ALGORITHMS[name](reject_poles=True)
    for seed in range(20):
        first_valid = engine.run(algorithm, with_zeros(), 1500, seed).trace["evaluations"][0]
        assert engine.run(algorithm, with_zeros(), first_valid, seed).iterations == 0
        assert first_valid < 20


@pytest.mark.parametrize("weighted", [False, True])
def test_variables_take_weights_only_where_the_setting_allows_them(weighted):
    algorithm = engine.Guided(weighted_variables=weighted)
    evaluator = workbench.evaluator(algorithm, workbench.problem(), 3000)
    with pytest.raises(BudgetSpent):
        algorithm.search(np.random.default_rng(0), evaluator)
    best = evaluator.best[: evaluator.best[0].length]
    assert (best["value"][best["symbol"] == engine.Symbol.VARIABLE] != 1).any() == weighted


def test_rejection_does_not_depend_on_the_cache():
    evaluator = workbench.evaluator(engine.Algorithm(reject_poles=True), workbench.problem())
    tree = engine.from_text("div(1.0, (x0 + x0)*x1 + 0.1)")
    engine.evaluate_replacement(evaluator, tree, 7, tree, 7)  # Caches x0 + x0.
    assert engine.evaluate_replacement(evaluator, tree, 7, tree, 4) == math.inf
