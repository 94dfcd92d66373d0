"""All that a report is made from, as one digest. While that stays the same, so does the report."""

import hashlib
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import engine
from sweep.analysis.findings import Findings
from sweep.store.layout import is_put_away

_PACKAGE = Path(__file__).parent.parent
_LIBRARIES = (  # Those that compute or write something in a report.
    *("symsweep", "numpy", "numba", "scipy", "sympy", "mpmath", "pyarrow", "duckdb"),
    *("matplotlib", "fonttools", "kiwisolver", "jinja2", "rich", "tomli-w"),
)


def basis_of(findings: Findings) -> str:
    """The sweep and its rows, the folder's name as the report gives it, the code and the style."""
    folder = findings.folder
    place = str(folder), str(folder.absolute()), is_put_away(folder)
    # An upgrade in the life of this process leaves it with a mixture of old and new code.
    facts = place, _CODE_AT_IMPORT, _code(), _style()
    return _digest([ascii(facts).encode(), _digest(findings.stored_bytes()).encode()])


def _code() -> str:
    files = [path for path in sorted(_PACKAGE.rglob("*.*")) if "__pycache__" not in path.parts]
    versions = ascii([sys.version, engine.SOURCE_DIGEST, _versions()])
    return _digest([versions.encode(), *(path.read_bytes() for path in files if path.is_file())])


def _versions() -> dict[str, str]:
    versions = {}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _style() -> object:
    """Matplotlib's settings, the font that they lead to, and those that figures can draw on."""
    import matplotlib
    from matplotlib import font_manager

    from sweep.report.fonts import installed

    keys = (key for key in matplotlib.rcParams if key != "backend")  # Asking for it would load one.
    font = font_manager.findfont(font_manager.FontProperties())
    return {key: matplotlib.rcParams[key] for key in keys}, str(font), installed()


def _digest(pieces: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in pieces)).hexdigest()


_CODE_AT_IMPORT = _code()
