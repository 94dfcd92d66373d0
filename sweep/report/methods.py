"""A methods paragraph for a paper. It says what happened, and not what was planned."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING, Any

from sweep.analysis import sentences
from sweep.analysis.conditions import differing
from sweep.spec.startup import trials_left_to_tpe
from sweep.text.phrases import count, listed, settings_text, value_text

if TYPE_CHECKING:
    from sweep.results import Results

_OBJECTIVES = {
    "test_error": "log10 of the normalised mean squared error on test points, clipped to 1e-10..1",
    "train_error": "log10 of the normalised mean squared training error, clipped to 1e-10..1",
    "success": "whether the best formula came within {tolerance:g} of every training point",
    "anytime": "log10 of the best formula's normalised training error (clipped to 1e-10..1), "
    "averaged over all evaluations",
}


def methods(results: Results) -> str:
    sweep, versions = results.manifest.sweep, dict(results.manifest.versions)
    parts = [
        f"We ran symsweep {versions.pop('symsweep')} (engine {sweep['engine']}, seed "
        f"{sweep['seed']}) with a budget of {count(sweep['budget'], 'evaluation')} a run on "
        f"{', '.join(sweep['problems'])}.",
        f"A run's score was {_OBJECTIVES[sweep['objective']].format(**sweep)}; problems weighed "
        "equally, and a failed run took the worst score.",
        *(_search(results, name) for name in sweep["algorithms"]),
        f"Each trial had {count(sweep['repetitions'], 'run')} per problem, on shared seeds.",
    ]
    if not results.answer["finished"]:
        parts.insert(0, "UNFINISHED: this describes the search so far.")
    elif sweep["confirm"]:
        parts += [*_confirmation(results), *_conditions(results.answer)]
    else:
        parts.append("Nothing was confirmed on fresh seeds.")
    if failed := results.answer["failed_runs"]:
        parts.append(f"Of all {results.answer['runs']:,} runs, {failed:,} failed.")
    if results.manifest.data:
        parts.append(_splits(results))
    if results.manifest.attempt > 1:
        parts.append(
            f"The sweep was extended; the results are from the last of {results.manifest.attempt} "
            "attempts, each raced and confirmed on seeds of its own."
        )
    parts.append(f"Software: {'; '.join(f'{name} {v}' for name, v in versions.items())}.")
    return " ".join(parts)


def command(results: Results) -> str:
    text = shlex.join(["symsweep", "run", str(results.folder / "sweep.toml"), "--out", "repeat"])
    if results.manifest.attempt > 1:
        text += "  # the same search; as a first attempt, it races and confirms on other seeds"
    return text


def _search(results: Results, name: str) -> str:
    entry = results.manifest.sweep["algorithms"][name]
    text = name if entry["use"] == name else f"{name} ({entry['use']})"
    fixed = f" with {settings_text(entry['fixed'])}" if entry["fixed"] else ""
    if not entry["space"]:
        return f"{text} ran{fixed or ' with its defaults'}."
    space = "; ".join(_varies(key, space) for key, space in entry["space"].items())
    trials = count(results.answer["algorithms"][name]["trials"], "configuration")
    return f"For {text}{fixed}, we tried {trials} ({_origins(results, name)}): {space}."


def _origins(results: Results, name: str) -> str:
    """Where an entry's trials came from."""
    entry = results.answer["algorithms"][name]
    if results.manifest.entries[name]["sampler"] == "grid":
        whole = entry["trials"] == results.manifest.sweep["algorithms"][name]["trials"]
        return "a full grid" if whole else "part of a grid"
    first = results.database.rows(
        "FROM trials WHERE trial = 0 AND complete AND config_id = ?", [entry["baseline_id"] or ""]
    )
    proposed = trials_left_to_tpe(entry["trials"], results.manifest.sweep["parallel_trials"])
    origins = ["the baseline"] if first else []
    origins.append(f"{entry['trials'] - len(first) - proposed:,} drawn at random")
    if proposed:
        origins.append(
            f"{proposed:,} from Optuna's TPE, or at random where it proposed nothing new and valid"
        )
    return listed(origins)


def _varies(key: str, space: object) -> str:
    if not isinstance(space, dict):
        return f"{key} in {value_text(space)}"
    scale = " on a log scale" if space["log"] else ""
    step = f" in steps of {space['step']:g}" if space["step"] not in (None, 1) else ""
    return f"{key} from {space['low']:g} to {space['high']:g}{scale}{step}"


def _confirmation(results: Results) -> list[str]:
    answer, sweep = results.answer, results.manifest.sweep
    entries, pairs = answer["algorithms"].values(), len(answer["comparisons"])
    parts = []
    if any(entry["raced"] for entry in entries):
        finalists = min(sweep["finalists"], max(entry["trials"] for entry in entries))
        parts.append(f"Up to {finalists} finalists per entry were halved on new seeds.")
    two_sided = any(entry["verdict"] != "same" for entry in entries)
    who = "Each winner and its baseline" if two_sided else "Each entry's baseline"
    parts.append(f"{who} then had {sweep['confirm']:,} runs per problem on new seeds.")
    if not (two_sided or pairs):
        return parts
    interval = "Bonett-Price" if results.objective.is_rate else "stratified t"
    holm = f", with Holm's correction over the {pairs} pairs of entries" if pairs > 1 else ""
    parts.append(f"Only these give the verdicts: paired 95% {interval} intervals{holm}.")
    if pairs and two_sided:
        parts.append("Between entries, each was represented by the better of those two.")
    return [*parts, "The claims are about these settings on these problems."]


def _conditions(answer: dict[str, Any]) -> list[str]:
    """Whatever was unequal in confirmation: spending, function sets, size limits."""
    spendings, tasks, parts = {}, {}, []
    for name, entry in answer["algorithms"].items():
        for role in ("winner", "baseline"):
            label = name if entry["verdict"] == "same" else f"{name}'s {role}"
            spendings[label], tasks[label] = entry[f"{role}_spending"], entry[f"{role}_task"]
        parts += [f"As for {name}: {text}" for text in sentences.beyond_its_settings(entry)]
    for key in differing(tasks.values()):
        values = [f"{value_text(task[key])} for {label}" for label, task in tasks.items()]
        parts.append(f"The setting {key} differed: {listed(values)}.")
    return [*sentences.spending(answer["budget"], spendings), *parts]


def _splits(results: Results) -> str:
    validation = "were drawn anew for each repetition"
    if results.manifest.has_fixed_validation:
        validation = "were the same for all runs"
    return (
        "Each data file's test rows were set aside once, so intervals cover seeds on that one "
        f"split. The validation rows of search and race {validation}."
    )
