"""Using a fit: its rivals and its front, predictions, and the formula in other languages."""

import ctypes
import json
import re
import runpy
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len
from scipy import stats
from scipy.special import erf

from benchmarks.fit_predictions import CASES, share_held
from sweep import InputError
from sweep.fitting import searching
from sweep.formula.dialects import in_lines

import obvious
from fits import as_json, invoked, predicted, printed, said, saved
from harness import write

RNG = np.random.default_rng(0)
S = RNG.uniform(0.5, 20, 60)
U = RNG.uniform(1, 4, 60)
NOISE = RNG.normal(size=60)
DAYS = np.datetime64("2024-01-01") + np.arange(0, 300, 5)

pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(searching, "DEFAULT_BUDGET", 120_000)


def figures(rows, name, mark="."):
    return np.array([float(row[name].replace(mark, ".") or "nan") for row in rows])


def test_rivals_fit_as_well_and_part_where_the_answer_says(tmp_path):
    s = S / 5
    y = 8.3 * s / (2.4 + s) + 0.15 * NOISE
    found = as_json(saved(tmp_path, s=s, y=y))
    assert 1 <= len(found["rivals"]) <= 5
    for rival in found["rivals"]:
        assert obvious.nmse(rival["expression"], s[:, None], y) < 1.3 * found["nmse"]
    partings = [(each, each["parts_at"]) for each in found["rivals"] if each["parts_at"]]
    assert partings
    for rival, parting in partings:
        there = np.array([[parting["inputs"]["s"]]])
        ours, theirs = (obvious.output(each["expression"], there)[0] for each in (found, rival))
        assert (ours, theirs) == pytest.approx((parting["chosen"], parting["rival"]))
        assert abs(ours - theirs) * parting["measurements"] ** 0.5 > 3 * 0.15


def test_no_rival_reads_like_the_chosen_formula(tmp_path):
    x = np.linspace(0, 10, 60)
    y = 2 * x + 1.2 * np.exp(-(((x - 6.35) / 0.22) ** 2))
    y += 0.1 * np.random.default_rng(5).normal(size=60)
    text = printed(saved(tmp_path, x=x, y=y), "--budget", 1_000_000)
    assert "r1: " in text
    assert text.count(text.splitlines()[0].removeprefix("y = ") + "\n") == 1


def test_a_row_far_from_0_is_named_with_the_digits_that_place_it(tmp_path):
    hz = 1_420_405_000 + 25.0 * np.arange(60)
    y = 0.01 * (hz - hz[0]) + 0.05 * NOISE
    y[21] += 30
    text = printed(saved(tmp_path, hz=hz, y=y))
    assert float(re.search(r"The row with hz = (\S+) ", text)[1]) == pytest.approx(hz[21], abs=5)


@pytest.mark.parametrize("details", [[], ["--details"]])
def test_a_rival_with_a_pole_just_beyond_the_rows_is_marked(tmp_path, details):
    x = np.linspace(65, 200, 20)
    y = 41 / (x - 50) + 0.08 * np.random.default_rng(0).normal(size=20)
    arguments = saved(tmp_path, x=x, y=y), "--budget", 40_000
    blow_up = [each["may_blow_up"] for each in as_json(*arguments)["rivals"]]
    assert set(blow_up) == {True, False}
    text = printed(*arguments, *details)
    assert [f"r{place} (!)" in text for place in range(1, len(blow_up) + 1)] == blow_up
    assert "(!) It has a pole" in text
    assert max(map(cell_len, text.splitlines())) <= 80
    assert as_json(*arguments, "--pick", f"r{blow_up.index(True) + 1}")["may_blow_up"]


def test_an_exact_law_has_no_rivals_and_noise_has_no_front(tmp_path):
    assert as_json(saved(tmp_path, s=S, y=3 / S))["rivals"] == []
    assert [each["size"] for each in as_json(saved(tmp_path, s=S, u=U, y=NOISE))["front"]] == [1]


def test_a_lines_held_out_error_is_that_of_refitting_it_without_each_row(tmp_path):
    s, y = S[:8], 1.37 * S[:8] + 14.4 + 0.3 * NOISE[:8]
    found = as_json(saved(tmp_path, s=s, y=y), "--form", "a*s + b")
    lines = (np.polyfit(np.delete(s, row), np.delete(y, row), 1) for row in range(8))
    misses = [np.polyval(line, s[row]) - y[row] for row, line in enumerate(lines)]
    assert found["held_out"]["rms"] == pytest.approx(np.sqrt(np.mean(np.square(misses))))


