"""One declaration of each column serves the worker, the Parquet files and the docs."""

import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

import sweep
from benchmarks.columns import table
from sweep.methods.record import OUTCOME, PLACE
from sweep.spec.objectives import OBJECTIVES
from sweep.store.schema import outcome_at

from harness import ROOT, rows, run_here, write

ADAPTER = """
from dataclasses import dataclass
import numpy as np
import sweep

@dataclass(frozen=True)
class Counting:
    metrics: str = "numbers"

    def fit(self, x, y, budget, seed):
        figures = {"rows": np.int64(len(y)), "gap": float("nan")}
        if self.metrics == "text":
            figures["mood"] = "fine"
        return sweep.Fitted(lambda rows: rows[:, 0], metrics=figures)
"""
ONE_PROBLEM = {"budget": 300, "problems": ["nguyen-1"], "repetitions": 3, "confirm": 0}


def test_the_docs_have_the_columns_as_they_are_declared():
    """`python -m benchmarks.columns` writes them there."""
    assert table() in (ROOT / "docs" / "results.md").read_text()


def test_a_method_stores_figures_of_its_own(tmp_path):
    entry = {
        "use": f"{write(tmp_path, ADAPTER, 'own.py')}:Counting",
        "metrics": ["numbers", "text"],
    }
    results = run_here(ONE_PROBLEM | {"algorithms": {"own": entry}}, tmp_path / "out")
    query = "SELECT DISTINCT metrics, failure FROM runs ORDER BY metrics_as_str"
    numbers, text = results.sql(query).to_pylist()
    assert numbers["metrics"] == [{"name": "rows", "value": 20}, {"name": "gap", "value": None}]
    assert "must map names to numbers, and has 'mood': 'fine'" in text["failure"]
    runs = results.folder / "runs"
    assert pd.read_parquet(runs)["metrics"].count() == pl.read_parquet(runs)["metrics"].count() == 3


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("limit", [{}, {"seconds": 1}])
def test_a_stored_row_gives_its_own_score(objective, limit, tmp_path):
    document = ONE_PROBLEM | limit | {"objective": objective, "algorithms": {"random": {}}}
    runs = run_here(document, tmp_path / "out").runs
    scores = [OBJECTIVES[objective].score(outcome_at(runs, at)) for at in range(3)]
    assert scores == runs["score"].to_pylist()


def test_a_folder_from_before_a_column_was_added_opens_and_goes_on(tmp_path, runs_made):
    document = ONE_PROBLEM | {"algorithms": {"random": {}}}
    folder = run_here(document, tmp_path / "out").folder
    before = rows(folder)
    for part in (folder / "runs").iterdir():
        pq.write_table(pq.read_table(part).drop_columns("metrics"), part)
    assert rows(folder) == before
    run_here(document | {"repetitions": 4}, folder)
    assert runs_made.count == 4
    assert pd.read_parquet(folder / "runs").columns.isin([*PLACE, *OUTCOME]).sum() == len(
        PLACE | OUTCOME
    )
    assert sweep.load(folder).is_finished
