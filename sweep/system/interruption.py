"""Ctrl-C and SIGTERM as a request to stop, which the driver honours between two writes."""

import ctypes
import math
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_SIGNALS = signal.SIGINT, signal.SIGTERM
_REPEAT_SECONDS = 0.05


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """Yields the signals as they arrive. The second does not wait: it raises KeyboardInterrupt."""
    arrived: list[int] = []
    with _noted(arrived, interrupt_at=2):
        yield arrived


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds the signals back until a step has ended."""
    arrived: list[int] = []
    try:
        with _noted(arrived):
            yield
    finally:
        for number in arrived:
            signal.raise_signal(number)


@contextmanager
def abandoned_on_signal() -> Iterator[None]:
    """The first signal ends the step with KeyboardInterrupt, even if the step catches that."""
    arrived: list[int] = []
    try:
        with _noted(arrived, interrupt_at=1):
            yield
    finally:
        if arrived:
            raise KeyboardInterrupt from None


@contextmanager
def on_signal(cut_short: Callable[[], object]) -> Iterator[None]:
    """After a signal, another thread calls `cut_short` until the block has ended.

    This is for compiled code, during which Python runs no handler. One call would not do: it is
    lost if it comes just before the work that it should end.
    """
    if not _in_main_thread():
        yield
        return
    ended = threading.Event()

    def watch(signals: socket.socket) -> None:
        while number := signals.recv(1):
            while number[0] in _SIGNALS and not ended.wait(_REPEAT_SECONDS):
                cut_short()

    stack = ExitStack()
    try:
        with uninterrupted():
            receiver, sender = map(stack.enter_context, socket.socketpair())
            sender.setblocking(False)
            watcher = threading.Thread(target=watch, args=[receiver], daemon=True)
            watcher.start()
            stack.callback(watcher.join)
            stack.callback(sender.shutdown, socket.SHUT_WR)
            stack.callback(ended.set)
            stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(sender.fileno()))
        yield
    finally:
        with uninterrupted():
            stack.close()


@contextmanager
def exit_on_ctrl_c() -> Iterator[None]:
    """Ctrl-C ends the process on the spot, with exit code 130 and no cleaning up.

    The handler is machine code, so it also ends a loop that holds the interpreter lock. Python
    does not know of it, and so none of this module's other contexts may be entered within.
    """
    import numba

    libc = ctypes.CDLL(None)
    leave = ctypes.CFUNCTYPE(None, ctypes.c_int)(("_exit", libc))
    handler = numba.cfunc("void(intc)")(lambda number: leave(128 + number))
    usual = signal.getsignal(signal.SIGINT)
    libc.signal(signal.SIGINT, ctypes.c_void_p(handler.address))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


_replaced: list[dict[signal.Signals, Any]] = []  # What each open `_noted` found, oldest first.


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def _noted(arrived: list[int], interrupt_at: float = math.inf) -> Iterator[None]:
    """Add each signal to the list. Once that is so long, they also raise KeyboardInterrupt."""

    def note(number: int, frame: object) -> None:
        arrived.append(number)
        if len(arrived) >= interrupt_at:
            raise KeyboardInterrupt

    if not _in_main_thread():
        yield
        return
    usual = {number: signal.getsignal(number) or signal.SIG_DFL for number in _SIGNALS}
    depth = len(_replaced)
    try:
        _replaced.append(usual)
        _install(dict.fromkeys(_SIGNALS, note))
        yield
    finally:
        _install(usual)
        del _replaced[depth:]


def _install(handlers: dict[signal.Signals, Any]) -> None:
    for number, handler in handlers.items():
        signal.signal(number, handler)


class _Forks(threading.local):
    """Keeps a plug-in's child processes out of all this.

    A pool ends its workers with SIGTERM. With our handlers they would ignore it, and pass it on to
    the driver's `on_signal`. The signals are blocked until the child has let go of both.
    """

    blocked: set[int] | None = None  # The signals that were blocked before this thread's fork.

    def before(self) -> None:
        if _replaced:
            self.blocked = set(signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS))

    def in_child(self) -> None:
        if _replaced:
            signal.set_wakeup_fd(-1)
            _install(_replaced[0])
            _replaced.clear()
        self.after()

    def after(self) -> None:
        blocked, self.blocked = self.blocked, None
        if blocked is not None:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


if hasattr(os, "register_at_fork"):  # Windows must get as far as being refused.
    _forks = _Forks()
    os.register_at_fork(
        before=_forks.before, after_in_child=_forks.in_child, after_in_parent=_forks.after
    )
