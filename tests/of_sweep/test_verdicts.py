"""A verdict says what could undo it, and the report states only what held."""

import json
import re
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from optuna.samplers import TPESampler
from optuna.trial import TrialState
from optuna_dashboard import get_note

import sweep
from sweep.analysis.scores import Scores
from sweep.analysis.verdicts import judge
from sweep.report.methods import methods
from sweep.spec.objectives import OBJECTIVES

from harness import BLANK_FIGURES, drop_a_run, run_here, symsweep, tricky, write

pytestmark = pytest.mark.usefixtures("no_pdfs")

ERROR, SUCCESS = OBJECTIVES["train_error"], OBJECTIVES["success"]

# Evaluates one formula. `noise` makes it depend on the seed.
FIXED = """
from dataclasses import dataclass
import engine

@dataclass(frozen=True)
class Fixed:
    formula: str = "x0"
    noise: float = 0.0

    def search(self, rng, evaluator):
        tree = engine.from_text(self.formula.format(self.noise * rng.random()))
        while True:
            evaluator.evaluate(tree)
"""


def document(algorithms, **keys):
    common = {"budget": 300, "problems": ["nguyen-3"], "objective": "train_error"}
    return common | {"repetitions": 3, "confirm": 20, "algorithms": algorithms} | keys


def fixed(folder, **settings):
    return {"use": f"{write(folder, FIXED, 'fixed.py')}:Fixed", **settings}


def differences(*means):
    noise = np.random.default_rng(0).normal(0, 0.1, (len(means), 30))
    runs = np.array(means)[:, None] + noise - noise.mean(axis=1, keepdims=True)
    return Scores(runs, list("abcde"[: len(means)]))


@pytest.mark.parametrize(
    ("means", "verdict", "tally"),
    [
        ((0.2, -6, 0.2, 0, -0.3), "better", (2, 1, 2, "b")),
        ((-1, -6, -1, 0, 0.3), "better", (3, 1, 1, None)),
        ((0, 0, 2, 0, 0), "worse", (0, 4, 1, "c")),
        ((1, -1, 0, 0, 0), "cannot tell", (1, 3, 1, None)),
        ((-1,), "better", (1, 0, 0, None)),
    ],
)
def test_a_verdict_counts_problems_and_names_one_that_carries_it(means, verdict, tally):
    judgement = judge(differences(*means), ERROR)
    assert judgement.verdict == verdict
    assert astuple(judgement.by_problem) == tally


def test_a_verdict_that_falls_only_under_holms_correction_says_so():
    judgement = judge(differences(-1, -0.04), ERROR, others=np.full(9, 0.5))
    assert judgement.by_problem.carried_by == "a"
    assert judgement.effect_without_carrier.endswith("all the comparisons are allowed for")


def test_the_sentence_names_the_problem_that_carries_the_verdict(tmp_path):
    algorithms = {
        "cubic": fixed(tmp_path, formula="x0*x0*x0 + x0*x0 + x0 + {}*x0", noise=1e-4),
        "quartic": fixed(tmp_path, formula="x0*x0*x0*x0 + x0*x0*x0 + x0*x0 + {}*x0 + x0", noise=1),
    }
    problems = ["nguyen-1", "nguyen-2", "nguyen-3", "nguyen-4"]
    results = run_here(document(algorithms, problems=problems, budget=1), tmp_path / "out")
    (pair,) = results.answer["comparisons"]
    assert pair["by_problem"] == {"wins": 1, "ties": 1, "losses": 2, "carried_by": "nguyen-1"}
    offering = [results.row(results.best_run(problem))["algorithm"] for problem in problems]
    assert offering.count("quartic") == 2  # Where it wins. On a tie, the overall winner offers.
    assert offering[:2] == ["cubic", "quartic"]
    sentence = results.answer["headline"][2]
    assert sentence.startswith("cubic is better than quartic")
    assert "Of 4 problems it wins 1, ties 1 and loses 2. The verdict rests on nguyen-1" in sentence
    assert "times higher" in sentence.partition("without it:")[2]


def test_a_verdict_that_rests_on_clipped_errors_says_so(tmp_path):
    algorithms = {
        "cubic": fixed(tmp_path, formula="x0*x0*x0 + x0*x0 + x0 + {}*x0", noise=1e-4),
        "flat": fixed(tmp_path, formula="50 + {}", noise=1e-4),
    }
    algorithms = {name: each | {"fitness": "abs_error"} for name, each in algorithms.items()}
    problems = ["nguyen-1", "nguyen-5"]  # On the second, both are worse than a constant.
    results = run_here(document(algorithms, problems=problems, budget=1), tmp_path / "out")
    rests = "rests on nguyen-1, where most runs of one side did no better than a constant"
    assert rests in results.answer["comparisons"][0]["sentence"]


