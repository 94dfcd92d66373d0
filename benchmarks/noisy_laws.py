"""How often the regressor chooses a law's form from 50 rows with 2% noise.

python -m benchmarks.noisy_laws [FILE ...] [--half HALF] [--budget N] [--workers N]

A FILE is like harder_laws.csv, which is the default. The budget takes 3 to 5 CPU seconds.
"""

import argparse
import statistics
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import engine
from benchmarks.law_files import HALVES, FileLaw, read_laws
from benchmarks.printing import markdown
from benchmarks.right_form import has_right_form
from sweep import SymbolicRegressor

HARDER = Path(__file__).with_name("harder_laws.csv")

_ROWS = 50
_NOISE = 0.02  # Of the target's standard deviation.
_DRAWS = 3
_BUDGET = 1_200_000


class Outcome(NamedTuple):
    """Of one draw of one law."""

    half: str
    is_chosen: bool
    is_listed: bool  # Chosen, or among the rivals.
    rivals: int
    seconds: float


def noisy_rows(law: FileLaw, draw: int) -> tuple[engine.Floats, engine.Floats]:
    x, y = law.rows(_ROWS, draw)
    return x, y + _NOISE * y.std() * law.generator(draw, "noise").normal(size=_ROWS)


def _outcome(budget: int, law: FileLaw, draw: int) -> Outcome:
    warnings.simplefilter("ignore")
    engine.warm_up(engine.Concise())
    began = time.process_time()
    model = SymbolicRegressor(budget=budget, n_jobs=1).fit(*noisy_rows(law, draw))
    seconds = time.process_time() - began
    rivals = [rival.formula.expression for rival in model.rivals_]
    is_chosen = has_right_form(model.formula_.expression, law)
    is_listed = is_chosen or any(has_right_form(rival, law) for rival in rivals)
    verdict = "chosen" if is_chosen else "rival" if is_listed else "missed"
    print(f"{law.half} {law.name} {draw} {verdict} {seconds:.1f} s: {model.formula_}", flush=True)
    return Outcome(law.half, is_chosen, is_listed, len(rivals), seconds)


def _cells(outcomes: list[Outcome]) -> list[object]:
    _, chosen, listed, rivals, seconds = zip(*outcomes, strict=True)
    means = sum(chosen) / _DRAWS, sum(listed) / _DRAWS, *map(statistics.fmean, (rivals, seconds))
    return [len(outcomes) // _DRAWS, *(f"{mean:.1f}" for mean in means)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[HARDER])
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--budget", type=int, default=_BUDGET)
    parser.add_argument("--workers", type=int, default=1)
    given = parser.parse_args()
    halves = [given.half] if given.half else HALVES
    rows = []
    with ProcessPoolExecutor(given.workers) as pool:
        for path in given.files:
            laws = [law for law in read_laws(path) if law.half in halves]
            runs = [(law, draw) for law in laws for draw in range(_DRAWS)]
            outcomes = list(pool.map(partial(_outcome, given.budget), *zip(*runs, strict=True)))
            for half in halves:
                own = [outcome for outcome in outcomes if outcome.half == half]
                rows.append([path.stem, half, *_cells(own)])
    header = ["set", "half", "laws", "chosen", "chosen or a rival", "rivals", "mean CPU s"]
    print(markdown(header, rows))


if __name__ == "__main__":
    main()
