"""What is shown is what was scored."""

import datetime
import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sympy
from formula_readers import read_latex, read_mathml, read_sympy, read_text

import engine
import sweep
from sweep.formula import Formula, r2_text
from sweep.formula.functions import FUNCTIONS
from sweep.formula.reading import read_expression
from sweep.text.latex import latex_text

import obvious
from harness import run_here, write

ALL_FUNCTIONS = ("+", "-", "*", "/", "sin", "cos", "exp", "log", "sqrt")
INPUTS = {
    "ordinary": lambda rng, shape: rng.normal(0, 2, shape),
    "years": lambda rng, shape: rng.integers(1960, 2025, shape).astype(float),
    "far from zero": lambda rng, shape: 1e7 + rng.uniform(0, 10, shape),
    "tiny": lambda rng, shape: rng.uniform(-1, 3, shape) * 1e-30,
    "huge": lambda rng, shape: rng.uniform(-1, 3, shape) * 1e30,
    "exactly zero": lambda rng, shape: rng.integers(-1, 3, shape).astype(float),
}
ODD_NAMES = [
    *("T_in - T_out", "a+b", "2", "1e3", "-1", "e", "pi", "ln", "inf", "where", "pdiv", "lambda"),
    *("a`b", "`", "x²", "w [kg]", "a--b", "_1", "50% & $5 #1", r"\input{x}", "<b>&amp;", "θ^~"),
]


def formula_of(expression, x, y=None, names=("x", "y", "z"), noise=0.01):
    """Scored on two halves of the rows. The target is its own output with noise, unless given."""
    x = np.asarray(x, float).reshape(len(x), -1)
    if y is None:
        with np.errstate(all="ignore"):
            y = np.nan_to_num(obvious.output(expression, x), posinf=0, neginf=0).clip(-1e140, 1e140)
        y = y + noise * (y.std() or 1) * np.random.default_rng(0).normal(size=len(y))
    parts = {"training": (x[::2], y[::2]), "test": (x[1::2], y[1::2])}
    return Formula(expression, tuple(names[: x.shape[1]]), "f", parts)


def forms(formula):
    return {
        read_text: str(formula),
        read_latex: formula.to_latex(),
        read_mathml: formula.to_mathml(),
        read_sympy: formula.to_sympy(),
    }


def nmse(output, y):
    constant = y.std() <= 1e-12 * abs(y.mean()) or y.var() < 1e-280
    return np.inf if constant else np.mean((output - y) ** 2) / y.var()


def assert_true_as_shown(formula):
    for read, shown in forms(formula).items():
        for part, (x, y) in formula.parts.items():
            with np.errstate(all="ignore"):
                found = nmse(read(shown, dict(zip(formula.inputs, x.T, strict=True))), y)
                scored = nmse(formula.predict(x), y)
            about = (read.__name__, part, formula.expression, shown)
            assert r2_text(found) == formula.r2_text(part), about
            if np.isfinite(scored):
                assert found == pytest.approx(scored, rel=0.01, abs=1e-20), about


def depends_on_the_library(formula):
    """Whether even the stored expression scores otherwise with NumPy's sin, cos, exp and log."""
    for x, y in formula.parts.values():
        with np.errstate(all="ignore"):
            ours = nmse(formula.predict(x), y)
            numpys = nmse(obvious.output(formula.expression, x), y)
        if r2_text(ours) != r2_text(numpys) or (
            np.isfinite(ours) and numpys != pytest.approx(ours, rel=0.01, abs=1e-20)
        ):
            return True
    return False


def assert_all_true_as_shown(formulas):
    portable = [formula for formula in formulas if not depends_on_the_library(formula)]
    assert len(portable) >= 0.8 * len(formulas)
    for formula in portable:
        assert_true_as_shown(formula)


