"""A methods paragraph for a paper. It says what happened, and not what was planned."""

import shlex

from sweep.analysis import fairness, sentences
from sweep.analysis.answer import Answer
from sweep.analysis.conditions import differing
from sweep.analysis.findings import Findings
from sweep.report.problem_sentences import problem_sentences
from sweep.spec.definition import DimensionDefinition, EntryDefinition
from sweep.spec.effort import opening_trials
from sweep.text.phrases import count, listed, settings_text, value_text

_PROPOSERS = {"tpe": "Optuna's TPE", "model": "Thompson sampling of a Gaussian process"}


def methods(findings: Findings) -> str:
    sweep, versions = findings.manifest.sweep, dict(findings.manifest.versions)
    answer = findings.conclusions
    parts = [
        f"We ran symsweep {versions.pop('symsweep')} (engine {versions.pop('engine')}, seed "
        f"{sweep['seed']}) with a budget of {fairness.budget_text(answer.budget)} a run on "
        f"{', '.join(answer.problems)}.",
        *problem_sentences(findings.manifest),
        *_timing(answer),
        f"A run's score was {findings.objective.description.format(**sweep)}; problems weighed "
        "equally, and a failed run took the worst score.",
        *(_search(findings, name) for name in sweep["algorithms"]),
    ]
    if not findings.conclusions.finished:
        parts.insert(0, "UNFINISHED: this describes the search so far.")
    elif sweep["confirm"]:
        parts += [
            *_confirmation(findings),
            *_ablation(findings),
            *_ranking(answer),
            *_conditions(findings.conclusions),
        ]
    else:
        parts.append("Nothing was confirmed on fresh seeds.")
    if failed := findings.conclusions.failed_runs:
        parts.append(f"Of all {findings.conclusions.runs:,} runs, {failed:,} failed.")
    if findings.manifest.data:
        parts.append(_splits(findings))
    if findings.manifest.attempt > 1:
        parts.append(
            f"The sweep was changed; the results are from the last of {findings.manifest.attempt} "
            "attempts, each confirmed on seeds of its own."
        )
    software = [f"{name} {version}" for name, version in versions.items()]
    for entry in answer.entries.values():
        software += entry.version.split(", ") if entry.version else []
    parts.append(f"Software: {'; '.join(dict.fromkeys(software))}.")
    return " ".join(parts)


def command(findings: Findings) -> str:
    text = shlex.join(["symsweep", "run", str(findings.folder / "sweep.toml"), "--out", "repeat"])
    if findings.manifest.attempt > 1:
        text += "  # as a first attempt, it can try other trials, and confirms on other seeds"
    return text


def _timing(answer: Answer) -> list[str]:
    one_kind = (
        [f"Each run had one core of {next(iter(answer.cpus))}."] if len(answer.cpus) == 1 else []
    )
    return one_kind + fairness.timing_sentences(answer)


def _ranking(answer: Answer) -> list[str]:
    if not (answer.ranking and answer.ranking.generalises):
        return []
    tests = "Wilcoxon's signed-rank test"
    if answer.ranking.friedman:
        tests = f"Friedman's test, and then {tests} for each pair with Holm's correction"
    return [
        "Only the ranking speaks of other problems like them. It takes each entry's mean score on "
        f"each of {answer.ranking.tested_problems:,} different problems that tuning never "
        f"saw as one observation, and rests on {tests}."
    ]


def _search(findings: Findings, name: str) -> str:
    entry = findings.manifest.sweep["algorithms"][name]
    text = name if entry["use"] == name else f"{name} ({entry['use']})"
    fixed = f" with {settings_text(entry['fixed'])}" if entry["fixed"] else ""
    runs = count(entry["repetitions"], "run")
    if not entry["space"]:
        return f"{text} ran{fixed or ' with its defaults'}, {runs} per problem in the search."
    space = "; ".join(_varies(key, entry) for key in entry["space"])
    trials = count(findings.conclusions.entries[name].search.trials, "configuration")
    seeds = "seeds of its own" if entry["sampler"] == "model" else "shared seeds"
    return (
        f"For {text}{fixed}, we tried {trials} ({_origins(findings, name)}): {space}. "
        f"Each had {runs} per problem, on {seeds}."
    )


