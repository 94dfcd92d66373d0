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


@pytest.mark.cluster
def test_a_sweep_its_answer_sql_and_a_formula_work_without_ipywidgets(small, tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    write(tmp_path, SMALL)
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    kernel = AsyncKernelManager(ip="127.0.0.1")
    client = NotebookClient(notebook, kernel, timeout=400, startup_timeout=200)
    client.execute(cwd=tmp_path, cleanup_kc=True)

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
