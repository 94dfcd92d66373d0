"""A program, the files among its arguments and those in `depends_on` decide an entry's runs."""

import json
import os
import shutil
import sys

import pytest

import sweep
from sweep.spec import read_sweep

from harness import run_here, symsweep, write
from programs import ONE_RUN, command_sweep, runs_of, script

# Each call leaves a line in a file that the sweep knows nothing of.
FACTOR = 'echo >> "$CALLS"; echo "$(cat "${1#*=}") * $(cat tables/*.txt) * x0"'
TABLE = 'depends_on = ["tables/*.txt"]'


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    folder = tmp_path / "home"
    script(folder, FACTOR)
    write(folder, "2", "factor.txt")
    write(folder / "tables", "3", "a.txt")
    return folder


def calls(home):
    return len((home.parent / "calls").read_text())


def formulas(runs):
    return sorted(run["expression"] for run in runs)


@pytest.mark.slow
@pytest.mark.parametrize("word", ["factor.txt", "--factor=factor.txt"])
@pytest.mark.parametrize(
    ("file", "old", "new", "formula"),
    [
        ("program", '* x0"', '* x0^2"', "2 * 3 * x0**2"),
        ("factor.txt", "2", "5", "5 * 3 * x0"),
        ("tables/a.txt", "3", "7", "2 * 7 * x0"),
    ],
)
def test_an_edit_makes_the_runs_anew_and_a_touch_does_not(word, file, old, new, formula, home):
    text = command_sweep([word], table=TABLE)
    assert formulas(runs_of(home, text)) == ["2 * 3 * x0"]
    made = calls(home)
    (home / file).touch()
    runs_of(home, text)
    assert calls(home) == made
    (home / file).write_text((home / file).read_text().replace(old, new))
    assert formulas(runs_of(home, text)) == [formula]


def test_a_file_that_a_setting_names_counts(home):
    write(home, "4", "other.txt")
    text = command_sweep(["{file}.txt"], table='file = ["factor", "other"]')
    runs_of(home, text)
    write(home, "9", "other.txt")
    assert formulas(runs_of(home, text)) == ["2 * 3 * x0", "9 * 3 * x0"]


def test_a_python_scripts_own_modules_count(tmp_path):
    write(tmp_path, "import helper\nprint(helper.FORMULA)", "search.py")
    text = command_sweep(["search.py"], program=sys.executable)
    for formula in ("x0", "2*x0"):
        write(tmp_path, f"FORMULA = {formula!r}", "helper.py")
        assert formulas(runs_of(tmp_path, text)) == [formula]


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", "./bin/solver {train} | tail -1"],
        ["./bin/beside.sh"],
        ["sh", "from-home.sh"],
        ["./whole.sh"],
        [sys.executable, "-m", "package"],
        ["./no-suffix"],
        [sys.executable, "link.py"],
    ],
    ids=lambda command: command[-1],
)
def test_what_a_wrapper_runs_counts(command, tmp_path):
    printing = "import helper; print(helper.FORMULA)"
    script(tmp_path / "bin", '"$(dirname "$0")/solver"', "beside.sh")
    write(tmp_path, "bin/beside.sh  # It isn't in old.txt", "from-home.sh")
    script(tmp_path, f"{tmp_path}/bin/solver", "whole.sh")
    write(tmp_path / "package", printing, "__main__.py")
    write(tmp_path, f"#!/usr/bin/env python3\n{printing}", "no-suffix").chmod(0o755)
    (tmp_path / "link.py").symlink_to(write(tmp_path / "bin", printing, "search.py"))
    for formula in ("x0", "2*x0"):
        script(tmp_path / "bin", f"echo '{formula}'", "solver")
        helpers_folder = tmp_path / "bin" if "link.py" in command else tmp_path
        write(helpers_folder, f"FORMULA = {formula!r}", "helper.py")
        text = command_sweep(command[1:], program=command[0])
        assert formulas(runs_of(tmp_path, text)) == [formula]


@pytest.mark.parametrize(
    "line",
    [
        'DIR=$(dirname "$0"); exec "$DIR/bin/my-solver"',
        "${SOLVER:-./bin/my-solver}",
        "cd bin && ./my-solver",
        'echo "run #$2" >&2; $PWD/bin/my-solver',
        '"./bin/my wrapper"',
        'sh "HOME/bin/my wrapper"',
    ],
)
def test_the_ways_in_which_a_script_names_a_program_are_known(line, tmp_path):
    script(tmp_path / "bin", "echo x0", "my-solver")
    script(tmp_path / "bin", '"$(dirname "$0")/my-solver"', "my wrapper")
    write(tmp_path, "", "notes.txt")
    script(tmp_path, line.replace("HOME", str(tmp_path)) + "  # See notes.txt")
    files = read_sweep(write(tmp_path, command_sweep())).entries["own"].source.launch.files
    assert "bin/my-solver" in files
    assert "notes.txt" not in files


def test_a_wrapper_that_builds_when_needed_runs_the_new_build(tmp_path):
    os.utime(script(tmp_path, "echo x0", "solver"), (1e9, 1e9))
    script(tmp_path, "echo '2*x0'", "source")
    script(tmp_path, "if [ source -nt solver ]; then cp source solver; fi; ./solver")
    assert formulas(runs_of(tmp_path, command_sweep())) == ["2*x0"]


