"""`symsweep fit`. Most tests give it a small budget, and run it in this process."""

import json
import re
import runpy
import signal
import subprocess
import sys

import numpy as np
import openpyxl
import pytest
from scipy.special import erf
from scipy.stats import linregress

import engine
from sweep import InputError
from sweep.fitting import Effort, Searches, Task, fit_table, searching
from sweep.fitting.task import settings_with
from sweep.fitting.validation import draw_folds
from sweep.formula import Formula
from sweep.report.fit_programs import as_python

import obvious
from fits import as_json, printed, saved
from harness import Launched, run_here, symsweep, write

RNG = np.random.default_rng(0)
S = RNG.uniform(0.5, 20, 60)
NOISE = RNG.normal(size=60)


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(searching, "DEFAULT_BUDGET", 80_000)


def fitted(x, y, threads=None, budget=None, **options):
    task = Task(x, y, tuple(f"x{i}" for i in range(x.shape[1])), "y", **options)
    return fit_table(Searches(task, engine.Concise(), Effort(budget, threads=threads), 0))


def test_it_prints_the_law_in_the_users_names_beside_a_linear_model(tmp_path):
    file = saved(tmp_path, **{"s": S, "other": NOISE, "rate (1/h)": 8.3 * S / (2.4 + S)})
    text = printed(file)
    assert text.startswith("`rate (1/h)` = 8.3*s/(2.4 + s)\n")
    assert "exact up to rounding" in text
    assert "a linear model, held out in 4 folds" in text


def test_the_json_has_the_formula_and_a_front_that_gives_its_figures(tmp_path):
    y = 8.3 * S / (2.4 + S) + 0.05 * NOISE
    found = as_json(saved(tmp_path, v=y, s=S), "--target", "V")
    assert (found["rows"], found["target"], found["inputs"], found["size"]) == (60, "v", ["s"], 8)
    assert found["expression"] in [member["expression"] for member in found["front"]]
    for member in found["front"]:
        assert obvious.nmse(member["expression"], S[:, None], y) == pytest.approx(member["nmse"])
        shown = re.sub(r"\bs\b", "x0", member["text"])
        assert obvious.nmse(shown, S[:, None], y) == pytest.approx(member["nmse"], rel=0.011)
    sizes = [member["size"] for member in found["front"]]
    assert sizes == sorted(set(sizes))


def test_a_lines_constants_and_standard_errors_are_those_of_least_squares():
    y = 1.37 * S + 4.4 + NOISE
    line = linregress(S, y)
    slope, intercept = fitted(S[:, None], y).chosen.constants
    assert slope[:2] == pytest.approx((line.slope, line.stderr))
    assert intercept[:2] == pytest.approx((line.intercept, line.intercept_stderr))


def test_a_snapped_constant_is_shown_with_its_fit(tmp_path):
    text = printed(saved(tmp_path, s=S, y=2 * S + 0.05 * NOISE), "--details")
    assert re.search(
        r"y = c1\*s \+ c2\n  c1 = 2, snapped from (2\.00|1\.99).*\n  c2 = 0, snapped", text
    )


def test_a_row_that_is_far_off_is_named(tmp_path):
    y = 3 * S + 2 + 0.3 * NOISE
    assert "far off" not in printed(saved(tmp_path, s=S, y=S**4 * (1 + 0.03 * NOISE)))
    y[7] = 200
    assert f"The row with s = {S[7]:.6g} and y = 200 is far off" in printed(
        saved(tmp_path, s=S, y=y)
    )


def test_an_outlier_leaves_no_term_that_the_loss_cannot_tell_from_zero():
    x = np.linspace(1, 10, 40)
    for seed in range(3):
        y = x**3 + 0.5 * np.random.default_rng(seed).normal(size=40) + 60 * (x == x[30])
        constants = fitted(x[:, None], y).chosen.constants
        assert all(each.standard_error < each.value for each in constants if each.value)


def test_an_exact_law_of_bits_is_not_taken_for_rounding():
    bits = RNG.integers(2, size=(100, 3)).astype(float)
    assert fitted(bits, np.abs(bits[:, 0] - bits[:, 1])).chosen.errors.rms < 1e-12


