"""Folders that released versions wrote open whole."""

import json
import shutil

import pytest

import sweep

from harness import ROOT

RELEASED = ROOT / "tests" / "released" / "format-1"
each_folder = pytest.mark.parametrize("name", ["finished", "interrupted"])


def opened(name, tmp_path):
    return sweep.load(shutil.copytree(RELEASED / name, tmp_path / name))


@each_folder
def test_a_released_folder_keeps_its_runs_and_its_verdicts(name, tmp_path):
    results, then = opened(name, tmp_path), json.loads((RELEASED / f"{name}.json").read_text())
    assert results.runs.num_rows == then["runs"]
    assert results.answer["finished"] == then["finished"]
    for entry, was in then["algorithms"].items():
        now = results.answer["algorithms"][entry]
        for key in ("verdict", "winner", "baseline", "effect"):
            assert now[key] == was[key]
        assert len(results.studies[entry].trials) == was["trials"]
    assert "Methods" in results.report().read_text()
