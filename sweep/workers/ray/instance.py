"""Getting a Ray to work with: the user's own, a cluster at an address, or a private one."""

import logging
import os
import resource
import secrets
import site
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil
import ray
from ray._private import ray_constants
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

from sweep.errors import InputError, MachineError
from sweep.system.environment import changed_variables
from sweep.system.interruption import uninterrupted
from sweep.system.machine_faults import NO_FILES, stopping_for_faults
from sweep.system.platforms import drivers_imports
from sweep.workers.ray.capacity import check_room_for_ray, object_store_bytes
from sweep.workers.ray.news import retold
from sweep.workers.supervisor import Environment

_QUIET: dict[str, Any] = {"logging_level": logging.CRITICAL, "log_to_driver": False}
_SOCKET_PATH_ROOM = 43  # Bytes that Ray's socket names leave for its temporary folder.
_FEW_FILES = 256  # Under a lower limit on open files, a failed start is put down to that limit.
_LOOPBACK = "127.0.0.1,localhost,::1"
_NICENESS = ray_constants.RAY_WORKER_NICENESS
_KEEPALIVE = "RAY_grpc_client_keepalive_time_ms"
# Each spares a private Ray a wait.
_BRISK = {
    # Its workers start with it, and not only once the driver has connected.
    "RAY_enable_worker_prestart": "1",
    # Only Ray's dashboard would read these events, and sending the last holds up the end.
    "RAY_task_events_report_interval_ms": "0",
    # The raylet often calls its object store too early. It would try again only after a second.
    "RAY_raylet_client_connect_timeout_milliseconds": "20",
    "RAY_raylet_client_num_connect_attempts": "500",  # As long in all as Ray's own ten.
}


def shared_address(address: str | None) -> str | None:
    """The address of a Ray that exists apart from this sweep, if one is to be used."""
    if ray.is_initialized():
        if address is not None:
            raise InputError("this process is already connected to Ray. Leave out the address.")
        return "connected"
    address = address or os.environ.get("RAY_ADDRESS")
    return None if address in (None, "", "local") else address


@contextmanager
def connected(address: str) -> Iterator[Environment]:
    """Like `private`, yields the runners' environment. Here that is their own node's."""
    if ray.is_initialized():
        yield Environment()
        return
    if "://" in address:
        raise InputError(
            f"{address} is not the address of a Ray node. Run on a node of the cluster with "
            "--address auto, or send the command there with `ray job submit`."
        )
    # Ray puts RAY_ADDRESS in the place of "auto", even a URL that is meant for `ray job submit`.
    url = {"RAY_ADDRESS": None} if "://" in os.environ.get("RAY_ADDRESS", "") else {}
    # An actor that is cut off hangs up unheard. Ray would await its answer for five minutes.
    keepalive = {_KEEPALIVE: os.environ.get(_KEEPALIVE, "60000")}
    with _well_behaved(retold), changed_variables(keepalive):
        try:
            with changed_variables(url):
                ray.init(address=address, **_QUIET)
        except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise InputError(
                f"no connection to Ray at {address}: {str(error).strip()}\n"
                "Check --address and RAY_ADDRESS, or leave both out to run on this machine."
            ) from error
        try:
            yield Environment()
        finally:
            ray.shutdown()


@contextmanager
def private(cpus: int) -> Iterator[Environment]:
    """A Ray for this sweep alone, which leaves no process or file behind."""
    check_room_for_ray()
    # The daemons get no proxy, another home and Ray's variables. Runners get the user's back.
    environment = Environment(dict(os.environ), drivers_imports())
    before = set(psutil.Process().children(recursive=True))
    with ExitStack() as stack:
        folder = stack.enter_context(_temporary_folder())
        stack.enter_context(loopback_only())
        stack.enter_context(_well_behaved())
        daemons: set[psutil.Process] = set()
        stack.callback(_shut_down, daemons)
        with uninterrupted():
            try:
                _start(cpus, folder)
            finally:
                daemons |= set(psutil.Process().children()) - before
        yield environment


def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    """Ray keeps its sockets here, and needs their paths to be short and in ASCII."""
    usual = tempfile.gettempdir()
    suits = usual.isascii() and len(f"{usual}/symsweep-12345678") <= _SOCKET_PATH_ROOM
    return tempfile.TemporaryDirectory(
        prefix="symsweep-", dir=usual if suits else "/tmp", ignore_cleanup_errors=True
    )


