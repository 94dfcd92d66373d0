"""A methods paragraph for a paper."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from sweep.wording import count, settings_text, value_text

if TYPE_CHECKING:
    from sweep.results import Results

_OBJECTIVES = {
    "test_error": "log10 of the normalised mean squared error on test points, clipped to 1e-10..1",
    "train_error": "log10 of the normalised mean squared training error, clipped to 1e-10..1",
    "success": "whether the best formula came within {tolerance:g} of every training point",
    "anytime": "log10 of the best formula's normalised training error (clipped to 1e-10..1), "
    "averaged over all evaluations",
}


def _varies(key: str, space: object) -> str:
    if not isinstance(space, dict):
        return f"{key} in {value_text(space)}"
    scale = " on a log scale" if space["log"] else ""
    step = f" in steps of {space['step']:g}" if space["step"] not in (None, 1) else ""
    return f"{key} from {space['low']:g} to {space['high']:g}{scale}{step}"


def _entry(results: Results, name: str) -> str:
    entry = results.manifest.sweep["algorithms"][name]
    text = name if entry["use"] == name else f"{name} ({entry['use']})"
    fixed = f" with {settings_text(entry['fixed'])}" if entry["fixed"] else ""
    if not entry["space"]:
        return f"{text} ran{fixed or ' with its defaults'}."
    sampler = (
        "a full grid" if results.manifest.entries[name]["sampler"] == "grid" else "Optuna's TPE"
    )
    space = "; ".join(_varies(key, space) for key, space in entry["space"].items())
    trials = count(results.answer["algorithms"][name]["trials"], "configuration")
    return f"For {text}{fixed}, {sampler} tried {trials}: {space}."


def methods(results: Results) -> str:
    sweep, versions = results.manifest.sweep, dict(results.manifest.versions)
    sentences = [
        f"We ran symsweep {versions.pop('symsweep')} (engine {sweep['engine']}, seed "
        f"{sweep['seed']}) with a budget of {count(sweep['budget'], 'evaluation')} a run on "
        f"{', '.join(sweep['problems'])}.",
        f"A run's score was {_OBJECTIVES[sweep['objective']].format(**sweep)}; problems weighed "
        "equally, and a failed run took the worst score.",
        *(_entry(results, name) for name in sweep["algorithms"]),
        f"Each trial had {count(sweep['repetitions'], 'run')} per problem, on shared seeds.",
    ]
    if not results.answer["finished"]:
        sentences.insert(0, "UNFINISHED: this describes the search so far.")
    elif sweep["confirm"]:
        if min(sweep["finalists"], max(e["trials"] for e in sweep["algorithms"].values())) > 1:
            sentences.append(
                f"Up to {sweep['finalists']} finalists per entry were halved on new seeds."
            )
        interval = (
            "Bonett-Price intervals" if results.objective.is_rate else "stratified t intervals"
        )
        sentences.append(
            f"Each winner and its baseline then had {sweep['confirm']:,} runs per problem on new "
            f"seeds, and only these give the verdicts: paired 95% {interval}, with Holm's "
            "correction between entries. The claims are about these problems."
        )
    else:
        sentences.append("Nothing was confirmed on fresh seeds.")
    if results.manifest.data:
        sentences.append("Each data file was split once; intervals cover seeds on that one split.")
    if results.manifest.attempt > 1:
        sentences.append(
            f"The sweep was extended; the results are from the last of {results.manifest.attempt} "
            "attempts, each raced and confirmed on seeds of its own."
        )
    sentences.append(f"Software: {'; '.join(f'{name} {v}' for name, v in versions.items())}.")
    return " ".join(sentences)


def command(results: Results) -> str:
    text = shlex.join(["symsweep", "run", str(results.folder / "sweep.toml"), "--out", "repeat"])
    if results.manifest.attempt > 1:
        text += "  # the same search; as a first attempt, it races and confirms on other seeds"
    return text
