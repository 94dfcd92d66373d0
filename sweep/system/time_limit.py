"""`max_time`: a limit on a whole command, kept by pressing Ctrl-C for the user."""

import re
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from enum import Enum

from sweep.errors import InputError, SweepError
from sweep.system.interruption import abandoned_on_signal, uninterrupted

Duration = str | float | timedelta

_DAY = 86_400
_LONGEST = 366 * _DAY
_UNITS = {"d|days?": _DAY, "h|hrs?|hours?": 3600, "m|mins?|minutes?": 60, "s|secs?|seconds?": 1}
_WITH_UNITS = re.compile("".join(rf"(?:(\d+\.?\d*|\.\d+) ?(?:{unit}) ?)?" for unit in _UNITS))
# Slurm's forms, as far as they can be read in only one way.
_ON_A_CLOCK = re.compile(r"()(\d+):([0-5]\d):([0-5]\d)")
_WITH_DAYS = re.compile(r"(\d+)-([01]?\d|2[0-3])(?::([0-5]\d)(?::([0-5]\d))?)?")

# The reserve, in which no run is made. Stopping Ray and writing a small report take some seconds,
# and a longer sweep has more rows to report on.
_RESERVE_SECONDS, _RESERVE_SHARE = 30.0, 0.03
_MOST_RESERVE_SECONDS, _MOST_RESERVE_SHARE = 900.0, 0.5
_PATIENCE = 1 / 8  # Of the reserve: how long a step has to stop before it is told again.
_LOOK_SECONDS = 0.1  # Between two looks at the clock.


class Stage(Enum):
    """What a command does, each with the share of the reserve that it must leave to the rest."""

    RUNS = 1.0
    REPORT = 1 / 4
    PRINTING = 1 / 8  # The rest is for Python to start and to end.


class OutOfTime(SweepError):
    def __init__(self) -> None:
        super().__init__("the time was up before there was an answer. Finished runs are saved.")


def seconds_in(duration: Duration) -> float:
    """A text says its units. A number from Python counts seconds."""
    if isinstance(duration, timedelta):
        duration = duration.total_seconds()
    seconds = _read(duration) if isinstance(duration, str) else duration
    if not 0 < seconds <= _LONGEST:
        raise InputError(f"the time limit must be above 0 and at most a year, not {duration!r}.")
    return float(seconds)


def _read(written: str) -> float:
    text = " ".join(written.lower().split())
    for form in _WITH_UNITS, _ON_A_CLOCK, _WITH_DAYS:
        if text and (found := form.fullmatch(text)):
            amounts = zip(found.groups(), _UNITS.values(), strict=True)
            return sum(float(amount or 0) * seconds for amount, seconds in amounts)
    if re.fullmatch(r"\d+(\.\d+)?", text):
        raise InputError(f"the time limit {text} has no unit. Write {text}s, {text}m or {text}h.")
    if found := re.fullmatch(r"(\d+):(\d\d)", text):
        first, second = found.groups()
        raise InputError(
            f"the time limit {text} may begin with hours or with minutes. "
            f"Write {first}h{second}m or {first}m{second}s."
        )
    raise InputError(
        f"the time limit {written!r} is no duration. "
        "Write it as 90s, 45m, 1.5h, 1h30m, 2d, 02:00:00 or 1-12:00:00."
    )


class TimeLimit:
    """Its time runs from when it is made. With None it limits nothing."""

    def __init__(self, duration: Duration | None = None) -> None:
        self._end: float | None = None
        if duration is None:
            return
        seconds = seconds_in(duration)
        if threading.current_thread() is not threading.main_thread():
            raise InputError("max_time works as Ctrl-C does, and so only in the main thread.")
        self._end = time.monotonic() + seconds
        wanted = _RESERVE_SECONDS + _RESERVE_SHARE * seconds
        self._reserve = min(wanted, _MOST_RESERVE_SECONDS, _MOST_RESERVE_SHARE * seconds)

    def is_over(self, stage: Stage) -> bool:
        return self._end is not None and self._left(stage) <= 0

    @contextmanager
    def within(self, stage: Stage) -> Iterator[None]:
        """Interrupt the block when the stage's time is up, and then raise `OutOfTime`."""
        if self._end is None:
            yield
            return
        if self.is_over(stage):
            raise OutOfTime
        ended = threading.Event()
        alarm = threading.Thread(target=self._ring, args=[stage, ended], daemon=True)
        try:
            with abandoned_on_signal():
                try:
                    alarm.start()
                    yield
                finally:
                    ended.set()
                    with uninterrupted():
                        alarm.join()
        except KeyboardInterrupt:
            if self.is_over(stage):
                raise OutOfTime from None
            raise

    def _left(self, stage: Stage) -> float:
        assert self._end is not None
        return self._end - stage.value * self._reserve - time.monotonic()

    def _ring(self, stage: Stage, ended: threading.Event) -> None:
        """A real signal, since only that ends a sleep or the wait for a child."""
        main = threading.main_thread().ident
        assert main is not None
        while not self.is_over(stage):
            if ended.wait(min(self._left(stage), _LOOK_SECONDS)):
                return
        while not ended.is_set():
            signal.pthread_kill(main, signal.SIGINT)
            ended.wait(_PATIENCE * self._reserve)
