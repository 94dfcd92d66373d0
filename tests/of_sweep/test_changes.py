"""After any change the same command goes on, with every run that still holds."""

import dataclasses
import hashlib
import importlib
import json
import math
import os
import shutil

import numpy as np
import pandas as pd
import pytest

import engine
import sweep
from sweep.spec import ids, read_sweep

from harness import BLANK_FIGURES, Crash, rows, run_here, symsweep, write
from processes import python

pytestmark = pytest.mark.usefixtures("blank_figures")

PLUG_IN = """
from dataclasses import dataclass
import engine

@dataclass(frozen=True)
class Guess:
    depth: int = 3

    def search(self, rng, evaluator):
        tree = evaluator.grammar.blank()
        for _ in range(5):
            engine.grow(rng, evaluator.grammar, tree, self.depth)
            evaluator.evaluate(tree)
"""
STUDY = """
seed = 5
budget = 100
problems = ["nguyen-1", { file = "table.csv", target = "y" }]
objective = "train_error"
trials = 6
repetitions = 2
finalists = 3
confirm = 3

[algorithms.own]
use = "guess.py:Guess"
depth = [2, 3, 4]

[algorithms.tabu]
cut_points = { low = 2, high = 20 }
moves = 50
pool_size = 60
baseline = { cut_points = 1 }
"""
X = np.linspace(1, 2, 30)
Y = np.array([math.exp(x) for x in X])  # The last bit of NumPy's depends on the CPU.


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("study")
    write(home, PLUG_IN, "guess.py")
    pd.DataFrame({"x": X, "y": Y}).to_csv(home / "table.csv", index=False)
    symsweep(
        "run", write(home, STUDY), "--out", home / "out", "--workers", 0, program=BLANK_FIGURES
    )
    return home


@pytest.fixture
def home(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "home")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def go_on(home, **options):
    return run_here(home / "study.toml", home / "out", **options)


def timed(folder):
    """Each run by what decides it, with its CPU time, which no second making would repeat."""
    table = sweep.load(folder).runs.to_pylist()
    return {(row["seed"], row["expression"], row["cpu_seconds"]): row for row in table}


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def as_if_unfinished(folder):
    """A new release leaves a finished folder as it is."""
    manifest = sweep.load(folder).manifest
    manifest.finished_runs = None
    manifest.write(folder)


def replays(results):
    """Whether making every row of the folder again gives that row."""
    from sweep.cli.replay import _compared, _job_for, _worker_for
    from sweep.store.schema import as_stored

    workers = {}
    for row in results.runs.to_pylist():
        place = row["algorithm"], row["problem"]
        worker = workers[place] = workers.get(place) or _worker_for(results, row)
        outcome = worker.perform(_job_for(results, worker, row))
        again = as_stored(outcome)
        if any(again[name] != row[name] for name in _compared(results, row)):
            return False
    return True


