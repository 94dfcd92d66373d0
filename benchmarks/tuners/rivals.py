"""irace and SMAC3. Like ours, each begins with the baseline if that lies in the space."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.tuners.scenarios import Scenario
from sweep.methods.method import Settings
from sweep.spec.dimensions import Choices, Dimension


def smac(scenario: Scenario, runs: int, seed: int) -> Settings:
    """Its facade for algorithm configuration, as it comes. A problem's feature is its number."""
    import ConfigSpace
    import smac

    dimensions = scenario.entry.space.dimensions
    baseline = scenario.entry.baseline_as_trial
    space = ConfigSpace.ConfigurationSpace(seed=seed)
    for name, varies in dimensions.items():
        default = {"default": baseline.varied[name]} if baseline else {}
        if isinstance(varies, Choices):
            space.add(ConfigSpace.Categorical(name, varies.values, **default))
        else:
            kind = ConfigSpace.Integer if isinstance(varies.low, int) else ConfigSpace.Float
            space.add(kind(name, (varies.low, varies.high), log=varies.log, **default))
    if scenario.forbidden:
        larger, smaller = (space[name] for name in scenario.forbidden.split(" > "))
        space.add(ConfigSpace.ForbiddenGreaterThanRelation(larger, smaller))

    def settings(chosen: Any) -> Settings:
        return {name: type(each.extremes()[0])(chosen[name]) for name, each in dimensions.items()}

    def cost(config: Any, instance: str, seed: int) -> float:
        return scenario.cost(settings(config), instance, seed)

    problems = list(scenario.sweep.problems)
    with tempfile.TemporaryDirectory() as folder:
        task = smac.Scenario(
            space,
            output_directory=Path(folder),
            instances=problems,
            instance_features={name: [number] for number, name in enumerate(problems)},
            n_trials=runs,
            seed=seed,
        )
        facade = smac.AlgorithmConfigurationFacade(task, cost, logging_level=False)
        return settings(facade.optimize())


def irace(scenario: Scenario, runs: int, seed: int) -> Settings:
    """Needs R with the package irace, version 4, as in conda-forge's r-irace."""
    dimensions = scenario.entry.space.dimensions

    def settings(words: list[str]) -> Settings:
        pairs = zip(dimensions.items(), words, strict=True)
        return {name: _from_word(varies, word) for (name, varies), word in pairs}

    script = Path(__file__).with_name("irace.R")
    command = ["Rscript", str(script), str(runs), str(seed + 1), *scenario.sweep.problems]
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryDirectory() as folder:
        _write_scenario(scenario, Path(folder))
        with subprocess.Popen(command, cwd=folder, **pipes) as process:
            assert process.stdout is not None
            for line in process.stdout:
                match line.split():
                    case ["symsweep", "run", problem, run_seed, *words]:
                        cost = scenario.cost(settings(words), problem, int(run_seed))
                        print(cost, file=process.stdin, flush=True)
                    case ["symsweep", "winner", *words]:
                        return settings(words)
    raise RuntimeError("irace named no winner")


def _write_scenario(scenario: Scenario, folder: Path) -> None:
    entry = scenario.entry
    dimensions = entry.space.dimensions
    lines = [f'{name} "" {_domain(varies)}\n' for name, varies in dimensions.items()]
    if scenario.forbidden:
        lines.append(f"[forbidden]\n{scenario.forbidden}\n")
    (folder / "parameters.txt").write_text("".join(lines))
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
