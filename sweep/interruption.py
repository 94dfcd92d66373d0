"""Ctrl-C and SIGTERM as a request to stop, which the driver honours between two writes."""

import signal
import threading
from typing import Any, Self

_SIGNALS = signal.SIGINT, signal.SIGTERM


class Interruption:
    def __init__(self) -> None:
        self.requested = False
        self._usual: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._usual = {number: signal.getsignal(number) for number in _SIGNALS}
            self.listen()
        return self

    def listen(self) -> None:
        """Call it again after starting Ray, which puts in a handler of its own."""
        for number in self._usual:
            signal.signal(number, self._request)

    def _request(self, *_: object) -> None:
        if self.requested:  # The second time does not wait.
            raise KeyboardInterrupt
        self.requested = True

    def __exit__(self, *_: object) -> None:
        for number, handler in self._usual.items():
            signal.signal(number, handler or signal.SIG_DFL)
