import errno
import json
import os
import shutil
from unittest.mock import Mock

import pytest

import sweep
from sweep.spec import read_sweep
from sweep.store.folder import claim
from sweep.store.inputs import open_sweep
from sweep.tuning.phases import tracks_of, tune
from sweep.tuning.study.sampler import Past
from sweep.workers.jobs import timed_out
from sweep.workers.worker import Worker

from harness import SMALL, SMALL_BY_TPE, TRICKY, Crash, rows, run_here, tricky, write


@pytest.mark.slow
def test_stopping_again_and_again_in_every_phase_changes_no_row(small, tmp_path, runs_made):
    file, expected = write(tmp_path, SMALL), rows(small)
    for runs_made.limit in range(13, len(expected), 13):
        with pytest.raises(Crash):
            run_here(file, tmp_path / "out")
        assert not sweep.load(tmp_path / "out").conclusions.finished
    runs_made.limit = None
    results = run_here(file, tmp_path / "out")
    assert rows(results.folder) == expected
    assert runs_made.count == len(expected)
    assert [trial.state.name for trial in results.studies["tabu"].trials] == ["COMPLETE"] * 22


def test_a_finished_folder_that_was_moved_needs_no_run_and_no_ray(small, copied, monkeypatch):
    monkeypatch.setattr("sweep.workers.executor.Executor.start", None)
    assert sweep.run(copied, report=False, quiet=True).answer == sweep.load(small).answer
    assert rows(copied) == rows(small)


@pytest.mark.parametrize("damage", ["locked", "torn", "deleted"])
def test_the_journal_is_rebuilt_from_the_runs(small, copied, damage, runs_made):
    journal = copied / "optuna.log"
    if damage == "locked":
        (copied / "optuna.log.lock").symlink_to("optuna.log")
    elif damage == "torn":
        journal.write_bytes(journal.read_bytes()[:-2000])
    else:
        journal.unlink()

    def trials(results):
        return [(trial.params, trial.value) for trial in results.studies["tabu"].trials]

    assert trials(run_here(copied, copied)) == trials(sweep.load(small))
    assert runs_made.count == 0


def test_half_written_and_leftover_files_are_ignored(small, copied):
    part = copied / "runs" / "part-000001.parquet"
    (copied / "runs" / ".part-000099.parquet.tmp").write_bytes(part.read_bytes()[:100])
    shutil.copy(part, copied / "pending" / "000001-000000.parquet")
    assert rows(copied) == rows(small)
    assert rows(run_here(copied, copied).folder) == rows(small)


