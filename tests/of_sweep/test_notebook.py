"""A sweep in a real Jupyter kernel."""

import sys

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient

import sweep

from harness import SMALL, rows, write

CELLS = [
    # Whether or not ipywidgets is installed, the kernel cannot import it.
    "import sys; sys.modules['ipywidgets'] = None; print(sys.executable)",
    "import sweep; results = sweep.run('study.toml', 'out', workers=1); results",
    "results.answer['runs']",
    "results.sql('SELECT count(*) FROM runs')[0][0].as_py()",
    "results.sql(\"SELECT current_setting('enable_progress_bar')\")[0][0].as_py()",
    "results.best_formula('nguyen-1')",
]


OWN_CLASS = [
    "from dataclasses import dataclass\nimport engine, sweep\nfrom engine import below\nMOST = 9",
    "@engine.kernel\ndef tries(rng):\n    return MOST + below(rng, 1)",
    """@dataclass(frozen=True)
class Guess:
    depth: int = 2

    def search(self, rng, evaluator):
        tree = evaluator.grammar.blank()
        for _ in range(tries(rng) * self.depth):
            engine.grow(rng, evaluator.grammar, tree, self.depth)
            evaluator.evaluate(tree)
        return str(1 / (self.depth - 4))""",
    "@dataclass(frozen=True)\nclass Mine(Guess):\n    depth: int = 1",
    "@dataclass(frozen=True)\nclass Mine(Guess):\n    depth: int = 3",
    "MOST += 1",
    """keys = {"budget": 99, "problems": ["nguyen-1"], "repetitions": 1, "confirm": 0}
tables = {"a": {"use": Mine}, "b": {"use": Guess, "depth": [2, 4]}}
_ = sweep.run(keys | {"algorithms": tables}, "out", workers=1, report=False)""",
]


def executed(cells, tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    kernel = AsyncKernelManager(ip="127.0.0.1")
    client = NotebookClient(notebook, kernel, timeout=400, startup_timeout=200)
    client.execute(cwd=tmp_path, cleanup_kc=True)
    return notebook


@pytest.mark.cluster
def test_classes_and_a_kernel_from_cells_run_on_ray(tmp_path, monkeypatch):
    executed(OWN_CLASS, tmp_path, monkeypatch)
    assert {
        row["depth"]: row["failure"] or row["evaluations"] for row in rows(tmp_path / "out")
    } == {
        2: 20,
        3: 30,
        4: "ZeroDivisionError: division by zero (cell 3, line 10, in search)",
    }


@pytest.mark.cluster
def test_a_sweep_its_answer_sql_and_a_formula_work_without_ipywidgets(small, tmp_path, monkeypatch):
    write(tmp_path, SMALL)
    notebook = executed(CELLS, tmp_path, monkeypatch)

    python, *later = (cell.outputs[-1] for cell in notebook.cells)
    assert python.text.strip() == sys.executable
    here = sweep.load(small)
    runs, formula = str(here.runs.num_rows), repr(here.best_formula("nguyen-1"))
    assert [output.data["text/plain"] for output in later] == [
        repr(sweep.load(tmp_path / "out")),  # Its sentences may give CPU times, which are its own.
        runs,
        runs,
        "False",
        formula,
    ]
    assert rows(tmp_path / "out") == rows(small)
    assert (tmp_path / "out" / "report" / "index.html").exists()
