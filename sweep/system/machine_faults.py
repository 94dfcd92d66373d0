"""What counts as a fault of the machine, and how it is told from a run's own failure.

A run's failure is saved with the worst score, for good. A fault of the machine says nothing about
the run's settings, so it is never saved: it stops the sweep, and the same command goes on later.
"""

import errno
import os
import re
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sweep.errors import MachineError, SweepError

_LAST_LINES = 3  # Of a dead process's log. Earlier lines are not about its death.
_IN_A_RUN = ", in a run of "  # As `jobs.place_of` says it.
_NUMPY_REQUEST = re.compile(r"Unable to allocate ([\d.]+) ([TPE])iB")
_MOST_TEBIBYTES = 64  # No machine has as much memory.
_STARTS_A_PROCESS = re.compile(r"fork|spawn|_execute_child")


@dataclass(frozen=True)
class Fault:
    """One kind of fault, and the signs by which it is known."""

    summary: str
    remedy: str
    errnos: tuple[int, ...] = ()
    phrases: tuple[str, ...] = ()  # Patterns, for libraries that give no error number.
    signals: tuple[int, ...] = ()

    def is_named_in(self, text: str) -> bool:
        patterns = (*self.phrases, *map(re.escape, map(os.strerror, self.errnos)))
        return any(re.search(pattern, text) for pattern in patterns)

    def error(self, place: str, evidence: str) -> MachineError:
        advice = f"{self.remedy}, then run the same command."
        if _IN_A_RUN in place:
            advice += " If the run itself is at fault, mend or remove those settings instead."
        return MachineError(
            f"{self.summary} {place}: {evidence}\nNo run is marked failed for this, and the saved "
            f"runs are intact. {advice}"
        )


NO_MEMORY = Fault(
    "memory ran out",
    "Give the sweep more memory or fewer --workers",
    errnos=(errno.ENOMEM, errno.ENOBUFS),
    phrases=(
        "MemoryError",
        "std::bad_alloc",  # C++
        "memory allocation of ",  # Rust
        "LLVM ERROR: out of memory",
        "Memory allocation still failed",  # OpenBLAS
        "failed to map segment from shared object",  # The dynamic loader
        "Out of Memory Error",  # DuckDB
        "node running low on memory",  # Ray's memory monitor
        "ObjectStoreFullError",
    ),
)
NO_FILES = Fault(
    "too many files are open",
    "Raise the limit (ulimit -n)",
    errnos=(errno.EMFILE, errno.ENFILE),
)
_FAULTS = (
    NO_MEMORY,
    Fault(
        "the disk is full",
        "Free some space (the temporary folder and the user's cache folder need some too)",
        errnos=(errno.ENOSPC, errno.EDQUOT),
        phrases=("OutOfDiskError", "database or disk is full"),  # Ray, SQLite
    ),
    Fault(
        "a file could not be read or written",
        "Check the disk, its free space and the limit on a file's size (ulimit -f)",
        phrases=(r"\d+ requested and \d+ written", "disk I/O error"),  # NumPy, SQLite
    ),
    Fault(
        "a file grew past the size limit",
        "Raise the limit (ulimit -f)",
        errnos=(errno.EFBIG,),
        phrases=("died with <Signals.SIGXFSZ",),  # A plug-in's child process
        signals=(signal.SIGXFSZ,),
    ),
    Fault("the disk is read-only", "Make it writable", errnos=(errno.EROFS,)),
    Fault(
        "the disk failed",
        "Check the disk, or the connection to it",
        errnos=(errno.EIO, errno.ESTALE),
    ),
    NO_FILES,
    Fault(
        "no more processes or threads can start",
        "Raise the limits on processes and memory (ulimit -u, -v), or pass fewer --workers",
        errnos=(errno.EAGAIN,),
        phrases=("can't start new thread",),
    ),
    Fault(
        "the limit on a process's CPU time was reached",
        "Raise the limit (ulimit -t)",
        phrases=("died with <Signals.SIGXCPU",),
        signals=(signal.SIGXCPU,),
    ),
)
OOM_KILL = "the system's out-of-memory killer ended a process"


@contextmanager
def stopping_for_faults(place: str) -> Iterator[None]:
    """Turn an exception that a fault of the machine led to into a `MachineError`."""
    earlier = sys.exception()
    try:
        yield
    except Exception as error:
        stop_if_fault(error, place, earlier)
        raise


def stop_if_fault(error: BaseException, place: str, earlier: BaseException | None = None) -> None:
    """Raise a `MachineError` if this exception is a fault of the machine, or wraps one.

    `earlier` is the exception that was being handled when the work began, as in a retry. Python
    chains it to every new exception, although it caused none of them.
    """
    for link in _chain(error, earlier):
        if isinstance(link, MachineError):
            raise link
        if isinstance(link, SweepError):  # Our messages quote the user's text.
            continue
        text = "".join(traceback.format_exception_only(link)).strip()
        if fault := _fault_of(link, text):
            lines = text.splitlines()
            evidence = next(filter(fault.is_named_in, lines), lines[0])
            raise fault.error(place, evidence[:500]) from error


def stop_if_fault_ended_process(code: int, oom_killed: bool, log: str, place: str) -> None:
    """Raise a `MachineError` if the machine ended a process, which did not crash by itself."""
    if oom_killed:
        raise NO_MEMORY.error(place, OOM_KILL)
    for fault in _FAULTS:
        if -code in fault.signals:
            raise fault.error(place, signal.Signals(-code).name)
        for line in log.strip().splitlines()[-_LAST_LINES:]:
            if fault.is_named_in(line) and not _is_own_mistake(line):
                raise fault.error(place, line.strip())


def names_a_fault(text: str) -> bool:
    """Whether a stored failure is that of the machine."""
    return any(fault.is_named_in(text) for fault in _FAULTS) and not _is_own_mistake(text)


def _fault_of(error: BaseException, text: str) -> Fault | None:
    frames = traceback.extract_tb(error.__traceback__, limit=-1)
    if _is_own_mistake(text, "".join(f"{frame.name} {frame.line}" for frame in frames)):
        return None
    if isinstance(error, MemoryError):
        return NO_MEMORY
    if isinstance(error, OSError) and error.errno:
        return next((fault for fault in _FAULTS if error.errno in fault.errnos), None)
    return next((fault for fault in _FAULTS if fault.is_named_in(text)), None)


def _is_own_mistake(text: str, last_call: str = "") -> bool:
    """Whether an error that reads like a fault would happen on any machine."""
    if request := _NUMPY_REQUEST.search(text):
        return request[2] != "T" or float(request[1]) >= _MOST_TEBIBYTES
    # A socket or a pipe that does not block gives the same error as a limit on processes.
    return f"[Errno {errno.EAGAIN}]" in text and not _STARTS_A_PROCESS.search(text + last_call)


def _chain(error: BaseException, earlier: BaseException | None) -> Iterator[BaseException]:
    """The exception and all that led to it, each once."""
    waiting: list[BaseException | None] = [error]
    seen = {id(earlier)}
    while waiting:
        link = waiting.pop()
        if link is None or id(link) in seen:
            continue
        seen.add(id(link))
        yield link
        waiting += [link.__context__, link.__cause__]
        if isinstance(link, BaseExceptionGroup):
            waiting += link.exceptions
