"""What a configuration's runs really used, spent and lost: all that can make a verdict unfair."""

from collections.abc import Iterable
from dataclasses import fields, replace

import engine
from sweep.analysis.answer import Conduct, Reliability, Spending
from sweep.analysis.database import Database
from sweep.analysis.scores import UNDEFINED
from sweep.methods.method import Settings
from sweep.methods.outside import rival_named
from sweep.store.manifest import Manifest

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
OVERRUN = 1.1  # A run that spends more than this many times its limit is reported.

# As a regular expression finds each function in `text` below.
_WRITTEN = {each.sign or each.name: rf"\b{each.name}\(" for each in engine.TABLE.values()}
_WRITTEN |= {"+": r" \+ ", "-": " - ", "*": r"\*", "**": r"\^"}
_NUMBER = r"-?\d+(\.\d+(e[-+]\d+)?|e[-+]\d+)"
_COUNTS = ", ".join(
    f"len(regexp_extract_all(text, '{text}')) AS \"{name}\"" for name, text in _WRITTEN.items()
)
_CHILDREN = " + ".join(f'{f.arity} * "{f.sign or f.name}"' for f in engine.TABLE.values())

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
    FROM (SELECT *, replace(expression, '**', '^') AS text FROM runs)
    WHERE expression IS NOT NULL AND list_contains($ids, config_id)
),
weighed AS (
    SELECT *, (1 + {_CHILDREN} - 4 * scaled - formula_length) // 2 AS weights
    FROM counted
)
SELECT config_id, bool_or(weights > 0) AS weights, bool_or("+" > scaled) AS "+",
       bool_or(is_plug_in AND numbers > weights + 2 * scaled) AS constants,
       bool_or("*" > scaled + weights) AS "*",
       bool_or(COLUMNS({[name for name in _WRITTEN if name not in ("+", "*")]}) > 0)
FROM weighed GROUP BY config_id
"""
_SPENT = f"""
SELECT config_id, count(*) AS runs, count(failure) AS failed, {UNDEFINED},
       avg(evaluations) AS evaluations, avg(cpu_seconds) AS cpu_seconds
FROM counted WHERE phase = 'confirm' GROUP BY config_id
"""
_RELIABILITY = """
SELECT config_id, count(*) AS runs, count(failure) AS failed
FROM counted WHERE list_contains($ids, config_id) GROUP BY config_id
"""
_CONDUCT = f"""
SELECT algorithm, count(*) AS runs, max(cpu_seconds) AS longest_seconds,
       count(*) FILTER (cpu_seconds > {OVERRUN} * budget_seconds) AS overruns,
       count(formula_fault) AS formula_faults, min(formula_fault) AS formula_fault,
       coalesce(max(len(trace)) > 1, false) AS shows_progress
FROM counted GROUP BY algorithm
"""
_CPUS = """
SELECT cpu_model, count(*) AS runs
FROM (FROM counted UNION ALL FROM confirmation WHERE role = 'contender') WHERE cpu_model IS NOT NULL
GROUP BY ALL ORDER BY runs DESC, cpu_model
"""


class Conditions:
    """The conditions under which some configurations ran."""

    def __init__(self, database: Database, manifest: Manifest, ids: dict[str, list[str]]) -> None:
        """`ids` has those configurations by entry."""
        self._manifest = manifest
        inside = [name for name in ids if manifest.can(name).take_a_task]
        plug_ins = [name for name in inside if _must_keep_to_its_constants(manifest, name)]
        wanted = {
            "ids": [i for name in inside for i in ids[name]] or [""],
            "plug_ins": plug_ins or [""],
        }
        used = database.rows(_USED, wanted) if inside else []
        self._used = {row.pop("config_id"): row for row in used}
        is_timed = any(manifest.budget_of(name).seconds for name in ids)
        is_timed |= any(objective.figure == "cpu_seconds" for objective in manifest.objectives)
        is_watched = is_timed or len(inside) < len(ids)
        conduct = database.rows(_CONDUCT) if is_watched else []
        self._conduct = {row.pop("algorithm"): Conduct(**row) for row in conduct}
        cpus = database.rows(_CPUS) if is_timed else []
        self.cpus: dict[str, int] = {row["cpu_model"]: row["runs"] for row in cpus}
        ignored = {} if manifest.objective.needs_test_rows else {"undefined": 0}
        spent = [row | ignored for row in database.rows(_SPENT)]
        self._spent = {row.pop("config_id"): Spending(**row) for row in spent}
        every = database.rows(_RELIABILITY, {"ids": [i for each in ids.values() for i in each]})
        self._reliability = {row.pop("config_id"): Reliability(**row) for row in every}

    def reliability(self, config_id: str) -> Reliability:
        return self._reliability.get(config_id, Reliability())

    def spending(self, entry: str, config_id: str) -> Spending:
        spent = self._spent.get(config_id, Spending(0, 0, None, None))
        return replace(spent, budget=self._manifest.budget_of(entry).evaluations)

    def conduct(self, entry: str) -> Conduct:
        return self._conduct.get(entry, Conduct())

    def task(self, entry: str, config_id: str, settings: Settings) -> Settings:
        """The task settings as they held: widened by whatever the final formulas contain.

        The engine offers the function set and the terminals, and does not police them.
        Of an outside method, at most the function set is known.
        """
        if not self._manifest.can(entry).take_a_task:
            rival = rival_named(self._manifest.sweep["algorithms"][entry]["use"])
            return {"functions": rival.functions(settings)} if rival else {}
        used = self._used.get(config_id, {})
        task = {key: settings[key] for key in TASK_SETTINGS}
        task["functions"] = [f for f in engine.FUNCTIONS if f in task["functions"] or used.get(f)]
        task["weighted_variables"] = bool(task["weighted_variables"] or used.get("weights"))
        if used.get("constants"):
            task["constants"] = [*task["constants"], OTHER_CONSTANTS]
        return task


def _must_keep_to_its_constants(manifest: Manifest, entry: str) -> bool:
    """The numbers that tabu search and `concise` fit are part of those methods, and of their heirs.

    A folder is read without a plug-in's code, so an heir is known by having all their settings.
    """
    shared = {field.name for field in fields(engine.Algorithm)}
    settings = shared.union(manifest.entries[entry]["settings"])
    fitting = engine.Tabu, engine.Concise
    is_heir = any({field.name for field in fields(each)} <= settings for each in fitting)
    return bool(manifest.sweep["algorithms"][entry]["plug-in"]) and not is_heir


def differing(tasks: Iterable[Settings]) -> list[str]:
    """The task settings in which these configurations are known not to be all alike."""
    every = list(tasks)
    known = {key: [task[key] for task in every if key in task] for key in TASK_SETTINGS}
    return [key for key, values in known.items() if any(each != values[0] for each in values)]
