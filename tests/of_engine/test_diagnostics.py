"""What the built-in searches record of themselves, against a slow count of the same."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine.algorithms.diagnostics import _distinct
from engine.algorithms.tabu import search
from engine.algorithms.tabu.tabu_list import path_to

import workbench


@pytest.mark.parametrize("name", ["abcp", "osgp", "tabu", "guided"])
def test_diagnostics_change_no_row(name):
    off, on = (
        engine.run(engine.ALGORITHMS[name](), "keijzer-13", 3000, 1, diagnostics=d)
        for d in (False, True)
    )
    assert (off.expression, off.trace.tolist()) == (on.expression, on.trace.tolist())
    assert (off.series, set(on.series)) == ({}, set(engine.ALGORITHMS[name]._diagnostics))


@given(st.lists(st.sampled_from([0.0, 1.0, np.inf]) | st.floats(0, 9), min_size=1, max_size=40))
def test_distinct_errors_are_counted_as_a_set_does(errors):
    table = np.empty(2 << len(errors).bit_length())
    assert _distinct(np.abs(errors), table) == len(set(errors))


def test_a_colonys_scouts_are_the_evaluations_that_no_bee_made():
    colony = engine.Abcp(colony_size=6, scout_limit=3, max_depth=60)
    run = engine.run(colony, "keijzer-13", 400, 0, diagnostics=True)
    cycles = run.series["scouts"]["evaluations"] - 3 - run.series["scouts"]["value"]
    assert run.metrics["scouts"] > 10
    assert cycles.tolist() == list(range(0, 6 * len(cycles), 6))
    assert 0 < run.metrics["accepted_share"] < 1


def test_selection_pressure_is_a_generations_evaluations_for_each_member():
    run = engine.run(engine.Osgp(population_size=20), "keijzer-13", 3000, 0, diagnostics=True)
    ends = run.series["tree_size"]["evaluations"]
    assert run.series["selection_pressure"]["value"] == pytest.approx(np.diff(ends) / 20)
    assert run.metrics["accepted_share"] == pytest.approx(19 * (len(ends) - 1) / (ends[-1] - 20))


def test_tabu_searchs_shares_are_those_of_its_moves():
    settings = {"cut_points": 4, "fragments": 3, "pool_size": 60, "max_length": 20}
    algorithm, data, own = engine.Tabu(**settings), workbench.problem(), workbench.NO_PARTS
    run = engine.run(algorithm, data, 1500, 0, diagnostics=True)

    rng, evaluator = np.random.default_rng((0, 1)), workbench.evaluator(algorithm, data)
    walk = workbench.tabu_settings.new_walk(algorithm, rng, evaluator, evaluator.grammar.blank(60))
    errors, tabu, levels, aspired = [engine.tabu.start(own, rng, evaluator, walk)], [], [], []
    workbench.fill(rng, evaluator, walk.pool, 8, 4)
    while evaluator.tally.evaluations < run.series["cut_depth"]["evaluations"][-1]:
        moves = walk.neighbourhood.moves[: engine.tabu.propose(own, rng, evaluator, walk)]
        search._score(own, evaluator, walk, moves)
        tabu += [engine.tabu.is_tabu(own, walk, move) for move in moves]
        move = moves[engine.tabu.choose_move(own, rng, evaluator, walk, moves)]
        path = path_to(walk.tree, move.cut)
        levels.append(path.bit_length() - 1)
        is_listed = path in walk.tabu_list.entries["path"]
        aspired.append(is_listed and engine.tabu.is_allowed(own, walk, move))
        errors.append(engine.tabu.apply_move(own, rng, evaluator, walk, move))

    ratios = np.divide(errors[1:], errors[:-1])
    expected = {
        "tree_size": walk.tree[0].length,
        "cut_depth": np.mean(levels),
        "worsening_share": np.mean(ratios > 1),
        "ruinous_share": np.mean(ratios > 2),
        "idle_share": np.mean(abs(ratios - 1) <= 0.01),
        "tabu_share": np.mean(tabu),
        "aspired_share": np.mean(aspired),
    }
    assert run.metrics == pytest.approx(expected)
    assert min(expected.values()) > 0
