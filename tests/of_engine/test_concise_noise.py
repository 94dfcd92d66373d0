"""Wrong rows do not shape a formula, and rows that are the signal are not taken for wrong."""

import itertools
import math
import re

import numpy as np
import pytest

import engine
from engine.algorithms.concise.judge import Judge
from engine.algorithms.concise.noise import NoiseModels
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.wrong_rows import worst_rows
from engine.discovery import Discovery
from engine.linearising import unlimited_tally

from sums import built

EVEN = np.linspace(0, 10, 60)
FEATURES = {
    "peak": 1.3 * np.exp(-(((EVEN - 6.35) / 0.22) ** 2)),
    "corner": 3 * np.maximum(0, EVEN - 9.55),
}


def found(x, y, budget=200_000):
    return engine.fit(engine.Concise(), x, y, budget, 0, 0.01)


def line_with_wrong_rows(seed, rows=120, wrong=4):
    """Only the first of eight inputs matters."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 8))
    y = 1.7 * x[:, 0] + 0.02 * rng.normal(size=rows)
    y[:wrong] += rng.choice([-1, 1], wrong) * rng.uniform(1, 3, wrong)
    return x, y


def model_for_a_line(x, y):
    noise = NoiseModels(WeightedRows.of_table(x, y, np.ones(len(y))), 1.0, unlimited_tally())
    line = noise.plain.fitted(built((2, (0, 1)), (1,)))
    return noise.better_fit(line.formula, line.error, is_promising=True).model


@pytest.mark.parametrize("seed", range(4))
def test_no_term_reaches_for_a_few_wrong_rows(seed):
    expression = found(*line_with_wrong_rows(seed)).expression
    assert set(re.findall(r"x\d", expression)) == {"x0"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_in_a_few_neighbouring_rows_is_fitted(feature, seed):
    law = 2 * EVEN + FEATURES[feature]
    y = law + 0.1 * np.random.default_rng(seed).normal(size=len(law))
    assert np.abs(found(EVEN[:, None], y, 400_000).predict(EVEN[:, None]) - law).max() < 0.4


@pytest.mark.parametrize(
    ("misses", "left_out"),
    [({30: 2, 31: 2}, []), ({30: 2, 31: -2}, [30, 31]), ({10: 2, 30: 2}, [10, 30])],
)
def test_neighbours_that_miss_the_same_way_stay_in(misses, left_out):
    y = 2 * EVEN + 0.02 * np.random.default_rng(0).normal(size=len(EVEN))
    y[list(misses)] += list(misses.values())
    kept = model_for_a_line(EVEN[:, None], y).judge.rows.y
    assert kept.tolist() == np.delete(y, left_out).tolist()


def test_a_discovery_counts_every_row():
    x, y = line_with_wrong_rows(0)
    discovery = Discovery(engine.Concise(), x, y, np.ones(len(y)))
    members = discovery.search(np.arange(len(y)), 0, lambda spent, _: spent < 20_000)
    assert [each.noise_gain for each in members] == pytest.approx([0] * len(members), abs=1e-6)


@pytest.mark.parametrize("wrong", [0, 1, 4, 12])
def test_just_the_wrong_rows_are_left_out(wrong):
    x, y = line_with_wrong_rows(0, wrong=wrong)
    assert model_for_a_line(x, y).judge.rows.y.tolist() == y[wrong:].tolist()


def test_the_rare_level_of_a_target_is_not_wrong():
    x = np.repeat([0.0, 1.0], 30)[:, None]
    y = x[:, 0].copy()
    y[:2] = 1
    assert model_for_a_line(x, y).judge.count == 60


@pytest.mark.parametrize("seed", range(20))
def test_no_other_set_of_rows_pays_better_to_leave_out(seed):
    residuals = np.random.default_rng(seed).standard_t(1.5, size=20)

    def nats(kept):
        error = np.mean(residuals[list(kept)] ** 2) * 20
        return len(kept) / 2 * math.log(error) + (20 - len(kept)) * math.log(20)

    every = (each for count in (18, 19, 20) for each in itertools.combinations(range(20), count))
    assert set(worst_rows(residuals, 0.0)[0]) == set(range(20)) - set(min(every, key=nats))


@pytest.mark.parametrize("rows", [5, 64, 1001])
def test_a_judges_residuals_are_the_weighted_misses(rows):
    rng = np.random.default_rng(rows)
    x, y, weights = rng.uniform(1, 2, (rows, 1)), rng.normal(size=rows), rng.uniform(1, 9, rows)
    judge = Judge(WeightedRows.of_table(x, y, weights), 1.0, unlimited_tally())
    misses = judge.rows.weights * (3 / x[:, 0] - y)
    assert np.abs(judge.residuals(built((3, (0, -1))))) == pytest.approx(np.abs(misses))