def test_a_long_formula_for_rows_without_noise_is_called_an_approximation(tmp_path):
    y = stats.gamma.cdf(S, 3.3, scale=U) * np.sqrt(S)
    file = saved(tmp_path, s=S, u=U, y=y)
    assert "only an approximation" in said(file, "--budget", 400_000)


@pytest.mark.slow
def test_pick_takes_another_formula_of_the_front(tmp_path):
    file = saved(tmp_path, s=S, y=8.3 * S / (2.4 + S) + 0.05 * NOISE)
    smaller = as_json(file)["front"][1]
    picked = as_json(file, "--pick", smaller["size"])
    assert (picked["expression"], picked["rivals"]) == (smaller["expression"], [])
    assert "You picked it" in said(file, "--pick", smaller["size"])
    with pytest.raises(InputError, match="Those to pick from are 1, "):
        printed(file, "--pick", 999)


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--details"]], ids=["short", "details"])
def test_the_answer_fits_80_columns_with_long_names(tmp_path, options):
    columns = {"substrate in the feed (mmol/l)": S, "温度 of the water bath (°C)": U}
    y = 8.3 * S / (2.4 + S) * np.exp(0.4 * U) + 0.3 * NOISE
    file = saved(tmp_path, **columns, **{"rate of uptake (1/h)": y}, dy=U / 9)
    text = printed(file, "--sigma", "dy", *options)
    assert max(map(cell_len, text.splitlines())) <= 80


def test_the_short_answer_keeps_rivals_and_cautions_and_names_what_it_leaves_out(tmp_path):
    y = 8.3 * S / (2.4 + S) + 0.3 * NOISE
    y[7] = 200
    options = saved(tmp_path, s=S, y=y), "--budget", 100_000
    short, full = printed(*options), printed(*options, "--details")
    *lines, last = short.splitlines()
    assert len(lines) <= 22
    assert full.startswith(short.partition("Rivals")[0])
    kept = "y = ", "is far off", "the search, held out", "Rivals, which", "\n  r1: "
    assert sorted(kept, key=short.index) == list(kept)
    for detail in "Constants, with", "The best formula of each size", "measure where they part":
        assert (detail in short, detail in full) == (False, True)
    assert last == "For the constants, other sizes and where to measure next, add --details."
    assert "--details" not in full


def test_the_short_answer_has_the_constants_of_a_given_form(tmp_path):
    options = saved(tmp_path, s=S, y=3 * S + NOISE), "--form", "slope*s"
    assert re.search(r"\n  slope = \S+ ± ", printed(*options))
    assert printed(*options) == printed(*options, "--details")


def test_a_formulas_lines_join_to_the_formula():
    text = (
        "y = 1.5e-7*`a - b*c`**2/(x + 1)*`a very long name, with spaces` - 2*exp(-x**2) + 12345.678"
    )
    for width in range(40, 90):
        lines = in_lines(text, width, indent=4)
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
        assert all(len(line) <= width and line.count("`") % 2 == 0 for line in lines)


def test_a_peak_far_from_0_has_its_centre_as_one_constant(tmp_path):
    nm = np.linspace(655, 657.5, 60)
    y = 40 * np.exp(-(((nm - 656.273) / 0.3) ** 2)) + 0.2 * NOISE
    arguments = saved(tmp_path, nm=nm, y=y), "--budget", 400_000
    assert re.search(r"\(nm - 656\.27\d*\)\*\*2", printed(*arguments).splitlines()[0])
    values = [each["value"] for each in as_json(*arguments)["constants"]]
    assert pytest.approx(656.273, abs=0.003) in values


def test_a_peak_that_was_found_with_a_slope_inside_has_one_centre_too(tmp_path):
    nm = np.linspace(1548.5, 1552, 60)
    y = 40 * np.exp(-((2.5 * (nm - 1550.37)) ** 2)) + 3 + 0.2 * NOISE
    for per in [], ["--per", "run"]:
        arguments = saved(tmp_path, nm=nm, run=["a", "b"] * 30, y=y), "--budget", 400_000, *per
        values = [each["value"] for each in as_json(*arguments)["constants"]]
        assert pytest.approx(1550.37, abs=0.005) in values