EDITS = {
    "a fix in a plug-in": (
        ("guess.py", "range(5)", "range(6)"),
        "the code of own has changed",
        lambda row: row["algorithm"] == "tabu",
    ),
    "a new problem": (
        ("study.toml", '["nguyen-1",', '["nguyen-2", "nguyen-1",'),
        "the problem nguyen-2 is new",
        lambda row: True,
    ),
    "a new entry": (
        ("study.toml", "[algorithms.tabu]", "[algorithms.abcp]\n[algorithms.tabu]"),
        "the entry abcp is new",
        lambda row: True,
    ),
    "a wider range": (
        ("study.toml", "high = 20", "high = 40"),
        "algorithms.tabu.cut_points.high was 20 and is now 40",
        lambda row: True,
    ),
    "one more choice": (
        ("study.toml", "[2, 3, 4]", "[1, 2, 3, 4]"),
        "algorithms.own.depth was [2, 3, 4] and is now [1, 2, 3, 4]",
        lambda row: True,
    ),
    "a narrower range": (
        ("study.toml", "high = 20", "high = 10"),
        "high was 20 and is now 10",
        lambda row: not (row["cut_points"] or 0) > 10,
    ),
    "a fixed setting that now varies": (
        (
            "study.toml",
            "pool_size = 60\nbaseline = {",
            "pool_size = [60, 99]\nbaseline = { pool_size = 60,",
        ),
        "pool_size was 60 and is now not given",
        lambda row: True,
    ),
    "another fixed setting": (
        ("study.toml", "pool_size = 60", "pool_size = 61"),
        "pool_size was 60 and is now 61",
        lambda row: row["algorithm"] == "own",
    ),
    "a renamed entry": (
        ("study.toml", "[algorithms.own]", "[algorithms.mine]"),
        "the entry own is gone",
        lambda row: True,
    ),
    "a corrected cell": (
        ("table.csv", "\n1.0,", "\n1.001,"),
        "the rows of table or their split have changed",
        lambda row: row["problem"] == "nguyen-1",
    ),
    "another objective": (
        ("study.toml", "train_error", "anytime"),
        'objective was "train_error" and is now "anytime"',
        lambda row: True,
    ),
    "more repetitions": (
        ("study.toml", "repetitions = 2", "repetitions = 3"),
        "repetitions was 2 and is now 3",
        lambda row: True,
    ),
    "a tolerance": (
        ("study.toml", "seed = 5", "seed = 5\ntolerance = 0.01"),
        "hits on problems with units are now counted",
        lambda row: row["problem"] == "nguyen-1",
    ),
    "another budget": (
        ("study.toml", "budget = 100", "budget = 101"),
        "budget was 100 and is now 101",
        lambda row: False,
    ),
}
# Where an edit does not change them all.
CHANGED_ENTRIES = {
    **{name: [] for name in ("a new entry", "a renamed entry")},
    **{name: ["own"] for name in ("a fix in a plug-in", "one more choice")},
    **{name: ["tabu"] for name in EDITS if "range" in name or "fixed" in name},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", EDITS)
def test_an_edit_keeps_every_unaffected_run_and_no_other(name, home, runs_made, capsys):
    (file, old, new), message, is_unaffected = EDITS[name]
    before, files = timed(home / "out"), contents(home / "out")
    edit(home / file, old, new)
    results = go_on(home, quiet=False)
    after, said = timed(home / "out"), capsys.readouterr().err

    kept = before.keys() & after.keys()
    assert kept == {key for key, row in before.items() if is_unaffected(row)}
    assert runs_made.count == len(after) - len(kept)
    assert message in said
    assert f"Keeping {len(kept)} of its {len(before)} runs" in said
    assert contents(home / "out" / "earlier" / "1") == files

    assert results.answer["finished"]
    changed = CHANGED_ENTRIES.get(name, ["own", "tabu"])
    old_seeds = {row["seed"] for row in before.values()}
    for entry, found in results.answer["algorithms"].items():
        query = "FROM counted WHERE phase = 'confirm' AND algorithm = ?"
        judging = set(results.sql(query, [entry])["seed"].to_pylist())
        assert len(judging) == 3 * len(results.answer["problems"])
        expected = (2, set()) if entry in changed else (1, judging)
        assert (found["attempts"], old_seeds & judging) == expected
    assert replays(results)


@pytest.mark.slow
def test_split_and_reordered_entries_keep_their_runs(tmp_path, runs_made):
    document = {"budget": 50, "problems": ["nguyen-1"], "repetitions": 2, "confirm": 0}
    lengths = {"max_length": [5, 9]}
    run_here(document | {"algorithms": {"random": lengths | {"max_depth": [3, 4]}}}, tmp_path)
    for depths in ((3, 4), (4, 3)):
        entries = {f"{depths}: {d}": {"use": "random", "max_depth": d, **lengths} for d in depths}
        assert run_here(document | {"algorithms": entries}, tmp_path).answer["runs"] == 8
    assert runs_made.count == 8


TINY = {"budget": 20, "problems": ["nguyen-1"], "repetitions": 1, "confirm": 0}


def lengths(choices, **more):
    return {"use": "random", "max_length": choices, **more}


def test_entries_that_are_merged_under_one_of_their_names_keep_their_runs(tmp_path, runs_made):
    run_here(TINY | {"algorithms": {"a": lengths([3, 5]), "b": lengths([7, 9])}}, tmp_path)
    merged = run_here(TINY | {"algorithms": {"a": lengths([3, 5, 7, 9])}}, tmp_path)
    assert merged.answer["runs"] == runs_made.count == 4


def test_a_grid_that_is_cut_down_is_sampled_as_a_fresh_one_would_be(tmp_path):
    document = TINY | {"algorithms": {"a": lengths(list(range(3, 33)))}}
    run_here(document, tmp_path / "cut")
    cut, fresh = (run_here(document | {"trials": 5}, tmp_path / name) for name in ("cut", "fresh"))
    assert rows(cut.folder) == rows(fresh.folder)


def test_each_entry_says_if_its_own_trials_are_from_another_space(tmp_path):
    narrow, wide = ({"low": 10, "high": high} for high in (20, 70))
    entries = {"a": lengths(narrow, max_depth=5), "b": lengths(wide, max_depth=6)}
    run_here(TINY | {"trials": 4, "algorithms": entries}, tmp_path)
    entries |= {"a": lengths(wide, max_depth=5), "c": lengths(wide, max_depth=5)}
    answer = run_here(TINY | {"trials": 4, "algorithms": entries}, tmp_path).answer
    warned = [n for n, e in answer["algorithms"].items() if "before the space" in e["sentence"]]
    assert warned == ["a", "c"]


def test_a_baseline_that_becomes_a_trial_has_its_number_in_all_rows(home):
    edit(home / "study.toml", "low = 2", "low = 1")
    edit(home / "study.toml", "trials = 6", "trials = 8")
    numbers = go_on(home).sql("SELECT DISTINCT trial FROM runs WHERE cut_points = 1")
    assert numbers["trial"].to_pylist() == [6]


def test_a_package_that_the_user_imported_before_editing_it_runs_as_edited(tmp_path, monkeypatch):
    file = write(tmp_path, PLUG_IN, "imported_early.py")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("imported_early")
    edit(file, "5", "12")
    results = run_here(
        TINY | {"algorithms": {"a": {"use": "imported_early:Guess"}}}, tmp_path / "o"
    )
    assert results.runs["evaluations"].to_pylist() == [12]


def test_a_packages_plug_in_is_told_from_its_sibling_and_from_its_edit(tmp_path, monkeypatch):
    package = tmp_path / "two_versions"
    for name, text in {"__init__": "", "v1": PLUG_IN, "v2": PLUG_IN.replace("5", "9")}.items():
        write(package, text, f"{name}.py")
    monkeypatch.syspath_prepend(tmp_path)

    def evaluations(module):
        entry = {"use": f"two_versions.{module}:Guess"}
        document = {"budget": 50, "problems": ["nguyen-1"], "algorithms": {"own": entry}}
        return set(run_here(document, tmp_path / "out").runs["evaluations"].to_pylist())

    assert (evaluations("v1"), evaluations("v2")) == ({5}, {9})
    edit(package / "v2.py", "9", "12")
    assert evaluations("v2") == {12}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_race_runs_of_former_finalists_leave_the_answer_that_of_a_fresh_sweep(tmp_path, seed):
    document = {"seed": seed, "budget": 40, "objective": "success", "tolerance": 0.3}
    document |= {"problems": ["nguyen-1"], "repetitions": 2, "finalists": 8, "confirm": 2}
    document["algorithms"] = {"tabu": {"cut_points": list(range(1, 9)), "fragments": 3}}
    run_here(document, tmp_path / "changed")
    document |= {"problems": ["nguyen-1", "nguyen-2"], "finalists": 4}
    changed, fresh = (
        run_here(document, tmp_path / name).answer["algorithms"]["tabu"]
        for name in ("changed", "fresh")
    )
    assert (changed["winner"], changed["tied_with"]) == (fresh["winner"], fresh["tied_with"])


def test_leaving_the_objective_success_keeps_the_runs_without_their_hits(home, runs_made):
    edit(home / "study.toml", "train_error", "success")
    go_on(home)
    edit(home / "study.toml", "success", "anytime")
    shutil.rmtree(home / "out" / "earlier")
    before = timed(home / "out")
    results = go_on(home)
    assert before.keys() <= timed(home / "out").keys()
    assert results.sql("FROM runs WHERE problem = 'table' AND success NOTNULL").num_rows == 0


def test_edits_of_the_folders_own_copies_do_not_reach_the_former_sweep(home):
    out = home / "out"
    files = contents(out)
    edit(out / "sweep.toml", "budget = 100", "budget = 101")
    edit(out / "inputs" / "guess.py", "range(5)", "range(6)")
    assert run_here(out, None).answer["budget"] == 101
    assert contents(out / "earlier" / "1") == files
    assert "range(6)" in (out / "inputs" / "guess.py").read_text()
    with pytest.raises(sweep.InputError, match="is a former sweep"):
        run_here(out / "earlier" / "1", None)


def test_attempts_count_confirmations_even_if_their_rows_are_deleted(home):
    shutil.rmtree(home / "out" / "runs")
    edit(home / "study.toml", "train_error", "anytime")
    assert go_on(home).answer["attempts"] == 2
    edit(home / "study.toml", "confirm = 3", "confirm = 0")
    go_on(home)
    edit(home / "study.toml", "confirm = 0", "confirm = 4")
    assert go_on(home).answer["attempts"] == 3


def test_a_damaged_former_sweep_does_not_stop_a_change(home, capsys):
    edit(home / "study.toml", "budget = 100", "budget = 101")
    loaded = go_on(home)
    (home / "out" / "earlier" / "1" / "runs" / "part-000001.parquet").write_text("torn")
    edit(home / "study.toml", "budget = 101", "budget = 102")
    assert go_on(home, quiet=False).answer["finished"]
    assert "does not open, so no run is taken" in capsys.readouterr().err
    shutil.rmtree(home / "out" / "earlier")
    with pytest.raises(sweep.InputError, match="has changed since it was loaded"):
        loaded.sql("FROM runs")


def test_entries_that_an_edit_leaves_alone_are_only_confirmed_again(home, runs_made):
    winners = sweep.load(home / "out").answer["algorithms"]
    edit(home / "study.toml", "[algorithms.tabu]", "[algorithms.abcp]\n[algorithms.tabu]")
    entries = go_on(home).answer["algorithms"]
    assert {job.entry for job in runs_made.jobs if not job.confirming} == {"abcp"}
    assert all(entries[name]["winner"] == winners[name]["winner"] for name in winners)


@pytest.mark.slow
def test_a_changed_grid_searches_and_races_as_a_fresh_one_would(home):
    edit(home / "study.toml", "[2, 3, 4]", "[1, 2, 3, 4]")
    edit(home / "study.toml", '["nguyen-1",', '["nguyen-2", "nguyen-1",')
    edit(home / "study.toml", "train_error", "test_error")

    def tuning(folder):
        own = (r for r in rows(folder) if r["algorithm"] == "own" and r["phase"] != "confirm")
        return [row | {"attempt": 0} for row in own]

    changed, fresh = (
        tuning(go_on(home).folder),
        tuning(run_here(home / "study.toml", home / "f").folder),
    )
    assert [row for row in changed if row in fresh] == fresh
    assert all(row["phase"] == "race" for row in changed if row not in fresh)


@pytest.mark.slow
def test_earlier_trials_count_as_trials(home, capsys):
    def trials():
        query = "SELECT cut_points FROM trials WHERE algorithm = 'tabu' ORDER BY trial"
        return sweep.load(home / "out").sql(query)["cut_points"].to_pylist()

    before = trials()
    edit(home / "study.toml", "high = 20", "high = 40")
    go_on(home, quiet=False)
    assert trials() == before
    assert "Earlier trials fill all 6 of tabu. Raise trials" in capsys.readouterr().err
    assert "All trials are from before the space or the sampler changed" in repr(
        sweep.load(home / "out")
    )
    edit(home / "study.toml", "high = 40", "high = 10")
    results = go_on(home, report=True)
    inside = [k for k in before if k <= 10]
    assert trials()[: len(inside)] == inside
    assert len(set(trials())) == len(results.studies["tabu"].trials) == 6
    page = (home / "out" / "report" / "index.html").read_text()
    assert f"{len(inside)} tried before the sweep was changed" in page


def test_undoing_an_edit_brings_the_runs_back_from_earlier(home, runs_made, capsys):
    before = timed(home / "out")
    edit(home / "guess.py", "range(5)", "range(6)")
    go_on(home)
    edit(home / "guess.py", "range(6)", "range(5)")
    runs_made.jobs.clear()
    assert go_on(home, quiet=False).answer["attempts"] == 3
    assert all(job.confirming for job in runs_made.jobs)
    assert before.keys() <= timed(home / "out").keys()
    assert "from the sweeps before it" in capsys.readouterr().err
    assert sorted(os.listdir(home / "out" / "earlier")) == ["1", "2"]


def test_a_change_before_any_confirmation_run_is_no_new_attempt(home, runs_made):
    shutil.rmtree(home / "out")
    runs_made.limit = 20
    with pytest.raises(Crash):
        go_on(home)
    runs_made.limit = None
    edit(home / "study.toml", "high = 20", "high = 40")
    answer = go_on(home).answer
    assert (answer["attempts"], answer["runs"]) == (1, runs_made.count)


@pytest.mark.slow
def test_a_longer_timeout_remakes_only_the_runs_that_passed_it(home, runs_made):
    slow = """import time
        end = time.thread_time() + 0.06 * (self.depth == 4)
        while time.thread_time() < end:
            pass
        tree ="""
    edit(home / "guess.py", "tree =", slow)
    edit(home / "study.toml", "seed = 5", "seed = 5\ntimeout = 0.05")
    failed = set(go_on(home).sql("FROM runs WHERE status = 'failed'")["run_id"].to_pylist())
    searched = set(
        sweep.load(home / "out").sql("FROM runs WHERE phase = 'search'")["run_id"].to_pylist()
    )
    edit(home / "study.toml", "timeout = 0.05", "timeout = 50")
    runs_made.jobs.clear()
    assert go_on(home).answer["failed_runs"] == 0
    assert {job.run_id for job in runs_made.jobs} & searched == failed & searched != set()


def test_an_edit_of_the_engines_source_alone_costs_nothing(home, monkeypatch, runs_made):
    monkeypatch.setattr("engine.SOURCE_DIGEST", "newer")
    results = go_on(home)
    assert (runs_made.count, results.answer["attempts"]) == (0, 1)
    assert results.manifest.versions["engine"].endswith(", newer")
    assert not (home / "out" / "earlier").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "remade"),
    [
        ("abcp", set()),
        ("tabu", {"tabu"}),
        ("shared", {"tabu", "own"}),
        ("scoring", {"tabu", "own"}),
    ],
)
def test_a_revision_remakes_the_runs_that_depend_on_it(home, monkeypatch, runs_made, part, remade):
    as_if_unfinished(home / "out")
    with monkeypatch.context() as release:
        if part == "scoring":
            release.setattr(ids, "SCORING_REVISION", 99)
        else:
            release.setitem(engine.REVISIONS, part, 99)
        assert go_on(home).answer["attempts"] == (2 if remade else 1)
        assert {job.entry for job in runs_made.jobs if not job.confirming} == remade
        assert bool(runs_made.count) == bool(remade)
    with pytest.raises(sweep.InputError, match="written by a newer symsweep"):
        go_on(home)


