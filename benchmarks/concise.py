"""`concise` beside RILS-ROLS and Operon, at 10 CPU seconds a run.

python -m benchmarks.concise [PART ...] [--sets FOLDER] [--out FOLDER] [--workers N]

A part is one method on one set of problems. It has a results folder of its own, and goes on from
there. `python -m benchmarks.concise_tables` then writes the tables. RILS-ROLS needs its environment
in benchmarks/envs, as for comparison.toml, which has its runs without noise.
"""

import argparse
from pathlib import Path
from typing import Any

import sweep
from benchmarks.halves import is_synthetic, laws_of, untuned_laws
from benchmarks.printing import ROOT

NOISES = 0, 0.01, 0.1
SEEDS = 1, 2, 3, 4, 5  # Each splits the black-box tables anew.
OUT = ROOT / "results" / "srbench"

_KEYS = {"seed": 1, "seconds": 10, "repetitions": 1, "confirm": 0}
_FURTHER_SECONDS = 2  # For further splits of the synthetic tables, whose figures hardly move.
_ENTRIES: dict[str, dict[str, Any]] = {
    "concise": {},
    "rils-rols": {
        "use": f"{ROOT / 'sweeps' / 'rils_rols_adapter.py'}:RilsRols",
        "python": str(ROOT / "benchmarks" / "envs" / "rils-rols"),
    },
    "operon": {"use": f"{ROOT / 'benchmarks' / 'operon_black_box.py'}:BlackBoxOperon"},
}


def _parts(sets: Path) -> dict[str, dict[str, Any]]:
    """Each part's sweep, by the part's name."""
    parts = {}

    def add(method: str, name: str, problems: list[Any], **keys: int) -> None:
        algorithms = {method: _ENTRIES[method]}
        parts[f"{method}-{name}"] = _KEYS | keys | {"problems": problems, "algorithms": algorithms}

    laws = {
        "concise": laws_of("feynman") + laws_of("strogatz"),
        "rils-rols": untuned_laws("feynman") + untuned_laws("strogatz"),
    }
    for method, names in laws.items():
        for noise in NOISES if method == "concise" else NOISES[1:]:
            add(method, f"noise-{noise}", [{"name": name, "noise": noise} for name in names])
    add("concise", "classic", laws_of("classic"))

    # The figures are from the search's validation rows, so few need be set aside beyond those.
    table = {"target": "target", "standardise": True, "test": 0.1}
    files = sorted(sets.resolve().glob("*.tsv.gz"))
    synthetic = [table | {"file": str(file)} for file in files if is_synthetic(file.name)]
    real = [table | {"file": str(file)} for file in files if not is_synthetic(file.name)]
    for method in ("concise", "operon"):
        add(method, f"synthetic-{SEEDS[0]}", synthetic, seed=SEEDS[0])
        for seed in SEEDS:
            add(method, f"real-{seed}", real, seed=seed)
    for seed in SEEDS[1:]:
        add("concise", f"synthetic-{seed}", synthetic, seed=seed, seconds=_FURTHER_SECONDS)
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"all, or some of {', '.join(_parts(ROOT))}")
    parser.add_argument("--sets", type=Path, default="pmlb", help="holds PMLB's NAME.tsv.gz")
    parser.add_argument("--out", type=Path, default=OUT, help="gets a folder for each part")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    parts = _parts(given.sets)
    if unknown := set(given.parts) - parts.keys():
        parser.error(f"there is no part {min(unknown)}. Choose from {', '.join(parts)}.")
    for name in given.parts or parts:
        sweep.run(parts[name], given.out / name, workers=given.workers, report=False)


if __name__ == "__main__":
    main()
