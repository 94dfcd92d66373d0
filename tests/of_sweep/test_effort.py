"""Under `effort`, each trial is one run, and the problems take turns."""

import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sweep
from benchmarks.simulation import Simulation
from sweep.report.methods import methods
from sweep.spec import read_sweep
from sweep.surface.coordinates import Coordinates
from sweep.surface.failures import broken_trials
from sweep.surface.process import Surface
from sweep.surface.regions import Tally, failing_regions

from harness import Crash, rows, run_here, write
from known import between, known

UNIT = between(0.0, 1.0)
FRUGAL = """
budget = 200
effort = 170
problems = ["nguyen-1", "keijzer-13", "koza-2"]
objective = "train_error"
confirm = 3
ablation = false

[algorithms.abcp]
colony_size = { low = 6, high = 60, log = true }
inner_node_probability = { low = 0.2, high = 0.8 }
"""


def plan_of(problems=2, space=None, **keys):
    names = [f"nguyen-{n}" for n in range(1, 13)] + [f"keijzer-{n}" for n in range(1, 16)]
    head = {"budget": 1, "problems": names[:problems], "objective": "train_error"}
    return read_sweep(head | keys | {"algorithms": {"osgp": space or {"mutation_rate": UNIT}}})


def tuned(score, problems=20, noise=0.2, **keys):
    """The real search on made-up scores. The problems' levels are far apart."""
    plan, rng = plan_of(problems, confirm=2, ablation=False, **keys), np.random.default_rng(0)
    levels = {name: -2 - 0.3 * number for number, name in enumerate(plan.problems)}

    def scores(block):
        mean = score(**block.configuration.varied)
        shape = len(block.problems), len(block.repetitions)
        if mean is None:
            block.failed = shape[0] * shape[1]
            return np.zeros(shape)
        return [[levels[name] + mean] for name in block.problems] + rng.normal(0, noise, shape)

    return Simulation(plan, plan.entries["osgp"], scores)


@pytest.fixture(scope="module")
def frugal(tmp_path_factory):
    home = tmp_path_factory.mktemp("frugal")
    return run_here(write(home, FRUGAL), home / "out").folder


def search(folder):
    return [row for row in rows(folder) if row["phase"] == "search"]


@pytest.mark.parametrize("problems", [1, 4, 27])
def test_the_default_does_not_grow_with_the_problems(problems):
    plan = plan_of(problems)
    runs = plan.runs(plan.entries["osgp"])
    assert runs["search"] + runs["race"] == 2000


@given(st.integers(1, 27), st.integers(120, 100_000), st.sampled_from([0, 2]), st.integers(1, 2))
def test_search_and_race_never_spend_more_than_the_effort(problems, effort, confirm, budgets):
    plan = plan_of(problems, effort=effort, confirm=confirm, budget=[1, 2][:budgets])
    runs = plan.runs(plan.entries["osgp"])
    assert effort - budgets < runs["search"] + runs["race"] <= effort


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"effort": 100, "trials": 5}, "Remove it, or else remove trials"),
        ({"effort": 100, "sampler": "tpe"}, "Remove it, or else remove trials"),
        ({"effort": 15, "problems": 20}, "does not reach every problem. Give at least 20"),
    ],
)
def test_an_effort_that_cannot_be_kept_is_refused(keys, message):
    with pytest.raises(sweep.InputError, match=message):
        plan_of(**keys)


def test_levels_of_groups_are_what_a_very_broad_prior_on_each_would_give():
    rng = np.random.default_rng(0)
    x, groups = np.sort(rng.random((60, 1)), axis=0), np.arange(60) // 20  # The worst case.
    costs = np.sin(9 * x[:, 0]) + 5.0 * groups + rng.normal(0, 0.1, 60)
    surface = Surface(x, costs, np.array([True]), groups=groups)
    kernel = surface.kernel
    covariance = kernel(x, x) + 1e6 * np.equal.outer(groups, groups) + kernel.noise * np.eye(60)
    exact = kernel(x, x) @ np.linalg.solve(covariance, costs)
    assert np.diff(surface.mean(x)) == pytest.approx(np.diff(exact), abs=1e-3)


def test_it_finds_the_optimum_among_twenty_problems_of_unlike_levels():
    def score(mutation_rate, comparison_factor):
        return 3 * (mutation_rate - 0.3) ** 2 + 3 * (comparison_factor - 0.8) ** 2

    space = dict.fromkeys(("mutation_rate", "comparison_factor"), UNIT)
    simulation = tuned(score, space=space, effort=300)
    assert score(**simulation.winner.configuration.varied) < 0.03
    trials = simulation.of_phase("search")
    assert {trial.scores.size for trial in trials} == {1}
    assert np.ptp(list(Counter(trial.problems[0] for trial in trials).values())) <= 1


