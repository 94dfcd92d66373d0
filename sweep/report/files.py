"""Writes `report/`."""

import hashlib
import json
import os
import re
import sys
import tempfile
from pathlib import Path

from sweep.analysis import summary
from sweep.analysis.findings import Findings
from sweep.report import drawing, latex_files
from sweep.report.contents import Contents, safe_name
from sweep.report.latex_tables import latex_table
from sweep.report.page import page
from sweep.store.disk import has_content, is_plain_file, refuse_links, write_atomically
from sweep.store.edits import keep_edit
from sweep.store.layout import NEXT, REPORT_FOLDERS
from sweep.system.streams import for_progress
from sweep.text.phrases import printable

_LISTING = ".files"
_REPORTS_FILE = re.compile(r"((figures|tables)/)?[\w.-]+")  # A listing may be someone else's.


def write_report(findings: Findings, folder: Path) -> None:
    """`folder` is `report/` in the sweep's folder."""
    root = folder.parent
    places = [root / name for name in REPORT_FOLDERS]
    refuse_links([root, *places] if root.name == NEXT else places)
    for place in places:
        place.mkdir(exist_ok=True)
    contents = Contents(findings)
    files: dict[str, bytes] = {}
    for chart in contents.figures():
        with drawing.styled():
            for kind, content in drawing.as_files(chart.draw()).items():
                files[f"figures/{chart.name}.{kind}"] = content
    answer = summary.as_json(findings)
    texts = {
        "index.html": page(findings, contents, files),
        "summary.json": json.dumps(answer, indent=2, allow_nan=False) + "\n",
        "methods.tex": latex_files.methods(findings),
        "references.bib": latex_files.references(),
        "tables/formulas.tex": latex_files.formulas(contents.fits.values(), contents.unfinished),
    }
    sweep = _label_of(findings.folder)
    for chart in contents.figures():
        texts[f"figures/{chart.name}.tex"] = latex_files.figure(chart, sweep)
    for table in contents.tables():
        texts[f"tables/{table.name}.csv"] = table.csv()
        texts[f"tables/{table.name}.tex"] = latex_table(table, sweep)
    files |= {name: text.encode(errors="backslashreplace") for name, text in texts.items()}
    _replace_report(folder, files)


def _label_of(folder: Path) -> str:
    """The folder's name, or its code points if it has no Latin letter or digit."""
    name = os.path.basename(os.path.abspath(folder))
    return safe_name(name) or safe_name(ascii(name))


def _replace_report(folder: Path, files: dict[str, bytes]) -> None:
    """Delete only what an earlier report wrote, and keep the user's edits of that."""
    earlier = _read_listing(folder)
    for name, digests in earlier.items():
        path = folder / name
        if digests and is_plain_file(path) and _digest(path.read_bytes()) not in digests:
            keep_edit(folder.parent, f"{folder.name}/{name}", _tell)
        if name not in files and path.is_file():
            path.unlink(missing_ok=True)
    # A kill may leave some of the earlier files, which must not pass for edits then.
    lines = [
        " ".join([name, *earlier.get(name, [])[-1:], _digest(content)])
        for name, content in files.items()
    ]
    # A staging folder of its own, since `report` may be at work beside `run`.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as staging:
        for name, content in {_LISTING: "\n".join(lines).encode(), **files}.items():
            if not has_content(folder / name, content):
                write_atomically(folder / name, content, Path(staging))


def _read_listing(folder: Path) -> dict[str, list[str]]:
    """The files that the last report wrote, each with its digests. Released folders have none."""
    listing = folder / _LISTING
    text = listing.read_text("latin-1") if listing.is_file() else ""
    lines = filter(None, map(str.split, text.splitlines()))
    return {name: digests for name, *digests in lines if _REPORTS_FILE.fullmatch(name)}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _tell(message: str) -> None:
    print(printable(message), file=for_progress(sys.stderr))
