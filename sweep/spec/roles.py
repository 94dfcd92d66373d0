"""Which problems each phase runs on. They differ only in a sweep with `confirm_problems`."""

from collections.abc import Iterable
from typing import Literal

from sweep.spec.columns import JUDGING_PHASES

Purpose = Literal["tuning", "confirmation"]  # Of a problem that serves for this alone.


def roles_of(tuning: set[str], confirming: set[str]) -> dict[str, Purpose]:
    return {
        name: "tuning" if name in tuning else "confirmation" for name in sorted(tuning ^ confirming)
    }


def problems_of(phase: str, problems: Iterable[str], roles: dict[str, Purpose]) -> list[str]:
    wanted = "confirmation" if phase in JUDGING_PHASES else "tuning"
    return [name for name in problems if roles.get(name, wanted) == wanted]
