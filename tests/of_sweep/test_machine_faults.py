"""A fault of the machine stops the sweep, is never saved as a run's failure, and passes."""

import errno
import os
import pickle
import resource
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing
from functools import partial

import numpy as np
import pyarrow as pa
import pytest
from ray.exceptions import OutOfMemoryError, RayTaskError
from rich.console import Console

import sweep
from sweep.cli.check import print_check
from sweep.errors import MachineError
from sweep.spec import read_sweep
from sweep.system import cgroups
from sweep.system.machine_faults import names_a_fault, stop_if_fault, stop_if_fault_ended_process
from sweep.system.platforms import drivers_imports, memory
from sweep.workers import supervisor
from sweep.workers.jobs import Context, Job
from sweep.workers.protocol import read_reply
from sweep.workers.ray.capacity import object_store_bytes
from sweep.workers.ray.instance import private
from sweep.workers.spans import batch_of

from harness import SMALL, one_ray, rows, run_here, symsweep, write
from processes import set_limits

# Its setting `exposed` meets the trouble that the file `trouble` names, until that file is gone.
EXPOSED = """
import os, resource, signal, time
from dataclasses import dataclass
from pathlib import Path
import engine

def meet(trouble, place):
    if trouble.startswith("oom"):  # The kernel counts a kill before it sends the signal.
        events = place / "sys/fs/cgroup/job/memory.events"
        events.write_text(f"oom_kill {int(events.read_text().split()[1]) + 1}")
    if trouble in ("oom kill", "own crash"):
        os.kill(os.getpid(), signal.SIGKILL)
    if trouble == "oom kill of the actor":
        os.kill(os.getppid(), signal.SIGKILL)
        time.sleep(60)
    if trouble == "oom kill of a child":
        raise RuntimeError("a process in the pool was terminated abruptly")
    if trouble == "no memory":
        raise MemoryError("Unable to allocate 3.00 GiB for an array")
    if trouble == "remark, then crash":
        if (place / "remarked").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        (place / "remarked").touch()
        os.write(2, b"caught MemoryError, using the sparse table")
    if trouble == "full disk":
        Path("/dev/full").write_text("more")
    if trouble == "native abort":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.write(2, b"terminate called after throwing an instance of 'std::bad_alloc'")
        os.abort()
    if trouble == "endless":
        sum(range(10**18))
    if trouble == "own error":
        raise ValueError("a mistake")

@dataclass(frozen=True)
class Exposed:
    place: str = ""
    exposed: bool = False

    def search(self, rng, evaluator):
        trouble = Path(self.place, "trouble")
        if self.exposed and trouble.exists():
            meet(trouble.read_text(), trouble.parent)
        tree = evaluator.grammar.blank()
        engine.grow(rng, evaluator.grammar, tree, 3)
        evaluator.evaluate(tree)
"""


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A sweep file of eight runs, in a folder that also stands for the machine's root."""
    events = "sys/fs/cgroup/job/memory.events"
    lay_out(tmp_path, {"proc/self/cgroup": "0::/job\n", events: "oom_kill 7"})
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.chdir(tmp_path)
    write(tmp_path, EXPOSED, "exposed.py")
    head = 'budget = 5\nproblems = ["nguyen-1"]\nrepetitions = 4\nconfirm = 0\n'
    entry = f'use = "exposed.py:Exposed"\nplace = "{tmp_path}"\nexposed = [false, true]\n'
    return write(tmp_path, f"{head}[algorithms.own]\n{entry}")


def cause(trouble, study):
    study.with_name("trouble").write_text(trouble)


def assert_that_it_goes_on(study):
    assert "failed" not in sweep.load("out").runs["status"].to_pylist()
    study.with_name("trouble").unlink()
    assert run_here(study, "out").runs["status"].to_pylist() == ["ok"] * 8


def os_error(number):
    return OSError(number, os.strerror(number))


def raised_by(action):
    try:
        action()
    except Exception as error:
        return error


def refused_fork():
    raise os_error(errno.EAGAIN)


def fill_a_database():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("pragma max_page_count = 1")
        database.execute("create table cache(key)")


def wrapped(error, link):
    outer = RuntimeError("the fit failed")
    setattr(outer, link, error)
    return outer


