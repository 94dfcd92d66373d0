"""Each family of problems in two halves: `concise` was tuned on one, and is judged on the other."""

from sweep.data.laws import built_in_laws
from sweep.data.synthetic import Synthetic

FAMILIES = {
    "feynman": ("feynman-",),
    "strogatz": ("strogatz-",),
    "classic": ("keijzer-", "nguyen-", "koza-", "pagie-"),
}
_TWINS = {"207_autoPrice": "195_auto_price"}


def laws_of(family: str) -> list[str]:
    return [name for name in built_in_laws() if name.startswith(FAMILIES[family])]


def tuning_origins(family: str) -> list[str]:
    """Every other formula, by its hash, which its twins under other names share."""
    return sorted({Synthetic(name, "built in").origin for name in laws_of(family)})[::2]


def untuned_laws(family: str) -> list[str]:
    """Those whose formula was not tuned on, in this family or in another."""
    tuned = {origin for each in FAMILIES for origin in tuning_origins(each)}
    return [name for name in laws_of(family) if Synthetic(name, "built in").origin not in tuned]


def is_synthetic(table: str) -> bool:
    return "_fri_" in table


def tuning_tables(tables: list[str]) -> list[str]:
    """Every other of the synthetic sets and of the others, in the order of their names."""
    names = sorted(tables)
    distinct = [name for name in names if name not in _TWINS]
    synthetic = [name for name in distinct if is_synthetic(name)]
    others = [name for name in distinct if not is_synthetic(name)]
    tuned = synthetic[::2] + others[::2]
    return [name for name in names if _TWINS.get(name, name) in tuned]
