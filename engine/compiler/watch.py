"""Noticing when Numba compiles, so that this time counts neither as a run's nor as a hang."""

import threading
from collections import Counter
from collections.abc import Callable

from numba.core import event


class CompilerWatch(event.Listener):  # type: ignore[misc]
    """Calls `on_change(True)` as Numba starts to compile or load code, and `(False)` as it ends.

    With `each_thread`, every thread that compiles makes both calls. Otherwise the first to start
    and the last to end make them.
    """

    def __init__(self, on_change: Callable[[bool], None], each_thread: bool = False) -> None:
        self._on_change = on_change
        self._each_thread = each_thread
        self._nesting: Counter[int] = Counter()  # By thread.

    def _depth(self) -> int:
        return self._nesting[threading.get_ident()] if self._each_thread else self._nesting.total()

    def on_start(self, _: event.Event) -> None:
        self._nesting[threading.get_ident()] += 1
        if self._depth() == 1:
            self._on_change(True)

    def on_end(self, _: event.Event) -> None:
        if self._nesting[threading.get_ident()] == 0:  # It started before this watch did.
            return
        self._nesting[threading.get_ident()] -= 1
        if self._depth() == 0:
            self._on_change(False)

    def __enter__(self) -> None:
        event.register("numba:compiler_lock", self)

    def __exit__(self, *_: object) -> None:
        event.unregister("numba:compiler_lock", self)
