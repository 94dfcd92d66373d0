"""Laws that are easily lost: over many decades, beside a pole, rounded, or differenced."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import engine
from engine.algorithms.concise.precision import Precision, fine_rounding, truncation_errors
from engine.algorithms.concise.probe_points import Orders, far_points, near_points
from engine.algorithms.concise.rows import Inputs
from engine.trees.notation import to_tidy_text


def chosen(x, y, weights=None, budget=60_000):
    weights = np.ones(len(y)) if weights is None else weights
    discovery = engine.Discovery(engine.Concise(), x, y, weights)
    return discovery.search(np.arange(len(y)), 0, lambda spent, _: spent < budget)[0]


def is_law(member, law, x, tolerance):
    """On rows whose inputs are mixed anew, where a mimic would fail."""
    mixed = np.random.default_rng(9).permuted(x, axis=0)
    return engine.predict(member.tree, mixed) == pytest.approx(law(*mixed.T), rel=tolerance)


def written(values, pattern):
    return np.vectorize(lambda value: float(pattern % value))(values)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("weighing", ["relative", "both signs", "equal"])
def test_a_power_law_over_many_decades_is_found_and_safe(weighing, seed):
    def law(a, b, c):
        return 4e-7 * a * b / c**2

    rng = np.random.default_rng(seed)
    x = 10 ** rng.uniform([10, 10, 2], [18, 18, 7], (30, 3))
    if weighing == "both signs":
        x[::2, 0] *= -1
    y = law(*x.T) * (1 + 0.08 * rng.normal(size=30))
    member = chosen(x, y, None if weighing == "equal" else 1 / np.abs(y))
    assert member.is_safe
    assert is_law(member, law, x, 0.25)


def test_a_pole_where_two_ordered_inputs_would_meet_is_safe():
    rng = np.random.default_rng(0)
    x = rng.uniform(250, 400, (200, 2))
    x = x[x[:, 0] > x[:, 1] + 5][:50]
    y = x[:, 1] / (x[:, 0] - x[:, 1]) * (1 + 0.02 * rng.normal(size=50))
    member = chosen(x, y, 1 / y)
    assert member.is_safe
    assert is_law(member, lambda hot, cold: cold / (hot - cold), x, 0.05)


def test_probes_keep_the_order_of_two_inputs_and_still_leave_their_ranges():
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(1, 9, (60, 2)))
    for make in (near_points, far_points):
        points = make(rng, x, Orders(x))
        assert (points[:, 1] > points[:, 0]).all()
        assert points[:, 1].max() > x[:, 1].max()


def test_inputs_whose_ranges_lie_apart_have_no_order_to_keep():
    rng = np.random.default_rng(0)
    x = rng.uniform([1, 3], [2.9, 9], (60, 2))
    assert np.array_equal(Orders(x).kept(x, x[:, ::-1]), x[:, ::-1])


def test_a_law_with_a_pole_just_beyond_the_rows_goes_before_its_safe_mimic():
    rng = np.random.default_rng(0)
    x = rng.uniform(0.05, 0.93, (50, 1))
    y = 2.3 * x[:, 0] / (1 - x[:, 0]) * (1 + 0.02 * rng.normal(size=50))
    member = chosen(x, y, 1 / y, budget=150_000)
    assert not member.is_safe
    assert engine.predict(member.tree, np.array([[0.98]])) == pytest.approx(2.3 * 49, rel=0.1)


@pytest.mark.parametrize("pattern", ["%.10g", "%.6g", "%.5f"])
def test_rounded_inputs_add_no_term(pattern):
    x = np.random.default_rng(1).uniform(-2, 2, (200, 2))
    y = x[:, 0] * np.exp(x[:, 0] * x[:, 1])
    member = chosen(written(x, pattern), written(y, pattern))
    assert is_law(member, lambda a, b: a * np.exp(a * b), x, 1e-13)


def test_a_tiny_term_is_kept_where_short_inputs_are_exact():
    x = np.random.default_rng(0).uniform(1, 9, (100, 2)).round(4)
    y = x[:, 0] ** 2 / 7 + 1e-6 * x[:, 1]
    assert is_law(chosen(x, written(y, "%.10g")), lambda a, b: a**2 / 7 + 1e-6 * b, x, 1e-8)


@pytest.mark.parametrize("share", [1, 0.37])
def test_a_small_term_is_kept_where_whole_numbers_only_look_rounded(share):
    x = np.random.default_rng(0).integers(1, [9000, 9000, 500], (100, 3)).astype(float)
    y = np.round(x[:, 0] * x[:, 1] + share * x[:, 2])
    assert np.abs(engine.predict(chosen(x, y).tree, x) - y).max() < 1


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(6, 12), st.integers(-30, 30))
def test_half_a_step_is_the_most_that_rounding_did(digits, power):
    values = np.random.default_rng(0).lognormal(size=200) * 10.0**power
    rounded = written(values, f"%.{digits}g")
    shares = np.abs(rounded - values) / fine_rounding(rounded).half_steps(rounded)
    assert 0.9 < shares.max() < 1.01


def test_single_precision_is_a_rounding_and_full_precision_or_counts_are_none():
    values = np.random.default_rng(0).uniform(1, 2, 100)
    single = values.astype(np.float32).astype(float)
    assert fine_rounding(single).half_steps(single) == pytest.approx(2.0**-24)
    assert fine_rounding(values) is None
    assert fine_rounding(np.arange(100.0)) is None


def test_a_shifted_copy_is_rounded_like_its_input():
    x = written(np.random.default_rng(0).uniform(1980, 2020, (50, 1)), "%.8g")
    inputs = Inputs.of(x)
    copy = Precision.of(x, written(np.sqrt(x[:, 0]), "%.8g"), [0]).inputs[1]
    assert copy.half_steps(inputs.columns(x)[:, 1]) == pytest.approx(5e-5)


def prey_and_predators(_, state):
    prey, predators = state
    return np.array([1.1 * prey - 0.4 * prey * predators, (0.13 * prey - 0.47) * predators])


def trajectory(slopes, start, step):
    times = step * np.arange(400)
    return solve_ivp(slopes, (0, times[-1]), start, "DOP853", times, rtol=1e-11, atol=1e-12).y.T


@pytest.mark.parametrize("kind", ["central", "forward", "backward", "two series"])
def test_the_error_of_differencing_adds_no_term(kind):
    x = trajectory(prey_and_predators, [10, 4], 0.05)
    y = np.gradient(x[:, 0], 0.05)
    if kind == "two series":
        other = trajectory(prey_and_predators, [3, 1], 0.05)
        x, y = np.concatenate([x, other]), np.concatenate([y, np.gradient(other[:, 0], 0.05)])
    elif kind != "central":
        x, y = x[:-1] if kind == "forward" else x[1:], np.diff(x[:, 0]) / 0.05
    corners = np.array([[1.0, 0], [1, 20], [30, 10]])
    predicted = engine.predict(chosen(x, y).tree, corners)
    assert predicted == pytest.approx(prey_and_predators(0, corners.T)[0], rel=0.03)


def test_a_term_that_is_weaker_than_the_error_of_differencing_is_kept():
    x = trajectory(lambda _, s: [s[1], -(s[0] ** 3) - 0.005 * s[1]], [2, 0], 0.05)
    x, y = x[1:-1], np.gradient(x[:, 1], 0.05)[1:-1]
    damping = -0.005 * x[:, 1]
    assert damping.std() < np.std(y + x[:, 0] ** 3 - damping)
    member = chosen(x, y)
    assert engine.predict(member.tree, np.array([[0.0, 1]])) == pytest.approx(-0.005, rel=0.3)


def test_the_steps_of_a_map_are_exact_differences():
    states = [0.3]
    for _ in range(100):
        states.append(3.9 * states[-1] * (1 - states[-1]))
    assert chosen(np.array(states)[:-1, None], np.diff(states)).error < 1e-20


def test_constants_that_differencing_shifted_are_snapped_back():
    x = trajectory(lambda _, s: [s[1], -2 * np.sin(s[0])], [2.5, 0], 0.05)
    assert to_tidy_text(chosen(x, np.gradient(x[:, 1], 0.05)).tree) == "-2*sin(x0)"


def test_a_second_difference_has_its_truncation_errors():
    times = 0.02 * np.arange(200)
    position = np.sin(times**2)
    exact = 2 * np.cos(times**2) - 4 * times**2 * position
    y = np.diff(position, 2) / 0.02**2
    errors = truncation_errors(position[1:-1, None], y)
    assert errors[2:-2] == pytest.approx((y - exact[1:-1])[2:-2], abs=0.002)


def test_an_exact_or_a_noisy_derivative_is_no_difference():
    x = trajectory(prey_and_predators, [10, 4], 0.05)
    y = prey_and_predators(0, x.T)[0]
    assert truncation_errors(x, y) is None
    assert truncation_errors(x, y + np.random.default_rng(0).normal(0, 0.01, len(y))) is None


def test_a_law_that_ends_just_beyond_the_rows_goes_before_a_mimic_of_about_its_size():
    x = np.linspace(1, 7, 50)[:, None]
    y = 2.3 * (7.2 - x[:, 0]) ** 0.34 + 0.015 * np.random.default_rng(0).normal(size=50)
    discovery = engine.Discovery(engine.Concise(), x, y, np.ones(50))
    guesses = [engine.from_text("2*(7.3 - x0)**0.3")]
    first, safe, *_ = discovery.search(np.arange(50), 0, lambda n, _: n < 60_000, (), guesses)
    assert (first.is_safe, safe.is_safe) == (False, True)
    assert first.score < safe.score
    assert engine.predict(first.tree, np.array([[7.15]])) == pytest.approx(0.83, rel=0.2)


def test_a_coefficient_near_1_is_not_snapped_at_a_loss_in_very_noisy_rows():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 40))
    noise -= x * (x @ noise) / (x @ x)
    member = chosen(x[:, None], 0.87 * x + 0.45 * noise, budget=5000)
    assert engine.predict(member.tree, np.ones((1, 1))) == pytest.approx(0.87, abs=0.01)
