"""The report as its readers meet it: in a browser, in a paper and in a spreadsheet."""

import csv
import json
import re
import shutil
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sweep
from sweep.report.contents import Contents
from sweep.report.methods import methods

from article import complaints, needs_latex
from harness import run_here, tricky, write

ENTRY = '=1+1 <script>alert("e")</script> 5%_[bold]$a^$ ```'
PROBLEM = "=HYPERLINK('p') <img src=x onerror=alert(1)> ../\\input{x}"
COLUMN = '_<script>"c"</script> & $\\bad{$ 100% of a name that goes on and on'
CLASSIC = [f"nguyen-{n}" for n in range(1, 11)]
CLASSIC += [f"keijzer-{n}" for n in (1, 4, 5, 6, 7, 8, 11, 12, 13, 14)]
WIDTHS = 390, 1280


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Five entries and 22 problems, with Greek and odd names."""
    x, z = np.random.default_rng(0).uniform(1, 2, (2, 40))
    odd = {"data": {COLUMN: x, "$y_": x**3}, "target": "$y_", "name": PROBLEM}
    columns = {"ΔT (°C)": x, "温度": z, "流量 η²": x / z + np.sin(3 * z)}
    foreign = {"data": columns, "target": "流量 η²", "name": "Δp żółć ポンプ"}
    algorithms = {
        ENTRY: {"use": "tabu", "cut_points": [1, 9], "fragments": [5, 50], "pool_size": 100},
        "ΔE-μ (Łódź)": {"use": "abcp", "colony_size": [10, 50]},
        "遺伝的": {"use": "osgp", "population_size": 50},
        "a_very_long_name_without_any_space_in_it_at_all": {"use": "random", "max_length": 80},
        "problem": {"use": "random", "max_length": 3, "functions": ["+"]},
    }
    document = {"budget": 400, "repetitions": 1, "finalists": 2, "confirm": 4}
    document |= {"problems": [odd, foreign, *CLASSIC], "algorithms": algorithms}
    return run_here(document, tmp_path_factory.mktemp("finished") / "finished")


@pytest.fixture(scope="module")
def interrupted(small, tmp_path_factory):
    folder = shutil.copytree(small, tmp_path_factory.mktemp("interrupted") / "interrupted")
    for part in sorted((folder / "runs").iterdir())[2:]:
        part.unlink()
    return sweep.load(folder)


@pytest.fixture(scope="module")
def failing(tmp_path_factory):
    """One run a trial, unconfirmed, of which some fail."""
    folder = tmp_path_factory.mktemp("failing")
    keys = "repetitions = 1\nconfirm = 0"
    file = write(folder, tricky('trick = ["none", "raise"]\nlabel = [0, 1]', keys))
    return run_here(file, folder / "failing")


@cache
def report_of(folder):
    """The folder of a sweep's report, which is written for the first test that needs it whole."""
    return sweep.load(folder).report().parent


def report_of_a_copy(results, tmp_path):
    return sweep.load(shutil.copytree(results.folder, tmp_path / "copy")).report().parent


@pytest.fixture
def opened(browser):
    """Opens a report's page. Afterwards it must have asked for nothing and had no error."""
    context = browser.new_context()
    faults = []

    def open_page(results, width=1280):
        page = context.new_page()
        address = (report_of(results.folder) / "index.html").as_uri()
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.set_viewport_size({"width": width, "height": 850})
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert not faults


def unfold(page):
    page.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def each(page, selector, expression):
    return page.eval_on_selector_all(selector, f"all => all.map(e => {expression})")


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("state", ["finished", "interrupted", "failing"])
def test_the_page_fits_the_screen_and_can_be_read(state, width, opened, request):
    results = request.getfixturevalue(state)
    page = opened(results, width)
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    text = page.inner_text("main")
    assert not [line for line in results.answer["headline"] if line not in text]

    # All of the answer's table is in sight, and any other says so if it goes on.
    assert max(each(page, "#answer td", "e.getBoundingClientRect().right")) <= width
    cut = each(page, ".scroll", "e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight")
    assert each(page, ".more", "e.checkVisibility()") == cut
    assert not any(each(page, ".equation", "e.scrollWidth > e.clientWidth + 1"))
    assert min(each(page, "mi, mn, td", "parseFloat(getComputedStyle(e).fontSize)")) >= 11

    for path in (results.folder / "report" / "figures").glob("*.svg"):
        svg = path.read_text()
        points = float(ElementTree.fromstring(svg).get("width").removesuffix("pt"))
        assert points <= 229  # A column of LaTeX's two-column article.
        assert min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg))) >= 7
    assert min(each(page, "img", "e.naturalWidth && e.width")) / 229 * 7 >= 10  # Pixels.


