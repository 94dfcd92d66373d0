"""Ctrl-C and SIGTERM as a request to stop, which the driver honours between two writes."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = signal.SIGINT, signal.SIGTERM


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """Yields the signals as they arrive. The second does not wait: it raises KeyboardInterrupt."""
    arrived: list[int] = []

    def note(number: int) -> None:
        arrived.append(number)
        if len(arrived) > 1:
            raise KeyboardInterrupt

    with _handled(note):
        yield arrived


@contextmanager
def uninterrupted(cut_short: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Holds the signals back until a step has ended. A long step gives a way to end it early."""
    arrived: list[int] = []

    def note(number: int) -> None:
        arrived.append(number)
        cut_short()

    try:
        with _handled(note):
            yield
    finally:
        for number in arrived:
            signal.raise_signal(number)


@contextmanager
def _handled(handler: Callable[[int], None]) -> Iterator[None]:
    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    usual = {each: signal.signal(each, lambda number, _: handler(number)) for each in numbers}
    try:
        yield
    finally:
        for number, before in usual.items():
            signal.signal(number, before or signal.SIG_DFL)