def test_pending_rows_are_seen_and_kept(small, copied, runs_made):
    last = max((copied / "runs").iterdir())
    last.rename(copied / "pending" / f"{last.stem[5:]}-000000.parquet")
    assert rows(copied) == rows(small)
    assert rows(run_here(copied, copied).folder) == rows(small)
    assert last.exists()
    assert runs_made.count == 0


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["cut short", "one bit"])
def test_a_damaged_part_is_named_and_deleting_it_remakes_its_runs(small, copied, damage):
    part = copied / "runs" / "part-000001.parquet"
    content = bytearray(part.read_bytes())
    content[len(content) // 3] ^= 1
    part.write_bytes(content if damage == "one bit" else content[:-50])
    for action in (sweep.load, lambda folder: run_here(folder, folder)):
        with pytest.raises(sweep.InputError, match=r"part-000001.parquet is damaged"):
            action(copied)
    part.unlink()
    assert not sweep.load(copied).answer["finished"]
    assert rows(run_here(copied, copied).folder) == rows(small)


@pytest.mark.parametrize("place", ["runs/part-000099.parquet", "pending/000099-000000.parquet"])
def test_runs_that_are_there_twice_are_refused_and_never_counted(small, copied, place):
    shutil.copy(copied / "runs" / "part-000001.parquet", copied / place)
    for action in (sweep.load, lambda folder: run_here(folder, folder)):
        with pytest.raises(sweep.InputError, match=r"count twice: .*part-000001.parquet and "):
            action(copied)
    (copied / "runs" / "part-000001.parquet").unlink()
    assert rows(run_here(copied, copied).folder) == rows(small)


@pytest.mark.slow
@pytest.mark.parametrize("room", [3, 16, 21, 26])
def test_a_full_disk_gives_a_clear_error_and_a_folder_that_resumes(small, tmp_path, room):
    file, calls = write(tmp_path, SMALL), iter(range(10**6))

    def fsync(_):
        if next(calls) >= room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(sweep.SweepError, match="the disk is full"):
            run_here(file, tmp_path / "out")
    assert rows(run_here(file, tmp_path / "out").folder) == rows(small)


def test_a_second_driver_is_refused(copied):
    with (
        claim(copied, open_sweep(copied), print),
        pytest.raises(sweep.InputError, match="is running"),
    ):
        run_here(copied, copied)


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json"])
def test_a_folder_that_holds_something_else_is_refused_untouched(tmp_path, name):
    write(tmp_path / "out", "{}", name)
    with pytest.raises(sweep.InputError, match="holds something else"):
        run_here(write(tmp_path, SMALL), tmp_path / "out")
    assert os.listdir(tmp_path / "out") == [name]


def test_a_newer_format_is_refused(copied):
    manifest = copied / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(sweep.InputError, match="format version 99"):
        sweep.load(copied)


@pytest.mark.slow
def test_comments_and_the_order_of_keys_do_not_count(small, copied, tmp_path):
    blocks = [block.splitlines() for block in SMALL.strip().split("\n\n")]
    lines = [*blocks[0][::-1], "# a note", *blocks[2], blocks[1][0], *blocks[1][:0:-1]]
    text = "\n".join(lines).replace('"nguyen-1", "keijzer-13"', '"keijzer-13", "nguyen-1"')
    for out in (copied, tmp_path / "fresh"):
        assert rows(run_here(write(tmp_path, text), out).folder) == rows(small)


@pytest.mark.slow
def test_raising_trials_or_confirm_starts_an_attempt_on_new_seeds(small_by_tpe, tmp_path):
    copied = shutil.copytree(small_by_tpe, tmp_path / "copied")
    more = SMALL_BY_TPE.replace("trials = 22", "trials = 25")
    run_here(write(tmp_path, more), copied)
    answer = run_here(write(tmp_path, more.replace("confirm = 6", "confirm = 7")), copied).answer
    assert (answer["attempts"], answer["algorithms"]["tabu"]["trials"]) == (3, 25)
    assert answer["headline"][-2:] == [
        "tabu was changed: this is the last of its 3 attempts.",
        "abcp was changed: this is the last of its 2 attempts.",
    ]
    extended, direct = (
        rows(copied),
        rows(run_here(write(tmp_path, more), tmp_path / "direct").folder),
    )
    first = {row["run_id"] for row in rows(small_by_tpe)}
    kept = [row | {"attempt": 1} for row in extended if row["run_id"] in first]
    assert kept == rows(small_by_tpe)

    def search(table):
        return [row | {"attempt": 0} for row in table if row["phase"] == "search"]

    assert search(extended) == search(direct)
    own = [row for row in extended if row["algorithm"] == "tabu"]
    later = {(row["seed"], row["attempt"]) for row in own if row["phase"] != "search"}
    assert len(later) == len(dict(later))
    confirmed = (
        "SELECT avg(score) FROM runs WHERE attempt = 3 AND role = 'baseline' AND moves = 100"
    )
    expected = sweep.load(copied).sql(confirmed)[0][0].as_py()
    assert answer["algorithms"]["tabu"]["baseline_score"]["value"] == pytest.approx(expected)


@pytest.mark.slow
def test_an_entry_whose_first_runs_all_fail_stops_early_and_can_be_mended(tmp_path, runs_made):
    text = tricky('trick = "raise"', "repetitions = 500\nconfirm = 0")
    with pytest.raises(sweep.SweepError, match=r"ArithmeticError: asked for \(tricky.py, line 17"):
        run_here(write(tmp_path, text), tmp_path / "out")
    assert runs_made.count == 8
    mended = run_here(write(tmp_path, text.replace("raise", "none")), tmp_path / "out").answer
    assert (mended["runs"], mended["failed_runs"]) == (500, 0)


def test_remade_runs_that_give_another_winner_start_a_new_attempt(tmp_path, monkeypatch):
    document = {"budget": 50, "problems": ["nguyen-3"], "objective": "train_error", "confirm": 5}
    document["algorithms"] = {"random": {"max_length": [1, 30]}}
    perform = Worker.perform
    with monkeypatch.context() as patch:
        patch.setattr(
            Worker,
            "perform",
            lambda self, job: (
                timed_out(1) if job.settings["max_length"] == 30 else perform(self, job)
            ),
        )
        assert (
            run_here(document, tmp_path).answer["algorithms"]["random"]["winner"]["max_length"] == 1
        )
    for part in sorted((tmp_path / "runs").iterdir())[1:3]:  # The search and the race.
        part.unlink()
    answer = run_here(document, tmp_path).answer
    assert (answer["attempts"], answer["algorithms"]["random"]["winner"]["max_length"]) == (2, 30)


@pytest.mark.slow
@pytest.mark.parametrize(("made", "trials", "attempts"), [(0, 22, 2), (100, 40, 2)])
def test_a_mistyped_extension_can_be_taken_back(
    copied, tmp_path, runs_made, made, trials, attempts
):
    runs_made.limit = made
    with pytest.raises(Crash):
        run_here(
            write(tmp_path, SMALL.replace("= 22", "= 22000").replace("= 6\n", "= 6000\n")), copied
        )
    runs_made.limit = None
    answer = run_here(write(tmp_path, SMALL.replace("= 22", f"= {trials}")), copied).answer
    assert answer["finished"]
    assert (answer["algorithms"]["tabu"]["trials"], answer["attempts"]) == (trials, attempts)


def test_one_bad_trial_does_not_stop_an_entry_with_one_trial_in_flight(tmp_path):
    keys = "trials = 9\nparallel_trials = 1\nrepetitions = 8\nconfirm = 0"
    file = write(tmp_path, tricky("label = { low = 1, high = 1000 }", keys))
    first = run_here(file, tmp_path / "probe").studies["own"].trials[0].params["label"]
    plug_in = tmp_path / "tricky.py"
    plug_in.write_text(TRICKY.replace('trick == "raise"', f"self.label == {first}"))
    answer = run_here(file, tmp_path / "out").answer
    assert (answer["runs"], answer["failed_runs"]) == (72, 8)


def test_a_slow_first_trial_holds_back_no_other_of_a_large_grid():
    space = {"max_length": list(range(10, 110)), "max_depth": list(range(5, 35))}
    keys = {"budget": 5, "problems": ["nguyen-1"], "repetitions": 1}
    plan = read_sweep(keys | {"algorithms": {"random": space}})
    entry, scheduler = plan.entries["random"], Mock()
    next(tune(tracks_of(plan, entry, [Past({})], scheduler)))
    assert scheduler.request.call_count == 3000


def test_a_grid_that_only_begins_with_failures_runs_to_its_end(tmp_path):
    text = tricky(f"label = [0, 1, 2, 3]\npause = {[i * 1e-9 for i in range(8)]}")
    file = write(tmp_path, text)
    code = (tmp_path / "tricky.py").read_text().replace('trick == "raise"', "self.label == 0")
    (tmp_path / "tricky.py").write_text(code)
    assert run_here(file, tmp_path / "out").answer["failed_runs"] == 8 * 4


def test_an_entry_that_never_ran_can_be_dropped(tmp_path):
    good = 'budget = 5\nproblems = ["nguyen-1"]\nconfirm = 0\n[algorithms.random]\n'
    bad = '[algorithms.own]\nuse = "tricky.py:Tricky"\ntrick = "raise"'
    with pytest.raises(sweep.SweepError, match="all failed"):
        run_here(write(tmp_path, good + bad), tmp_path / "out")
    assert run_here(write(tmp_path, good), tmp_path / "out").answer["runs"] == 10
