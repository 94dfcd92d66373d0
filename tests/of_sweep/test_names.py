"""What users name never becomes our syntax."""

import keyword
import re

import duckdb
import pytest

from sweep.spec.columns import is_reserved

from harness import ROOT, run_here, write

PLUG_IN = """
import dataclasses
import engine

def search(self, rng, evaluator):
    tree = evaluator.grammar.blank()
    while True:
        engine.grow(rng, evaluator.grammar, tree, 2 + self.step)
        evaluator.evaluate(tree)

fields = [(name, int, 1) for name in {names}]
Mine = dataclasses.make_dataclass("Mine", fields, namespace={{"search": search}}, frozen=True)
"""
SHARED = {"functions", "constants", "fitness", "max_length", "max_depth", "search"}


def awkward_names():
    """SQL's reserved words, and every alias, view and parameter of a query in the source."""
    source = "".join(path.read_text() for path in (ROOT / "sweep").rglob("*.py"))
    own = re.findall(r"(?:\bAS |\$|FROM |JOIN |\(.*, lambda |WITH )([a-z_]\w*)", source)
    reserved = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category = 'reserved'"
    names = {*own, *(name for (name,) in duckdb.sql(reserved).fetchall()), "step", "reading"}
    return sorted(n for n in names - SHARED if not (is_reserved(n) or keyword.iskeyword(n)))


@pytest.mark.slow
def test_no_name_of_a_setting_an_entry_or_a_problem_breaks_a_query(tmp_path, blank_figures):
    names = awkward_names()
    use = f"{write(tmp_path, PLUG_IN.format(names=names), 'mine.py')}:Mine"
    problem = {"name": "it's $ids\"", "formula": "x**2", "ranges": {"x": [1, 2]}}
    algorithms = {"select": {"use": use, "step": [1, 2], "order": [1, 2]}, "runs": {"use": use}}
    document = {"budget": 50, "problems": ["nguyen-7", problem], "repetitions": 2, "confirm": 4}
    results = run_here(document | {"algorithms": algorithms}, tmp_path / "out", report=True)

    assert len(names) > 80
    assert results.answer["algorithms"]["select"]["trials"] == 4
    trials = results.sql("FROM trials WHERE algorithm = 'select'").to_pylist()
    assert sorted((t["step"], t["order"]) for t in trials) == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert all(trial["complete"] and set(names) <= trial.keys() for trial in trials)
    assert results.sql("FROM traces").num_rows >= results.runs.num_rows
    assert results.compare({"step": 2, "order": 1}, {"step": 2, "order": 2})["runs"] >= 4
