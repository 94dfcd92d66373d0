"""The README and the docs, followed to the letter."""

import os
import re
import shlex

import pytest

import sweep
from sweep.methods.record import OUTCOME, PLACE

from harness import NEW_PYTHON, ROOT, Launched, symsweep
from processes import python

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder in which every `symsweep` command of the README has been given."""
    folder = tmp_path_factory.mktemp("home")
    lines = [line for block in blocks(PAGES[0], "sh") for line in block.splitlines()]
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("symsweep")
    ]
    assert {"init", "check", "run", "query", "dashboard"} <= {command[0] for command in commands}
    for command in commands:
        if command[0] == "dashboard":
            with Launched(folder, *command, "--port", 0, program=NEW_PYTHON) as server:
                server.until(lambda server=server: "http://127.0.0.1" in server.output)
        else:
            printed = symsweep(*command, cwd=folder, program=NEW_PYTHON).stdout
            (folder / f"{command[0]}.txt").write_text(printed)
    return folder


@pytest.mark.manual
def test_the_readme_shows_what_the_quickstart_prints(home):
    printed = " ".join((home / "run.txt").read_text().split())
    (shown,) = blocks(PAGES[0], "text")
    # Tabu's figures are left out: they follow the model's proposals, and so NumPy's version.
    steady = r"Recommended.*|  abcp: .*\n.*\n.*|These claims.*|What matters in abcp.*\n.*"
    parts = re.findall(steady, shown)
    assert len(parts) == 4
    for part in parts:
        assert " ".join(part.split()) in printed
    assert re.search(r"tabu: cut_points=[^:]* \(the winner\) It is better than the base", printed)
    assert len((home / "run.txt").read_text().splitlines()) <= 24
    runs = sweep.load(home / "results" / "quickstart").answer["runs"]
    planned = re.search(r"At most ([\d,]+) runs", (home / "check.txt").read_text())[1]
    # A setting that the winner shares with its baseline saves 90 runs of the ablation.
    assert int(planned.replace(",", "")) - runs in (0, 90, 360)


@pytest.mark.manual
def test_the_docs_queries_give_rows(home):
    queries = [query for page in PAGES for query in blocks(page, "sql")]
    assert len(queries) >= 3
    for query in queries:
        assert sweep.load(home / "results" / "quickstart").sql(query).num_rows > 0


@pytest.mark.manual
def test_the_docs_python_runs(home):
    symsweep("init", "own-data", cwd=home)
    symsweep("init", "own-algorithm", cwd=home)
    code = "\n".join(block for page in PAGES for block in blocks(page, "python"))
    assert "check_algorithm" in code
    (home / "examples.py").write_text(code)  # A class in it needs its source.
    python("import runpy; runpy.run_path('examples.py', run_name='__main__')", cwd=home)


def test_the_docs_describe_every_column():
    text = (ROOT / "docs" / "results.md").read_text()
    assert not [name for name in PLACE | OUTCOME if f"`{name}`" not in text]


def test_list_names_problems_settings_and_examples():
    listing = symsweep("list").stdout
    for pattern in (r"pagie-1 .* 676", r"fragments +100", r"colony_size +250", "tabu-balance"):
        assert re.search(pattern, listing)


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "pump.csv").write_text("mine")
    assert "pump.csv exists" in symsweep("init", "own-data", cwd=tmp_path, code=2).stderr
    assert os.listdir(tmp_path) == ["pump.csv"]
    assert "'quickstart'" in symsweep("init", "quikstart", cwd=tmp_path, code=2).stderr