def _start(cpus: int, folder: str) -> None:
    variables: dict[str, str | None] = dict.fromkeys(_proxy_variables())
    variables |= {name: os.environ.get(name, value) for name, value in _BRISK.items()}
    # Ray would add 15 to its workers' niceness, and any busy program would then starve them.
    variables[_NICENESS] = os.environ.get(_NICENESS, "0")
    with (
        private_home(Path(folder)),
        changed_variables(variables),
        # Each is a needless process that imports Ray, and `ray.init` has no option to leave it out.
        patch("ray._private.node.Node.start_monitor"),
        patch("ray._private.node.Node.start_log_monitor"),
        patch("ray._private.node.Node.start_api_server"),
    ):
        try:
            with stopping_for_faults("while Ray was starting"):
                ray.init(
                    address="local",
                    num_cpus=cpus,
                    num_gpus=0,
                    include_dashboard=False,
                    object_store_memory=object_store_bytes(),
                    _temp_dir=folder,
                    **_QUIET,
                )
        except MachineError:
            raise
        except Exception as error:  # When its start times out, Ray raises a bare Exception.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            # A daemon that runs out of files dies without telling the driver why.
            files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
            if 0 <= files < _FEW_FILES:
                evidence = f"a process may open only {files}. {cause}"
                raise NO_FILES.error("while Ray was starting", evidence) from error
            raise MachineError(
                f"Ray did not start: {cause}\nThe machine may be too busy, or short of memory. "
                "Run the same command again, or add --workers 0 to do without Ray."
            ) from error


def _proxy_variables() -> list[str]:
    """The variables that name a proxy, in any spelling."""
    names = [name for name in os.environ if name.lower().endswith("_proxy")]
    return [name for name in names if not name.lower().startswith("no_")]


@contextmanager
def _well_behaved(retell: Callable[[str], str | None] = str) -> Iterator[None]:
    def warn(data: dict[str, Any], ignore_prefix: bool) -> None:
        if message := retell(" ".join(data["lines"])):
            print("Ray:", message, file=sys.stderr)

    # gRPC reads `no_grpc_proxy` in place of `no_proxy`, so the user's exceptions are carried over.
    exceptions = os.environ.get("no_grpc_proxy", os.environ.get("no_proxy"))  # noqa: SIM112
    with (
        # Ray would send its metrics and its token through a proxy, even to this machine.
        changed_variables({"no_grpc_proxy": ",".join(filter(None, (_LOOPBACK, exceptions)))}),
        # Ray sets this for its debugger, and never sets it back.
        changed_variables({"PYTHONBREAKPOINT": os.environ.get("PYTHONBREAKPOINT")}),
        # Under `uv run`, Ray would upload the whole current folder.
        patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # Its own handler exits on the spot, and leaves processes behind.
        patch("ray._private.utils.set_sigterm_handler"),
        # It would record the current folder and the command line, which need not be UTF-8.
        patch("ray.job_config.JobConfig._runtime_env_has_working_dir", return_value=True),
        patch("ray._private.utils.get_entrypoint_name", return_value="symsweep"),
        # It would put news of lost workers among the results, on standard output.
        patch("ray._private.worker.print_to_stdstream", warn),
    ):
        yield


@contextmanager
def loopback_only() -> Iterator[None]:
    """A Ray started within listens on loopback, asks for a token of its own, and reports nothing.

    Ray reads some variables as it is imported, which the user may have done already. So the
    variables are for its daemons, and the constants made from them are set here directly.
    """
    variables = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_memory_monitor_refresh_ms": "0",  # The kernel ends only the run; Ray ends its actor.
    }
    tokens = AuthenticationTokenLoader.instance()
    tokens.reset_cache()
    try:
        with (
            changed_variables(variables),
            patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        ):
            yield
    finally:
        tokens.reset_cache()


@contextmanager
def private_home(folder: Path) -> Iterator[None]:
    """Daemons started within ask no cloud metadata service who they are.

    They do that even with usage statistics off, unless their home folder holds this file.
    """
    (folder / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
    with changed_variables({"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase()}):
        yield


@uninterrupted()
def _shut_down(daemons: set[psutil.Process]) -> None:
    """End what outlasts `ray.shutdown`: agents, a runner in compiled code, a half-started Ray."""
    processes = set(daemons)
    for daemon in daemons:
        with suppress(psutil.Error):
            processes |= set(daemon.children(recursive=True))
    ray.shutdown()
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