@pytest.mark.parametrize(
    ("error", "summary"),
    [
        (MemoryError(), "memory ran out"),
        (pa.ArrowMemoryError("malloc of size 64 failed"), "memory ran out"),
        (os_error(errno.ENOMEM), "memory ran out"),
        (wrapped(MemoryError(), "__cause__"), "memory ran out"),
        (wrapped(wrapped(MemoryError(), "__context__"), "__cause__"), "memory ran out"),
        (ExceptionGroup("tasks", [ValueError(), MemoryError()]), "memory ran out"),
        (ImportError("a.so: failed to map segment from shared object"), "memory ran out"),
        (OutOfMemoryError("The worker was killed."), "memory ran out"),
        (os_error(errno.ENOSPC), "the disk is full"),
        (os_error(errno.EDQUOT), "the disk is full"),
        (RuntimeError(f"cannot save: {os_error(errno.ENOSPC)}"), "the disk is full"),
        (os_error(errno.EFBIG), "a file grew past the size limit"),
        (os_error(errno.EROFS), "the disk is read-only"),
        (os_error(errno.EIO), "the disk failed"),
        (os_error(errno.ESTALE), "the disk failed"),
        (os_error(errno.EMFILE), "too many files are open"),
        (RayTaskError("start", f"{os_error(errno.ENFILE)}", None), "too many files are open"),
        (raised_by(fill_a_database), "the disk is full"),
        (sqlite3.OperationalError("disk I/O error"), "a file could not be read or written"),
        (OSError("4000 requested and 112 written"), "a file could not be read or written"),
        (
            subprocess.CalledProcessError(-signal.SIGXCPU, "solver"),
            "the limit on a process's CPU time was reached",
        ),
        (raised_by(refused_fork), "no more processes or threads can start"),
        (RuntimeError("can't start new thread"), "no more processes or threads can start"),
    ],
)
def test_a_fault_is_known_however_it_is_wrapped(error, summary):
    with pytest.raises(MachineError, match=f"(?s)^{summary} here: .*run the same command"):
        stop_if_fault(error, "here")


def test_a_runs_own_errors_and_crashes_are_no_faults_of_the_machine():
    circle = ValueError()
    circle.__cause__ = wrapped(circle, "__cause__")
    missing = FileNotFoundError(errno.ENOENT, "No such file", "MemoryError.txt")
    for error in (circle, missing, RecursionError(), sweep.InputError("no column MemoryError")):
        assert stop_if_fault(error, "here") is None
    for code in (1, errno.ENOSPC, -signal.SIGSEGV, -signal.SIGKILL, -signal.SIGABRT):
        assert stop_if_fault_ended_process(code, False, "MemoryError\na\nb\nc\n", "here") is None


def test_what_would_fail_on_any_machine_is_a_runs_own_failure():
    huge = raised_by(lambda: np.empty(2**57))
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        not_ready = raised_by(lambda: ours.recv(1))
    assert (isinstance(huge, MemoryError), not_ready.errno) == (True, errno.EAGAIN)
    for error in (huge, wrapped(huge, "__context__"), not_ready):
        assert stop_if_fault(error, "here") is None
        assert not names_a_fault(f"{type(error).__name__}: {error}")


def test_a_crash_is_not_put_down_to_what_an_earlier_run_printed(study):
    cause("remark, then crash", study)
    settings = {"place": str(study.parent), "exposed": True}
    jobs = batch_of([Job("own", settings, "nguyen-1", False, 0, sweep.Budget(5, None))])
    runner = supervisor.Supervisor(supervisor.Environment(for_start=drivers_imports()))
    raw = runner.start(pickle.dumps(Context.of(read_sweep(study))))
    while raw["state"] != "dead":
        raw = runner.wait() if raw["state"] == "busy" else runner.run(pickle.dumps(jobs))
    runner.stop()
    assert read_reply(raw, jobs, None).crash == "signal 9"


def test_a_start_of_ray_that_fails_under_a_low_limit_on_files_names_that_limit(monkeypatch):
    def time_out(**_):
        raise Exception("The current node timed out during startup.")

    monkeypatch.setattr("ray.init", time_out)
    usual = resource.getrlimit
    limits = {resource.RLIMIT_NOFILE: (40, 40)}
    monkeypatch.setattr(resource, "getrlimit", lambda kind: limits.get(kind) or usual(kind))
    with pytest.raises(MachineError, match=r"(?s)open only 40.*ulimit -n"), private(1):
        pass


