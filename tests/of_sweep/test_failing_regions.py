"""Where runs fail is found from the trials, and chance is not taken for a region."""

import numpy as np
import pytest

from sweep.analysis.explanation.failing import describe
from sweep.spec.dimensions import Choices, Range
from sweep.spec.space import Space
from sweep.surface.coordinates import Coordinates
from sweep.surface.observed import Measured
from sweep.surface.regions import Tally, failing_regions, in_any

UNIT = Range(0.0, 1.0, False, None)
MIXED = Coordinates(Space({"a": UNIT, "b": UNIT, "c": Choices(("p", "q", "r"))}, {}))


def tally_of(chance, seed=0, runs=3, trials=150):
    """`chance` gives each trial's probability that a run fails, from its three coordinates."""
    rng = np.random.default_rng(seed)
    rows = MIXED.latin_hypercube(trials, rng)
    failed = rng.binomial(runs, np.broadcast_to(chance(*rows.T), trials).astype(float))
    return Tally(rows, np.full(trials, float(runs)), failed.astype(float))


def found(tally, coordinates=MIXED):
    regions = failing_regions(coordinates, tally)
    return [describe(region, coordinates, tally).where for region in regions]


def near(*ends):
    return pytest.approx(list(ends), abs=0.06)


@pytest.mark.parametrize(
    ("chance", "regions"),
    [
        (lambda a, b, c: a > 0.7, [{"a": near(0.7, 1)}]),
        (lambda a, b, c: abs(b - 0.5) < 0.1, [{"b": near(0.4, 0.6)}]),
        (lambda a, b, c: (c == 1) & (a < 0.5), [{"a": near(0, 0.5), "c": ["q"]}]),
        (lambda a, b, c: (c == 2) | (b < 0.1), [{"c": ["r"]}, {"b": near(0, 0.1)}]),
        (lambda a, b, c: np.where(a > 0.7, 1, 0.1), [{"a": near(0.7, 1)}]),
        (lambda a, b, c: 0.3 * (c == 0), [{"c": ["p"]}]),
    ],
    ids=["cliff", "band", "corner", "two causes", "amid chance failures", "now and then"],
)
def test_a_region_names_the_settings_that_decide_and_no_others(chance, regions):
    assert found(tally_of(chance)) == regions


@pytest.mark.parametrize(("chance", "runs"), [(0.02, 1), (0.1, 1), (0.3, 3)])
def test_runs_that_fail_at_random_seldom_make_a_region(chance, runs):
    alarms = [found(tally_of(lambda *_: chance, seed, runs, 60)) for seed in range(60)]
    assert sum(map(bool, alarms)) <= 3


def test_a_slanting_border_is_followed_by_several_regions():
    tally = tally_of(lambda a, b, c: a + b > 1.2, trials=300)
    is_inside = in_any(failing_regions(MIXED, tally), tally.rows)
    assert is_inside[tally.failed > 0].mean() > 0.9
    assert is_inside[tally.failed == 0].mean() < 0.02


def test_a_lone_trial_that_fails_is_blamed_on_no_single_setting():
    tally = tally_of(lambda a, b, c: abs(a - 0.5) == abs(a - 0.5).min(), runs=20)
    (region,) = failing_regions(MIXED, tally)
    others = MIXED.latin_hypercube(500, np.random.default_rng(1))
    others[:, 0] = tally.rows[tally.failed > 0, 0]
    assert region.holds(tally.rows).tolist() == (tally.failed > 0).tolist()
    assert not region.holds(others).any()


def test_what_is_listed_and_never_ran_is_failing_after_a_single_try():
    grid = Coordinates(Space({"c": Choices(("p", "q", "r")), "n": Choices((1, 2))}, {}))
    points = [{"c": c, "n": n} for c in "pqr" for n in (1, 2)]
    tally = Tally(grid.rows(points), np.ones(6), np.array([0.0, 0, 1, 0, 1, 1]))
    assert found(tally, grid) == [{"c": ["r"]}, {"c": ["q"], "n": [1]}]


def test_failing_on_the_hard_problem_is_no_gain():
    costs = np.array([[-8, -1], [-8, np.nan], [np.nan, np.nan]])
    assert Measured(costs).over_problems()[0].tolist() == [-4.5, -4.5]