def random_expression(rng, depth, functions=ALL_FUNCTIONS, leaf_chance=0.15):
    if depth == 0 or rng.random() < leaf_chance:
        variable = f"x{rng.integers(2)}"
        weighted = f"({rng.normal(1, 1)!r}*{variable})"
        constant = repr(rng.normal() * 10.0 ** int(rng.integers(-8, 9)))
        leaves = [variable, weighted, constant, "1.0", "0.0"]
        return str(rng.choice(leaves, p=[0.45, 0.35, 0.1, 0.08, 0.02]))
    function = rng.choice(functions)
    a = random_expression(rng, depth - 1, functions, leaf_chance)
    if engine.TABLE[engine.FUNCTIONS[function]].arity == 1:
        return f"{function}({a})"
    b = random_expression(rng, depth - 1, functions, leaf_chance)
    name = "div" if function == "/" else function
    return f"{name}({a}, {b})" if name.isalpha() else f"({a} {name} {b})"


@pytest.mark.parametrize("functions", [ALL_FUNCTIONS, ALL_FUNCTIONS[:4]], ids=["all", "arithmetic"])
@pytest.mark.parametrize("kind", INPUTS)
def test_random_formulas_give_their_figures_as_shown(kind, functions):
    rng = np.random.default_rng(list(INPUTS).index(kind))
    formulas = [
        formula_of(
            random_expression(rng, rng.integers(1, 6), functions),
            INPUTS[kind](rng, (40, 2)),
            names=rng.choice(["x", "b", "flow", *ODD_NAMES], 2, replace=False).tolist(),
            noise=rng.choice([0, 1e-6, 0.01, 1]),
        )
        for _ in range(50)
    ]
    assert_all_true_as_shown(formulas)


def test_random_formulas_of_every_function_give_their_figures_as_shown():
    rng = np.random.default_rng(0)
    texts = [random_expression(rng, 3, [*engine.FUNCTIONS]) for _ in range(40)]
    assert_all_true_as_shown([formula_of(text, rng.uniform(-1, 1, (40, 2))) for text in texts])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_gives_its_figures_in_every_notation_and_under_every_name(name):
    function = FUNCTIONS[name]
    arguments = ", ".join(["0.3*x0", "x1 - 0.5"][: function.arity])
    x = np.random.default_rng(0).uniform(-3, 3, (40, 2))
    formula = Formula(f"x1*{name}({arguments})**2", ("a", "b"), "y", {"training": (x, x[:, 0])})
    expected = formula.predict(x)
    columns = dict(zip("ab", x.T, strict=True))
    for found in (
        read_text(formula.to_text(17), columns),
        read_latex(formula.to_latex(17), columns),
        read_mathml(f"<mrow>{formula.to_mathml(17)}</mrow>", columns),
        read_sympy(formula.to_sympy(), columns),
    ):
        assert found == pytest.approx(expected, rel=1e-12)
    assert name in formula.to_text()
    as_in_sympy = read_expression(f"{function.names.sympy}({arguments})", 2)
    assert as_in_sympy == read_expression(f"{name}({arguments})", 2)


@pytest.mark.parametrize("function", [each for each in engine.TABLE.values() if each.names])
def test_each_function_of_the_engine_is_read_with_its_protection_and_its_bits(function):
    text = f"{function.name}({', '.join(['x0', 'x1'][: function.arity])})"
    x = np.array([[-2.5, 1], [-0.3, -1], [0, 0], [0.7, 0.1], [4, 5]])
    found = Formula(text, ("a", "b"), "y", {}).predict(x)
    np.testing.assert_array_equal(found, engine.predict(engine.from_text(text), x))


@pytest.mark.slow
@pytest.mark.parametrize("kind", INPUTS)
def test_formulas_that_searches_find_give_their_figures_as_shown(kind):
    rng = np.random.default_rng(1)
    x = INPUTS[kind](rng, (60, 2))
    a, b = ((x - x.mean(axis=0)) / x.std(axis=0)).T
    y = 300 + a * a + a * b + 0.01 * rng.normal(size=60)
    problem = engine.Problem(kind, x[::2], y[::2], x[1::2], y[1::2])
    algorithms = [engine.Tabu(), engine.Osgp(population_size=50), engine.Abcp(colony_size=50)]
    algorithms += [engine.Guided(), engine.Guided(functions=ALL_FUNCTIONS, max_length=25)]
    formulas = []
    for algorithm in algorithms:
        for seed in range(2):
            run = engine.run(algorithm, problem, 1500, seed)
            formulas.append(formula_of(run.expression, x, y))
            assert formulas[-1].r2_text("training").startswith(r2_text(run.train_nmse))
            assert formulas[-1].r2_text("test").startswith(r2_text(run.test_nmse))
    assert_all_true_as_shown(formulas)


