"""Noticing a runner that waits for ever, which no limit on its CPU time would end.

Like the supervisor, this module is sent to the workers by value, and imports nothing of ours.
"""

from contextlib import suppress

import psutil

_BUSY_SHARE = 0.01  # Of a core. A loop that only polls uses less.
_NOT_ITS_FAULT = psutil.STATUS_STOPPED, psutil.STATUS_DISK_SLEEP, psutil.STATUS_RUNNING


class IdleWatch:
    """Watches a process and those under it.

    It adds up the waits that it is told of, not the wall clock, so a paused sweep is no hang.
    """

    def __init__(self, pid: int) -> None:
        self._process = psutil.Process(pid)
        self.reset()

    def reset(self) -> None:
        self._waited = 0.0
        self._cpu_before: float | None = None

    def hangs(self, waited: float, patience: float) -> bool:
        """Note a wait in which no run ended, and say whether there have been too many."""
        cpu = 0.0
        is_excused = False
        for process in self._family():
            with suppress(psutil.Error):
                cpu += sum(process.cpu_times()[:4])  # Its own, and its ended children's.
                is_excused |= process.status() in _NOT_ITS_FAULT
        if self._cpu_before is None or abs(cpu - self._cpu_before) > _BUSY_SHARE * patience:
            self._cpu_before = cpu
            self._waited = 0.0
        elif not is_excused:
            self._waited += waited
        return self._waited >= patience

    def kill(self) -> None:
        for process in self._family():
            with suppress(psutil.Error):
                process.kill()

    def _family(self) -> list[psutil.Process]:
        try:
            return [*self._process.children(recursive=True), self._process]
        except psutil.Error:
            return []
