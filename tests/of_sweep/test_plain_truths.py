"""No failure passes for a result, no sentence contradicts itself, and like is set against like."""

import itertools
import re
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from sweep.analysis.conditions import TASK_SETTINGS
from sweep.analysis.ranks import rank_entries
from sweep.analysis.scores import Scores
from sweep.analysis.verdicts import judge, judge_together
from sweep.report import advice
from sweep.report.answer_tables import answer_table
from sweep.report.methods import methods
from sweep.spec import read_sweep
from sweep.spec.objectives import OBJECTIVES

from harness import ROOT, run_here, tricky, write

ERROR = OBJECTIVES["train_error"]
HEIR = """
from dataclasses import dataclass
import engine

@dataclass(frozen=True, kw_only=True)
class Same(engine.Tabu):
    pass
"""
# Nearly finds nguyen-1, unless it crashes.
CRASHY = """
from dataclasses import dataclass
import engine

@dataclass(frozen=True)
class Crashy:
    crashes: float = 0.0

    def search(self, rng, evaluator):
        if rng.random() < self.crashes:
            raise ArithmeticError("asked for")
        text = "x0*x0*x0 + x0*x0 + x0" if self.crashes else "x0"
        evaluator.evaluate(engine.from_text(text))
"""


def ranked(gains, objective=ERROR):
    scores = {"a": np.full((len(gains), 1), -5.0), "b": np.array(gains, float)[:, None] - 5}
    origins = {str(n): str(n) for n in range(len(gains))}
    return rank_entries(scores, origins, (), objective).pairs[0]


@pytest.mark.parametrize("ties", [6, 9, 10, 100])
def test_four_wins_are_no_verdict_however_many_problems_tie(ties):
    pair = ranked([1] * 4 + [0] * ties)
    assert (pair.p, pair.verdict) == (0.125, "cannot tell")


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=9), st.integers(0, 20))
def test_the_rank_test_is_that_of_trying_all_signs(gains, ties):
    untied = np.array([gain for gain in gains if gain])
    ranks = rankdata(np.abs(untied))
    sums = [abs(ranks @ signs) for signs in itertools.product((-1, 1), repeat=len(untied))]
    expected = np.mean(np.array(sums) >= abs(ranks @ np.sign(untied)))
    assert ranked(gains + [0] * ties).p == pytest.approx(expected)


def test_a_lead_that_is_tiny_on_every_problem_is_no_verdict():
    pair = ranked(1e-6 * np.arange(1, 13))
    assert (pair.p < 0.001, pair.verdict, pair.negligible) == (True, "cannot tell", True)


def test_a_clipped_error_is_not_said_to_be_near_another():
    near_1 = Scores(np.random.default_rng(0).normal(-0.008, 0.001, (1, 20)), ["p"])
    assert not judge(near_1 - Scores(np.zeros((1, 20)), ["p"]), ERROR).negligible
    assert judge(near_1 - Scores(np.full((1, 20), -0.001), ["p"]), ERROR).negligible


def test_seeds_that_agree_without_a_verdict_are_explained():
    agreeing = Scores(np.full((1, 6), -0.25), ["p"])
    judged = judge_together({"a": agreeing, "b": agreeing}, ERROR)["a"]
    assert judged.verdict == "cannot tell"
    assert judged.effect.endswith("on every seed, but so few seeds can agree by chance")


@given(st.floats(-9, 0), st.floats(-9, 0), st.sampled_from([-1, 1]), st.integers(2, 30))
def test_no_verdict_is_about_a_ratio_that_reads_as_1(size, spread, sign, seeds):
    runs = sign * 10**size + 10**spread * np.random.default_rng(0).normal(size=(1, seeds))
    judged = judge(Scores(runs, ["p"]), ERROR)
    if judged.verdict != "cannot tell":
        assert not re.match(r"training error 1\.0+ times", judged.effect)
    assert not (judged.negligible and judged.repetitions_needed)


