import pandas as pd
import pytest
import ray

from sweep.workers.ray.actor import PooledActor

from gated import RUNS, Gate
from harness import (
    BLANK_FIGURES,
    TRICKY,
    WITHOUT_REPORT,
    Launched,
    run_here,
    saved,
    symsweep,
    tricky,
    write,
)


@pytest.mark.slow
@pytest.mark.usefixtures("shared_ray")
def test_runs_that_raise_crash_or_hang_fail_alone(tmp_path):
    settings = 'trick = ["none", "raise", "die", "spin"]\nshare = 0.25'
    write(tmp_path, tricky(settings, "repetitions = 8\nconfirm = 0\ntimeout = 0.5"))
    done = symsweep("run", "study.toml", "--out", "out", cwd=tmp_path, program=BLANK_FIGURES)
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


@pytest.mark.slow
@pytest.mark.usefixtures("shared_ray")
def test_a_run_that_keeps_killing_its_actor_fails_alone(tmp_path):
    write(tmp_path, tricky('trick = ["none", "kill the actor"]', "repetitions = 1\nconfirm = 0"))
    arguments = "run", "study.toml", "--out", "out", "--workers", 1
    done = symsweep(*arguments, cwd=tmp_path, program=WITHOUT_REPORT)
    runs = pd.read_parquet(tmp_path / "out" / "runs").fillna({"failure": ""})
    assert dict(zip(runs["trick"], runs["failure"], strict=True)) == {
        "none": "",
        "kill the actor": "the run killed its worker 3 times (its actor was lost)",
    }
    assert "Ray: A worker died" in done.stderr
    assert "A worker died" not in done.stdout


@pytest.mark.slow
@pytest.mark.usefixtures("shared_ray")
def test_a_run_is_not_blamed_when_the_connection_to_its_actor_breaks(tmp_path):
    def get(call, real=ray.get):
        try:
            return real(call)
        except ray.exceptions.ActorDiedError:
            raise ray.exceptions.ActorUnavailableError("Connection reset by peer", None) from None

    cuts = tmp_path / "cuts"
    cuts.mkdir()
    file = write(tmp_path, tricky('trick = "kill the actor"', "repetitions = 1\nconfirm = 0"))
    thrice = f"""if len(os.listdir("{cuts}")) < 3:
            os.mkdir(f"{cuts}/{{os.getpid()}}")"""
    write(tmp_path, TRICKY.replace('if trick == "kill the actor":', thrice), "tricky.py")
    program = WITHOUT_REPORT | {"ray.get": get}
    symsweep("run", file, "--out", "out", "--workers", 1, cwd=tmp_path, program=program)
    assert len(list(cuts.iterdir())) == 3
    assert pd.read_parquet(tmp_path / "out" / "runs")["status"].tolist() == ["ok"]


@pytest.mark.usefixtures("shared_ray")
def test_an_entry_whose_first_runs_all_fail_stops_with_the_error_and_keeps_no_row(tmp_path):
    file = write(tmp_path, tricky('trick = "raise"', "repetitions = 1_000_000\nconfirm = 0"))
    done = symsweep("run", file, "--out", "out", "--workers", 1, cwd=tmp_path, code=1)
    assert "all failed, so the sweep stops here:\nArithmeticError: asked for" in done.stderr
    assert "Traceback" not in done.stderr
    assert saved(tmp_path / "out") == 0


@pytest.mark.cluster
def test_a_crash_is_noticed_even_if_a_child_of_the_run_lives_on(tmp_path):
    file = write(
        tmp_path, tricky('trick = ["none", "fork and die"]', "repetitions = 1\nconfirm = 0")
    )
    with Launched(
        tmp_path, "run", file, "--out", "out", "--workers", 1, program=BLANK_FIGURES
    ) as run:
        run.until(lambda: "Report:" in run.output or run.process.poll() is not None)
        assert run.finish() == 0
        assert "the run killed its worker 3 times" in run.output
        assert not run.family()