@pytest.mark.parametrize("output", ["best.txt", "HOME/best.txt"])
def test_a_replay_leaves_an_output_known_as_one(output, home):
    script(home, f"date +%N > {output.replace('HOME', str(home))}; echo x0")
    (run,) = runs_of(home, command_sweep())
    symsweep("replay", home / "out", run["run_id"])
    assert runs_of(home, command_sweep()) == [run]
    assert not (home / "out" / "earlier").exists()


def edit_and_go_on(folder, old, new):
    stored = folder / "sweep.toml"
    stored.write_text(stored.read_text().replace(old, new))
    return formulas(run_here(folder, folder).runs.to_pylist())


def test_a_file_that_has_come_to_fit_reaches_no_run_of_the_results_folder(home):
    runs_of(home, command_sweep(["factor.txt"], table=TABLE))
    write(home / "tables", "1", "b.txt")
    assert edit_and_go_on(home / "out", "repetitions = 1", "repetitions = 2") == ["2 * 3 * x0"] * 2


def test_a_choice_that_is_added_in_the_results_folder_is_kept_there(home):
    runs_of(home, command_sweep(["{file}"], table='file = ["factor.txt"]'))
    write(home, "4", "other.txt")
    edit_and_go_on(home / "out", '"factor.txt"]', '"factor.txt", "other.txt"]')
    assert "other.txt" in sweep.load(home / "out").manifest.launches["own"]["files"]


def test_a_file_that_does_not_travel_and_changes_stops_the_sweep(home):
    write(home, "2", ".factor")
    script(home, 'echo >> "$CALLS"; [ "$(wc -l < "$CALLS")" -eq 3 ] && echo 5 > "$1"; echo x0')
    with pytest.raises(sweep.SweepError, match="is not what the sweep began with"):
        runs_of(home, command_sweep([".factor"]))


def test_any_entry_may_depend_on_files(home, runs_made):
    text = f"{ONE_RUN}budget = 50\n[algorithms.random]\n{TABLE}\n[algorithms.tabu]"
    runs_of(home, text)
    write(home / "tables", "1", "b.txt")
    runs_of(home, text)
    assert sorted(job.entry for job in runs_made.jobs) == ["random", "random", "tabu"]


def test_a_results_folder_goes_on_without_the_project(home, tmp_path):
    runs_of(home, command_sweep(["factor.txt"], table=TABLE))
    moved = shutil.move(home / "out", tmp_path / "moved")
    shutil.rmtree(home)
    assert edit_and_go_on(moved, "repetitions = 1", "repetitions = 2") == ["2 * 3 * x0"] * 2


def test_a_rebuild_in_mid_sweep_reaches_no_row(home, monkeypatch):
    monkeypatch.setenv("REBUILT", str(home / "tables" / "a.txt"))
    script(home, f'[ "$(wc -l < "$CALLS")" -eq 4 ] && echo 100 > "$REBUILT"\n{FACTOR}')
    text = command_sweep(["factor.txt"], table=TABLE).replace("repetitions = 1", "repetitions = 6")
    assert formulas(runs_of(home, text)) == ["2 * 3 * x0"] * 6
    assert (home / "tables" / "a.txt").read_text() == "100\n"


@pytest.mark.parametrize("is_there_before", [False, True])
def test_a_file_that_the_program_writes_is_no_part_of_it(is_there_before, home):
    script(home, 'echo >> "$CALLS"; date +%N >> "$1"; echo x0')
    if is_there_before:
        write(home, "from a trial by hand", "best.txt")
    text = command_sweep(["best.txt"])
    runs_of(home, text)
    made = calls(home)
    runs_of(home, text)
    assert calls(home) == made


@pytest.mark.parametrize(("name", "mode"), [(".secret", 0o644), ("secret.txt", 0o600)])
def test_a_private_file_counts_but_is_never_copied(name, mode, home):
    write(home, "31337", name).chmod(mode)
    (run,) = runs_of(home, command_sweep([name]))
    copies = [path for path in (home / "out" / "inputs").rglob("*") if path.is_file()]
    assert not any(b"31337" in path.read_bytes() for path in copies)
    write(home, "1", name)
    assert "does not travel" in symsweep("replay", home / "out", run["run_id"], code=1).stderr


def test_two_builds_of_one_program_can_be_merged_under_two_names(home, tmp_path):
    folders = []
    for name, factor in (("old", "2"), ("new", "5")):
        write(home, factor, "factor.txt")
        text = command_sweep(["factor.txt"], table=TABLE).replace(".own]", f".{name}]")
        folders.append(run_here(write(home, text), tmp_path / name).folder)
    symsweep("merge", *folders, "--out", tmp_path / "both")
    for run in sweep.load(tmp_path / "both").runs.to_pylist():
        assert "matches its row" in symsweep("replay", tmp_path / "both", run["run_id"]).stdout


def test_a_manifest_cannot_name_a_copy_outside_its_folder(home):
    runs_of(home, command_sweep(["factor.txt"]))
    path = home / "out" / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest["launches"]["own"]["files"]["factor.txt"]["copy"] = "../factor.txt"
    path.write_text(json.dumps(manifest))
    with pytest.raises(sweep.InputError, match="outside inputs"):
        sweep.load(home / "out")