@pytest.mark.parametrize("space", ['["none", "raise"]', '["none", "other", "raise"]\nlabel = [1]'])
def test_a_baseline_that_fails_is_not_recommended_without_confirmation(tmp_path, space):
    text = tricky(f'trick = {space}\nbaseline = {{ trick = "raise" }}')
    results = run_here(write(tmp_path, text), tmp_path / "out")
    (first,) = advice.settings_advice(results.conclusions)
    assert results.answer["algorithms"]["own"]["recommended"] is None
    assert "raise" not in first.settings
    assert first.why.startswith("None, since the baseline")


def test_a_baseline_that_always_fails_has_no_score_and_gives_way(tmp_path, blank_figures):
    text = tricky('trick = ["none"]\nbaseline = { trick = "raise" }', "confirm = 8")
    results = run_here(write(tmp_path, text), tmp_path / "out", report=True)
    entry = results.answer["algorithms"]["own"]
    assert (entry["recommended_varied"], entry["baseline_score"]) == ({"trick": "none"}, None)
    assert entry["effect"] == "every run of the baseline failed"
    assert "times" not in entry["sentence"].partition("On average")[0]
    assert answer_table(results).as_text()[0][4] == "failed"
    tables = tmp_path / "out" / "report" / "tables"
    assert pd.read_csv(tables / "answer.csv")[["gain (times)", "baseline"]].isna().all(axis=None)
    assert pd.read_csv(tables / "by-problem.csv")["own baseline"].isna().all()
    assert "failed" in (tables / "by-problem.tex").read_text()


def crashy(folder, **settings):
    return {"use": f"{write(folder, CRASHY, 'crashy.py')}:Crashy", **settings}


def test_a_winner_that_often_fails_is_not_recommended(tmp_path):
    document = {"budget": 1, "problems": ["nguyen-1"], "confirm": 20}
    document["algorithms"] = {"own": crashy(tmp_path, crashes=[0.0, 0.3])}
    entry = run_here(document, tmp_path / "out").answer["algorithms"]["own"]
    assert (entry["verdict"], entry["recommended_varied"]) == ("better", {"crashes": 0.0})
    assert "Recommended: the baseline, since the winner failed in" in entry["sentence"]


def test_every_verdict_between_entries_names_the_failed_runs(tmp_path, blank_figures):
    problems = [
        {"name": f"p{n}", "formula": f"x**3 + x**2 + x + {n}e-3*x**4", "ranges": {"x": [-1, 1]}}
        for n in range(1, 11)
    ]
    algorithms = {"crashy": crashy(tmp_path, crashes=0.3), "steady": crashy(tmp_path)}
    document = {"budget": 1, "problems": problems, "repetitions": 1, "confirm": 6}
    results = run_here(document | {"algorithms": algorithms}, tmp_path / "out", report=True)
    failed = results.answer["algorithms"]["crashy"]["failed_confirmation_runs"]
    verdicts = [line for line in results.answer["headline"] if "is better than" in line]
    assert verdicts[-1].startswith("On problems like these, crashy is better than steady")
    report = tmp_path / "out" / "report"
    files = "tables/ranking", "tables/rank-tests", "figures/critical-difference"
    captions = [(report / f"{name}.tex").read_text() for name in files]
    for text in [*verdicts, *captions, " ".join(advice.entry_advice(results.conclusions))]:
        assert f"{failed} of 60 for crashy" in text
    assert r"\ddagger" in (report / "tables" / "by-problem.tex").read_text()


@pytest.mark.slow
def test_an_unchanged_heir_of_an_algorithm_has_the_same_task(tmp_path):
    algorithms = {"tabu": {}, "same": {"use": f"{write(tmp_path, HEIR, 'same.py')}:Same"}}
    document = {"budget": 1000, "problems": ["nguyen-7"], "repetitions": 1, "confirm": 3}
    results = run_here(document | {"algorithms": algorithms}, tmp_path / "out")
    assert results.answer["comparisons"][0]["unlike"] == []
    assert "constants" not in repr(results) + methods(results)