def test_a_slope_of_1_far_from_0_keeps_its_interval(tmp_path):
    t = 1e9 + np.linspace(0, 100, 60)
    found = as_json(saved(tmp_path, t=t, y=t - 1e9 + 3.37 + 0.04 * NOISE), "--budget", 50_000)
    errors = [each["standard_error"] for each in found["constants"]]
    assert len(errors) == 2
    assert max(errors) < 0.01


def test_a_peak_in_time_has_its_centre_as_one_date(tmp_path):
    days = np.datetime64("2024-01-01") + np.arange(60)
    y = 40 * np.exp(-(((np.arange(60) - 33.4) / 6) ** 2)) + 0.2 * NOISE
    text = printed(saved(tmp_path, day=days, y=y), "--budget", 400_000, "--out", tmp_path / "fit")
    assert "% Dates count in days since 1970" in (tmp_path / "fit" / "formula.tex").read_text()
    assert re.search(r"\(day - '2024-02-03 \d\d:\d\d[^']*'\)\*\*2", text.splitlines()[0])


def test_beside_a_long_formula_a_far_shorter_one_that_nearly_fits_is_shown(tmp_path):
    y = 3.7 * S * U + 2.2 * np.sin(1.3 * S) + 1.4 * np.cos(2.7 * U) + 0.01 * NOISE
    guess = "3.7*s*u + 2.2*sin(1.3*s) + 1.4*cos(2.7*u) + 0.3*s/u"
    arguments = saved(tmp_path, s=S, u=U, y=y + 0.3 * S / U), "--guess", guess
    size, shown = re.search(r"--pick (\d+) takes .*:\n\s+(.*)", printed(*arguments)).groups()
    picked = printed(*arguments, "--pick", size)
    assert picked.splitlines()[0] == f"y = {shown}"
    assert "far shorter" not in picked


def test_a_smaller_formula_that_only_predicts_as_well_is_not_said_to_fit_as_well(tmp_path):
    x = np.linspace(20, 60, 36)
    u = (x - 41.3) / 4
    y = np.exp(-u * u / 2) * (1 + 0.06 * np.tanh(u) ** 3) + 0.03 / (1 + u * u)
    y += 0.001 * np.random.default_rng(0).normal(size=36)
    text = said(saved(tmp_path, x=x, y=y), "--budget", 400_000, "--details")
    assert "A smaller one predicts held-out rows as well. This one fits all rows more" in text


def test_pi_and_dates_are_printed_as_such(tmp_path):
    assert printed(saved(tmp_path, r=S, area=np.pi * S**2)).startswith("area = π*r**2\n")
    y = 40 / (1 + np.exp(-(np.arange(0, 300, 5) - 121) / 20)) + 0.02 * NOISE
    text = said(saved(tmp_path, day=DAYS, y=y), "--form", "top/(1 + exp(-(day - middle)/width))")
    assert "(day - '2024-05-01" in text or "(day - '2024-04-30" in text
    assert re.search(r"middle = 2024-0\S+ \S+ ± \S+ days \(2024-0", text)


def test_a_lines_prediction_intervals_are_the_textbooks(tmp_path):
    y = 1.37 * S + 4.4 + NOISE
    printed(saved(tmp_path, s=S, y=y), "--form", "a*s + b", "--out", tmp_path / "fit")
    new = np.array([1.0, 10, 60])
    rows, warnings = predicted(tmp_path / "fit", saved(tmp_path, "new.csv", s=new))
    line = stats.linregress(S, y)
    noise = np.linalg.norm(y - line.slope * S - line.intercept) / np.sqrt(58)
    half = stats.t.ppf(0.975, 58) * noise
    half *= np.sqrt(1 + 1 / 60 + (new - S.mean()) ** 2 / np.sum((S - S.mean()) ** 2))
    middle = line.slope * new + line.intercept
    for name, wanted in ("prediction", middle), ("low", middle - half), ("high", middle + half):
        assert figures(rows, name) == pytest.approx(wanted)
    assert "In 1 of 3 rows, s is beyond the fitted rows" in warnings


