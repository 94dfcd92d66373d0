"""Explaining what a lead leaves: stepwise regression, slopes, straightening, and waves."""

import numpy as np
import pytest

import engine
from engine.algorithms.concise.catalogue import Catalogue
from engine.algorithms.concise.nested import Power, Term, flattened, nested
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.slopes import Rest, nearest_product, slopes_of
from engine.algorithms.concise.stepwise import Stepwise, all_products
from engine.algorithms.concise.straightening import straightened
from engine.algorithms.concise.variants import variants_of
from engine.algorithms.concise.waves import strongest_wave
from engine.algorithms.concise.writing import keeps_to
from engine.evaluation.budget import BudgetSpent
from engine.evaluation.least_squares import backward, fit, forward, new_fitter
from engine.evaluation.passes import JACOBIAN
from engine.linearising import linearised, unlimited_tally
from engine.sums.parts import Kind
from tests.of_engine.test_concise_forms import formula

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # The search's caller does so.


def drawn(law, inputs=4, rows=200, seed=0):
    """Rows on which a law is defined. Its inputs take both signs."""
    x = np.random.default_rng(seed).uniform(-6, 6, (40 * rows, inputs))
    y = law(*x.T)
    return x[np.isfinite(y)][:rows], y[np.isfinite(y)][:rows]


def rest_of(x, y, functions=engine.Concise.functions):
    ones = np.ones(len(y))
    rows = WeightedRows.of_table(x, y, ones)
    catalogue = Catalogue(rows, range(x.shape[1]), functions, unlimited_tally())
    return catalogue, Rest(y, ones, slopes_of(catalogue, y, ones, catalogue.pieces([])))


def slow_selection(columns, target, steps):
    """Forward selection by a full fit of every candidate."""

    def error(chosen):
        matrix = np.column_stack([columns[each] for each in chosen])
        return np.sum((target - matrix @ np.linalg.lstsq(matrix, target)[0]) ** 2)

    chosen = []
    for _ in range(steps):
        others = (each for each in columns if each not in chosen)
        chosen.append(min(others, key=lambda each: error([*chosen, each])))
    return chosen


@pytest.mark.parametrize("seed", range(8))
def test_stepwise_regression_agrees_with_fitting_every_candidate(seed):
    rng = np.random.default_rng(seed)
    rows, lefts, rights = rng.integers(15, 40), rng.integers(2, 8), rng.integers(3, 8)
    left, right = rng.normal(size=(lefts, rows)), rng.normal(size=(rights, rows))
    target, weights = rng.normal(size=rows), rng.uniform(0.2, 3, rows)
    columns = {(i, j): left[i] * right[j] * weights for i, j in np.ndindex(lefts, rights)}
    wanted = slow_selection(columns, target * weights, 5)
    matrix = np.column_stack([columns[each] for each in wanted])
    coefficients = np.linalg.lstsq(matrix, target * weights)[0]

    regression = Stepwise(left, right, target, weights, unlimited_tally(), most_terms=5)
    regression.advance(2)
    regression.advance(9)
    assert [(each.left, each.right) for each in regression.terms()] == wanted
    assert [each.coefficient for each in regression.terms()] == pytest.approx(coefficients)
    assert regression.values == pytest.approx(matrix @ coefficients / weights)
    assert all_products(left, right, unlimited_tally()) == pytest.approx(left @ right.T)


def test_a_term_that_later_ones_make_idle_is_dropped():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 60))
    ones, columns = np.ones(60), np.array([a + b + 0.3 * noise, a, b])
    regression = Stepwise(ones[None], columns, a + b, ones, unlimited_tally(), most_terms=3)
    regression.advance(3)
    assert regression.pairs[0].tolist() == [0, 0]
    assert {each.right: round(each.coefficient, 9) for each in regression.terms()} == {1: 1, 2: 1}


def test_a_regression_is_paid_for_by_its_size():
    columns, tally = np.ones((100, 200)), unlimited_tally()
    all_products(columns, columns, tally)
    assert tally.evaluations > 50
    tally.budget = tally.evaluations + 10
    with pytest.raises(BudgetSpent):
        all_products(columns, columns, tally)


def test_a_product_is_read_off_inputs_of_both_signs():
    x, y = drawn(lambda x, y, z, w: -2 * x**3 * np.cos(y * z) / (w - x) / w**2)
    found = flattened((Term(-2.0, nearest_product(rest_of(x, y)[1].slopes)),))
    assert np.abs(linearised(found, x).values) == pytest.approx(np.abs(y))


