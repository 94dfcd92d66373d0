"""The user's own modules decide a run's identity, are kept with the results, and travel."""

import hashlib
import importlib
import os
import pickle
import shutil
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import sweep
from sweep.methods.loading import load_method
from sweep.spec import read_sweep
from sweep.store.inputs import stored_source
from sweep.workers.jobs import Context, Job
from sweep.workers.worker import Worker

from harness import run_here

ADAPTER = """
import importlib, sys
from dataclasses import dataclass
from pathlib import Path
import sweep
{top}

@dataclass(frozen=True)
class Plug:
    def fit(self, x, y, budget, seed):
        {within}
        return sweep.Fitted(lambda rows: rows[:, 0], stop_reason=str({value}))
"""


def adapter(top="", within="pass", value="helper.VALUE"):
    """It reports `value` as its `stop_reason`."""
    return ADAPTER.format(top=top, within=within, value=value)


def lay_out(home, files, **uses):
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(textwrap.dedent(text))
    entries = [f'[algorithms.{name}]\nuse = "{use}:Plug"\n' for name, use in uses.items()]
    head = 'budget = 5\nproblems = ["nguyen-1"]\nrepetitions = 1\nconfirm = 0\n'
    (home / "study.toml").write_text(head + "".join(entries))
    return home / "study.toml"


def values(source, out):
    runs = run_here(source, out).runs.to_pylist()
    return {row["algorithm"]: row["stop_reason"] for row in runs}


def value_of(source):
    rows = np.arange(5.0)[:, None], np.arange(5.0)
    return load_method(source).fit({}, rows, sweep.Budget(5, None), 0, 0.01).outcome["stop_reason"]


BESIDE = 'Path(__file__).parent / "tables" / "value.txt"'
# The `use`, the files that stay, and the one that is edited from 1 to 2.
WAYS = {
    "at the top": ("plug.py", {"plug.py": adapter("import helper")}, "helper.py"),
    "in a function": ("plug.py", {"plug.py": adapter(within="import helper")}, "helper.py"),
    "by its name as text": (
        "plug.py",
        {"plug.py": adapter(within="helper = importlib.import_module('helper')")},
        "helper.py",
    ),
    "by a computed name": (
        "plug.py",
        {"plug.py": adapter("helper = importlib.import_module('hel' + 'per')")},
        "on_path/helper.py",
    ),
    "through another module": (
        "code/plug.py",
        {"code/plug.py": adapter("import helper"), "code/helper.py": "from deep import VALUE"},
        "code/deep.py",
    ),
    "in a package": (
        "plug.py",
        {"plug.py": adapter("import kit as helper"), "kit/__init__.py": "from .a.b import VALUE"},
        "kit/a/b.py",
    ),
    "in a plain folder": (
        "plug.py",
        {"plug.py": adapter("from kit import helper")},
        "kit/helper.py",
    ),
    "on Python's path": ("plug.py", {"plug.py": adapter("import helper")}, "on_path/helper.py"),
    "on a path that the plug-in adds": (
        "plug.py",
        {"plug.py": adapter("sys.path.append(str(Path(__file__).parent / 'l'))", "import helper")},
        "l/helper.py",
    ),
    "by a package that is not installed": (
        "kit.plug",
        {"kit/__init__.py": "", "kit/plug.py": adapter("import helper")},
        "helper.py",
    ),
    "as a file beside it": (
        "plug.py",
        {"plug.py": adapter(value=f"({BESIDE}).read_text()[-1]")},
        "tables/value.txt",
    ),
}
HERE, READ = "Path(__file__).parent", "read_text()[-2]"
# The `use`, how it comes by its value, and the file that is edited.
NAMED = {
    "by its suffix": ("plug.py", f"Path(__file__).with_suffix('.txt').{READ}", "plug.txt"),
    "with a number": ("plug.py", f"({HERE} / f'w-{{1 + 2}}.txt').{READ}", "w-3.txt"),
    "by a pattern": ("plug.py", f"next(({HERE} / 'w').glob('*.txt')).{READ}", "w/any.txt"),
    "beside the sweep file": ("src/plug.py", f"({HERE}.parent / 'w' / 'c').{READ}", "w/c"),
    "as a script": ("plug.py", "runpy.run_path('conf.py')['VALUE']", "conf.py"),
    "in a command": ("plug.py", "subprocess.getoutput(f'{sys.executable} -S s.py')", "s.py"),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_an_edit_is_seen_and_the_folder_needs_no_original(tmp_path, monkeypatch, runs_made, way):
    use, files, edited = WAYS[way]
    home, out = tmp_path / "home", tmp_path / "out"
    file = lay_out(home, files | {edited: "VALUE = 1"}, a=use)
    monkeypatch.syspath_prepend(home / "on_path")
    assert values(file, out) == {"a": "1"}
    (home / edited).write_text("VALUE = 2")
    assert values(file, out) == {"a": "2"}

    made = runs_made.count
    shutil.rmtree(home)
    moved = out.rename(tmp_path / "moved")
    assert values(moved, None) == {"a": "2"}
    assert (runs_made.count, os.listdir(moved / "earlier")) == (made, ["1"])
    for folder, value in ((moved, "2"), (moved / "earlier" / "1", "1")):
        assert value_of(stored_source(folder, sweep.load(folder).manifest, "a")) == value


def test_plug_ins_and_the_user_each_keep_their_module_of_one_name(tmp_path, monkeypatch):
    files = {f"{side}/plug.py": adapter(within="import helper") for side in "ab"}
    files |= {f"{side}/helper.py": f"VALUE = {side!r}" for side in ("a", "b", "users")}
    file = lay_out(tmp_path, files, a="a/plug.py", b="b/plug.py")
    monkeypatch.syspath_prepend(tmp_path / "users")
    users = importlib.import_module("helper")
    path = list(sys.path)
    try:
        assert values(file, tmp_path / "out") == {"a": "a", "b": "b"}
        assert (sys.modules["helper"], sys.path) == (users, path)
    finally:
        del sys.modules["helper"]
    shutil.rmtree(tmp_path / "out" / "runs")
    assert values(tmp_path / "out", None) == {"a": "a", "b": "b"}


def test_a_plug_in_without_own_imports_has_the_digest_of_its_text(tmp_path):
    text = adapter("import numpy, random, engine")
    neighbours = dict.fromkeys(("unused.py", "random.py", "engine.py"), "raise SystemExit")
    file = lay_out(tmp_path, neighbours | {"numpy.py": text}, a="numpy.py")
    digest = read_sweep(file).entries["a"].source.digest()
    assert digest == hashlib.sha256(text.encode()).hexdigest()[:16]


def test_another_node_needs_nothing_but_the_source(tmp_path):
    value = f"helper.VALUE + ({BESIDE}).read_text()"
    files = {"plug.py": adapter(within="from kit import helper", value=value)}
    files |= {"kit/helper.py": "VALUE = 'module, '", "tables/value.txt": "file"}
    source = read_sweep(lay_out(tmp_path / "home", files, a="plug.py")).entries["a"].source
    shutil.rmtree(tmp_path / "home")
    script = """
import pickle, sys
source = pickle.load(sys.stdin.buffer)
with source.running():
    print(source.load()().fit(None, None, None, 0).stop_reason, source.digest())
"""
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(source), env=environment
    )
    assert printed.decode().strip() == f"module, file {source.digest()}"


