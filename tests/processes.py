"""Two quick stand-ins for starting Python: a call in this process, and a fork of a prepared one."""

import atexit
import ctypes
import multiprocessing
import os
import resource
import struct
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, contextmanager
from functools import cache, partial
from multiprocessing import forkserver, reduction
from pathlib import Path
from unittest.mock import patch

import psutil

_STREAMS = {1: "stdout", 2: "stderr"}
_SECONDS = 400
_CAPABILITIES_VERSION = 0x20080522  # Linux's third, with two words for each of three sets.
# What the forks' server imports. None of it may start a thread of Python's or of Ray's.
_PRELOADED = (
    *("__main__", "harness", "sweep.cli.answer", "sweep.results", "sweep.tuning.driver"),
    *("sweep.report.files", "sweep.formula.symbolic", "duckdb", "pandas"),
)


def command(words, patches):
    """Do what the program `symsweep` does with these words."""
    import sweep.cli

    with ExitStack() as stack:
        for name, value in {"sys.argv": ["symsweep", *words], **patches}.items():
            stack.enter_context(patch(name, value))
        sweep.cli.main()


def called_here(function, cwd=None):
    """As `subprocess.run`, for a function that stands for a program."""
    with chdir(cwd or "."), _captured(1) as output, _captured(2) as errors:
        code = _exit_code(function)
        return subprocess.CompletedProcess(function, code, output(), errors())


def _exit_code(function):
    try:
        function()
    except SystemExit as end:
        if not isinstance(end.code, str):
            return end.code or 0
        print(end.code, file=sys.stderr)
        return 1
    return 0


@contextmanager
def _captured(descriptor):
    """Yields a function that returns what this process and its children have written there."""
    usual = os.dup(descriptor)
    with (
        tempfile.NamedTemporaryFile() as file,
        patch.object(sys, _STREAMS[descriptor], _stream(descriptor)) as stream,
    ):
        os.dup2(file.fileno(), descriptor)
        try:
            yield lambda: stream.flush() or Path(file.name).read_text()
        finally:
            stream.flush()
            os.dup2(usual, descriptor)
            os.close(usual)


def _stream(descriptor):
    errors = "backslashreplace" if descriptor == 2 else "strict"  # As Python's own.
    return open(descriptor, "w", buffering=1, errors=errors, closefd=False)


@cache
def _server():
    forkserver.set_forkserver_preload(list(_PRELOADED))
    with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)):
        forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


class Forked(psutil.Process):
    """As `psutil.Popen` with a new session, for a function that can be pickled."""

    def __init__(self, function, stdout, stderr, cwd=None, env=None, preexec_fn=None):
        ours, theirs = multiprocessing.Pipe()
        self._child = _server().Process(target=_serve, args=[theirs])
        self._child.start()
        super().__init__(self._child.pid)
        with ours, theirs:
            for file in (stdout, stderr):
                reduction.send_handle(ours, file.fileno(), self.pid)
            variables = dict(os.environ if env is None else env)
            ours.send((function, cwd or os.getcwd(), variables, preexec_fn))

    def poll(self):
        return self._child.exitcode

    def wait(self, timeout=_SECONDS):
        self._child.join(timeout)
        if self.poll() is None:
            self.kill()
            raise psutil.TimeoutExpired(timeout, self.pid)
        return self.poll()


def _serve(link):
    os.setsid()
    with link:
        for descriptor, name in _STREAMS.items():
            os.dup2(received := reduction.recv_handle(link), descriptor)
            os.close(received)
            setattr(sys, name, _stream(descriptor))
        function, cwd, variables, preexec_fn = link.recv()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    tempfile.tempdir = None  # To be read from these variables.
    if preexec_fn:
        preexec_fn()
    try:
        function()
    finally:
        atexit._run_exitfuncs()  # `multiprocessing` would skip them.


def called_in_fork(function, **options):
    """As `subprocess.run`, for a function that can be pickled."""
    with tempfile.NamedTemporaryFile() as output, tempfile.NamedTemporaryFile() as errors:
        code = Forked(function, output, errors, **options).wait()
        texts = [Path(file.name).read_text() for file in (output, errors)]
    return subprocess.CompletedProcess(function, code, *texts)


def script_in_fork(script, *arguments, **options):
    return called_in_fork(partial(_run_script, script, list(map(str, arguments))), **options)


def python(script, *arguments, **options):
    """What a script prints in a fork, where it must succeed."""
    done = script_in_fork(script, *arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _run_script(script, arguments):
    sys.argv = ["-c", *arguments]
    sys.path.insert(0, "")
    exec(script, {"__name__": "__main__"})


def set_limits(**limits):
    """As `ulimit`, which sets the soft and the hard limit."""
    for kind, limit in limits.items():
        resource.setrlimit(getattr(resource, kind), (limit, limit))


def drop_privileges():
    """Bind this process by the permissions of files, even if it is root's."""
    if os.geteuid() == 0:
        header, no_capabilities = struct.pack("Ii", _CAPABILITIES_VERSION, 0), bytes(24)
        assert ctypes.CDLL(None).capset(header, no_capabilities) == 0
