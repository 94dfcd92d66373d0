import pandas as pd
import pytest

from gated import RUNS, Gate
from harness import Launched, run_here, symsweep, tricky, write


def test_runs_that_raise_crash_or_hang_fail_alone(tmp_path):
    settings = 'trick = ["none", "raise", "die", "spin"]\nshare = 0.25'
    write(tmp_path, tricky(settings, "repetitions = 8\nconfirm = 0\ntimeout = 0.5"))
    done = symsweep("run", "study.toml", "--out", "out", cwd=tmp_path)
    runs = pd.read_parquet(tmp_path / "out" / "runs")
    failed = runs[runs["status"] == "failed"]
    assert failed.groupby("trick")["failure"].agg(set).to_dict() == {
        "raise": {"ArithmeticError: asked for (tricky.py, line 17, in search)"},
        "die": {"the run killed its worker 3 times (signal 9)"},
        "spin": {"timeout: more than 0.5 CPU seconds"},
    }
    assert len(runs) == 32
    assert len(set(failed.groupby("trick")["seed"].agg(frozenset))) == 1  # Only the unlucky seeds.
    assert (failed["score"] == 0).all()
    assert f"{len(failed)} runs failed" in done.stdout
    raised = failed[failed["trick"] == "raise"]["run_id"].min()
    assert f"symsweep replay out {raised}" in done.stdout
    replayed = symsweep("replay", "out", raised, cwd=tmp_path)
    assert 'raise ArithmeticError("asked for")' in replayed.stderr
    assert "matches its row" in replayed.stdout


def test_a_run_that_keeps_killing_its_actor_fails_alone(tmp_path):
    write(tmp_path, tricky('trick = ["none", "kill the actor"]', "repetitions = 1\nconfirm = 0"))
    done = symsweep("run", "study.toml", "--out", "out", cwd=tmp_path)
    runs = pd.read_parquet(tmp_path / "out" / "runs").fillna({"failure": ""})
    assert dict(zip(runs["trick"], runs["failure"], strict=True)) == {
        "none": "",
        "kill the actor": "the run killed its worker 3 times (its actor was lost)",
    }
    assert "Ray: A worker died" in done.stderr
    assert "A worker died" not in done.stdout


def test_a_slow_run_holds_back_neither_other_runs_nor_their_saving(tmp_path):
    gate = Gate(tmp_path, 2)
    with Launched(tmp_path, *gate.arguments, "--workers", 2) as run:
        run.until(gate.reached)
        assert f"Unfinished sweep: {RUNS - 1} runs so far" in symsweep("report", gate.out).stdout
        gate.open()
        assert run.finish() == 0
    assert gate.statuses() == ["ok"] * RUNS


@pytest.mark.parametrize("victims", ["runners", "actors"])
def test_workers_that_die_together_count_as_one_death(tmp_path, victims):
    gate = Gate(tmp_path, 4)
    with Launched(tmp_path, *gate.arguments, "--workers", 4) as run:
        run.until(gate.reached)
        for process in [p.parent() if victims == "actors" else p for p in gate.runners()]:
            process.kill()
        gate.open()
        assert run.finish() == 0
    assert gate.statuses() == ["ok"] * RUNS


def test_the_death_of_ray_itself_ends_the_command_and_fails_no_run(tmp_path):
    gate = Gate(tmp_path, 1)
    with Launched(tmp_path, *gate.arguments, "--workers", 2) as run:
        run.until(gate.reached)
        next(process for process in run.family() if process.name() == "raylet").kill()
        assert run.finish() == 1
    gate.open()
    run_here(gate.out, gate.out)
    assert gate.statuses() == ["ok"] * RUNS
