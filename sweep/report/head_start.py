"""What can be done for a report before there are any runs."""

from contextlib import suppress
from importlib import import_module

from sweep.system.interruption import uninterrupted

_MODULES = (
    "sweep.report.files",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
)


def import_ahead() -> None:
    """Import what a report needs. A signal waits, so that it leaves no module half imported.

    A failure must not cost the runs. The report meets it again, once they are saved.
    """
    with uninterrupted(), suppress(Exception):
        for name in _MODULES:
            import_module(name)
