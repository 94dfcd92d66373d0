"""What `symsweep fit --out` writes: the fit as JSON, its formula as code, and pictures."""

import io
import json
from pathlib import Path

from sweep.data.datafile import Table
from sweep.errors import InputError
from sweep.fitting import TableFit
from sweep.report.fit_programs import Experiments, as_c, as_python, as_spreadsheet
from sweep.report.fit_record import as_json
from sweep.store.disk import write_atomically
from sweep.text.latex import needs

_PICTURES = "fit", "residuals", "front"
_RECORD = "fit.json"
_PROGRAMS = "formula.c", "spreadsheet.txt"
_NAMES = [
    _RECORD,
    "formula.tex",
    "formula.py",
    *_PROGRAMS,
    *(f"{picture}.{kind}" for picture in _PICTURES for kind in ("png", "svg", "pdf")),
]


def prepare_folder(folder: Path) -> None:
    """Make the folder before the search, and refuse one in which the user's files would be lost."""
    written = _written_by_a_fit(folder)
    if taken := [name for name in _NAMES if name not in written and (folder / name).exists()]:
        raise InputError(
            f"{folder / taken[0]} is not from symsweep fit. Give --out another folder."
        )
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    folder.mkdir(parents=True, exist_ok=True)


def _written_by_a_fit(folder: Path) -> list[str]:
    """A fit without intervals is from a release that wrote nothing for C or for a spreadsheet."""
    try:
        keys = set(json.loads((folder / _RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return []
    if not {"expression", "front"} <= keys:
        return []
    return [name for name in _NAMES if "intervals" in keys or name not in _PROGRAMS]


def write_fit(fit: TableFit, folder: Path, table: Table) -> None:
    from sweep.report import drawing, fit_charts  # Matplotlib takes a while to import.

    formula = fit.chosen.formula
    names = {formula.target, *(formula.inputs[at] for at in formula.used_inputs)}
    units = "% Dates count in days since 1970-01-01.\n" if names & set(table.dates) else ""
    latex = f"{needs('amsmath')}\n{units}{formula.to_latex_display()}\n"
    experiments = _experiments(fit)
    texts = {
        _RECORD: as_json(fit, table.left_out_labels) + "\n",
        "formula.tex": latex,
        "formula.py": as_python(formula, table.describe(), experiments),
        "formula.c": as_c(formula, table, experiments),
        "spreadsheet.txt": as_spreadsheet(formula, table, experiments),
    }
    for name, text in texts.items():
        write_atomically(folder / name, text.encode())
    with drawing.styled():
        charts = fit_charts.agreement, fit_charts.residuals, fit_charts.front
        for picture, draw in zip(_PICTURES, charts, strict=True):
            figure = drawing.one_panel(2.4, draw, fit)
            files = drawing.as_files(figure)
            png = io.BytesIO()
            figure.savefig(png, format="png", dpi=300)
            for kind, content in (files | {"png": png.getvalue()}).items():
                write_atomically(folder / f"{picture}.{kind}", content)


def _experiments(fit: TableFit) -> Experiments | None:
    per, chosen = fit.task.per, fit.chosen
    names = chosen.formula.inputs[len(fit.task.inputs) :]
    if not (per and names):
        return None
    values = (dict(zip(names, own, strict=True)) for own in chosen.differing.tolist())
    return Experiments(per.name, dict(zip(per.levels, values, strict=True)))
