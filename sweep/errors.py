"""Errors that reach the user as one message, without a traceback."""


class SweepError(Exception):
    """The sweep cannot go on. The message gives the cause and the remedy."""


class InputError(SweepError, ValueError):
    """A mistake in a file or an argument. The message says where, why, and what to do."""


class MachineError(SweepError):
    """The machine ran short of something, or failed. The same command can go on later."""
