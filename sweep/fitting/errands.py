"""One search of a fit as an errand, which a thread or another process can run.

The walks are compiled, but judging their finds is Python. Searches in one process must take turns
at that, and searches in several need not. An errand gives the same formulas wherever it runs.
"""

import math
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import NamedTuple

import engine
from sweep.fitting.finder import Candidate, Finder
from sweep.fitting.task import Positions
from sweep.system.environment import with_one_thread
from sweep.system.platforms import installed_imports

_PROGRAM = "from sweep.fitting.errands import serve; serve()"
_NEWS_SECONDS = 0.1
_READY, _STOP = "ready", "stop"

# Is told the share of an errand that is done and its best formula, and says whether to go on.
Tell = Callable[[float, Candidate], bool]


class Errand(NamedTuple):
    """A search on some rows, with the evaluations and the seconds that it may take."""

    finder: Finder
    rows: Positions
    seed: int
    known: Sequence[Candidate]
    budget: float
    seconds: float = math.inf

    def run(self, tell: Tell) -> list[Candidate]:
        began = math.inf

        def watch(evaluations: int, best: Candidate) -> bool:
            nonlocal began  # Sampling a large table must not use up a short search's time.
            began = min(began, time.monotonic())
            done = max(evaluations / self.budget, (time.monotonic() - began) / self.seconds)
            return tell(min(done, 1), best) and done < 1

        return self.finder.search(self.rows, self.seed, watch, self.known)


class _News(NamedTuple):
    done: float
    best: Candidate


class _Finds(NamedTuple):
    found: list[Candidate]


class ErrandProcess:
    """A process that runs errands, one at a time."""

    def __init__(self) -> None:
        self._link, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=with_one_thread() | installed_imports(),
                start_new_session=True,  # Ctrl-C is for the caller, who then asks for the finds.
            )
        self._has_answered = False

    def has_answered(self, patience: float) -> bool:
        """Whether it is ready or has died, by the end of these seconds."""
        self._has_answered = self._has_answered or self._link.poll(patience)
        return self._has_answered

    def run(self, errand: Errand, tell: Tell) -> list[Candidate] | None:
        """None if the process has died."""
        with suppress(EOFError, OSError):
            self._link.send(errand)
            while True:
                match self._link.recv():
                    case _Finds(found):
                        return found
                    case _News(done, best) if not tell(done, best):
                        self._link.send(_STOP)
        self.close()
        return None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._link.close()


def serve() -> None:
    """The other end of an `ErrandProcess`. It ends with its caller."""
    link = Connection(sys.stdin.fileno())
    latest = 0.0

    def tell(done: float, best: Candidate) -> bool:
        nonlocal latest
        if time.monotonic() > latest + _NEWS_SECONDS:
            latest = time.monotonic()
            link.send(_News(done, best))
        return not link.poll()  # Only `_STOP` comes during an errand.

    engine.warm_up(engine.Concise)
    link.send(_READY)
    while True:
        if isinstance(message := link.recv(), Errand):
            link.send(_Finds(message.run(tell)))
