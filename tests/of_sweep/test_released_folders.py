"""Folders that released versions wrote open whole, replay, and go on."""

import hashlib
import json
import re
import shutil
import tomllib
import urllib.request

import duckdb
import pandas as pd
import polars as pl
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from optuna_dashboard import get_note

import sweep

from harness import ROOT, Launched, rows, run_here, symsweep, write

pytestmark = pytest.mark.usefixtures("no_pdfs")

RELEASED = ROOT / "tests" / "released" / "format-1"
each_folder = pytest.mark.parametrize("name", ["finished", "interrupted"])


def in_todays_words(effect):
    """The same figures, in the wording that names the interval."""
    if effect is None:
        return None
    either_way = r"(?:[\d.,]+ \w+ (?:lower|higher)|tied) \(from (.*) to (.*)\)"
    effect = re.sub(either_way, r"between \1 and \2 (95% interval)", effect)
    return re.sub(r"\(([\d.,]+ to )", r"(95% interval: \1", effect)


def assert_same_effect(now, was, results):
    """On a table, the interval now covers the luck of the rows too."""
    if results.manifest.data:
        assert now["difference"]["value"] == pytest.approx(was["difference"]["value"])
    else:
        assert now["effect"] == in_todays_words(was.get("effect"))


def opened(name, tmp_path):
    return sweep.load(shutil.copytree(RELEASED / name, tmp_path / name))


@pytest.mark.slow
@each_folder
def test_a_released_folder_keeps_its_runs_and_its_verdicts(name, tmp_path):
    results, then = opened(name, tmp_path), json.loads((RELEASED / f"{name}.json").read_text())
    assert results.runs.num_rows == then["runs"]
    assert results.answer["finished"] == then["finished"]
    for entry, was in then["algorithms"].items():
        now = results.answer["algorithms"][entry]
        for key in ("verdict", "winner", "baseline"):
            assert now[key] == was[key]
        assert_same_effect(now, was, results)
        assert len(results.studies[entry].trials) == was["trials"]
    lost = {name for name, entry in then["algorithms"].items() if entry["verdict"] == "worse"}
    now = {(pair["first"], pair["second"]): pair for pair in results.answer["comparisons"]}
    for was in then["comparisons"]:
        if not lost & {was["first"], was["second"]}:
            pair = now[was["first"], was["second"]]
            assert pair["verdict"] == was["verdict"]
            assert_same_effect(pair, was, results)
    assert "Methods" in results.report().read_text()


def test_the_dashboard_hands_over_todays_recommendation_for_a_released_folder(tmp_path):
    results = opened("finished", tmp_path)
    with Launched(tmp_path, "dashboard", results.folder, "--port", 0) as server:
        server.until(lambda: "Ctrl-C" in server.output)
        address = re.search(r"http://\S+", server.output)[0]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        served = json.load(opener.open(f"{address}api/studies/1"))["note"]["body"]
    assert served.startswith(get_note(results.studies["guided"]))
    assert "max_length = 80" in served
    assert "max_length = 12" not in served


@pytest.mark.parametrize(
    ("entry", "problem"), [("climb", "pump"), ("tabu", "pump"), ("tabu", "nguyen-1")]
)
def test_a_released_row_replays(entry, problem, tmp_path):
    results = opened("finished", tmp_path)
    runs = results.runs.to_pandas().query("algorithm == @entry and problem == @problem")
    phase = "confirm" if entry == "climb" else "search"
    printed = symsweep(
        "replay", results.folder, runs[runs["phase"] == phase]["run_id"].min()
    ).stdout
    assert "The run matches its row" in printed
    assert "revised" not in printed


def test_a_row_of_a_revised_algorithm_says_so(tmp_path):
    results = opened("finished", tmp_path)
    runs = results.runs.to_pandas().query("algorithm == 'guided' and problem == 'nguyen-1'")
    rejected_at_first = runs[runs["trace"].map(lambda trace: trace[0]["evaluations"] > 1)]
    printed = symsweep("replay", results.folder, rejected_at_first["run_id"].min(), code=1).stdout
    assert "guided has since been revised" in printed


