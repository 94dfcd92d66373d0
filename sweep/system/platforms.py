"""The systems that symsweep runs on."""

import platform

from sweep.errors import SweepError


def require_supported_system() -> None:
    if platform.system() == "Windows":
        raise SweepError(
            "symsweep does not run on Windows. It is made for Linux, and is untested on macOS. "
            "On this machine, install it inside WSL 2 or a Linux container."
        )
