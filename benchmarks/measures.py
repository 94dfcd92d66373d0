"""Our `size` and `recovered` beside SymPy's, on the formulas of some results folders.

python -m benchmarks.measures DIR...
"""

import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import sympy

import sweep
from benchmarks import solved
from benchmarks.printing import markdown, put_in_docs
from sweep.data.measures import measure_expression
from sweep.data.synthetic import Synthetic
from sweep.formula.recovery import LEAST_R2

_SECONDS = 3
# The nearest misses are the ones that could be wrong, so most of the others are those.
_SAMPLE = {"recovered": 250, "accurate": 200, "other": 50}
_RUNS = f"""
SELECT DISTINCT ON (problem, expression) problem, expression, test_nmse,
       CASE WHEN recovered THEN 'recovered' WHEN test_r2 > 0.99999 THEN 'accurate' ELSE 'other' END
       AS kind
FROM runs WHERE expression IS NOT NULL AND test_r2 > {LEAST_R2} ORDER BY problem, expression, run_id
"""


class Case(NamedTuple):
    problem: Synthetic
    expression: str
    test_nmse: float


def _cases(folders: list[str]) -> Iterator[Case]:
    kinds: dict[str, list[Case]] = {kind: [] for kind in _SAMPLE}
    for results in map(sweep.load, folders):
        for run in results.sql(_RUNS).to_pylist():
            problem = results.problem(run["problem"])
            assert isinstance(problem, Synthetic)
            kinds[run["kind"]].append(Case(problem, run["expression"], run["test_nmse"]))
    for kind, cases in kinds.items():
        yield from random.Random(0).sample(cases, min(len(cases), _SAMPLE[kind]))


def main() -> None:
    verdicts: Counter[tuple[bool, str]] = Counter()
    size_errors = []
    seconds = []
    for case in _cases(sys.argv[1:]):
        assert case.problem.truth  # It is made once for each problem, so it is not timed.
        began = time.process_time()
        size, recovered = measure_expression(case.expression, case.problem, case.test_nmse)
        seconds.append(time.process_time() - began)

        assert size is not None
        whole = solved.as_sympy(case.expression)
        size_errors.append(abs(size / sum(1 for _ in sympy.preorder_traversal(whole)) - 1))
        verdict = solved.verdict(case.expression, 1 - case.test_nmse, case.problem.law, _SECONDS)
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
    put_in_docs("recovery.md", "beside sympy", f"{markdown(header, rows)}\n\n{sizes}")


if __name__ == "__main__":
    main()
