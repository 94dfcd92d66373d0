import math

import numpy as np
import pytest

import engine

import obvious


def apply(expression, values):
    return engine.predict(engine.from_text(expression), np.array(values, float)[:, None])


@pytest.mark.parametrize("name", ["sin", "cos", "exp", "log", "sqrt"])
def test_functions_agree_with_numpy_to_the_last_digits(name):
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-r, r, 5000) for r in (1e-9, 1, 10, 700)])
    np.testing.assert_allclose(apply(f"{name}(x0)", x), obvious.PROTECTED[name](x), rtol=5e-16)


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_sine_and_cosine_hold_for_any_size_of_angle(name):
    rng = np.random.default_rng(0)
    x = rng.choice([-1, 1], 5000) * 10 ** rng.uniform(4, 308, 5000)
    expected = [getattr(math, name)(value) for value in x]
    np.testing.assert_allclose(apply(f"{name}(x0)", x), expected, rtol=0, atol=1e-15)


@pytest.mark.parametrize("name", ["sin", "cos", "exp", "log", "sqrt"])
def test_extreme_arguments_behave_as_in_numpy(name):
    x = np.array([0, 5e-324, 1e-310, 1, 709.7, 710, 745, 800, 1.7e308, math.inf, math.nan])
    x = np.concatenate([x, -x])
    expected = obvious.output(f"{name}(x0)", x[:, None])
    np.testing.assert_allclose(apply(f"{name}(x0)", x), expected, rtol=1e-13)


@pytest.mark.parametrize(
    ("expression", "x", "expected"),
    [
        ("div(3, x0)", [0, -0.0, 2, 1e-300], [1, 1, 1.5, 3 / 1e-300]),
        ("log(x0)", [0, -1, 1], [0, 0, 0]),
        ("sqrt(x0)", [-4, 0, 9], [2, 0, 3]),
        ("cos(x0) + exp(x0) + sin(x0)", [0], [2]),
    ],
)
def test_protected_and_exact_values(expression, x, expected):
    assert apply(expression, x).tolist() == expected


def test_normal_draws_follow_the_normal_distribution():
    from scipy.stats import kstest

    rng = np.random.default_rng(0)
    assert kstest([engine.normal(rng) for _ in range(20_000)], "norm").pvalue > 0.01