def test_predict_keeps_every_row_and_its_cells(tmp_path):
    runs = np.array(["a", "=b"])[np.arange(60) % 2]
    file = saved(tmp_path, run=runs, s=S, y=np.where(runs == "a", 2, 5) * np.log(S) + 0.01 * NOISE)
    printed(file, "--per", "run", "--form", "k*log(s)", "--out", tmp_path / "fit")
    new = write(
        tmp_path, "id;s;run;t\n007;2,5;=b;-1\n008;;a;-2\n009;-1;a;3\n010;2,5;;4\n", "new.csv"
    )
    rows, warnings = predicted(tmp_path / "fit", new, separator=";")
    assert [*rows[0].values()][:4] == ["007", "2,5", "'=b", "-1"]
    wanted = [5 * np.log(2.5), np.nan, np.nan, np.nan]
    assert figures(rows, "prediction", ",") == pytest.approx(wanted, rel=0.01, nan_ok=True)
    assert "In 1 of 4 rows, the formula is not defined" in warnings
    assert "In 2 of 4 rows, an input is missing" in warnings
    with pytest.raises(InputError, match="no constants for run 'c'"):
        predicted(tmp_path / "fit", saved(tmp_path, "new.csv", run=["c"], s=[1]))


@pytest.mark.parametrize(
    ("text", "separator"),
    [("s\n1.5\n3\n", ","), ("\ufeffS\r\n1,5\r\n3\r\n", ";"), ('# new\n"s"\n"1.5"\n3', ",")],
)
def test_new_rows_may_be_one_column(tmp_path, text, separator):
    printed(saved(tmp_path, s=S, y=4 * S), "--form", "a*s", "--out", tmp_path / "fit")
    rows, _ = predicted(tmp_path / "fit", write(tmp_path, text, "new.csv"), separator=separator)
    assert figures(rows, "prediction") == pytest.approx([6, 12])


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("s,t\n1.5,-0.5", "1.5,-0.5,3.75,"),
        ("s;t\n1,5;-0,5", "1,5;-0,5;3,75;"),
        ("s;t\n1.5;-0.5", "1.5;-0.5;3.75;"),
        ("s;t\n3;a,b", "3;a,b;7,5;"),
        ("s;t\n1,5;1.234,5", "1,5;1.234,5;3,75;"),
        ("s;t\n1,5;1.10", "1,5;1.10;3,75;"),
        ("s\tt\n1.5\t-0.5", "1.5\t-0.5\t3.75\t"),
        ("s\tt\n1,5\t-0,5", "1,5\t-0,5\t3,75\t"),
        ('s,t\n"1,5",2', '"1,5",2,"3,75",'),
        ("s t\n1.5 -0.5", "1.5,-0.5,3.75,"),
        ("s\n1,5", "1,5;3,75;"),
    ],
)
def test_predictions_have_the_separator_and_the_decimal_mark_of_the_file(tmp_path, text, wanted):
    printed(saved(tmp_path, s=S, y=2.5 * S), "--form", "a*s", "--out", tmp_path / "fit")
    done = invoked("predict", tmp_path / "fit", write(tmp_path, text, "new.csv"))
    assert done.stdout.splitlines()[1].startswith(wanted)


def test_new_rows_get_the_noise_of_their_error_bar_or_else_of_their_experiment(tmp_path):
    runs, bars = np.repeat(["quiet", "loud"], 30), np.repeat([0.02, 0.5], 30)
    file = saved(tmp_path, run=runs, s=S, dy=bars, y=2 * S + bars * NOISE)
    printed(file, "--form", "a*s", "--per", "run", "--sigma", "dy", "--out", tmp_path / "fit")
    new = saved(tmp_path, "new.csv", run=["quiet", "loud", "quiet"], s=[5] * 3, dy=["", "", 3])
    rows, warnings = predicted(tmp_path / "fit", new)
    halves = figures(rows, "high") - figures(rows, "prediction")
    assert halves == pytest.approx([0.05, 1, 6], rel=0.6)
    assert "In 2 of 3 rows, no error bar is given in 'dy'" in warnings


def test_there_is_no_prediction_where_one_row_leaves_an_experiments_constants_open(tmp_path):
    runs = np.array(["a", "b"] * 29 + ["a", "c"])
    y = np.where(runs == "a", 5 * np.exp(-0.1 * S), 9 * np.exp(-0.3 * S)) + 0.01 * NOISE
    options = "--form", "h*exp(-k*s)", "--per", "run", "--out", tmp_path / "fit"
    assert "do not determine h and k for run c" in said(
        saved(tmp_path, run=runs, s=S, y=y), *options
    )
    rows, warnings = predicted(
        tmp_path / "fit", saved(tmp_path, "new.csv", run=["a", "c"], s=[1, 1])
    )
    assert np.isnan(figures(rows, "prediction")).tolist() == [False, True]
    assert "do not determine the value" in warnings


