"""One driver at a time in a results folder."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from sweep.errors import InputError, SweepError

LOCK, LEASE = ".lock", ".lease"
LEASE_SECONDS = 30.0
_NO_FLOCK = errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP

_leases: dict[Path, bytes] = {}  # For each folder that this process has leased, what it wrote.


def lock_folder(folder: Path) -> ExitStack:
    """Take the folder until the stack is closed or the process ends, or refuse it."""
    held = ExitStack()
    try:
        try:
            held.enter_context(filelock.FileLock(folder / LOCK, 0, fallback_to_soft=False))
        except OSError as error:
            if error.errno not in _NO_FLOCK:
                raise
            held.enter_context(_leased(folder))
    except filelock.Timeout:
        raise InputError(
            f"another sweep is running in {folder}. Wait for it, stop it, or pass another --out."
        ) from None
    return held


@contextmanager
def _leased(folder: Path) -> Iterator[None]:
    """The lock on a disk without flock, as many clusters have: a file that its holder renews.

    A driver that was killed on another node leaves it behind. The next takes it over, once it has
    watched it go without renewal for `LEASE_SECONDS`.
    """
    lease = filelock.SoftFileLease(folder / LEASE, lease_duration=LEASE_SECONDS)
    with lease.acquire(timeout=1.5 * LEASE_SECONDS):
        _leases[folder] = (folder / LEASE).read_bytes()
        try:
            yield
        finally:
            del _leases[folder]


def check_still_held(folder: Path) -> None:
    """Call this before writing: a driver that was paused may have lost its lease to another."""
    if folder not in _leases:
        return
    with suppress(FileNotFoundError):
        if (folder / LEASE).read_bytes() == _leases[folder]:
            return
    raise SweepError(
        f"another sweep took over {folder} while this one was paused, so this one stops. "
        "The saved runs are intact."
    )
