"""The things that a report shows."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from sweep.text.export import latex_text, write_csv
from sweep.text.phrases import value_text

RATE, COUNT, R2, SIZE = ".1%", ",", ".4f", ".3g"


@dataclass
class Chart:
    name: str
    caption: str
    draw: Callable[[], Figure]


@dataclass
class Table:
    name: str
    caption: str
    columns: dict[str, str]  # Each heading, with the format of its numbers; empty for text.
    rows: Sequence[Sequence[Any]]

    def cells(self) -> list[list[str]]:
        forms = self.columns.values()
        return [[_cell(*pair) for pair in zip(row, forms, strict=True)] for row in self.rows]

    def csv(self) -> str:
        """With full precision."""
        text = io.StringIO()
        write_csv(text, list(self.columns), self.rows)
        return text.getvalue()

    def latex(self) -> str:
        def line(cells: Sequence[str]) -> str:
            return " & ".join(map(latex_text, cells)) + r" \\"

        alignment = "".join("r" if form else "l" for form in self.columns.values())
        lines = [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{latex_text(self.caption)}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            line(list(self.columns)),
            r"\midrule",
            *map(line, self.cells()),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def _cell(value: Any, form: str) -> str:
    if value is None:
        return "–"
    if form == R2 and value < -100:
        return f"{value:.2g}"
    return format(value, form) if form else value_text(value)
