"""On a table, an interval covers the luck of the rows, and test rows are rows that no run saw."""

import math

import numpy as np
import pandas as pd
import pytest
import scipy.spatial
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import HuberRegressor, LinearRegression

import sweep
from benchmarks.tables import SCENARIOS, share_with_a_verdict
from sweep.analysis import stats, verdicts
from sweep.analysis.scores import Scores, TableRuns, row_luck
from sweep.data.jackknife import blocks_of, errors_without
from sweep.report.methods import methods
from sweep.spec import read_sweep
from sweep.spec.objectives import OBJECTIVES

from harness import run_here

LINE = {"use": "sklearn.linear_model:LinearRegression"}
HUBER = {"use": "sklearn.linear_model:HuberRegressor"}
RIDGE = {"use": "sklearn.linear_model:Ridge"}


def table(rows=80, seed=0):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, rows))
    return pd.DataFrame({"a": a, "b": b, "y": a - b + noise})


def document(algorithms, rows=80, **problem):
    problems = [{"data": table(rows), "target": "y", "name": "t", **problem}]
    return {"budget": 10, "repetitions": 1, "confirm": 6, "problems": problems} | {
        "algorithms": algorithms
    }


def test_the_interval_is_that_of_a_jackknife_over_the_test_rows(tmp_path):
    results = run_here(document({"line": LINE, "huber": HUBER}), tmp_path)
    rows = results.problem("t").sample(confirming=True, seed=0)
    errors = {
        name: (model.fit(rows.train_x, rows.train_y).predict(rows.test_x) - rows.test_y) ** 2
        for name, model in (("line", LinearRegression()), ("huber", HuberRegressor()))
    }
    (pair,) = results.answer["comparisons"]
    first, second = errors[pair["first"]], errors[pair["second"]]
    spread = (rows.test_y - rows.test_y.mean()) ** 2

    def scores(errors):
        """With all rows, with each one dropped, and with each one doubled."""
        whole, dropped = (
            errors.sum() / spread.sum(),
            (errors.sum() - errors) / (spread.sum() - spread),
        )
        doubled = np.where(dropped < whole, 2 * whole - dropped, whole**2 / dropped)
        return np.log10([np.full(20, whole), dropped, doubled])

    whole, *changed = scores(first) - scores(second)
    changes = np.array([*changed, whole]) - whole
    width = scipy.stats.t.ppf(0.975, 19 / 2) * math.sqrt(1 + 20 / 60)
    low = whole[0] - width * np.linalg.norm(changes.min(axis=0))
    high = whole[0] + width * np.linalg.norm(changes.max(axis=0))

    assert (pair["difference"]["low"], pair["difference"]["high"]) == pytest.approx((low, high))
    assert (pair["verdict"], pair["repetitions_needed"]) == ("cannot tell", None)
    assert "within the luck of the test rows" in pair["sentence"]
    assert results.compare("line", "huber")["difference"] == pytest.approx(pair["difference"])
    score = results.answer["algorithms"]["line"]["confirmed_score"]
    assert score["low"] < score["value"] - 0.1
    assert "also cover the luck of its rows, by a jackknife" in methods(results)


@given(st.integers(2, 60), st.integers(0, 100))
def test_each_block_is_left_out_once(rows, seed):
    predicted, y = np.random.default_rng(seed).normal(size=(2, rows))
    predicted[0] = 1e100
    blocks = blocks_of(np.arange(rows))
    expected = [
        ((predicted - y)[blocks != block] ** 2).sum() / ((y - y.mean())[blocks != block] ** 2).sum()
        for block in range(min(rows, 20))
    ]
    assert errors_without(blocks, predicted, y) == pytest.approx(expected)


@pytest.mark.parametrize(("other", "verdict"), [(1e-2, "better"), (1e-9, "cannot tell")])
def test_one_wild_row_neither_makes_a_verdict_nor_hides_one(other, verdict):
    """That row alone lifts the first error from 1e-9 to 1e-5."""

    def scores(whole, without):
        table = TableRuns.of("t", {"training": 60, "test": 20}, [[whole, *without]] * 2, runs=2)
        return Scores(np.full((1, 2), math.log10(whole)), ["t"], row_luck([table]))

    differences = scores(1e-5, [1e-9] + [1.05e-5] * 19) - scores(other, [other] * 20)
    assert verdicts.judge(differences, OBJECTIVES["test_error"]).verdict == verdict


def test_further_splits_of_one_table_do_not_lessen_the_luck_of_its_training_rows():
    def error(*origins, split=""):
        changes = np.array([np.arange(20.0), -np.arange(20.0)])
        luck = row_luck([TableRuns(origin, 60, 20, changes, split) for origin in origins])
        scores = Scores(np.zeros((len(origins), 2)), list("abc"[: len(origins)]), luck)
        return verdicts.estimate(scores, OBJECTIVES["test_error"]).error

    assert (error("a", "b", "c") / error("a")) ** 2 == pytest.approx(1 / 3)
    assert (error("a", "a", "a") / error("a")) ** 2 == pytest.approx((1 / 3 + 1 / 3) / (1 + 1 / 3))
    assert error("a", "a", "a", split="the same") == pytest.approx(error("a"))


