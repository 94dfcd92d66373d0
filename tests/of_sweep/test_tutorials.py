"""Each tutorial, followed to the letter in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from article import log_complaints, needs_latex
from harness import COMMAND, ROOT

_BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def follow(name, folder):
    """Save its files and give its commands. What it shows as output must have been printed."""
    path = f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"
    printed = ""
    shown = []
    for file, language, text in _BLOCK.findall((ROOT / "docs" / "tutorials" / name).read_text()):
        if file:
            (folder / file).write_text(text)
        elif language == "text":
            shown += [" ".join(line.split()) for line in text.splitlines() if line != "..."]
            assert not [line for line in shown if line not in printed], printed
        else:
            program = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}[language]
            done = subprocess.run(
                [*program, text],
                cwd=folder,
                env=os.environ | {"PATH": path},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stdout + done.stderr
            printed += " ".join((done.stdout + done.stderr).split())
    assert shown


@pytest.mark.parametrize("name", ["tuning.md", "formula.md", "developing.md"])
@pytest.mark.manual
def test_a_tutorial_prints_what_it_shows(name, tmp_path):
    follow(name, tmp_path)


@needs_latex
def test_the_tutorial_on_comparing_ends_in_an_article(tmp_path):
    follow("comparing.md", tmp_path)
    assert (tmp_path / "paper.pdf").stat().st_size > 10_000
    report = tmp_path / "results" / "paper" / "report"
    for name in ("methods.tex", "tables/answer.tex", "tables/comparisons.tex"):
        assert not re.search("tuning|winner|baseline", (report / name).read_text())  # None was.
    assert log_complaints(tmp_path) == []


@pytest.mark.manual
def test_the_page_on_recording_prints_what_it_shows(tmp_path):
    follow("../recording.md", tmp_path)
    assert (tmp_path / "results" / "why" / "report" / "figures" / "tabu-recorded.pdf").exists()
    assert len(list((tmp_path / "why-ioh").glob("*/*.json"))) == 4
