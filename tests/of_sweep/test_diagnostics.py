"""The key `diagnostics`, which adds figures and changes nothing else."""

import shutil

import pytest

import sweep
from sweep.report.contents import Contents
from sweep.workers.worker import Worker

from harness import run_here, symsweep

OFF = {"budget": 400, "problems": ["nguyen-1", "keijzer-1"], "objective": "train_error"}
OFF |= {"repetitions": 2, "confirm": 3}
OFF["algorithms"] = {"tabu": {"cut_points": [1, 5], "fragments": 5, "pool_size": 30}}
ON = OFF | {"diagnostics": True}
RECORDED = ["metrics", "series", "diagnostics"]


@pytest.fixture(scope="module")
def without(tmp_path_factory):
    return run_here(OFF, tmp_path_factory.mktemp("without") / "out")


@pytest.fixture(scope="module")
def from_the_start(tmp_path_factory):
    return run_here(ON, tmp_path_factory.mktemp("with") / "out")


@pytest.fixture
def folder(without, tmp_path):
    return shutil.copytree(without.folder, tmp_path / "out")


def rows(results, *left_out):
    return results.runs.drop_columns(list(left_out)).sort_by("run_id").to_pylist()


def confirmed_series(results):
    return results.sql("FROM series WHERE phase = 'confirm' ORDER BY ALL").to_pylist()


def test_they_change_no_row(without, from_the_start):
    left_out = *RECORDED, "cpu_seconds"
    assert rows(from_the_start, *left_out) == rows(without, *left_out)
    assert from_the_start.sql("FROM runs WHERE series IS NULL").num_rows == 0
    assert without.sql("FROM metrics").num_rows == 0


def test_turning_them_on_adds_the_figures_of_the_confirmation_and_nothing_else(
    without, from_the_start, folder, runs_made
):
    results = run_here(ON, folder)
    assert runs_made.count == without.sql("FROM runs WHERE phase = 'confirm'").num_rows
    assert confirmed_series(results) == confirmed_series(from_the_start) != []
    assert rows(results, *RECORDED) == rows(without, *RECORDED)
    assert results.answer == without.answer
    assert [chart.name for chart in Contents(results).recorded] == ["tabu-recorded"]

    made, stored = runs_made.count, rows(results)
    for document in ON, OFF, ON:
        assert rows(run_here(document, folder)) == stored
    assert runs_made.count == made
    assert [path.name for path in (folder / "earlier").iterdir()] == ["1"]


def test_a_stop_keeps_the_figures_that_were_added(from_the_start, folder, runs_made, monkeypatch):
    counting = Worker.perform

    def stopping(worker, job):
        if runs_made.count == 2:
            raise KeyboardInterrupt
        return counting(worker, job)

    with monkeypatch.context() as patched:
        patched.setattr(Worker, "perform", stopping)
        with pytest.raises(KeyboardInterrupt):
            run_here(ON, folder)
    assert sweep.load(folder).sql("FROM runs WHERE diagnostics").num_rows == 2
    results = run_here(ON, folder)
    assert confirmed_series(results) == confirmed_series(from_the_start)
    assert runs_made.count == results.sql("FROM runs WHERE diagnostics").num_rows


def test_timed_and_unconfirmed_runs_get_them_too_and_stay_as_they_were(tmp_path):
    timed = {"budget": 10**9, "seconds": 0.003, "confirm": 0}
    before = rows(run_here(OFF | timed, tmp_path / "out"), *RECORDED)
    results = run_here(ON | timed, tmp_path / "out")
    assert rows(results, *RECORDED) == before
    assert results.runs["diagnostics"].to_pylist() == [True] * 8
    assert "Unconfirmed" in Contents(results).recorded[0].caption


def test_one_of_them_can_be_the_objective_also_of_a_folder_that_lacks_them(folder):
    objective = {"objective": "metrics.tree_size"}
    with pytest.raises(sweep.InputError, match=r"tabu records none .* diagnostics = true"):
        run_here(OFF | objective, folder)
    results = run_here(ON | objective, folder)
    query = "SELECT run_id, score, value FROM runs JOIN metrics USING (run_id) WHERE name = ?"
    scored = results.sql(query, ["tree_size"]).to_pylist()
    assert len(scored) == results.runs.num_rows
    assert all(run["score"] == run["value"] >= 1 for run in scored)
    assert "matches its row" in symsweep("replay", folder, scored[0]["run_id"]).stdout


def test_a_folder_with_them_merges_with_one_without(from_the_start, tmp_path):
    other = run_here(OFF | {"algorithms": {"random": {}}}, tmp_path / "other").folder
    merged = sweep.merge([other, from_the_start.folder], tmp_path / "all", report=False, quiet=True)
    assert confirmed_series(merged) == confirmed_series(from_the_start)
    assert run_here(merged.folder, merged.folder).is_finished
