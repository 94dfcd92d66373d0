"""Keeping Python's garbage collector from searching the same lasting objects again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collecting_only_new_objects() -> Iterator[None]:
    """For work that makes and drops many objects. The libraries' own are passed over meanwhile."""
    if gc.get_freeze_count():  # The caller has frozen some, and they must stay so.
        yield
        return
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
