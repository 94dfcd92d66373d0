"""Writes `report/`."""

from __future__ import annotations

import base64
import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from sweep import wording
from sweep.text.export import latex_text
from sweep.report import drawing
from sweep.report.contents import Contents
from sweep.report.methods import command, methods

if TYPE_CHECKING:
    from sweep.results import Results


def write_report(results: Results, folder: Path) -> None:
    contents = Contents(results)
    files: dict[str, bytes] = {}
    for chart in contents.figures():
        with drawing.styled():
            for kind, content in drawing.as_files(chart.draw()).items():
                files[f"figures/{chart.name}.{kind}"] = content
    for sheet in contents.tables():
        files[f"tables/{sheet.name}.csv"] = sheet.csv().encode()
        files[f"tables/{sheet.name}.tex"] = sheet.latex().encode()
    files["tables/formulas.tex"] = _formulas(contents).encode()
    files["summary.json"] = json.dumps(results.answer, indent=2, allow_nan=False).encode() + b"\n"
    files["index.html"] = _page(results, contents, files).encode(errors="backslashreplace")

    for kind in ("figures", "tables"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    _remove_outdated(folder, files)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _remove_outdated(folder: Path, files: dict[str, bytes]) -> None:
    """Only what an earlier report wrote: the user may keep files of their own here."""
    listing = folder / ".files"
    earlier = set(listing.read_text().split()) if listing.exists() else set()
    for path in list(folder.glob("*/*")):
        if path.relative_to(folder).as_posix() in earlier - files.keys():
            path.unlink(missing_ok=True)
    listing.write_text("\n".join(files))


def _formulas(contents: Contents) -> str:
    return "% Needs \\usepackage{amsmath}.\n" + "".join(
        f"\n{latex_text(fit.problem)}:\n"
        f"\\[ {fit.formula.target_latex()} \\approx {fit.formula.to_latex()} \\]\n"
        for fit, _ in contents.fits
    )


def _page(results: Results, contents: Contents, files: dict[str, bytes]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    answer = results.answer
    entries = {name: e for name, e in answer["algorithms"].items() if e["recommended"]}
    return templates.get_template("page.html").render(
        title=results.folder.absolute().name,
        scope=wording.scope(answer),
        answer=answer,
        confirmed=all(entry["verdict"] != "unconfirmed" for entry in answer["algorithms"].values()),
        settings="\n".join(wording.as_toml(name, entry) for name, entry in entries.items()),
        contents=contents,
        image=lambda chart: base64.b64encode(files[f"figures/{chart.name}.svg"]).decode(),
        methods=methods(results),
        command=command(results),
        go_on=shlex.join(["symsweep", "run", str(results.folder)]),
    )
