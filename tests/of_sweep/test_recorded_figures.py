"""What methods record: in the rows, in SQL, as an objective and in the report."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import engine
import sweep
from sweep.analysis import stats
from sweep.analysis.recorded import courses
from sweep.methods.recorded import columns_of_an_adapter
from sweep.report import drawing
from sweep.report.contents import Contents
from sweep.report.series import featured

from harness import run_here, symsweep, write

ODD = "$a_b^$ <i>温"
METHODS = f'''
from dataclasses import dataclass
import engine
import sweep

@dataclass(frozen=True)
class Walk:
    step: int = 1

    def search(self, rng, evaluator):
        """A third of its runs end after 10 evaluations."""
        tree = evaluator.grammar.blank()
        for spent in range(1, 11 if rng.random() < 1 / 3 else 101):
            engine.grow(rng, evaluator.grammar, tree, 3)
            evaluator.evaluate(tree)
            evaluator.record("way", self.step * spent)
            evaluator.record("{ODD}", float("inf") if spent in (5, 100) else -1)

@dataclass(frozen=True)
class Cooling:
    def fit(self, x, y, budget, seed):
        heat = [(spent, 1 / spent) for spent in range(1, 201)]
        figures = dict(metrics=dict(restarts=3), series=dict(heat=heat))
        return sweep.Fitted(lambda rows: rows[:, 0], **figures)
'''
KEYS = {"budget": 101, "problems": ["nguyen-1", "nguyen-2"], "repetitions": 2, "confirm": 6}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    home = tmp_path_factory.mktemp("recorded")
    file = write(home, METHODS, "own.py")
    entries = {
        "walk": {"use": f"{file}:Walk", "step": [2, 3]},
        "cooling": {"use": f"{file}:Cooling"},
        "random": {},
    }
    return run_here(KEYS | {"algorithms": entries}, home / "out")


@pytest.fixture(scope="module")
def charts(recorded):
    return {chart.name: chart for chart in Contents(recorded).figures()}


def test_the_views_have_each_runs_last_values_and_its_thinned_points(recorded):
    query = "SELECT run_id, evaluations, step FROM runs WHERE algorithm = 'walk'"
    runs = recorded.sql(query).to_pylist()
    assert {run["evaluations"] for run in runs} == {10, 100}
    metrics = recorded.sql("FROM metrics").to_pandas().set_index(["run_id", "name"])["value"]
    series = recorded.sql("FROM series WHERE name = 'way' ORDER BY evaluations").to_pandas()
    for run in runs:
        assert metrics[run["run_id"], "way"] == run["step"] * run["evaluations"]
        points = series[series["run_id"] == run["run_id"]]
        expected = range(1, 11) if run["evaluations"] == 10 else [*range(1, 100, 2), 100]
        assert list(points["evaluations"]) == list(expected)
        assert list(points["value"]) == [run["step"] * spent for spent in expected]


def test_the_views_tell_winner_from_baseline(recorded):
    query = "SELECT DISTINCT role, budget, varied FROM series WHERE phase = 'confirm' AND value = 1"
    rows = recorded.sql(f"{query} AND algorithm = 'walk'").to_pylist()
    assert rows == [{"role": "baseline", "budget": 101, "varied": '{"step": 1}'}]


def test_what_is_not_finite_is_null_and_so_is_a_run_that_records_nothing(recorded):
    query = "SELECT DISTINCT evaluations FROM series WHERE value IS NULL ORDER BY ALL"
    assert recorded.sql(query)["evaluations"].to_pylist() == [5, 100]
    assert recorded.sql("SELECT DISTINCT name FROM metrics WHERE value IS NULL").num_rows == 1
    silent = "SELECT DISTINCT metrics, series FROM runs WHERE algorithm = 'random'"
    assert recorded.sql(silent).to_pylist() == [{"metrics": None, "series": None}]
    having = recorded.sql("FROM runs WHERE algorithm != 'random'").num_rows
    for read in pd.read_parquet, pl.read_parquet:
        assert read(recorded.folder / "runs")["series"].count() == having


def test_an_adapters_series_is_thinned_and_its_last_value_is_a_metric(recorded):
    run = recorded.sql("FROM runs WHERE algorithm = 'cooling' LIMIT 1").to_pylist()[0]
    assert run["metrics"] == [{"name": "restarts", "value": 3}, {"name": "heat", "value": 0.005}]
    points = run["series"][0]["points"]
    assert len(points) == engine.MOST_POINTS
    assert (points[0]["evaluations"], points[-1]["evaluations"]) == (1, 200)
    assert all(point["value"] == 1 / point["evaluations"] for point in points)


def test_an_adapter_may_give_a_series_in_any_natural_form():
    pairs = [(10, 0.5), (20, 0.25)]
    forms = pairs, dict(pairs), np.array(pairs), np.array(pairs, engine.POINT), iter(pairs)
    for form in forms:
        packed = columns_of_an_adapter(None, {"heat": form, "empty": []})["series"]
        assert packed == {"heat": np.array(pairs, engine.POINT).tobytes()}


@pytest.mark.parametrize(
    ("metrics", "series", "words"),
    [
        ({"heat": [1, 2]}, None, "For several values write series="),
        (None, {"heat": [0.9, 0.5]}, "must have pairs of evaluations and a number"),
        (None, {"heat": [(1, "warm")]}, "must have pairs of evaluations and a number"),
        (None, {"heat": [(0.9, 100)]}, "must begin with the evaluations spent so far"),
        (None, {"heat": [(2, 1), (1, 1)]}, "whole numbers that never fall"),
        (None, [(1, 1)], "series must be a dictionary by name"),
        (None, {3: [(1, 1)]}, "must be printable text"),
        ({"heat": 1}, {"heat": [(1, 1)]}, "is in both metrics and series"),
    ],
)
def test_an_adapters_mistake_is_named(metrics, series, words):
    with pytest.raises(sweep.InputError, match=words):
        columns_of_an_adapter(metrics, series)


def test_a_plug_ins_figure_can_be_the_objective(tmp_path):
    entry = {"use": f"{write(tmp_path, METHODS, 'own.py')}:Walk", "step": [1, 5]}
    document = KEYS | {"algorithms": {"walk": entry}}
    objective = {"metric": "way", "direction": "maximize"}
    results = run_here(document | {"objective": objective}, tmp_path / "out")
    assert results.answer["algorithms"]["walk"]["recommended_varied"] == {"step": 5}
    assert results.sql("FROM runs WHERE score != step * evaluations").num_rows == 0
    # The winner loses only where its run is a short one, and the baseline's a long one.
    runs = results.sql("FROM runs WHERE phase = 'confirm' AND problem = 'nguyen-1'").to_pandas()
    own, other = (runs[runs["role"] == role]["score"] for role in ("winner", "baseline"))
    [first, _] = Contents(results).effect_sizes.rows
    assert first == ["nguyen-1", pytest.approx(np.mean([a > b for a in own for b in other]))]
    with pytest.raises(sweep.SweepError, match=r"recorded way, .*only with diagnostics = true"):
        run_here(document | {"objective": "metrics.tree_size"}, tmp_path / "other")


def test_a_run_that_recorded_replays(recorded):
    [run] = recorded.sql("FROM runs WHERE algorithm = 'walk' LIMIT 1").to_pylist()
    assert "matches its row" in symsweep("replay", recorded.folder, run["run_id"]).stdout


def test_a_run_that_has_ended_keeps_its_last_value_in_the_curve(recorded, charts):
    baseline = next(each for each in featured(recorded) if each.name == "walk baseline")
    course = courses(recorded.database, baseline.parameters)["way"]
    query = "FROM runs WHERE config_id = $config_id AND phase = $phase"
    runs = recorded.sql(query, baseline.parameters).to_pandas()
    ends = [own.to_numpy() for _, own in runs.groupby("problem")["evaluations"]]
    assert (course.marks[0], course.marks[-1], course.runs) == (1, 100, 12)
    assert list(course.means[0]) == [1, 1, 1]
    assert course.means[-1] == pytest.approx(stats.stratified_mean(ends)[:3])
    assert course.ended[-1] == (runs["evaluations"] == 10).mean() > 0.1
    caption = charts["walk-recorded"].caption
    assert "keeps its last value" in caption
    assert "not finite are passed over" in caption
    lines = charts["walk-recorded"].draw().axes[0].lines
    assert max(line.get_xdata().max() for line in lines if line.get_alpha() is None) <= 10


def test_each_entry_that_recorded_has_a_panel_for_each_name(charts):
    assert [name for name in charts if "recorded" in name] == ["walk-recorded", "cooling-recorded"]
    restarts, heat = charts["cooling-recorded"].draw().axes
    assert (restarts.get_title(), list(restarts.lines[0].get_ydata())) == ("restarts", [3])
    assert heat.lines[0].get_ydata()[[0, -1]] == pytest.approx([1, 0.005])
    with drawing.styled():
        svg = drawing.as_files(charts["walk-recorded"].draw())["svg"].decode()
    assert re.search(r">\$a_b\^\$ &lt;i&gt;温<", svg)


def test_the_final_errors_include_a_method_that_counts_no_evaluations(charts):
    assert "cooling" in [text.get_text() for text in charts["final-errors"].draw().legends[0].texts]
