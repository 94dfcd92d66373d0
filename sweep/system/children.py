"""What a method's child processes wrote to standard error, for the failure of its run.

Only the children's is taken. This process keeps its own standard error, where a crash leaves its
last words and a user prints to debug. So `subprocess` and `os.system` are wrapped: a child that
would inherit standard error gets a file in its place, whose text is passed on after the run.
"""

import functools
import os
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

_STANDARD_ERROR = 2
_LAST_LINES = 8  # Enough for the end of a traceback.
_LAST_CHARACTERS = 1000
_CHUNK_BYTES = 2**16


@contextmanager
def noting_their_errors() -> Iterator[None]:
    """Add the last lines of the children's standard error, as a note, to an exception within."""
    said: list[bytes] = []
    usual = subprocess.Popen.__init__, subprocess.Popen.communicate, os.system
    _install(_diverted(usual[0]), _overheard(usual[1], said), _diverted(usual[2]))
    try:
        yield
    except (Exception, SystemExit) as error:
        if lines := _last_lines(b"\n".join([*said, _pass_on()])):
            error.add_note(f"Last lines of its child process: {lines}")
        raise
    finally:
        _install(*usual)
        _pass_on()


def _install(start: Any, communicate: Any, system: Any) -> None:
    subprocess.Popen.__init__ = start  # type: ignore[method-assign]
    subprocess.Popen.communicate = communicate  # type: ignore[method-assign]
    os.system = system


@functools.cache
def _log() -> IO[bytes]:
    """One file serves all runs, since a child may outlive the run that started it."""
    return tempfile.TemporaryFile("a+b", buffering=0)


def _diverted(start: Callable[..., Any]) -> Callable[..., Any]:
    """`start`, with standard error pointing to the log for as long as the call takes."""

    def call(*arguments: Any, **named: Any) -> Any:
        with _diversion:
            return start(*arguments, **named)

    return call


class _Diversion:
    """Counts the calls that are under way, since several threads may start children at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls = 0
        self._usual = -1

    def __enter__(self) -> None:
        with self._lock:
            if not self._calls:
                log = _log().fileno()
                self._usual = os.dup(_STANDARD_ERROR)
                os.dup2(log, _STANDARD_ERROR)
            self._calls += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._calls -= 1
            if not self._calls:
                os.dup2(self._usual, _STANDARD_ERROR)
                os.close(self._usual)


_diversion = _Diversion()


def _overheard(communicate: Callable[..., Any], said: list[bytes]) -> Callable[..., Any]:
    """`communicate`, which also notes what the method has captured from a child that failed."""

    def call(child: subprocess.Popen[Any], *arguments: Any, **named: Any) -> Any:
        output, errors = communicate(child, *arguments, **named)
        # With `stderr=STDOUT`, or from a program that reports there, the cause is in the output.
        if child.returncode and (text := errors or output):
            end = text[-_CHUNK_BYTES:]
            said[:] = [end.encode(errors="replace") if isinstance(end, str) else end]
        return output, errors

    return call


def _pass_on() -> bytes:
    """Move the log's text to this process's standard error, and return the end of it."""
    end = b""
    if _log.cache_info().currsize:
        log = _log()
        log.seek(0)
        while chunk := log.read(_CHUNK_BYTES):
            end = end[-_CHUNK_BYTES:] + chunk
            with suppress(OSError):  # Nobody may be reading.
                os.write(_STANDARD_ERROR, chunk)
        log.truncate(0)
    return end


def _last_lines(text: bytes) -> str:
    lines = filter(None, map(str.strip, text.decode(errors="replace").splitlines()))
    return " | ".join(list(lines)[-_LAST_LINES:])[-_LAST_CHARACTERS:]
