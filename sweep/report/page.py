"""Writes `report/`."""

import base64
import json
import shlex
from pathlib import Path

import jinja2

from sweep.analysis import sentences, summary
from sweep.analysis.explanation.sentences import ablation_sentences, remarks
from sweep.analysis.findings import Findings
from sweep.report import drawing
from sweep.report.contents import Contents
from sweep.report.methods import command, methods
from sweep.store.layout import is_put_away
from sweep.text.export import latex_text


def write_report(findings: Findings, folder: Path) -> None:
    contents = Contents(findings)
    files: dict[str, bytes] = {}
    for chart in contents.figures():
        with drawing.styled():
            for kind, content in drawing.as_files(chart.draw()).items():
                files[f"figures/{chart.name}.{kind}"] = content
    for table in contents.tables():
        files[f"tables/{table.name}.csv"] = table.csv().encode()
        files[f"tables/{table.name}.tex"] = table.latex().encode()
    files["tables/formulas.tex"] = _formulas(contents).encode()
    answer = summary.as_json(findings.conclusions, findings.explorations)
    files["summary.json"] = json.dumps(answer, indent=2, allow_nan=False).encode() + b"\n"
    files["index.html"] = _page(findings, contents, files).encode(errors="backslashreplace")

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


def _page(findings: Findings, contents: Contents, files: dict[str, bytes]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    answer = findings.conclusions
    return templates.get_template("page.html").render(
        title=findings.folder.absolute().name,
        scope=sentences.scope(answer),
        headline=sentences.headline(answer),
        answer=answer,
        confirmed=all(entry.is_confirmed for entry in answer.entries.values()),
        settings="\n".join(filter(None, map(summary.as_toml, answer.entries.values()))),
        ablations={name: ablation_sentences(entry) for name, entry in answer.entries.items()},
        remarks={name: remarks(each) for name, each in findings.explorations.items()},
        contents=contents,
        image=lambda chart: base64.b64encode(files[f"figures/{chart.name}.svg"]).decode(),
        methods=methods(findings),
        command=command(findings),
        can_go_on=not (answer.finished or is_put_away(findings.folder)),
        go_on=shlex.join(["symsweep", "run", str(findings.folder)]),
    )
