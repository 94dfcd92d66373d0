"""Which of a user's rows train, validate and test."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sweep
from sweep.spec import read_sweep

from harness import run_here

X = np.random.default_rng(0).uniform(1, 2, (60, 2))


def datasets(*problems, seed=0):
    document = {"seed": seed, "budget": 1, "problems": problems, "algorithms": {"random": {}}}
    return list(read_sweep(document).datasets.values())


def as_set(x):
    return set(map(tuple, x))


def test_each_repetition_has_validation_rows_of_its_own_which_all_trials_share(tmp_path):
    document = {"budget": 20, "repetitions": 3, "confirm": 2, "problems": [{"x": X, "y": X[:, 0]}]}
    results = run_here(document | {"algorithms": {"random": {"max_length": [5, 80]}}}, tmp_path)
    held = {}
    for run in results.sql("FROM runs WHERE phase <> 'confirm'").to_pylist():
        rows = frozenset(as_set(results.formula(run["run_id"]).parts["validation"][0]))
        assert held.setdefault((run["phase"], run["repetition"]), rows) == rows
    assert len(set(held.values())) == len(held) == 6


@given(st.integers(0, 2**32), st.integers(10, 40), st.integers(2, 6))
def test_rows_with_equal_inputs_stay_on_one_side_of_every_split(seed, distinct, copies):
    rng = np.random.default_rng(seed)
    x = rng.permutation(np.repeat(X[:distinct] - X[0], copies, axis=0))
    x[::2] = np.where(x[::2] == 0, -0.0, x[::2])
    (data,) = datasets({"x": x, "y": rng.random(len(x))}, seed=seed)
    parts = [as_set(x) for x, _ in data.rows_of_run(False, seed).values()]
    assert len(parts) == 3
    assert sum(map(len, parts)) == distinct
    assert min(map(len, parts)) >= 2


@pytest.mark.parametrize("levels", [3, 5, 6, 9])
def test_a_few_levels_with_many_replicates_are_split_by_row_throughout(levels):
    x = np.arange(60.0) % levels
    (data,) = datasets({"x": x, "y": x + X[:, 0]})
    for seed in range(5):
        assert [len(y) for _, y in data.rows_of_run(False, seed).values()] == [34, 11, 15]
    assert f"With only {levels} distinct inputs, held-out rows repeat" in data.read


def crossed(specimens, temperatures):
    return np.array([[*each, other] for other in temperatures for each in specimens])


@pytest.mark.parametrize(
    "specimens",
    [X[:12], X[:12, :1], np.c_[np.arange(12), np.arange(12) % 5 + np.arange(12) / 100]],
    ids=["two properties", "one", "numbered"],
)
def test_a_specimen_stays_on_one_side_while_another_input_varies(specimens):
    x = crossed(specimens, np.linspace(20, 90, 30))
    (data,) = datasets({"x": x, "y": x.sum(axis=1)})
    parts = [set(x[:, 0]) for x, _ in data.rows_of_run(False, 0).values()]
    assert sum(map(len, parts)) == 12
    assert "12 tight clusters" in data.read


def test_a_few_specimens_are_split_by_row_and_the_answer_says_so():
    x = crossed(X[:6], np.linspace(20, 90, 30))
    (data,) = datasets({"x": x, "y": x.sum(axis=1)})
    assert "With only 6 clusters of inputs" in data.read


@pytest.mark.parametrize("levels", [[1, 2, 5, 9, 30], np.arange(12), np.geomspace(1, 99, 12)])
def test_a_designed_grid_has_no_clusters(levels):
    x = crossed(np.c_[levels], np.linspace(20, 90, 15))
    (data,) = datasets({"x": x, "y": x.sum(axis=1)})
    assert (data.grouped, data.clusters) == (True, None)


def test_one_table_under_three_names_has_three_splits():
    three = datasets(*({"x": X, "y": X[:, 0], "name": name} for name in "abc"))
    assert len({frozenset(data.rows[data.known :]) for data in three}) == 3


def test_no_run_meets_a_constant_target_where_most_values_are_equal():
    y = np.where(np.arange(60) % 10 == 0, X[:, 0], 0)
    (data,) = datasets({"x": X, "y": y, "test_data": {"x0": [1, 2], "x1": [1, 2], "y": [0, 1]}})
    for seed in range(50):
        run = data.sample(False, seed)
        assert run.train_y.any()
        assert run.test_y.any()


def test_a_target_that_no_draw_can_judge_is_refused():
    test = {"x0": [1, 2], "x1": [1, 2], "y": [0, 1]}
    with pytest.raises(sweep.InputError, match="however they are drawn"):
        datasets({"x": X, "y": np.eye(60)[0], "test_data": test})
