"""A user's kernel is kept on disk, is never stale, and has its mistakes explained."""

import os
import subprocess
import sys
import types

import numba
import numpy as np
import pytest

import engine
from engine.compiler.fingerprints import fingerprint

SCRIPT = """
import sys, numpy as np, engine, helpers
from engine.compiler.steps import Layer, new_own

TABLE = np.array([float(sys.argv[1])])

@engine.kernel
def part(own, x):
    return TABLE[0] + helpers.tens() + 100 * engine.tabu.similarity(own, x, x, 1.0)

@engine.kernel
def loop(own):
    return engine.tabu.similarity(own, 0, 0, 1.0)

@engine.kernel
def replacing(own, branch, fragment, correlation):
    return part(own, 0)

own = new_own((Layer(engine.tabu.similarity, (replacing,), 0),), (1,), {})
print(loop(own), "loaded" if loop.for_python.stats.cache_hits else "compiled")
"""
HELPERS = "import engine\nN = 10\n@engine.kernel\ndef tens():\n    return N\n"


@pytest.mark.slow
def test_a_part_is_loaded_from_disk_until_anything_that_it_names_changes(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    environment = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}

    def answer(value, helpers):
        (tmp_path / "helpers.py").write_text(helpers)
        command = [sys.executable, "script.py", value]
        printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | environment)
        return printed.decode().strip()

    assert answer("1", HELPERS) == "111.0 compiled"
    assert answer("1", HELPERS + "UNUSED = 1") == "111.0 loaded"
    assert answer("2", HELPERS) == "112.0 compiled"
    assert answer("1", HELPERS.replace("10", "20")) == "121.0 compiled"


def cells(*texts, **known):
    space = {"engine": engine, "np": np, "__name__": "__main__"} | known
    for text in texts:
        exec(compile(text, "cell.py", "exec"), space)
    return space


def test_a_run_follows_a_helper_or_a_constant_that_a_later_cell_has_changed():
    helper = "@engine.kernel\ndef helper(): return N * {}".format
    space = cells("N = 1", helper(1), "@engine.kernel\ndef outer(): return helper()")

    def search(rng, evaluator):
        evaluator.evaluate(engine.from_text("x0"))
        return str(space["outer"]())

    def answer():
        return engine.run(types.SimpleNamespace(search=search), "nguyen-1", 9, 0).stop_reason

    answers = [answer()]
    for cell in "N = 2", helper(10), "N = 1", helper(1):
        exec(compile(cell, "cell.py", "exec"), space)
        answers.append(answer())
    assert answers == ["1", "2", "20", "10", "1"]
    space["N"] = 2
    assert space["outer"]() == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (1, 1.0),
        (0.0, -0.0),
        ((1, 2), (1, 3)),
        (np.zeros(2000), np.eye(1, 2000, 1000)[0]),
        (np.sin, np.cos),
        (engine.below, engine.normal),
        (engine.Symbol.ADD, engine.Symbol.MUL),
    ],
)
def test_unlike_values_give_unlike_fingerprints(one, other):
    text = "@engine.kernel\ndef f(): return VALUE"
    prints = [fingerprint(cells(text, VALUE=value)["f"]) for value in (one, one, other)]
    assert prints[0] == prints[1] != prints[2]
    assert prints[0].is_lasting


def test_a_global_that_is_only_named_like_an_attribute_does_not_count():
    text = "@engine.kernel\ndef f(own): return own.radius"
    assert len({fingerprint(cells(text, radius=value)["f"]) for value in (1, [])}) == 1


def test_code_that_rests_on_something_unknown_is_not_kept():
    space = cells("@engine.kernel\ndef f(): return g()", g=numba.njit(lambda: 3))
    assert (space["f"](), fingerprint(space["f"]).is_lasting) == (3, False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("return np.zeros(3)[0]", "this needs new memory"),
        ("return plain(1)", "plain is plain Python"),
        ("return missing", "name 'missing' is not defined"),
        ("return tree[0].lenght", "there is no field lenght"),
        ("return tree.size_of", "this array has no size_of"),
        ("return engine.below(3)", r"below takes \(rng, count\), by position"),
        ("return engine.below(1.5, 3)", r"below cannot take \(float64, int\)"),
        ("return engine.belw", "module 'engine' has no attribute 'belw'"),
        ("engine.record(tree, 3, 3)", "record takes .*a name in quotes"),
    ],
)
def test_a_mistake_in_compiling_gets_one_short_line(line, message):
    inner = f"@engine.kernel\ndef inner(tree):\n    x = 1\n    {line}"
    space = cells(inner, "@engine.kernel\ndef outer(tree): inner(tree)", plain=lambda x: x)
    with pytest.raises(
        engine.KernelError, match=f"^cell.py, line 4, in inner: {message}"
    ) as caught:
        space["outer"](engine.from_text("x0"))
    assert len(str(caught.value)) < 300


@pytest.mark.parametrize("line", ["tree[5].value = 1", "engine.copy_branch(tree, tree, 5)"])
def test_a_mistake_in_running_has_the_users_line(line):
    inner = f"@engine.kernel\ndef inner(tree):\n    x = 1\n    {line}"
    space = cells(inner, "@engine.kernel\ndef outer(tree): inner(tree)")
    with pytest.raises(IndexError) as caught:
        space["outer"](engine.from_text("x0"))
    assert caught.value.__notes__ == ["In cell.py, line 4, in inner"]
