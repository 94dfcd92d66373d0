"""The screen of semantic mode changes no shortlist, whatever the data."""

import dataclasses

import numpy as np
import pytest

import engine
from engine.algorithms.tabu import neighbourhood
from engine.algorithms.tabu.pool import SAMPLE_ROWS, put
from engine.algorithms.tabu.ranking import RANKED, highest, shortlist_length
from engine.algorithms.tabu.screening import is_screened
from engine.algorithms.tabu.sketches import new_sketches, r2_bound, sketch_branch, sketch_pool
from engine.algorithms.tabu.tabu_list import ROUNDING
from engine.evaluation.linear_algebra import dot
from engine.evaluation.metrics import standardise
from sweeps.tabus import Tabus

import workbench
from workbench import Situation

ROWS = 403  # Enough for the screen, and no whole number of vectors.
INPUTS = {
    "plain": lambda x: x,
    "huge": lambda x: x * 1e120,
    "tiny": lambda x: x * 1e-120,
    "far from 0": lambda x: x + 1e9,
    "nearly equal": lambda x: x[:, :1] + 1e-6 * x,
    "one constant": lambda x: x * [1, 0],
    "few values": np.round,
    "spiky": lambda x: x**-7.0,
}


def problem(inputs):
    plain = workbench.problem(ROWS)
    return dataclasses.replace(plain, train_x=INPUTS[inputs](plain.train_x))


@pytest.mark.parametrize("inputs", INPUTS)
def test_screened_shortlists_are_those_of_the_exact_scores_in_the_same_order(inputs):
    here = Situation("x0*x1 + x0", data=problem(inputs), cut_points=6, moves=18)
    pool, near = here.walk.pool, here.walk.neighbourhood
    expected = np.empty(shortlist_length(3), RANKED)
    bounds = 0
    for _ in range(40):
        moves = here.moves()
        for number, cut in enumerate(near.cuts[: len(set(moves["cut"]))]):
            if cut.by_similarity:
                exact = np.array([dot(f, near.standardised[number]) for f in pool.standardised])
                room, within = (cut.room_length, cut.room_depth), (-np.inf, 1 - ROUNDING)
                count = highest(pool, room, exact * exact, within, expected, 3)
                assert near.shortlists[number, : cut.selected].tolist() == expected[:count].tolist()
                assert (near.similarities.scores[near.rows[number]] >= exact * exact).all()
                bounds += np.isnan(near.similarities.correlations[near.rows[number]]).sum()
        here.apply(moves[here.rng.integers(len(moves))])
    assert bounds > 0


@pytest.mark.parametrize("settings", [{}, {"growth_rate": 0.3, "restart_after": 500}])
def test_a_run_is_the_same_without_the_screen(monkeypatch, settings):
    tabu = engine.Tabu(cut_points=15, fragments=7, pool_size=200, **settings)
    screened = engine.run(tabu, problem("plain"), 5000, seed=0)
    monkeypatch.setattr(neighbourhood, "screening_pays", lambda *_: False)
    plain = engine.run(tabu, problem("plain"), 5000, seed=0)
    assert (screened.expression, screened.trace.tolist()) == (
        plain.expression,
        plain.trace.tolist(),
    )


@pytest.mark.parametrize("rows", [4, ROWS + 1, SAMPLE_ROWS])
def test_the_bound_holds_and_is_close_even_where_all_rows_round_one_way(rows):
    rng = np.random.default_rng(0)
    signs, first = np.resize([1.0, -1.0], rows), np.arange(rows) == 0
    outputs = [signs, 1.0 * first, -1.0 * first, np.ones(rows), np.where(first, np.inf, signs)]
    outputs += [signs + size * first for size in np.sqrt(rows) * rng.uniform(0, 0.3, 30)]
    outputs += list(rng.standard_cauchy((10, rows)))
    here = Situation(
        "x0", data=workbench.problem(rows), pool_size=len(outputs), moves=1, cut_points=1
    )
    pool = here.walk.pool
    pool.standardised[:] = outputs
    for output in pool.standardised:
        standardise(output, rows)
    sketches = new_sketches(len(outputs), 1, rows)
    sketch_pool(sketches, pool)
    for branch in pool.standardised:
        sketch_branch(sketches, 0, branch)
        bounds = np.array([r2_bound(sketches, f, 0) for f in range(len(outputs))])
        excess = np.sqrt(bounds) - np.abs(pool.standardised @ branch)
        assert (excess > 0).all()
        assert (excess <= 2 * sketches.state.margin).all()


def test_a_parts_similarity_is_not_screened():
    here = Situation("x0*x1 + x0", data=problem("plain"), cut_points=5, moves=20)
    here.own = Tabus(similarity="squared_error")._own(here.evaluator)
    assert here.walk.neighbourhood.similarities.screens
    assert not is_screened(here.own, here.walk.neighbourhood.similarities)


def test_twins_share_a_leader_with_their_sketch_as_the_pool_changes():
    texts = ["x0", "-3.0*x0", "2.0*x0 + 1.0", "x1", "x0*x1", "x1*x0", "2.0"]
    here = Situation("x0", texts, moves=1, cut_points=1)
    pool, size = here.walk.pool, len(texts)
    sketches = new_sketches(size, 0, pool.standardised.shape[1])
    sketch_pool(sketches, pool)
    assert sketches.leaders.tolist() == [0, 0, 0, 3, 4, 4, 6]
    for changes in here.rng.integers(2 * size, size=100):
        for fragment, text in here.rng.integers(size, size=(changes, 2)):
            put(here.evaluator.work, pool, fragment, engine.from_text(texts[text]), 0)
        sketch_pool(sketches, pool)
        fresh = new_sketches(size, 0, pool.standardised.shape[1])
        sketch_pool(fresh, pool)
        assert (sketches.numbers[sketches.leaders] == fresh.numbers).all()
        assert (sketches.leaders[sketches.leaders] == sketches.leaders).all()
