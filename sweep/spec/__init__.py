"""The sweep file, read and validated before anything starts."""

from sweep.spec.entry import Configuration, Entry
from sweep.spec.plan import Sweep
from sweep.spec.reading import read_sweep

__all__ = ["Configuration", "Entry", "Sweep", "read_sweep"]
