"""A fit as JSON. docs/fit-results.md describes the keys."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sweep.fitting import FrontMember, TableFit, Task
from sweep.fitting.cautions import cautions, suggestions
from sweep.fitting.dependence import Dependence
from sweep.fitting.validation import Errors, Validation
from sweep.text.export import as_json_value


def as_json(fit: TableFit, left_out_labels: Sequence[str] = ()) -> str:
    task = fit.task
    rivals = [
        _member(rival, task) | {"parts_at": parting and parting._asdict()}
        for rival, parting in zip(fit.rivals, fit.partings, strict=True)
    ]
    record = {
        "rows": len(task.y) + task.copies + len(fit.set_aside.y),
        "target": task.target,
        "inputs": task.inputs,
        "dates": task.dates,
        "sigma": task.sigma_name,
        "loss": "sigma" if task.sigma is not None and task.loss == "squared" else task.loss,
        **_member(fit.chosen, task),
        "cross_validation": fit.validation and _validation(fit.validation),
        "guesses": [_errors(errors) for errors in fit.guesses],
        "warnings": [*cautions(fit), *suggestions(fit, left_out_labels)],
        "dependence": fit.dependence and _dependence(fit.dependence),
        "outliers": _rows(fit.set_aside),
        "interrupted": fit.was_stopped,
        "front": [_member(member, task) for member in fit.front],
        "rivals": rivals,
        "intervals": fit.band.as_record(),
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


def _member(member: FrontMember, task: Task) -> dict[str, Any]:
    return {
        "expression": member.formula.expression,
        "text": member.formula.to_text(),
        "size": member.size,
        **_errors(member.errors),
        "held_out": _errors(member.held_out),
        "may_blow_up": member.may_blow_up,
        "form": member.form,
        "constants": [constant._asdict() for constant in member.constants],
        "per": _per(member, task),
    }


def _per(member: FrontMember, task: Task) -> dict[str, Any] | None:
    if task.per is None:
        return None
    differing = member.formula.inputs[len(task.inputs) :]
    return {
        "column": task.per.name,
        "experiments": task.per.levels,
        "shared": [name for name in member.model.form.constants if name not in differing],
        "differing": dict(zip(differing, member.differing.T.tolist(), strict=True)),
    }


def _errors(errors: Errors) -> dict[str, float | None]:
    return asdict(errors) | {"r2": errors.r2}
