import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import grimp
import numpy as np
import pytest
from filelock import FileLock

import engine
from engine.algorithms.concise.compiling import compile_walks
from engine.algorithms.concise.walk import take_walk
from engine.compiler.cache import CACHE_FOLDER
from engine.compiler.sources import imported_by
from engine.trees.tree import measure

MEASURE = """
import numpy as np, engine
from engine.trees.tree import measure
tree = np.zeros(3, engine.NODE)
tree["symbol"] = engine.Symbol.ADD, 0, 0
measure(tree, 3)
print(tree[0].length, "loaded" if measure.for_python.stats.cache_hits else "compiled")
"""

ROWS = """
import hashlib, engine
from sweep.methods.engine_method import outcome_of
from sweep.spec.objectives import OBJECTIVES
budget = {"budget": 4000, "budget_seconds": None}
for name, benchmark in engine.BENCHMARKS.items():
    data = benchmark.sample(1)
    arrays = data.train_x, data.train_y, data.test_x, data.test_y
    print(name, hashlib.sha256(b"".join(a.tobytes() for a in arrays)).hexdigest())
functions = tuple(engine.Algorithm.__dataclass_fields__["functions"].metadata["choices"])
for algorithm in engine.ALGORITHMS.values():
    for problem in ("keijzer-4", "keijzer-13", "nguyen-7", "keijzer-5"):
        for settings in ({}, {"functions": functions}):
            run = engine.run(algorithm(**settings), problem, 4000, 1)
            figures = outcome_of(run) | budget
            scores = [OBJECTIVES[name].score(figures) for name in ("anytime", "test_error")]
            print(run.expression, run.trace.tolist(), run.test_nmse, run.iterations, scores)
"""


def python(code, folder=None, **environment):
    command, environment = [sys.executable, "-c", code], os.environ | environment
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def with_cache_but_no_markers(folder):
    """Let `folder` serve as a cache that has all kernels, and does not know it."""
    unwanted = shutil.ignore_patterns("compiled-*", ".*")
    copy = folder / CACHE_FOLDER.name
    return shutil.copytree(CACHE_FOLDER, copy, ignore=unwanted, copy_function=os.symlink)


