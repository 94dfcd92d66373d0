"""What a sweep or a fit shows on standard error while it runs."""

import sys
import time
from collections import deque
from datetime import timedelta
from typing import Any, Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from sweep.system.streams import for_progress
from sweep.text.phrases import printable

_NEWS = {
    "compiling": "Compiling the engine. This happens once per machine, and takes under a minute.",
    "waiting": "Waiting for CPUs: the cluster has none free, or none with memory to spare.",
}
_PLAIN_SECONDS = 15.0
_RATE_SECONDS = 60.0


class Progress:
    """A bar on a terminal; elsewhere a plain line now and then."""

    def __init__(self, quiet: bool = False, plain_seconds: float = _PLAIN_SECONDS) -> None:
        plain: Any = dict.fromkeys(("highlight", "markup", "emoji", "force_jupyter"), False)
        self._console = Console(file=for_progress(sys.stderr), stderr=True, quiet=quiet, **plain)
        self._live = None
        if self._console.is_interactive and not quiet:
            self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._said: dict[str, float] = {}
        self._plain_seconds = plain_seconds
        self._shown = time.monotonic() - plain_seconds * 2 / 3
        self._history: deque[tuple[float, float]] = deque()

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def say(self, news: str) -> None:
        """Print a line, unless it was printed within the last minute."""
        if time.monotonic() - self._said.get(news, -1e9) > 60:
            self._said[news] = time.monotonic()
            self._console.print(printable(_NEWS.get(news, news)), soft_wrap=True)

    @property
    def due(self) -> bool:
        return time.monotonic() - self._shown >= (0.25 if self._live else self._plain_seconds)

    def show(self, done: int, total: int, spent: float, left: float, status: list[str]) -> None:
        """`spent` and `left` are CPU seconds; the rate of spending turns the latter into time."""
        now = self._shown = time.monotonic()
        if spent:
            self._history.append((now, spent))
        while len(self._history) > 2 and now - self._history[1][0] > _RATE_SECONDS:
            self._history.popleft()
        counts = f"{done:,} of {total:,} runs"
        then, before = self._history[0] if self._history else (now, spent)
        if now - then > 1 and spent > before:
            seconds = round(left * (now - then) / (spent - before))
            counts += f", about {timedelta(seconds=seconds)} left"
        self._draw(done / max(total, 1), counts, status)

    def show_share(self, share: float, status: list[str]) -> None:
        """For work that is not counted in runs."""
        self._shown = time.monotonic()
        self._draw(share, f"{share:.0%}", status)

    def _draw(self, share: float, counts: str, status: list[str]) -> None:
        status = [printable(line) for line in status]
        if self._live is None:
            self._console.print("; ".join([counts, *status]), soft_wrap=True)
            return
        bar = Table.grid(padding=(0, 1))
        bar.add_row(ProgressBar(1, share, width=30), counts)
        lines = Table.grid()
        lines.add_row(bar)
        for line in status:
            lines.add_row(Text(line))
        self._live.update(lines, refresh=True)