def test_the_formulas_of_a_sweep_give_the_figures_of_their_rows(tmp_path):
    text = """
        budget = 2000
        problems = ["keijzer-1", { file = "years.csv", target = "y" }]
        repetitions = 3
        confirm = 3
        [algorithms.tabu]
        """
    year = np.arange(1960.0, 2024)
    y = 316 + 0.8 * (year - 1960) + 0.013 * (year - 1960) ** 2 + 0.3 * np.sin(year**2)
    pd.DataFrame({"year": year, "y": y}).to_csv(tmp_path / "years.csv", index=False)
    results = run_here(write(tmp_path, text), tmp_path / "out")
    assert results.runs.num_rows >= 6
    for row in results.runs.to_pylist():
        formula = results.formula(row["run_id"])
        assert formula.r2_text("training") == r2_text(row["train_nmse"])
        assert_true_as_shown(formula)


@pytest.mark.parametrize(
    ("nmse", "text"),
    [
        (0.0002, "0.9998"),
        (0.123456, "0.87654"),
        (3.2e-7, "0.9999997"),
        (9.9e-6, "0.99999"),
        (2e-13, "0.9999999999998"),
        (1e-29, "1"),
        (0.0, "1"),
        (1 + 1e-16, "0"),
        (1 + 1e-9, "0"),
        (25.0, "-24"),
        (1.234567e11, "-1.2346e+11"),
        (np.inf, "not finite"),
        (None, "not finite"),
    ],
)
def test_r2_is_printed_as_1_only_for_an_exact_fit(nmse, text):
    assert r2_text(nmse) == text


def test_years_get_more_digits_than_small_numbers_but_not_all():
    expression = "0.013012345678*x0*x0 - 50.212345678*x0 + 48744.12345678"
    far = formula_of(expression, np.arange(1960, 2024))
    near = formula_of(expression, np.arange(64) * 100, noise=0.1)
    assert len(str(near)) < len(str(far)) < len(far.to_text(17))
    assert far.to_text(17) == "0.013012345678*x**2 - 50.212345678*x + 48744.12345678"
    assert far.to_latex(2) == r"0.013 \, x^{2} - 50 \, x + 49000"
    assert_true_as_shown(far)


def test_an_exact_fit_is_shown_without_its_rounding_errors():
    x = np.linspace(-1, 1, 20)
    formula = formula_of("0.25000000000000006*(2.0*x0*(2.0*x0) + 8.0*x0) + 1e-16", x, x * x + 2 * x)
    assert str(formula) == "x**2 + 2*x"
    assert formula._repr_latex_() == r"$x^{2} + 2 \, x$"


def test_a_formula_that_magnifies_rounding_says_so_beside_its_figure():
    x = np.linspace(1, 2, 400)
    expression = "sin(exp(40.0*x0))"
    formula = formula_of(expression, x, engine.predict(engine.from_text(expression), x[:, None]))
    assert formula.r2_text("training") == "1 (depends on rounding)"
    assert str(formula) == "sin(exp(40*x))"


def test_the_stored_order_stays_where_rearranging_changes_the_output():
    x = np.linspace(1, 20, 40)
    formula = formula_of("div((x0 + 1e16) - 1e16, 3.0)", x)
    assert str(formula) == "(x + 1e16 - 1e16)/3"
    assert_true_as_shown(formula)
    symbolic = formula.to_sympy()
    assert pickle.loads(pickle.dumps(symbolic)) == symbolic
    assert float(symbolic.subs("x", 6.0)) == 2
    assert symbolic.diff(sympy.Symbol("x")) == sympy.Rational(1, 3)


