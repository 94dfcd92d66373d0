import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.utils.estimator_checks import check_estimator

from sweep import SymbolicRegressor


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
