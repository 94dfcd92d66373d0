"""The tables of docs/guided.md, apart from the one on real data."""

import tomllib
from typing import Any

import numpy as np

import engine
import sweep
from benchmarks.papers import variant
from benchmarks.printing import ROOT, markdown, put_in_docs
from sweep.analysis import stats
from sweep.results import Results
from sweep.spec.objectives import FLOOR, OBJECTIVES

_PAGE, _SWEEP = "guided.md", "beyond-the-paper"
_TUNED_ON = tomllib.loads((ROOT / "benchmarks" / "guided-tuning.toml").read_text())["problems"]
_WITHOUT: dict[str, dict[str, Any]] = {
    "guided matching (random mode instead)": {"mode": "random"},
    "refitting constants": {"refit_constants": False},
    "merging scalings": {"merge_scaling": False},
    "growing moves": {"growth_rate": 0},
    "restarts": {"restart_after": 0},
    "rejecting poles": {"reject_poles": False},
}


def _logs(results: Results, entry: str, objective: str) -> dict[str, Any]:
    """For each problem, the scores of an entry's confirmation runs."""
    rows = results.sql(
        f"""SELECT problem, list(coalesce({objective.replace("error", "nmse")}, 1) ORDER BY seed) e
        FROM runs WHERE phase = 'confirm' AND algorithm = ? GROUP BY problem""",
        [entry],
    )
    errors = {row["problem"]: row["e"] for row in rows.to_pylist()}
    return {p: np.log10(np.clip(errors[p], FLOOR, 1)) for p in results.answer["problems"]}


def _difference(results: Results, first: str, second: str, objective: str) -> stats.Estimate:
    a, b = (_logs(results, entry, objective) for entry in (first, second))
    return stats.stratified_mean([a[problem] - b[problem] for problem in a])


def _effect(estimate: stats.Estimate) -> str:
    return OBJECTIVES["test_error"].effect(*estimate[:3]).removeprefix("test error ")


def _cpu(results: Results, entry: str, problem: str = "%") -> str:
    query = "SELECT avg(cpu_seconds) FROM runs WHERE algorithm = ? AND problem LIKE ?"
    return f"{1000 * results.sql(query, [entry, problem])[0][0].as_py():.0f}"


def ablation() -> None:
    winner = {"use": "guided", "growth_rate": 0.4}  # As tuning left it.
    entries = {name: winner | off for name, off in _WITHOUT.items()}
    changes = {"seed": 2, "problems": _TUNED_ON, "confirm": 30}
    results = variant(_SWEEP, "-ablation", algorithms={"guided": winner} | entries, **changes)
    tests = [_difference(results, name, "guided", "test_error") for name in entries]
    rows = [
        [
            name,
            _effect(_difference(results, name, "guided", "train_error")),
            _effect(test),
            f"{p:.2g}",
        ]
        for name, test, p in zip(entries, tests, stats.holm([t.p for t in tests]), strict=True)
    ]
    header = ["without", "training error", "test error", "p (Holm)"]
    put_in_docs(_PAGE, "ablation", markdown(header, rows))


def comparison() -> None:
    unseen = variant(_SWEEP)
    rows = [["`guided`", "", "", "", _cpu(unseen, "guided")]]
    for pair in unseen.answer["comparisons"]:
        if "guided" in (pair["first"], pair["second"]):
            (rival,) = {pair["first"], pair["second"]} - {"guided"}
            effects = [
                _effect(_difference(unseen, "guided", rival, objective))
                for objective in ("train_error", "test_error")
            ]
            rows.append(
                [f"`{rival}`", *effects, f"{pair['difference']['p']:.1g}", _cpu(unseen, rival)]
            )
    header = ["entry", "`guided`'s training error", "its test error", "p (Holm)", "CPU ms a run"]
    put_in_docs(_PAGE, "held out", markdown(header, rows))

    both: dict[str, Any] = {"guided": {}, "osgp": {}}
    seen = variant(_SWEEP, "-tuned-on", problems=_TUNED_ON, algorithms=both, confirm=30)
    rows, wins = [], 0
    for results, half in ((unseen, "held out"), (seen, "tuned on")):
        errors = [_logs(results, e, o) for o in ("train_error", "test_error") for e in both]
        for problem in results.answer["problems"]:
            means = [scores[problem].mean() for scores in errors]
            wins += means[0] < means[1] or means[0] == means[1] == -10
            costs = [_cpu(results, entry, problem) for entry in both]
            rows.append([problem, half, *(f"{10**mean:.1e}" for mean in means), *costs])
    header = [f"{what}: {entry}" for what in ("training", "test", "CPU ms") for entry in both]
    total = f"`guided` has the lower training error, or both are at the floor, on {wins} of 22."
    put_in_docs(_PAGE, "per problem", f"{markdown(['problem', 'half', *header], rows)}\n\n{total}")


def _crosses_a_pole(expression: str, x: engine.Floats) -> bool:
    """Whether a divisor takes both signs on these rows."""
    tree = engine.from_text(expression)
    for at in np.flatnonzero(tree["symbol"] == engine.Symbol.DIV):
        divisor = engine.predict(tree[at + 1 + tree[at + 1].length :], x)
        if divisor.min() < 0 < divisor.max():
            return True
    return False


def poles() -> None:
    entries = {
        f"`{name}`{', `reject_poles`' * on}": {"use": name, "reject_poles": on}
        for name in ("tabu", "osgp")
        for on in (False, True)
    }
    document = {"seed": 3, "budget": 50_000, "repetitions": 30, "confirm": 0, "algorithms": entries}
    document["problems"] = [f"keijzer-{number}" for number in (11, 13, 14, 15)]
    runs = sweep.run(document, ROOT / "results" / "poles", report=False).runs.to_pandas()
    grid = engine.BENCHMARKS["keijzer-11"].sample(0).test_x
    runs["pole"] = [_crosses_a_pole(expression, grid) for expression in runs["expression"]]
    runs["useless"] = ~(runs["test_r2"] > 0)
    rows = []
    for name in entries:
        own = runs[runs["algorithm"] == name]
        groups = own[own["pole"]], own[~own["pole"]]
        medians = [
            f"{own[column].fillna(-np.inf).median():.3f}" for column in ("train_r2", "test_r2")
        ]
        rows.append([name, *medians, *(f"{g['useless'].sum()} of {len(g)}" for g in groups)])
    header = [
        "entry",
        "median training R²",
        "median test R²",
        "test R² ≤ 0, with a pole",
        "without",
    ]
    put_in_docs(_PAGE, "poles", markdown(header, rows))


if __name__ == "__main__":
    ablation()
    comparison()
    poles()