def test_error_bars_weigh_the_rows_and_are_never_the_default_target(tmp_path):
    bars = np.where(np.arange(60) % 3, 0.02, 30)
    y = 1.37 * S + 4.4 + bars * NOISE
    found = as_json(saved(tmp_path, s=S, y=y, dy=bars), "--sigma", "dy")
    assert (found["target"], found["inputs"], found["size"]) == ("y", ["s"], 5)
    wanted, covariance = np.polyfit(S, y, 1, w=1 / bars, cov="unscaled")
    assert [each["value"] for each in found["constants"]] == pytest.approx(wanted)
    ratios = [each["standard_error"] for each in found["constants"]] / np.sqrt(np.diag(covariance))
    assert ratios == pytest.approx([max(1, found["rms"] * np.sqrt(60 / 58))] * 2)


def test_the_relative_loss_fits_the_small_values_too():
    y = 0.3 * S**3.3 * (1 + 0.02 * NOISE)
    formula = fitted(S[:, None], y, loss="relative").chosen.formula
    assert obvious.output(str(formula), S[:, None]) == pytest.approx(0.3 * S**3.3, rel=0.03)


def test_the_answer_is_the_same_on_any_number_of_cores():
    y = np.sin(S) + np.sqrt(S) + 0.3 * NOISE
    one, three = (fitted(S[:, None], y, threads) for threads in (1, 3))
    assert [each.formula for each in one.front] == [each.formula for each in three.front]
    assert one.validation == three.validation


@pytest.mark.parametrize("distinct", [8, 15])
def test_cross_validation_does_not_flatter_repeated_rows_of_noise(distinct):
    x, y = np.repeat(S[:distinct, None], 6, axis=0), np.repeat(NOISE[:distinct], 6)
    for fold in draw_folds(Task(x, y, ("x",), "y"), 0):
        assert len(fold) == 6 * len(np.unique(x[fold]))
    fit = fitted(x, y)
    assert fit.validation.search.r2 < 0.2
    assert (fit.chosen.size, fit.task.copies) == (1, 5 * distinct)


def test_a_timed_fit_has_a_search_for_each_thread_and_the_same_folds():
    task = Task(S[:, None], 1.37 * S + 4.4 + NOISE, ("s",), "y")
    searches = Searches(task, engine.Concise(), Effort(seconds=0.2, threads=8), 0)
    assert searches.width == 8
    assert fit_table(searches).validation.folds == 4


def test_five_rows_are_enough_and_four_are_not(tmp_path):
    assert as_json(saved(tmp_path, a=S[:5], p=S[:5] ** 1.5))["text"] == "a**1.5"
    with pytest.raises(InputError, match="too few rows"):
        printed(saved(tmp_path, a=S[:4], p=S[:4]))


def test_a_large_table_has_its_constants_fitted_on_all_rows():
    x = RNG.uniform(1, 5, (60_000, 2))
    product = x[:, 0] * x[:, 1]
    y = 2.007 * product + RNG.normal(size=len(x))
    constant, _ = fitted(x, y, budget=20_000).chosen.constants
    assert constant.value == pytest.approx(product @ y / (product @ product), rel=1e-7)


def test_out_writes_pictures_latex_and_a_function_in_which_names_stay_text(tmp_path):
    names = ["lambda", "2 $a^b$ %", "exp", "exp ()", "'); raise SystemExit #"]
    columns = dict(zip(names, [S, NOISE, S[::-1], NOISE[::-1], S**2 % 3], strict=True))
    y = np.exp(-0.2 * S) + 0.37 * NOISE
    out = tmp_path / "new" / "fit"
    found = as_json(saved(tmp_path, **columns, **{"y_%": y}), "--out", out)
    x = np.column_stack(list(columns.values()))
    function = runpy.run_path(str(out / "formula.py"))["formula"]
    assert function(*x.T) == pytest.approx(obvious.output(found["expression"], x), rel=1e-12)
    assert function(*x[0].tolist()) == pytest.approx(function(*x.T)[0])
    assert r"y\_\%" in (out / "formula.tex").read_text()
    assert json.loads((out / "fit.json").read_text()) == found
    assert len(list(out.glob("*.png"))) == len(list(out.glob("*.pdf"))) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--target", "yy"], "Did you mean 'y'"),
        (["--inputs", "s,zero"], "once for each"),
        (["--sigma", "zero"], "error bars must be above 0"),
        (["--sigma", "y", "--target", "y"], "cannot be the target"),
        (["--sigma", "s", "--loss", "relative"], "Choose one"),
        (["--target", "zero"], "in every row"),
        (["--loss", "relative"], "is 0 in 1 of 60 rows"),
        (["--functions", "sinus"], "Did you mean 'sin'"),
        (["--seconds", "0"], "above 0"),
        (["--out", "."], "formula.py is not from symsweep fit"),
    ],
)
def test_a_mistake_is_named_before_any_search(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "formula.py").write_text("mine")
    with pytest.raises(InputError, match=cause):
        printed(saved(tmp_path, s=S, zero=0 * S, y=S - S[0]), *options)
    assert (tmp_path / "formula.py").read_text() == "mine"