@pytest.mark.parametrize(
    "name", ["a line, with the same input and other decoys", "a random network"]
)
@pytest.mark.simulation
def test_equal_methods_seldom_get_a_verdict_and_a_better_one_does(name):
    assert share_with_a_verdict(SCENARIOS[name], 200, is_equal=True, tables=300) <= 0.07
    assert share_with_a_verdict(SCENARIOS[name], 1000, is_equal=False, tables=30) >= 0.9


def test_a_difference_that_is_too_small_to_matter_is_called_that(tmp_path):
    ridge = RIDGE | {"alpha": [1e-3, 1e-2], "tol": [1e-3], "baseline": {"alpha": 0.1, "tol": 1e-4}}
    results = run_here(document({"ridge": ridge, "line": LINE}, rows=400), tmp_path)
    entry, (pair,) = results.answer["algorithms"]["ridge"], results.answer["comparisons"]
    for judged in entry, pair, entry["ablation"]["alpha"]:
        assert (judged["verdict"], judged["negligible"]) == ("cannot tell", True)
        assert "too little" in judged["sentence"]
        assert "differs by at most 0.0" in judged["sentence"]
        assert "settle" not in judged["sentence"]
    assert entry["recommended"] == entry["baseline"]


@pytest.mark.parametrize("digits", [17, 15, 6])
def test_test_rows_that_are_mostly_training_rows_are_refused(digits):
    resaved = table().sample(frac=1, random_state=0).map(lambda value: float(f"{value:.{digits}g}"))
    with pytest.raises(sweep.InputError, match="80 of the 80 test rows are also training rows"):
        read_sweep(document({"line": LINE}, test_data=resaved))


@pytest.mark.parametrize(("copies", "said"), [(0, False), (7, True)])
def test_a_few_such_rows_are_counted(copies, said):
    test = pd.concat([table(30, seed=1), table()[:copies]])
    read = read_sweep(document({"line": LINE}, test_data=test)).datasets["t"].read
    assert ("7 of the 37 test rows are also training rows" in read) == ("also" in read) == said


def specimens(count):
    """Each has six rows of nearly equal inputs, and a target that follows no law."""
    rng = np.random.default_rng(0)
    rows = np.repeat(rng.random((count, 3)), 6, axis=0) + rng.normal(0, 1e-3, (6 * count, 3))
    return pd.DataFrame(rows, columns=["a", "b", "y"])


def test_learning_specimens_by_heart_wins_nothing(tmp_path):
    knn = {"use": "sklearn.neighbors:KNeighborsRegressor", "n_neighbors": 1}
    results = run_here(document({"knn": knn, "line": LINE}, data=specimens(30)), tmp_path)
    assert results.answer["algorithms"]["knn"]["standing"]["test_r2"] < 0
    data = results.problem("t")
    assert "30 tight clusters" in data.read
    for confirming in False, True:
        rows = data.sample(confirming, seed=1)
        assert scipy.spatial.distance.cdist(rows.train_x, rows.test_x).min() > 0.01
    run = results.runs.to_pandas().query("algorithm == 'line' and phase == 'search'").iloc[0]
    x, y = results.formula(run["run_id"]).parts["validation"]
    errors = results.formula(run["run_id"]).predict(x) - y
    assert np.mean(errors**2) / y.var() == pytest.approx(run["test_nmse"])


def test_with_too_few_specimens_to_hold_out_the_answer_says_so(tmp_path):
    results = run_here(document({"line": LINE}, data=specimens(8)), tmp_path)
    assert "so no figure tells how a method does on other inputs" in results.answer["headline"][-1]


def test_a_test_file_of_the_same_specimens_is_named_beside_the_verdicts(tmp_path):
    rows = specimens(20)
    results = run_here(document({"line": LINE}, data=rows[::2], test_data=rows[1::2]), tmp_path)
    assert "60 test rows have the inputs of training rows" in results.problem("t").read
    assert "no figure tells how a method does on other inputs" in results.answer["headline"][-1]


@pytest.mark.parametrize(("difference", "is_settled"), [(0.24, True), (0.19, False)])
def test_more_seeds_are_advised_where_they_would_settle_it(difference, is_settled):
    def with_seeds(count):
        return stats.from_moments([difference], [0.1], [count], ([0.01], [19]))

    needed = stats.repetitions_to_settle(with_seeds(20), 20)
    assert with_seeds(20).p > 0.05
    assert (needed is not None) == (with_seeds(needed or 10**6).p < 0.05) == is_settled
