"""The report's page: one file, which needs no network."""

import base64
import hashlib
import shlex
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import jinja2

from sweep.analysis import sentences, summary
from sweep.analysis.explanation.sentences import ablation_sentences, remarks
from sweep.analysis.findings import Findings
from sweep.analysis.rank_sentences import ranking_sentences
from sweep.report import advice, cells
from sweep.report.contents import Contents
from sweep.report.items import Table
from sweep.report.methods import command, methods
from sweep.store.layout import is_put_away

_TEMPLATES = Path(__file__).parent / "templates"
_LEADING_FORMULAS = 3  # More would push the verdicts off the first screens.


def page(findings: Findings, contents: Contents, files: dict[str, bytes]) -> str:
    """`files` has the figures."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "cells": cells,
        "image": lambda chart: base64.b64encode(files[f"figures/{chart.name}.svg"]).decode(),
    }
    answer = findings.conclusions
    entries = answer.entries
    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    problems = _by_problem(contents.problems)
    with_formulas = [name for name in contents.fits if name in findings.manifest.data]
    return templates.get_template("page.html").render(
        title=findings.folder.absolute().name,
        style=(_TEMPLATES / "page.css").read_text(encoding="utf-8"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        answer=answer,
        contents=contents,
        scope=sentences.scope(answer),
        unfinished=sentences.unfinished(answer),
        can_go_on=not (answer.finished or is_put_away(findings.folder)),
        go_on=shlex.join(["symsweep", "run", str(findings.folder)]),
        confirmed=answer.is_confirmed,
        entry_advice=advice.entry_advice(answer),
        settings_advice=advice.settings_advice(answer),
        settings="\n".join(filter(None, map(summary.as_toml, entries.values()))),
        leading_files=with_formulas[:_LEADING_FORMULAS],
        further_files=len(with_formulas[_LEADING_FORMULAS:]),
        verdicts=[sentences.entry_sentence(answer, entry) for entry in entries.values()],
        smaller_budgets={
            sentences.scope(each): sentences.headline(each)
            for each in (view.conclusions for view in findings.at_each_budget[:-1])
        },
        caveats=sentences.caveats(answer),
        ablations={name: ablation_sentences(entry) for name, entry in entries.items()},
        remarks={name: remarks(each) for name, each in findings.explorations.items()},
        comparisons=[
            sentences.comparison_sentence(answer, pair)
            for pair in sentences.leading_comparisons(answer)
        ],
        ranking=ranking_sentences(answer.ranking, answer.comparisons),
        problems=problems,
        anchors={name: f"problem-{number}" for number, name in enumerate(problems, start=1)},
        methods=methods(findings).split("\n\n"),
        command=command(findings),
    )


def _by_problem(table: Table) -> dict[str, Table]:
    """Each problem's own rows."""
    rows = defaultdict(list)
    for problem, *rest in table.rows:
        rows[problem].append(rest)
    columns = table.columns[1:]
    return {name: replace(table, columns=columns, rows=own, keys=1) for name, own in rows.items()}
