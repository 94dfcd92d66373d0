"""The packages that outside methods come from: their versions, and how to install them."""

import sys
from importlib import metadata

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
