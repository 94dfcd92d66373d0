"""Errors that reach the user as one message, without a traceback."""

import errno

AFTER_A_FULL_DISK = "The saved runs are intact: free some space, then run the same command."


class SweepError(Exception):
    """The sweep cannot go on. The message gives the cause and the remedy."""


class InputError(SweepError, ValueError):
    """A mistake in a file or an argument. The message says where, why, and what to do."""


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
