"""A report is written again unless nothing that it is made from has changed."""

import json
import shutil
from importlib import metadata
from pathlib import Path
from unittest.mock import patch

import matplotlib
import pytest

import sweep
from sweep.report import basis, files

from harness import BLANK_FIGURES, run_here

STUDY = {"budget": 30, "repetitions": 1, "confirm": 2, "algorithms": {"random": {}}}
TABLE = {"data": {"x": range(40), "y": [x * x for x in range(40)]}, "target": "y", "name": "t"}
STUDY["problems"] = ["koza-1", TABLE]


@pytest.fixture(autouse=True)
def blank_figures(monkeypatch):
    for name, stand_in in BLANK_FIGURES.items():
        monkeypatch.setattr(name, stand_in)


@pytest.fixture
def out(made_once, tmp_path):
    made = made_once("reported", lambda home: run_here(STUDY, home / "out"))
    out = shutil.copytree(made / "out", tmp_path / "out")
    assert is_written(out)
    return out


def is_written(out):
    with patch.object(files, "report_files", wraps=files.report_files) as making:
        sweep.load(out).report()
    return making.called


def is_written_once(out):
    return [is_written(out), is_written(out)] == [True, False]


def summary(out):
    return json.loads((out / "report" / "summary.json").read_text())


def test_a_report_stays_while_nothing_changes(out):
    assert not is_written(out)
    for source in out, STUDY:
        run_here(source, out)
        assert not is_written(out)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["index.html", "figures/fit-t.pdf", ".files"])
def test_a_deleted_file_comes_back(out, name):
    (out / "report" / name).unlink()
    assert is_written_once(out)
    assert (out / "report" / name).exists()


def test_a_file_comes_back_that_was_also_struck_from_the_listing(out):
    listing = out / "report" / ".files"
    lines = listing.read_text().split("\n")
    listing.write_text("\n".join(line for line in lines if not line.startswith("index.html")))
    (out / "report" / "index.html").unlink()
    assert is_written_once(out)


def test_an_edited_file_is_kept_and_written_anew(out):
    path = out / "report" / "summary.json"
    before = path.read_text()
    path.write_text(before.replace("random", "RANDOM"))
    assert is_written_once(out)
    assert path.read_text() == before
    assert "RANDOM" in (out / "edited" / "1" / "report" / "summary.json").read_text()


def test_the_report_follows_the_runs(out):
    runs = summary(out)["runs"]
    max((out / "runs").iterdir()).unlink()
    assert is_written_once(out)
    assert summary(out)["runs"] < runs
    run_here(out, out)
    assert is_written_once(out)
    assert summary(out)["runs"] == runs


def test_rows_that_are_still_pending_count(out):
    runs, last = summary(out)["runs"], max((out / "runs").iterdir())
    content = last.read_bytes()
    last.unlink()
    assert is_written(out)
    (out / "pending" / "000099-000000.parquet").write_bytes(content)
    assert is_written_once(out)
    assert summary(out)["runs"] == runs


@pytest.mark.slow
def test_results_that_were_loaded_earlier_leave_no_report_that_passes_for_current(out):
    manifest = out / "manifest.json"
    earlier = sweep.load(out)
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"finished_runs": None}))
    assert is_written_once(out)
    earlier.report()
    assert is_written_once(out)
    assert not summary(out)["finished"]


@pytest.mark.slow
def test_a_changed_sweep_and_a_merged_one_do_not_take_over_a_report(out, tmp_path):
    other = STUDY | {"algorithms": {"short": {"use": "random", "max_length": 5}}}
    run_here(other, tmp_path / "other")
    sweep.merge([out, tmp_path / "other"], tmp_path / "both", report=False, quiet=True)
    report = shutil.copytree(out / "report", tmp_path / "report")
    shutil.rmtree(out)
    (tmp_path / "both").rename(out)
    shutil.copytree(report, out / "report", dirs_exist_ok=True)
    assert is_written_once(out)
    assert "short" in (out / "report" / "summary.json").read_text()
    run_here(STUDY, out)
    assert is_written_once(out)
    assert "short" not in (out / "report" / "summary.json").read_text()


def test_the_page_follows_the_name_of_its_folder(out, monkeypatch):
    assert is_written_once(out.rename(out.with_name("renamed")))
    monkeypatch.chdir(out.parent)
    assert is_written_once(Path("renamed"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["report/templates/page.css", "analysis/stats.py"])
def test_other_code_writes_the_report_again(out, tmp_path, monkeypatch, name):
    skipped = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(basis._PACKAGE, tmp_path / "package", symlinks=True, ignore=skipped)
    monkeypatch.setattr(basis, "_PACKAGE", package)
    assert not is_written(out)
    (package / name).write_text("another release")
    assert is_written_once(out)
    # That report was made by the code in memory. A new process has the new code throughout.
    monkeypatch.setattr(basis, "_CODE_AT_IMPORT", basis._code())
    assert is_written_once(out)


@pytest.mark.parametrize("name", ["symsweep", "scipy", "matplotlib"])
def test_another_version_writes_the_report_again(out, monkeypatch, name):
    real = metadata.version
    monkeypatch.setattr(metadata, "version", lambda each: "99" if each == name else real(each))
    assert is_written_once(out)


def test_another_style_or_a_new_font_writes_the_report_again(out):
    with matplotlib.rc_context({"axes.facecolor": "0.9"}):
        assert is_written_once(out)
        with patch("sweep.report.fonts.installed", lambda: ["new.ttf"]):
            assert is_written_once(out)
