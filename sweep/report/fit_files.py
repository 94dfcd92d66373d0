"""What `symsweep fit --out` writes: the fit as JSON, LaTeX, a NumPy function and pictures."""

import io
import json
import re
import unicodedata
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sweep.errors import InputError
from sweep.fitting import FrontMember, TableFit, Task
from sweep.fitting.cautions import cautions
from sweep.fitting.dependence import Dependence
from sweep.fitting.validation import Errors, Validation
from sweep.formula import Formula
from sweep.formula.functions import FUNCTIONS
from sweep.formula.notation import is_plain_name
from sweep.store.disk import write_atomically
from sweep.text.export import as_json_value
from sweep.text.latex import needs
from sweep.text.phrases import printable

_PICTURES = "fit", "residuals", "front"
_RECORD = "fit.json"
_NAMES = [
    _RECORD,
    "formula.tex",
    "formula.py",
    *(f"{picture}.{kind}" for picture in _PICTURES for kind in ("png", "svg", "pdf")),
]
# Where formula.py imports each function from.
_MODULES = {name: function.names.module for name, function in FUNCTIONS.items()}
_MODULES |= dict.fromkeys(("where", "asarray", "broadcast_arrays"), "numpy")


def prepare_folder(folder: Path) -> None:
    """Make the folder before the search, and refuse one in which the user's files would be lost."""
    taken = [name for name in _NAMES if (folder / name).exists()]
    if taken and not _holds_a_fit(folder):
        raise InputError(
            f"{folder / taken[0]} is not from symsweep fit. Give --out another folder."
        )
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    folder.mkdir(parents=True, exist_ok=True)


def _holds_a_fit(folder: Path) -> bool:
    try:
        return bool({"expression", "front"} <= set(json.loads((folder / _RECORD).read_bytes())))
    except (OSError, ValueError, TypeError):
        return False


def write_fit(fit: TableFit, folder: Path, read: str) -> None:
    """`read` says in one line how the file became numbers, as dates do."""
    from sweep.report import drawing, fit_charts  # Matplotlib takes a while to import.

    formula = fit.chosen.formula
    latex = f"{needs('amsmath')}\n{formula.to_latex_display()}\n"
    texts = {
        _RECORD: as_json(fit) + "\n",
        "formula.tex": latex,
        "formula.py": as_python(formula, read),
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


def as_json(fit: TableFit) -> str:
    task = fit.task
    record = {
        "rows": len(task.y) + task.copies + len(fit.set_aside.y),
        "target": task.target,
        "inputs": task.inputs,
        "loss": "sigma" if task.sigma is not None else task.loss,
        **_member(fit.chosen),
        "cross_validation": fit.validation and _validation(fit.validation),
        "warnings": cautions(fit),
        "dependence": fit.dependence and _dependence(fit.dependence),
        "outliers": _rows(fit.set_aside),
        "may_blow_up": fit.may_blow_up,
        "interrupted": fit.was_stopped,
        "front": [_member(member) for member in fit.front],
    }
    return json.dumps(as_json_value(record), indent=2)


def _validation(validation: Validation) -> dict[str, Any]:
    record = {
        "folds": validation.folds,
        "search": _errors(validation.search),
        "linear": _errors(validation.linear),
    }
    parts = {
        "without_outliers": validation.without_outliers,
        "without_ends": validation.without_ends,
    }
    return record | {name: _validation(part) for name, part in parts.items() if part}


def _dependence(dependence: Dependence) -> dict[str, Any]:
    return {
        "kind": dependence.kind,
        "input": dependence.correlation.input,
        "groups": dependence.group_count,
        "effective_rows": dependence.effective_rows,
    }


def _rows(rows: Task) -> list[dict[str, Any]]:
    columns = rows.positions.tolist(), rows.x.tolist(), rows.y.tolist()
    return [{"row": row, "inputs": x, "target": y} for row, x, y in zip(*columns, strict=True)]


def _member(member: FrontMember) -> dict[str, Any]:
    return {
        "expression": member.formula.expression,
        "text": member.formula.to_text(),
        "size": member.size,
        **_errors(member.errors),
        "constants": [constant._asdict() for constant in member.constants],
    }


def _errors(errors: Errors) -> dict[str, float | None]:
    return asdict(errors) | {"r2": errors.r2}


def as_python(formula: Formula, read: str) -> str:
    """A module with one function of all inputs, in full precision. Names stand only in comments."""
    arguments = _as_identifiers(formula.inputs)
    body = replace(formula, inputs=arguments).to_text(17)
    called = {*re.findall(r"\w+(?=\()", body), "asarray", "broadcast_arrays"}
    used = sorted(called & _MODULES.keys())
    imports = [
        f"from {module} import {', '.join(name for name in used if _MODULES[name] == module)}"
        for module in sorted({_MODULES[name] for name in used})
    ]
    listed = ", ".join(arguments)
    lines = [
        '"""A formula that symsweep fitted."""',
        "",
        f"# {' '.join(printable(read).splitlines())}",
        "",
        *imports,
        "",
        "",
        f"def formula({listed}):",
        f"    # Gives {formula.target!r}, from numbers or arrays.",
        *(
            f"    {argument} = asarray({argument}, float)  # {name!r}"
            for argument, name in zip(arguments, formula.inputs, strict=True)
        ),
        f"    return broadcast_arrays({body}, {listed})[0] + 0.0",
    ]
    return "\n".join(lines) + "\n"


def _as_identifiers(names: tuple[str, ...]) -> tuple[str, ...]:
    identifiers: list[str] = []
    for position, name in enumerate(names):
        identifier = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", name)).strip("_")
        if not identifier.isidentifier():
            identifier = f"x{position}"
        while not is_plain_name(identifier) or identifier in {*identifiers, *_MODULES, "float"}:
            identifier += "_"
        identifiers.append(identifier)
    return tuple(identifiers)
