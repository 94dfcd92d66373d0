"""A file whose path no scan of a plug-in can find still decides its runs."""

import shutil

import pytest

from harness import run_here, write

ADAPTER = """
import functools, os, subprocess
from dataclasses import dataclass
from pathlib import Path
import sweep

HERE = Path(os.environ["TABLES"])
{top}

@dataclass(frozen=True)
class Plug:
    def fit(self, x, y, budget, seed):
        return sweep.Fitted(lambda rows: rows[:, 0], iterations=int({reading}))
"""
FOUND = "next(HERE.iterdir())"
WAYS = {
    "in each run": ("", f"{FOUND}.read_text()"),
    "on import": (f"DEGREE = {FOUND}.read_text()", "DEGREE"),
    "once": (f"degree = functools.cache(lambda: {FOUND}.read_text())", "degree()"),
    "as a script": (
        "import runpy",
        f"runpy.run_path(str({FOUND})) and os.popen('cat $TABLES/*').read()",
    ),
    "by a child": ("", f"subprocess.check_output(['cat', {FOUND}])"),
}
STUDY = """
budget = 5
problems = ["nguyen-1"]
repetitions = 3
confirm = 0
[algorithms.random]
[algorithms.own]
use = "plug.py:Plug"
"""


def study(tmp_path, monkeypatch, top, reading):
    monkeypatch.setenv("TABLES", str(tmp_path / "tables"))
    write(tmp_path / "home", ADAPTER.format(top=top, reading=reading), "plug.py")
    return write(tmp_path / "home", STUDY)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_an_edit_remakes_the_runs_and_undoing_it_brings_them_back(
    tmp_path, monkeypatch, runs_made, capsys, way
):
    file = study(tmp_path, monkeypatch, *WAYS[way])

    def runs_made_for(degree):
        runs_made.jobs.clear()
        write(tmp_path / "tables", str(degree), "degree.py")
        results = run_here(file, tmp_path / "out", quiet=False)
        found = results.sql("SELECT iterations FROM runs WHERE algorithm = 'own'")
        assert found["iterations"].to_pylist() == [degree] * 3
        return sum(bool(job.run_id) for job in runs_made.jobs)

    assert [runs_made_for(degree) for degree in (1, 1, 6, 1)] == [6, 0, 3, 0]
    assert "degree.py has changed" in capsys.readouterr().err


def test_a_file_that_a_child_writes_for_the_method_costs_no_run(tmp_path, monkeypatch, runs_made):
    reading = f"os.system(f'echo {{seed}} > {{{FOUND}}}') or {FOUND}.read_text()"
    file = study(tmp_path, monkeypatch, "", reading)
    write(tmp_path / "tables", "0", "scratch")
    assert run_here(file, tmp_path / "out").runs["files_read"].null_count == 6
    made = runs_made.count
    run_here(file, tmp_path / "out")
    assert runs_made.count == made


def test_a_file_that_the_method_keeps_open_to_write_costs_no_run(tmp_path, monkeypatch, runs_made):
    file = study(
        tmp_path, monkeypatch, f"OUT = open({FOUND}, 'a', buffering=1)", "OUT.write('x\\n')"
    )
    write(tmp_path / "tables", "", "progress")
    assert run_here(file, tmp_path / "out").runs["files_read"].null_count == 6


def _replace(tables):
    (tables / "degree").unlink()
    write(tables, "6", "other")


def _point_elsewhere(tables):
    (tables / "degree").unlink()
    (tables / "degree").symlink_to(write(tables.parent, "6", "second"))


def _fill(tables):
    (tables / "degree").write_text("6")


@pytest.mark.parametrize("change", [_replace, _point_elsewhere, _fill])
def test_a_file_that_is_replaced_or_was_empty_remakes_the_runs(tmp_path, monkeypatch, change):
    file = study(tmp_path, monkeypatch, "", f"{FOUND}.read_text() or 1")
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables" / "degree").symlink_to(write(tmp_path, "", "first"))
    for degree in 1, 6:
        found = run_here(file, tmp_path / "out").sql("FROM runs WHERE algorithm = 'own'")
        assert found["iterations"].to_pylist() == [degree] * 3
        if degree == 1:
            change(tmp_path / "tables")


def test_a_copied_project_goes_by_its_own_files(tmp_path, monkeypatch, runs_made):
    listing = "HERE = Path(__file__).parent / 'tables'"
    original = study(tmp_path, monkeypatch, listing, f"{FOUND}.read_text()").parent
    write(original / "tables", "1", "degree")
    run_here(original / "study.toml", original / "out")
    copy = shutil.copytree(original, tmp_path / "copy")

    def degrees_and_runs_made(source):
        runs_made.jobs.clear()
        found = run_here(source, copy / "out").sql("FROM runs WHERE algorithm = 'own'")
        return set(found["iterations"].to_pylist()), sum(bool(j.run_id) for j in runs_made.jobs)

    assert degrees_and_runs_made(copy / "study.toml") == ({1}, 0)
    write(copy / "tables", "6", "degree")
    assert degrees_and_runs_made(copy / "study.toml") == ({6}, 3)
    assert degrees_and_runs_made(copy / "out") == ({6}, 0)


def test_the_metadata_of_an_editable_install_is_no_input(tmp_path, monkeypatch):
    file = study(tmp_path, monkeypatch, "", f"next({FOUND}.iterdir()).read_text()")
    (tmp_path / "tables").mkdir()
    write(tmp_path / "tables" / "mine.egg-info", "1", "entry_points.txt")
    assert run_here(file, tmp_path / "out").runs["files_read"].null_count == 6
