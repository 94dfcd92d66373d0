import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
import yaml
from mock_proxy import MockProxy
from ray._raylet import GcsClient
from ray.autoscaler.v2.sdk import get_cluster_status
from ray.cluster_utils import Cluster
from ray.core.generated.autoscaler_pb2 import AutoscalingState

import engine
import sweep
from sweep.spec import read_sweep
from sweep.workers.ray.capacity import MemoryRequirement
from sweep.workers.ray.instance import connected, loopback_only, private_home
from sweep.workers.ray.news import retold

from gated import RUNS, Gate
from harness import (
    COMMAND,
    NEW_PYTHON,
    ROOT,
    SMALL,
    TRICKY,
    WITHOUT_REPORT,
    Launched,
    is_alive,
    rows,
    run_here,
    saved,
    symsweep,
    tricky,
    write,
)

MEMORY = {"object_store_memory": 2**27, "num_gpus": 0}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def actors_on(node):
    (raylet,) = node.all_processes["raylet"]
    names = []
    for process in psutil.Process(raylet.process.pid).children():
        with contextlib.suppress(psutil.NoSuchProcess):
            names.append(process.name() if is_alive(process) else "")
    return sum(name.startswith("ray::Actor") for name in names)


class Nodes:
    """A head that runs no jobs, and workers that come and go, all on loopback."""

    def __init__(self, home):
        self.home, self.port = home, free_port()
        self.cluster = Cluster(shutdown_at_exit=False)
        self.add(0, include_dashboard=True, include_log_monitor=False, dashboard_port=self.port)
        self.address = self.cluster.address

    def add(self, cpus=1, **options):
        with private_home(self.home):
            return self.cluster.add_node(
                num_cpus=cpus, dashboard_agent_listen_port=free_port(), **MEMORY, **options
            )

    def demands(self):
        """The resources of each kind of waiting task or actor, as an autoscaler would see them."""
        waiting = get_cluster_status(self.address).resource_demands.ray_task_actor_demand
        return [each.bundle for demand in waiting for each in demand.bundles_by_count]

    def is_asked_for_more(self):
        return bool(self.demands())

    def report_launches(self, count):
        """Tell Ray how many large nodes are on their way, as an autoscaler does."""
        state = AutoscalingState(autoscaler_state_version=time.time_ns())
        if count:
            state.pending_instance_requests.add(ray_node_type_name="large", count=count)
        GcsClient(self.address).report_autoscaling_state(state.SerializeToString())

    def forget_lost_nodes(self):
        """Wait until Ray lists the head alone. It takes some time to give up on a node."""
        deadline, client = time.monotonic() + 120, GcsClient(self.address)
        while sum(node.state == node.ALIVE for node in client.get_all_node_info().values()) > 1:
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def launch(self, folder, *arguments):
        return Launched(folder, *arguments, "--address", self.address, program=WITHOUT_REPORT)

    def refusal(self, folder, *arguments):
        arguments += "--address", self.address
        return symsweep(*arguments, cwd=folder, code=2, program=NEW_PYTHON).stderr

    def remove(self, node, with_notice=False):
        self.cluster.remove_node(node, allow_graceful=with_notice)


