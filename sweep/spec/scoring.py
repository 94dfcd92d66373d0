"""Scoring a run by a sweep's objectives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

import engine
from sweep.errors import InputError
from sweep.methods.adapting import Budget
from sweep.methods.record import Outcome
from sweep.methods.source import Source
from sweep.spec.columns import SCORE_COLUMNS, SCORE_FAILURE, Row
from sweep.spec.document import at
from sweep.spec.files import Files
from sweep.spec.objectives import Objective
from sweep.spec.own_objectives import ObjectiveDefinition, objective_of, read_objective

_TOLD_BY_A_TRACE = "train_nmse", "success", "trace", "evaluations_to_success"
_LARGEST = 1e100  # The squares of much larger scores would overflow, and leave no variance.


class Unscorable(Exception):
    """An objective has no score for a run that ended well. The run has then failed."""

    @property
    def failure(self) -> str:
        return f"{SCORE_FAILURE}{self}"


@dataclass(frozen=True)
class Scoring:
    """One objective or two, with the user's code for them. It travels to the workers."""

    defined: list[ObjectiveDefinition]
    sources: list[Source | None]

    @classmethod
    def read(cls, written: list[Any], files: Files) -> Self:
        with at("objective"):
            if not 1 <= len(written) <= len(SCORE_COLUMNS):
                raise InputError("give one, or a list of two.")
            defined, sources = zip(*(read_objective(each, files) for each in written), strict=True)
            if len(defined) == 2 and defined[0] == defined[1]:
                raise InputError("the two are the same. Remove one.")
        return cls(list(defined), list(sources))

    @cached_property
    def objectives(self) -> list[Objective]:
        return list(map(objective_of, self.defined, self.sources))

    @property
    def figures(self) -> list[str | None]:
        return [objective.figure for objective in self.objectives]

    def scored(self, run: Outcome) -> Outcome:
        """The columns that the objectives decide, for a run that ended well."""
        scores = map(_score, self.objectives, [run] * len(self.objectives))
        return cast(Outcome, dict(zip(SCORE_COLUMNS, scores, strict=False)))

    def of_a_failure(self, budget: Budget) -> Row:
        """The same for a run that has failed."""
        worst = (objective.worst(budget) for objective in self.objectives)
        return dict(zip(SCORE_COLUMNS, worst, strict=False))

    @property
    def can_score_a_trace(self) -> bool:
        """A trace has no test error, no formula and no time."""
        return all(figure in _TOLD_BY_A_TRACE for figure in self.figures)

    def scores_at(self, trace: bytes, evaluations: int, tolerance: float) -> list[float]:
        """What a run with this trace would have scored, had it stopped after so many."""
        steps = np.frombuffer(trace, engine.TRACE)
        steps = steps[steps["evaluations"] <= evaluations]
        hits = steps["evaluations"][steps["max_error"] <= tolerance]
        shortened: Any = {
            "budget": evaluations,
            "budget_seconds": None,
            "trace": steps.tobytes(),
            "train_nmse": float(steps["train_nmse"][-1]) if len(steps) else None,
            "success": len(hits) > 0,
            "evaluations_to_success": int(hits[0]) if len(hits) else None,
        }
        return [_score(objective, shortened) for objective in self.objectives]

    def __getstate__(self) -> dict[str, Any]:
        """The objectives hold functions, which belong to this process."""
        return {"defined": self.defined, "sources": self.sources}


def _score(objective: Objective, run: Outcome) -> float:
    try:
        score = objective.score(run)
    except InputError as error:
        raise Unscorable(f"{objective.name}: {error}") from error
    if score is not None and abs(score) > _LARGEST:
        raise Unscorable(f"its {objective.label} of {score:.3g} is beyond ±{_LARGEST:g}")
    if score is not None:
        return score
    text = f"the run has no finite {objective.label}"
    if objective.figure == "metrics":
        names = [metric["name"] for metric in run.get("metrics") or ()]
        text += f". Its method recorded {', '.join(names) or 'no figure'}"
        is_on_the_engine = run.get("formula_length") is not None
        if is_on_the_engine and not run.get("diagnostics") and objective.label not in names:
            text += ". The built-in algorithms record theirs only with diagnostics = true"
    raise Unscorable(text)
