"""Plausible forms: their costs, their variants, their rivals, and sums within functions."""

import ast

import numpy as np
import pytest

import engine
from benchmarks.law_files import FileLaw, Range
from benchmarks.pieces import sum_from
from benchmarks.right_form import has_right_form
from engine.algorithms.concise.centres import with_whole_centres
from engine.algorithms.concise.cost import cost_of
from engine.algorithms.concise.judge import Judge
from engine.algorithms.concise.nested import Power, Term, flattened, nested
from engine.algorithms.concise.rows import Inputs, WeightedRows
from engine.algorithms.concise.safety import Probes
from engine.algorithms.concise.series import summed_series
from engine.algorithms.concise.unwrapping import Wrapper, inner_rows
from engine.algorithms.concise.variants import variants_of
from engine.algorithms.concise.writing import Writer
from engine.evaluation.least_squares import new_fitter
from engine.linearising import linearised, unlimited_tally
from engine.sums.parts import Kind

from sums import built


def formula(text):
    return flattened(sum_from(ast.parse(text, mode="eval").body, ["x", "y", "z", "w"]))


def law(text, low, high):
    return FileLaw(text, text, (Range("x", low, high, False),), "tuning")


def noisy(law, noise=0.02):
    x, y = law.rows(50, draw=0)
    return x, y + noise * y.std() * np.random.default_rng(0).normal(size=len(y))


def searched(x, y, budget=150_000, known=(), **settings):
    discovery = engine.Discovery(engine.Concise(**settings), x, y, np.ones(len(y)))
    return discovery.search(np.arange(len(y)), 0, lambda spent, _: spent < budget, known)


def rivals_in(members):
    return [member for member in members if member.is_rival]


def nearest_of_structure(candidates, original, wanted, x):
    """How far the values of the candidates of the wanted structure come from the original's."""
    values = linearised(formula(original), x).values
    structure = formula(wanted)[0].structure
    formulas = [each for each in map(flattened, candidates) if each is not None]
    alike = [each for each in formulas if each[0].structure == structure]
    return min(np.abs(linearised(each, x).values / values - 1).max() for each in alike)


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("2*exp(-3/x)", "2*(x - 3)**7"),
        ("2*x**0.7", "2*x**3.5"),
        ("2/(3 + x)", "2/(3 + x)**2"),
        ("1 - 2*exp(-x)", "1 - 2*tanh(x)"),
        ("x + x**5", "y + x**5"),
        ("sqrt(x/y)", "sqrt(x)/y**3"),
    ],
)
def test_a_piece_costs_the_more_the_rarer_it_is_in_laws(common, rare):
    assert cost_of(formula(common)) < cost_of(formula(rare))


@pytest.mark.parametrize(
    ("original", "wanted", "tolerance"),
    [
        ("(40 + x)**8", "exp(x)", 0.02),
        ("(40 + x)**8", "exp(1/(1 + x))", 1e-3),
        ("3*x**0.02", "1 + log(x)", 1e-3),
        ("1 + log(x)", "1 + x**0.1", 0.02),
        ("exp(3*x - 2*x**2)", "exp((x - 1)**2)", 1e-12),
        ("3 + 2*tanh(x - 1)", "1 + 1/(1 + exp(x))", 1e-12),
        ("exp(-x)", "1/(1 + exp(x))", 1e-12),
        ("x**2/(3 + x**2)", "1/(1 + 1/x**2)", 1e-12),
    ],
)
def test_a_variant_begins_near_the_formula_that_it_comes_from(original, wanted, tolerance):
    variants = variants_of(nested(formula(original)), [1.4])
    x = np.linspace(1, 2, 9)[:, None]
    assert nearest_of_structure(variants, original, wanted, x) < tolerance


@pytest.mark.parametrize(
    ("series", "wanted"),
    [
        ("2/x - 1", "1/(exp(x) - 1)"),
        ("x - x**3/3", "tanh(x)"),
        ("x - x**2/2", "log(1 + x)"),
        ("3 - x**2", "cos(x)"),
        ("1 + x**2/2", "1/sqrt(1 - x**2)"),
    ],
)
def test_two_terms_are_tried_as_the_start_of_a_series(series, wanted):
    functions = summed_series(nested(formula(series)), [0.02])
    x = np.linspace(0.01, 0.03, 5)[:, None]
    assert nearest_of_structure(functions, series, wanted, x) < 1e-3


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [("7*exp(-0.2*x**1.6)", 0.1, 9), ("3e5*exp(-900/x)", 90, 200), ("4/(1 + 50*exp(-x))", 0, 9)],
)
def test_the_plausible_form_is_chosen_from_few_noisy_rows(text, low, high):
    best = searched(*noisy(law(text, low, high)))[0]
    assert has_right_form(engine.to_text(best.tree), law(text, low, high))


@pytest.fixture(scope="module")
def saturation():
    """So short a stretch of it that several forms fit."""
    x, y = noisy(law("5*(1 - exp(-0.4*x))", 0.1, 3))
    return x, y, searched(x, y)


def test_rivals_come_last_are_safe_and_fit_about_as_well(saturation):
    *_, members = saturation
    rivals = rivals_in(members)
    assert 2 <= len(rivals) <= 5
    assert members[-len(rivals) :] == rivals
    assert all(rival.is_safe and rival.error < 1.25 * members[0].error for rival in rivals)


def test_rivals_differ_from_the_best_and_from_each_other(saturation):
    *_, members = saturation
    forms = [members[0], *rivals_in(members)]
    beyond = sorted(engine.predict(each.tree, np.array([[9.0]]))[0] for each in forms)
    assert np.diff(beyond).min() > 1e-3


