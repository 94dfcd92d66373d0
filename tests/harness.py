"""Small sweeps, and the command as a user runs it."""

import functools
import os
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest.mock import patch

import psutil
import pyarrow.parquet as pq

import sweep

from processes import Forked, called_here, called_in_fork, command

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).parent / "symsweep")


def _blank_files(_):
    return {"svg": b"", "pdf": b""}


# A `program` says how the command is given. A command line starts a new Python, which takes
# seconds: it is for tests of what only that can show. A dictionary stands for the command with
# these names patched, in this process or in a fork that has its imports behind it.
NEW_PYTHON = (COMMAND,)
UNPATCHED = {}
# For a test that never opens the report, of a sweep like one whose report another test writes.
WITHOUT_REPORT = {"sweep.run": functools.partial(sweep.run, report=False)}
# The report's figures are put together, but neither laid out nor saved. For a test that looks at no
# figure's file, of a sweep like one whose figures another test saves.
BLANK_FIGURES = {"sweep.report.drawing.as_files": _blank_files}

SMALL = """
seed = 3
budget = 600
problems = ["nguyen-1", "keijzer-13"]
objective = "train_error"
trials = 22
parallel_trials = 4
repetitions = 2
finalists = 3
confirm = 6

[algorithms.tabu]
mode = ["semantic", "random"]
cut_points = { low = 1, high = 20, log = true }
fragments = { low = 1, high = 100, log = true }
pool_size = { low = 20, high = 200, log = true }

[algorithms.abcp]
colony_size = [10, 50, 250]
"""
SMALL_BY_TPE = f'sampler = "tpe"{SMALL}'

# Makes one evaluation, after misbehaving in the way that its settings ask for.
TRICKY = """
import os, time
from dataclasses import dataclass
import engine

@dataclass(frozen=True)
class Tricky:
    trick: str = "none"
    share: float = 1.0
    pause: float = 0.0
    label: int = 0

    def search(self, rng, evaluator):
        time.sleep(self.pause)
        trick = self.trick if rng.random() < self.share else "none"
        if trick == "raise":
            raise ArithmeticError("asked for")
        if trick == "die":
            os.kill(os.getpid(), 9)
        if trick == "spin":
            sum(range(10**18))  # Holds the interpreter lock, as compiled code does.
        if trick == "kill the actor":
            os.kill(os.getppid(), 9)
            time.sleep(60)
        if trick == "fork and die":
            time.sleep(600 * (os.fork() == 0))
            os.kill(os.getpid(), 9)
        if trick == "odd text":
            raise ValueError(os.fsdecode(b"caf\\xe9"))
        if trick == "fill the disk" and not os.path.exists("freed"):
            with open("/dev/full", "w") as full:
                full.write("more")
        tree = evaluator.grammar.blank()
        engine.grow(rng, evaluator.grammar, tree, 3)
        evaluator.evaluate(tree)
"""


class Crash(BaseException):
    """Ends a sweep as a kill would."""


def write(folder, text, name="study.toml"):
    folder.mkdir(exist_ok=True)
    if "tricky.py" in text:
        (folder / "tricky.py").write_text(TRICKY)
    (folder / name).write_text(text)
    return folder / name


def tricky(settings, keys="repetitions = 4\nconfirm = 0"):
    head = f'budget = 5\nproblems = ["nguyen-1"]\n{keys}\n'
    return f'{head}[algorithms.own]\nuse = "tricky.py:Tricky"\n{settings}\n'


def drop_a_run(folder, phase):
    """Delete the last row of a phase, as if the sweep had stopped just short of it."""
    for part in sorted((folder / "runs").iterdir(), reverse=True):
        table = pq.read_table(part)
        phases = table["phase"].to_pylist()
        if phase in phases:
            last = len(phases) - 1 - phases[::-1].index(phase)
            pq.write_table(table.filter([n != last for n in range(len(phases))]), part)
            return


def run_here(source, out, **options):
    return sweep.run(source, out, **{"workers": 0, "report": False, "quiet": True} | options)


@contextmanager
def one_ray(cpus=2):
    """The sweeps of this process share a private Ray, where each would start one of its own."""
    from sweep.system.platforms import drivers_imports
    from sweep.workers.ray.instance import private
    from sweep.workers.supervisor import Environment

    def started(_):
        return nullcontext(Environment(dict(os.environ), drivers_imports()))

    with (
        private(cpus),
        patch("sweep.workers.executor.private", started),
        patch("sweep.workers.executor.shared_address", return_value=None),
    ):
        yield


def rows(folder):
    """All that two folders of the same sweep have in common."""
    table = sweep.load(folder).runs.drop_columns(["cpu_seconds", "node"])
    return table.sort_by("run_id").to_pylist()


def symsweep(*arguments, cwd=None, code=0, program=UNPATCHED, **options):
    """Give the command, which must end with `code`. With `env` or `preexec_fn`, a fork does."""
    words = list(map(str, arguments))
    if isinstance(program, dict):
        call = called_in_fork if options else called_here
        done = call(functools.partial(command, words, program), cwd=cwd, **options)
    else:
        options |= {"cwd": cwd, "capture_output": True, "text": True, "timeout": 400}
        done = subprocess.run([*program, *words], **options)
    assert done.returncode == code, done.stdout + done.stderr
    # Only `replay` may show one: that of the run which it repeats.
    assert "Traceback" not in done.stderr or (arguments[0] == "replay" and code == 0), done.stderr
    return done


class Launched:
    """A command in the background. None of its processes outlives the `with` block."""

    def __init__(self, folder, *arguments, program=UNPATCHED, env=None, preexec_fn=None):
        self._log, self._seen = folder / f"launched-{time.monotonic_ns()}.log", set()
        words, options = list(map(str, arguments)), {"env": env, "preexec_fn": preexec_fn}
        with self._log.open("w") as log:
            options |= {"cwd": folder, "stdout": log, "stderr": log}
            if isinstance(program, dict):
                self.process = Forked(functools.partial(command, words, program), **options)
            else:
                self.process = psutil.Popen([*program, *words], start_new_session=True, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in [*self.family(), self.process]:
            try:
                process.kill()
            except psutil.NoSuchProcess:
                continue
        self.process.wait()

    @property
    def output(self):
        return self._log.read_text()

    def family(self):
        """Every process that was seen under the command, and still runs."""
        if self.process.poll() is None:
            self._seen |= set(self.process.children(recursive=True))
        return [process for process in self._seen if is_alive(process)]

    def until(self, condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert self.process.poll() is None, self.output
            assert time.monotonic() < deadline, self.output
            self.family()
            time.sleep(0.1)

    def finish(self):
        self.family()
        return self.process.wait(timeout=300)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def saved(folder):
    """How many runs a reader finds. Tests ask often, so only a change of its files costs a load."""
    return _saved(folder, frozenset(Path(folder).glob("*/*.parquet")))


@functools.lru_cache(1)
def _saved(folder, _files):
    try:
        return sweep.load(folder).runs.num_rows
    except sweep.InputError as error:
        if "holds no results" not in str(error):
            raise
        return 0