@pytest.fixture(scope="module")
def head():
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home,
        loopback_only(),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(socket, "gethostbyname", lambda _: "127.0.0.1")
        patch.setenv(
            "XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        )
        patch.setenv("RAY_TMPDIR", home)
        patch.setenv("RAY_worker_niceness", "0")  # Or other tests starve these workers.
        patch.setenv("PATH", f"{Path(COMMAND).parent}:{os.environ['PATH']}")
        nodes = Nodes(Path(home))
        yield nodes
        nodes.cluster.shutdown()


@pytest.fixture
def nodes(head):
    yield head
    for node in list(head.cluster.worker_nodes):
        # Without notice, Ray would go on offering the node to the next test for some time.
        head.remove(node, with_notice=True)


def test_a_cluster_that_loses_one_node_and_gains_another_gives_the_same_rows(nodes, tmp_path):
    text = tricky("pause = 0.1\nlabel = [1, 2, 3]", "repetitions = 40\nconfirm = 20")
    file, out = write(tmp_path, text), tmp_path / "out"
    first, second = nodes.add(), nodes.add()
    with nodes.launch(tmp_path, "run", file, "--out", out) as run:
        run.until(lambda: saved(out) > 25)
        nodes.remove(first)
        known = saved(out)
        run.until(lambda: saved(out) > known)
        third = nodes.add()
        run.until(lambda: actors_on(third))
        nodes.remove(second, with_notice=True)
        assert run.finish() == 0
    (tmp_path / "tricky.py").write_text(
        (tmp_path / "tricky.py").read_text().replace("time.sleep", "")
    )
    assert rows(out) == rows(run_here(file, tmp_path / "undisturbed").folder)


def test_the_news_of_a_lost_node_says_what_to_do_and_has_no_stack_trace():
    lost = retold(
        "The node with node id: b7996b70 and address: 10.0.0.2 and node name: 10.0.0.2 has been "
        "marked dead because the detector has missed too many heartbeats from it."
    )
    assert re.fullmatch(r"The node at 10\.0\.0\.2 .* run `ray start` there\.", lost)
    assert retold("Raylet is terminated. Termination is unexpected.\n    raylet(+0x10603e)") is None
    assert retold("A worker died") == "A worker died"


def test_the_driver_probes_a_silent_connection_after_a_minute(monkeypatch):
    name, seen = "RAY_grpc_client_keepalive_time_ms", []
    monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("ray.init", lambda **_: seen.append(os.environ.get(name)))
    with connected("auto"):
        assert seen == ["60000"]
    assert name not in os.environ


def test_a_lost_node_makes_no_failed_row_however_many_actors_it_had(nodes, tmp_path):
    gate, node = Gate(tmp_path, 5), nodes.add(5)
    with nodes.launch(tmp_path, *gate.arguments) as run:
        run.until(gate.reached)
        nodes.remove(node)
        nodes.add()
        gate.open()
        assert run.finish() == 0
    assert gate.statuses() == ["ok"] * RUNS


def test_the_pool_asks_for_more_fills_a_new_node_as_far_as_its_memory_goes_and_shrinks(
    nodes, tmp_path
):
    pool = "sweep.workers.ray.pool"
    program = WITHOUT_REPORT | {f"{pool}._BACKLOG_SECONDS": 0, f"{pool}._IDLE_SECONDS": 1}
    gate, first, counts = Gate(tmp_path, 3), nodes.add(), set()
    with Launched(tmp_path, *gate.arguments, "--address", nodes.address, program=program) as run:
        run.until(lambda: gate.runners() and nodes.is_asked_for_more())
        second = nodes.add(
            5, memory=int(2.5 * MemoryRequirement.of(read_sweep(gate.arguments[1])).bytes)
        )
        run.until(lambda: counts.add(actors_on(second)) or gate.reached())
        run.until(lambda: actors_on(first) + actors_on(second) == 1)
        gate.open()
        assert run.finish() == 0
    assert max(counts) == 2
    assert gate.statuses() == ["ok"] * RUNS


def test_a_cluster_whose_nodes_are_all_too_small_is_refused_with_the_figure(nodes, tmp_path):
    nodes.add(memory=10**9)
    file = write(tmp_path, SMALL.replace("high = 200,", "high = 1_000_000,"))
    refusal = nodes.refusal(tmp_path, "run", file)
    assert re.search(r"needs 3\.\d GB, and the cluster's largest node offers 1.0 GB", refusal)


def test_a_cluster_without_cpus_is_asked_for_a_node_and_refused_if_that_is_too_small(
    nodes, tmp_path
):
    nodes.forget_lost_nodes()
    file = write(tmp_path, SMALL.replace("high = 200,", "high = 1_000_000,"))
    with Launched(tmp_path, "run", file, "--address", nodes.address) as run:
        run.until(lambda: {"CPU": 1.0} in nodes.demands())  # All that a small node can meet.
        nodes.add(memory=10**9)
        assert run.finish() == 2
        assert "the cluster's largest node offers 1.0 GB" in run.output


def test_small_nodes_are_no_reason_to_refuse_while_another_is_on_its_way(nodes, tmp_path):
    nodes.forget_lost_nodes()
    nodes.add(memory=10**8)
    nodes.report_launches(1)
    try:
        with nodes.launch(tmp_path, "run", write(tmp_path, tricky(""))) as run:
            run.until(lambda: "Waiting for CPUs" in run.output)
            nodes.add()
            assert run.finish() == 0
    finally:
        nodes.report_launches(0)


def test_address_auto_works_as_advised_beside_a_job_servers_url_and_a_proxy(nodes, tmp_path):
    nodes.add()
    assert (nodes.home / "ray" / "ray_current_cluster").read_text() == nodes.address
    file = write(tmp_path, tricky(""))
    with MockProxy() as proxy:
        environment = proxy.environment() | {"RAY_ADDRESS": f"http://127.0.0.1:{nodes.port}"}
        options = {"cwd": tmp_path, "env": environment, "program": NEW_PYTHON}
        refusal = symsweep("run", file, "--out", "out", code=2, **options)
        assert "--address auto" in refusal.stderr
        advised = "run", file, "--out", "out", "--address", "auto"
        symsweep(*advised, **options)
        assert proxy.requests() == []
    assert saved(tmp_path / "out") == 4


def test_both_examples_run_on_nodes_that_cannot_see_the_users_files(nodes, tmp_path):
    own, environment = tmp_path / "own", os.environ | {"RAY_ADDRESS": nodes.address}
    own.mkdir()
    for example in ("own-data", "own-algorithm"):
        symsweep("init", example, cwd=own)
        file = own / f"{example}.toml"
        file.write_text(re.sub(r"budget = \S+", "budget = 200", file.read_text()))
    with (
        Launched(tmp_path, "run", own / "own-data.toml", env=environment) as data,
        Launched(
            tmp_path, "run", own / "own-algorithm.toml", env=environment, program=WITHOUT_REPORT
        ) as algorithm,
    ):
        for run in (data, algorithm):
            run.until(lambda run=run: "Waiting for CPUs" in run.output)
        data.until(nodes.is_asked_for_more)
        shutil.rmtree(own)
        for hidden in tmp_path.glob("results/*/inputs/[pc]*"):
            hidden.unlink()
        nodes.add(), nodes.add()
        assert (data.finish(), algorithm.finish()) == (0, 0)
    for example in ("own-data", "own-algorithm"):
        answer = sweep.load(tmp_path / "results" / example).answer
        assert answer["finished"]
        assert answer["failed_runs"] == 0


@pytest.mark.parametrize(
    ("package", "extra", "name"),
    [(engine, "extra.py", "engine"), (sweep, "workers/extra.py", "symsweep")],
    ids=["engine", "sweep"],
)
def test_a_worker_with_different_code_is_refused(
    package, extra, name, nodes, tmp_path, monkeypatch
):
    other = shutil.copytree(Path(package.__file__).parent, tmp_path / "other" / package.__name__)
    (other / extra).write_text("")
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(other.parent))
        nodes.add()
    file = write(tmp_path, tricky(""))
    assert f"a worker has a different {name}" in nodes.refusal(tmp_path, "run", file)
    assert saved(tmp_path / "results" / "study") == 0