@pytest.mark.parametrize(
    ("trouble", "summary"),
    [
        ("no memory", "memory ran out"),
        ("oom kill of a child", "memory ran out"),
        ("full disk", "the disk is full"),
    ],
)
def test_a_fault_in_this_process_stops_the_sweep_and_names_the_run(study, trouble, summary):
    cause(trouble, study)
    with pytest.raises(
        MachineError, match=f"(?s){summary} .* own .*exposed=True.* on nguyen-1.*mend or remove"
    ):
        run_here(study, "out")
    assert_that_it_goes_on(study)


def test_a_retry_within_the_handler_of_a_fault_still_saves_a_runs_own_error(study):
    cause("no memory", study)
    try:
        run_here(study, "out")
    except MachineError:
        cause("own error", study)
        run_here(study, "out")
    assert sweep.load("out").answer["failed_runs"] == 4


@pytest.mark.cluster
def test_faults_on_ray_stop_the_sweep_and_only_a_plug_ins_own_crash_is_saved(study):
    study.write_text(study.read_text().replace("repetitions = 4", "repetitions = 1"))
    troubles = "no memory", "full disk", "native abort", "oom kill", "oom kill of the actor"
    lines = []
    with one_ray(1):
        for trouble in troubles:
            cause(trouble, study)
            with pytest.raises(sweep.SweepError) as caught:
                run_here(study, "out", workers=1)
            lines.append(str(caught.value).splitlines()[0])
        cause("own crash", study)
        run_here(study, "crashed", workers=1)
    assert [line.partition(" where a worker runs")[0] for line in lines] == [
        "memory ran out",
        "the disk is full",
        *["memory ran out"] * 3,
    ]
    assert all("exposed=True" in line for line in lines)
    assert ["out-of-memory killer" in line for line in lines] == [False] * 3 + [True] * 2
    assert sweep.load("crashed").answer["failed_runs"] == 1
    study.with_name("trouble").unlink()
    assert run_here(study, "out").runs["status"].to_pylist() == ["ok"] * 2


def test_check_blames_the_machine_and_not_the_sweep_file(study):
    study.write_text(study.read_text().replace("[false, true]", "true"))
    cause("no memory", study)
    done = symsweep("check", study, code=1)
    assert done.stderr.startswith("Error: memory ran out where a worker runs")
    assert "Traceback" not in done.stderr
    cause("oom kill", study)
    with pytest.raises(MachineError, match="out-of-memory killer"):
        print_check(Console(), read_sweep(study))


@pytest.mark.slow
@pytest.mark.usefixtures("small")  # Compiling must not use up the limit.
def test_a_limit_on_cpu_time_is_told_from_a_crash(study):
    limit = partial(set_limits, RLIMIT_CORE=0, RLIMIT_CPU=4)
    study.write_text(study.read_text().replace("[false, true]", "true"))
    cause("endless", study)
    done = symsweep("check", study, code=1, preexec_fn=limit)
    assert "Error: the limit on a process's CPU time was reached" in done.stderr


@pytest.mark.parametrize("step", ["pyarrow.parquet.write_table", "pyarrow.parquet.ParquetFile"])
def test_a_driver_without_memory_stops_and_calls_no_file_damaged(small, copied, step):
    def fail(*_, **__):
        raise pa.ArrowMemoryError("malloc of size 64 failed")

    (copied / "runs" / "part-000001.parquet").unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(step, fail)
        with pytest.raises(MachineError, match=r"^memory ran out"):
            run_here(copied, copied)
    assert rows(run_here(copied, copied).folder) == rows(small)


@pytest.mark.parametrize(("kind", "option"), [("RLIMIT_DATA", "-d"), ("RLIMIT_AS", "-v")])
def test_the_memory_check_sees_a_limit_on_each_process(tmp_path, kind, option):
    limit = partial(set_limits, **{kind: 3 * 10**9})
    file = write(tmp_path, SMALL.replace("high = 200,", "high = 1_000_000,"))
    done = symsweep("run", file, "--workers", 1, cwd=tmp_path, code=2, preexec_fn=limit)
    assert f"`ulimit {option}` allows a process 3.0 GB" in done.stderr