def test_an_edit_in_mid_sweep_does_not_reach_its_runs(tmp_path):
    files = {"plug.py": adapter(within="import helper"), "helper.py": "VALUE = 1"}
    source = read_sweep(lay_out(tmp_path, files, a="plug.py")).entries["a"].source
    (tmp_path / "helper.py").write_text("VALUE = 2")
    assert value_of(source) == "1"


def test_a_run_that_may_have_read_an_edited_file_is_not_saved(tmp_path):
    files = {"plug.py": adapter(value=f"({BESIDE}).read_text()"), "tables/value.txt": "1"}
    worker = Worker(Context.of(read_sweep(lay_out(tmp_path, files, a="plug.py"))))
    (tmp_path / "tables" / "value.txt").write_text("22")
    with pytest.raises(sweep.SweepError, match=r"value\.txt has changed in mid-sweep"):
        worker.perform(Job("a", {}, "nguyen-1", False, 0, sweep.Budget(5, None)))


@pytest.mark.slow
@pytest.mark.parametrize("way", NAMED)
def test_an_edit_to_a_file_that_the_code_names_is_seen(tmp_path, monkeypatch, way):
    use, value, edited = NAMED[way]
    plug_in = adapter("import os, runpy, subprocess", value=value)
    file = lay_out(tmp_path / "home", {use: plug_in, edited: "VALUE = 1; print(1)"}, a=use)
    monkeypatch.chdir(file.parent)
    assert values(file, tmp_path / "out") == {"a": "1"}
    (file.parent / edited).write_text("VALUE = 2; print(2)")
    assert values(file, tmp_path / "out") == {"a": "2"}
    manifest = sweep.load(tmp_path / "out").manifest
    stored = stored_source(tmp_path / "out", manifest, "a")
    assert stored.digest() == read_sweep(file).entries["a"].source.digest()


@pytest.mark.parametrize("path", ["{}.txt", "../{}.txt"])
def test_an_edit_to_a_file_that_a_setting_names_costs_only_that_entry(tmp_path, runs_made, path):
    text = adapter(value=f"({HERE} / self.weights).read_text()")
    files = {"plug.py": text.replace("class Plug:", "class Plug:\n    weights: str")}
    home, out = tmp_path / "home", tmp_path / "out"
    file = lay_out(home, files | {path.format(name): "1" for name in "ab"})
    for name, value in ("a", repr(path.format("a"))), ("b", [path.format("b")]):
        entry = f'[algorithms.{name}]\nuse = "plug.py:Plug"\nweights = {value}\n'
        file.write_text(file.read_text() + entry)
    assert values(file, out) == {"a": "1", "b": "1"}

    made = runs_made.count
    (home / path.format("b")).write_text("2")
    assert values(file, out) == values(out, None) == {"a": "1", "b": "2"}
    assert runs_made.count == made + made / 2
    for name, entry in read_sweep(file).entries.items():
        assert stored_source(out, sweep.load(out).manifest, name).digest() == entry.source.digest()


