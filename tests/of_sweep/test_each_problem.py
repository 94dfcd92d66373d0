"""Each problem's curves, final errors and effect sizes, and the export for IOHanalyzer."""

import json

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import sweep
from sweep.analysis import stats
from sweep.report.contents import Contents
from sweep.report.ioh_export import _best_so_far

from harness import run_here, symsweep, tricky, write


@pytest.fixture(scope="module")
def results(small):
    return sweep.load(small)


@pytest.fixture(scope="module")
def contents(results):
    return Contents(results)


@pytest.fixture(scope="module")
def exported(small, tmp_path_factory):
    out = tmp_path_factory.mktemp("exported") / "ioh"
    assert "tabu winner, tabu baseline" in symsweep("export", small, "--ioh", out).stdout
    return out


def runs_of(results, role, problem="keijzer-13"):
    query = "FROM runs WHERE algorithm = 'tabu' AND role = ? AND problem = ? ORDER BY repetition"
    return results.sql(query, [role, problem]).to_pylist()


def errors_of(results, role):
    return np.array([run["train_nmse"] for run in runs_of(results, role)]).clip(1e-10, 1)


def figure_of(contents, name):
    return next(chart for chart in contents.figures() if chart.name == name).draw()


def blocks_in(index_file):
    """Each run's lines, as evaluations and values."""
    [scenario] = json.loads(index_file.read_text())["scenarios"]
    _, *blocks = (index_file.parent / scenario["path"]).read_text().split("evaluations raw_y\n")
    return [np.array(block.split(), float).reshape(-1, 2) for block in blocks]


def test_a_problems_curve_ends_at_its_runs_mean_error_and_interval(results, contents):
    panels = figure_of(contents, "convergence-against-evaluations").axes
    assert [axes.get_title() for axes in panels] == ["nguyen-1", "keijzer-13"]
    mean, low, high = stats.stratified_mean([np.log10(errors_of(results, "winner"))])[:3]
    assert panels[1].lines[0].get_xydata()[-1] == pytest.approx([600, 10**mean])
    band = panels[1].collections[0].get_paths()[0].vertices
    at_the_end = band[band[:, 0] == 600, 1]
    assert [at_the_end.min(), at_the_end.max()] == pytest.approx([10**low, min(10**high, 1)])


def test_the_problems_curves_name_their_error(contents):
    figure = figure_of(contents, "convergence-against-evaluations")
    assert figure.axes[0].get_ylabel() == "training error\n(NMSE)"


def test_the_final_errors_show_the_median_and_both_extremes(results, contents):
    [axes] = figure_of(contents, "final-errors").axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["nguyen-1", "keijzer-13"]
    errors = errors_of(results, "winner")
    assert axes.lines[0].get_xdata()[1] == pytest.approx(10 ** np.median(np.log10(errors)))
    reach = axes.collections[0].get_segments()[1][:, 0]
    assert reach == pytest.approx([errors.min(), errors.max()])


def test_the_effect_size_is_mann_and_whitneys_share_of_pairs(results, contents):
    assert stats.a12([1, 2, 2], [2, 3]) == pytest.approx(5 / 6)
    table = contents.effect_sizes
    winner, baseline = (errors_of(results, role) for role in ("winner", "baseline"))
    share = mannwhitneyu(baseline, winner).statistic / (len(winner) * len(baseline))
    [row] = (row for row in table.rows if row[0] == "keijzer-13")
    assert row[table.headings.index("tabu: winner against baseline")] == pytest.approx(share)
    assert table.headings[-1] in ("tabu against abcp", "abcp against tabu")


def test_the_export_has_each_runs_lowest_errors(results, exported):
    file = exported / "1-tabu-winner" / "IOHprofiler_f2_keijzer-13.json"
    index = json.loads(file.read_text())
    assert (index["algorithm"]["name"], index["function_name"]) == ("tabu winner", "keijzer-13")
    [scenario] = index["scenarios"]
    assert scenario["dimension"] == 2
    runs = runs_of(results, "winner")
    for run, about, lines in zip(runs, scenario["runs"], blocks_in(file), strict=True):
        lowest = min(step["train_nmse"] for step in run["trace"])
        assert (lines[0, 0], *lines[-1]) == (1, 600, lowest)
        assert (about["evals"], about["best"]["y"]) == (600, lowest)
        assert (np.diff(lines[:, 0]) > 0).all()
        assert (np.diff(lines[:, 1]) <= 0).all()
    assert "exists already" in symsweep("export", results.folder, "--ioh", exported, code=2).stderr


def test_an_error_that_rises_or_is_missing_is_not_exported():
    steps = [[3, 7.0], [4, None], [5, 0.5], [8, 0.6], [9, 0.4], [9, 0.25]]
    assert _best_so_far(steps) == {1: 1, 5: 0.5, 9: 0.25}


def test_a_failed_run_is_exported_as_one_that_found_nothing(tmp_path):
    file = write(tmp_path, tricky('trick = "raise"\nshare = 0.5', "repetitions = 8\nconfirm = 0"))
    results = run_here(file, tmp_path / "out")
    assert results.export_ioh(tmp_path / "ioh") == ["own"]
    blocks = blocks_in(tmp_path / "ioh" / "1-own" / "IOHprofiler_f1_nguyen-1.json")
    assert len(blocks) == 8
    failed = [lines for lines in blocks if lines.tolist() == [[1, 1], [5, 1]]]
    assert len(failed) == results.answer["failed_runs"] > 0


def test_iohinspector_reads_the_export(results, exported):
    manager = pytest.importorskip("iohinspector").DataManager()
    manager.add_folder(str(exported))
    assert manager.n_runs == results.sql("FROM runs WHERE phase = 'confirm'").num_rows
    chosen = manager.select(function_ids=[2], algorithms=["tabu winner"])
    lines = chosen.load(monotonic=False).to_pandas().groupby("run_id")
    assert list(lines["evaluations"].max()) == [600] * 6
    assert list(lines["raw_y"].min()) == pytest.approx(errors_of(results, "winner"))