def _origins(findings: Findings, name: str) -> str:
    """Where an entry's trials came from."""
    manifest = findings.manifest
    trials = findings.conclusions.entries[name].search.trials
    entry = manifest.sweep["algorithms"][name]
    if entry["sampler"] == "grid":
        whole = trials == entry["trials"]
        return "a full grid" if whole else "part of a grid"
    kept = min(manifest.entries[name]["kept_trials"], trials)
    baselines = findings.database.rows(
        "FROM trials WHERE trial = ? AND complete AND config_id = ?",
        [kept, manifest.entries[name]["baseline_id"] or ""],
    )
    rest = trials - kept - len(baselines)
    opening = opening_trials(entry["sampler"], entry["trials"], manifest.sweep["parallel_trials"])
    proposed = min(max(trials - opening, 0), rest)
    origins = [f"{kept:,} tried before the sweep was changed"] if kept else []
    if kept and manifest.entries[name]["only_former_space"]:
        origins[0] += ", so that nothing which is new in this space or sampler was tried"
    origins += ["the baseline"] if baselines else []
    if rest > proposed or not (origins or proposed):
        origins.append(f"{rest - proposed:,} drawn at random")
    if proposed:
        origins.append(
            f"{proposed:,} from {_PROPOSERS[entry['sampler']]}, or at random where it proposed "
            "nothing new and valid"
        )
    return listed(origins)


def _varies(key: str, entry: EntryDefinition) -> str:
    conditions = [_values(switch, each) for switch, each in entry["when"].get(key, {}).items()]
    only = f", only with {listed(conditions)}" if conditions else ""
    return _values(key, entry["space"][key]) + only


def _values(key: str, space: DimensionDefinition) -> str:
    if not isinstance(space, dict):
        return f"{key} in {value_text(space)}"
    scale = " on a log scale" if space["log"] else ""
    step = f" in steps of {space['step']:g}" if space["step"] not in (None, 1) else ""
    return f"{key} from {space['low']:g} to {space['high']:g}{scale}{step}"


def _confirmation(findings: Findings) -> list[str]:
    sweep = findings.manifest.sweep
    entries = findings.conclusions.entries.values()
    pairs = len(findings.conclusions.comparisons)
    parts = []
    if any(entry.search.raced for entry in entries):
        finalists = min(sweep["finalists"], max(entry.search.trials for entry in entries))
        parts.append(f"Up to {finalists} finalists per entry were halved on new seeds.")
    two_sided = any(len(entry.sides) > 1 for entry in entries)
    who = "Each winner and its baseline" if two_sided else "Each entry's baseline"
    parts.append(f"{who} then had {sweep['confirm']:,} runs per problem on new seeds.")
    if not (two_sided or pairs):
        return parts
    interval = "Bonett-Price" if findings.objective.is_rate else "stratified t"
    holm = f", with Holm's correction over the {pairs} pairs of entries" if pairs > 1 else ""
    parts.append(f"Only these give the verdicts: paired 95% {interval} intervals{holm}.")
    if pairs and two_sided:
        parts.append("Between entries, each was represented by the better of those two.")
    return [*parts, "The verdicts are about these settings on these problems."]


def _ablation(findings: Findings) -> list[str]:
    if not findings.database.rows("SELECT 1 FROM counted WHERE phase = 'ablation' LIMIT 1"):
        return []
    return [
        "In an ablation on as many further new seeds, each winner was compared with itself with "
        "one setting at a time put back to the baseline's, with Holm's correction within its entry."
    ]


def _conditions(answer: Answer) -> list[str]:
    """Whatever was unequal in confirmation: spending, function sets, size limits."""
    spendings = {}
    tasks = {}
    parts = []
    for name, entry in answer.entries.items():
        for side in entry.sides:
            label = f"{name}'s {side.role}" if len(entry.sides) > 1 else name
            spendings[label] = side.spending
            tasks[label] = side.task
        parts += [f"As for {name}: {text}" for text in sentences.beyond_its_settings(entry)]
        parts += [f"As for {name}: {text}" for text in fairness.conduct_sentences(answer, entry)]
    for key in differing(tasks.values()):
        values = [f"{value_text(t[key])} for {label}" for label, t in tasks.items() if key in t]
        parts.append(f"The setting {key} differed: {listed(values)}.")
    return [*fairness.unequal_spending(answer.budget, spendings), *parts]


def _splits(findings: Findings) -> str:
    validation = "were drawn anew for each repetition"
    if findings.manifest.has_fixed_validation:
        validation = "were the same for all runs"
    return (
        "Each data file's test rows were set aside once, so intervals cover seeds on that one "
        f"split. The validation rows of search and race {validation}."
    )
