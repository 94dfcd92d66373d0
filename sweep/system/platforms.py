"""The systems that symsweep runs on."""

import functools
import platform
import re
from contextlib import suppress
from pathlib import Path

from sweep.errors import SweepError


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
