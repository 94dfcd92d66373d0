"""How a report's time grows with the runs, which have real traces, and with the entries."""

import tempfile
import time
from typing import Any

import sweep
from benchmarks.printing import Headline, Measured, markdown


def _row(label: str, document: dict[str, Any], workers: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        sweep.run(document, folder, workers=workers, report=False, quiet=True)
        start = time.monotonic()
        results = sweep.load(folder)
        page = results.report()
        seconds = time.monotonic() - start
        size = sum(path.stat().st_size for path in page.parent.rglob("*") if path.is_file())
        figures = seconds, size / 1e6
        return [label, f"{results.answer['runs']:,}", *(f"{each:.1f}" for each in figures)]


def _repeated(repetitions: int) -> list[str]:
    document = {"budget": 7500, "problems": ["abcp-f4"], "repetitions": repetitions, "confirm": 0}
    document["algorithms"] = {"abcp": {"colony_size": [100, 250]}}
    return _row(f"2 configurations × {repetitions:,} runs", document, workers=2)


def with_entries(entries: int) -> dict[str, Any]:
    document = {"budget": 20, "problems": ["nguyen-1"], "repetitions": 1, "confirm": 2}
    document["algorithms"] = {
        f"entry-{number}": {"use": "random", "max_length": 10 + number} for number in range(entries)
    }
    return document


def _entries(entries: int) -> list[str]:
    label = f"{entries} entries, {entries * (entries - 1) // 2:,} pairs"
    return _row(label, with_entries(entries), workers=0)


def report_table() -> Measured:
    _entries(3)  # Imports stay out.
    rows = [_repeated(1500), _repeated(15_000), _entries(40), _entries(160)]
    _, _, reports, sizes = zip(*rows, strict=True)
    headlines = [
        Headline(
            "report of 2 configurations × 1,500 / × 15,000 runs",
            f"{reports[0]} / {reports[1]} s",
            "grows no faster than the rows; 10 s",
        ),
        Headline(
            "report of 40 / 160 entries",
            f"{reports[2]} / {reports[3]} s, for {sizes[2]} / {sizes[3]} MB",
            "grows no faster than the output",
        ),
    ]
    header = ["sweep", "runs", "report, s", "its files, MB"]
    return Measured(markdown(header, rows), headlines)