def test_a_new_setting_changes_no_id_and_costs_no_run(home, monkeypatch, runs_made):
    field = "patience", int, engine.setting(7)
    later = dataclasses.make_dataclass(
        "Tabu", [field], bases=(engine.Tabu,), frozen=True, kw_only=True
    )
    later.__module__ = engine.Tabu.__module__
    before = rows(home / "out")
    monkeypatch.setitem(engine.ALGORITHMS, "tabu", later)
    assert rows(go_on(home).folder) == before
    as_if_unfinished(home / "out")
    after = rows(go_on(home).folder)
    assert {row.pop("patience") for row in after} == {7, None}
    assert (after, runs_made.count) == (before, 0)
    entry = read_sweep(home / "study.toml").entries["tabu"]
    assert entry.configure({"cut_points": 1, "patience": 8}).id != entry.baseline.id


def test_scoring_and_seeding_change_only_with_their_revision(finished, small):
    """If this fails, raise `ids.SCORING_REVISION` and pin the new digest beside it.

    A new revision of an algorithm, or another TPE, moves no row that is pinned here.
    """
    pinned = [r for r in rows(finished / "out") if r["algorithm"] == "own"]
    pinned += [r for r in rows(small) if r["algorithm"] == "abcp"]
    columns = "run_id", "seed", "score", "test_nmse", "success", "test_success", "status"
    essence = json.dumps([[row[column] for column in columns] for row in pinned])
    depends_on = ids.SCORING_REVISION, engine.REVISIONS["shared"], engine.REVISIONS["abcp"]
    assert (depends_on, hashlib.sha256(essence.encode()).hexdigest()[:16]) == (
        (1, 1, 1),
        "b8a2b0e5e75df6ab",
    )


