"""What a configuration's runs really used, spent and lost: all that can make a verdict unfair."""

from collections.abc import Iterable

import engine
from sweep.analysis.answer import Spending
from sweep.analysis.database import Database
from sweep.methods.method import Settings

# Shared settings that change the task itself: a comparison across them is not like for like.
TASK_SETTINGS = (
    "functions",
    "constants",
    "weighted_variables",
    "fitness",
    "reject_poles",
    "max_length",
    "max_depth",
)

OTHER_CONSTANTS = "others"

_BINARY = {"+": " + ", "-": " - ", "*": "*", "/": "div("}
_UNARY = [name for name in engine.FUNCTIONS if name not in _BINARY]
_WRITTEN = _BINARY | {name: f"{name}(" for name in _UNARY}  # As each stands in an `expression`.
_NUMBER = r"-?\d+(\.\d+(e[-+]\d+)?|e[-+]\d+)"
_COUNTS = ", ".join(
    f"len(string_split(expression, '{text}')) - 1 AS \"{name}\"" for name, text in _WRITTEN.items()
)

# The text of a formula holds more than its tree: the final scaling adds one + and one *, and each
# weight one *. So the text's nodes, less `formula_length`, tell how many weights there are.
# Any number beyond those, the scaling's two and the given constants is a constant of its own.
_USED = f"""
WITH counted AS (
    SELECT config_id, formula_length, (fitness = 'r2')::INT AS scaled, {_COUNTS},
           list_contains($plug_ins, algorithm) AS is_plug_in,
           len(list_filter(
               regexp_extract_all(expression, '{_NUMBER}'),
               lambda number: NOT list_contains(constants, number::DOUBLE)
           )) AS numbers
    FROM runs WHERE expression IS NOT NULL AND list_contains($ids, config_id)
),
weighed AS (
    SELECT *, (1 + 2 * ("+" + "-" + "*" + "/") + {" + ".join(_UNARY)}
               - 4 * scaled - formula_length) // 2 AS weights
    FROM counted
)
SELECT config_id, bool_or(weights > 0) AS weights, bool_or("+" > scaled) AS "+",
       bool_or(is_plug_in AND numbers > weights + 2 * scaled) AS constants,
       bool_or("*" > scaled + weights) AS "*",
       bool_or(COLUMNS({["-", "/", *_UNARY]}) > 0)
FROM weighed GROUP BY config_id
"""
_SPENT = """
SELECT config_id, count(*) AS runs, count(failure) AS failed,
       avg(evaluations) AS evaluations, avg(cpu_seconds) AS cpu_seconds
FROM counted WHERE phase = 'confirm' GROUP BY config_id
"""


class Conditions:
    """The conditions under which some configurations ran."""

    def __init__(self, database: Database, config_ids: Iterable[str], plug_ins: list[str]) -> None:
        used = database.rows(
            _USED, {"ids": sorted(config_ids) or [""], "plug_ins": plug_ins or [""]}
        )
        self._used = {row.pop("config_id"): row for row in used}
        self._spent = {row.pop("config_id"): Spending(**row) for row in database.rows(_SPENT)}

    def spending(self, config_id: str) -> Spending:
        return self._spent.get(config_id, Spending(0, 0, None, None))

    def task(self, config_id: str, settings: Settings) -> Settings:
        """The task settings as they held: widened by whatever the final formulas contain.

        The engine offers the function set and the terminals, and does not police them. The
        numbers that tabu search fits are part of that method, so only a plug-in's count here.
        """
        used = self._used.get(config_id, {})
        task = {key: settings[key] for key in TASK_SETTINGS}
        task["functions"] = [f for f in _WRITTEN if f in task["functions"] or used.get(f)]
        task["weighted_variables"] = bool(task["weighted_variables"] or used.get("weights"))
        if used.get("constants"):
            task["constants"] = [*task["constants"], OTHER_CONSTANTS]
        return task


def differing(tasks: Iterable[Settings]) -> list[str]:
    """The task settings in which these configurations are not all alike."""
    first, *others = tasks
    return [key for key in TASK_SETTINGS if any(task[key] != first[key] for task in others)]
