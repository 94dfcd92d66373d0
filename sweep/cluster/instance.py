"""Getting a Ray to work with: the user's own, a cluster at an address, or a private one."""

import logging
import os
import secrets
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil
import ray
from ray._private import ray_constants
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

from sweep.cluster.capacity import memory
from sweep.errors import InputError
from sweep.interruption import uninterrupted
from sweep.worker.jobs import drivers_imports

_QUIET: dict[str, Any] = {"logging_level": logging.CRITICAL, "log_to_driver": False}
_SOCKET_PATH_ROOM = 43  # Bytes that Ray's socket names leave for its temporary folder.


def shared_address(address: str | None) -> str | None:
    """The address of a Ray that exists apart from this sweep, if one is to be used."""
    if ray.is_initialized():
        if address is not None:
            raise InputError("this process is already connected to Ray. Leave out the address.")
        return "connected"
    address = address or os.environ.get("RAY_ADDRESS")
    return None if address in (None, "", "local") else address


@contextmanager
def connected(address: str) -> Iterator[dict[str, str]]:
    """Like `private`, yields what the runners need in their environment."""
    if ray.is_initialized():
        yield {}
        return
    if address.startswith(("http://", "https://", "ray://")):
        raise InputError(
            f"{address} is not the address of a Ray node. Run on a node of the cluster with "
            "--address auto, or send the command there with `ray job submit`."
        )
    with _well_behaved():
        try:
            ray.init(address=address, **_QUIET)
        except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise InputError(
                f"no connection to Ray at {address}: {str(error).strip()}\n"
                "Check --address and RAY_ADDRESS, or leave both out to run on this machine."
            ) from error
        try:
            yield {}
        finally:
            ray.shutdown()


@contextmanager
def private(cpus: int) -> Iterator[dict[str, str]]:
    """A Ray for this sweep alone, which leaves no process or file behind."""
    environment = drivers_imports() | {"HOME": str(Path.home())}  # Compiled code is kept there.
    before = set(psutil.Process().children(recursive=True))
    short = len(os.fsencode(tempfile.gettempdir())) + len("/symsweep-12345678") <= _SOCKET_PATH_ROOM
    with ExitStack() as stack:
        folder = stack.enter_context(
            tempfile.TemporaryDirectory(
                prefix="symsweep-", dir=None if short else "/tmp", ignore_cleanup_errors=True
            )
        )
        stack.enter_context(loopback_only())
        stack.enter_context(_well_behaved())
        daemons: set[psutil.Process] = set()
        stack.callback(_shut_down, daemons)
        with uninterrupted(), private_home(Path(folder)):
            ray.init(
                address="local",
                num_cpus=cpus,
                num_gpus=0,
                include_dashboard=False,
                object_store_memory=max(memory() // 10, 2**27),
                _temp_dir=folder,
                **_QUIET,
            )
            daemons |= set(psutil.Process().children()) - before
        yield environment


@contextmanager
def _well_behaved() -> Iterator[None]:
    def warn(data: dict[str, Any], ignore_prefix: bool) -> None:
        print("Ray:", *data["lines"], file=sys.stderr)

    with (
        # Under `uv run`, Ray would upload the whole current folder.
        patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # Its own handler exits on the spot, and leaves processes behind.
        patch("ray._private.utils.set_sigterm_handler"),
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
            _environment(variables),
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
    with _environment({"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase()}):
        yield


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    usual = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in usual.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


@uninterrupted()
def _shut_down(daemons: set[psutil.Process]) -> None:
    """Ray's agents, and a runner in compiled code, can outlast `ray.shutdown`."""
    offspring = set()
    for daemon in daemons:
        with suppress(psutil.Error):
            offspring |= set(daemon.children(recursive=True))
    ray.shutdown()
    for process in offspring:
        with suppress(psutil.Error):
            process.kill()
