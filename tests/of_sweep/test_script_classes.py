"""A class from a script or a notebook as an entry."""

import re
import runpy
import sys
import textwrap

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import engine
import sweep
from sweep.spec import read_sweep

from harness import rows, run_here, symsweep, write

pytestmark = pytest.mark.usefixtures("blank_figures")

KEYS = {"budget": 20, "problems": ["nguyen-1"], "repetitions": 1, "confirm": 0}
IMPORTS = "from dataclasses import dataclass\nimport numpy as np\nimport engine, sweep\n"
RUN = f"""
from harness import run_here
run_here({KEYS} | {{"algorithms": {{"a": {{"use": Mine}}}}}}, "out")
"""


def adapter(value, fields="depth: int = 2"):
    """A class that records a value. That stands in its line 5."""
    return f"""@dataclass(frozen=True)
class Mine:
    {fields}
    def fit(self, x, y, budget, seed):
        value = {value}
        return sweep.Fitted(lambda x: x[:, 0], metrics={{"value": float(value)}})
"""


def recorded(folder="out"):
    (row,) = rows(folder)
    return row["metrics"][0]["value"]


def entry(use):
    return read_sweep(KEYS | {"algorithms": {"a": {"use": use}}}).entries["a"]


def value_of(made):
    """What the class records, as a worker has it."""
    source = entry(made).source
    with source.running():
        return source.load()().fit(None, None, None, 0).metrics["value"]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("moves", None)


@pytest.fixture
def script(tmp_path):
    def run(text, folder=tmp_path):
        runpy.run_path(str(write(folder, IMPORTS + text, "study.py")), run_name="__main__")

    return run


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    main, folder = sys.modules["__main__"], str(tmp_path_factory.mktemp("ipython"))
    config = Config(HistoryManager={"enabled": False})
    shell = InteractiveShell.instance(config=config, ipython_dir=folder)
    sys.modules["__main__"] = main
    yield shell
    InteractiveShell.clear_instance()


@pytest.fixture
def cells(shell, monkeypatch):
    """Runs cells in IPython, and gives the class `Mine` that it then has."""
    monkeypatch.setitem(sys.modules, "__main__", shell.user_module)

    def run(*texts, restart=False):
        if restart:
            shell.reset(new_session=False)
            shell.compile.reset_compiler_flags()
        for text in texts:
            shell.run_cell(text, store_history=True).raise_error()
        return shell.user_ns.get("Mine")

    run(IMPORTS, restart=True)
    return run


def test_a_scripts_runs_hold_until_what_the_class_needs_changes(script, runs_made, capsys):
    start = "RATE = 0.5\nfor _ in range(2):\n    RATE *= 2\ndef scaled(n):\n    return RATE * n\n"
    text = start + adapter("scaled(self.depth)") + "print('top level')" + RUN
    script(text)
    each = runs_made.count  # An adapter is also tried out before its run.
    assert (recorded(), capsys.readouterr().out) == (4, "top level\n")
    script("UNUSED = open(__file__).close()\n\n" + text)
    assert (recorded(), runs_made.count) == (4, each)
    script(text.replace("range(2)", "range(3)"))
    assert (recorded(), runs_made.count) == (8, 2 * each)
    script(text.replace("RATE * n", "RATE - n"))
    assert (recorded(), runs_made.count) == (0, 3 * each)


def test_the_results_keep_the_class_with_its_modules_and_files(script, tmp_path, monkeypatch):
    home = tmp_path / "home"
    write(home, "def twice(n):\n    return 2 * n", "moves.py")
    monkeypatch.syspath_prepend(home)
    start = "import moves, pathlib\nFILE = pathlib.Path(__file__).parent / 'w.txt'\n"
    for weight in (3, 4):
        write(home, str(weight), "w.txt")
        script(start + adapter("moves.twice(int(FILE.read_text()))") + RUN, home)
        assert recorded() == 2 * weight
    assert {file.name for file in home.glob("*.*")} == {"moves.py", "study.py", "w.txt"}
    home.rename(tmp_path / "gone")
    assert "The run matches its row" in symsweep("replay", "out", rows("out")[0]["run_id"]).stdout
    run_here("out/sweep.toml", "again")
    assert rows("again") == rows("out")


def test_an_error_names_the_scripts_line_also_under_a_main_guard(script):
    text = adapter("[][1]", fields='"""Two\nlines."""') + RUN
    with pytest.raises(sweep.SweepError, match=r"out of range \(study.py, line 10, in fit\)"):
        script("if __name__ == '__main__':\n" + textwrap.indent(text, "  "))
    with pytest.raises(sweep.SweepError, match=r"\(study.py, line 10, in fit\)"):
        run_here("out/sweep.toml", "again")


