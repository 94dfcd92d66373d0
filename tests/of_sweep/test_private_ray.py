import os
import re
import shutil
import signal
import subprocess
import sys

import pandas as pd
import pytest

import sweep

from harness import (
    COMMAND,
    SMALL,
    Launched,
    is_alive,
    rows,
    run_here,
    saved,
    symsweep,
    tricky,
    write,
)

SLOWLY = tricky(
    "pause = 0.06\nlabel = { low = 1, high = 1000 }",
    "trials = 20\nrepetitions = 6\nfinalists = 4\nconfirm = 50",
)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_default_run_stays_on_loopback_even_beside_the_users_own_modules(small, tmp_path):
    write(tmp_path, SMALL)
    for name in ("engine.py", "sweep.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    (tmp_path / ".env").write_text("SECRET=1")
    trace = ["strace", "-f", "--seccomp-bpf", "-qq", "-o", tmp_path / "trace"]
    trace += ["-e", "trace=bind,connect,sendto,sendmmsg,openat"]
    done = subprocess.run(
        [*trace, COMMAND, "run", "study.toml"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    calls = (tmp_path / "trace").read_text()
    addresses = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]*)"', calls))
    assert {"127.0.0.1"} <= addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "htons(53)" not in calls
    assert '.env"' not in calls
    assert rows(tmp_path / "results" / "study") == rows(small)
    assert re.search(r"entry +best settings.*verdict", done.stdout)
    assert "results/study/report/index.html" in done.stdout
    assert not re.search(r"(?i)\bray\b|optuna|warning|\x1b", done.stderr)


def test_python_runs_twice_in_one_process_and_one_or_two_workers_give_the_same_rows(
    small, tmp_path
):
    write(tmp_path, SMALL)
    script = """
import os, psutil, ray, sweep
before = dict(os.environ)
for workers in (1, 2):
    sweep.run("study.toml", f"out{workers}", workers=workers, report=False)
    assert not ray.is_initialized()
    assert all(child.status() == "zombie" for child in psutil.Process().children(True))
assert all(os.environ.get(key) == before.get(key) for key in ("HOME", "RAY_AUTH_TOKEN"))
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert rows(tmp_path / "out1") == rows(tmp_path / "out2") == rows(small)


def test_ctrl_c_sigterm_sigkill_and_killed_workers_lose_and_double_nothing(tmp_path):
    file, out = write(tmp_path, SLOWLY), tmp_path / "out"
    for signal_ in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        before = rows(out) if out.exists() else []
        with Launched(tmp_path, "run", file, "--out", out, "--workers", 2) as run:
            run.until(lambda before=before: saved(out) > len(before))
            family = run.family()
            if signal_ == signal.SIGINT:  # A terminal sends it to the whole group.
                os.killpg(run.process.pid, signal_)
            else:
                run.process.send_signal(signal_)
            code = run.finish()
            if signal_ != signal.SIGKILL:
                assert code == 130
                assert f"To go on: symsweep run {file} --out" in run.output
                assert not [process for process in family if is_alive(process)]
        after = rows(out)
        assert all(row in after for row in before)
    with Launched(tmp_path, "run", file, "--out", out, "--workers", 2) as run:
        for victim in ("sweep.worker.runner", "ray::Actor"):
            known = saved(out)
            run.until(lambda known=known: saved(out) > known or run.process.poll() is not None)
            found = [p for p in run.family() if victim in " ".join(p.cmdline())]
            found[0].kill()
        assert run.finish() == 0
        assert not run.family()
    (tmp_path / "tricky.py").write_text(
        (tmp_path / "tricky.py").read_text().replace("time.sleep", "")
    )
    assert rows(out) == rows(run_here(file, tmp_path / "undisturbed").folder)
    assert len(sweep.load(out).studies["own"].trials) == 20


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


def test_a_slow_run_holds_back_neither_other_runs_nor_their_saving(tmp_path):
    gate, out = tmp_path / "gate", tmp_path / "out"
    keys = "repetitions = 200\nconfirm = 0"
    probe = run_here(
        write(tmp_path, tricky('trick = "raise"\nshare = 0.004', keys)), tmp_path / "p"
    )
    assert probe.answer["failed_runs"] == 1  # So exactly one run will wait at the gate.
    write(tmp_path, tricky(f'trick = "await {gate}"\nshare = 0.004', keys))
    with Launched(tmp_path, "run", "study.toml", "--out", out, "--workers", 2) as run:
        run.until(lambda: saved(out) == 199)
        assert "Unfinished sweep: 199 runs so far" in symsweep("report", out).stdout
        gate.touch()
        assert run.finish() == 0
    assert saved(out) == 200