@pytest.mark.parametrize(
    ("objective", "difference", "seeds", "verdict"),
    [
        (ERROR, -2, 30, "better"),
        (ERROR, -2, 6, "better"),
        (ERROR, -2, 5, "cannot tell"),  # Five tosses of a coin agree one time in sixteen.
        (ERROR, 0, 30, "cannot tell"),
        (SUCCESS, 1, 30, "better"),
    ],
)
def test_there_is_no_p_value_where_nothing_varies(objective, difference, seeds, verdict):
    judgement = judge(Scores(np.full((2, seeds), float(difference)), ["a", "b"]), objective)
    assert (judgement.verdict, judgement.difference.p) == (verdict, None)
    assert judgement.repetitions_needed == (6 if seeds == 5 else None)


@pytest.mark.slow
def test_no_entry_is_judged_by_a_winner_that_lost_to_its_baseline(tmp_path):
    algorithms = {
        "mistuned": {"use": "random", "max_length": [1, 2]},
        "middling": {"use": "random", "max_length": 5},
    }
    results = run_here(document(algorithms), tmp_path, report=True)
    entry, (pair,) = results.answer["algorithms"]["mistuned"], results.answer["comparisons"]
    assert (entry["verdict"], entry["recommended"]) == ("worse", entry["baseline"])
    assert (pair["first"], pair["verdict"]) == ("mistuned", "better")
    assert "For mistuned, this takes the baseline" in pair["sentence"]
    assert results.compare("mistuned", "middling")["difference"] == pair["difference"]
    for text in (
        (tmp_path / "report" / "index.html").read_text().partition("<pre>")[2].partition("</")[0],
        get_note(results.studies["mistuned"]),
    ):
        assert "max_length = 80" in text
        assert "max_length = 1" not in text
    assert results.sql("SELECT recommended FROM summary")[0][0].as_py() == '{"max_length": 80}'
    assert "mistuned: max_length=80 (the baseline)" in symsweep("report", tmp_path).stdout


@pytest.mark.parametrize(
    "space", [[1e-5, 1e-4, 1e-3, 1e-2, 1.0], {"low": 1e-6, "high": 1.0, "log": True}]
)
def test_a_baseline_that_lies_in_the_space_enters_the_race(tmp_path, space):
    entry = fixed(tmp_path, formula="x0*x0*x0 + x0*x0 + x0 + {}*x0", noise=space)
    keys = {"problems": ["nguyen-1"], "budget": 1, "trials": 6, "finalists": 3}
    results = run_here(document({"a": entry | {"baseline": {"noise": 1}}}, **keys), tmp_path / "o")
    ranked = results.sql("SELECT noise FROM trials ORDER BY score")["noise"].to_pylist()
    racing = results.sql("SELECT DISTINCT noise FROM runs WHERE round = 1")["noise"].to_pylist()
    assert ranked[-1] == 1
    assert set(racing) == {*ranked[:2], 1}


def test_unequal_spending_and_size_limits_stand_in_the_verdict_and_the_methods(tmp_path):
    algorithms = {"osgp": {"population_size": 3, "max_length": 30}, "tabu": {}}
    results = run_here(document(algorithms, budget=20_000, confirm=6), tmp_path)
    runs = results.runs.to_pandas().query("phase == 'confirm'").groupby("algorithm")
    share = runs["evaluations"].mean()["osgp"] / 200
    ratio = runs["cpu_seconds"].mean()["tabu"] / runs["cpu_seconds"].mean()["osgp"]
    assert 1 < share < 10
    for text in (results.answer["headline"][-1], methods(results)):
        assert f"osgp spent only {share:.1f}% of the budget" in text
        said = re.search(r"tabu took (\S+) times the CPU time of osgp", text)
        assert float(said[1]) == pytest.approx(ratio, rel=0.05) if said else ratio < 3
    assert "They also differ in max_length." in results.answer["headline"][-1]
    assert "The formulas of osgp had at most 30 nodes" in methods(results)
    assert "The formulas of tabu had at most 80 nodes" in methods(results)


def test_a_function_beyond_the_set_is_reported_wherever_sets_are_compared(tmp_path):
    algorithms = {"own": fixed(tmp_path, formula="sin(x0) - x0"), "random": {}}
    results = run_here(document(algorithms, budget=5), tmp_path / "out", report=True)
    assert results.answer["comparisons"][0]["unlike"] == ["functions"]
    assert "Its formulas use - and sin, which its settings leave out" in repr(results)
    table = pd.read_csv(tmp_path / "out" / "report" / "tables" / "function-sets.csv")
    assert json.loads(table["functions"][0]) == ["+", "-", "*", "/", "sin"]
    assert json.loads(table["functions"][1]) == ["+", "*", "/"]
    assert "are all alike" not in (tmp_path / "out" / "report" / "index.html").read_text()