def test_a_script_behind_a_link_finds_its_files(script, tmp_path):
    write(tmp_path / "home", "3", "w.txt")
    (tmp_path / "link").symlink_to("home")
    start = "import os\nFILE = os.path.join(os.path.dirname(__file__), 'w.txt')\n"
    value = "Path(FILE).read_text() + Path(__file__).with_name('w.txt').read_text()"
    start += "from pathlib import Path\n"
    script(start + adapter(value) + RUN, tmp_path / "link")
    assert recorded() == 33
    assert (tmp_path / "out" / "inputs" / "w.txt").read_text() == "3"


def test_an_error_names_the_cell(cells, shell):
    cells(adapter("broken()"), "x = 1\ndef broken():\n    return 1 / 0")
    number = shell.execution_count - 1
    with pytest.raises(sweep.SweepError, match=rf"by zero \(cell {number}, line 3, in broken\)"):
        cells(RUN)


def test_a_script_that_was_edited_as_it_ran_is_refused(script):
    edit = "text = open(__file__).read()\nopen(__file__, 'w').write(text.replace('+ 1', '- 1'))"
    with pytest.raises(sweep.InputError, match="for Mine, or its file has been edited since"):
        script(adapter("self.depth + 1") + edit + RUN)


def test_the_order_of_cells_and_a_restart_do_not_count_but_an_edit_does(cells):
    texts = ["W = np.array([1.0, 2.0])", "def total():\n    return W.sum()", adapter("total()")]
    first = entry(cells(*texts)).method.digest
    assert entry(cells("x = 1", IMPORTS, *texts[::-1], restart=True)).method.digest == first
    digests = {first}
    for edit, value in ("W[0] = 5", 7), ("def total():\n    return W.max()", 5), (adapter(9), 9):
        assert value_of(cells(edit)) == value
        digests.add(entry(cells()).method.digest)
    assert len(digests) == 4
    assert entry(cells(*texts)).method.digest == first


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setup", "value"),
    [
        ("F = {'a': lambda n: n + 1, 'b': lambda n: n + 5}", "F['a'](0) + F['b'](1)"),
        ("import functools\ndef f(a, b): return a * b\nG = functools.partial(f, 7)", "G(1)"),
        ("import functools\n@functools.cache\ndef f(): return 7\nf(); g = f", "g()"),
        ("import enum\nclass Way(enum.Enum):\n    UP = 7\nWAY = Way.UP", "WAY.value"),
        ("import typing\nclass P(typing.NamedTuple):\n    n: int\nAT = P(7)", "AT.n"),
        (
            "@dataclass\nclass C:\n    n: int\n    @property\n    def m(s): return s.n\nc = C(7)",
            "c.m",
        ),
        ("A = B = []", "A.append(7) or B[0]"),
        ("from math import inf, floor\nS = {inf, np.float32(7.5)}", "floor(min(S))"),
        ("T = np.arange(12, dtype='u1').reshape(3, 4).T", "T[3, 1]"),
        ("import xml.dom.minidom", "xml.dom.minidom.Node.PROCESSING_INSTRUCTION_NODE"),
        ("class A:\n    def f(s): return B.n\nclass B(A):\n    n = 7", "A().f()"),
        ("import numba\n@numba.njit(cache=True)\ndef f(): return 7", "f.py_func()"),
        ("from __future__ import annotations\nclass K:\n    n: Later = 7\nLater = int", "K.n"),
        ("class K:\n    n = 7\nOld = K\nclass K:\n    n = 8", "Old.n"),
    ],
)
def test_what_the_class_uses_is_carried(cells, setup, value):
    assert value_of(cells(setup, adapter(value))) == 7