def test_ray_is_fitted_to_a_limit_on_address_space_or_refused(study, monkeypatch):
    limits = {resource.RLIMIT_AS: (4 * 10**9,) * 2}
    usual = resource.getrlimit
    monkeypatch.setattr(resource, "getrlimit", lambda kind: limits.get(kind) or usual(kind))
    assert object_store_bytes() <= 4 * 10**8
    limits[resource.RLIMIT_AS] = (10**9,) * 2
    with pytest.raises(sweep.InputError, match=r"Ray needs .* `ulimit -v` .* pass --workers 0"):
        run_here(study, "out", workers=1)
    assert run_here(study, "out").answer["finished"]


V1, V2 = "sys/fs/cgroup/memory", "sys/fs/cgroup"
GROUPS = {
    "Slurm, v1": {
        "proc/self/cgroup": "5:cpu,cpuacct:/other\n4:memory:/slurm/job_1/step_0\n0::/\n",
        f"{V1}/memory.limit_in_bytes": "9223372036854771712\n",
        f"{V1}/slurm/job_1/memory.limit_in_bytes": "500000000\n",
        f"{V1}/slurm/job_2/memory.limit_in_bytes": "1000\n",
        f"{V1}/slurm/job_1/step_0/memory.limit_in_bytes": "600000000\n",
        f"{V1}/slurm/job_1/step_0/memory.oom_control": "oom_kill_disable 0\noom_kill 3\n",
        f"{V1}/memory.oom_control": "oom_kill_disable 0\noom_kill 9\n",
    },
    "Slurm, v2": {
        "proc/self/cgroup": "0::/slurmstepd.scope/job_1/step_0/task_0\n",
        f"{V2}/slurmstepd.scope/job_1/memory.max": "500000000\n",
        f"{V2}/slurmstepd.scope/job_1/step_0/memory.max": "max\n",
        f"{V2}/slurmstepd.scope/job_1/step_0/memory.events": "oom 5\noom_kill 3\n",
        f"{V2}/slurmstepd.scope/memory.events": "oom 9\noom_kill 9\n",
    },
    "Docker, v1": {
        "proc/self/cgroup": "4:memory:/docker/abc\n",
        f"{V1}/memory.limit_in_bytes": "500000000\n",
        f"{V1}/memory.oom_control": "oom_kill 3\n",
    },
    "Docker, v2, with only the machine's count": {
        "proc/self/cgroup": "0::/\n",
        f"{V2}/memory.max": "500000000\n",
        "proc/vmstat": "pgfault 12\noom_kill 3\n",
    },
}


@pytest.mark.parametrize("layout", GROUPS)
def test_the_memory_check_and_the_count_of_kills_see_the_processes_own_cgroup(
    tmp_path, monkeypatch, layout
):
    lay_out(tmp_path, GROUPS[layout])
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    assert memory() == 500_000_000
    assert cgroups.OomKills().count() == 3
    with pytest.raises(sweep.InputError, match=r"has 0.5 GB for 2 at once. Pass --workers 1"):
        run_here(write(tmp_path, SMALL), tmp_path / "out", workers=2)


def test_a_system_without_cgroups_has_no_limit_and_no_kills(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    assert cgroups.memory_limits() == []
    assert cgroups.OomKills().count() == 0


def test_a_runner_is_not_held_up_by_socket_buffers_as_small_as_a_macs(study, monkeypatch):
    usual = socket.socketpair

    def small_pair():
        pair = usual()
        for end in pair:
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)  # Linux doubles it.
        return pair

    monkeypatch.setattr(socket, "socketpair", small_pair)
    # The supervisor reads nothing until the batch has ended, so all outcomes must fit.
    for name in ("_COLLECT", "_ANSWER", "LAST_START"):
        monkeypatch.setattr(supervisor, name, 120)
    runner = supervisor.Supervisor(supervisor.Environment(for_start=drivers_imports()))
    runner.start(pickle.dumps(Context.of(read_sweep(study))))
    batch = batch_of(
        [Job("own", {}, "nguyen-1", False, n, sweep.Budget(5, None)) for n in range(60)]
    )
    reply = read_reply(runner.run(pickle.dumps(batch)), batch, None)
    runner.stop()
    assert (reply.state, len(reply.ended[0].columns["status"]), reply.rest) == ("idle", 60, [])