@pytest.mark.parametrize("fitness", ["r2", "abs_error"])
def test_the_audit_tells_weights_and_the_final_scaling_from_functions(tmp_path, fitness):
    weighing = FIXED.replace("        while", "        tree[-1].value = 3\n        while")
    plain = {"functions": ["sin"], "weighted_variables": False, "fitness": fitness}
    algorithms = {
        "keeps": {"use": "random", **plain},
        "weighs": {"use": f"{write(tmp_path, weighing, 'weighs.py')}:Fixed", **plain},
        "multiplies": fixed(tmp_path, formula="3*x0", **plain),
        "scales": {"use": "guided", **plain},
    }
    entries = run_here(document(algorithms, confirm=2), tmp_path / "out").answer["algorithms"]
    held = {
        name: (entry["winner_task"]["functions"], entry["winner_task"]["weighted_variables"])
        for name, entry in entries.items()
    }
    assert held == {
        "keeps": (["sin"], False),
        "weighs": (["sin"], True),
        "multiplies": (["*", "sin"], False),
        "scales": (["+", "*", "sin"], False),
    }
    with_constants = [name for name, entry in entries.items() if entry["winner_task"]["constants"]]
    assert with_constants == ["multiplies"]
    assert "Its formulas use * and constants" in entries["multiplies"]["sentence"]


@pytest.mark.slow
def test_failures_are_marked_wherever_they_count(tmp_path):
    own = 'trick = "raise"\nshare = [0.0, 1.0]\nbaseline = { share = 0.5 }\n[algorithms.random]'
    results = run_here(write(tmp_path, tricky(own, "confirm = 20")), tmp_path / "out", report=True)
    failed = results.runs.to_pandas().query("status == 'failed'")
    late = (failed["phase"] == "confirm").sum()
    sentence = results.answer["algorithms"]["own"]["sentence"]
    assert f"0 of 20 for the winner and {late} of 20 for the baseline" in sentence
    assert f"{len(failed) - late} runs failed and took the worst score, with share=1.0" in sentence
    assert [trial.state for trial in results.studies["own"].trials] == [
        *(TrialState.COMPLETE, TrialState.FAIL)
    ]
    axes = results.figures["own-settings"].axes[0]
    assert axes.collections[-1].get_offsets()[:, 0].tolist() == [1.0]
    assert "every run failed" in legend(results.figures["own-settings"])
    curves = legend(results.figures["train-error-against-evaluations"])
    assert f"own baseline, {late} failed runs (share=0.5)" in curves
    for name in ("answer", "problems"):
        assert pd.read_csv(tmp_path / f"out/report/tables/{name}.csv")["failed"].sum() == late


def test_failures_of_a_baseline_beside_the_race_are_named_as_its_own(tmp_path):
    write(tmp_path, "tricky.py")
    own = {"use": f"{tmp_path}/tricky.py:Tricky", "trick": ["none"], "baseline": {"trick": "raise"}}
    data = {"x": np.arange(20.0), "y": np.arange(20.0)}
    (sentence,) = run_here(document({"a": own}, problems=[data]), tmp_path / "o").answer["headline"]
    assert "In tuning, 3 runs failed and took the worst score, with trick=raise." in sentence


def test_errors_that_are_all_clipped_are_not_called_a_tie_alone(tmp_path):
    entry = fixed(tmp_path, formula=["x0 + 50", "x0 + 90"], fitness="abs_error")
    entry["baseline"] = {"formula": "x0 + 70"}
    (sentence,) = run_here(document({"a": entry}, budget=1), tmp_path / "out").answer["headline"]
    assert "No confirmation run did better than a constant" in sentence
    assert "unlikely to separate" not in sentence


def test_a_comparison_says_whose_runs_failed(tmp_path):
    text = tricky('trick = "raise"\nshare = 0.5\n[algorithms.random]', "confirm = 20")
    results = run_here(write(tmp_path, text), tmp_path / "out")
    failed = results.answer["algorithms"]["own"]["failed_confirmation_runs"]
    assert failed
    assert f"0 of 20 for random and {failed} of 20 for own" in results.answer["headline"][-1]


def test_a_run_without_a_valid_formula_has_failed(tmp_path):
    entry = fixed(tmp_path, formula=["x0", "div(1, x0)"], reject_poles=True)
    runs = run_here(document({"a": entry}, confirm=0), tmp_path / "out").runs.to_pandas()
    rejected = runs[runs["formula"] != "x0"]
    assert set(rejected["status"]) == {"failed"}
    assert rejected["expression"].isna().all()
    assert rejected["failure"].str.startswith("no valid formula").all()


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


