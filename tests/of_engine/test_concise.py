import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy.special import erf

import engine
from engine.algorithms.concise import heuristics
from engine.algorithms.concise.neighbourhood import new_neighbourhood
from engine.algorithms.concise.plan import draw_plan
from engine.algorithms.concise.pool import fill
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.safety import Probes
from engine.algorithms.concise.scan import scan
from engine.evaluation.least_squares import linearise
from engine.sums.parts import Kind, copy_formula
from sweep.formula import Formula

import obvious
import sums
from sums import built


def table(law, low, high, rows=50, noise=0.0, relative=0.0, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(low, high, (rows, np.size(low)))
    y = law(*x.T)
    return x, y * (1 + relative * rng.normal(size=rows)) + noise * y.std() * rng.normal(size=rows)


def found(x, y, budget=150_000, **settings):
    return engine.fit(engine.Concise(**settings), x, y, budget, 0, 0.01)


def text(x, y, digits=None, **options):
    parts = {"training": (x, y)}
    names = tuple("stu"[: x.shape[1]])
    return Formula(found(x, y, **options).expression, names, "y", parts, True).to_text(digits)


def form(x, y, **options):
    """The text, with # for each number that is not whole."""
    return re.sub(r"\d+(\.\d+)?e-?\d+|\d+\.\d+", "#", text(x, y, 8, **options))


@pytest.mark.parametrize(
    ("law", "low", "high", "written"),
    [
        (lambda s: 8.3 * s / (2.4 + s), 0.1, 20, "8.3*s/(2.4 + s)"),
        (lambda s: s**1.5, 0.4, 30, "s**1.5"),
        (lambda s: 70 * s**0.73, 0.1, 1000, "70*s**0.73"),
        (lambda s, t: np.sqrt(s / t) / 2, [1, 1], [5, 5], "sqrt(s/t)/2"),
        (lambda s, t: s / np.sqrt(1 - (s / t) ** 2), [1, 3], [2, 9], "s/sqrt(1 - s**2/t**2)"),
        (lambda s: 1 / s, -3, 3, "1/s"),
        (lambda s: 2 * abs(s - 1.2) + 0.7, -3, 5, "2*abs(s - 1.2) + 0.7"),
        (lambda s: 1.7 * np.tanh(0.6 * s), -5, 5, "1.7*tanh(0.6*s)"),
        (lambda s: 3 * np.log(s) + 2.2, 1, 50, "3*log(s) + 2.2"),
        (lambda s: 4e9 * np.exp(-9000 / s), 300, 600, "4e9*exp(-9000/s)"),
        (lambda s, t: 9e9 * s**2 / t**2, [1e-19, 1e-10], [9e-19, 9e-10], "9e9*s**2/t**2"),
        (lambda s, t: s**2 / 3 + 2.5 * np.cos(t), [-3, -3], [3, 3], "s**2/3 + 2.5*cos(t)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_law_is_written_as_a_textbook_would(law, low, high, written):
    assert text(*table(law, low, high), budget=600_000) == written


@pytest.mark.parametrize(
    ("function", "law", "low", "high", "written"),
    [
        ("tan", lambda s, t: s * np.tan(t), [1, 0.1], [5, 1.2], "s*tan(t)"),
        ("atan", lambda s, t: np.arctan(t / s), [1, -5], [5, 5], "arctan(t/s)"),
        ("asin", lambda s, t: np.arcsin(s * np.sin(t)), [0, 1], [1, 5], "arcsin(s*sin(t))"),
        ("erf", lambda s: 4.5 * erf(0.7 * s), -3, 4, "4.5*erf(0.7*s)"),
        ("max", lambda s: 2.7 * np.maximum(s - 1.3, 0), -3, 5, "2.7*maximum(s - 1.3, 0)"),
        ("min", lambda s: 2.7 * np.minimum(s - 1.3, 0), -3, 5, "2.7*minimum(s - 1.3, 0)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rare_function_is_found_soon_if_it_is_picked_out(function, law, low, high, written):
    common = "+", "-", "*", "/", "sin", "cos", "exp", "log", "sqrt", "**", "abs", "tanh"
    assert function in engine.Concise.functions
    assert text(*table(law, low, high), functions=(*common, function)) == written


def test_an_exact_formula_ends_the_run_and_its_front_leads_up_to_it():
    run = found(*table(lambda s, t: s * t + s, [1, 1], [3, 3]), budget=10**7)
    assert run.stop_reason == "exact"
    assert run.evaluations < 10**6
    assert "x" not in run.front[0]
    assert run.expression in run.front


def test_noise_in_proportion_to_a_wide_target_adds_no_terms():
    x, y = table(lambda s: 0.3 * np.exp(1.7 * s), 0, 6, relative=0.05)
    assert form(x, y) == "#*exp(#*s)"


def test_constants_are_snapped_only_where_the_noise_allows():
    assert text(*table(lambda s: 2 * s + 1, 0, 10, noise=0.002)) == "2*s + 1"
    assert form(*table(lambda s: 2.03 * s + 1.1, 0, 10, noise=0.002)) == "#*s + #"


@pytest.mark.parametrize("origin", [1990, 1.7e9])
def test_an_input_with_a_large_offset_gives_its_parabola(origin):
    x, y = table(lambda s: 0.02 * (s - origin - 7) ** 2 + 3, origin - 30, origin + 30)
    assert obvious.nmse(found(x, y).expression, x, y) < 1e-12


def test_pure_noise_gives_a_constant_nearly_always():
    shapes = [(8, 1), (20, 1), (20, 3), (50, 2), (100, 8)] * 4
    rngs = map(np.random.default_rng, range(len(shapes)))
    tables = [(r.normal(size=s), r.normal(size=s[0])) for r, s in zip(rngs, shapes, strict=True)]
    assert sum("x" in found(x, y, budget=15_000).expression for x, y in tables) <= 2


@pytest.mark.parametrize("seed", range(3))
def test_outliers_put_no_pole_between_or_just_beyond_the_rows(seed):
    x, y = table(lambda s: s + np.sin(s), -3, 3, rows=30, noise=0.1, seed=seed)
    y[:2] += 4, -4
    values = found(x, y, budget=60_000).predict(np.linspace(-3.5, 3.5, 100_001)[:, None])
    assert np.abs(values).max() < 3 * np.abs(y).max()


@pytest.mark.parametrize("value", [0, 60, -999])
def test_one_bad_row_gets_no_term_of_its_own(value):
    x, y = table(lambda s: 3 * s + 2, 1, 10, rows=40, noise=0.04)
    y[7] = value
    assert abs(found(x, y, budget=60_000).predict(x)[7] - value) > 10


def test_a_clear_line_on_six_rows_is_no_constant():
    x = np.arange(1.0, 7)[:, None]
    targets = 2 * x.T + 1 + np.random.default_rng(0).normal(size=(10, 6))
    assert sum("x" in found(x, y, budget=5000).expression for y in targets) >= 9


def test_the_targets_rounding_is_not_fitted():
    x = np.arange(1.0, 13)[:, None]
    assert form(x, np.round(0.642 * x[:, 0], 1)) == "#*s"


@pytest.mark.parametrize(
    ("divisor", "is_safe"),
    [
        ([(1, (0, 1)), (-0.5,)], False),
        ([(1, (0, 1)), (-2.2,)], False),  # Just beyond the rows.
        ([(1, (0, 1)), (-4,)], True),
        ([(1, (0, 2)), (1,)], True),
        ([(1e9,), (1e9 + 1, (Kind.SIN, 1, (1, (0, 1))))], False),  # It barely dips below 0.
        ([(3,), (1, (Kind.SIN, 1, (50, (0, 1))))], False),  # Faster than the rows can show.
        ([(1e9, (Kind.BRACKET, 2, (1, (0, 1)), (-0.5,))), (-1,)], False),  # In a tiny gap.
        ([(1e9, (Kind.BRACKET, 2, (1, (0, 1)), (-0.5,))), (0.001,)], False),  # A spike.
    ],
)
def test_the_probes_find_poles_and_spikes(divisor, is_safe):
    x = np.linspace(-2, 2, 20)[:, None]
    rows, tally = WeightedRows.of_table(x, x[:, 0], np.ones(20)), sums.fitter(x, x[:, 0]).tally
    probes = Probes(np.random.default_rng(0), rows, tally)
    assert probes.behaviour(built((1, (Kind.BRACKET, -1, *divisor)))).is_safe == is_safe


@pytest.mark.parametrize(("rate", "is_safe"), [(0.5, True), (1, False)])
def test_a_pole_of_a_function_is_unsafe_however_small_its_term(rate, is_safe):
    x = np.linspace(-2, 2, 20)[:, None]
    rows, tally = WeightedRows.of_table(x, x[:, 0], np.ones(20)), sums.fitter(x, x[:, 0]).tally
    probes = Probes(np.random.default_rng(0), rows, tally)
    assert probes.behaviour(built((1e-9, (Kind.TAN, 1, (rate, (0, 1)))))).is_safe == is_safe


def test_each_formula_of_the_front_is_costlier_and_more_accurate_than_the_one_before():
    x, y = table(lambda s, t: s * t + np.sin(3 * s), [1, 1], [3, 3], noise=0.05)
    discovery = engine.Discovery(engine.Concise(), x, y, np.ones(len(y)))
    best, *others = discovery.search(np.arange(len(y)), 0, lambda spent, _: spent < 20_000)
    others = [other for other in others if not other.is_rival]
    assert len(others) > 3
    assert all(best.score < other.score + 1e-6 for other in others)
    for cheaper, costlier in pairwise(others):
        assert cheaper.cost < costlier.cost
        assert cheaper.counted_error > costlier.counted_error


def test_every_number_in_the_record_is_used():
    folder = Path(heuristics.__file__).parent
    source = "".join(path.read_text("utf-8") for path in folder.glob("*.py"))
    groups = {name: group for name, group in vars(heuristics).items() if name.istitle()}
    names = [f"{name}.{each}" for name in groups for each in vars(groups[name]) if each.isupper()]
    assert len(names) > 100
    assert [name for name in names if "._" not in name and name not in source] == []


def test_a_scan_picks_the_fragments_that_joint_least_squares_would():
    rng, x = np.random.default_rng(0), sums.X
    y, lever = np.sin(3 * x[:, 0]) * x[:, 1], x[:, 1]
    fitter, formula = sums.fitter(x, y), built((1, (0, 1)), (2, (1, 0.7)))
    plan = draw_plan(rng, engine.Concise.functions, 20, 30)
    near = new_neighbourhood(plan, fitter, np.arange(2), 80, 6, 3)
    fill(rng, plan, fitter, near.pool, formula)
    copy_formula(near.formula, formula)
    linearise(fitter._replace(tape=near.tape), formula)
    near.lever[:] = near.residual[:] = 0
    near.lever[: len(x)], near.residual[: len(x)] = lever, y
    assert scan(near, 0, 0) == 3

    others = list(sums.jacobian(formula, x).values())
    ranks, coefficients = [], []
    for fragment in range(near.pool.filling.count):
        design = np.column_stack([lever * sums.value(near.pool.fragments[fragment], x), *others])
        solution = np.linalg.lstsq(design, y)[0]
        ranks.append(np.sum((design @ solution - y) ** 2) * near.pool.facts[fragment].handicap)
        coefficients.append(solution[0])
    assert near.picks["rank"] == pytest.approx(sorted(ranks)[:3], rel=1e-4)
    wanted = np.array(coefficients)[near.picks["fragment"]]
    assert near.picks["joint"] == pytest.approx(wanted, rel=1e-4)


@pytest.mark.parametrize(
    "functions", ["+ *", "+ * / sqrt", "+ - * **", "+ * cos", "+ - * / exp log", "+ * sin abs tanh"]
)
def test_every_formula_keeps_to_the_function_set(functions):
    x, y = table(lambda s, t: np.sin(2 * s + 1.4) / t**0.6 - np.log(s), [0.5, 0.5], [4, 4])
    allowed = {engine.FUNCTIONS[name] for name in functions.split()}
    run = found(x, y, budget=40_000, functions=tuple(functions.split()))
    used = {symbol for each in run.front for symbol in engine.from_text(each)["symbol"].tolist()}
    assert used - {engine.Symbol.CONSTANT, engine.Symbol.VARIABLE} <= allowed
    assert run.train_nmse < 0.2


def test_a_fourth_root_is_not_written_as_a_square_root():
    x, y = table(lambda s: 3 * s**0.25, 0.1, 50)
    assert found(x, y, budget=40_000, functions=("+", "-", "*", "/", "sqrt")).train_nmse < 1e-4


def test_numbers_that_overflow_end_no_run():
    u = np.random.default_rng(1).uniform(1, 2, (8, 1))
    for x, y in ((u * 1e23, np.eye(8)[3]), (u * 1e-34, np.exp(-20 * u[:, 0]))):
        assert all(obvious.nmse(each, x, y) < 1.001 for each in found(x, y).front)


@pytest.mark.parametrize(("inputs", "used"), [(50, 50), (200, 20)])
def test_a_linear_law_of_many_inputs_is_found_at_once(inputs, used):
    x = np.random.default_rng(0).normal(size=(1500, inputs))
    assert found(x, x[:, -used:] @ np.linspace(1.1, 2, used), budget=3000).train_nmse < 1e-20


def test_a_bad_frequency_from_one_search_does_not_hide_the_law_from_another():
    x, y = table(lambda s: 2.3 * np.sin(4.7 * s), 0, 10)
    waves = [built((1, (Kind.SIN, 1, (rate, (0, 1))))) for rate in (1.0, 4.69)]
    known = [engine.Member(wave, None, 1.0, 1.0, 0.0, True) for wave in waves]
    discovery = engine.Discovery(engine.Concise(), x, y, np.ones(len(y)))
    assert discovery.search(np.arange(len(y)), 0, lambda *_: False, known)[0].error < 1e-20


@pytest.mark.parametrize(("length", "depth"), [(1, 1), (5, 40), (12, 3), (300, 60)])
def test_a_formula_keeps_to_the_size_limits(length, depth):
    run = engine.run(engine.Concise(max_length=length, max_depth=depth), "keijzer-4", 8000, 0)
    assert run.formula_length <= length
    assert run.formula_depth <= depth


@pytest.mark.parametrize(
    "settings", [{"functions": ("+", "sin")}, {"fitness": "abs_error"}, {"constants": (1.0,)}]
)
def test_a_setting_that_it_could_not_honour_is_refused(settings):
    with pytest.raises(engine.SettingError, match="concise"):
        engine.Concise(**settings)


@pytest.mark.parametrize("rows", [2, 3, 40])
def test_awkward_columns_give_a_formula(rows):
    rng = np.random.default_rng(0)
    sizes = rng.uniform(1, 2, (rows, 4)) * [1e-200, 1e200, -1e9, 1]
    x = np.column_stack([np.zeros(rows), np.full(rows, 7.0), np.arange(rows) % 2, sizes])
    assert found(x, 1e-80 * (x[:, 2] + x[:, -1]), budget=20_000).train_nmse <= 1 + 1e-9
