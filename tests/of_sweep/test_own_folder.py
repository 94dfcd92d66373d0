"""A command touches only its own folder, and loses nothing of the user's there."""

import os
import shutil
from contextlib import suppress

import pytest

import sweep
from sweep import cli
from sweep.store.disk import write_atomically

from harness import run_here, write

PLUG_IN = """
import dataclasses, engine, helper

@dataclasses.dataclass(frozen=True)
class Plug(engine.RandomSearch):
    pass
"""
TABLE = "x,y\n" + "".join(f"{x},{x * x}\n" for x in range(40))
STUDY = """
budget = 20
problems = [{ file = "**/*.csv", target = "y" }]
repetitions = 1
confirm = 0
[algorithms.a]
use = "plug.py:Plug"
"""


@pytest.fixture(autouse=True)
def quick_report(monkeypatch):
    """With no figures, and a page of one word. Which files it writes is all that matters here."""
    monkeypatch.setattr("sweep.report.contents.Contents.figures", lambda _: [])
    monkeypatch.setattr("sweep.report.files.page", lambda *_: "page")


@pytest.fixture
def home(tmp_path):
    home = tmp_path / "home"
    for name, text in {"plug.py": PLUG_IN, "helper.py": "", "table.csv": TABLE}.items():
        write(home, text, name)
    run_here(write(home, STUDY), home / "out")
    return home


def go_on(home, **options):
    return run_here(home / "study.toml", home / "out", **options)


def change(home):
    write(home, STUDY.replace("20", "21"))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_pattern_takes_in_no_results_folder(home, runs_made):
    run_here(home / "study.toml", home / "results" / "other", report=True)
    runs_made.count = 0
    assert go_on(home).runs["problem"].to_pylist() == ["table"]
    assert runs_made.count == 0


def link(path, target):
    if path.exists():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


@pytest.fixture
def outside(tmp_path):
    for name in ("thesis.tex", "000001-000000.parquet", ".draft.tmp"):
        write(tmp_path / "outside", "precious", name)
    return tmp_path / "outside"


def test_links_to_files_are_replaced_and_never_written_through(home, outside):
    names = ["report/methods.tex", "report/.files", "optuna.log", "sweep.toml", "inputs/plug.py"]
    names += ["inputs/.as-run/plug.py", ".manifest.json.tmp", "inputs/.plug.py.tmp"]
    for name in names:
        link(home / "out" / name, outside / "thesis.tex")
    (home / "out" / "report" / "index.html").hardlink_to(outside / "thesis.tex")
    before = contents(outside)
    go_on(home, report=True)
    assert contents(outside) == before
    assert not any((home / "out" / name).is_symlink() for name in names)


def test_a_link_to_a_folder_is_refused_wherever_run_would_write(home, outside):
    names = ["runs", "pending", "inputs", "inputs/.as-run", "inputs/kit", "earlier", "edited"]
    names += ["earlier/.1.tmp", "earlier/.1.tmp/inputs", ".next", ".next/runs", ".lock", ".lease"]
    names += ["report", "report/tables", "edited/1"]
    change(home)
    before = contents(outside)
    for number, name in enumerate(names):
        out = shutil.copytree(home / "out", home.parent / f"foreign-{number}")
        link(out / name, outside)
        with pytest.raises(sweep.InputError, match=f"{name} is a link"):
            run_here(home / "study.toml", out)
    assert contents(outside) == before


@pytest.mark.parametrize("name", ["report", "report/figures", "report/elsewhere", "edited"])
def test_a_report_neither_writes_nor_deletes_through_a_link(home, outside, name):
    listed = ["elsewhere/thesis.tex", "figures/thesis.tex", "../../../outside/thesis.tex"]
    write(home / "out" / "report", "\n".join([*listed, "methods.tex 0"]), ".files")
    write(home / "out" / "report", "edited", "methods.tex")
    link(home / "out" / name, outside)
    before = contents(outside)
    with suppress(sweep.InputError):
        sweep.load(home / "out").report()
    assert contents(outside) == before


