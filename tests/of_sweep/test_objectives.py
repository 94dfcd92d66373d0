"""Any figure of a run can be the objective, and two give a front."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sweep
from benchmarks.simulation import Simulation
from sweep.analysis.ranks import rank_entries
from sweep.spec import read_sweep
from sweep.spec.own_objectives import objective_of
from sweep.surface.trade_off import front_of

from harness import run_here, symsweep, write
from known import between

# Its figure `gain` is best where x is 0.7. `cost` grows with x.
RECORDING = """
import random
from dataclasses import dataclass
import sweep

@dataclass(frozen=True)
class Recording:
    x: float = 0.1
    fails: float = 0.0
    unit: float = 1.0

    def fit(self, x, y, budget, seed):
        rng = random.Random(f"{seed} {self}")
        if rng.random() < self.fails:
            raise ArithmeticError("asked for")
        gain = 50 - 100 * (self.x - 0.7) ** 2 + rng.gauss(0, 0.5)
        metrics = {"gain": gain * self.unit, "cost": self.x + rng.gauss(0, 0.01)}
        return sweep.Fitted(lambda rows: rows[:, 0], formula="x0", metrics=metrics)

def hit(run):
    return 7 if run.success is None and run.recovered is None else 1

def broken(run):
    return run.sise
"""
GAIN = {"metric": "gain", "direction": "maximize"}
HEAD = {"budget": 300, "problems": ["abcp-f2"], "repetitions": 3, "confirm": 8}
COLONIES = HEAD | {"algorithms": {"abcp": {"colony_size": [10, 50], "max_depth": [6, 12]}}}


def recording(folder, objective, **settings):
    own = write(folder, RECORDING, "recording.py")
    table = {"use": f"{own}:Recording", "x": [0.1, 0.4, 0.7, 0.9]} | settings
    if isinstance(objective, str):
        objective = objective.replace("OWN", str(own))
    return HEAD | {"objective": objective, "algorithms": {"own": table}}


def column(results, expression, where="true"):
    return results.sql(f"SELECT {expression} FROM runs WHERE {where}")[0].to_pylist()


@pytest.mark.slow
def test_changing_the_objective_keeps_the_runs_and_scores_them_anew(tmp_path, runs_made):
    for objective, figure in {
        "size": "size",
        "cpu_seconds": "cpu_seconds",
        "evaluations_to_success": "coalesce(evaluations_to_success, 300)",
    }.items():
        results = run_here(COLONIES | {"objective": objective}, tmp_path / "out")
        assert column(results, "score") == pytest.approx(column(results, f"log10({figure})"))
    assert {True, False} == set(column(results, "success"))
    assert "A run without success counts as its budget" in repr(results)
    searched = [
        job for job in runs_made.jobs if job.run_id in column(results, "run_id", "phase = 'search'")
    ]
    assert len(searched) == 4 * 3


@pytest.mark.usefixtures("blank_figures")
def test_a_recorded_figure_can_be_maximised_and_is_told_in_its_own_units(tmp_path):
    results = run_here(recording(tmp_path, GAIN), tmp_path / "out", report=True)
    entry = results.answer["algorithms"]["own"]
    assert (entry["verdict"], entry["winner"]["x"]) == ("better", 0.7)
    assert entry["difference"]["value"] == pytest.approx(36, abs=1)
    assert entry["effect"].startswith(f"gain {entry['difference']['value']:.3g} higher")
    assert results.studies["own"].best_params == {"x": 0.7}


def test_a_failed_run_has_no_score_and_counts_as_the_worst(tmp_path):
    results = run_here(recording(tmp_path, GAIN, fails=0.3), tmp_path / "out")
    assert set(column(results, "score", "status = 'failed'")) == {None}
    [worst] = column(results, "min(score)", "phase IN ('search', 'confirm')")
    scores = column(results, f"coalesce(score, {worst})", "role IN ('winner', 'both')")
    assert worst in scores
    entry = results.answer["algorithms"]["own"]
    assert entry["confirmed_score"]["value"] == pytest.approx(np.mean(scores))
    json.dumps(results.answer, allow_nan=False)


def test_a_failed_run_is_no_better_than_those_that_it_is_compared_with(tmp_path):
    document = recording(tmp_path, "metrics.cost", x=0.1, fails=0.7) | {"confirm": 20}
    flaky = document["algorithms"]["own"]
    document["algorithms"]["solid"] = flaky | {"x": 0.9, "fails": 0.0}
    results = run_here(document, tmp_path / "out")
    [worst] = column(results, "max(score)", "phase = 'confirm'")
    where = "phase = 'confirm' AND algorithm = "
    own, solid = (
        column(results, f"avg(coalesce(score, {worst}))", f"{where}'{name}'")[0]
        for name in ("own", "solid")
    )
    assert results.answer["comparisons"][0]["difference"]["value"] == pytest.approx(own - solid)


@pytest.mark.slow
@pytest.mark.parametrize("unit", [1e-30, 1e12])
def test_the_unit_of_a_figure_changes_no_conclusion(unit, tmp_path):
    document = recording(tmp_path, GAIN, x=between(0.0, 1.0), unit=unit)
    results = run_here(document | {"repetitions": None, "effort": 60}, tmp_path / "out")
    entry = results.answer["algorithms"]["own"]
    assert (entry["verdict"], entry["winner"]["x"]) == ("better", pytest.approx(0.7, abs=0.06))
    assert entry["difference"]["value"] / unit == pytest.approx(36, abs=1)
    assert "higher (95% interval" in entry["effect"]
    assert entry["plateau"]["x"][0] > 0.5


@pytest.mark.slow
def test_a_function_scores_kept_and_new_runs_alike_and_a_typo_in_it_changes_nothing(tmp_path):
    x = np.arange(30.0)
    document = recording(tmp_path, "train_error") | {"problems": [{"x": x[:, None], "y": x**2}]}
    own = document["algorithms"]["own"]["use"].removesuffix("Recording")
    before = run_here(document, tmp_path / "out").answer
    with pytest.raises(sweep.InputError, match=r"scores no run, so nothing changes: .*'sise'"):
        run_here(document | {"objective": f"{own}broken"}, tmp_path / "out")
    assert sweep.load(tmp_path / "out").answer == before
    results = run_here(document | {"objective": f"{own}hit"}, tmp_path / "out")
    assert set(column(results, "score")) == {7}
    for keys, score in ({"tolerance": 0.1}, 1), ({}, 7):
        results = run_here(document | keys | {"objective": f"{own}hit"}, tmp_path / "out")
        assert set(column(results, "score")) == {score}


def test_a_mistyped_metric_changes_nothing_and_a_huge_one_gives_no_verdict(tmp_path):
    before = run_here(recording(tmp_path, GAIN), tmp_path / "out").answer
    with pytest.raises(sweep.InputError, match=r"nothing changes: .*recorded gain, cost"):
        run_here(recording(tmp_path, "metrics.gian"), tmp_path / "out")
    assert sweep.load(tmp_path / "out").answer == before
    with pytest.raises(sweep.SweepError, match=r"is beyond ±1e\+100"):
        run_here(recording(tmp_path, GAIN, unit=1e200), tmp_path / "huge")


def test_one_problem_with_large_figures_leaves_the_ranks_on_the_others():
    scores = {"a": np.array([[0.001]] * 9 + [[1e12]]), "b": np.full((10, 1), 0.5)}
    origins = {str(n): str(n) for n in range(10)}
    objective = objective_of({"metric": "cost", "direction": "minimize"})
    assert rank_entries(scores, origins, [], objective).mean_ranks == {"a": 1.1, "b": 1.9}


def test_the_users_function_scores_runs_travels_with_the_folder_and_may_be_edited(
    tmp_path, runs_made
):
    own = write(tmp_path, "def short(run):\n    return run.size + run['train_nmse']\n", "mine.py")
    document = COLONIES | {"objective": f"{own}:short", "confirm": 0}
    results = run_here(document, tmp_path / "out")
    assert column(results, "score") == column(results, "size + train_nmse")

    own.write_text("def short(run):\n    return -len(run.trace)\n")
    results = run_here(document, tmp_path / "out")
    assert (column(results, "score"), runs_made.count) == (column(results, "-len(trace)"), 12)

    own.unlink()
    assert (
        "matches its row" in symsweep("replay", results.folder, column(results, "run_id")[0]).stdout
    )
    assert run_here(results.folder, None).answer["finished"]
    assert "would run its plug-in" in symsweep("check", results.folder, code=2).stderr


@pytest.mark.parametrize(
    ("objective", "message"),
    [
        ("metrics.gian", "no finite gian. Its method recorded gain, cost"),
        ("OWN:broken", r"no figure 'sise'. Did you mean 'size'\? \(recording.py, line"),
        ("sise", "Did you mean 'size'"),
        (["size", "size"], "the two are the same"),
        (["size", "success", "anytime"], "give one, or a list of two"),
        ({"metric": "gain", "direction": "up"}, "direction should be 'minimize' or 'maximize'"),
    ],
)
def test_an_objective_that_cannot_score_is_named_before_any_run_is_kept(
    objective, message, tmp_path
):
    with pytest.raises(sweep.SweepError, match=message):
        run_here(recording(tmp_path, objective), tmp_path / "out")


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=12))
def test_the_front_has_each_point_that_no_other_beats_once(points):
    beaten = {b for a in points for b in points if a != b and a[0] <= b[0] and a[1] <= b[1]}
    found = front_of(np.reshape(points, (-1, 2)).astype(float))
    assert [points[at] for at in found] == sorted(set(points) - beaten)


def test_the_search_spreads_along_a_hollow_front_and_finds_the_setting_that_helps_both():
    space = dict.fromkeys(("mutation_rate", "comparison_factor"), between(0.0, 1.0))
    keys = {"objective": ["train_error", "size"], "effort": 400, "repetitions": None}
    plan, rng = read_sweep(HEAD | keys | {"algorithms": {"osgp": space}}), np.random.default_rng(0)

    def scores(block):
        varied = block.configuration.varied
        angle, loss = (
            varied["mutation_rate"] * math.pi / 2,
            (varied["comparison_factor"] - 0.6) ** 2,
        )
        means = np.array([math.sin(angle) - 5, math.cos(angle)]) + 2 * loss
        return means[:, None, None] + rng.normal(0, 0.03, (2, 1, len(block.repetitions)))

    [decided] = Simulation(plan, plan.entries["osgp"], scores).decided.values()
    front = [each["varied"] for each in decided["front"]]
    assert [each["mutation_rate"] for each in front] == pytest.approx(
        np.linspace(0, 1, 5), abs=0.15
    )
    assert [each["comparison_factor"] for each in front] == pytest.approx([0.6] * 5, abs=0.15)


@pytest.mark.usefixtures("blank_figures")
@pytest.mark.parametrize("keys", [{}, {"trials": 3, "sampler": "tpe"}])
def test_two_objectives_give_a_confirmed_front_and_a_study_with_both(keys, tmp_path):
    document = recording(tmp_path, [GAIN, "metrics.cost"]) | keys
    results = run_here(document, tmp_path / "out", report=not keys)
    assert [direction.name for direction in results.studies["own"].directions] == [
        "MAXIMIZE",
        "MINIMIZE",
    ]
    front = results.answer["algorithms"]["own"]["front"]
    for member in front:
        where = f"phase = 'confirm' AND config_id = '{member['config_id']}'"
        means = [column(results, f"avg({each})", where)[0] for each in ("score", "second_score")]
        assert list(member["scores"].values()) == pytest.approx(means)
    if not keys:
        entry = results.answer["algorithms"]["own"]
        assert front[0]["against_baseline"]["metrics.gain"]["effect"] == entry["effect"]
        assert [member["varied"]["x"] for member in front] == [0.7, 0.4, 0.1]
        verdicts = {name: each["verdict"] for name, each in front[1]["against_baseline"].items()}
        assert verdicts == {"metrics.gain": "better", "metrics.cost": "worse"}
        assert (results.folder / "report" / "figures" / "front.tex").exists()
