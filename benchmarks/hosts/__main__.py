"""Runs a sweep on three hosts, while one worker is cut off twice and the other is killed.

The sweep must end with the rows of a laptop's, and leave nothing behind. It needs Linux, root,
iproute2, nftables and a C compiler.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sweep
from benchmarks.hosts.cluster import Cluster
from benchmarks.hosts.network import SUBNET, Host, Network
from benchmarks.printing import ROOT, markdown, put_in_docs

_SWEEP = """
budget = [100, 200]
problems = [{ file = "pump.csv", target = "head (m)" }, "nguyen-4"]
effort = 200
confirm = 20

[algorithms.random]

[algorithms.guess]
use = "guess.py:Guess"
length = { low = 5, high = 40 }

[algorithms.tree]
use = "sklearn.tree:ExtraTreeRegressor"
max_depth = [2, 4, 8]

[algorithms.powers]
command = ["./powers", "{train}", "{seed}", "{budget}", "{terms}", "3"]
terms = [2, 4]
baseline = { terms = 2 }
"""
_PLUG_IN = """
from dataclasses import dataclass
from pathlib import Path

import engine
from pausing import pause


@dataclass(frozen=True)
class Guess:
    length: int = 9

    def search(self, rng, evaluator):
        pause()
        depth = int((Path(__file__).parent / "depth.txt").read_text())
        tree = evaluator.grammar.blank()
        while True:
            engine.ptc2(rng, evaluator.grammar, tree, self.length, depth)
            evaluator.evaluate(tree)
"""
# While a host has the file `slow`, the sweep lasts without using the CPU. No row depends on it.
_PAUSING = """
import os
import time


def pause():
    if os.path.exists(os.path.expanduser("~/slow")):
        time.sleep(1.5)
