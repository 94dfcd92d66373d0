"""One driver at a time, on a disk without flock."""

import errno
import fcntl
import os
from unittest.mock import Mock

import pytest

import sweep
from sweep.spec.columns import BlockRows
from sweep.store.folder import claim
from sweep.store.inputs import open_sweep
from sweep.store.parts import Writer

from harness import rows, run_here
from processes import python

# A driver on another node, which is killed while it holds the folder.
KILLED = """
import errno, fcntl, os, pathlib, socket, sys, unittest.mock
fcntl.flock = unittest.mock.Mock(side_effect=OSError(errno.ENOSYS, "no locks here"))
socket.gethostname = lambda: "another-node"
from sweep.store import lock
lock.LEASE_SECONDS = 2.0
with lock.lock_folder(pathlib.Path(sys.argv[1])):
    os._exit(0)
"""


@pytest.fixture(autouse=True, params=[errno.ENOSYS, errno.ENOLCK], ids=errno.errorcode.get)
def no_flock(request, small, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", Mock(side_effect=OSError(request.param, "no locks here")))
    monkeypatch.setattr("sweep.store.lock.LEASE_SECONDS", 2.0)


@pytest.mark.slow
def test_a_requeued_job_takes_over_from_the_one_that_was_killed(small, copied):
    python(KILLED, copied)
    assert "another-node" in (copied / ".lease").read_text()
    assert rows(run_here(copied, copied).folder) == rows(small)
    assert not (copied / ".lease").exists()


@pytest.mark.slow
def test_a_living_driver_keeps_its_folder(copied):
    with (
        claim(copied, open_sweep(copied), print),
        pytest.raises(sweep.InputError, match="is running"),
    ):
        run_here(copied, copied)


def test_a_driver_that_has_lost_its_folder_writes_nothing_more(copied):
    with claim(copied, open_sweep(copied), print) as (manifest, _):
        writer = Writer(copied, manifest.settings)
        writer.add(BlockRows({}, {"status": ["failed"], "trace": [b""]}))
        (copied / ".lease").unlink()
        (copied / ".lease").write_text("the next driver's")
        parts = os.listdir(copied / "runs")
        for write in (writer.flush, writer.seal):
            with pytest.raises(sweep.SweepError, match="another sweep took over"):
                write()
    assert (os.listdir(copied / "runs"), os.listdir(copied / "pending")) == (parts, [])
    assert (copied / ".lease").read_text() == "the next driver's"
