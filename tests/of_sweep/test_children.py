"""What a method does with child processes and the current folder."""

import json
import os
import subprocess
import sys

import pytest

from sweep.system.children import noting_their_errors
from sweep.workers import supervisor

from harness import run_here, symsweep, write

ADAPTER = """
import os, subprocess, sys, tempfile
from dataclasses import dataclass
import sweep
{top}

@dataclass(frozen=True)
class Plug:
    is_on: bool = False

    def fit(self, x, y, budget, seed):
        predict = lambda rows: rows[:, 0]
        if self.is_on:
            {within}
        return sweep.Fitted(predict)
"""
SWEEP = """
budget = 5
problems = ["nguyen-1"]
repetitions = 2
confirm = 0
[algorithms.a]
use = "plug.py:Plug"
is_on = [false, true]
"""


def study(folder, within, top=""):
    write(folder, ADAPTER.format(within=within, top=top), "plug.py")
    return write(folder, SWEEP)


@pytest.mark.cluster
def test_a_child_sees_the_users_variables_on_ray_as_in_this_process(tmp_path):
    show = "import json, os; json.dump(dict(os.environ), open('seen.json', 'w'))"
    file = study(tmp_path, f"subprocess.run([sys.executable, '-c', {show!r}], check=True)")
    users = {name: value for name, value in os.environ.items() if "_NUM_THREADS" not in name}
    for name in ("PYTHONPATH", "LC_CTYPE"):
        users.pop(name, None)
    users |= {"MKL_NUM_THREADS": "3", "RAY_DEDUP_LOGS": "0", "KMP_DUPLICATE_LIB_OK": "True"}
    one_core = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    # A new Python, since libraries set variables as they are imported.
    code = "import functools, sweep.cli; sweep.run = functools.partial(sweep.run, report=False)"
    program = sys.executable, "-P", "-c", f"{code}; sweep.cli.main()"
    for workers in (1, 0):
        arguments = "run", file, "--out", workers, "--workers", workers
        symsweep(*arguments, cwd=tmp_path, env=users, program=program)
        seen = json.loads((tmp_path / "seen.json").read_text())
        for name in ("SYMSWEEP_RUNNER", "LC_CTYPE"):  # Our mark, and Python's own doing.
            seen.pop(name, None)
        assert seen == users | one_core


def test_on_a_cluster_a_runner_has_its_nodes_variables_without_rays(monkeypatch):
    rays = {"RAY_AUTH_TOKEN": "1", "SPT_NOENV": "1", "PYTHONBREAKPOINT": "ray.util.rpdb.set_trace"}
    monkeypatch.setattr(os, "environ", rays | {"PYTHONPATH": "/users"})
    variables = supervisor._variables_for_runner(supervisor.Environment())
    assert variables["PYTHONPATH"] == "/users"
    assert not rays.keys() & variables.keys()


FAILING = "seq 100 >&2; echo no licence >&2; exit 3"


@pytest.mark.parametrize(
    "within",
    [
        f"subprocess.run({FAILING!r}, shell=True, check=True)",
        f"subprocess.run({FAILING!r}, shell=True, check=True, capture_output=True, text=True)",
        f"subprocess.check_output({FAILING!r}, shell=True, stderr=subprocess.STDOUT)",
        f"float(subprocess.run({FAILING!r}, shell=True, capture_output=True).stdout)",
        f"assert os.system({FAILING!r}) == 0",
        f"predict = lambda rows: subprocess.check_output({FAILING!r}, shell=True)",
    ],
)
def test_the_last_lines_of_a_failed_child_are_in_the_failure(tmp_path, within):
    usual = subprocess.Popen.__init__, os.system
    runs = run_here(study(tmp_path, within), tmp_path / "out").runs.to_pylist()
    [failure] = {row["failure"] for row in runs if row["is_on"]}
    assert failure.endswith("child process: 94 | 95 | 96 | 97 | 98 | 99 | 100 | no licence")
    assert (subprocess.Popen.__init__, os.system) == usual


@pytest.mark.parametrize("command", ["true", "exit 3", "kill -TERM $$"])
def test_os_system_returns_its_usual_status_within_a_run(command):
    usual = os.system(command)
    with noting_their_errors():
        assert os.system(command) == usual


def test_what_a_child_says_is_still_shown_in_this_process(tmp_path, capfd):
    run_here(study(tmp_path, "os.system('echo a warning >&2')"), tmp_path / "out")
    assert capfd.readouterr().err == "a warning\n" * 2


@pytest.mark.parametrize("top", ["", "os.chdir('work')"])
def test_a_method_may_change_the_current_folder(tmp_path, monkeypatch, top):
    inner = tmp_path / ("work/inner" if top else "inner")
    inner.mkdir(parents=True)
    (inner / "slope").write_text("2")
    within = "os.chdir('inner'); predict = lambda rows: rows[:, 0] * len(os.listdir('../inner'))"
    study(tmp_path, within, top)
    monkeypatch.chdir(tmp_path)
    assert run_here("study.toml", "out").runs["status"].to_pylist() == ["ok"] * 4
    assert os.getcwd() == str(tmp_path)