def test_a_submitted_job_runs_but_never_writes_to_its_working_folder(nodes, tmp_path):
    nodes.add(2)
    keys = 'budget = 600\nproblems = ["nguyen-1"]\nrepetitions = 8\nconfirm = 0\n'
    file = write(tmp_path / "job", f"{keys}[algorithms.abcp]")

    def submit(*arguments):
        command = [
            Path(COMMAND).with_name("ray"),
            "job",
            "submit",
            "--working-dir",
            tmp_path / "job",
        ]
        command += ["--address", f"http://127.0.0.1:{nodes.port}", "--", "symsweep", "run"]
        return subprocess.run([*command, "study.toml", *arguments], capture_output=True, text=True)

    assert "Pass an absolute path on the head node" in submit().stdout
    assert submit("--out", tmp_path / "out").returncode == 0
    assert rows(tmp_path / "out") == rows(run_here(file, tmp_path / "here").folder)


def test_a_ray_that_the_user_has_started_is_used_and_left_running(nodes, small, tmp_path):
    nodes.add(2)
    write(tmp_path, SMALL)
    (tmp_path / "sweep.py").write_text("raise SystemExit('the wrong module')")
    script = f"""
import ray, sweep
ray.init(address={nodes.address!r})
sweep.run("study.toml", "out", report=False)
assert ray.get(ray.remote(num_cpus=2)(lambda: 7).remote(), timeout=100) == 7
"""
    subprocess.run([sys.executable, "-P", "-c", script], cwd=tmp_path, check=True)
    assert rows(tmp_path / "out") == rows(small)