def test_the_page_answers_in_order_and_starts_short(finished, opened):
    page = opened(finished)
    headings = each(page, "h2", "e.textContent")
    assert headings[:4] == ["What to use", "How sure", "What matters", "How the methods rank"]
    assert each(page, "nav a", "e.textContent") == headings
    assert page.evaluate("document.documentElement.scrollHeight") < 8000
    assert {"entry", "baseline", "95% interval"} <= set(each(page, "dt", "e.textContent"))
    assert "same" not in each(page, "#answer td", "e.textContent")

    page.click("#by-problem >> text=nguyen-7")
    assert each(page, ".problem[open] > summary", "e.textContent") == ["nguyen-7"]
    assert page.locator(".problem[open] .equation").first.inner_text().split()[1] == "≈"
    assert page.locator(".problem[open] img").is_visible()


def test_tables_sort_by_value_and_keep_their_totals_below(finished, opened):
    page = opened(finished)
    table = pd.read_csv(finished.folder / "report" / "tables" / "by-problem.csv")
    for ascending in (True, False):
        page.click("#by-problem th:nth-child(2)")
        shown = each(page, "#by-problem tbody td:nth-child(2)", "Number(e.dataset.value)")
        assert shown == pytest.approx(sorted(table.iloc[:, 1], reverse=not ascending))
    page.click("#by-problem th:nth-child(1)")
    names = each(page, "#by-problem td:first-child", "e.textContent")
    assert [name for name in names if name.startswith("nguyen")] == CLASSIC[:10]
    assert names[-1] == "all problems"


def test_names_stay_text_on_the_page_and_every_link_leads_somewhere(finished, opened):
    page = opened(finished)
    text = page.text_content("main").replace("\xa0", " ")
    assert all(name in text for name in (ENTRY, PROBLEM, COLUMN, "温度"))
    assert page.locator("script").count() == 1
    assert all(each(page, "img", "e.src.startsWith('data:image/svg+xml')"))
    ids = each(page, "[id]", "e.id")
    assert len(ids) == len(set(ids))
    for link in each(page, "a", "e.getAttribute('href')"):
        assert link[1:] in ids or (finished.folder / "report" / link).stat().st_size > 30


@pytest.mark.parametrize("width", WIDTHS)
def test_an_interrupted_sweep_and_failures_show_on_the_first_screen(
    interrupted, failing, opened, width
):
    warning = opened(interrupted, width).locator(".warning").first
    assert re.search("Unfinished sweep.*go on with: symsweep run", warning.inner_text(), re.DOTALL)
    assert warning.bounding_box()["y"] < 500

    page = opened(failing, width)
    assert f"{failing.answer['failed_runs']} of " in page.locator(".warning").first.inner_text()
    page.click("text=See why")
    assert page.locator("#failures >> text=asked for").is_visible()


@needs_latex
@pytest.mark.parametrize("state", ["finished", "interrupted", "failing"])
def test_every_latex_file_fits_a_two_column_article(state, request, tmp_path):
    report = shutil.copytree(report_of(request.getfixturevalue(state).folder), tmp_path / "report")
    files = sorted(path.relative_to(tmp_path) for path in report.rglob("*.tex"))
    assert len(files) > 10
    body = "".join(rf"\input{{{file}}}\clearpage " for file in files)
    body += rf"Table~\ref{{tab:{state}:by-problem}}. \nocite{{*}}\bibliographystyle{{plain}}"
    assert complaints(tmp_path, body + r"\bibliography{report/references}") == []


@needs_latex
def test_two_reports_go_into_one_paper_each_with_its_own_figure(finished, failing, tmp_path):
    body = ""
    for name, results in (("first", finished), ("second", failing)):
        shutil.copytree(report_of(results.folder), tmp_path / name)
        body += rf"\input{{{name}/figures/train-error-against-evaluations}}"
    assert complaints(tmp_path, body) == []
    log = (tmp_path / "paper.log").read_text().replace("\n", "")
    assert all(f"<{name}/figures/train-error" in log for name in ("first", "second"))


