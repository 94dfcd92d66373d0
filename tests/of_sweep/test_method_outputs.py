"""A file that a method writes beside itself costs it no run."""

import shutil

import pytest

import sweep
from sweep.spec import read_sweep

from harness import run_here

ADAPTER = """
import logging, os
from dataclasses import dataclass
from pathlib import Path
import numpy as np
import sweep

SCRATCH = Path(__file__).parent / "train.csv"
{top}

@dataclass(frozen=True)
class Plug:
    def fit(self, x, y, budget, seed):
        {within}
        return sweep.Fitted(lambda rows: rows[:, 0])
"""
BY_NUMPY = "np.savetxt(SCRATCH, x); np.loadtxt(SCRATCH)"
# What the adapter does on import, and in a run.
WAYS = {
    "by NumPy": ("", BY_NUMPY),
    "by a child": ("", "os.system(f'echo {seed} > {SCRATCH}'); SCRATCH.read_text()"),
    "on import": ("SCRATCH.write_text(str(os.urandom(8)))", "SCRATCH.read_text()"),
    "elsewhere": ("", "np.savetxt(SCRATCH.parent / '../scratch.csv', x)"),
    "for each run": ("", "np.savetxt(SCRATCH.parent / f'run-{seed}.csv', x)"),
}


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.setattr("sweep.methods.outputs.user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "cache"


def study(home, top="", within=BY_NUMPY):
    (home / "plug.py").write_text(ADAPTER.format(top=top, within=within))
    head = 'budget = 5\nproblems = ["nguyen-1"]\nrepetitions = 3\nconfirm = 0\n'
    (home / "study.toml").write_text(head + '[algorithms.a]\nuse = "plug.py:Plug"\n')
    return home / "study.toml"


def assert_goes_on(file, out, runs_made):
    made = runs_made.count
    assert run_here(file, out).runs["status"].to_pylist() == ["ok"] * 3
    assert runs_made.count == made
    assert not (out / "earlier").exists()


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_a_method_that_writes_beside_itself_keeps_its_runs(tmp_path, notes, runs_made, way):
    (tmp_path / "home").mkdir()
    file = study(tmp_path / "home", *WAYS[way])
    run_here(file, tmp_path / "first")
    assert_goes_on(file, tmp_path / "first", runs_made)

    shutil.rmtree(notes)  # As under a release that made none.
    assert_goes_on(file, tmp_path / "first", runs_made)

    shutil.rmtree(notes)  # Now the files are there before the sweep, and nothing tells what for.
    run_here(file, tmp_path / "second")
    for folder in ("second", "first"):
        assert_goes_on(file, tmp_path / folder, runs_made)
        assert_goes_on(tmp_path / folder, tmp_path / folder, runs_made)


def test_a_former_output_is_part_of_the_method_once_the_user_edits_it(tmp_path):
    run_here(study(tmp_path), tmp_path / "out")
    file = study(tmp_path, within="SCRATCH.read_text()")
    (tmp_path / "train.csv").write_text("1")
    assert list(read_sweep(file).entries["a"].source.files) == ["plug.py", "train.csv"]


def test_a_missing_file_is_part_of_the_method_once_the_user_supplies_it(tmp_path):
    file = study(tmp_path, within="SCRATCH.read_text()")
    with pytest.raises(sweep.SweepError, match="FileNotFoundError"):
        run_here(file, tmp_path / "out")
    (tmp_path / "train.csv").write_text("1")
    run_here(file, tmp_path / "out")
    assert (tmp_path / "out" / "inputs" / "train.csv").read_text() == "1"
