import json
import shutil

import numpy as np
import pandas as pd
import pytest

import sweep

import obvious
from harness import ROOT, rows, run_here, symsweep, write

pytestmark = pytest.mark.usefixtures("no_pdfs")

PUMP = pd.read_csv(ROOT / "sweeps" / "pump.csv")
SWEEP = """
budget = 400
repetitions = 2
confirm = 3
problems = [{ file = "pump.csv", target = "head (m)" }]
[algorithms.osgp]
population_size = [10, 20, 30]
"""


def swept(folder, frame=PUMP, text=SWEEP, **saving):
    file = write(folder, text)
    frame.to_csv(folder / "pump.csv", index=False, **saving)
    return run_here(file, folder / "out")


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return swept(tmp_path_factory.mktemp("clean"))


def test_stored_formulas_give_the_stored_scores_on_the_stored_split(clean):
    split = pd.read_parquet(clean.folder / "inputs" / "split-pump.parquet")
    assert split["part"].value_counts().to_dict() == {"training": 120, "test": 39}
    assert (PUMP["head (m)"].iloc[split["row"]].to_numpy() == split["y"]).all()
    known, test = (sorted(split[split["part"] == part]["y"]) for part in ("training", "test"))
    for row in clean.runs.to_pylist():
        parts = clean.formula(row["run_id"]).parts
        held_out = "test" if row["phase"] == "confirm" else "validation"
        for column, part in (("train_nmse", "training"), ("test_nmse", held_out)):
            assert row[column] == pytest.approx(obvious.nmse(row["expression"], *parts[part]))
        assert sorted(parts.pop("test")[1]) == test
        assert sorted(np.concatenate([y for _, y in parts.values()])) == known
        assert len(parts["training"][1]) == pytest.approx(120 if held_out == "test" else 90, abs=3)


def test_test_rows_influence_neither_search_nor_race(clean, tmp_path):
    split = pd.read_parquet(clean.folder / "inputs" / "split-pump.parquet")
    changed = PUMP.copy()
    held = split.query("part == 'test'")["row"]
    changed.loc[held, ["head (m)", "flow (l/s)"]] *= -1000
    before, after = rows(clean.folder), rows(swept(tmp_path, changed).folder)
    for old, new in zip(before, after, strict=True):
        assert old["expression"] == new["expression"]
        assert (old == new) == (old["phase"] != "confirm")


def test_a_file_saved_another_way_gives_the_same_rows_and_resumes_the_folder(clean, tmp_path):
    saving = {"sep": ";", "decimal": ",", "encoding": "utf-16", "lineterminator": "\r\n"}
    text = SWEEP.replace("head (m)", "Head (M)")
    assert rows(swept(tmp_path, text=text, **saving).folder) == rows(clean.folder)
    assert rows(swept(tmp_path).folder) == rows(clean.folder)
    assert not (tmp_path / "out" / "earlier").exists()


def test_a_moved_folder_resumes_and_replays_from_its_own_copies(tmp_path):
    expected = rows(swept(tmp_path / "home").folder)
    moved = shutil.move(tmp_path / "home" / "out", tmp_path / "moved")
    shutil.rmtree(tmp_path / "home")
    max((moved / "runs").iterdir()).unlink()
    assert rows(run_here(moved, None).folder) == expected
    confirming = next(row for row in expected if row["phase"] == "confirm")
    assert "matches its row" in symsweep("replay", moved, confirming["run_id"]).stdout


def test_frames_and_arrays_are_problems_too(clean, tmp_path):
    document = {"budget": 400, "repetitions": 2, "confirm": 3}
    document["algorithms"] = {"osgp": {"population_size": np.array([10, 20, 30])}}
    problems = {
        "frame": {"data": PUMP, "target": "head (m)"},
        "arrays": {"x": PUMP.iloc[:, 1:4].to_numpy(), "y": PUMP["head (m)"]},
    }
    for name, problem in problems.items():
        results = run_here(document | {"problems": [problem | {"name": "pump"}]}, tmp_path / name)
        assert rows(results.folder) == rows(clean.folder)
        assert rows(run_here(results.folder, tmp_path / f"{name} again").folder) == rows(
            clean.folder
        )


def test_a_test_file_is_matched_by_name(tmp_path):
    write(tmp_path, PUMP[120:].iloc[:, ::-1].to_csv(index=False), "later.csv")
    results = swept(tmp_path, PUMP[:120], SWEEP.replace(" }]", ', test_file = "later.csv" }]'))
    row = results.sql("FROM runs WHERE phase = 'confirm' LIMIT 1").to_pylist()[0]
    errors = results.formula(row["run_id"]).predict(PUMP[120:]) - PUMP["head (m)"][120:]
    assert row["test_nmse"] == pytest.approx(np.mean(errors**2) / np.var(PUMP["head (m)"][120:]))


@pytest.mark.parametrize("scale", [2.0**-50, 2.0**76])  # About 1e-15 and 1e23, without rounding.
def test_a_scaled_target_fits_as_well(clean, tmp_path, scale):
    results = swept(tmp_path, PUMP.assign(**{"head (m)": PUMP["head (m)"] * scale}))
    scores = [[row["score"] for row in rows(each.folder)] for each in (results, clean)]
    assert scores[0] == pytest.approx(scores[1])


def test_any_column_name_works_and_predicting_goes_by_name(tmp_path):
    names = ["N", "E", "lambda", "sin", "a b", "a_b", "x0", "w [kg]"]
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (60, 8)), columns=names)
    frame["head (m)"] = frame.to_numpy() @ np.arange(1, 9)
    results = swept(tmp_path, frame, SWEEP.replace("400", "4000"))
    formula = results.best_formula("pump")
    expected = obvious.output(formula.expression, frame[names].to_numpy())
    assert (formula.predict(frame.iloc[:, ::-1]) == expected).all()
    symbolic = formula.to_sympy()
    assert {"a b", "a_b", "lambda", "sin"} <= {symbol.name for symbol in symbolic.free_symbols}
    values = {symbol: frame[symbol.name][0] for symbol in symbolic.free_symbols}
    assert float(symbolic.subs(values)) == pytest.approx(expected[0])
    assert r"\text{a\_b}" in formula.to_latex()
    with pytest.raises(sweep.InputError, match="no column 'a b'"):
        formula.predict(frame.drop(columns="a b"))


def test_the_report_gives_a_linear_reference_and_the_limits_of_one_split(clean):
    split = pd.read_parquet(clean.folder / "inputs" / "split-pump.parquet").assign(one=1)
    known, test = (split[(split["part"] == "test") == side] for side in (False, True))
    inputs = ["one", "x0", "x1", "x2"]
    errors = test[inputs] @ np.linalg.lstsq(known[inputs], known["y"])[0] - test["y"]
    page = clean.report().read_text()
    assert f"A linear model has test R² {1 - np.mean(errors**2) / np.var(test['y']):.5g}" in page
    assert "this one split" in page
    assert "rig" in json.loads((clean.folder / "manifest.json").read_text())["data"]["pump"]["read"]


def test_a_target_that_is_constant_on_a_part_is_refused(tmp_path):
    with pytest.raises(sweep.InputError, match=r"is constant"):
        swept(tmp_path, PUMP.assign(**{"head (m)": [2.0] + [1.0] * 159}))