def test_data_and_plug_ins_travel_once_and_not_with_each_batch(nodes, tmp_path):
    nodes.add()
    cells = "".join(f"{x},{x * x}\n" for x in range(20_000))
    write(tmp_path, f"x,y\n{cells}", "data.csv")
    text = tricky("pause = 0.3", "repetitions = 8\nconfirm = 0")
    write(tmp_path, text.replace('"nguyen-1"', '{ file = "data.csv", target = "y" }'))
    script = f"""
import ray, sweep
send, sent = ray.actor.ActorMethod._remote, []
def watched(method, args=(), *others, **options):
    if method._method_name != "wait":  # On a busy machine, the driver asks after a slow run.
        sent.extend(len(a) if isinstance(a, bytes) else "shared" for a in args)
    return send(method, args, *others, **options)
ray.actor.ActorMethod._remote = watched
sweep.run("study.toml", "out", address={nodes.address!r}, report=False)
print(*sent)
"""
    shared, *batches = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split()
    assert shared == b"shared"
    assert len(batches) >= 4
    assert max(map(int, batches)) < len(TRICKY)


def test_the_cluster_file_is_valid_and_safe_once_rays_defaults_are_merged_in(monkeypatch):
    from ray.autoscaler._private.util import prepare_config, validate_config

    monkeypatch.chdir(ROOT)
    config = prepare_config(yaml.safe_load((ROOT / "cluster.yaml").read_text()))
    validate_config(config)

    types = config["available_node_types"]
    # Ray opens SSH to the world for any node type that has no security group of the user's.
    assert all(kind["node_config"]["SecurityGroupIds"] for kind in types.values())
    assert len({kind["node_config"]["ImageId"] for kind in types.values()}) == 1
    assert not re.search(r"0\.0\.0\.0|::/0|ray-wheels", str(config))
    assert "--dashboard-host=127.0.0.1" in " ".join(config["head_start_ray_commands"])
    assert config["auth_mode"] == "token"
    # Without a profile of the user's, Ray gives the head full access to EC2 and S3.
    assert types["head"]["node_config"]["IamInstanceProfile"] == {"Name": "symsweep-head"}
    assert "IamInstanceProfile" not in types["spot"]["node_config"]
    assert types.pop(config["head_node_type"])["resources"] == {"CPU": 0}
    for worker in types.values():
        assert worker["node_config"]["InstanceMarketOptions"]["MarketType"] == "spot"
        assert worker["min_workers"] == 0 < worker["max_workers"]
    mounted = {
        Path(source).name for source in config["file_mounts"].values() if Path(source).exists()
    }
    assert mounted == {"pyproject.toml", "README.md", "engine", "sweep", "sweeps"}
    (versions,) = config["cluster_synced_files"]
    for role, pinning in (("head", f"> {versions}"), ("worker", f"-r {versions}")):
        setup, start = (" ".join(config[f"{role}_{k}_commands"]) for k in ("setup", "start_ray"))
        assert re.search(r"--python 3\.\d+\.\d+ ", setup)
        assert "--editable ~/symsweep" in setup
        assert pinning in setup
        assert "RAY_USAGE_STATS_ENABLED=0" in start
        assert "--disable-usage-stats" in start


def test_the_heads_policy_changes_only_instances_of_this_cluster():
    name = yaml.safe_load((ROOT / "cluster.yaml").read_text())["cluster_name"]
    statements = json.loads((ROOT / "cluster-policy.json").read_text())["Statement"]
    actions = {action for statement in statements for action in statement["Action"]}
    assert all(re.fullmatch(r"ec2:\w+", action) for action in actions)
    conditions = [s["Condition"] for s in statements if "ec2:TerminateInstances" in s["Action"]]
    assert conditions == [{"StringEquals": {"aws:ResourceTag/ray-cluster-name": name}}]
