"""k against n, the pool's worth, and colony against cycles, each as the budget grows.

It fills the last part of docs/papers.md. The sweeps stay under results/, so it can go on.
"""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks.papers import variant
from benchmarks.printing import DOCS, markdown, put_in_docs
from sweep.analysis import verdicts
from sweep.analysis.answer import Judgement
from sweep.analysis.explanation.sentences import plateau_text
from sweep.analysis.scores import Scores
from sweep.methods.method import Settings
from sweep.results import Results
from sweep.text.phrases import settings_text

_PAGE = "papers.md"
_CONTRAST_REPETITIONS = 8


def _budget(results: Results) -> int:
    return results.conclusions.budget.evaluations or 0


def _winner(results: Results, entry: str) -> Settings:
    winner = results.conclusions.entries[entry].winner
    assert winner is not None
    return winner.varied


def _contrasts(tuned: Results) -> Results:
    """The winner beside variants of it that were chosen beforehand, on seeds it has not seen."""
    winner = _winner(tuned, "tabu")
    moves = winner["cut_points"] * winner["fragments"]
    pool = max(winner["pool_size"], moves)
    variants = {
        "winner": {},
        "k = 1": {"cut_points": 1, "fragments": moves, "pool_size": pool},
        "n = 1": {"cut_points": moves, "fragments": 1},
    }
    entries = {name: {"use": "tabu"} | winner | changes for name, changes in variants.items()}
    budget = _budget(tuned)
    keys = {"budget": budget, "repetitions": _CONTRAST_REPETITIONS, "confirm": 0}
    return variant("tabu-balance", f"-contrasts-{budget}", algorithms=entries, **keys)


def _column(results: Results, entry: str) -> Any:
    """Problems by repetitions."""
    query = "SELECT list(score ORDER BY repetition) FROM runs WHERE algorithm = ? "
    return np.array(
        results.sql(query + "GROUP BY problem ORDER BY problem", [entry])[0].to_pylist()
    )


def _judged(results: Results, pairs: list[tuple[str, str]]) -> list[str]:
    problems = sorted(results.conclusions.problems)
    differences = {
        (first, second): Scores(_column(results, first) - _column(results, second), problems)
        for first, second in pairs
    }
    judged = verdicts.judge_together(differences, results.objective)
    return [statement(judgement) for judgement in judged.values()]


def statement(judgement: Judgement) -> str:
    if judgement.effect is None:
        return "the same"
    size = judgement.effect.removeprefix("training error ").removeprefix("success ")
    size = size.replace("95% interval: ", "").removesuffix(" (95% interval)")
    return f"cannot tell: {size}" if judgement.verdict == "cannot tell" else f"**{size}**"


def _plateau(results: Results, entry: str, key: str) -> str:
    space = results.manifest.sweep["algorithms"][entry]["space"]
    return plateau_text(results.explorations[entry], key, space[key])


def _save(figure: Figure, name: str) -> None:
    figure.savefig(DOCS / "figures" / f"{name}.png", dpi=160)


def balance() -> None:
    results = variant("tabu-balance", ablation=False)
    rows = []
    for tuned in results.at_each_budget:
        against_paper = statement(tuned.conclusions.entries["tabu"].judgement)
        splits = _judged(_contrasts(tuned), [("winner", "k = 1"), ("winner", "n = 1")])
        winner = settings_text(_winner(tuned, "tabu"))
        rows.append([f"{_budget(tuned):,}", winner, against_paper, *splits])
    _save(results.figures["tabu-by-budget"], "k-against-n")
    _save(results.figures["tabu-effects"], "tabu-balance")
    header = ["budget", "winner", "its error against the paper's settings"]
    header += ["against k = 1 at its k·n", "against n = 1 at its k·n"]
    put_in_docs(_PAGE, "k against n", markdown(header, rows))


def pool() -> None:
    results = variant("tabu-pool")
    error, time = results.conclusions.objectives
    rows = [
        [
            f"{_budget(tuned):,}",
            f"{member.varied['pool_size']:,}",
            *(each.show(member.scores[each.name].value) for each in (error, time)),
            statement(judgement) if judgement else "the paper's",
        ]
        for tuned in results.at_each_budget
        for member in tuned.conclusions.entries["tabu"].front
        for judgement in [member.against_baseline.get(error.name)]
    ]
    _save(results.figures[f"front-{_budget(results)}"], "pool-size")
    header = ["budget", "pool", error.label, "CPU seconds", "error against a pool of 1,000"]
    put_in_docs(_PAGE, "pool", markdown(header, rows))


def colony() -> None:
    results = variant("abcp-split")
    rows = []
    for tuned in results.at_each_budget:
        budget, best = _budget(tuned), _winner(tuned, "abcp")["colony_size"]
        against_paper = statement(tuned.conclusions.entries["abcp"].judgement)
        plateau = _plateau(tuned, "abcp", "colony_size")
        rows.append([f"{budget:,}", f"{best} × {budget // best}", against_paper, plateau])
    _save(results.figures["abcp-by-budget"], "colony-against-cycles")
    header = ["budget", "winner: colony × cycles", "its success against a colony of 250"]
    put_in_docs(_PAGE, "colony", markdown([*header, "plateau (exploratory)"], rows))


def main() -> None:
    balance()
    pool()
    colony()


if __name__ == "__main__":
    main()