@pytest.mark.parametrize(
    ("x", "text"),
    [
        ([1, 2, 3, 4], "1/x + log(x) + sqrt(x)"),
        ([-1, 2, 3, 4], "1/x + log(abs(x)) + sqrt(abs(x))"),
        ([1, 0, 3, 4], "where(x == 0, 1, 1/x) + where(x == 0, 0, log(x)) + sqrt(x)"),
    ],
)
def test_protection_is_shown_only_where_it_acts_on_some_row(x, text):
    formula = formula_of("div(1.0, x0) + log(x0) + sqrt(x0)", x)
    assert sorted(str(formula).split(" + ")) == sorted(text.split(" + "))
    assert ("cases" in formula.to_latex()) == ("where" in text)
    assert_true_as_shown(formula)


def test_protected_operators_work_in_sympy_at_zero():
    x = np.array([[0, 2], [1, 3], [2, 0], [3, 1]])
    symbolic = formula_of("div(x1, x0) + log(x1)", x).to_sympy()
    function = sympy.lambdify(sympy.symbols("x y"), symbolic)
    for form in (symbolic, symbolic.rewrite(sympy.Piecewise)):
        assert form.subs({"x": 0.0, "y": 0}) == 1
        assert float(form.subs({"x": 4, "y": 2.0})) == pytest.approx(0.5 + np.log(2))
        assert float(form.evalf(subs={"x": 4, "y": 2})) == pytest.approx(0.5 + np.log(2))
    assert function(0.0, 0.0) == 1


def test_sympy_gets_plain_symbols_and_no_complex_parts():
    x = np.linspace(-2, 2, 20)
    symbol = sympy.Symbol("x")
    assert formula_of("log(exp(x0*x0))", x).to_sympy().expand(force=True) == symbol**2
    symbolic = formula_of("sqrt(x0*exp(x0*x0))", x).to_sympy()
    assert not symbolic.has(sympy.re, sympy.im)
    assert symbolic.free_symbols == {symbol}


@pytest.mark.parametrize("function", ["min", "max"])
def test_sympy_gets_a_minimum_or_maximum_of_what_is_no_number(function):
    x = np.linspace(0.1, 0.9, 10)
    expression = formula_of(f"{function}(x0, asin(2))", x, x).to_sympy()
    assert np.isnan(read_sympy(expression, {"x": x})).all()


@pytest.mark.filterwarnings("error::numpy.exceptions.ComplexWarning")
def test_sympy_takes_no_detour_through_complex_numbers():
    x = np.random.default_rng(0).uniform(-1, 1, 40)
    formula = formula_of("abs(abs(1.5*x0)**erf(x0))", x, names=["not an identifier"])
    values = read_sympy(formula.to_sympy(), {"not an identifier": x})
    assert values.dtype == float
    assert values == pytest.approx(formula.predict(x))


def test_sympy_keeps_every_bit_through_lambdify():
    formula = formula_of("0.30000000000000004*x0", [1, 2, 3, 4])
    assert sympy.lambdify(sympy.Symbol("x"), formula.to_sympy())(1.0) == 0.1 + 0.2


def test_brackets_stand_in_every_form():
    x = np.random.default_rng(0).normal(size=(20, 2))
    formula = formula_of("(x0 + x1)*(x0 + x1)*(x0 - 2.0)", x, noise=0)
    assert str(formula) == "(x + y)**2*(x - 2)"
    assert formula.to_latex() == r"\left(x + y\right)^{2} \cdot \left(x - 2\right)"
    assert re.sub("<.*?>", "", formula.to_mathml()) == "(x+y)2·(x−2)"


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_name_that_could_be_misread_is_set_apart(name):
    x = np.random.default_rng(0).normal(size=(20, 2))
    formula = formula_of("x0*x0 - x1", x, names=(name, "b"), noise=0)
    assert str(formula) == "`" + name.replace("`", "``") + "`**2 - b"
    assert formula.to_latex().startswith(r"\boxed{\text{")
    assert float(formula.to_sympy().subs({name: 3, "b": 1})) == 8
    assert_true_as_shown(formula)

    named = Formula("x0", ("x",), name, formula.parts)
    assert read_text(named.target_text(), {name: 7}) == 7
    assert read_latex(named.to_latex_display()[2:].partition(r" \approx")[0], {name: 7}) == 7
    assert read_mathml(named.to_mathml_pieces()[0][0], {name: 7}) == 7


