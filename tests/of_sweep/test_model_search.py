"""The model-based search finds the optimum, whatever the space, and repeats itself."""

import os
import platform
import shutil
import subprocess
import sys

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sweep
from benchmarks.simulation import Simulation
from sweep.report.methods import methods
from sweep.spec import read_sweep
from sweep.spec.effort import trials_to_go_on, wave_ends

from harness import ROOT, SMALL, SMALL_BY_TPE, rows, run_here, write
from known import between, known

UNIT = between(0.0, 1.0)
HEAD = {"budget": 1, "problems": ["nguyen-1", "nguyen-2"], "objective": "train_error"}


def tuned(space, score, noise=0.2, algorithm="osgp", **keys):
    """The real sampler and race, on made-up scores. A score of None is a failed run."""
    keys = HEAD | {"trials": 100, "repetitions": 1, "confirm": 2, "ablation": False} | keys
    plan, rng = read_sweep(keys | {"algorithms": {algorithm: space}}), np.random.default_rng(0)

    def scores(block):
        mean, shape = score(**block.configuration.varied), (2, len(block.repetitions))
        if mean is None:
            block.failed = shape[0] * shape[1]
            return np.zeros(shape)
        if plan.objective.is_rate:
            return (rng.random(shape) < mean).astype(float)
        return mean - 6 + noise * rng.normal(size=shape)

    return Simulation(plan, plan.entries[algorithm], scores)


def winner(*arguments, **keys):
    return tuned(*arguments, **keys).winner.configuration.varied


def test_it_finds_choices_integers_and_an_optimum_at_the_edge():
    space = {"fitness": ["r2", "abs_error"], "mutation_rate": UNIT}
    space["population_size"] = between(10, 10_000, log=True)

    def score(fitness, mutation_rate, population_size):
        return (fitness == "r2") - 2 * mutation_rate + np.log10(population_size / 100) ** 2

    found = winner(space, score)
    assert (found["fitness"], found["mutation_rate"]) == ("abs_error", pytest.approx(1, abs=0.03))
    assert 60 < found["population_size"] < 170


def test_it_finds_the_highest_success_rate():
    def rate(mutation_rate):
        return 0.8 * np.exp(-(((mutation_rate - 0.3) / 0.2) ** 2))

    found = winner({"mutation_rate": UNIT}, rate, objective="success", trials=200)
    assert found["mutation_rate"] == pytest.approx(0.3, abs=0.08)


def test_it_stops_at_the_border_of_an_impossible_region():
    space = dict.fromkeys(("fragments", "pool_size"), between(1, 1000, log=True))

    def score(fragments, pool_size):
        return np.log10(pool_size / fragments) + np.log10(fragments / 30) ** 2

    simulation = tuned(space, score, 0.05, "tabu")
    assert len({block.configuration.id for block in simulation.of_phase("search")}) == 100
    assert score(**simulation.winner.configuration.varied) < 0.15


def test_a_region_of_failed_runs_hides_no_gentle_slope():
    def score(mutation_rate, comparison_factor):
        loss = 0.4 * (mutation_rate - 0.4) ** 2 + 0.4 * (comparison_factor - 0.7) ** 2
        return None if mutation_rate > 0.6 else loss

    found = winner({"mutation_rate": UNIT, "comparison_factor": UNIT}, score, 0.02)
    assert list(found.values()) == pytest.approx([0.7, 0.4], abs=0.1)


def test_one_good_value_among_equal_ones_is_not_smoothed_away():
    space = {"max_length": between(1, 40)}
    tried = [b.configuration.varied for b in tuned(space, lambda **_: 0, trials=30).blocks[:30]]
    needle = tried[3]["max_length"]
    found = winner(space, lambda max_length: -(max_length == needle), 0.05, trials=30)
    assert found["max_length"] == needle


@pytest.mark.parametrize("seed", range(3))
def test_a_finalist_that_clearly_wins_the_race_beats_the_surfaces_choice(seed):
    def score(mutation_rate, max_length):
        return (mutation_rate - 0.5) ** 2 - 0.5 * (max_length % 16 == 0)

    space = {"mutation_rate": UNIT, "max_length": between(1, 2000)}
    assert winner(space, score, 0.02, trials=150, seed=seed)["max_length"] % 16 == 0


def test_no_trial_whose_runs_all_failed_wins_where_the_others_tie():
    found = winner(
        {"mutation_rate": UNIT},
        lambda mutation_rate: None if mutation_rate < 0.5 else 0,
        0,
        finalists=1,
    )
    assert found["mutation_rate"] >= 0.5


def test_scores_that_are_all_equal_end_in_distinct_trials():
    simulation = tuned({"mutation_rate": UNIT}, lambda **_: 0, 0, trials=40)
    assert len({block.configuration.id for block in simulation.of_phase("search")}) == 40


@pytest.mark.simulation
def test_ten_thousand_trials_come_close_to_the_optimum_through_much_noise():
    def score(mutation_rate, comparison_factor):
        return 4 * (mutation_rate - 0.2) ** 2 + 4 * (comparison_factor - 0.6) ** 2

    simulation = tuned(
        dict.fromkeys(("mutation_rate", "comparison_factor"), UNIT), score, 1, trials=10_000
    )
    assert len({block.configuration.id for block in simulation.of_phase("search")}) == 10_000
    assert score(**simulation.winner.configuration.varied) < 0.03


