"""What a table's cell can hold, and how it reads in the terminal, on the page and in LaTeX."""

import html
import math
import re
from typing import Any, NamedTuple

from sweep.text.latex import latex_prose, text_width
from sweep.text.phrases import figure, value_text

# The forms of numbers. All but the last two are Python's own formats.
RATE, COUNT, R2 = ".1%", ",.0f", ".4f"
FIGURE = "three digits"
P_VALUE = "p"

MISSING = "–"
_LEAST_P = 0.001
_NUMBER = re.compile(r"(-?[\d.,]+)(?:e([-+]\d+))?")


class Estimate(NamedTuple):
    """A number with its 95% interval, if it has one."""

    value: float
    low: float | None
    high: float | None


class Marked(NamedTuple):
    """A number among its rivals in a row."""

    value: float
    is_best: bool
    is_behind: bool = False
    has_failures: bool = False

    @property
    def signs(self) -> str:
        return "†" * self.is_behind + "‡" * self.has_failures


class Failed:
    """In place of a number, where every run behind it failed."""


class Stretch(NamedTuple):
    """Values of a setting: in words, and as the ends of a range or as choices."""

    words: str
    low: float | None
    high: float | None
    choices: list[Any] | None


def value_of(cell: Any) -> Any:
    if isinstance(cell, Failed):
        return None
    return cell.value if isinstance(cell, Estimate | Marked) else cell


def as_text(cell: Any, form: str) -> str:
    if cell is None:
        return MISSING
    if isinstance(cell, Stretch):
        return cell.words
    if not form:
        return value_text(cell)
    return " ".join(_lines(cell, form))


def as_html(cell: Any, form: str) -> str:
    if not form or cell is None:
        return html.escape(as_text(cell, form))

    def typeset(found: re.Match[str]) -> str:
        power = f"×10<sup>{int(found[2])}</sup>" if found[2] else ""
        return f"{found[1]}{power}".replace("-", "−")

    value, *interval = (_NUMBER.sub(typeset, html.escape(line)) for line in _lines(cell, form))
    if isinstance(cell, Marked):
        value = f"<b>{value}</b>" if cell.is_best else value
        return f'{value}<span class="mark">{cell.signs}</span>'
    return value + "".join(f' <span class="interval">{each}</span>' for each in interval)


def as_latex(cell: Any, form: str) -> str:
    """An interval stands below its number, which keeps the column narrow."""
    if not form or cell is None:
        return latex_prose(as_text(cell, form))
    is_bold = isinstance(cell, Marked) and cell.is_best

    def typeset(found: re.Match[str]) -> str:
        power = rf"{{\times}}10^{{{int(found[2])}}}" if found[2] else ""
        return f"${found[1].replace(',', '{,}')}{power}$"

    lines = [_NUMBER.sub(typeset, line) for line in _lines(cell, form)]
    value, *interval = (line.replace("%", r"\%").replace("< $", "$<") for line in lines)
    if isinstance(cell, Marked):
        value = rf"{{\bfseries\boldmath {value}}}" if is_bold else value
        signs = cell.signs.replace("†", r"\dagger").replace("‡", r"\ddagger")
        signs = f"{{{signs}}}" if len(cell.signs) > 1 else signs
        return value + (rf"\rlap{{\,$^{signs}$}}" if signs else "")
    if interval:
        return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{value}\\{interval[0]}\end{{tabular}}"
    return value


def latex_size(cell: Any, form: str) -> tuple[float, int]:
    """The width of a number's cell in ems, and its lines."""
    lines = [MISSING] if cell is None else _lines(cell, form)
    widths = [text_width(_NUMBER.sub(_as_wide_as_typeset, line)) for line in lines]
    return max(widths) * (1.15 if isinstance(cell, Marked) else 1), len(lines)


def _as_wide_as_typeset(number: re.Match[str]) -> str:
    return f"{number[1]}×10−{abs(int(number[2]))}" if number[2] else number[1]


def _lines(cell: Any, form: str) -> list[str]:
    if isinstance(cell, Failed):
        return ["failed"]
    lines = [_number(value_of(cell), form)]
    if isinstance(cell, Estimate) and cell.low is not None and cell.high is not None:
        lines.append(f"({_number(cell.low, form)} to {_number(cell.high, form)})")
    return lines


def _number(value: float, form: str) -> str:
    if not math.isfinite(value):
        return str(value)
    if form == P_VALUE:
        return f"< {_LEAST_P}" if value < _LEAST_P else f"{value:.3f}"
    if form == FIGURE:
        if value == 0:
            return "0"
        rounded = abs(float(f"{value:.3g}"))
        if 0.001 <= rounded < 100_000:
            return f"{'-' if value < 0 else ''}{figure(rounded, 3)}"
        return f"{value:.2e}"
    if form == R2 and value < -100:
        return f"{value:.1e}"
    return format(value, form)
