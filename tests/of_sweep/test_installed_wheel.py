"""The build that users run: installed from the wheel, for this CPU, without bounds checks."""

import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numba
import pytest

import engine
import sweep

from harness import ROOT, rows, run_here, write

# It runs in a worker, and gives what it finds there as its reason to stop.
PROBE = """
import json
from dataclasses import dataclass
import llvmlite.binding, numpy as np
from numba.core.registry import cpu_target
import engine, sweep
from engine.compiler.jit import inline

@inline  # With the engine's own flags. Under engine.kernel, a user's code is always checked.
def second(values):
    return values[1]

@dataclass(frozen=True)
class Probe:
    def search(self, rng, evaluator):
        tree = evaluator.grammar.blank()
        engine.grow(rng, evaluator.grammar, tree, 3)
        evaluator.evaluate(tree)
        try:
            beyond = second(np.array([1, 2])[:1])
        except IndexError:
            beyond = "checked"
        cpu = cpu_target.target_context.codegen().magic_tuple()[1]
        native = cpu == llvmlite.binding.get_host_cpu_name()
        return json.dumps([engine.__file__, sweep.__file__, beyond, native])
"""


class Installation:
    """A new environment with the wheel in it. It borrows only this one's other packages."""

    def __init__(self, folder):
        source, self.prefix = folder / "source", folder / "environment"
        unwanted = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "results", "build")
        shutil.copytree(ROOT, source, symlinks=True, ignore=unwanted)
        build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source]
        subprocess.run(build, check=True, capture_output=True)
        shutil.rmtree(source)

        venv.create(self.prefix, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", self.prefix / "bin" / "python"]
        install = ["install", "--no-index", "--no-deps", *folder.glob("*.whl")]
        subprocess.run([*pip, *install], check=True, capture_output=True)
        self.packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(self.prefix)}))
        # Python does not follow the .pth files in these, which lead to the checkout.
        (self.packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    def symsweep(self, *arguments, cwd):
        for_tests = ("NUMBA_BOUNDSCHECK", "NUMBA_CPU", "NUMBA_DISABLE", "OPENBLAS", "PYTHONPATH")
        plain = {
            name: value for name, value in os.environ.items() if not name.startswith(for_tests)
        }
        command = [self.prefix / "bin" / "symsweep", *arguments]
        done = subprocess.run(command, cwd=cwd, env=plain, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("wheel"))


def test_workers_run_the_wheels_code_for_this_cpu_without_bounds_checks(installed, tmp_path):
    write(tmp_path, PROBE, "probe.py")
    keys = 'budget = 5\nproblems = ["nguyen-1"]\nrepetitions = 1\nconfirm = 0\n'
    file = write(tmp_path, f'{keys}[algorithms.probe]\nuse = "probe.py:Probe"')
    installed.symsweep("run", file, "--out", "out", "--workers", "1", cwd=tmp_path)

    def found(folder):
        return json.loads(sweep.load(folder).runs["stop_reason"][0].as_py())

    packages = [str(installed.packages / name / "__init__.py") for name in ("engine", "sweep")]
    assert found(tmp_path / "out") == [*packages, 2, True]
    assert found(run_here(file, tmp_path / "here").folder)[2] == "checked"


def test_every_algorithm_gives_the_rows_of_the_checked_build(installed, tmp_path):
    functions = list(engine.Algorithm.__dataclass_fields__["functions"].metadata["choices"])
    text = 'budget = 4000\nproblems = ["keijzer-4", "nguyen-7", "pagie-1"]\n'
    text += "repetitions = 2\nconfirm = 0\n"
    for name in engine.ALGORITHMS:
        text += f'[algorithms.{name}]\nfunctions = [["+", "*", "/"], {json.dumps(functions)}]\n'
    file = write(tmp_path, text)
    installed.symsweep("run", file, "--out", "out", "--workers", "2", cwd=tmp_path)
    assert numba.config.BOUNDSCHECK
    checked = rows(run_here(file, tmp_path / "checked").folder)
    assert {row["algorithm"] for row in checked if row["status"] == "ok"} == set(engine.ALGORITHMS)
    assert rows(tmp_path / "out") == checked


def test_the_wheel_holds_all_that_the_examples_and_the_report_need(installed, tmp_path):
    examples = {path.name for path in (installed.packages / "sweep" / "examples").glob("*.*")}
    assert examples == {path.name for path in ROOT.glob("sweeps/*.*")}
    installed.symsweep("init", "own-algorithm", cwd=tmp_path)
    file = tmp_path / "own-algorithm.toml"
    file.write_text(file.read_text().replace("3_000", "50"))
    assert "climb" in installed.symsweep("run", file, "--workers", "0", cwd=tmp_path)
    assert (tmp_path / "results" / "own-algorithm" / "report" / "index.html").exists()
