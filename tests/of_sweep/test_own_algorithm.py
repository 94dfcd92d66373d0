import runpy

import pytest

import sweep
from sweep.spec import read_sweep

from harness import ROOT, rows, run_here, symsweep, write

pytestmark = pytest.mark.usefixtures("blank_figures")

SWEEP = 'budget = 50\nproblems = ["nguyen-1"]\nconfirm = 2\n[algorithms.a]\nuse = "mine.py:Mine"\n'


def plug_in(folder, fields="size: int = 3", seed="0", settings=""):
    text = f"""import dataclasses, os, random, typing, numpy, engine
@dataclasses.dataclass(frozen=True)
class Mine:
    {fields}
    def search(self, rng, evaluator):
        rng = numpy.random.default_rng([engine.below(rng, 999), {seed}])
        tree = evaluator.grammar.blank()
        while True:
            engine.grow(rng, evaluator.grammar, tree, 4)
            evaluator.evaluate(tree)
"""
    write(folder, text, "mine.py")
    return write(folder, SWEEP + settings)


def test_the_example_keeps_the_contract():
    assert sweep.check_algorithm(runpy.run_path(ROOT / "sweeps" / "climb.py")["HillClimb"]) is None


def test_a_plain_dataclass_is_tuned_with_its_own_and_the_shared_settings(tmp_path):
    fields = 'size: int\n    way: typing.Literal["up", "down"] = "up"'
    settings = 'size = [1, 2]\nfunctions = ["-", "cos"]\nbaseline = { size = 5 }'
    made = rows(run_here(plug_in(tmp_path, fields, settings=settings), tmp_path / "out").folder)
    assert {(row["size_as_int"], row["way"], row["evaluations"]) for row in made} == {
        (size, "up", 50) for size in (1, 2, 5)
    }
    assert any("cos(" in row["expression"] for row in made)


@pytest.mark.parametrize("name", ["seed", "Score", "budget", "runs"])
def test_a_setting_that_is_named_like_a_column_gets_another(tmp_path, name):
    file = plug_in(tmp_path, f"{name}: int = 7", settings=f"{name} = [7, 8]")
    results = run_here(file, tmp_path / "out")
    assert sorted(results.sql("FROM trials")[f"{name}_as_int"].to_pylist()) == [7, 8]
    assert not {7, 8} & set(
        results.sql(f"FROM {'trials' if name == 'runs' else 'runs'}")[name.lower()].to_pylist()
    )


@pytest.mark.parametrize(
    ("fields", "settings", "message"),
    [
        ("settings: int = 0", "", "named like a method"),
        ("size: int = 1", '[algorithms.b]\nuse = "__main__:B"', "Put it in a file"),
        ("size: dict = None", "", "which no column can hold"),
        ("size: int", "", "size has no default"),
        ("size: int", "size = [1, 2]", "baseline = { size = ... }"),
        ("tenure: float = 1.0", "[algorithms.tabu]", "would share a column"),
        ("size: int = 1 // 0", "", "by zero (mine.py, line 4"),
        ("size: int = = 3", "", "mine.py, line 4"),
        ("import helpers", "", "put it beside the plug-in"),
    ],
)
def test_a_faulty_class_is_refused_with_the_cause(tmp_path, fields, settings, message):
    with pytest.raises(sweep.InputError) as caught:
        read_sweep(plug_in(tmp_path, fields, settings=settings))
    assert message in str(caught.value)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "message"),
    [
        ("random.getrandbits(30)", "is not repeatable"),
        ("abs(hash('text'))", "is not repeatable"),
        ("int(evaluator.tally.budget)", "twice the budget"),
        ("[][1]", "IndexError: list index out of range (mine.py, line 6, in search)"),
        ("os._exit(3)", "killed its worker"),
    ],
)
def test_check_catches_what_would_spoil_a_sweep(tmp_path, seed, message):
    assert message in symsweep("check", plug_in(tmp_path, seed=seed), code=2).stderr


def test_an_installed_class_is_found_by_its_module(tmp_path, monkeypatch):
    plug_in(tmp_path / "library")
    write(tmp_path / "library", "from library.mine import Mine", "__init__.py")
    monkeypatch.syspath_prepend(tmp_path)
    file = write(tmp_path, SWEEP.replace("mine.py", "library"))
    results = run_here(file, tmp_path / "out")
    assert (results.answer["runs"], results.answer["failed_runs"]) == (12, 0)
    plug_in(tmp_path / "library", seed="1")
    run_here(file, tmp_path / "out")
    assert (tmp_path / "out" / "earlier" / "1").exists()


def test_reading_results_never_runs_the_folders_code(tmp_path):
    out = run_here(plug_in(tmp_path, settings="size = [1, 3]"), tmp_path / "out").folder
    (out / "inputs" / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    results = sweep.load(out)
    assert len(results.studies["a"].trials) == 2
    assert results.best_formula("nguyen-1").expression
    symsweep("report", out)
    symsweep("query", out, "FROM summary")
    assert not (tmp_path / "ran").exists()
