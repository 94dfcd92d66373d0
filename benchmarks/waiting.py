"""What a user waits for besides runs."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.printing import Headline, Measured, markdown

COMMAND = str(Path(sys.executable).with_name("symsweep"))
_UNTIL_THE_SEARCH = """
import os, sweep.cli, sweep.cli.fit
sweep.cli.fit.fit_table = lambda *_: os._exit(0)
sweep.cli.main()
"""


def peak_megabytes() -> float:
    """Of this process alone: `getrusage` would count its parent's too."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def seconds(*command: str | Path, code: int = 0, **environment: str) -> float:
    start = time.monotonic()
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode != code:
        raise RuntimeError(done.stderr)
    return time.monotonic() - start


def _first_sweep(folder: Path, names: list[str]) -> list[str]:
    """A command that makes one tiny run of each algorithm: with nothing compiled, and again."""
    file = folder / f"{'-'.join(names)}.toml"
    keys = 'budget = 9\nproblems = ["koza-1"]\nrepetitions = 1\nconfirm = 0\n'
    file.write_text(keys + "".join(f"[algorithms.{name}]\n" for name in names))
    cache = f"{file}.cache"
    taken = [
        seconds(COMMAND, "run", file, "--out", f"{file}.{when}", NUMBA_CACHE_DIR=cache)
        for when in ("first", "later")
    ]
    return [f"a tiny sweep of {', '.join(names)}, report included", *(f"{t:.1f}" for t in taken)]


def _first_fit(folder: Path) -> list[str]:
    file = folder / "table.csv"
    file.write_text("x,y\n" + "".join(f"{x},{x * x}\n" for x in range(200)))
    command = sys.executable, "-c", _UNTIL_THE_SEARCH, "fit", str(file)
    first, *later = (seconds(*command, NUMBA_CACHE_DIR=f"{file}.cache") for _ in range(6))
    work = "`symsweep fit`, until its search starts"
    return [work, f"{first:.1f}", f"{statistics.median(later):.1f}"]


def waiting_table() -> Measured:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        mistake = Path(folder, "mistake.toml")
        mistake.write_text('budget = 9\nproblems = ["koza-1"]\n[algorithms.tabu]\npool = 5')
        for label, arguments, code in (
            ("`symsweep --help`", ["--help"], 0),
            ("`symsweep list`", ["list"], 0),
            ("a mistake in the sweep file", ["run", str(mistake)], 2),
        ):
            taken = statistics.median(seconds(COMMAND, *arguments, code=code) for _ in range(5))
            rows.append([label, "", f"{taken:.1f}"])
        work, first, later = _first_fit(Path(folder))
        rows.append([work, first, later])
        tiny = _first_sweep(Path(folder), ["abcp"])
        rows += tiny, _first_sweep(Path(folder), ["tabu", "guided", "abcp", "osgp", "random"])
    fit = Headline(f"{work}: first time / later", f"{first} / {later} s", "20 / 2 s")
    sweep = Headline(f"{tiny[0]}: later", f"{tiny[-1]} s", "4 s")
    return Measured(markdown(["seconds", "first time", "later"], rows), [fit, sweep])
