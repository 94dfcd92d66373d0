import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time

import psutil
import pytest
from mock_proxy import MockProxy
from ray._private import services

import sweep
from sweep.workers.ray.capacity import cores, object_store_bytes

from harness import (
    COMMAND,
    SMALL,
    WITHOUT_REPORT,
    Launched,
    is_alive,
    rows,
    run_here,
    saved,
    tricky,
    write,
)
from processes import python, script_in_fork

SLOWLY = tricky(
    "pause = 0.06\nlabel = { low = 1, high = 1000 }",
    "trials = 20\nrepetitions = 6\nfinalists = 4\nconfirm = 50",
)

# Notes what a run sees of its surroundings. It lasts until Ray has had metrics to send.
OBSERVER = """
import json, os, time
from dataclasses import dataclass
import engine

@dataclass(frozen=True)
class Observer:
    note: str = ""

    def search(self, rng, evaluator):
        proxies = {k: v for k, v in os.environ.items() if k.lower().endswith("_proxy")}
        with open(self.note, "w") as note:
            json.dump({"proxies": proxies, "niceness": os.nice(0)}, note)
        time.sleep(1)
        tree = evaluator.grammar.blank()
        engine.grow(rng, evaluator.grammar, tree, 3)
        evaluator.evaluate(tree)
"""


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.cluster
def test_a_default_run_stays_on_loopback_even_beside_the_users_own_modules(small, tmp_path):
    write(tmp_path, SMALL)
    for name in ("engine.py", "sweep.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    (tmp_path / ".env").write_text("SECRET=1")
    trace = ["strace", "-f", "--seccomp-bpf", "-qq", "-o", tmp_path / "trace"]
    trace += ["-e", "trace=bind,connect,sendto,sendmmsg,openat"]
    command = [*trace, COMMAND, "run", "study.toml", "--details"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    calls = (tmp_path / "trace").read_text()
    addresses = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]*)"', calls))
    assert {"127.0.0.1"} <= addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "htons(53)" not in calls
    assert '.env"' not in calls
    assert rows(tmp_path / "results" / "study") == rows(small)
    assert re.search(r"entry +winner.*verdict", done.stdout)
    assert "results/study/report/index.html" in done.stdout
    assert not re.search(r"(?i)\bray\b|optuna|warning|\x1b", done.stderr)


@pytest.mark.slow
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
    python(script, cwd=tmp_path)
    assert rows(tmp_path / "out1") == rows(tmp_path / "out2") == rows(small)


@pytest.mark.parametrize(
    "exceptions",
    [{}, {"no_proxy": "a.invalid", "NO_PROXY": "b.invalid", "no_grpc_proxy": "c.invalid"}],
    ids=["no exceptions", "the user's exceptions"],
)
@pytest.mark.cluster
def test_a_proxy_receives_nothing_and_runs_keep_the_users_proxy_and_niceness(tmp_path, exceptions):
    write(tmp_path, OBSERVER, "observer.py")
    text = tricky(f'note = "{tmp_path / "seen.json"}"', "repetitions = 1\nconfirm = 0")
    write(tmp_path, text.replace("tricky.py:Tricky", "observer.py:Observer"))
    script = """
import os, sweep, sweep.tuning.driver
os.nice(2)
before = dict(os.environ)
sweep.run("study.toml", "out", workers=1, report=False)
assert dict(os.environ) == before, set(os.environ.items()) ^ set(before.items())
"""
    with MockProxy() as proxy:
        environment = proxy.environment() | exceptions | {"RAY_metrics_report_interval_ms": "200"}
        environment.pop("RAY_worker_niceness", None)
        done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment)
        assert proxy.requests() == []
    assert done.returncode == 0
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen == {"proxies": proxy.variables | exceptions, "niceness": min(os.nice(0) + 2, 19)}


@pytest.mark.cluster
def test_ray_starts_with_an_accent_in_the_temporary_folder(tmp_path):
    with tempfile.TemporaryDirectory(prefix="é", dir="/tmp") as folder:
        file = write(tmp_path, tricky(""))
        script = f"import sweep; sweep.run({str(file)!r}, 'out', workers=1, report=False)"
        environment = os.environ | {"TMPDIR": folder}
        python(script, cwd=tmp_path, env=environment)
    assert saved(tmp_path / "out") == 4


@pytest.mark.cluster
def test_a_ray_that_is_too_slow_to_start_gives_one_message_and_leaves_no_process(tmp_path):
    impatient = """
import sweep.cli, ray._private.services
def get_node(*_):
    raise Exception("The current node timed out during startup.")  # As Ray does after 30 seconds.
ray._private.services.get_node = get_node
try:
    sweep.cli.main()
finally:
    import psutil
    print("left:", psutil.wait_procs(psutil.Process().children(recursive=True), 20)[1])
"""
    done = script_in_fork(impatient, "run", write(tmp_path, tricky("")), cwd=tmp_path)
    assert done.returncode == 1
    assert "Error: Ray did not start: The current node timed out during startup." in done.stderr
    assert "Run the same command again, or add --workers 0" in done.stderr
    assert "Traceback" not in done.stderr
    assert done.stdout == "left: []\n"


@pytest.mark.parametrize(("system", "gigabytes"), [("darwin", 24), ("linux", 512), ("linux", 1)])
def test_ray_accepts_the_object_store_on_a_mac_and_with_dockers_small_shared_memory(
    tmp_path, monkeypatch, system, gigabytes
):
    machine = psutil.virtual_memory()._replace(total=gigabytes * 2**30)
    monkeypatch.setattr("psutil.virtual_memory", lambda: machine)
    monkeypatch.setattr("sweep.system.cgroups.ROOT", tmp_path)
    monkeypatch.setattr("ray._common.utils.get_system_memory", lambda: machine.total)
    monkeypatch.setattr("ray._private.utils.get_shared_memory_bytes", lambda: 64 * 2**20)
    monkeypatch.setattr(sys, "platform", system)
    size = object_store_bytes()
    place = str(tmp_path)
    assert services.determine_plasma_store_config(size, place) == (place, place, size)


@pytest.mark.cluster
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
    with Launched(
        tmp_path, "run", file, "--out", out, "--workers", 2, program=WITHOUT_REPORT
    ) as run:
        for victim in ("sweep.workers.runner", "ray::Actor"):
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


@pytest.mark.parametrize("signals", [[signal.SIGTERM], [signal.SIGINT] * 3])
@pytest.mark.cluster
def test_signals_while_ray_starts_leave_no_process_behind(tmp_path, signals):
    with Launched(tmp_path, "run", write(tmp_path, SLOWLY)) as run:
        run.until(lambda: any(p.name() == "raylet" and p.children() for p in run.family()))
        for signal_ in signals:
            run.process.send_signal(signal_)
            time.sleep(0.1)
        assert run.finish() == 130
        assert "To go on: symsweep run" in run.output
        assert not run.family()


def test_the_default_is_the_cores_that_this_process_may_use():
    granted = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(granted)})
    try:
        assert cores() == 1
    finally:
        os.sched_setaffinity(0, granted)
