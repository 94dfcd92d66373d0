"""The keys `problems` and `confirm_problems`."""

from collections import defaultdict
from typing import Any

from sweep.data.dataset import Dataset
from sweep.data.laws import built_in_laws
from sweep.data.problem import LawDefinition, Problem
from sweep.data.synthetic import Synthetic
from sweep.errors import InputError
from sweep.spec.data_problems import read_datasets
from sweep.spec.document import BuiltInKeys, DataKeys, FormulaKeys, SweepKeys, at, validated
from sweep.spec.files import Files
from sweep.spec.law_problems import built_in_problems, formula_problem
from sweep.spec.roles import Purpose, roles_of

_Asked = Dataset | Synthetic | LawDefinition  # A built-in problem gets its name last.


def read_problems(keys: SweepKeys, files: Files) -> tuple[dict[str, Problem], dict[str, Purpose]]:
    """All problems by name, and the role of each that does not serve in all phases."""
    lists = {"problems": keys.problems, "confirm_problems": keys.confirm_problems or []}
    asked: dict[str, list[_Asked]] = {}
    for key, items in lists.items():
        with at(key):
            asked[key] = [each for item in items for each in _read(item, files, keys.seed)]

    variants = defaultdict(set)
    for each in (*asked["problems"], *asked["confirm_problems"]):
        if isinstance(each, dict):
            variants[each["law"]].add(_variant(each))

    problems: dict[str, Problem] = {}
    names: dict[str, set[str]] = defaultdict(set)
    for key, found in asked.items():
        for each in found:
            if isinstance(each, dict):
                suffix = _variant(each) if len(variants[each["law"]]) > 1 else ""
                problem: Dataset | Synthetic = Synthetic(each["law"] + suffix, each)
            else:
                problem = each
                with at(key):
                    _check_name(problem, problems, is_listed=problem.name in names[key])
            problems[problem.name] = problem
            names[key].add(problem.name)
    return problems, roles_of(names["problems"], names["confirm_problems"] or names["problems"])


def _read(item: Any, files: Files, seed: int) -> list[_Asked]:
    if isinstance(item, str):
        item = {"name": item}
    if not isinstance(item, dict):
        raise InputError(f'{item!r} is neither a name nor {{ file = "...", target = "..." }}.')
    if item.keys() & {"formula", "ranges"}:
        keys = validated(FormulaKeys, item)
        return [Synthetic(keys.name, formula_problem(keys))]
    if "name" in item and not item.keys() & {"file", "target"}:
        return [*built_in_problems(validated(BuiltInKeys, item))]
    if foreign := sorted(item.keys() & {"noise", "rows"}):
        raise InputError(
            f"{foreign[0]} is for built-in problems and formulas, not for a data file."
        )
    return [*read_datasets(validated(DataKeys, item), files, seed)]


def _variant(defined: LawDefinition) -> str:
    """What tells a built-in problem from the same one with other rows or noise."""
    rows = f"@rows={defined['rows']}" if defined["rows"] else ""
    return rows + (f"@noise={defined['noise']!r}" if defined["noise"] else "")


def _check_name(problem: Dataset | Synthetic, others: dict[str, Problem], is_listed: bool) -> None:
    """A name may stand in both lists, for one and the same problem."""
    is_taken = is_listed or others.get(problem.name, problem).definition() != problem.definition()
    if is_taken or problem.name.partition("@")[0] in built_in_laws():
        raise InputError(
            f'the name {problem.name!r} is taken. Give this one another name = "...". '
            "A pattern's files take theirs from their paths."
        )
