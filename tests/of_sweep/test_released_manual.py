"""The sweep files, calls and queries in the docs of the last release still work as they stand."""

import gzip
import shutil
import tomllib

import pytest

import sweep
from sweep.spec import read_sweep

from harness import ROOT, run_here, symsweep, write
from processes import python

MANUAL = ROOT / "tests" / "released" / "manual-dc1f2b7"
TODAYS_DOCS = "".join(page.read_text() for page in ROOT.glob("docs/**/*.md"))

# What the excerpts leave to the reader.
REST_OF_A_SWEEP = {"problems": ["nguyen-1"], "algorithms": {"random": {}}}
ANNEALING = """
from dataclasses import dataclass
import engine

@dataclass(frozen=True)
class Annealing:
    cooling: str = "constant"
    alpha: float = 0.9
    restarts: int = 0

    def search(self, rng, evaluator):
        evaluator.evaluate(engine.from_text("x0"))
"""
TABLE = "x\ttarget\n" + "".join(f"{x}\t{x * x}\n" for x in range(40))


def named(pattern):
    return pytest.mark.parametrize("path", sorted(MANUAL.glob(pattern)), ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A reader's folder, with the examples and the files that the excerpts speak of."""
    folder = shutil.copytree(MANUAL / "sweeps", tmp_path_factory.mktemp("manual") / "home")
    write(folder, ANNEALING, "mine.py")
    (folder / "pmlb").mkdir()
    (folder / "pmlb" / "square.tsv.gz").write_bytes(gzip.compress(TABLE.encode()))
    return folder


@pytest.fixture(scope="module")
def quickstart(home):
    return run_here(home / "quickstart.toml", home / "results" / "quickstart")


def run_briefly(document, out):
    """In full, some of these take an hour. Only the keys that say how much to do are changed."""
    brief = {"repetitions": 1, "trials": 2, "finalists": 2}
    brief["confirm"] = min(document.get("confirm", 2), 2)
    brief |= {"seconds": 0.05} if "seconds" in document else {"budget": 150}
    if "confirm_problems" in document:
        brief |= {"problems": "strogatz-lv1", "confirm_problems": "strogatz-lv2"}
    answer = run_here(document | brief, out).answer
    assert (answer["finished"], answer["failed_runs"]) == (True, 0)


@pytest.mark.manual
def test_the_quickstart_runs_in_full(quickstart):
    assert (quickstart.answer["finished"], quickstart.answer["failed_runs"]) == (True, 0)
    assert quickstart.answer["algorithms"]["tabu"]["verdict"] == "better"


@pytest.mark.slow
@named("sweeps/*.toml")
def test_a_sweep_file_is_read_as_it_is_and_runs(path, home, tmp_path, monkeypatch):
    if path.stem == "rils-rols":
        pytest.importorskip("rils_rols", reason="it takes minutes to build")
    if path.stem == "srbench":
        pytest.importorskip("pyoperon")
    monkeypatch.chdir(home)
    document = tomllib.loads(path.read_text())
    assert read_sweep(home / path.name).entries.keys() == document["algorithms"].keys()
    run_briefly(document, tmp_path)


@pytest.mark.slow
@named("excerpts/*.toml")
def test_an_excerpt_of_a_sweep_file_is_read_as_it_is_and_runs(path, home, tmp_path, monkeypatch):
    document = REST_OF_A_SWEEP | tomllib.loads(path.read_text())
    if "operon" in document["algorithms"]:
        pytest.importorskip("pyoperon")
    if "seconds" not in document:
        document.setdefault("budget", 150)
    monkeypatch.chdir(home)
    assert read_sweep(document).entries.keys() == document["algorithms"].keys()
    run_briefly(document, tmp_path)


def test_the_adapter_makes_runs(tmp_path):
    entry = {"use": f"{MANUAL / 'calls' / 'outside-methods-1.py'}:Polynomial", "degree": [1, 3]}
    run_briefly({"problems": ["nguyen-1"], "algorithms": {"polynomial": entry}}, tmp_path)
    assert sweep.load(tmp_path).answer["algorithms"]["polynomial"]["winner"] == {"degree": 3}


@named("queries/*.sql")
@pytest.mark.manual
def test_a_query_gives_rows(path, quickstart):
    assert quickstart.sql(path.read_text()).num_rows > 0


def is_run_with_todays_docs(code):
    """Other tests run those, word for word. Only the quickstart that they read is another."""
    return f"```python\n{code}```" in TODAYS_DOCS and "results/quickstart" not in code


@pytest.mark.manual
def test_the_calls_run(home, quickstart):
    calls = [path.read_text() for path in sorted(MANUAL.glob("calls/*.py"))]
    code = "\n".join(call for call in calls if not is_run_with_todays_docs(call))
    if "from pump.formula" in code:
        symsweep("fit", "pump.csv", "--target", "head (m)", "--out", "pump", cwd=home)
    assert f"\n{quickstart.runs.num_rows}\n" in python(code, cwd=home)
