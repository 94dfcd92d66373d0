"""irace and plain TPE. Like ours, each begins with the baseline if that lies in the space."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import optuna

from benchmarks.tuners.scenarios import Scenario
from sweep.methods.method import Impossible, Settings
from sweep.spec.dimensions import Choices, Dimension
from sweep.spec.objectives import OBJECTIVES
from sweep.tuning.study.translation import distributions, quiet

_TPE_REPETITIONS = 10


def tpe(scenario: Scenario, runs: int, seed: int) -> Settings:
    """Optuna as it comes: trials on shared seeds, and the best trial wins."""
    entry = scenario.entry()
    trials = runs // (_TPE_REPETITIONS * len(scenario.problems))
    with quiet():
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        if entry.baseline_as_trial:
            study.enqueue_trial(entry.baseline_as_trial.varied)
        while trials:
            trial = study.ask(distributions(entry))
            try:
                entry.configure(trial.params)
            except Impossible:  # It costs no run, and teaches TPE to keep away.
                study.tell(trial, 1.0)
                continue
            score = scenario.mean_score(trial.params, ("tpe", seed), _TPE_REPETITIONS)
            study.tell(trial, OBJECTIVES[scenario.objective].rank(score))
            trials -= 1
    return study.best_params


def irace(scenario: Scenario, runs: int, seed: int) -> Settings:
    """Needs R with the package irace, as in Debian's r-cran-irace."""
    dimensions = scenario.entry().space.dimensions

    def settings(words: list[str]) -> Settings:
        pairs = zip(dimensions.items(), words, strict=True)
        return {name: _from_word(varies, word) for (name, varies), word in pairs}

    script = Path(__file__).with_name("irace.R")
    command = ["Rscript", str(script), str(runs), str(seed + 1), *scenario.problems]
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryDirectory() as folder:
        _write_scenario(scenario, Path(folder))
        with subprocess.Popen(command, cwd=folder, **pipes) as process:
            assert process.stdout is not None
            for line in process.stdout:
                match line.split():
                    case ["symsweep", "run", problem, run_seed, *words]:
                        score = scenario.score(settings(words), problem, int(run_seed))
                        cost = OBJECTIVES[scenario.objective].rank(score)
                        print(cost, file=process.stdin, flush=True)
                    case ["symsweep", "winner", *words]:
                        return settings(words)
    raise RuntimeError("irace named no winner")


def _write_scenario(scenario: Scenario, folder: Path) -> None:
    entry = scenario.entry()
    dimensions = entry.space.dimensions
    lines = [f'{name} "" {_domain(varies)}\n' for name, varies in dimensions.items()]
    (folder / "parameters.txt").write_text("".join(lines))
    if scenario.forbidden:
        (folder / "forbidden.txt").write_text(f"{scenario.forbidden}\n")
    if baseline := entry.baseline_as_trial:
        words = [_to_word(varies, baseline.varied[name]) for name, varies in dimensions.items()]
        (folder / "baseline.txt").write_text(f"{' '.join(dimensions)}\n{' '.join(words)}\n")


def _domain(varies: Dimension) -> str:
    """Choices go to irace by their positions."""
    if isinstance(varies, Choices):
        return f"c ({', '.join(map(str, range(len(varies.values))))})"
    kind = "i" if isinstance(varies.low, int) else "r"
    return f"{kind}{',log' if varies.log else ''} ({varies.low}, {varies.high})"


def _to_word(varies: Dimension, value: Any) -> str:
    return str(varies.values.index(value) if isinstance(varies, Choices) else value)


def _from_word(varies: Dimension, word: str) -> Any:
    if isinstance(varies, Choices):
        return varies.values[int(word)]
    return type(varies.low)(float(word))