@pytest.mark.parametrize(("keys", "attempts"), [("", 2), ('sampler = "tpe"\n', 1)])
def test_an_interrupted_release_folder_goes_on_with_all_its_runs(
    keys, attempts, tmp_path, runs_made
):
    """Its release searched by TPE. Today's default is a change, and confirmation had begun."""
    folder = opened("interrupted", tmp_path).folder
    before = rows(folder)
    file = write(tmp_path, keys + (folder / "sweep.toml").read_text())
    answer = run_here(file, folder).answer
    assert (answer["finished"], answer["attempts"]) == (True, attempts)
    assert runs_made.count == answer["runs"] - len(before)
    after = {row["run_id"]: row for row in rows(folder)}
    for row in before:
        is_unchanged = answer["algorithms"][row["algorithm"]]["attempts"] == 1
        moves_up = row["phase"] == "race" or (row["phase"] == "confirm" and is_unchanged)
        attempt = attempts if moves_up else 1
        assert after[row["run_id"]] == row | {"keep_front": False, "attempt": attempt}
    assert rows(folder / "earlier" / "1") == before


def test_a_finished_release_folder_is_not_searched_again_by_todays_default(tmp_path, runs_made):
    folder = opened("interrupted", tmp_path).folder
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"finished_runs": 126}))
    (folder / "optuna.log").unlink()
    results = run_here(folder, None)
    assert (runs_made.count, results.manifest.sweep["algorithms"]["tabu"]["sampler"]) == (0, "tpe")
    assert len(results.studies["tabu"].trials) == 14

    write(
        folder,
        (folder / "sweep.toml").read_text().replace("trials = 14", "trials = 15"),
        "sweep.toml",
    )
    assert run_here(folder, None).answer["algorithms"]["tabu"]["trials"] == 15


def test_a_finished_release_folder_whose_runs_all_hold_stays_finished(tmp_path, runs_made):
    """Its baseline was no finalist, as today it would be."""
    folder = opened("grid", tmp_path).folder
    before, then = rows(folder), json.loads((RELEASED / "grid.json").read_text())
    answer = run_here(folder, None).answer
    assert (runs_made.count, answer["finished"], answer["attempts"]) == (0, True, 1)
    assert rows(folder) == before
    assert answer["comparisons"][0]["effect"] == in_todays_words(then["comparisons"][0]["effect"])


def test_a_finished_release_folder_remakes_only_what_no_longer_holds(tmp_path, runs_made, capsys):
    """Guided has been revised, and data files are split in another way."""
    folder = opened("finished", tmp_path).folder
    before = rows(folder)
    assert run_here(folder, None, quiet=False).answer["attempts"] == 2
    holding = [r for r in before if r["algorithm"] != "guided" and r["problem"] == "nguyen-1"]
    old_ids = {row["run_id"] for row in before}
    remade = {job.run_id for job in runs_made.jobs} & old_ids
    kept = {row["run_id"] for row in rows(folder)} & old_ids - remade
    assert kept == {row["run_id"] for row in holding}
    assert f"Keeping {len(holding)} of its 124 runs" in (said := capsys.readouterr().err)
    assert "the rows of pump or their split have changed; this release has revised guided" in said
    assert rows(folder / "earlier" / "1") == before


def test_a_new_column_is_null_in_old_rows_and_plain_readers_read_on(tmp_path):
    results = opened("interrupted", tmp_path)
    assert results.runs["size"].null_count == results.runs.num_rows == 126
    assert results.sql("SELECT count(size), count(*) FROM runs").to_pandas().values.tolist() == [
        [0, 126]
    ]
    runs, total = results.folder / "runs", run_here(results.folder, None).runs.num_rows
    assert len(pd.read_parquet(runs)["size"]) == len(pl.read_parquet(runs)["size"]) == total
    assert duckdb.sql(f"SELECT count(*), count(size) FROM '{runs}/*.parquet'").fetchall() == [
        (total, total - 126)
    ]


