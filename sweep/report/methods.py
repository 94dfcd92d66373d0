"""The methods, for a paper. They say what happened, and not what was planned."""

import json
import shlex

from sweep.analysis import fairness, sentences
from sweep.analysis.answer import Answer, Judgement
from sweep.analysis.findings import Findings
from sweep.analysis.stats import ALPHA
from sweep.data.jackknife import BLOCKS
from sweep.report import entry_sentences, references
from sweep.report.problem_sentences import problem_sentences, problems_text
from sweep.report.references import Cited, Sentence, Work
from sweep.spec.definition import DimensionDefinition, EntryDefinition
from sweep.spec.effort import opening_trials
from sweep.spec.looks import share_of
from sweep.spec.plan import MOST_ON_A_FRONT
from sweep.text.phrases import count, listed, settings_text, value_text

_PROPOSERS = {"tpe": "Optuna's TPE", "model": "Thompson sampling of a Gaussian process"}


def methods(findings: Findings) -> str:
    """As plain text, with an empty line between paragraphs."""
    return "\n\n".join(" ".join(map(references.as_text, each)) for each in paragraphs(findings))


def paragraphs(findings: Findings) -> list[list[Sentence]]:
    """On the problems, the entries, the judging, and what it all took."""
    answer = findings.conclusions
    entries: list[Sentence] = []
    for name, entry in answer.entries.items():
        entries += [entry_sentences.identity(entry), _search(findings, name)]
        entries += entry_sentences.baseline(entry)
    entries += entry_sentences.tasks(answer)
    every = [_setting(findings), entries, _judging(findings), _costs(findings)]
    return [paragraph for paragraph in every if paragraph]


def _setting(findings: Findings) -> list[Sentence]:
    manifest, answer = findings.manifest, findings.conclusions
    sweep, versions = manifest.sweep, manifest.versions
    return [
        *([] if answer.finished else ["UNFINISHED: this describes the search so far."]),
        f"We ran symsweep {versions['symsweep']} (engine {versions['engine']}, seed "
        f"{sweep['seed']}) with a budget of {fairness.budget_text(answer.budget)} a run on "
        f"{problems_text(answer.problems)}.",
        *problem_sentences(manifest),
        *([_splits(findings)] if manifest.data else []),
        *_timing(answer),
        *_other_budgets(findings),
        f"A run's score was {findings.objective.description.format(**sweep)}; problems weighed "
        "equally, and a failed run took the worst score.",
        *(
            f"A second objective was {o.description.format(**sweep)}."
            for o in answer.objectives[1:]
        ),
    ]


def _other_budgets(findings: Findings) -> list[str]:
    answer = findings.conclusions
    parts = [
        f"The entry {name} had a budget of its own: {fairness.budget_text(entry.budget)}."
        for name, entry in answer.entries.items()
        if entry.budget != answer.budget
    ]
    if answer.budgets > 1:
        counts = listed([f"{each:,}" for each in findings.manifest.sweep["budget"][:-1]])
        parts.append(
            f"The same was done at {counts} evaluations, and the budgets shared the 5% of each "
            "verdict equally."
        )
    return parts


def _judging(findings: Findings) -> list[Sentence]:
    answer = findings.conclusions
    parts: list[Sentence] = []
    if answer.finished and answer.confirm:
        parts += [*_confirmation(findings), *_ablation(findings), *_ranking(answer)]
        parts += entry_sentences.unequal_conditions(answer)
    elif answer.finished:
        parts.append("Nothing was confirmed on fresh seeds.")
    if answer.attempts > 1:
        parts += [*sentences.attempts(answer), "Each attempt was confirmed on seeds of its own."]
    return parts


def _costs(findings: Findings) -> list[Sentence]:
    versions = findings.manifest.versions.items()
    software = [f"{name} {each}" for name, each in versions if name not in ("symsweep", "engine")]
    for entry in findings.conclusions.entries.values():
        software += entry.version.split(", ") if entry.version else []
    return [
        *entry_sentences.spending(findings),
        Cited("The trials are recorded as Optuna studies.", (Work.AKIBA2019,)),
        f"Software: {'; '.join(dict.fromkeys(software))}.",
    ]