@pytest.mark.parametrize(
    "law",
    [
        lambda x, y, z, w: x * y * z - 3 * w**3 / y + 0.2 * x * z * np.sin(w),
        lambda x, y, z, w: x * w / (x * y + 2.5 * z - w**2),
        lambda x, y, z, w: 0.7 * z * np.sqrt(x * y - 3 * w + np.cos(z)),
        lambda x, y, z, w: np.sqrt((x + y - 1.5 * z) / (w**3 * x)),
        lambda x, y, z, w: y * np.log(x * z + 2 * w + 1),
        lambda x, y, z, w: w * np.exp(0.05 * x * y - 0.3 * z),
    ],
)
def test_a_function_of_a_sum_is_straightened(law):
    x, y = drawn(law)
    catalogue, rest = rest_of(x, y)
    rng = np.random.default_rng(0)
    found = (straightened(rng, catalogue, rest, catalogue.pieces([])) for _ in range(3))
    misses = (linearised(each.formula(), x).values / y - 1 for each in found)
    assert any(np.abs(each).max() < 1e-6 for each in misses)


@pytest.mark.parametrize("unit", [1e-19, 1.0, 2e30])
def test_a_divisor_of_eight_inputs_is_straightened_in_any_units(unit):
    x, y = drawn(lambda a, b, c, d, e, f, g, h: 1 / (a * b * c * d + 2 * e * f * g * h), inputs=8)
    catalogue, rest = rest_of(x * unit, y)
    found = straightened(np.random.default_rng(0), catalogue, rest, catalogue.pieces([]))
    assert linearised(found.formula(), x * unit).values == pytest.approx(y)


@pytest.mark.parametrize("functions", ["+ *", "+ * /", "+ * sqrt", "+ - * log sin"])
def test_straightening_keeps_to_the_function_set(functions):
    x, y = drawn(lambda x, y: np.sqrt(x) * np.cos(y) / (x * y + 40) ** 0.25, inputs=2)
    catalogue, rest = rest_of(x, y, functions.split())
    rng = np.random.default_rng(0)
    for _ in range(5):
        found = straightened(rng, catalogue, rest, catalogue.draw_factors(rng))
        assert keeps_to(found.formula(), functions.split())


@pytest.mark.parametrize(
    "law",
    [
        lambda x, y, z, w: 3 * np.sin(2.37 * x - 4.1 * z + 0.8),
        lambda x, y, z, w: 1e-9 * y * np.cos(x * z + w - 2 * y**2),
    ],
)
@pytest.mark.parametrize("name", ["sin", "cos"])
def test_a_wave_of_several_inputs_is_found_near_enough_to_be_fitted(law, name):
    x, y = drawn(law)
    functions = "+", "*", name
    wave = flattened((strongest_wave(np.random.default_rng(0), *rest_of(x, y, functions)),))
    assert keeps_to(wave, functions)
    fitter = new_fitter(x, y, np.ones(len(y)) / np.linalg.norm(y), unlimited_tally())
    assert fit(fitter, wave, 30, 0.0, np.inf) < 1e-20


def test_noise_seldom_has_a_wave():
    rng = np.random.default_rng(0)
    tables = (rng.normal(size=(200, 4)) for _ in range(30))
    waves = [strongest_wave(rng, *rest_of(each[:, 1:], each[:, 0])) for each in tables]
    assert sum(wave is not None for wave in waves) <= 3


def test_a_root_of_a_size_is_respelt_without_it():
    x, y = drawn(lambda x, y, z, w: np.sqrt(x * (y + z)))
    size = Power(Kind.ABS, nested(formula("x**2*(y + z)**2")), 0.25)
    once = variants_of((Term(1.0, (size,)),), [1.0] * 4)
    twice = (flattened(each) for terms in once for each in variants_of(terms, [1.0] * 4))
    wanted = formula("sqrt(x*y + x*z)")[0].structure
    alike = (each for each in twice if each is not None and each[0].structure == wanted)
    assert any(linearised(each, x).values == pytest.approx(y) for each in alike)


def test_a_second_backward_pass_through_a_wave_gives_the_same_derivatives():
    x, y = drawn(lambda x, y: x, inputs=2)
    wave, fitter = formula("2*sin(1.5*x + y)"), new_fitter(x, y, y, unlimited_tally())
    forward(wave, 0, fitter.blocks[0], fitter.tape)
    columns = []
    for _ in range(2):
        backward(wave, fitter.blocks[0], fitter.tape)
        columns.append(fitter.tape[3, JACOBIAN].copy())
    assert np.array_equal(*columns)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("law", "inputs"),
    [
        (lambda a, b, c, d, e, f: a * f - e + np.sqrt(a * b * np.sin(c) + 2 * d * e + f), 6),
        (lambda x, y, t, u: 2 * u + 1.3 * np.cos(1.7 * x + y - 2.9 * t), 4),
        (lambda *x: x[11] + x[2] * x[9] / (x[0] * x[5] + 3 * x[9] - x[7] ** 2), 12),
    ],
)
def test_inputs_that_act_only_together_are_found(law, inputs):
    x, y = drawn(law, inputs, rows=400)
    discovery = engine.Discovery(engine.Concise(), x, y, np.ones(len(y)))

    def goes_on(evaluations, best):
        return evaluations < 2_000_000 and best.error > 1e-20

    assert discovery.search(np.arange(len(y)), 0, goes_on)[0].error < 1e-20
