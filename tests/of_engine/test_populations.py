import numpy as np
import pytest

import engine
from engine.algorithms import abcp, osgp

import workbench
from workbench import NO_PARTS


def founded(**settings):
    algorithm, rng = engine.Abcp(**settings), np.random.default_rng(0)
    evaluator = workbench.evaluator(algorithm, workbench.problem(inputs=1))
    colony = algorithm.colony(evaluator)
    abcp._found_colony(rng, evaluator, colony)
    return rng, evaluator, colony


def texts(colony):
    return [engine.to_text(tree) for tree in colony.sources]


@pytest.mark.parametrize(("colony_size", "cycles"), [(250, 30), (150, 50), (100, 75)])
def test_the_papers_splits_of_7500_evaluations(colony_size, cycles):
    assert engine.run(engine.Abcp(colony_size=colony_size), "abcp-f4", 7500, 0).iterations == cycles


def test_the_first_colony_has_no_duplicates():
    _, evaluator, colony = founded(colony_size=1000)
    assert len(set(texts(colony))) == evaluator.tally.evaluations == 500
    assert colony.sources[:, 0]["depth"].max() == 6


def test_duplicates_are_accepted_once_all_18_trees_of_depth_2_are_taken():
    assert len(set(texts(founded(initial_depth=2)[2]))) == 18


def test_only_a_strictly_better_child_replaces_its_source():
    rng, evaluator, colony = founded(colony_size=10)
    replacements = 0
    for _ in range(300):
        tree, error, failures = texts(colony)[0], colony.errors[0], colony.failures[0]
        abcp._visit(NO_PARTS, rng, evaluator, colony, 0)
        if texts(colony)[0] == tree:
            assert (colony.errors[0], colony.failures[0]) == (error, failures + 1)
        else:
            replacements += 1
            assert error > colony.errors[0] == evaluator.evaluate(colony.sources[0])
            assert colony.failures[0] == 0
    assert replacements > 0


def test_onlookers_prefer_sources_by_fitness():
    rng, evaluator, colony = founded(colony_size=8)
    colony.errors[:] = 1, 3, 7, np.inf
    abcp.rate_sources(NO_PARTS, rng, evaluator, colony)
    assert colony.probabilities == pytest.approx([1, 0.55, 0.325, 0.1])


@pytest.mark.parametrize(("failures", "regrown"), [([5, 5, 0], []), ([6, 9, 7], [1])])
def test_one_scout_regrows_the_stalest_source_above_the_limit(failures, regrown):
    rng, evaluator, colony = founded(colony_size=6, scout_limit=5)
    before, colony.failures[:] = texts(colony), failures
    assert abcp.send_scouts(NO_PARTS, rng, evaluator, colony) == len(regrown)
    assert [i for i in range(3) if texts(colony)[i] != before[i]] == regrown
    assert evaluator.tally.evaluations == 3 + len(regrown)


def test_the_second_parent_is_drawn_by_its_lead_over_the_worst():
    wheel, rng = np.empty(5), np.random.default_rng(0)
    osgp._build_wheel(np.array([0.9, 0.6, np.inf, 0.0, 0.9]), wheel)
    counts = np.bincount([osgp._spin(rng, wheel) for _ in range(4000)], minlength=5)
    assert counts / 4000 == pytest.approx([0, 0.25, 0, 0.75, 0], abs=0.02)


@pytest.mark.parametrize(("factor", "threshold"), [(1.0, 0.2), (0.5, 0.4), (0.0, 0.6)])
def test_the_comparison_factor_slides_the_threshold_between_the_parents(factor, threshold):
    assert osgp._threshold(0.6, 0.2, factor) == pytest.approx(threshold)


def test_at_factor_0_equalling_the_worse_parent_is_not_enough():
    assert osgp._threshold(0.12567082502649585, 1.4904752454489227, 0.0) == 1.4904752454489227


def test_selection_pressure_ends_a_run():
    algorithm = engine.Osgp(population_size=10, max_selection_pressure=7, functions=("+",))
    result = engine.run(algorithm, "nguyen-1", 10_000, seed=0)
    assert result.stop_reason == "selection_pressure"
    assert 80 <= result.evaluations <= 10 + 70 * result.iterations