def test_rivals_survive_a_merge(saturation):
    x, y, members = saturation
    merged = searched(x, y, budget=0, known=members)
    structures = [{each.formula[0].structure for each in rivals_in(m)} for m in (members, merged)]
    assert structures[0] == structures[1]


@pytest.mark.parametrize("other", ["3*x/(2 + x) + 0.001", "1/(0.33 + 0.67/x)", "3 - 6/(2 + x)"])
def test_another_spelling_or_a_dead_term_makes_no_rival(other):
    x, y = noisy(law("3*x/(2 + x)", 0.2, 9))
    texts = "3*x/(2 + x)", other
    known = [engine.Member(formula(text), None, 1.0, 1.0, 0.0, True) for text in texts]
    assert rivals_in(searched(x, y, budget=0, known=known)) == []


def test_an_exact_formula_has_no_rivals():
    assert rivals_in(searched(*law("3*x/(2 + x)", 0.2, 9).rows(50, draw=0))) == []


def test_a_constant_that_needs_many_digits_costs_more():
    def score(origin):
        x = origin + np.linspace(-1, 1, 30)[:, None]
        y = (x[:, 0] - origin) ** 2 + 0.01 * np.random.default_rng(0).normal(size=30)
        judge = Judge(WeightedRows.of_table(x, y, np.ones(30)), 1.0, unlimited_tally())
        return judge.verdict(formula(f"(x - {origin})**2")).score

    assert score(2.1) == pytest.approx(score(1.1), abs=0.1)
    assert score(2100.1) > score(2.1) + 5


@pytest.mark.parametrize(
    ("wrap", "function"),
    [
        (Power(Kind.BRACKET, exponent=-1.0), np.reciprocal),
        (Power(Kind.BRACKET, exponent=0.5), np.sqrt),
        (Power(Kind.LOG), np.log),
        (Power(Kind.EXP), np.exp),
    ],
)
def test_undoing_a_function_leaves_the_sum_within_it(wrap, function):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 2, (20, 3))
    inner = x[:, 1] + x[:, 1] * x[:, 2]
    rows = WeightedRows.of_table(x, 3 * x[:, 0] - function(inner), np.ones(20))
    fitter = new_fitter(rows.x, rows.y, rows.weights, unlimited_tally())
    wrapper = Wrapper(nested(formula("3*x")), Term(-1.0), wrap)
    assert inner_rows(rng, wrapper, rows, fitter).y == pytest.approx(inner)
    whole = wrapper.around(formula("y + y*z")).formula()
    assert linearised(whole, x).values == pytest.approx(rows.y)


def test_fitted_exponents_that_have_cancelled_are_not_written():
    cancelled = Power(Kind.INPUT, exponent=0.0, is_fitted=True, variable=1)
    product = flattened((Term(3.0, (Power(Kind.INPUT), cancelled)),))
    writer = Writer(Inputs.of(np.eye(2)), engine.Concise.functions)
    assert engine.to_text(writer.tree(product)) == "3.0*x0"


def test_an_arctangent_is_found_with_the_default_functions():
    best = searched(*law("2.5*atan(0.6*x)", -9, 9).rows(50, draw=0))[0]
    assert "atan" in engine.to_text(best.tree)
    assert best.error < 1e-20


@pytest.mark.parametrize(
    ("expression", "is_right"),
    [
        ("div(3.1*x0, 2.1 + x0)", True),
        ("div(1, 0.3 + div(0.7, x0))", True),
        ("div(3.1*x0, 2.1 + x0) + 0.01", False),
        ("div(3.1*x0, 2.1 + x0)*exp(0.001*x0)", False),
        ("2.4*tanh(0.4*x0)", False),
    ],
)
def test_the_benchmark_takes_no_longer_formula_for_the_right_form(expression, is_right):
    assert has_right_form(expression, law("3*x/(2 + x)", 0.2, 9)) == is_right


def test_the_benchmark_takes_no_term_for_idle_that_matters_on_some_rows():
    assert has_right_form("(exp(1.3*x0) - 1)*exp(-1.5*x0)", law("exp(-0.2*x) - exp(-1.5*x)", 0, 30))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("1/(1.1 - sin(0.045*x))", 1),
        ("1/(1.1 - sin(0.3*x))", 0),
        ("1/(1.1 - sin(0.005*x))", 0),
        ("sin(0.045*x)", 0),
    ],
)
def test_a_wave_in_a_divisor_that_mimics_one_peak_is_noticed(text, count):
    x = np.linspace(400, 500, 200)[:, None]
    wave = formula(text)
    rows = WeightedRows.of_table(x, linearised(wave, x).values, np.ones(200))
    probes = Probes(np.random.default_rng(0), rows, unlimited_tally())
    assert probes.behaviour(wave).unseen_waves == count


@pytest.mark.parametrize("slope", [1, -1, 2.5, -0.3])
@pytest.mark.parametrize(
    ("kind", "exponent"),
    [(Kind.BRACKET, 2), (Kind.BRACKET, -1), (Kind.BRACKET, 0.7), (Kind.ABS, 1), (Kind.MAX, 1)],
)
def test_a_whole_centre_keeps_the_values_and_needs_no_shifted_copy(kind, exponent, slope):
    x = np.linspace(1549, 1551, 9)[:, None]
    inputs = Inputs.of(x)
    offset = 0.2 if kind in (Kind.ABS, Kind.MAX) else 3.1
    split = built((1.7, (kind, exponent, (slope, (1, 1)), (offset,))), (0.4,))
    whole = with_whole_centres(split, inputs)
    columns = inputs.columns(x)
    expected = linearised(split, columns).values
    columns[:, 1] = np.nan
    assert linearised(whole, columns).values == pytest.approx(expected)