def command(findings: Findings) -> str:
    text = shlex.join(["symsweep", "run", str(findings.folder / "sweep.toml"), "--out", "repeat"])
    if findings.conclusions.attempts > 1:
        text += "  # as a first attempt, it can try other trials, and confirms on other seeds"
    return text


def _timing(answer: Answer) -> list[str]:
    one_kind = (
        [f"Each run had one core of {next(iter(answer.cpus))}."] if len(answer.cpus) == 1 else []
    )
    return one_kind + fairness.timing_sentences(answer)


def _ranking(answer: Answer) -> list[Sentence]:
    if not (answer.ranking and answer.ranking.generalises):
        return []
    tests = "Wilcoxon's signed-rank test"
    is_tuned = any(entry.is_tuned for entry in answer.entries.values())
    unseen = " that tuning never saw" if is_tuned else ""
    if answer.ranking.friedman:
        tests = f"Friedman's test, and then {tests} for each pair with Holm's correction"
    return [
        "Only the ranking speaks of other problems like them.",
        Cited(
            f"It takes each entry's mean score on each of {answer.ranking.tested_problems:,} "
            f"different problems{unseen} as one observation, and rests on {tests}.",
            (Work.DEMSAR2006,),
        ),
    ]


def _search(findings: Findings, name: str) -> str:
    entry = findings.manifest.sweep["algorithms"][name]
    fixed = settings_text(entry["fixed"]) if entry["fixed"] else ""
    runs = count(entry["repetitions"], "run")
    if not entry["space"]:
        made = "" if findings.conclusions.confirm else f", {runs} per problem"
        return f"It ran with {fixed or 'its defaults'}{made}."
    space = "; ".join(_varies(key, entry) for key in entry["space"])
    trials = count(findings.conclusions.entries[name].search.trials, "configuration")
    if entry["forbidden"]:
        space += f"; but none with {' or '.join(entry['forbidden'])}"
    subject = f"With {fixed}, we" if fixed else "We"
    if entry["effort"]:
        trials = count(findings.conclusions.entries[name].search.trials, "trial")
        return (
            f"{subject} made {trials} ({_origins(findings, name)}): {space}. Each was one run on "
            "a seed of its own, and the problems took turns."
        )
    seeds = "seeds of its own" if entry["sampler"] == "model" else "shared seeds"
    return (
        f"{subject} tried {trials} ({_origins(findings, name)}): {space}. "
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
    kept = min(manifest.track(name)["kept_trials"], trials)
    opening = opening_trials(entry["sampler"], entry["trials"], manifest.sweep["parallel_trials"])
    first = findings.database.rows(
        "FROM trials WHERE algorithm = ? AND trial >= ? AND trial < ? AND complete",
        [name, kept, manifest.track(name)["head_start"] + max(opening, kept + 1)],
    )
    baselines = [t for t in first if t["config_id"] == manifest.entries[name]["baseline_id"]][:1]
    given = [
        t for t in first if json.loads(t["varied"]) in entry["try_first"] and t not in baselines
    ]
    rest = trials - kept - len(baselines) - len(given)
    proposed = min(max(trials - manifest.track(name)["head_start"] - opening, 0), rest)
    origins = [f"{kept:,} tried before the sweep was changed"] if kept else []
    if kept and manifest.entries[name]["only_former_space"]:
        origins[0] += ", so that nothing which is new in this space or sampler was tried"
    origins += ["the baseline"] if baselines else []
    origins += [f"{len(given):,} with settings chosen beforehand"] if given else []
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
        return f"{key} in {{{', '.join(map(value_text, space))}}}"
    scale = " on a log scale" if space["log"] else ""
    step = f" in steps of {space['step']:g}" if space["step"] not in (None, 1) else ""
    return f"{key} from {space['low']:g} to {space['high']:g}{scale}{step}"


def _confirmation(findings: Findings) -> list[Sentence]:
    sweep = findings.manifest.sweep
    entries = findings.conclusions.entries.values()
    pairs = len(findings.conclusions.comparisons)
    parts: list[Sentence] = []
    if any(entry.search.raced for entry in entries):
        races = (findings.manifest.track(entry.name)["decided"].get("race") for entry in entries)
        known = max((len(rounds[0]) for rounds in races if rounds), default=0)
        finalists = known or min(sweep["finalists"], max(entry.search.trials for entry in entries))
        parts.append(
            f"Up to {finalists} of an entry's best trials raced on new seeds, with the worse half "
            "dropped after each round, and the last one left was its winner."
        )
    two_sided = any(len(entry.sides) > 1 for entry in entries)
    who = "Each winner, each baseline and any other entry then" if two_sided else "Each entry"
    looks = sweep["looks"]["confirm"]
    parts.append(f"{who} had {count(looks[0], 'run')} per problem on new seeds.")
    if len(looks) > 1 and (two_sided or pairs):
        later = " and then ".join(map(str, looks[1:]))
        shares = listed([f"{100 * ALPHA * share_of(looks, look):g}%" for look in looks])
        parts.append(
            f"A verdict that was not yet beyond doubt went on to {later}; "
            f"these looks had {shares} of its 5%, and its interval was widened to match."
        )
    if any(entry.front for entry in entries):
        parts.append(
            f"Up to {MOST_ON_A_FRONT - 1} further trials along the front of the two objectives "
            "had as many runs as the winner. Their verdicts against the baseline had half of "
            "each look's share, with Holm's correction, and the winner's had the other half."
        )
    if not (two_sided or pairs):
        return parts
    if findings.objective.is_rate:
        text = "Only these give the verdicts: paired 95% Bonett-Price intervals."
        parts.append(Cited(text, (Work.BONETT2012,)))
    else:
        parts.append("Only these give the verdicts: paired 95% stratified t intervals.")
        parts += _row_luck(findings)
    if any(judgement.negligible for judgement in _judgements(findings.conclusions)):
        size = "one point" if findings.objective.is_rate else "5%"
        parts.append(f"A difference whose interval lay within {size} was too small to matter.")
    if pairs > 1:
        text = f"The {pairs} pairs of entries had Holm's correction."
        parts.append(Cited(text, (Work.HOLM1979,)))
    if pairs and two_sided:
        parts.append("Between entries, each was represented by the better of those two.")
    parts.append(Cited("The effect size on each problem is A₁₂.", (Work.VARGHA2000,)))
    return [*parts, "The verdicts are about these settings on these problems."]


def _judgements(answer: Answer) -> list[Judgement]:
    entries = answer.entries.values()
    ablated = [each for entry in entries for each in entry.ablation.values()]
    return [
        *(entry.judgement for entry in entries),
        *(pair.judgement for pair in answer.comparisons),
        *(each.judgement for each in ablated),
    ]


def _row_luck(findings: Findings) -> list[Sentence]:
    sides = [side for entry in findings.conclusions.entries.values() for side in entry.sides]
    lucks = [side.scores.row_luck for side in sides if side.scores and side.scores.row_luck]
    if not (lucks and findings.manifest.data.keys() & set(findings.conclusions.problems)):
        return []
    how = f"by a jackknife over up to {BLOCKS} blocks of its test rows"
    if not all(luck.is_measured for luck in lucks):
        how = "taking the errors on its test rows as normal and independent"
    text = (
        f"On a data file they also cover the luck of its rows, {how}, with an allowance for the "
        "training rows."
    )
    return [Cited(text, (Work.NADEAU2003,))]


def _ablation(findings: Findings) -> list[str]:
    if not findings.database.rows("SELECT 1 FROM counted WHERE phase = 'ablation' LIMIT 1"):
        return []
    looks = findings.manifest.sweep["looks"]["ablation"]
    seeds = "as many" if len(looks) == 1 else " or ".join(map(str, looks))
    return [
        f"In an ablation on {seeds} further new seeds, each winner was compared with itself with "
        "one setting at a time put back to the baseline's, with Holm's correction within its entry."
    ]


def _splits(findings: Findings) -> str:
    validation = "were drawn anew for each repetition"
    manifest = findings.manifest
    if any("validation" in manifest.data_definition(name)["rows"] for name in manifest.data):
        validation = "were the same for all runs"
    return (
        "Each data file's test rows were set aside once. "
        f"The validation rows of search and race {validation}."
    )