def test_a_change_over_that_points_outside_is_refused(home, outside):
    shutil.copytree(home / "out", home / "next").rename(home / "out" / ".next")
    write(home / "out" / ".next", str(outside / "new"), ".former")
    with pytest.raises(sweep.InputError, match="is damaged"):
        go_on(home)
    assert not (outside / "new").exists()


def test_init_and_fit_do_not_write_through_a_link(tmp_path, outside, monkeypatch):
    monkeypatch.chdir(tmp_path)
    link(tmp_path / "quickstart.toml", outside / "new")
    link(tmp_path / ".fit.json.tmp", outside / "thesis.tex")
    before = contents(outside)
    cli.app(["init"], standalone_mode=False)
    write_atomically(tmp_path / "fit.json", b"{}")
    assert contents(outside) == before


@pytest.mark.parametrize("use", ["plug.py", "plug"])
def test_check_runs_no_code_of_a_results_folder(home, use):
    write(home, STUDY.replace("plug.py", use))
    go_on(home)
    write(home / "out" / "inputs", f"open({str(home / 'ran')!r}, 'w')", "plug.py")
    for given in (home / "out", home / "out" / "sweep.toml"):
        with pytest.raises(sweep.InputError, match="Only `run` and `replay` do that"):
            cli.app(["check", str(given)])
    assert not (home / "ran").exists()


EDITS = {
    "inputs/plug.py": "# mine\n",
    "inputs/helper.py": "# mine\n",
    "inputs/table.csv": "40,1\n",
    "sweep.toml": "# mine\n",
}


@pytest.mark.parametrize("has_changed", [False, True])
def test_edited_copies_are_kept_when_the_original_is_run(home, capsys, has_changed):
    out = home / "out"
    as_run = {name: (out / name).read_text() for name in EDITS}
    for name, more in EDITS.items():
        (out / name).write_text(as_run[name] + more)
    if has_changed:
        change(home)
    go_on(home, quiet=False)
    said = capsys.readouterr().err
    for name, more in EDITS.items():
        assert (out / "edited" / "1" / name).read_text() == as_run[name] + more
        assert ((out / "earlier" / "1" if has_changed else out) / name).read_text() == as_run[name]
        assert str(out / "edited" / "1" / name) in "".join(said.split())


def test_an_edit_that_was_run_and_changed_no_row_is_kept_too(home):
    for number, comment in enumerate(("# first", "# second"), start=1):
        write(home / "out", STUDY + comment, "sweep.toml")
        run_here(home / "out", None)
        go_on(home)
        assert (home / "out" / f"edited/{number}/sweep.toml").read_text() == STUDY + comment


def test_the_former_sweep_keeps_a_data_file_as_it_was(home):
    write(home / "out" / "inputs", TABLE + "40,1\n", "table.csv")
    run_here(home / "out", None)
    assert (home / "out" / "earlier" / "1" / "inputs" / "table.csv").read_text() == TABLE
    assert (home / "out" / "inputs" / "table.csv").read_text() == TABLE + "40,1\n"
    assert not (home / "out" / "edited").exists()


def test_an_edit_of_the_report_is_kept_and_edits_of_originals_need_no_keeping(home):
    go_on(home, report=True)
    write(home, STUDY + "# A comment")
    write(home / "out" / "report", "my words", "methods.tex")
    go_on(home, report=True)
    kept = [path for path in (home / "out" / "edited").rglob("*") if path.is_file()]
    assert [(path.name, path.read_text()) for path in kept] == [("methods.tex", "my words")]


@pytest.mark.parametrize("address", ["file:///x", "s3://bucket/x", "me@host:/x"])
def test_an_address_is_refused_as_the_results_folder(tmp_path, monkeypatch, address):
    file = write(tmp_path, 'budget = 5\nproblems = ["nguyen-1"]\n[algorithms.random]')
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sweep.InputError, match="only a folder of this machine"):
        run_here(file, address)
    assert os.listdir() == ["study.toml"]