def test_the_readers_advice_is_in_the_commands_words(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("other")):
        for row in [("s", "y"), *zip(S, NOISE, strict=True)]:
            sheet.append(row)
    book.save(tmp_path / "two.xlsx")
    with pytest.raises(InputError, match="--sheet NAME"):
        printed(tmp_path / "two.xlsx")


def test_the_function_set_is_kept(tmp_path):
    found = as_json(saved(tmp_path, s=S, y=np.sin(S) + np.log(S)), "--functions", "sin, ln")
    assert sorted(found["text"].split(" + ")) == ["log(s)", "sin(s)"]


def test_a_function_that_numpy_lacks_is_imported_from_where_it_is():
    formula = Formula("erf(x0) + atan(x0)", ("erf",), "y", {})
    names = {}
    exec(as_python(formula, ""), names)
    assert names["formula"](S) == pytest.approx(erf(S) + np.arctan(S))
    assert settings_with("arctan, add, mul, pow") == settings_with("atan + * **")


@pytest.mark.slow
def test_ctrl_c_gives_the_best_so_far(tmp_path):
    file = saved(tmp_path, s=S, y=1.37 * S + 4.4 + NOISE)
    with Launched(tmp_path, "fit", file, "--seconds", 1000) as command:
        command.until(lambda: "best so far" in command.output)
        command.process.send_signal(signal.SIGINT)
        assert command.finish() == 130
    assert "Interrupted" in command.output
    assert "\ny = 1.3" in command.output


def test_it_needs_neither_ray_nor_optuna_nor_scikit_learn(tmp_path):
    blocked = "import sys; sys.modules.update(ray=None, optuna=None, sklearn=None)"
    code = f"{blocked}; from sweep.cli import main; main()"
    arguments = ["fit", saved(tmp_path, s=S, y=3 * S), "--seconds", "0.2"]
    assert b"y = 3*s" in subprocess.check_output([sys.executable, "-c", code, *arguments])


@pytest.mark.slow
def test_a_sweep_on_a_data_file_stores_the_front_and_prints_its_formula(tmp_path, blank_figures):
    saved(tmp_path, s=S, v=8.3 * S / (2.4 + S))
    keys = 'budget = 30_000\nproblems = [{ file = "table.csv", target = "v" }]\n'
    entries = "[algorithms.concise]\n[algorithms.random]\n[algorithms.osgp]\nkeep_front = true"
    file = write(tmp_path, f"{keys}repetitions = 2\nconfirm = 3\n{entries}")
    results = run_here(file, tmp_path / "out")
    for row in results.runs.to_pylist():
        assert (row["front"] is None) == (row["algorithm"] == "random")
        sizes = [member["size"] for member in row["front"] or []]
        errors = [-member["train_nmse"] for member in row["front"] or []]
        assert (sizes, errors) == (sorted(set(sizes)), sorted(errors))
    last = results.sql("SELECT run_id, front[-1] AS last FROM runs WHERE algorithm = 'concise'")
    assert all(each["test_nmse"] < 1e-20 for each in last["last"].to_pylist())
    text = symsweep("report", tmp_path / "out").stdout
    assert "v = 8.3*s/(2.4 + s)" in text
    assert "which its settings leave out" not in " ".join(text.split())
    assert "matches its row" in symsweep("replay", tmp_path / "out", last["run_id"][0]).stdout


def test_a_last_column_of_remarks_is_named_as_the_cause_and_not_its_first_cell(tmp_path):
    file = saved(tmp_path, a=range(9), b=range(1, 10), remark=["spilled", *[""] * 8])
    with pytest.raises(InputError, match=r"the target is 'remark', which holds text.*--target"):
        printed(file)
