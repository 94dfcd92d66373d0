"""Other tools' names for a budget of time."""

import pytest

from sweep.errors import InputError
from sweep.spec import read_sweep

SWEEP = {"problems": ["nguyen-1"], "algorithms": {"random": {}}}


@pytest.mark.parametrize("key", ["max_time", "time_limit", "MaxTime", "timeout_in_seconds", "secs"])
def test_a_limit_on_time_is_pointed_to_seconds(key):
    with pytest.raises(InputError, match=f"unknown key '{key}'. Give each run .* seconds = 2"):
        read_sweep(SWEEP | {key: 5})


def test_other_slips_get_the_nearest_key():
    with pytest.raises(InputError, match="Did you mean 'budget'"):
        read_sweep(SWEEP | {"bugdet": 5})