@pytest.mark.slow
@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([adapter(1), "Mine.depth = 3"], "Mine.depth is not what its source gives now"),
        ([adapter(1), "Mine.extra = 3"], "Mine.extra is not what"),
        (["N = 1", adapter(1, "depth: int = N"), "N = 2"], "Mine.depth is not what"),
        (["N = 1\ndef f(n=N): return n\nN = 2", adapter("f()")], "f is not what"),
        (["def f(): pass\nf.n = 1", adapter("f.n")], "f is not what"),
        (
            ["def f(a): return a + a", adapter(1, "g = f"), "def f(a): return a * a"],
            "Mine.g is not",
        ),
        (["def f(): pass\nfast = engine.kernel(f)", adapter("fast()")], "fast is not what"),
        (["def f(n): return lambda: n\ng = f(1)", adapter("g()")], "closure: it takes n from"),
        (["import sys\nLOG = sys.__stdout__", adapter("LOG")], "LOG cannot be written to a file"),
        (["BIG = np.zeros(10**6)", adapter("BIG[0]")], "BIG cannot be written"),
        (["exec('def f(): pass')", adapter("f()")], "Python has no source for f"),
        ([f"exec({adapter(1)!r})"], "Python has no source for Mine"),
        ([adapter("globals().get('N', 1)")], r"Mine uses globals\(\)"),
        (["def f(): pass\ng = f\ndef f(): return 1", adapter("f(), g()")], "two different .* f"),
        (
            ["T = []\ndef add(f): T.append(f); return f\n@add\ndef f(): pass", adapter("f()")],
            "'T' is not defined .* Move code that needs more",
        ),
        (["import moves\nmoves.N = 2", adapter("moves.N")], "moves.N is not what"),
        (["import moves\nmoves.N = 2\nfrom moves import n", adapter("n()")], "N is not what"),
    ],
)
def test_what_cannot_be_carried_is_refused_by_name(cells, tmp_path, texts, message):
    write(tmp_path, "N = 1\ndef n():\n    return N", "moves.py")
    with pytest.raises(sweep.InputError, match=message):
        entry(cells(*texts))


def test_a_class_without_methods_has_the_kernel_that_its_field_names(cells):
    kernel = "@engine.kernel\ndef near(own, rng, evaluator, n):\n    return n + STEP"
    quick = """@dataclass(frozen=True, kw_only=True)
class Mine(engine.Abcp):
    pick_source: str = engine.parts(near)
    radius: float = 1.0"""
    cells("STEP = 1", kernel, quick.replace("1.0", "3.0"), quick)
    found = entry(cells("assert near(0, 0, 0, 1) == 2\nSTEP = 5"))
    assert found.default("radius") == 1.0
    [copied] = found.settings["pick_source"].field.metadata["parts"]
    assert copied(0, 0, 0, 1) == 6
    with pytest.raises(engine.KernelError) as mistake:
        copied(0, 0, 0, None)
    assert re.match(r"KernelError: cell \d+, line 3, in near", found.method.describe(mistake.value))
    with pytest.raises(sweep.InputError, match=r"Mine\.pick_source is not what its source gives"):
        entry(cells(kernel.replace("+", "-")))


def test_a_type_in_quotes_is_carried(cells):
    made = cells("from typing import Literal\nWay = Literal[2, 5]", adapter(1, "depth: 'Way' = 2"))
    assert entry(made).settings["depth"].choices == (2, 5)


def test_two_classes_of_one_name_stay_apart(cells):
    tables = {name: {"use": cells(adapter(value))} for name, value in [("a", 1), ("b", 2)]}
    run_here(KEYS | {"algorithms": tables}, "out")
    assert {r["algorithm"]: r["metrics"][0]["value"] for r in rows("out")} == {"a": 1, "b": 2}


def test_a_regressor_is_tuned(cells):
    made = cells("""from sklearn.dummy import DummyRegressor
class Mine(DummyRegressor):
    def __init__(self, constant=0.0):
        super().__init__(strategy="constant", constant=constant)""")
    run_here(KEYS | {"algorithms": {"a": {"use": made, "constant": [0.0, 100.0]}}}, "out")
    errors = {row["constant"]: row["train_nmse"] for row in rows("out")}
    assert errors[100.0] > 1000 * errors[0.0]


def test_an_imported_class_stands_for_its_name(cells, tmp_path):
    write(tmp_path, IMPORTS + adapter(7), "moves.py")
    uses = [engine.Abcp, cells("from sklearn.linear_model import Ridge as Mine")]
    uses.append(cells("from moves import Mine"))
    names = ["abcp", "sklearn.linear_model:Ridge", "moves:Mine"]
    assert [entry(use).definition() for use in uses] == [entry(use).definition() for use in names]
    write(tmp_path, IMPORTS + adapter(80), "moves.py")
    with pytest.raises(sweep.InputError, match=r"Mine\.fit is not .* reload its module"):
        entry(cells())
    assert value_of(cells("import importlib, moves\nMine = importlib.reload(moves).Mine")) == 80


def test_check_algorithm_checks_what_a_sweep_would_run(cells):
    made = cells("""SEEN = []
@dataclass(frozen=True)
class Mine:
    depth: int = 2
    def search(self, rng, evaluator):
        SEEN.append(1 / self.depth)
        evaluator.evaluate(engine.from_text("x0"))""")
    sweep.check_algorithm(made)
    cells("assert SEEN == []")  # Or a check would make the entry's runs anew.
    with pytest.raises(ZeroDivisionError):
        sweep.check_algorithm(made(depth=0))
    with pytest.raises(sweep.InputError, match=r"Mine\.depth is not what"):
        sweep.check_algorithm(cells("Mine.depth = 3"))
