import csv
import io
import json
import os
import re
import shutil
import subprocess
import urllib.error
import urllib.request
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import sweep
from sweep.report.curves import curves
from sweep.report.series import featured

from harness import Launched, run_here, symsweep

ENTRY = '=1+1 <script>alert("e")</script> 5%_[bold]$a^$ ```'
PROBLEM = "=HYPERLINK('p') <img src=x onerror=alert(1)> ../\\input{x}"
COLUMN = '_<script>"c"</script> & $\\bad{$ 100%'
needs_browser = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    x = np.linspace(1, 2, 40)
    data = {"data": {COLUMN: x, "$y_": x**3}, "target": "$y_", "name": PROBLEM}
    entry = {"use": "tabu", "cut_points": [1, 9], "fragments": [5, 50], "mode": ["random"]}
    document = {"budget": 300, "repetitions": 2, "confirm": 4, "problems": [data, "nguyen-1"]}
    document["algorithms"] = {ENTRY: entry, "_plain": {"use": "random"}}
    return run_here(document, tmp_path_factory.mktemp("awkward") / "out", report=True).folder


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def browse(address, profile):
    command = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]
    command += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    command += ["--no-sandbox"] * (os.geteuid() == 0)
    command += [f"--user-data-dir={profile}", "--virtual-time-budget=8000", "--dump-dom", address]
    return Page(subprocess.run(command, capture_output=True, text=True, timeout=200).stdout)


@needs_browser
def test_the_report_opens_in_a_browser_with_names_as_text(awkward, tmp_path):
    page = browse((awkward / "report" / "index.html").as_uri(), tmp_path)
    summary = json.loads((awkward / "report" / "summary.json").read_text())
    for text in (*summary["headline"], PROBLEM, COLUMN, "Audit", "symsweep run", "[algorithms."):
        assert text in page.text
    tags = [tag for tag, _ in page.tags]
    assert "script" not in tags
    assert tags.count("math") == 2
    images = [attributes["src"] for tag, attributes in page.tags if tag == "img"]
    assert len(images) == 11
    assert all(source.startswith("data:image/svg+xml") for source in images)
    links = [attributes["href"] for tag, attributes in page.tags if tag == "a"]
    assert all((awkward / "report" / link).stat().st_size > 100 for link in links)
    assert {link.rpartition(".")[2] for link in links} == {"csv", "tex", "svg", "pdf"}


def test_names_stay_text_in_spreadsheets_latex_and_the_terminal(awkward):
    tables = awkward / "report" / "tables"
    assert pd.read_csv(tables / "problems.csv")["problem"][0] == f"'{PROBLEM}"
    for path in tables.glob("*.csv"):
        assert not [cell for row in csv.reader(path.open()) for cell in row if cell.startswith("=")]
    for path in tables.glob("*.tex"):
        body = path.read_text().partition("\n")[2]
        assert not re.search(r"(?<!\\)[%$_]|\\input|\\bad|<script", body)
    assert r"5\%\_{[}bold{]}\$a\textasciicircum{}\$" in (tables / "answer.tex").read_text()
    assert ENTRY in symsweep("report", awkward).stdout


def test_query_has_three_formats(awkward):
    sql = "SELECT algorithm, sum(evaluations) n, 'nan'::DOUBLE f FROM runs GROUP BY 1 ORDER BY 1"
    as_json = json.loads(symsweep("query", awkward, sql, "--format", "json").stdout)
    assert as_json[1] == {"algorithm": "_plain", "n": 12 * 300, "f": None}
    as_csv = list(
        csv.reader(io.StringIO(symsweep("query", awkward, sql, "--format", "csv").stdout))
    )
    assert as_csv[1][:2] == [f"'{ENTRY}", str(as_json[0]["n"])]
    assert ENTRY in symsweep("query", awkward, sql).stdout
    assert "runs, traces, trials and summary" in symsweep("query", awkward, "FROM x", code=2).stderr


def status(address, **request):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(address, **request)) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


@needs_browser
def test_the_dashboard_shows_the_confirmed_answer_and_refuses_changes(awkward, tmp_path):
    folder = shutil.copytree(awkward, tmp_path / "out")
    with Launched(tmp_path, "dashboard", folder, "--port", 0) as server:
        server.until(lambda: "Ctrl-C" in server.output)
        address = re.search(r"http://\S+", server.output)[0]
        assert {c.laddr.ip for c in server.process.net_connections()} == {"127.0.0.1"}
        assert ENTRY in browse(f"{address}dashboard", tmp_path / "profile").text
        note = browse(f"{address}dashboard/studies/0/note", tmp_path / "profile")
        assert "Confirmed answer" in note.text
        assert '<script>alert("e")</script>' in note.text

        journal = (folder / "optuna.log").read_bytes()
        assert status(f"{address}api/studies/0", method="DELETE") == 403
        assert status(f"{address}api/studies/0/rename", data=b'{"study_name": "x"}') == 403
        assert status(f"{address}api/studies", headers={"Host": "example.org"}) == 403
        assert (folder / "optuna.log").read_bytes() == journal

        run_here(folder, folder)  # The journal is written anew under the dashboard.
        assert status(f"{address}api/studies/0") == 200


def test_curves_equal_what_each_run_had_reached(small):
    results = sweep.load(small)
    series, marks = featured(results)[0], [1, 40, 600]
    runs = results.sql("FROM runs WHERE role = 'winner' AND algorithm = 'tabu'").to_pylist()
    for mark, (value, low, high) in zip(
        marks, curves(results, series, marks)["train_error"], strict=True
    ):
        steps = [
            [s["train_nmse"] for s in run["trace"] if s["evaluations"] <= mark] for run in runs
        ]
        reached = np.log10(np.clip([[1, *errors][-1] for errors in steps], 1e-10, 1))
        assert low < value == pytest.approx(reached.mean())
        assert value < high


def test_an_unfinished_sweep_reports_and_marks_its_figures(copied):
    for kept in (2, 1):
        for part in sorted((copied / "runs").iterdir())[kept:]:
            part.unlink()
        results = sweep.load(copied)
        page = results.report().read_text()
        assert "Unfinished sweep" in page
        assert "then had" not in page  # The methods claim no confirmation.
        titles = [figure.get_suptitle() for figure in results.figures.values()]
        assert all("Unfinished sweep" in title for title in titles)
        assert len(list(copied.glob("report/figures/*.pdf"))) == len(titles)
        assert bool(titles) == (kept == 2)


def test_replay_notices_a_row_that_differs(small, capsys):
    from sweep.cli.replay import print_replay
    from sweep.cli.terminal import new_console

    results = sweep.load(small)
    row = results.runs.slice(0, 1).to_pylist()[0]
    assert print_replay(new_console(), results, row["run_id"])
    results.manifest.sweep["budget"] = 5
    assert not print_replay(new_console(), results, row["run_id"])
    assert "evaluations: was 600, is now 5" in capsys.readouterr().out
