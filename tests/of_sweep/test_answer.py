import json

import numpy as np
import pytest

import sweep
from sweep.analysis import stats
from sweep.analysis.summary import as_toml
from sweep.spec import read_sweep

from harness import SMALL, drop_a_run, run_here, tricky, write


def document(algorithms, **keys):
    common = {"budget": 300, "problems": ["nguyen-3"], "objective": "train_error"}
    return common | {"repetitions": 3, "confirm": 20, "algorithms": algorithms} | keys


def test_the_headline_comes_from_the_confirmation_runs_alone(small):
    results = sweep.load(small)
    runs = results.runs.to_pandas().query("phase == 'confirm' and algorithm == 'tabu'")
    scores = runs.pivot(index=["problem", "seed"], columns="role", values="score")
    differences = (scores["winner"] - scores["baseline"]).groupby("problem").agg(list)
    entry, expected = results.answer["algorithms"]["tabu"], stats.stratified_mean(list(differences))
    assert list(entry["difference"].values()) == pytest.approx(expected[:4])
    assert entry["confirmed_score"]["value"] == pytest.approx(scores["winner"].mean())
    assert entry["winner"]["cut_points"] == runs.query("role == 'winner'")["cut_points"].iloc[0]
    assert entry["baseline"]["fragments"] == 100
    (comparison,) = results.answer["comparisons"]
    assert comparison["unlike"] == [
        *("functions", "constants", "weighted_variables", "fitness", "max_length", "max_depth")
    ]


def test_each_verdict(tmp_path):
    algorithms = {
        "good": {"use": "random", "max_length": [1, 30], "baseline": {"max_length": 1}},
        "bad": {"use": "random", "max_length": [1, 3]},
        "plain": {"use": "random", "max_length": [1, 80]},
        "near": {"use": "random", "max_depth": [59, 60], "baseline": {"max_depth": 58}},
    }
    answer = run_here(document(algorithms), tmp_path).answer
    verdicts = {name: entry["verdict"] for name, entry in answer["algorithms"].items()}
    assert verdicts == {"good": "better", "bad": "worse", "plain": "same", "near": "cannot tell"}
    assert answer["algorithms"]["near"]["tied_with"] == [{"max_depth": 60}]
    assert "It tied with max_depth=60" in answer["headline"][3]
    assert [entry["recommended_varied"] for entry in answer["algorithms"].values()] == [
        *({"max_length": 30}, {"max_length": 80}, {"max_length": 80}, {"max_depth": 58})
    ]
    pairs = {frozenset([c["first"], c["second"]]): c for c in answer["comparisons"]}
    assert len(pairs) == 6
    # The entry "bad" stands there with its baseline, which is the very configuration of "plain".
    assert pairs[frozenset(["bad", "plain"])]["effect"] == "training error tied on every seed"
    open_question = pairs[frozenset(["good", "plain"])]
    assert open_question["verdict"] == "cannot tell"
    assert open_question["repetitions_needed"] > 20


def test_winners_are_compared_under_holms_correction(tmp_path):
    algorithms = {f"up to {n}": {"use": "random", "max_length": n} for n in (5, 7, 9)}
    results = run_here(document(algorithms), tmp_path)
    pairs = results.answer["comparisons"]
    alone = [results.compare(pair["first"], pair["second"])["difference"]["p"] for pair in pairs]
    assert [pair["difference"]["p"] for pair in pairs] == pytest.approx(stats.holm(alone))
    assert stats.holm(alone) != pytest.approx(alone)


def test_no_verdict_is_given_without_all_of_the_confirmation(copied, tmp_path):
    drop_a_run(copied, "confirm")
    answer = sweep.load(copied).answer
    assert answer["headline"][0].startswith("Unfinished sweep")
    assert "unconfirmed" in {entry["verdict"] for entry in answer["algorithms"].values()}
    assert answer["comparisons"][0]["verdict"] == "unconfirmed"
    answer = run_here(
        document({"random": {"max_length": [1, 9]}}, confirm=0), tmp_path / "o"
    ).answer
    assert answer["algorithms"]["random"]["winner"]["max_length"] == 9
    assert "Unconfirmed: confirm = 0" in answer["headline"][0]


def test_failed_confirmation_runs_are_named_in_the_headline(tmp_path):
    text = tricky('trick = "raise"\nshare = 0.3', "confirm = 30")
    results = run_here(write(tmp_path, text), tmp_path / "out")
    failed = results.sql("FROM runs WHERE phase = 'confirm' AND status = 'failed'").num_rows
    assert f"{failed} confirmation runs failed" in results.answer["headline"][0]


def test_the_recommended_settings_can_be_pasted_into_a_sweep_file(small, tmp_path):
    results = sweep.load(small)
    answer, pasted = results.answer, "".join(map(as_toml, results.conclusions.entries.values()))
    entries = read_sweep(write(tmp_path, SMALL.partition("[alg")[0] + pasted)).entries
    for name, entry in answer["algorithms"].items():
        assert json.loads(json.dumps(entries[name].grid[0].settings)) == entry["recommended"]


def test_any_two_configurations_can_be_compared(small):
    results = sweep.load(small)
    comparison = results.compare({"colony_size": 10}, {"algorithm": "tabu", "trial": 2})
    first, second = (
        results.sql("SELECT score FROM trials WHERE config_id = ?", [comparison[side]])[0][
            0
        ].as_py()
        for side in ("first", "second")
    )
    assert comparison["difference"]["value"] == pytest.approx(first - second)
    assert not comparison["confirmed"]
    assert results.compare("tabu", {"fragments": 100, "pool_size": 1000})["confirmed"]
    with pytest.raises(sweep.InputError, match="fits 23 configurations"):
        results.compare("abcp", {"tenure": 10})


def test_a_stored_formula_predicts_and_exports(small):
    import sympy

    import engine

    results = sweep.load(small)
    for row in results.sql("FROM runs WHERE problem = 'keijzer-13' LIMIT 12").to_pylist():
        formula, data = (
            results.formula(row["run_id"]),
            engine.BENCHMARKS["keijzer-13"].sample(row["seed"]),
        )
        predicted = formula.predict(data.train_x)
        assert np.mean((predicted - data.train_y) ** 2) / data.train_y.var() == pytest.approx(
            row["train_nmse"]
        )
        function = sympy.lambdify(sympy.symbols("x y"), formula.to_sympy())
        assert function(*data.train_x.T) == pytest.approx(predicted, rel=1e-6, abs=1e-6)
        assert "input" not in formula.to_latex()


def test_every_trial_that_never_fell_behind_is_reported_as_tied(tmp_path):
    algorithms = {"random": {"max_length": list(range(1, 13))}}
    hopeless = document(algorithms, objective="success", problems=["keijzer-4"], budget=3)
    (sentence,) = run_here(hopeless, tmp_path).answer["headline"]
    assert "It tied with max_length=2 and 10 others" in sentence
    assert "Four times the repetitions" in sentence


def test_ranges_that_only_touch_give_their_one_configuration(tmp_path):
    space = {"fragments": {"low": 1000, "high": 9000}, "pool_size": {"low": 100, "high": 1000}}
    assert run_here(document({"tabu": space}), tmp_path).answer["algorithms"]["tabu"]["trials"] == 1