@pytest.mark.usefixtures("shared_ray")
def test_an_installed_package_that_is_changed_in_mid_sweep_is_refused(tmp_path, monkeypatch):
    installed = tmp_path / "site-packages"
    edit = 'open(__file__, "a").write("# edited"); os.kill(os.getpid(), 9)'
    write(installed, TRICKY.replace("os.kill(os.getpid(), 9)", edit), "editable.py")
    file = write(tmp_path, tricky('trick = "die"').replace("tricky.py", "editable"))
    monkeypatch.syspath_prepend(installed)
    done = symsweep("run", file, "--workers", 1, cwd=tmp_path, code=2)
    assert "a worker has another editable" in done.stderr
    assert saved(tmp_path / "results" / "study") == 0


@pytest.mark.slow
def test_an_error_in_odd_characters_is_saved_like_any_other(tmp_path):
    results = run_here(write(tmp_path, tricky('trick = ["none", "odd text"]')), tmp_path / "out")
    assert results.answer["failures"][0]["failure"].startswith("ValueError: caf\\udce9 (")
    assert (results.answer["runs"], results.answer["failed_runs"]) == (8, 4)


@pytest.mark.slow
def test_a_slow_run_holds_back_neither_other_runs_nor_their_saving(tmp_path):
    gate = Gate(tmp_path, 2)
    with Launched(tmp_path, *gate.arguments, "--workers", 2, program=BLANK_FIGURES) as run:
        run.until(gate.reached)
        assert (
            f"Unfinished sweep: {RUNS - 1} runs so far"
            in symsweep("report", gate.out, program=BLANK_FIGURES).stdout
        )
        assert "another sweep is running" in symsweep(*gate.arguments, code=2).stderr
        gate.open()
        assert run.finish() == 0
    assert gate.statuses() == ["ok"] * RUNS


@pytest.mark.slow
@pytest.mark.parametrize("mishap", ["time.sleep(1.5)", "os.kill(os.getpid(), 9)"])
@pytest.mark.usefixtures("shared_ray")
def test_a_batch_sent_ahead_is_run_once_whatever_befalls_the_one_before(
    tmp_path, monkeypatch, mishap
):
    monkeypatch.setattr("sweep.workers.ray.pool._BATCH_SECONDS", 0.01)
    withdraw, withdrawn = PooledActor.withdraw_next, []

    def noted(actor):
        if actor.call is not actor.next_call:
            withdrawn.extend(actor.next_spans)
        return withdraw(actor)

    monkeypatch.setattr(PooledActor, "withdraw_next", noted)
    file = write(tmp_path, tricky('trick = "none"', "repetitions = 1000\nconfirm = 0"))
    counted = f"""with open("{tmp_path}/runs", "a") as runs:
            runs.write(".")
            number = runs.tell()
        if number == 300:
            {mishap}"""
    write(tmp_path, TRICKY.replace("time.sleep(self.pause)", counted), "tricky.py")
    runs = run_here(file, tmp_path / "out", workers=1).runs
    assert withdrawn
    assert sorted(runs["repetition"].to_pylist()) == list(range(1000))
    assert set(runs["status"].to_pylist()) == {"ok"}
    assert (tmp_path / "runs").stat().st_size == 1000 + ("kill" in mishap)


@pytest.mark.parametrize("victims", ["runners", "actors"])
@pytest.mark.cluster
def test_workers_that_die_together_count_as_one_death(tmp_path, victims):
    gate = Gate(tmp_path, 4)
    with Launched(tmp_path, *gate.arguments, "--workers", 4, program=WITHOUT_REPORT) as run:
        run.until(gate.reached)
        for process in [p.parent() if victims == "actors" else p for p in gate.runners()]:
            process.kill()
        gate.open()
        assert run.finish() == 0
    assert gate.statuses() == ["ok"] * RUNS


@pytest.mark.cluster
def test_the_death_of_ray_itself_ends_the_command_and_fails_no_run(tmp_path):
    gate = Gate(tmp_path, 1)
    with Launched(tmp_path, *gate.arguments, "--workers", 2) as run:
        run.until(gate.reached)
        next(process for process in run.family() if process.name() == "raylet").kill()
        assert run.finish() == 1
    gate.open()
    run_here(gate.out, gate.out)
    assert gate.statuses() == ["ok"] * RUNS
