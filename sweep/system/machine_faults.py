"""What counts as a fault of the machine, and how it is told from a run's own failure.

A run's failure is saved with the worst score, for good. A fault of the machine says nothing about
the run's settings, so it is never saved: it stops the sweep, and the same command goes on later.
"""

import errno
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sweep.errors import MachineError, SweepError

_LAST_LINES = 3  # Of a dead process's log. Earlier lines are not about its death.


@dataclass(frozen=True)
class Fault:
    """One kind of fault, and the signs by which it is known."""

    summary: str
    remedy: str
    errnos: tuple[int, ...] = ()
    phrases: tuple[str, ...] = ()  # From libraries that give no error number.
    signals: tuple[int, ...] = ()

    def is_named_in(self, text: str) -> bool:
        return any(phrase in text for phrase in (*self.phrases, *map(os.strerror, self.errnos)))

    def error(self, place: str, evidence: str) -> MachineError:
        return MachineError(
            f"{self.summary} {place}: {evidence}\nNo run is marked failed for this, and the saved "
            f"runs are intact. {self.remedy}, then run the same command."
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
_FAULTS = (
    NO_MEMORY,
    Fault(
        "the disk is full",
        "Free some space (the temporary folder and the user's cache folder need some too)",
        errnos=(errno.ENOSPC, errno.EDQUOT),
        phrases=("OutOfDiskError",),
    ),
    Fault(
        "a file grew past the size limit",
        "Raise the limit (ulimit -f)",
        errnos=(errno.EFBIG,),
        signals=(signal.SIGXFSZ,),
    ),
    Fault("the disk is read-only", "Make it writable", errnos=(errno.EROFS,)),
    Fault(
        "the disk failed",
        "Check the disk, or the connection to it",
        errnos=(errno.EIO, errno.ESTALE),
    ),
    Fault(
        "too many files are open",
        "Raise the limit (ulimit -n)",
        errnos=(errno.EMFILE, errno.ENFILE),
    ),
    Fault(
        "no more processes or threads can start",
        "Raise the limits on processes and memory (ulimit -u, -v), or pass fewer --workers",
        errnos=(errno.EAGAIN,),
        phrases=("can't start new thread",),
    ),
    Fault(
        "the limit on a process's CPU time was reached",
        "Raise the limit (ulimit -t)",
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
            if fault.is_named_in(line):
                raise fault.error(place, line.strip())


def names_a_fault(text: str) -> bool:
    """Whether a stored failure is that of the machine."""
    return any(fault.is_named_in(text) for fault in _FAULTS)


def _fault_of(error: BaseException, text: str) -> Fault | None:
    if isinstance(error, MemoryError):
        return NO_MEMORY
    if isinstance(error, OSError) and error.errno:
        return next((fault for fault in _FAULTS if error.errno in fault.errnos), None)
    return next((fault for fault in _FAULTS if fault.is_named_in(text)), None)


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
