"""The systems that symsweep runs on."""

import functools
import os
import platform
import re
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from sweep.errors import SweepError
from sweep.system import cgroups


def require_supported_system() -> None:
    if platform.system() == "Windows":
        raise SweepError(
            "symsweep does not run on Windows. It is made for Linux, and is untested on macOS. "
            "On this machine, install it inside WSL 2 or a Linux container."
        )


@functools.cache
def cpu_model() -> str:
    """The processor's name. Where the system gives none, the kind that the compiler detects."""
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return " ".join(found[1].split())
    from llvmlite.binding import get_host_cpu_name

    return str(get_host_cpu_name())


def granted_cores() -> int:
    """The cores that this process may use, as `taskset` or Slurm has granted them."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def memory() -> int:
    """The bytes for all processes together, within the limit of a container or a Slurm job."""
    return min([int(psutil.virtual_memory().total), *cgroups.memory_limits()])


def drivers_imports() -> dict[str, str]:
    """The environment in which a process on this machine imports what this one does."""
    return {"PYTHONPATH": os.pathsep.join(os.path.abspath(folder) for folder in sys.path)}


def installed_imports() -> dict[str, str]:
    """The same for a process that runs none of the user's code.

    It leaves out the current folder, which may have an `engine.py` or a `sweep.py` of theirs.
    """
    folders = [*filter(os.path.isabs, sys.path), str(Path(__file__).parents[2])]
    return {"PYTHONPATH": os.pathsep.join(folders)}
