"""After how many seeds a verdict is looked at, and what share of its 5% each look has.

The shares add up to 1, so verdicts and intervals hold whichever look is the last one.
"""

Looks = list[int]  # Runs per problem.

_LOOKS = {"confirm": [20, 50, 100], "ablation": [20, 50]}
_ON_TEST_ROWS = [50]  # No number of seeds lessens the luck of a table's rows.
_EARLY_SHARE = 0.1


def looks_of(phase: str, named: int | None, on_test_rows: bool) -> Looks:
    """`named` is the sweep's `confirm`, which is made in full."""
    if named is not None:
        return [named]
    return _ON_TEST_ROWS if on_test_rows else _LOOKS[phase]


def share_of(looks: Looks, repetitions: int) -> float:
    return 1 - _EARLY_SHARE * (len(looks) - 1) if repetitions == looks[-1] else _EARLY_SHARE