def with_a_setting_named_size(folder):
    """As the release would have written it, had the plug-in's `patience` had that name."""
    digests = []
    for file in ("inputs/climb.py", "sweep.toml", "manifest.json"):
        text = (folder / file).read_text()
        texts = text, text.replace("patience", "size")
        digests = digests or [hashlib.sha256(each.encode()).hexdigest()[:16] for each in texts]
        (folder / file).write_text(texts[1].replace(*digests))
    for part in (folder / "runs").iterdir():
        table = pq.read_table(part).rename_columns({"patience": "size"})
        varied = pc.replace_substring(table["varied"], "patience", "size")
        pq.write_table(table.set_column(table.column_names.index("varied"), "varied", varied), part)
    return sweep.load(folder)


def test_a_released_setting_with_a_newer_columns_name_opens_and_goes_on(tmp_path, capsys):
    before = opened("finished", tmp_path)
    answer, values = before.answer, before.runs["patience"].to_pylist()
    results = with_a_setting_named_size(before.folder)
    assert results.runs["size_as_int"].to_pylist() == values
    assert results.answer["comparisons"][0]["effect"] == answer["comparisons"][0]["effect"]
    assert {entry["standing"]["size"] for entry in results.answer["algorithms"].values()} == {None}

    run_here(results.folder, None, quiet=False)
    assert "The setting size of climb is in the column size_as_int." in capsys.readouterr().err
    kept = [row for row in rows(tmp_path / "finished") if row["size"] is None]
    assert {row["size_as_int"] for row in kept} == set(values)


def of_format_2(name, tmp_path):
    """The folder, opened, and the answer that its release gave."""
    folder = RELEASED.with_name("format-2") / name
    then = json.loads(folder.with_suffix(".json").read_text())
    return sweep.load(shutil.copytree(folder, tmp_path / name)), then


def test_a_folder_of_format_2_keeps_its_sizes_and_its_times(tmp_path):
    results, then = of_format_2("timed", tmp_path)
    assert (
        results.answer["algorithms"]["abcp"]["standing"] == then["algorithms"]["abcp"]["standing"]
    )
    assert results.sql("FROM traces")["cpu_seconds"].null_count == 0


def test_a_line_that_format_2_took_for_a_parabola_is_no_longer_recovered(tmp_path, blank_figures):
    results, then = of_format_2("timed", tmp_path)
    assert then["algorithms"]["line"]["confirmed_score"]["value"] == 0.5
    line = results.answer["algorithms"]["line"]
    assert (line["confirmed_score"]["value"], line["standing"]["recovered"]) == (0, 0)
    runs = results.runs.to_pandas()
    assert len(runs) == then["runs"]
    assert runs.groupby("algorithm")["recovered"].any().to_dict() == {"abcp": True, "line": False}
    assert "Methods" in results.report().read_text()

    after = run_here(results.folder, None).runs.to_pandas()
    assert not after.query("algorithm == 'line'")["recovered"].any()
    assert set(runs.query("algorithm == 'abcp'")["run_id"]) <= set(after["run_id"])


def test_a_finished_folder_of_format_2_keeps_its_runs_and_its_answer(
    tmp_path, runs_made, blank_figures
):
    results, then = of_format_2("finished", tmp_path)
    before = rows(results.folder)
    assert "as normal and independent" in results.report().read_text()
    for answer in results.answer, run_here(results.folder, None).answer:
        assert (answer["finished"], answer["attempts"], answer["runs"]) == (True, 1, then["runs"])
        for name, was in then["algorithms"].items():
            now = answer["algorithms"][name]
            for key in "verdict", "winner", "recommended", "standing":
                assert now[key] == was[key]
            assert now["ablation"].keys() == was["ablation"].keys()
            assert now["difference"]["value"] == pytest.approx(was["difference"]["value"])
            assert now["difference"]["high"] > was["difference"]["high"]  # The rows' luck.
    assert [job for job in runs_made.jobs if job.run_id] == []
    assert rows(tmp_path / "finished") == before


def test_an_interrupted_folder_of_format_2_goes_on_to_the_rows_of_an_undisturbed_one(
    tmp_path, runs_made
):
    results, then = of_format_2("interrupted", tmp_path)
    document = tomllib.loads((results.folder / "sweep.toml").read_text())
    answer = run_here(results.folder, None).answer
    assert (answer["finished"], answer["attempts"]) == (True, 1)
    assert runs_made.count == answer["runs"] - then["runs"]
    assert rows(tmp_path / "interrupted") == rows(run_here(document, tmp_path / "anew").folder)