ELSEWHERE = {
    "in full": "Path('{data}/w.txt')",
    "by its folder and its name": "Path('{data}', 'w.txt')",
    "from the module's folder": f"({HERE} / '..' / 'data/w.txt')",
    "from the current folder": "Path('data/w.txt')",
}


@pytest.mark.parametrize("way", ELSEWHERE)
def test_an_edit_to_a_file_elsewhere_is_seen_and_only_its_checksum_is_kept(
    tmp_path, monkeypatch, runs_made, way
):
    value = ELSEWHERE[way].format(data=tmp_path / "data") + ".read_text()[-1]"
    files = {"plug.py": adapter(value=value), "../data/w.txt": "private 1"}
    (tmp_path / "home").mkdir()
    file, out = lay_out(tmp_path / "home", files, a="plug.py"), tmp_path / "out"
    monkeypatch.chdir(tmp_path)
    assert values(file, out) == {"a": "1"}
    (tmp_path / "data" / "w.txt").write_text("private 2")
    assert values(file, out) == {"a": "2"}
    assert not any(b"private" in each.read_bytes() for each in out.rglob("*") if each.is_file())

    made = runs_made.count
    shutil.rmtree(tmp_path / "data")
    assert (values(out, None), runs_made.count) == ({"a": "2"}, made)


@pytest.mark.parametrize(
    "reading", ["pyarrow.OSFile(str(FILE)).read().decode()", "FILE.read_text()"]
)
def test_an_edit_is_seen_in_a_copy_of_the_project_whatever_reads_the_file(tmp_path, reading):
    """Watching alone would miss a compiled library's reads, and look at the original's file."""
    plug_in = adapter(f"import pyarrow; FILE = {HERE} / '../w.txt'", value=reading)
    (tmp_path / "one" / "src").mkdir(parents=True)
    file = lay_out(tmp_path / "one" / "src", {"plug.py": plug_in, "../w.txt": "1"}, a="plug.py")
    assert values(file, tmp_path / "one" / "out") == {"a": "1"}
    copy = shutil.copytree(tmp_path / "one", tmp_path / "two")
    (copy / "w.txt").write_text("2")
    assert values(copy / "src" / file.name, copy / "out") == {"a": "2"}


@pytest.mark.parametrize("place", ["plug.py", "loop.py"])
def test_numbas_cache_does_not_outlive_an_edit_to_another_module(tmp_path, place):
    loop = "import numba, moves\n@numba.njit(cache=True)\ndef step(): return moves.VALUE"
    top = loop if place == "plug.py" else "from loop import step"
    files = {"plug.py": adapter(top, value="step()"), "loop.py": loop}
    for value in "12":
        file = lay_out(tmp_path, files | {"moves.py": f"VALUE = {value}"}, a="plug.py")
        assert value_of(read_sweep(file).entries["a"].source) == value


def test_a_module_that_could_not_be_watched_is_not_imported(tmp_path, monkeypatch):
    within = "helper = importlib.import_module('hel' + 'per')"
    file = lay_out(tmp_path, {"plug.py": adapter(within=within), "helper.py": ""}, a="plug.py")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match="Put `import helper` at the top"):
        value_of(read_sweep(file).entries["a"].source)


def test_secrets_logs_environments_and_results_are_no_part_of_a_plug_in(tmp_path):
    names = ".env", "calls.log", "env/bin/python", "out/sweep.toml", "../above.txt", "table.txt"
    files = dict.fromkeys([*names, "env/pyvenv.cfg"], "")
    files["out/manifest.json"] = '{"format": "symsweep"}'
    files["plug.py"] = adapter(f"FILES = [Path(__file__).parent / name for name in {names}]")
    source = read_sweep(lay_out(tmp_path / "home", files, a="plug.py")).entries["a"].source
    assert [name for name, file in source.files.items() if not file.is_checksum] == [
        "plug.py",
        "table.txt",
    ]
    assert [file.path.name for file in source.files.values() if file.is_checksum] == ["above.txt"]


def test_a_failure_names_the_line_of_the_users_module(tmp_path):
    files = {"plug.py": adapter("import helper"), "helper.py": "\nVALUE = 1 // 0"}
    with pytest.raises(sweep.InputError, match=r"by zero \(helper.py, line 2"):
        read_sweep(lay_out(tmp_path, files, a="plug.py"))


@pytest.mark.parametrize("top", ["import trace; trace.VALUE", "from trace import VALUE"])
def test_a_failure_names_a_module_that_a_standard_one_hides(tmp_path, top):
    files = {"plug.py": adapter(top), "trace.py": "VALUE = 1"}
    with pytest.raises(sweep.InputError, match=r"not your trace\.py\. Rename yours"):
        read_sweep(lay_out(tmp_path, files, a="plug.py"))