@pytest.mark.slow
def test_editing_a_kernel_in_another_file_leaves_no_stale_code(tmp_path):
    shutil.copytree(Path(engine.__file__).parent, tmp_path / "engine")

    def measured():
        return python(MEASURE, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")).split()

    assert measured() == ["3", "compiled"]
    edit(tmp_path / "engine/algorithms/abcp.py", "import", "import ")
    assert measured() == ["3", "loaded"]
    edit(tmp_path / "engine/trees/symbols.py", "(function.arity for", "(1 for")
    assert measured() == ["2", "compiled"]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


# An engine of the real compiler and a few kernels, each of which depends on a file in its own way.
PAIR = "from typing import NamedTuple\nclass Pair(NamedTuple):\n    a: int\n    b: int\n"
KERNEL = "from engine.compiler.jit import kernel\n{}\n@kernel\ndef f(x):\n    return {}\n".format
TOY_ENGINE = {
    "engine/__init__.py": "",
    "engine/number.py": "N = 1",
    "engine/pair.py": PAIR,
    "engine/colour.py": "import enum\nColour = enum.IntEnum('Colour', 'RED BLUE')",
    "engine/near.py": KERNEL("from engine.number import (\n    N,\n)", "N"),
    "engine/far.py": KERNEL("from engine.near import f as g", "g(x)"),
    "engine/by_module.py": KERNEL("from engine import number", "number.N"),
    "engine/relative.py": KERNEL("from .number import N", "N"),
    "engine/dotted.py": KERNEL("import engine.number", "engine.number.N"),
    "engine/field.py": KERNEL("", "x[0].a"),
    "engine/member.py": KERNEL("", "x.value"),
    "engine/calling.py": KERNEL("", "x(0)"),
    "engine/apart.py": KERNEL("", "7"),
    "engine/factory.py": KERNEL("def make(g):\n    return kernel(lambda x: g(x))", "0"),
    "own.py": PAIR,
}
TOY_CALLS = """
import numba, own
from engine import apart, by_module, calling, colour, dotted, factory, far, field, member, near
from engine import pair, relative
calls = [(each.f, 0) for each in (near, far, by_module, relative, dotted)]
calls += [(field.f, (each.Pair(a=1, b=2),)) for each in (pair, own)]
calls += [(member.f, colour.Colour.RED), (factory.make(near.f), 0)]
calls += [(calling.f, numba.njit(lambda x: near.f(x)))]
print(*(f(x) for f, x in calls), apart.f(0))
print(*(int(bool(f.for_python.stats.cache_hits)) for f, _ in [*calls, (apart.f, 0)]))
"""


@pytest.mark.slow
def test_an_edit_recompiles_every_kernel_that_it_can_affect_and_no_other(tmp_path):
    shutil.copytree(Path(engine.__file__).parent / "compiler", tmp_path / "engine/compiler")
    for name, source in TOY_ENGINE.items():
        (tmp_path / name).write_text(source)

    def results_and_hits():
        cache = str(tmp_path / "cache")
        output = python(TOY_CALLS, tmp_path, NUMBA_CACHE_DIR=cache, PYTHONDONTWRITEBYTECODE="1")
        return output.replace(" ", "").split()

    assert results_and_hits() == ["11111111117", "00000000000"]
    assert results_and_hits() == ["11111111117", "11111111001"]
    edit(tmp_path / "engine/number.py", "1", "2")
    edit(tmp_path / "engine/colour.py", "RED BLUE", "BLUE RED")
    for name in ("engine/pair.py", "own.py"):
        edit(tmp_path / name, "a: int\n    b", "b: int\n    a")
    assert results_and_hits() == ["22222112227", "00000000001"]


def test_the_cache_sees_every_import_that_a_parser_sees():
    graph = grimp.build_graph("engine", cache_dir=None)
    for module in graph.modules:
        assert imported_by(module) >= graph.find_modules_directly_imported_by(module), module


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


def measured_with_cache(folder):
    """As `MEASURE`, with a kernel that knows no more than a new process's would."""
    fresh, tree = engine.kernel(measure.__wrapped__), np.zeros(3, engine.NODE)
    tree["symbol"] = engine.Symbol.ADD, 0, 0
    with patch("engine.compiler.cache.CACHE_FOLDER", folder):
        fresh(tree, 3)
    return tree[0]["length"], "loaded" if fresh.for_python.stats.cache_hits else "compiled"


def test_a_damaged_kernel_is_compiled_again_and_then_kept(tmp_path):
    measured_with_cache(tmp_path)
    (file,) = tmp_path.iterdir()
    whole = file.read_bytes()
    for damaged in (b"", whole[:-100], flip_a_bit(whole)):
        file.write_bytes(damaged)
        assert measured_with_cache(tmp_path) == (3, "compiled")
    assert measured_with_cache(tmp_path) == (3, "loaded")


def test_a_cache_that_cannot_be_written_costs_only_a_compilation(tmp_path):
    (tmp_path / "file").touch()
    assert python(MEASURE, NUMBA_CACHE_DIR=str(tmp_path / "file")).split() == ["3", "compiled"]


@pytest.mark.parametrize("flock", ["works", "is missing", "is refused"])
def test_warming_up_gets_past_a_lock_that_is_never_released(tmp_path, flock):
    engine.warm_up(engine.RandomSearch)
    cache = with_cache_but_no_markers(tmp_path)
    script = f"""
import errno, fcntl, unittest.mock
if code := {{"is missing": errno.ENOSYS, "is refused": errno.ENOLCK}}.get({flock!r}):
    fcntl.flock = unittest.mock.Mock(side_effect=OSError(code, "no locks here"))
import engine
engine.warmup.LOCK_SECONDS = 0.1
engine.warm_up(engine.RandomSearch)
print(engine.is_compiled(engine.RandomSearch))
"""
    with FileLock(cache / f"{engine.warmup._marker('RandomSearch').name}.lock"):
        assert python(script, NUMBA_CACHE_DIR=str(tmp_path)) == "True\n"


@pytest.mark.slow
def test_warming_up_tabu_covers_both_its_loops_and_a_configuration_only_its_own(tmp_path):
    engine.warm_up(engine.Tabu)
    with_cache_but_no_markers(tmp_path)
    script = """
import engine
asked = engine.Tabu(), engine.Tabu(reject_poles=True), engine.Guided, engine.Tabu
for algorithm in (engine.Tabu(mode="random"), engine.Tabu):
    engine.warm_up(algorithm)
    print(*map(engine.is_compiled, asked))
"""
    answers = python(script, NUMBA_CACHE_DIR=str(tmp_path)).splitlines()
    assert answers == ["True False False False", "True True True True"]


def test_a_part_that_another_process_is_compiling_is_left_until_last(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.warmup.CACHE_FOLDER", tmp_path)
    monkeypatch.setattr("engine.warmup._marker", lambda name: tmp_path / name)
    lock = FileLock(tmp_path / "Abcp.lock")
    order = []

    def run_briefly(loop):
        order.append(loop)
        lock.release()

    monkeypatch.setattr("engine.warmup._run_briefly", run_briefly)
    with lock:
        engine.warm_up(engine.Abcp, engine.Osgp)
    assert order[:2] == [engine.Osgp, engine.Abcp]


def test_a_process_beside_compiles_what_is_missing_and_ends_with_the_block(tmp_path):
    engine.warm_up(engine.RandomSearch)
    with_cache_but_no_markers(tmp_path)
    script = """
import time, psutil, engine
from sweep.system.compilers import compiling_beside
for _ in range(2):
    with compiling_beside([engine.RandomSearch()], cores=4):
        helpers = psutil.Process().children()
        while any(each.status() != "zombie" for each in helpers):
            time.sleep(0.05)
        print(len(helpers), engine.is_compiled(engine.RandomSearch))
with compiling_beside([engine.Abcp()], cores=1):
    pass
print(psutil.Process().children())
"""
    answers = python(script, NUMBA_CACHE_DIR=str(tmp_path)).splitlines()
    assert answers == ["1 True", "0 True", "[]"]


def test_no_process_compiles_beside_where_its_work_could_not_be_kept(tmp_path):
    (tmp_path / "file").touch()
    script = """
import psutil, engine
from sweep.system.compilers import compiling_beside
with compiling_beside([engine.Abcp()], cores=1):
    print(psutil.Process().children())
"""
    assert python(script, NUMBA_CACHE_DIR=str(tmp_path / "file")) == "[]\n"


def test_walks_are_compiled_ahead_for_the_types_that_a_search_uses():
    compile_walks()
    engine.run(engine.Concise(), "keijzer-13", 3000, 0)
    assert len(take_walk.for_python.signatures) == 1


@pytest.mark.other_cpus
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the promise is for x86-64")
def test_a_run_is_the_same_on_the_plainest_cpu():
    from numpy._core._multiarray_umath import __cpu_dispatch__

    plainest = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_BOUNDSCHECK": "0",
        "NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__),
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2,-AVX,-AVX512F",
    }
    here = python(ROWS).splitlines()
    assert len(here) == 36 + 8 * len(engine.ALGORITHMS)
    assert python(ROWS, **plainest).splitlines() == here