@pytest.mark.parametrize(("parallel", "random", "proposed"), [(14, 15, 0), (2, 10, 5)])
def test_the_methods_credit_tpe_with_what_it_proposed(
    tmp_path, monkeypatch, parallel, random, proposed
):
    answered, sample = set(), TPESampler.sample_relative

    def watched(self, study, trial, space):
        params = sample(self, study, trial, space)
        answered.update([trial.number] if params else [])
        return params

    monkeypatch.setattr(TPESampler, "sample_relative", watched)
    algorithms = {"random": {"max_length": {"low": 1, "high": 500}}}
    keys = {"budget": 5, "trials": 16, "parallel_trials": parallel, "sampler": "tpe"}
    text = methods(run_here(document(algorithms, **keys), tmp_path))
    assert len(answered) == proposed
    assert f"{random} drawn at random" in text
    assert "16 configurations (the baseline" in text
    assert (f"{proposed} from Optuna's TPE" in text) == ("TPE" in text) == bool(proposed)


@pytest.mark.parametrize("entries", [1, 2, 3])
def test_the_methods_claim_holms_correction_only_among_several_pairs(tmp_path, entries):
    algorithms = {f"a{n}": {"use": "random", "max_length": [n + 1, 9]} for n in range(entries)}
    text = methods(run_here(document(algorithms, budget=5, confirm=2), tmp_path))
    assert ("Holm" in text) == (entries == 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "judged"),
    [({}, False), ({"tolerance": 0.01}, True), ({"objective": "success"}, True)],
)
def test_success_on_a_data_file_is_judged_only_on_request(tmp_path, keys, judged):
    x = np.linspace(-3, 3, 40)
    peak = {"x": x, "y": 0.002 * np.exp(-x * x), "name": "peak"}
    results = run_here(document({"random": {}}, problems=[peak], **keys), tmp_path, report=True)
    runs = results.runs.to_pandas()
    for column in ("success", "evaluations_to_success", "test_success"):
        assert set(runs[column].notna()) == {judged}
    assert ("success" in pd.read_csv(tmp_path / "report/tables/problems.csv")) == judged
    assert ("success-against-evaluations" in results.figures) == judged
    assert "matches its row" in symsweep("replay", tmp_path, runs["run_id"][0]).stdout


def test_beside_a_data_file_success_is_that_of_the_built_in_problems(tmp_path):
    peak = {"x": np.arange(40.0), "y": 1e-6 * np.arange(40.0), "name": "peak"}
    results = run_here(
        document({"random": {}}, problems=[peak, "keijzer-4"]), tmp_path, report=True
    )
    table = pd.read_csv(tmp_path / "report/tables/problems.csv").fillna({"success": -1})
    assert table["success"].tolist() == [-1, 0]
    assert not results.figures["success-against-evaluations"].axes[0].lines[0].get_ydata().any()


def test_two_finalists_are_compared_on_the_races_runs_too(small):
    results = sweep.load(small)
    runs = results.runs.to_pandas().query("algorithm == 'tabu' and phase in ['search', 'race']")
    loser, other = sorted(set(runs.query("round == 2")["config_id"]))
    scores = runs.pivot(
        index=["problem", "phase", "repetition"], columns="config_id", values="score"
    )
    comparison = results.compare(loser, other)
    assert comparison["runs"] == 2 * (2 + 2 + 4)
    assert comparison["difference"]["value"] == pytest.approx(
        (scores[loser] - scores[other]).mean()
    )


@pytest.mark.slow
def test_a_report_in_mid_confirmation_names_its_marks_the_total_and_the_command(copied):
    whole = sweep.load(copied).answer["runs"]
    drop_a_run(copied, "confirm")
    results = sweep.load(copied)
    (name,) = (n for n, e in results.answer["algorithms"].items() if e["verdict"] == "unconfirmed")
    assert "winner of the race" in legend(results.figures[f"{name}-settings"])
    assert "won the race" in results.answer["algorithms"][name]["sentence"]
    planned = results.answer["planned_runs"]
    assert planned - whole in range(0, 61, 12)  # What a winner shares with its baseline saves runs.
    printed = symsweep("report", copied, program=BLANK_FIGURES).stdout
    assert f"Unfinished sweep: {whole - 1} runs so far, of at most {planned}." in printed
    assert f"go on with: symsweep run '{copied}'" in printed
    assert "go on with: <code>symsweep run" in (copied / "report" / "index.html").read_text()


@pytest.mark.parametrize("confirm", [0, 6])
def test_among_trials_that_all_score_the_worst_one_that_runs_wins(tmp_path, confirm):
    keys = f'objective = "recovery"\nrepetitions = 2\nconfirm = {confirm}'
    file = write(
        tmp_path, tricky('trick = ["raise", "none"]\nbaseline = { trick = "raise" }', keys)
    )
    own = run_here(file, tmp_path / "out").answer["algorithms"]["own"]
    assert (own["winner_varied"], own["tied_with"]) == ({"trick": "none"}, [])