def test_entries_with_unlike_tasks_do_not_lead_the_page(tmp_path):
    algorithms = {"a": {"use": "random"}, "b": {"use": "random", "max_length": 1}}
    algorithms["c"] = {"use": "random", "max_length": [2, 3], "baseline": {"max_length": 2}}
    document = {"budget": 300, "problems": ["nguyen-3"], "repetitions": 1, "confirm": 10}
    results = run_here(document | {"algorithms": algorithms}, tmp_path)
    lead, apart, *_ = advice.entry_advice(results.conclusions)
    assert lead.endswith("a is better than c.")
    assert apart.startswith("a had another task than b: they differ in max_length.")
    assert "On unlike tasks, a is better than b" in repr(results)


def test_the_quickstart_gives_its_entries_one_task():
    text = (ROOT / "sweeps" / "quickstart.toml").read_text()
    first, second = (e.baseline.settings for e in read_sweep(tomllib.loads(text)).entries.values())
    assert [first[key] for key in TASK_SETTINGS] == [second[key] for key in TASK_SETTINGS]


ADAPTER = """
from dataclasses import dataclass
import numpy as np
import sweep

@dataclass(frozen=True)
class Mean:
    knows_only_its_rows: bool = False
    most_inputs: int = 9

    def fit(self, x, y, budget, seed):
        assert x.shape[1] <= self.most_inputs
        if self.knows_only_its_rows:
            return sweep.Fitted(lambda rows: np.where(np.isin(rows[:, 0], x), 0, np.nan))
        return sweep.Fitted(lambda rows: rows[:, 0])
"""


def test_settings_that_fail_only_in_confirmation_are_not_recommended(tmp_path):
    entry = {"use": f"{write(tmp_path, ADAPTER, 'mean.py')}:Mean", "most_inputs": [1]}
    document = {"budget": 1, "problems": ["nguyen-1"], "confirm_problems": ["nguyen-9"]}
    document |= {"repetitions": 50, "confirm": 2}
    document["algorithms"] = {"own": entry | {"baseline": {"most_inputs": 1}}}
    assert run_here(document, tmp_path / "out").answer["algorithms"]["own"]["recommended"] is None


def test_predictions_that_are_never_finite_give_no_size_of_a_difference(tmp_path):
    use = f"{write(tmp_path, ADAPTER, 'mean.py')}:Mean"
    algorithms = {"plain": {"use": use}, "lost": {"use": use, "knows_only_its_rows": True}}
    document = {"budget": 1, "problems": ["nguyen-1"], "repetitions": 1, "confirm": 6}
    (pair,) = run_here(document | {"algorithms": algorithms}, tmp_path / "o").answer["comparisons"]
    assert pair["effect"] == "every run of lost failed"
    assert "not finite, and took the worst score, in 6 of 6 runs of lost" in pair["sentence"]


def test_no_verdict_gives_a_size_against_a_side_whose_test_errors_are_never_finite(tmp_path):
    entry = {
        "use": f"{write(tmp_path, ADAPTER, 'mean.py')}:Mean",
        "knows_only_its_rows": [True, False],
    }
    document = {"budget": 1, "problems": ["nguyen-1"], "repetitions": 2, "confirm": 6}
    document["algorithms"] = {
        "own": entry | {"most_inputs": [7], "baseline": {"knows_only_its_rows": True}}
    }
    results = run_here(document, tmp_path / "out")
    own = results.answer["algorithms"]["own"]
    assert own["effect"] == "every run of the baseline failed"
    assert own["ablation"]["knows_only_its_rows"]["effect"] == "every run of the latter failed"
    compared = results.compare(
        {"knows_only_its_rows": False}, {"most_inputs": 7, "knows_only_its_rows": True}
    )
    assert compared["effect"] == "every run of the second failed"
