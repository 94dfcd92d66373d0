"""Our `size` and `recovered` beside SymPy's, on the formulas of some results folders.

python -m benchmarks.measures DIR...

SymPy's test follows SRBench's description. It has a few seconds for each formula.
"""

import random
import re
import signal
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import sympy

import sweep
from benchmarks.printing import markdown, put_in_docs
from sweep.data.laws import Law
from sweep.data.synthetic import Synthetic
from sweep.formula.canonical import canonical, count_nodes
from sweep.formula.reading import read_expression
from sweep.formula.recovery import LEAST_R2

_SECONDS = 3
# The nearest misses are the ones that could be wrong, so most of the others are those.
_SAMPLE = {"recovered": 250, "accurate": 200, "other": 50}
_RUNS = f"""
SELECT DISTINCT ON (problem, expression) problem, expression, recovered,
       CASE WHEN recovered THEN 'recovered' WHEN test_r2 > 0.99999 THEN 'accurate' ELSE 'other' END
       AS kind
FROM runs WHERE expression IS NOT NULL AND test_r2 > {LEAST_R2} ORDER BY problem, expression, run_id
"""
_PLAIN = {"div": lambda a, b: a / b, "chop": lambda a: a, "ln": sympy.log}
_PLAIN |= {"maximum": sympy.Max, "minimum": sympy.Min}


class Case(NamedTuple):
    problem: Synthetic
    expression: str
    recovered: bool


class _OutOfTime(BaseException):
    """SymPy catches `Exception` in many places."""


def _cases(folders: list[str]) -> Iterator[Case]:
    kinds: dict[str, list[Case]] = {kind: [] for kind in _SAMPLE}
    for results in map(sweep.load, folders):
        for run in results.sql(_RUNS).to_pylist():
            problem = results.problem(run["problem"])
            assert isinstance(problem, Synthetic)
            kinds[run["kind"]].append(Case(problem, run["expression"], run["recovered"]))
    for kind, cases in kinds.items():
        yield from random.Random(0).sample(cases, min(len(cases), _SAMPLE[kind]))


def _as_sympy(expression: str) -> Any:
    # Only formulas that our own reader has accepted come here, since this runs them as code.
    return sympy.parse_expr(re.sub(r"(log|sqrt)\(abs\(", r"\1((", expression), dict(_PLAIN))


def _truth(law: Law) -> Any:
    names = {name: sympy.Symbol(f"x{column}") for column, name in enumerate(law.inputs)}
    return sympy.parse_expr(law.formula, _PLAIN | {"pi": sympy.Float(3.1415926535)} | names)


def _rounded(expression: Any) -> Any:
    floats = expression.atoms(sympy.Float)
    return expression.xreplace(
        {each: 0 if abs(each) < 1e-4 else sympy.Float(round(float(each), 3)) for each in floats}
    )


def _is_solved(found: Any, truth: Any) -> bool:
    found = _rounded(sympy.simplify(_rounded(found), ratio=1))
    truth = _rounded(truth)
    if found.is_number:
        return False
    if _rounded(found / truth).is_constant():
        return True
    return bool(_rounded(sympy.simplify(_rounded(truth - found), ratio=1)).is_constant())


def sympys_verdict(case: Case, seconds: float = _SECONDS) -> str:
    """One of "solved", "not solved" and "no answer"."""

    def give_up(*_: object) -> None:
        raise _OutOfTime

    signal.signal(signal.SIGVTALRM, give_up)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.1)
        solved = _is_solved(_as_sympy(case.expression), _truth(case.problem.law))
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except _OutOfTime:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return "no answer"
    return "solved" if solved else "not solved"


def main() -> None:
    verdicts: Counter[tuple[bool, str]] = Counter()
    size_errors = []
    seconds = []
    for case in _cases(sys.argv[1:]):
        truth = case.problem.truth
        assert truth is not None
        began = time.process_time()
        term = read_expression(case.expression, len(case.problem.inputs))
        node = canonical(term)
        recovered = truth.is_matched_by(term, node) or truth.is_equal_to(term)
        size = count_nodes(node)
        seconds.append(time.process_time() - began)

        whole = _as_sympy(case.expression)
        size_errors.append(abs(size / sum(1 for _ in sympy.preorder_traversal(whole)) - 1))
        verdict = sympys_verdict(case)
        verdicts[recovered, verdict] += 1
        if verdict == ("not solved" if recovered else "solved"):
            print(f"SymPy: {verdict}: {case.problem.law.formula} by {case.expression}", flush=True)

    answers = "solved", "not solved", "no answer"
    rows = [
        [label, *(verdicts[ours, answer] for answer in answers)]
        for ours, label in ((True, "recovered"), (False, "not recovered"))
    ]
    header = ["symsweep", "SymPy: solved", "not solved", f"no answer in {_SECONDS} s"]
    sizes = (
        f"Our size is SymPy's for {size_errors.count(0) / len(size_errors):.0%} of these formulas, "
        f"and {statistics.fmean(size_errors):.1%} from it on average. Both measures together take "
        f"{1000 * statistics.fmean(seconds):.1f} ms a formula."
    )
    put_in_docs("problems.md", "beside sympy", f"{markdown(header, rows)}\n\n{sizes}")


if __name__ == "__main__":
    main()