def test_names_of_several_letters_do_not_run_together():
    formula = formula_of("x0*x1", np.arange(16).reshape(8, 2), names=("flag", "u"), noise=0)
    assert formula.to_latex() == r"\text{flag} \cdot u"


def test_a_column_named_like_a_function_is_told_from_it():
    formula = formula_of("sin(x0)", np.arange(8), names=["sin"])
    assert str(formula) == "sin(`sin`)"
    assert formula.to_latex() == r"\sin\left(\boxed{\text{sin}}\right)"
    assert formula.to_sympy() == sympy.sin(sympy.Symbol("sin"))


def test_latex_text_has_no_ligatures_or_greek_letters_that_stop_pdflatex():
    assert latex_text("a--b !`") == r"a-{}-b !\`{}"
    assert latex_text("ΔT") == r"\ensuremath{\Delta}T"


@pytest.mark.parametrize(
    "expression", ["x0 + div(x0, exp(exp(exp(9.0))))", "x0*exp(1000.0)", "2.5"]
)
def test_constants_that_overflow_or_stand_alone_are_shown_truly(expression):
    assert_true_as_shown(formula_of(expression, np.arange(1, 9), np.arange(8.0)))


def test_nested_protection_does_not_multiply_the_length():
    expression = "x0"
    for _ in range(19):
        expression = f"div(x1, x0*log({expression}))"
    formula = formula_of(expression, np.random.default_rng(0).integers(0, 4, (40, 2)))
    assert max(len(str(shown)) for shown in forms(formula).values()) < 30 * len(expression)
    assert_true_as_shown(formula)


@pytest.mark.parametrize("depth", [7, 11])
def test_formulas_of_hundreds_and_thousands_of_nodes_are_true(depth):
    rng = np.random.default_rng(0)
    expression = random_expression(rng, depth, ("+", "-", "+", "*", "/"), leaf_chance=0)
    assert_true_as_shown(formula_of(expression, INPUTS["exactly zero"](rng, (40, 2))))


def test_one_zero_among_many_rows_keeps_the_protection():
    x = np.linspace(1, 2, 100_000)
    x[-1] = 0
    formula = formula_of("div(3.0, x0)", x)
    assert str(formula) == "where(x == 0, 1, 3/x)"


DAYS = [datetime.date(1970, 1, 11), datetime.date(1969, 12, 31), None]
NOONS = [datetime.datetime(1970, 1, 11, 12), datetime.datetime(1969, 12, 31, 12), None]


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("column", "numbers"),
    [
        ([True, False, True], [1, 0, 1]),
        ([True, False, None], [1, 0, np.nan]),
        (DAYS, [10, -1, np.nan]),
        (NOONS, [10.5, -0.5, np.nan]),
        (["1970-01-11", "1970-01-01T18:00+06:00", None], [10, 0.5, np.nan]),
    ],
)
def test_predict_counts_booleans_as_1_and_0_and_dates_as_days(table, column, numbers):
    predicted = formula_of("x0", [1, 2, 3, 4]).predict(table({"x": column}))
    np.testing.assert_array_equal(predicted, numbers)


def test_predict_reads_the_nullable_and_zoned_columns_of_pandas():
    zoned = pd.to_datetime(["1970-01-02 06:00+06:00", "1970-01-03 06:00+06:00", None])
    frame = pd.DataFrame({"x": pd.array([True, None, False], "boolean"), "y": zoned})
    predicted = formula_of("x0 + x1", np.eye(4, 2)).predict(frame)
    np.testing.assert_array_equal(predicted, [2, np.nan, np.nan])


def test_predict_refuses_other_text_and_r2_text_an_unknown_part():
    formula = formula_of("x0", [1, 2, 3, 4])
    with pytest.raises(sweep.InputError, match="column 'x' holds '3/4/2020'"):
        formula.predict({"x": ["3/4/2020"]})
    with pytest.raises(sweep.InputError, match="only training and test"):
        formula.r2_text("validation")