def test_results_that_were_loaded_before_a_change_stay_those_of_their_sweep(home):
    former, before = sweep.load(home / "out"), rows(home / "out")
    assert former.answer["attempts"] == 1
    edit(home / "study.toml", "budget = 100", "budget = 101")
    go_on(home)
    assert former.sql("SELECT DISTINCT budget FROM runs")[0].to_pylist() == [100]
    assert former.runs.num_rows == len(before)
    assert former.report() == home / "out" / "earlier" / "1" / "report" / "index.html"


def test_files_of_the_user_stay_in_place_and_earlier_sweeps_open(home):
    write(home / "out", "mine", "notes.txt")
    edit(home / "study.toml", "high = 20", "high = 40")
    go_on(home)
    assert (home / "out" / "notes.txt").read_text() == "mine"
    former = home / "out" / "earlier" / "1"
    assert "attempts" not in symsweep("report", former, "--details").stdout


# Makes the change-over, and before each step on the disk copies what a SIGKILL would leave.
STEP_BY_STEP = """
import itertools, os, subprocess, sys
from pathlib import Path
from sweep.spec import read_sweep
from sweep.store.folder import claim

plan, steps = read_sweep("study.toml"), itertools.count()

def copy(event, _):
    if event in ("os.rename", "os.mkdir", "os.rmdir", "os.remove"):
        subprocess.run(["cp", "-pR", "out", f"killed-{next(steps)}"], check=True)

sys.addaudithook(copy)
with claim(Path("out"), plan, str):
    os._exit(0)
"""


