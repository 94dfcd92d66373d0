"""The installed packages that methods come from: their versions, text, and how to install them."""

import importlib
import inspect
import sys
from importlib import metadata
from pathlib import Path

import psutil

# By the name that is imported. No other name is guessed: it might be a stranger's package.
REQUIREMENTS = {
    "pyoperon": "pyoperon>=0.6.2,<0.7",
    "gplearn": "gplearn>=0.4.3,<0.5",
    "sklearn": "scikit-learn",
    "rils_rols": "rils-rols",
    **{name: name for name in ("xgboost", "lightgbm", "catboost", "pysr", "pandas")},
}
_BUILT_FROM_SOURCE = {
    "rils_rols": "pip install pybind11 setuptools wheel && pip install --no-build-isolation"
}

_imported: dict[str, int] = {}  # The hash of each package's text when this process imported it.


def install_command(module: str) -> str | None:
    package = module.partition(".")[0]
    if package not in REQUIREMENTS:
        return None
    return f"{_BUILT_FROM_SOURCE.get(package, 'pip install')} '{REQUIREMENTS[package]}'"


def version_of(module: str) -> str | None:
    """Such as "scikit-learn 1.9.1", for a module that is imported. None if nothing says."""
    package = module.partition(".")[0]
    name = "scikit-learn" if package == "sklearn" else package
    try:
        found = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        version = getattr(sys.modules.get(package), "__version__", None)
        return f"{name} {version}" if version else None
    return f"{found.name} {found.version}"


def installed_text(package: str) -> str:
    """All of an imported package, since a class may be put together from several modules."""
    return "\0".join(file.read_text("latin-1") for file in _files_of(package))


def forget_if_changed(package: str, was_imported: bool) -> None:
    """Have a package imported anew if it was installed again since, as beside a notebook."""
    text = hash(installed_text(package))
    if package in _imported:
        is_stale = _imported[package] != text
    else:  # The user may have imported it, at any time since this process began.
        changed = max(file.stat().st_mtime for file in _files_of(package))
        is_stale = was_imported and changed > psutil.Process().create_time()
    _imported[package] = text
    if is_stale and package not in ("engine", "sweep"):
        for name in [name for name in sys.modules if name.partition(".")[0] == package]:
            del sys.modules[name]
        importlib.invalidate_caches()


def _files_of(package: str) -> list[Path]:
    top = sys.modules[package]
    files = [file for folder in getattr(top, "__path__", ()) for file in Path(folder).rglob("*.py")]
    return sorted(files) or [Path(inspect.getfile(top))]