"""
_SHORT_CUT = 20  # Seconds. After 35, TCP may resume too late for Ray's last health check.
_DEADLINE = 300  # Seconds for each thing that is awaited.
_PROGRAMS = "unshare", "nsenter", "ip", "nft", "cc"
_OF_THE_SWEEP = "symsweep run", "ray::Actor", "sweep.workers.runner", "./powers", "symsweep-warden"


def _say(text: str) -> None:
    print(time.strftime("%X"), text, file=sys.stderr, flush=True)


def _wait_until(what: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + _DEADLINE
    while not holds():
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {_DEADLINE} s in vain until {what}")
        time.sleep(2)
    _say(what)


class _Disturbances:
    """What befalls the workers in mid-sweep. Each method returns a row of the table."""

    def __init__(self, network: Network, cluster: Cluster, job: subprocess.Popen[str]) -> None:
        self._network = network
        self._cluster = cluster
        self._job = job

    def wait_for_rows(self, host: Host) -> float:
        """The seconds until the head has saved a further row from this host."""
        start = time.monotonic()
        before = self._cluster.rows_from(host)

        def has_more() -> bool:
            if self._job.poll() is not None:
                raise AssertionError(f"the sweep ended early:\n{self._cluster.log.read_text()}")
            return self._cluster.rows_from(host) > before

        _wait_until(f"rows come from {host.name}", has_more)
        return time.monotonic() - start

    def cut_briefly(self, host: Host) -> list[str]:
        nodes = self._cluster.living_nodes(host)
        self._network.cut(host)
        time.sleep(_SHORT_CUT)
        self._network.mend()
        back = self.wait_for_rows(host)
        self.wait_for_rows(host)  # The first may have been made before the cut.
        if self._cluster.living_nodes(host) != nodes:
            raise AssertionError(f"Ray gave {host.name} up after a cut of {_SHORT_CUT} s")
        return [
            f"`{host.name}` is cut off for {_SHORT_CUT} s",
            "keeps the node",
            f"saves its rows again {back:.0f} s after the cut ends",
        ]

    def cut_until_given_up(self, host: Host, other: Host) -> list[str]:
        self._network.cut(host)
        given_up = self._wait_until_given_up(host)
        self.wait_for_rows(other)
        self._network.mend()
        marks = "raylet/raylet", *_OF_THE_SWEEP
        _wait_until(f"Ray has ended on {host.name}", lambda: not _running(host, *marks))
        if self._cluster.living_nodes(host):
            raise AssertionError(f"{host.name} came back by itself, which the docs deny")
        self._cluster.add(host)
        back = self.wait_for_rows(host)
        return [
            f"`{host.name}` is cut off for longer",
            f"gives the node up within {given_up:.0f} s, and does not take it back",
            f"goes on with `{other.name}`, and saves rows from `{host.name}` again "
            f"{back:.0f} s after a new `ray start`",
        ]

    def kill(self, host: Host, other: Host) -> list[str]:
        self.wait_for_rows(host)
        host.kill()
        given_up = self._wait_until_given_up(host)
        self.wait_for_rows(other)
        return [
            f"`{host.name}` is killed",
            f"gives the node up within {given_up:.0f} s",
            f"ends on `{other.name}`",
        ]

    def _wait_until_given_up(self, host: Host) -> float:
        start = time.monotonic()
        _wait_until(f"Ray gives {host.name} up", lambda: not self._cluster.living_nodes(host))
        return time.monotonic() - start


def _running(host: Host, *marks: str) -> list[str]:
    return [line for line in host.processes() if any(mark in line for mark in marks)]


def _check_isolation(host: Host, laptop: Host) -> None:
    host.run(f"test ! -e my-sweep && test ! -e .cache && test ! -e {laptop.home}")
    routes = host.run("ip route").splitlines()
    if [route.split()[0] for route in routes] != [SUBNET]:
        raise AssertionError(f"{host.name} has the routes {routes}")


def _write_sweep(folder: Path) -> None:
    folder.mkdir()
    (folder / "study.toml").write_text(_SWEEP)
    (folder / "guess.py").write_text(_PLUG_IN)
    (folder / "pausing.py").write_text(_PAUSING)
    (folder / "depth.txt").write_text("6")
    examples = ROOT / "sweeps"
    shutil.copy(examples / "pump.csv", folder)
    subprocess.run(["cc", "-O2", "-o", folder / "powers", examples / "powers.c", "-lm"], check=True)


def _rows(folder: Path) -> Any:
    runs = sweep.load(folder).runs
    return runs.drop_columns(["cpu_seconds", "node"]).sort_by("run_id").to_pylist()


def _run_on_cluster(network: Network, laptop: Host) -> tuple[Path, list[list[str]]]:
    """The results, copied to the laptop, and what each disturbance did."""
    head, first, second = network.join(["head", "worker-1", "worker-2"])
    for worker in (first, second):
        (worker.home / "slow").touch()
    for host in (head, first, second):
        _check_isolation(host, laptop)
    cluster = Cluster(head, [first, second], laptop)
    job = cluster.submit("my-sweep", "study.toml")
    _say("the job is submitted")

    disturbances = _Disturbances(network, cluster, job)
    for worker in (first, second):
        disturbances.wait_for_rows(worker)
    events = [
        disturbances.cut_briefly(first),
        disturbances.cut_until_given_up(first, second),
        disturbances.kill(second, first),
    ]

    (first.home / "slow").unlink()
    _wait_until("the job has ended", lambda: job.poll() is not None)
    log = cluster.log.read_text()
    if job.returncode != 0:
        raise AssertionError(f"the job failed:\n{log}")
    if not all(f"The node at {worker.address} " in log for worker in (first, second)):
        raise AssertionError(f"the job's log does not name each lost node:\n{log}")
    _wait_until(
        "no process of the sweep is left",
        lambda: not any(_running(host, *_OF_THE_SWEEP) for host in (head, first)),
    )
    return cluster.bring_home(), events


def _compare(ours: Path, laptops: Path) -> str:
    rows = _rows(ours)
    if rows != _rows(laptops):
        raise AssertionError("the cluster's rows differ from the laptop's")
    if failures := {row["failure"] for row in rows if row["status"] != "ok"}:
        raise AssertionError(f"runs failed on the laptop and the cluster alike: {failures}")
    made = Counter(sweep.load(ours).runs["node"].to_pylist())
    shares = " and ".join(f"{count:,} from `{node}`" for node, count in sorted(made.items()))
    return f"All {len(rows):,} rows ({shares}) equal a laptop's, `cpu_seconds` and `node` aside."


def main() -> None:
    if sys.platform != "linux" or os.geteuid() != 0:
        sys.exit("This benchmark makes namespaces, so it needs Linux and root.")
    if missing := ", ".join(name for name in _PROGRAMS if not shutil.which(name)):
        sys.exit(f"Not found: {missing}. Install util-linux, iproute2, nftables and gcc.")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(130))
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.closing(Network(Path(scratch))) as network,
    ):
        laptop = network.boot("laptop")
        _write_sweep(laptop.home / "my-sweep")
        laptop.run("symsweep run my-sweep/study.toml --workers 1")
        _say("the laptop has its rows")
        results, events = _run_on_cluster(network, laptop)
        verdict = _compare(results, laptop.home / "results" / "study")
    table = markdown(["in mid-sweep", "Ray", "the sweep"], events)
    text = f"{table}\n\n{verdict} No process or namespace was left."
    put_in_docs("performance.md", "hosts", text)


if __name__ == "__main__":
    main()