def state_of(folder):
    paths = folder.rglob("*")
    return frozenset((p.relative_to(folder), p.is_file() and p.read_bytes()) for p in paths)


@pytest.mark.slow
def test_a_kill_at_any_step_of_the_change_over_loses_nothing(home):
    from sweep.store.folder import claim

    for name in ("figures", "tables"):  # Each file is a step, and these are all alike.
        for path in sorted((home / "out" / "report" / name).iterdir())[1:]:
            path.unlink()
    edit(home / "guess.py", "range(5)", "range(6)")
    before, files = timed(home / "out"), contents(home / "out")
    kept = {key for key, row in before.items() if row["algorithm"] == "tabu"}
    python(STEP_BY_STEP, cwd=home)
    plan, killed = read_sweep(home / "study.toml"), sorted(home.glob("killed-*"))
    assert len(killed) > 40
    # Some steps change nothing, such as making sure of a folder that is there.
    distinct = {state_of(out): out for out in killed}
    seen = set()
    for out in distinct.values():
        # Until the next command, readers get one of the two sweeps, whole.
        seen.add(frozenset(timed(out)))
        with claim(out, plan, str) as (manifest, _):
            assert manifest.attempt == 2
        assert timed(out).keys() == kept
        assert os.listdir(out / "earlier") == ["1"]
        assert contents(out / "earlier" / "1") == files
        assert not list(out.glob(".next*"))
    assert seen == {frozenset(before), frozenset(kept)}


def test_a_folder_that_was_killed_in_mid_change_over_goes_on_by_its_own_name(home, monkeypatch):
    edit(home / "study.toml", "high = 20", "high = 40")
    expected = rows(
        run_here(home / "study.toml", shutil.copytree(home / "out", home / "whole")).folder
    )

    def crash(*_):
        raise Crash

    with monkeypatch.context() as patch:
        patch.setattr("sweep.store.change_over._copy_in", crash)
        with pytest.raises(Crash):
            go_on(home)
    assert not (home / "out" / "manifest.json").exists()
    assert rows(run_here(home / "out", None).folder) == expected
