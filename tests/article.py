"""LaTeX in a two-column article, as pdflatex sees it."""

import re
import subprocess

import pytest

needs_latex = pytest.mark.usefixtures("pdflatex")

_PREAMBLE = r"""
\documentclass[twocolumn]{article}
\usepackage{amsmath, booktabs, graphicx}
"""
# A table that is too wide would be shrunk. Here it must fit as it is.
_NO_SHRINKING = r"\renewcommand{\resizebox}[3]{#3}"
_COMPLAINT = re.compile(
    r"^(?:!|Overfull|Missing character|LaTeX Warning: .*(?:too large|undefined|multiply)).*",
    re.MULTILINE,
)


def complaints(folder, body):
    """Errors and overflows, and references that lead nowhere."""
    source = rf"{_PREAMBLE}{_NO_SHRINKING}\begin{{document}}{body}\end{{document}}"
    (folder / "paper.tex").write_text(source)

    def run(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=300)
        return done.stdout.decode(errors="replace")

    latex = "pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper"
    log = run(*latex)
    if r"\bibliography" in body:
        assert "error" not in run("bibtex", "paper").lower()
        log = run(*latex)
    if "Rerun to get" in log:
        run(*latex)
    return log_complaints(folder)


def log_complaints(folder):
    return _COMPLAINT.findall((folder / "paper.log").read_text(errors="replace"))
