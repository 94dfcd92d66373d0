"""Processes that only compile, on cores that would wait otherwise."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import engine
from sweep.system.platforms import installed_imports

# The input stays open, and ends only with the parent. Then so does this process.
_PROGRAM = """
import os, pickle, sys, threading, engine
algorithms = pickle.load(sys.stdin.buffer)
threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
engine.warm_up(*algorithms)
"""


@contextmanager
def compiling_beside(algorithms: Sequence[engine.Algorithm], cores: int) -> Iterator[None]:
    """Have up to `cores` processes take on what is not compiled yet, while the caller goes on.

    Nothing relies on them: whoever needs the code calls `engine.warm_up`, which does what is left.
    """
    wanted = [each for each in algorithms if not engine.is_compiled(each)]
    helpers = min(len(wanted), cores) if wanted and engine.can_keep_code() else 0
    with ExitStack() as stack:
        for _ in range(helpers):
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                env=os.environ | installed_imports(),
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            assert process.stdin is not None
            process.stdin.write(pickle.dumps(wanted))
        yield
