"""What each file of `report/` holds."""

import json
import os
from pathlib import Path

from sweep.analysis import summary
from sweep.analysis.findings import Findings
from sweep.report import drawing, latex_files
from sweep.report.contents import Contents, safe_name
from sweep.report.latex_tables import latex_table
from sweep.report.page import page
from sweep.system.garbage import collecting_only_new_objects


@collecting_only_new_objects()
def report_files(findings: Findings) -> dict[str, bytes]:
    """By their paths in `report/`."""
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
    return files | {name: text.encode(errors="backslashreplace") for name, text in texts.items()}


def _label_of(folder: Path) -> str:
    """The folder's name, or its code points if it has no Latin letter or digit."""
    name = os.path.basename(os.path.abspath(folder))
    return safe_name(name) or safe_name(ascii(name))
