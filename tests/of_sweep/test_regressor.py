import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.utils.estimator_checks import check_estimator

from sweep import SymbolicRegressor
from sweep.fitting import Effort


@pytest.mark.slow
def test_it_passes_scikit_learns_checks():
    results = check_estimator(SymbolicRegressor(budget=1), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_it_finds_a_law_in_the_names_of_a_frame():
    frame = pd.DataFrame(
        np.random.default_rng(0).uniform(1, 5, (50, 3)), columns=["m", "v", "junk"]
    )
    energy = (frame.m * frame.v**2 / 2).rename("E")
    model = pickle.loads(pickle.dumps(SymbolicRegressor(budget=100_000).fit(frame, energy)))
    assert (model.formula_.target, str(model.formula_)) == ("E", "m*v**2/2")
    assert model.formula_.to_sympy() == sympy.sympify("m*v**2/2")
    assert model.predict(2 * frame) == pytest.approx(8 * energy.to_numpy())
    assert model.front_[-1].size == model.size_ == 6
    assert model.validation_.search.r2 > 0.999 > model.validation_.linear.r2


def test_a_constant_target_gives_that_constant():
    model = SymbolicRegressor(budget=1).fit(np.arange(9.0)[:, None], np.full(9, 2.7))
    assert model.predict([[100.0]]) == pytest.approx([2.7])
    assert "x" not in str(model.formula_)


def test_the_third_argument_is_sample_weight():
    x = np.linspace(1, 20, 40)
    is_good = np.arange(40) % 2 == 0
    y = 2 * x + np.where(is_good, 0.01, 10) * np.random.default_rng(0).normal(size=40)
    weights = np.where(is_good, 1e6, 1)
    model = SymbolicRegressor(budget=4000).fit(x[:, None], y, weights)
    assert str(model.formula_) == "2*x0"
    by_bars = SymbolicRegressor(budget=4000).fit(x[:, None], y, sigma=10 / np.sqrt(weights))
    assert model.constants_[0].unsnapped == pytest.approx(by_bars.constants_[0].unsnapped)


def test_it_warns_of_outliers_and_counts_their_positions_among_all_rows():
    x = np.linspace(1, 20, 40)
    y = 3.3 * x + np.random.default_rng(0).normal(0, 0.1, 40)
    y[[0, 25]] = 500
    with pytest.warns(UserWarning, match="is far off"):
        model = SymbolicRegressor(budget=4000).fit(x[:, None], y, sample_weight=x > 1)
    assert model.outliers_.tolist() == [25]


def test_it_warns_of_a_drifting_target():
    walk = np.random.default_rng(0).normal(size=100).cumsum()
    with pytest.warns(UserWarning, match="not independent"):
        model = SymbolicRegressor(budget=4000).fit(np.arange(100.0)[:, None], walk)
    assert model.dependence_.kind == "drift"


@pytest.mark.parametrize(("n_jobs", "threads"), [(None, 1), (3, 3), (-1, 8), (-2, 7)])
def test_n_jobs_means_what_it_does_in_scikit_learn(monkeypatch, n_jobs, threads):
    efforts = []
    monkeypatch.setattr("joblib._parallel_backends.cpu_count", lambda: 8)
    monkeypatch.setattr(
        "sweep.regressor.Effort", lambda *given: efforts.append(Effort(*given)) or efforts[0]
    )
    SymbolicRegressor(budget=1, n_jobs=n_jobs).fit(np.arange(9.0)[:, None], np.full(9, 2.7))
    assert efforts[0].threads == threads


def test_it_refuses_more_columns_than_a_file_may_have():
    with pytest.raises(ValueError, match="70,001 columns, and the limit is 1,000"):
        SymbolicRegressor().fit(np.ones((30, 70_000)), np.arange(30))
