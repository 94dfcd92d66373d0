"""One search of a fit as an errand, which a thread or another process can run.

The walks are compiled, but judging their finds is Python. Searches in one process must take turns
at that, and searches in several need not. An errand gives the same formulas wherever it runs.
"""

import math
import os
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
from sweep.system.platforms import drivers_imports

_PROGRAM = "from sweep.fitting.errands import serve; serve()"
_NEWS_SECONDS = 0.1

# Is told the share of an errand that is done and its best formula, and says whether to go on.
Tell = Callable[[float, Candidate], bool]


class Errand(NamedTuple):
    """A search on some rows, with the evaluations and the seconds that it may take."""

    finder: Finder
    rows: Positions
    seed: int
    known: Sequence[Candidate]
    budget: float
    seconds: float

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


class ErrandProcess:
    """A process that runs errands, one at a time. If it dies, its caller's thread runs them."""

    def __init__(self) -> None:
        self._link, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | drivers_imports(),
                start_new_session=True,  # Ctrl-C is for the caller, who then asks for the finds.
            )
        self._has_started = False

    def has_started(self, patience: float) -> bool:
        """Whether it has said so, or has died, within these seconds."""
        self._has_started = self._has_started or self._link.poll(patience)
        return self._has_started

    def run(self, errand: Errand, tell: Tell) -> list[Candidate]:
        """An error that has ended the process comes up again here, with its traceback."""
        with suppress(EOFError, OSError):
            self._link.send(errand)
            while not isinstance(message := self._link.recv(), list):
                if message and not tell(*message):
                    self._link.send(None)
            return message
        self.close()
        return errand.run(tell)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._link.close()


def serve() -> None:
    """The other end of an `ErrandProcess`. It ends with its caller.

    Its first message is None. Any that it gets during an errand tells it to stop.
    """
    link = Connection(sys.stdin.fileno())
    latest = 0.0

    def tell(done: float, best: Candidate) -> bool:
        nonlocal latest
        if time.monotonic() > latest + _NEWS_SECONDS:
            latest = time.monotonic()
            link.send(_News(done, best))
        return not link.poll()

    engine.warm_up(engine.Concise)
    link.send(None)
    while True:
        if errand := link.recv():
            link.send(errand.run(tell))