def test_a_long_search_gives_each_point_a_streak_on_unlike_problems():
    space = {"mutation_rate": UNIT, "try_first": [{"mutation_rate": 0.123}]}
    trials = tuned(lambda mutation_rate: mutation_rate, 8, space=space).of_phase("search")
    first, *_ = streaks = [trials[start : start + 4] for start in range(0, 320, 4)]
    assert all(len({trial.configuration.id for trial in each}) == 1 for each in streaks)
    assert all(len({trial.problems[0] for trial in each}) == 4 for each in streaks)
    assert sum(each[0].configuration == first[0].configuration for each in streaks) == 2


@pytest.mark.parametrize("streak", [1, 2, 4])
def test_failures_by_chance_are_no_broken_settings_in_streaks_of_any_length(streak):
    rng = np.random.default_rng(0)
    points = np.repeat(rng.random((400, 2)), streak, axis=0)
    assert not broken_trials(points, rng.random(len(points)) < 0.2, 1).any()
    assert broken_trials(points, points[:, 0] > 0.8, 1).any()


def test_among_a_few_choices_the_runs_go_to_the_best():
    space = {"population_size": [10, 50, 200, 1000]}
    simulation = tuned(lambda population_size: population_size != 200, 3, space=space, effort=200)
    trials = simulation.of_phase("search")
    [(most, runs)] = Counter(t.configuration.varied["population_size"] for t in trials).most_common(
        1
    )
    assert (most, runs > len(trials) / 2) == (200, True)
    assert len({(t.configuration.id, *t.problems, t.repetitions) for t in trials}) == len(trials)


def test_it_steers_clear_of_settings_that_fail():
    def score(mutation_rate):
        return None if mutation_rate > 0.6 else (mutation_rate - 0.4) ** 2

    simulation = tuned(score, 4, 0.02, effort=300)
    assert simulation.winner.configuration.varied["mutation_rate"] == pytest.approx(0.4, abs=0.08)
    assert sum(trial.failed for trial in simulation.of_phase("search")[-100:]) < 10


def test_a_configuration_whose_first_run_fails_by_chance_can_still_win():
    tried = set()

    def score(population_size):
        is_first = population_size not in tried
        tried.add(population_size)
        fails = population_size > 120 or (population_size == 20 and is_first)
        return None if fails else -(population_size == 20)

    space = {"population_size": list(range(10, 170, 10))}
    simulation = tuned(score, 2, 0.05, space=space, effort=300)
    assert simulation.winner.configuration.varied == {"population_size": 20}


def test_one_failing_point_with_a_streak_blames_no_single_setting():
    plan = plan_of(space=dict.fromkeys(("mutation_rate", "comparison_factor"), UNIT))
    coordinates = Coordinates(plan.entries["osgp"].space)
    points = np.repeat(np.random.default_rng(0).random((400, 2)), 4, axis=0)
    failed = (np.arange(1600) < 4).astype(float)
    regions = failing_regions(coordinates, Tally(points, np.ones(1600), failed))
    assert [region.is_bounded.all() for region in regions] == [True]


def test_each_setting_to_try_first_meets_every_problem_whatever_the_streak():
    space = {"mutation_rate": UNIT, "try_first": [{"mutation_rate": n / 7} for n in range(1, 6)]}
    trials = tuned(lambda mutation_rate: 0, 3, space=space, effort=1000).of_phase("search")
    met = {(trial.configuration.id, *trial.problems) for trial in trials[:20]}
    assert len(met) == 5 * 3


def test_a_folder_opens_before_its_first_trial_has_ended(tmp_path, runs_made):
    runs_made.limit = 0
    with pytest.raises(Crash):
        run_here(write(tmp_path, FRUGAL), tmp_path / "out")
    assert "Unfinished" in repr(sweep.load(tmp_path / "out"))


def test_settings_to_try_first_run_on_every_problem_and_race():
    space = {"max_length": between(1, 2000), "try_first": [{"max_length": 777}]}
    simulation = tuned(lambda max_length: -(max_length == 777), 4, space=space, effort=400)
    first = simulation.of_phase("search")[:4]
    assert [trial.configuration.varied for trial in first] == [{"max_length": 777}] * 4
    assert len({trial.problems[0] for trial in first}) == 4
    assert simulation.winner.configuration.varied == {"max_length": 777}


