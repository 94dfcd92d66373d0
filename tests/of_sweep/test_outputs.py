import csv
import io
import json
import re

import numpy as np
import pytest

import sweep
from sweep.analysis import stats
from sweep.report.curves import curves
from sweep.report.series import featured

from harness import run_here, symsweep

pytestmark = pytest.mark.usefixtures("no_pdfs")

ENTRY = '=1+1 <script>alert("e")</script> 5%_[bold]$a^$ ```'
PROBLEM = "=HYPERLINK('p') <img src=x onerror=alert(1)> ../\\input{x}"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    x = np.linspace(1, 2, 40)
    data = {"data": {"x": x, "y": x**3}, "target": "y", "name": PROBLEM}
    document = {"budget": 300, "repetitions": 2, "confirm": 4, "problems": [data, "nguyen-1"]}
    document["algorithms"] = {ENTRY: {"use": "tabu"}, "_plain": {"use": "random"}}
    return run_here(document, tmp_path_factory.mktemp("awkward") / "out").folder


def test_names_stay_text_in_the_terminal(awkward):
    printed = symsweep("report", awkward, "--details").stdout
    assert ENTRY in printed
    assert PROBLEM in printed
    assert re.search(r"_plain .* not tuned", printed)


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
        strata = [
            reached[[run["problem"] == name for run in runs]] for name in results.answer["problems"]
        ]
        assert (value, low, high) == pytest.approx(stats.stratified_mean(strata)[:3], abs=1e-6)
    hits = [
        np.mean([(run["evaluations_to_success"] or np.inf) <= mark for run in runs])
        for mark in marks
    ]
    assert list(curves(results, series, marks)["success"][:, 0]) == pytest.approx(hits)


@pytest.mark.slow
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
    results.manifest.sweep["algorithms"][row["algorithm"]]["budget"] = [5]
    assert not print_replay(new_console(), results, row["run_id"])
    assert "evaluations: was 600, is now 5" in capsys.readouterr().out
