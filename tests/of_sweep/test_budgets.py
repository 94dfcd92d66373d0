"""One sweep answers for several budgets, and an entry may have its own."""

import json
import shutil

import numpy as np
import pytest

import engine
import sweep
from benchmarks.simulation import Simulation
from sweep.methods.engine_method import outcome_of
from sweep.spec import read_sweep

from harness import Crash, rows, run_here, symsweep, write
from known import between

BUDGETS = """
budget = [400, 100]
effort = 100
problems = ["nguyen-1", "keijzer-13"]
objective = "train_error"
confirm = 4
ablation = false

[algorithms.abcp]
colony_size = { low = 6, high = 200, log = true }

[algorithms.random]
budget = 150
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("budgets")
    return run_here(write(home, BUDGETS), home / "out").folder


@pytest.mark.parametrize("name", ["train_error", "success", "anytime", "evaluations_to_success"])
def test_a_trace_tells_just_what_the_shorter_run_would_have_scored(name):
    keys = {"budget": 9, "problems": ["abcp-f1"], "objective": name, "algorithms": {"abcp": {}}}
    scoring, colony = read_sweep(keys).scoring, engine.ALGORITHMS["abcp"](colony_size=20)
    for seed, budget in enumerate([1, 30, 150, 400, 1000]):
        short, long = (outcome_of(engine.run(colony, "abcp-f1", n, seed)) for n in (budget, 3000))
        scored = scoring.scored(short | {"budget": budget, "budget_seconds": None})
        assert scoring.scores_at(long["trace"], budget, 0.01) == [scored["score"]]


def test_one_surface_follows_an_optimum_that_moves_with_the_budget():
    best = {100: 0.2, 1000: 0.5, 10_000: 0.8}
    keys = {"budget": list(best), "problems": ["nguyen-1", "nguyen-2"], "effort": 450, "confirm": 2}
    plan = read_sweep(keys | {"algorithms": {"osgp": {"mutation_rate": between(0.0, 1.0)}}})
    rng = np.random.default_rng(0)

    def scores(block):
        evaluations = block.budget.evaluations
        loss = 4 * (block.configuration.varied["mutation_rate"] - best[evaluations]) ** 2
        shape = len(block.problems), len(block.repetitions)
        return loss - 2 * np.log10(evaluations) + rng.normal(0, 0.1, shape)

    simulation = Simulation(plan, plan.entries["osgp"], scores)
    winners = [track.winner.varied["mutation_rate"] for track in simulation.tracks]
    assert winners == pytest.approx(list(best.values()), abs=0.08)
    expected = [each["favourite"]["score"] for each in simulation.decided.values()]
    assert expected == pytest.approx([-4, -6, -8], abs=0.1)


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
def test_each_budget_has_its_confirmed_answer_from_its_own_runs(folder, tmp_path):
    out = shutil.copytree(folder, tmp_path / "out")
    printed = " ".join(symsweep("report", out).stdout.split())
    assert "Recommended at 100 evaluations" in printed
    assert "150 evaluations for random" in printed
    answer = json.loads((out / "report" / "summary.json").read_text())
    budgets = answer.pop("budgets")
    assert (list(budgets), budgets["400"]) == (["100", "400"], answer)
    results = sweep.load(out)
    mean = "SELECT avg(score), max(evaluations) FROM runs WHERE config_id = ? AND budget = ? "
    for budget in 100, 400:
        entry = budgets[str(budget)]["algorithms"]["abcp"]
        found = results.sql(mean + "AND phase = 'confirm'", [entry["winner_id"], budget])
        expected = pytest.approx(entry["confirmed_score"]["value"]), budget
        assert (found[0][0].as_py(), found[1][0].as_py()) == expected
        assert results.at(budget).answer["algorithms"]["abcp"] == entry
    assert sorted(results.sql("SELECT budget FROM summary")[0].to_pylist()) == [100, 150, 400]
    assert set(results.studies) == {"abcp", "abcp at 100", "random"}
    assert (out / "report" / "figures" / "abcp-by-budget.tex").exists()
    assert len((out / "report" / "tables" / "budgets.csv").read_text().splitlines()) == 4
    with pytest.raises(sweep.InputError, match="It has 100 and 400"):
        results.at(200)


def test_an_entry_with_its_own_budget_runs_once_and_is_not_said_to_underspend(folder):
    results = sweep.load(folder)
    own = "SELECT DISTINCT evaluations, count(*) FROM runs WHERE algorithm = 'random' "
    assert results.sql(own + "AND phase = 'confirm' GROUP BY 1").to_pandas().values.tolist() == [
        [150, 8]
    ]
    assert "It had a budget of its own: 150 evaluations" in repr(results)
    assert "spent" not in repr(results)


def test_a_run_at_a_smaller_budget_replays(folder):
    run_id = sweep.load(folder).sql("SELECT min(run_id) FROM runs WHERE budget = 100")[0][0]
    assert "after 100 evaluations" in symsweep("replay", folder, run_id.as_py()).stdout


def test_stopping_changes_no_row_although_stored_traces_feed_the_surface(
    folder, tmp_path, runs_made
):
    file = write(tmp_path, BUDGETS)
    for runs_made.limit in (45, 80, 115):
        with pytest.raises(Crash):
            run_here(file, tmp_path / "out")
    runs_made.limit = None
    assert rows(run_here(file, tmp_path / "out").folder) == rows(folder)


def test_a_further_budget_keeps_the_runs_of_a_grid_at_the_others(tmp_path, runs_made):
    document = {"budget": 100, "problems": ["nguyen-1"], "repetitions": 2, "confirm": 0}
    document["algorithms"] = {"abcp": {"colony_size": [10, 20]}}
    run_here(document, tmp_path / "out")
    results = run_here(document | {"budget": [50, 100]}, tmp_path / "out")
    assert [job.budget.evaluations for job in runs_made.jobs] == [100] * 4 + [50] * 4
    assert results.sql(
        "SELECT budget, trial, complete FROM trials"
    ).to_pandas().values.tolist() == [
        [budget, trial, True] for budget in (50, 100) for trial in (0, 1)
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("budget = 150", "budget = [1, 2]", "an entry's own budget is one number"),
        ("[400, 100]", "[]", "budget is missing"),
        ("[400, 100]", "[400, 0]", "budget should be greater than or equal to 1"),
        ("train_error", "evaluations_to_success", "Give all the same budget"),
    ],
)
def test_a_mistake_is_named(old, new, message, tmp_path):
    with pytest.raises(sweep.InputError, match=message):
        read_sweep(write(tmp_path, BUDGETS.replace(old, new)))
