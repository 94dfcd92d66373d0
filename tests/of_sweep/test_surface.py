"""The Gaussian process equals the textbook's, and its coordinates stand for the space's points."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from sweep.spec.dimensions import Choices, Range
from sweep.spec.space import Space
from sweep.surface.coordinates import Coordinates
from sweep.surface.kernel import Kernel, Pooled, negative_log_likelihood
from sweep.surface.landscape import Landscape
from sweep.surface.process import Detail, Stage, Surface

ORDERED = np.array([True, True, False])
SPACE = Space(
    {
        "a": Range(1, 500, True, 1),
        "b": Range(-0.5, 2.0, False, 0.25),
        "c": Choices(("x", "y", "z")),
        "d": Range(1e-9, 1e-3, True, None),
        "e": Choices((100, 3, 20)),
        "f": Range(4, 4, False, 1),
    },
    {"d": {"c": Choices(("x", "z"))}, "e": {"d": Range(1e-6, 1.0, False, None)}},
)


def truth(rows):
    return np.sin(4 * rows[:, 0]) + 0.5 * (rows[:, 2] == 1)


def sample(count, seed=0, noise=0.2):
    rng = np.random.default_rng(seed)
    rows = np.column_stack([rng.random((count, 2)), rng.integers(3, size=count)])
    return rows, truth(rows) + noise * rng.normal(size=count)


def obvious_covariance(kernel, first, second):
    def one(a, b):
        squares = [(a[0] - b[0]) ** 2, (a[1] - b[1]) ** 2, 0.5 * (a[2] != b[2])]
        r = np.sqrt(5 * np.sum(squares / kernel.lengths**2))
        return 1 + kernel.signal * (1 + r + r * r / 3) * np.exp(-r)

    return np.array([[one(a, b) for b in second] for a in first])


def test_mean_band_and_draws_equal_the_textbooks_process():
    (rows, costs), (new, _) = sample(40), sample(6, seed=1)
    surface = Surface(rows, costs, ORDERED)
    kernel = surface.kernel
    noisy = obvious_covariance(kernel, rows, rows) + kernel.noise * np.eye(40)
    weights = np.linalg.solve(noisy, obvious_covariance(kernel, rows, new)).T
    mean = costs.mean() + weights @ (costs - costs.mean())
    prior = obvious_covariance(kernel, new, new)
    covariance = costs.var() * (prior - weights @ obvious_covariance(kernel, rows, new))

    assert surface.mean(new) == pytest.approx(mean, abs=1e-4)
    excess = surface.excess(new[1:], new[0])
    variances = np.diag(covariance)[1:] + covariance[0, 0] - 2 * covariance[0, 1:]
    assert excess.mean == pytest.approx(mean[1:] - mean[0], abs=1e-4)
    assert excess.error == pytest.approx(np.sqrt(variances), rel=1e-3)
    draws = surface.draws(new, 40_000, np.random.default_rng(0))
    assert np.cov(draws.T) == pytest.approx(covariance, abs=0.03 * covariance.max())


@pytest.mark.parametrize("exponents", [[], [-0.6, 0.4, 0.3, -0.2]], ids=["plain", "warped"])
def test_the_likelihoods_gradient_is_its_slope(exponents):
    rows, costs = sample(25)
    rows[18:] = rows[[0, 0, 0, 1, 2, 2, 3]]
    logs = np.array([-1.0, 0.5, 0.2, 0.3, -2.0, *exponents])

    def likelihood(at):
        return negative_log_likelihood(Kernel.of(at, ORDERED), Pooled.of(rows, costs))

    slope = approx_fprime(logs, lambda at: likelihood(at)[0], 1e-6)
    assert likelihood(logs)[1] == pytest.approx(slope, abs=1e-3)


def test_pooling_the_scores_at_one_point_leaves_the_likelihoods_slope_as_it_is():
    rows, costs = sample(25)
    rows[15:] = rows[[0, 0, 0, 1, 2, 2, 3, 9, 9, 9]]
    kernel = Kernel.of(np.array([-1.0, 0.5, 0.2, 0.3, -2.0]), ORDERED)
    singly, pooled = Pooled(rows, costs, np.ones(25, int), np.zeros(25)), Pooled.of(rows, costs)
    assert np.array_equal(pooled.rows, rows[:15], equal_nan=True)
    slopes = [negative_log_likelihood(kernel, each)[1] for each in (singly, pooled)]
    assert slopes[0] == pytest.approx(slopes[1])


def test_with_a_warp_the_surface_is_truer_beside_a_cliff():
    rng = np.random.default_rng(0)
    x = rng.integers(21, size=(200, 1)) / 20
    costs = np.where(x[:, 0] == 0, 4, x[:, 0]) + rng.normal(0, 0.4, 200)
    levels = np.arange(21)[:, None] / 20

    def misfit(warps):
        surface = Surface(x, costs, np.array([True]), detail=Detail(200, 200, warps))
        return np.std(surface.mean(levels[1:]) - levels[1:, 0])

    assert misfit(True) < 0.75 * misfit(False)


def test_every_trial_counts_when_few_span_the_surface():
    (rows, costs), (new, _) = sample(6000, noise=1.0), sample(200, seed=1)
    few, every = (
        Surface(rows[:n], costs[:n], ORDERED, detail=Detail(200, 100)) for n in (200, 6000)
    )
    errors = [np.std(surface.mean(new) - truth(new)) for surface in (few, every)]
    assert errors[1] < 0.07 < errors[0]


def test_a_stage_sets_its_differences_and_not_the_level():
    rows, costs = sample(30, noise=1.0)
    pair = np.array([[0.1, 0.5, 0], [0.9, 0.5, 0]])
    stages = [[Stage(pair, np.array([level, level + 2]), 1e5)] for level in (0, 50)]
    low, high = (Surface(rows, costs, ORDERED, stages=each).mean(pair) for each in stages)
    assert low == pytest.approx(high)
    assert low[1] - low[0] == pytest.approx(2, abs=0.01)


def landscape_of(cost, count, seed, noise):
    coordinates = Coordinates(Space(dict.fromkeys("abc", Range(0.0, 1.0, False, None)), {}))
    rng = np.random.default_rng(seed)
    rows = rng.random((count, 3))
    costs = cost(*rows.T) + noise * rng.normal(size=count)
    return Landscape(coordinates, Surface(rows, costs, coordinates.is_ordered), None)


def test_importance_is_each_settings_share_of_the_variance():
    additive = landscape_of(lambda a, b, c: 3 * a + b, 150, 0, 0.1).importance()
    assert list(additive.values()) == pytest.approx([0.9, 0.1, 0], abs=0.02)
    joint = landscape_of(lambda a, b, c: (a - 0.5) * (c - 0.5), 150, 0, 0.01).importance()
    assert list(joint.values()) == pytest.approx([0.5, 0, 0.5], abs=0.05)


@pytest.mark.parametrize(("count", "noise"), [(12, 1), (80, 1), (20, 0)])
def test_nothing_is_important_where_nothing_has_an_effect(count, noise):
    found = [
        landscape_of(lambda a, *_: 0 * a, count, seed, noise).importance() for seed in range(40)
    ]
    assert sum(any(each.values()) for each in found) <= 1


@given(st.integers(0, 10**6))
def test_a_point_comes_back_from_its_row(seed):
    coordinates, point = Coordinates(SPACE), SPACE.draw(random.Random(seed))
    assert coordinates.point(coordinates.rows([point])[0]) == point


@given(st.integers(0, 10**6))
def test_neighbours_are_points_of_the_space_with_the_right_settings_on(seed):
    coordinates, rng = Coordinates(SPACE), np.random.default_rng(seed)
    rows = coordinates.switched(coordinates.latin_hypercube(8, rng))
    for row in coordinates.near(rows, rng.random((8, 1)), rng):
        point = coordinates.point(row)
        assert SPACE.holds(point)
        assert ("d" in point) == (point["c"] != "y")
        assert ("e" in point) == (point.get("d", 0) >= 1e-6)
        assert coordinates.rows([point])[0] == pytest.approx(row, abs=1e-6, nan_ok=True)