def test_every_file_of_an_unfinished_sweep_says_so(interrupted, blank_figures, tmp_path):
    for path in report_of_a_copy(interrupted, tmp_path).rglob("*.tex"):
        assert "unfinished" in path.read_text().lower(), path


def test_the_main_table_marks_the_best_and_those_that_are_behind_it(finished, opened):
    runs = finished.sql("FROM runs WHERE phase = 'confirm' ORDER BY repetition").to_pandas()
    entries = finished.answer["algorithms"]
    ids = {name: entry[f"{entry['contender']}_id"] for name, entry in entries.items()}
    page = opened(finished)
    names = each(page, "#by-problem th", "e.textContent")[1:]
    assert names == list(finished.answer["ranking"]["mean_ranks"])
    state = "[e.textContent, Number(e.dataset.value), !!e.querySelector('b')]"
    daggers = 0
    for (problem, *_), *row in each(
        page, "#by-problem tbody tr", f"[...e.cells].map(e => {state})"
    ):
        own = runs[runs["problem"] == problem]
        scores = [own[own["config_id"] == ids[name]]["score"].to_numpy() for name in names]
        means = np.round(np.mean(scores, axis=1), 11)
        assert [value for _, value, _ in row] == pytest.approx(10**means)
        assert [bold for *_, bold in row] == list(means == means.min())
        for (text, *_), score in zip(row, scores, strict=True):
            differences = score - scores[means.argmin()]
            p = stats.ttest_1samp(differences, 0).pvalue if np.ptp(differences) > 1e-9 else 1
            # Holm's correction over ten pairs lies between none and Bonferroni's.
            is_table = problem in finished.manifest.data  # Its rows have luck of their own.
            if "†" in text:
                assert p < 0.05 or (is_table and np.ptp(differences) <= 1e-9 < differences.mean())
            elif not is_table:
                assert p > 0.005 or differences.mean() < np.log10(1.05)
            daggers += "†" in text
    table = pd.read_csv(finished.folder / "report" / "tables" / "by-problem.csv")
    assert table.filter(like="significantly worse").to_numpy().sum() == daggers
    latex = (finished.folder / "report" / "tables" / "by-problem.tex").read_text()
    assert latex.count(r"^\dagger") == daggers > 0
    assert latex.count(r"\bfseries") == page.locator("#by-problem b").count()


def test_csv_holds_numbers_and_no_spreadsheet_formula(finished, tmp_path, monkeypatch):
    monkeypatch.setattr("sweep.report.drawing.as_files", lambda _: {"svg": b""})
    tables = report_of_a_copy(finished, tmp_path) / "tables"
    assert pd.read_csv(tables / "by-problem.csv")["problem's name"][0] == f"'{PROBLEM}"
    for path in tables.glob("*.csv"):
        cells = [cell for row in csv.reader(path.open()) for cell in row]
        assert not [cell for cell in cells if re.search(r"^=|times (lower|higher)|\d to \d", cell)]
    pairs = json.loads((tables.parent / "summary.json").read_text())["comparisons"]
    table = pd.read_csv(tables / "comparisons.csv")
    for column, key in (("", "value"), (" low", "high"), (" high", "low")):
        gains = [10 ** -pair["difference"][key] for pair in pairs]
        assert list(table[f"gain (times){column}"]) == pytest.approx(gains)


def test_the_methods_name_functions_limits_baselines_and_what_was_spent(finished):
    text = methods(finished)
    for words in (
        "The function set of problem was {+}.",
        "The formulas of problem had at most 3 nodes in 12 levels.",
        "Its baseline was cut_points=1, fragments=100",
        f"In all, {finished.runs.num_rows:,} runs took",
        "on average 400 evaluations in",
        "semantic tabu search (Kronberger and Beham, 2012).",
    ):
        assert words in text


def test_figures_have_no_titles_and_their_lines_differ_in_grey(finished):
    charts = {chart.name: chart for chart in Contents(finished).figures()}
    for name in ("train-error-against-evaluations", "performance-profile"):
        figure = charts[name].draw()
        assert not figure.get_suptitle()
        assert len({line.get_marker() for line in figure.axes[0].lines}) == 5
    assert "test error, has no such curve" in charts["train-error-against-evaluations"].caption


def test_one_run_a_problem_promises_no_interval(failing):
    contents = Contents(failing)
    captions = [item.caption for item in (*contents.tables(), *contents.figures())]
    assert not [caption for caption in captions if "interval" in caption]
    assert "95%" not in methods(failing)
