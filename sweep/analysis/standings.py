"""Each entry's figures in confirmation, as the field reports them."""

from typing import Any

from sweep.analysis.answer import Side, Standing
from sweep.analysis.database import Database
from sweep.analysis.traces import log_error_of

ACCURATE_R2 = 0.999  # SRBench calls a model accurate above this test R².

# A run with no finite figure ranks last, so that it pulls the median down instead of vanishing.
# Where some formulas were stored without size and recovery, the others alone would mislead.
_STANDINGS = f"""
WITH by_problem AS (
    SELECT config_id, median(coalesce(test_r2, -1e300)) AS test_r2,
           favg({log_error_of("test_nmse")}) AS log_error,
           avg(coalesce(test_r2 > {ACCURATE_R2}, false)::INT) AS accurate,
           median(size) AS size, avg(recovered::INT) AS recovered,
           bool_or(expression IS NOT NULL AND size IS NULL) AS has_unmeasured
    FROM counted WHERE phase = 'confirm' AND list_contains($ids, config_id)
    GROUP BY config_id, problem
)
SELECT config_id, favg(accurate) AS accurate,
       CASE WHEN NOT bool_or(has_unmeasured) THEN favg(recovered) END AS recovered,
       CASE WHEN median(test_r2) > -1e299 THEN median(test_r2) END AS test_r2,
       pow(10, favg(log_error)) AS test_error,
       CASE WHEN NOT bool_or(has_unmeasured) THEN median(size) END AS size
FROM by_problem GROUP BY config_id
"""


def find_standings(database: Database, contenders: dict[str, Side]) -> dict[str, Standing]:
    """By entry. Problems weigh equally, and a median is that of the problems' own medians."""
    ids = [side.config_id for side in contenders.values()]
    found = {row.pop("config_id"): row for row in database.rows(_STANDINGS, {"ids": ids})}
    return {name: _standing(side, found[side.config_id]) for name, side in contenders.items()}


def _standing(side: Side, row: dict[str, Any]) -> Standing:
    spent = side.spending
    return Standing(**row, cpu_seconds=spent.cpu_seconds, evaluations=spent.evaluations)
