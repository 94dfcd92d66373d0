"""The figures, formulas and methods as files to `\\input` into a paper."""

from collections.abc import Iterable
from pathlib import Path

from sweep.analysis.findings import Findings
from sweep.report.fits import Fit
from sweep.report.items import Chart
from sweep.report.methods import paragraphs
from sweep.report.references import as_latex
from sweep.text.latex import latex_prose, needs

_OWN_FOLDER = r"\ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi "


def figure(chart: Chart, sweep: str) -> str:
    """The label holds the name of the sweep, since a paper may have several."""
    size = r"width=\linewidth,height=0.7\textheight,keepaspectratio"
    lines = [
        f"{needs('graphicx')} With \\input{{...}}, in braces, it finds the PDF beside it.",
        r"\begin{figure}[tbp]",
        r"\centering",
        rf"\includegraphics[{size}]{{{_OWN_FOLDER}{chart.name}.pdf}}",
        rf"\caption{{\sloppy {latex_prose(chart.caption)}}}\label{{fig:{sweep}:{chart.name}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines) + "\n"


def formulas(fits: Iterable[Fit], unfinished: str) -> str:
    blocks = [
        f"{{\\raggedright\\noindent {latex_prose(_introduction(fit) + unfinished)}\n"
        f"{fit.formula.to_latex_display()}\\par}}"
        for fit in fits
    ]
    return "\n\n".join([needs("amsmath"), *blocks]) + "\n"


def _introduction(fit: Fit) -> str:
    """All that must be known of a formula before it is used."""
    r2 = fit.formula.r2_text(fit.held_out)
    text = f"{fit.problem}, from {fit.entry}, with {fit.held_out} R² {r2}.{fit.warning}"
    if fit.beaten_on:
        text += f" A constant predicts the {fit.beaten_on} rows better, so do not use it."
    return text


def methods(findings: Findings) -> str:
    """Loose lines are allowed, since settings' names cannot be hyphenated."""
    blocks = [
        "\n".join([r"\begin{sloppypar}", *map(as_latex, paragraph), r"\end{sloppypar}"])
        for paragraph in paragraphs(findings)
    ]
    return "\n\n".join(["% It cites from references.bib.", *blocks]) + "\n"


def references() -> str:
    return (Path(__file__).parent / "references.bib").read_text(encoding="utf-8")
