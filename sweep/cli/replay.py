"""`symsweep replay`: one run again, from what the folder holds."""

import traceback
from typing import Any

from rich.console import Console

import engine
from sweep.spec.columns import OUTCOME, SUCCESS
from sweep.system.interruption import exit_on_ctrl_c
from sweep.methods.source import Source
from sweep.results import Results
from sweep.spec.document import FILE_LIMIT
from sweep.spec.files import read_file
from sweep.store.schema import schema_for, to_table
from sweep.text.phrases import printable
from sweep.workers.jobs import Context, Job, Worker

_COMPARED = [name for name in OUTCOME if name not in ("budget", "cpu_seconds", "node")]


def repeat(results: Results, row: dict[str, Any]) -> dict[str, Any]:
    """The outcome columns that the run gives now. An exception is also printed in full."""
    sweep, name = results.manifest.sweep, row["algorithm"]
    source = Source(sweep["algorithms"][name]["use"])
    if copy := results.manifest.inputs.get(source.origin):
        source = Source(source.use, read_file(results.folder / copy, FILE_LIMIT))
    data = results.dataset(row["problem"])
    worker = Worker(
        Context(
            **{key: sweep[key] for key in ("budget", "tolerance", "objective", "timeout")},
            sources={name: source},
            datasets={row["problem"]: data} if data else {},
        )
    )
    fields = worker.algorithms[name].__dataclass_fields__
    settings = {
        key: tuple(row[key]) if isinstance(row[key], list) else row[key]
        for key in results.manifest.entries[name]["settings"]
        if key in fields and fields[key].init
    }
    job = Job(name, settings, row["problem"], row["phase"] == "confirm", row["seed"])
    with exit_on_ctrl_c():  # The run may be one that never ends, and there is nothing to save.
        outcome = worker.perform(job, on_error=traceback.print_exception)
    return dict(to_table([outcome], schema_for({})).to_pylist()[0])


def print_replay(console: Console, results: Results, run_id: str) -> bool:
    row = results.row(run_id)

    def say(line: str) -> None:
        console.print(printable(line), soft_wrap=True)

    say(f"{row['algorithm']} on {row['problem']}, {row['phase']} phase, seed {row['seed']}")
    if row["failure"]:
        say(f"It failed: {row['failure']}. Nothing stops or shields it here, except Ctrl-C.")
    again = repeat(results, row)
    if row["success"] is None:  # The sweep judged no hits on this problem.
        again |= dict.fromkeys(SUCCESS)
    differing = [name for name in _COMPARED if again[name] != row[name]]
    if not differing:
        if row["expression"]:
            say(f"score {row['score']:.6g} after {row['evaluations']:,} evaluations")
            say(row["expression"])
        say("The run matches its row.")
        return True
    say("The run does not match its row:")
    for name in differing:
        say(f"  {name}: was {str(row[name])[:100]}, is now {str(again[name])[:100]}")
    if results.manifest.sweep["engine"] != engine.SOURCE_DIGEST:
        say(f"The row is from another engine (symsweep {results.manifest.versions['symsweep']}).")
    return False