@given(st.integers(1, 100_000), st.integers(1, 3000))
def test_each_wave_is_proposed_from_trials_that_were_asked_for_before_it(trials, parallel):
    ends = wave_ends(trials, parallel)
    assert ends == sorted(set(ends))
    assert ends[-1] == trials
    assert ends[0] >= min(parallel, trials)
    assert all(10 <= trials_to_go_on(ends, n) <= ends[n - 1] for n in range(1, len(ends)))


@pytest.mark.parametrize(
    ("keys", "most", "planned"),
    [
        ({}, 10_000, ("model", 1712, 6, 8, 2000)),
        ({"confirm": 0}, 10_000, ("model", 1998, 1, 0, 2000)),
        ({}, 50, ("grid", 50, 10, 8, None)),
        ({"effort": 100}, 50, ("model", 100, 1, 0, 100)),
        ({"effort": 120}, 50, ("model", 104, 1, 4, 120)),
        ({"trials": 30}, 10_000, ("model", 30, 10, 8, None)),
        ({"repetitions": 2}, 10_000, ("model", 50, 2, 8, None)),
        ({"sampler": "tpe"}, 10_000, ("tpe", 50, 10, 8, None)),
    ],
)
def test_the_keys_that_a_sweep_names_decide_how_it_searches(keys, most, planned):
    algorithms = {"algorithms": {"random": {"max_length": between(1, most)}}}
    assert read_sweep(HEAD | keys | algorithms).entries["random"].search == planned


def test_a_sampler_that_gets_no_trial_says_how_to_give_it_some(small_by_tpe, tmp_path):
    out = shutil.copytree(small_by_tpe, tmp_path / "out")
    sentence = run_here(write(tmp_path, SMALL), out).answer["algorithms"]["tabu"]["sentence"]
    assert "sampler changed. Raise trials, with repetitions = 2, to try new ones." in sentence


def test_the_surface_names_an_unraced_winner(tmp_path):
    document = known(tmp_path, {"x": UNIT, "noise": 1.0}, confirm=0, trials=500, repetitions=1)
    document["algorithms"]["grid"] = document["algorithms"]["own"] | {"x": [0.1, 0.7]}
    results = run_here(document, tmp_path / "out")
    sizes = "SELECT algorithm, count(*), max(runs), min(complete) FROM trials GROUP BY 1 ORDER BY 1"
    assert results.sql(sizes).to_pandas().values.tolist() == [
        ["grid", 2, 1, True],
        ["own", 500, 1, True],
    ]
    own = results.answer["algorithms"]["own"]
    assert own["winner"]["x"] == pytest.approx(0.7, abs=0.08)
    assert own["winner_trial"] != results.studies["own"].best_trial.number
    text = methods(results)
    assert "99 drawn at random and 400 from Thompson sampling of a Gaussian process" in text
    assert "1 run per problem, on seeds of its own" in text
    assert "1 run per problem, on shared seeds" in text


def test_trials_that_were_lost_from_the_middle_of_their_waves_come_again(small, copied):
    for part in (copied / "runs").iterdir():
        table = pq.read_table(part)
        lost = pc.field("trial").isin([2, 11, 12, 17]) & (pc.field("phase") == "search")
        pq.write_table(table.filter(~lost), part)
    assert rows(run_here(copied, None).folder) == rows(small)


def search(results):
    return results.sql("FROM runs WHERE phase = 'search' AND algorithm = 'tabu'").to_pandas()


@pytest.mark.slow
def test_changing_the_sampler_keeps_what_it_can_and_fills_no_place_twice(small_by_tpe, tmp_path):
    out = shutil.copytree(small_by_tpe, tmp_path / "out")
    by_tpe = set(search(sweep.load(out))["run_id"])
    more = SMALL.replace("trials = 22", "trials = 30").replace("repetitions = 2", "repetitions = 3")
    assert by_tpe < set(search(run_here(write(tmp_path, more), out))["run_id"])

    back = search(run_here(write(tmp_path, f'sampler = "tpe"{more}'), out))
    assert by_tpe < set(back["run_id"])
    assert set(back.groupby("seed").size()) == {30}

    again = search(run_here(write(tmp_path, more), out))
    assert set(again.groupby("trial").size()) == {6}
    assert search(run_here(write(tmp_path, SMALL_BY_TPE), out))["seed"].nunique() == 4


TRIALS = """
from of_sweep.test_model_search import UNIT, between, tuned
space = {"mutation_rate": UNIT, "fitness": ["r2", "abs_error"]}
space["max_length"] = between(5, 500, log=True)
score = lambda mutation_rate, fitness, max_length: mutation_rate**2 + 9 / max_length
print([block.configuration.varied for block in tuned(space, score, trials=300).blocks])
"""


@pytest.mark.other_cpus
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the promise is for x86-64")
def test_the_trials_are_the_same_on_the_plainest_cpu():
    from numpy._core._multiarray_umath import __cpu_dispatch__

    def trials(**environment):
        environment |= {"PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'tests'}"}
        return subprocess.check_output([sys.executable, "-c", TRIALS], env=os.environ | environment)

    assert trials() == trials(
        OPENBLAS_CORETYPE="Nehalem",
        NPY_DISABLE_CPU_FEATURES=" ".join(__cpu_dispatch__),
        GLIBC_TUNABLES="glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2,-AVX,-AVX512F",
    )