def test_stopping_again_and_again_changes_no_row(frugal, tmp_path, runs_made):
    file = write(tmp_path, FRUGAL)
    for runs_made.limit in (15, 70, 120, 160):
        with pytest.raises(Crash):
            run_here(file, tmp_path / "out")
    assert "Unfinished" in repr(sweep.load(tmp_path / "out"))
    runs_made.limit = None
    assert rows(run_here(file, tmp_path / "out").folder) == rows(frugal)


@pytest.mark.slow
@pytest.mark.usefixtures("shared_ray")
def test_workers_cannot_shape_the_search(frugal, tmp_path):
    assert rows(run_here(write(tmp_path, FRUGAL), tmp_path / "out", workers=2).folder) == rows(
        frugal
    )


@pytest.mark.slow
def test_raising_the_effort_searches_on(frugal, tmp_path):
    out = shutil.copytree(frugal, tmp_path / "out")
    results = run_here(write(tmp_path, FRUGAL.replace("170", "200")), out)
    assert all(row in search(out) for row in search(frugal))
    spent = results.sql("FROM counted WHERE phase IN ('search', 'race')").num_rows
    assert (spent, results.answer["attempts"]) == (200, 2)


def test_no_trial_is_dropped_where_a_raised_effort_first_pays_for_a_race(tmp_path):
    out = run_here(write(tmp_path, FRUGAL.replace("170", "155")), tmp_path / "out").folder
    before = search(out)
    assert search(run_here(write(tmp_path, FRUGAL), out).folder) == before


def test_an_entry_that_becomes_like_another_keeps_its_runs_and_searches_on(tmp_path):
    def entries(high):
        return {
            name: {"use": "random", "max_length": between(3, most)}
            for name, most in (("own", high), ("other", 60))
        }

    document = {"budget": 20, "effort": 15, "problems": ["nguyen-1"], "confirm": 0}
    before = search(run_here(document | {"algorithms": entries(30)}, tmp_path / "out").folder)
    after = search(run_here(document | {"algorithms": entries(60)}, tmp_path / "out").folder)
    assert all(row in after for row in before)
    assert len({row["seed"] for row in after}) > len({row["seed"] for row in before})


@pytest.mark.slow
def test_widening_a_range_searches_on_and_undoing_that_brings_the_winner_back(
    frugal, tmp_path, runs_made
):
    out = shutil.copytree(frugal, tmp_path / "out")
    run_here(write(tmp_path, FRUGAL.replace("high = 60", "high = 600")), out)
    assert all(row in search(out) for row in search(frugal))
    assert len(search(out)) == 2 * len(search(frugal))
    assert any(row["colony_size"] > 200 for row in search(out))

    runs_made.jobs.clear()
    again = run_here(write(tmp_path, FRUGAL), out).answer["algorithms"]["abcp"]
    assert all(job.confirming for job in runs_made.jobs)
    assert again["winner"] == sweep.load(frugal).answer["algorithms"]["abcp"]["winner"]


@pytest.mark.usefixtures("blank_figures")
def test_trials_on_unlike_problems_have_comparable_values(tmp_path):
    easy = {"name": "far", "formula": "x**3 + x**2 + x + 900", "ranges": {"x": [-1, 1]}}
    document = known(tmp_path, {"idle": UNIT, "noise": 0.05}, effort=60, confirm=0)
    results = run_here(document | {"problems": ["nguyen-1", easy]}, tmp_path / "out", report=True)
    own = results.sql("SELECT stddev(score) FROM runs WHERE phase = 'search'")[0][0].as_py()
    assert own > 1
    assert np.std(results.sql("SELECT score FROM trials")[0].to_pylist()) < own / 5
    values = [trial.value for trial in results.studies["own"].trials]
    assert (len(values), np.std(values) < own / 5) == (58, True)
    assert "Each was one run on a seed of its own" in methods(results)
    assert results.best_formula("far").inputs == ("x",)


def test_on_data_files_winner_and_baseline_have_validation_rows_for_each(tmp_path):
    x = np.random.default_rng(0).random((60, 1))
    tables = [{"name": f"power {n}", "x": x, "y": x[:, 0] ** n} for n in (2, 3, 4)]
    document = {"budget": 100, "effort": 30, "problems": tables, "confirm": 2, "ablation": False}
    document["algorithms"] = {"abcp": {"colony_size": between(6, 40)}}
    results = run_here(document, tmp_path / "out")
    assert results.sql("FROM runs WHERE phase <> 'confirm'").num_rows <= 30
    for table in tables:
        assert results.row(results.best_run(table["name"]))["phase"] != "confirm"