def test_labels_and_cells_are_the_same_from_a_workbook_and_from_parquet(tmp_path):
    acidity = np.repeat([6.5, 7.0, 7.4], 20)
    pd.DataFrame({"pH": acidity, "s": S, "y": acidity * S}).to_excel(
        tmp_path / "a.xlsx", index=False
    )
    printed(tmp_path / "a.xlsx", "--form", "a*s", "--per", "pH", "--out", tmp_path / "fit")
    assert predicted(tmp_path / "fit", tmp_path / "a.xlsx")[0][0]["pH"] == "6.5"
    pd.DataFrame({"id": [10**17 + 1], "pH": [7.4], "s": [2.0]}).to_parquet(tmp_path / "new.parquet")
    [row], _ = predicted(tmp_path / "fit", tmp_path / "new.parquet")
    assert (row["id"], float(row["prediction"])) == (str(10**17 + 1), pytest.approx(14.8))


def test_a_new_mix_of_inputs_is_beyond_the_rows_too(tmp_path):
    twin = S + 0.2 * U
    file = saved(tmp_path, s=S, twin=twin, y=S + 2 * twin + 0.1 * NOISE)
    printed(file, "--form", "a*s + b*twin", "--out", tmp_path / "fit")
    assert predicted(tmp_path / "fit", file)[1] == ""
    _, warnings = predicted(tmp_path / "fit", saved(tmp_path, "new.csv", s=[2], twin=[18]))
    assert "mixed as in no fitted row" in warnings


@pytest.mark.simulation
@pytest.mark.parametrize("case", [name for name in CASES if "per" not in CASES[name].options])
def test_prediction_intervals_hold_about_19_of_20_new_rows(case):
    assert 0.9 < np.mean(share_held(CASES[case], range(8), budget=10_000)) < 0.99


FORM = "a*exp(-(`s */ x`/7)**2) - sqrt(u)**3/2 + arctan(b*u)*erf(u)*maximum(u, 2)*pi"


@pytest.fixture
def exported(tmp_path):
    y = (
        3 * np.exp(-((S / 7) ** 2))
        - U**1.5 / 2
        + np.arctan(0.4 * U) * erf(U) * np.maximum(U, 2) * np.pi
    )
    file = saved(tmp_path, note=["a"] * 60, **{"s */ x": S}, u=U, y=y)
    printed(file, "--form", FORM, "--out", tmp_path / "fit")
    return tmp_path / "fit", y


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_formula_in_c_and_in_python_gives_the_same_values(exported):
    folder, y = exported
    compile_it = "cc -std=c99 -Wall -Werror -shared -fPIC formula.c -o formula.so -lm"
    subprocess.run(compile_it.split(), cwd=folder, check=True)
    in_c = ctypes.CDLL(str(folder / "formula.so")).formula
    in_c.argtypes, in_c.restype = [ctypes.c_double] * 2, ctypes.c_double
    assert list(map(in_c, S, U)) == pytest.approx(y)
    assert runpy.run_path(str(folder / "formula.py"))["formula"](S, U) == pytest.approx(y)


def test_the_spreadsheets_formula_reads_the_files_columns_and_guards_its_minus_signs(exported):
    line = (exported[0] / "spreadsheet.txt").read_text().splitlines()[0]
    assert re.sub(r"\d\.\d{6,}", "#", line).replace("=3*", "=#*").replace("0.4*", "#*") == (
        "=#*EXP(-((B2/7)^2)) - SQRT(C2)^3/2 + ATAN(#*C2)*ERF(C2)*MAX(C2, 2)*PI()"
    )


def test_a_users_file_beside_an_older_fit_is_not_replaced(tmp_path):
    write(tmp_path, json.dumps({"expression": "x0", "front": []}), "fit.json")
    write(tmp_path, "mine", "formula.c")
    with pytest.raises(InputError, match=r"formula\.c is not from symsweep fit"):
        printed(saved(tmp_path, s=S, y=S), "--out", tmp_path)
    with pytest.raises(InputError, match="older symsweep"):
        predicted(tmp_path, tmp_path / "table.csv")
