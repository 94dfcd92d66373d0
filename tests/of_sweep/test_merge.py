"""`symsweep merge`: what it joins, what it refuses, and what `run` then has left to do."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sweep

from harness import ROOT, Crash, rows, run_here, symsweep, write

# It misses nguyen-1 by its `off`, and by up to its `luck` more.
PLUG_IN = """
import random
from dataclasses import dataclass
import sweep

@dataclass(frozen=True)
class Plug:
    off: float = 1.0
    luck: float = 0.1

    def fit(self, x, y, budget, seed):
        miss = self.off + self.luck * random.Random(f"{seed} {self.off}").random()
        return sweep.Fitted(lambda rows: sum(rows[:, 0] ** n for n in (1, 2, 3)) + miss / 100)
"""
KEYS = {"budget": 30, "problems": ["nguyen-1"], "repetitions": 2, "finalists": 2, "confirm": 3}
GRID = {"abcp": {"colony_size": [4, 10]}}
SAMPLED = {"abcp": {"colony_size": {"low": 4, "high": 30}}}
FIXED = {"random": {}}
WITHOUT_ITS_REPORT = {"sweep.results.Results.report": lambda _: None}


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Merging reads no journal, and the answer in it is most of what so small a sweep costs.
    monkeypatch.setattr("sweep.tuning.study.journal.Journal.conclude", lambda *_: None)
    write(tmp_path, PLUG_IN, "plug.py")


def made(folder, algorithms, **keys):
    return run_here(KEYS | keys | {"algorithms": algorithms}, folder)


def own(**settings):
    return {"use": "plug.py:Plug", **settings}


def merged(*folders):
    return sweep.merge(folders or ("a", "b"), "c", report=False, quiet=True)


def runs_to_finish(runs_made):
    """Go on with the merged folder, which must take that for no change of its sweep."""
    runs_made.jobs.clear()
    results = run_here("c", None)
    assert results.is_finished
    assert not (results.folder / "earlier").exists()
    return sum(bool(job.run_id) for job in runs_made.jobs)


def comparisons(results):
    """Without their sentences, which may speak of CPU time."""
    return [pair | {"sentence": None} for pair in results.answer["comparisons"]]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def set_column(folder, name, value):
    for part in (folder / "runs").iterdir():
        table = pq.read_table(part)
        field = table.schema.field(name)
        column = pa.array([value] * table.num_rows, field.type)
        pq.write_table(table.set_column(table.column_names.index(name), field, column), part)


def test_folders_of_different_entries_give_the_sweep_of_them_all(tmp_path, request):
    write(tmp_path, "x,y\n" + "".join(f"{n},{n * n % 17}\n" for n in range(40)), "table.csv")
    problems = ["nguyen-1", {"file": "table.csv", "target": "y"}]
    mine = {"mine": own(off=[0.5, 1.0])}
    made("a", mine, problems=problems)
    made("b", GRID, problems=problems)
    whole = made("whole", mine | GRID, problems=problems)
    for name in "plug.py", "table.csv":
        (tmp_path / name).unlink()
    write(tmp_path / "a" / "inputs", "raise SystemExit('an edit that never ran')", "plug.py")
    before = contents(tmp_path / "a"), contents(tmp_path / "b")

    done = symsweep("merge", "a", "b", "--out", "c", program=WITHOUT_ITS_REPORT)
    assert "Unfinished" not in done.stdout
    assert (contents(tmp_path / "a"), contents(tmp_path / "b")) == before
    assert rows("c") == rows("whole")
    assert comparisons(sweep.load("c")) == comparisons(whole)
    run_id = next(row["run_id"] for row in rows("c") if row["algorithm"] == "mine")
    assert "matches its row" in symsweep("replay", "c", run_id).stdout
    assert runs_to_finish(request.getfixturevalue("runs_made")) == 0


def test_merging_runs_no_code_of_the_folders(tmp_path):
    write(tmp_path, f"{PLUG_IN}\nimport os\nos.mkdir('loaded')", "plug.py")
    made("a", {"mine": own()})
    made("b", FIXED)
    (tmp_path / "loaded").rmdir()
    assert merged().is_finished
    assert not (tmp_path / "loaded").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("off", "is_clear"), [(9.0, True), (1.01, False)])
def test_two_entries_that_never_met_get_a_verdict_once_their_runs_settle_it(
    runs_made, off, is_clear
):
    entries = {"one": own(luck=1.0)}, {"other": own(off=off, luck=1.0)}
    held = [made(f, e, confirm=None).runs.num_rows for f, e in zip("ab", entries, strict=True)]
    whole = made("whole", entries[0] | entries[1], confirm=None)
    [pair] = merged().answer["comparisons"]
    assert (pair["verdict"] != "unconfirmed") == sweep.load("c").is_finished == is_clear
    assert runs_to_finish(runs_made) == whole.runs.num_rows - sum(held)
    assert comparisons(sweep.load("c")) == comparisons(whole)


def test_copies_that_got_to_different_points_count_each_run_once(runs_made):
    whole = made("whole", SAMPLED | FIXED, trials=4).runs.num_rows
    for folder, runs in ("a", 5), ("b", whole - 3):
        runs_made.count, runs_made.limit = 0, runs
        with pytest.raises(Crash):
            made(folder, SAMPLED | FIXED, trials=4)
    runs_made.limit = None
    assert not merged().is_finished
    assert runs_to_finish(runs_made) == 3
    assert rows("c") == rows("whole")


def test_each_entry_keeps_its_attempts(runs_made):
    made("a", GRID)
    a = made("a", {"abcp": {"colony_size": [4, 10, 20]}})
    b = made("b", FIXED)
    answers = merged().answer["algorithms"]
    for name, before, attempts in ("abcp", a, 2), ("random", b, 1):
        assert answers[name]["attempts"] == attempts
        assert (
            answers[name]["confirmed_score"] == before.answer["algorithms"][name]["confirmed_score"]
        )
    assert runs_to_finish(runs_made) == 0


def test_an_attempt_that_only_the_other_folder_knows_is_counted():
    made("a", FIXED)
    made("b", {"random": {"max_length": 9}})
    assert made("b", FIXED).answer["attempts"] == 2
    answer = merged().answer["algorithms"]["random"]
    assert (answer["verdict"], answer["attempts"]) == ("unconfirmed", 4)


def test_fixed_settings_on_different_problems_need_no_further_run(runs_made):
    made("a", FIXED)
    made("b", FIXED, problems=["nguyen-2"])
    made("whole", FIXED, problems=["nguyen-1", "nguyen-2"])
    assert merged().is_finished
    assert rows("c") == rows("whole")
    assert runs_to_finish(runs_made) == 0


def test_a_grid_on_different_problems_keeps_its_search_and_is_confirmed_anew(runs_made):
    made("a", GRID)
    made("b", GRID, problems=["nguyen-2"])
    answer = merged().answer["algorithms"]["abcp"]
    assert (answer["verdict"], answer["attempts"]) == ("unconfirmed", 3)
    runs_to_finish(runs_made)
    seeds = {row["seed"] for folder in "ab" for row in rows(folder)}
    assert runs_made.jobs
    assert seeds.isdisjoint(job.seed for job in runs_made.jobs)


def test_two_plug_ins_of_one_name_stay_apart(tmp_path, runs_made):
    made("a", {"one": own()})
    write(tmp_path, PLUG_IN.replace("off: float = 1.0", "off: float = 2.0"), "plug.py")
    made("b", {"other": own()})
    merged()
    assert runs_to_finish(runs_made) == 0
    assert runs_to_finish(runs_made) == 0


def test_a_regressor_whose_setting_is_taken_gets_another_column(runs_made):
    tree = {"tree": {"use": "sklearn.tree:DecisionTreeRegressor", "max_features": 1.0}}
    clashing = {"mine": own(max_features=2)}
    write(Path(), PLUG_IN.replace("    luck:", "    max_features: int = 1\n    luck:"), "plug.py")
    made("a", clashing)
    made("b", tree)
    made("whole", clashing | tree)
    assert {"max_features", "max_features_as_float"} <= set(merged().runs.column_names)
    assert rows("c") == rows("whole")
    assert runs_to_finish(runs_made) == 0


def test_timed_copies_that_were_both_confirmed_begin_a_new_attempt(tmp_path, runs_made):
    made("a", FIXED, seconds=5)
    shutil.copytree("a", "b")
    set_column(tmp_path / "b", "train_nmse", 0.5)
    answer = merged().answer["algorithms"]["random"]
    assert (answer["verdict"], answer["attempts"]) == ("unconfirmed", 3)
    assert runs_to_finish(runs_made) == KEYS["confirm"]


def test_unlike_cpus_are_named_in_the_answer_or_refused(tmp_path):
    made("a", FIXED, seconds=5)
    made("b", GRID, seconds=5)
    set_column(tmp_path / "b", "node", "far")
    set_column(tmp_path / "b", "cpu_model", None)
    with pytest.raises(sweep.InputError, match="unrecorded one of far"):
        merged()
    set_column(tmp_path / "b", "cpu_model", "Abacus")
    assert "unlike CPUs" in repr(merged())


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    return made(tmp_path_factory.mktemp("sampled"), SAMPLED, trials=2, confirm=0).folder


@pytest.mark.parametrize(
    ("algorithms", "keys", "message"),
    [
        (FIXED, {"seed": 1}, "seed is 0 in a and 1 in b"),
        (FIXED, {"budget": 40}, "budget is 30 in a and 40 in b"),
        (FIXED, {"objective": "size"}, 'objective is "test_error" in a and "size" in b'),
        (FIXED, {"repetitions": 3}, "repetitions is 2 in a and 3 in b"),
        (FIXED, {"problems": [{"name": "nguyen-1", "noise": 0.1}]}, "nguyen-1 has other rows"),
        (FIXED, {"problems": ["nguyen-2"]}, "search of abcp depends on all of its problems"),
        (GRID, {}, "abcp has two definitions: colony_size is"),
        ({"abcp": {"use": "random"}}, {}, "abcp has other code"),
    ],
)
def test_unlike_folders_are_refused_by_their_difference(
    tmp_path, sampled, algorithms, keys, message
):
    shutil.copytree(sampled, "a")
    made("b", algorithms, trials=2, confirm=0, **keys)
    with pytest.raises(sweep.InputError, match=message):
        merged()
    assert not (tmp_path / "c").exists()


def test_two_results_of_a_run_that_should_repeat_and_two_revisions_are_refused(tmp_path):
    made("a", FIXED)
    shutil.copytree("a", "b")
    set_column(tmp_path / "b", "train_nmse", 0.5)
    with pytest.raises(sweep.InputError, match=r"has two results: train_nmse is .* and 0\.5 in b"):
        merged()
    manifest = json.loads((tmp_path / "b" / "manifest.json").read_text())
    manifest["revisions"]["random"] += 1
    write(tmp_path / "b", json.dumps(manifest), "manifest.json")
    with pytest.raises(sweep.InputError, match="other revisions of random"):
        merged()


@pytest.mark.parametrize("out", ["a", "a/inside", "plug.py", "."])
def test_nothing_is_written_over(sampled, out):
    shutil.copytree(sampled, "a")
    with pytest.raises(sweep.InputError, match="--out"):
        sweep.merge(["a", "a"], out)


@pytest.mark.parametrize("version", ["format-1", "format-2"])
def test_copies_of_a_released_folder_merge_to_its_answer(version):
    folder = ROOT / "tests" / "released" / version / "finished"
    assert repr(merged(folder, folder)) == repr(sweep.load(folder))
