"""`forbidden` keeps configurations from running, and `try_first` puts some first."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sweep
from sweep.spec import read_sweep
from sweep.spec.forbidden import Rule

from harness import run_here
from known import between, known

HEAD = {"budget": 50, "problems": ["nguyen-1"], "confirm": 2}
SPACE = dict.fromkeys(("cut_points", "fragments"), between(1, 100, log=True))


def tabu(**table):
    return HEAD | {"algorithms": {"tabu": SPACE | table}}


@given(st.integers(-9, 9), st.integers(1, 9), st.sampled_from(["a", "b"]), st.booleans())
@pytest.mark.parametrize(
    "text",
    [
        "k * n > 20",
        "-k / n + 2 ** n <= 7.5",
        "1 < k <= n or not on",
        "mode == 'a' and k % n != 0",
        "mode not in ['b'] and on and k // n in (0, 1)",
    ],
)
def test_a_rule_means_what_python_would_make_of_it(text, k, n, mode, on):
    settings = {"k": k, "n": n, "mode": mode, "on": on}
    assert Rule(text, settings).forbids(settings) == eval(text, {}, settings)


def test_no_comparison_holds_of_a_setting_that_is_off():
    for text in "k > 1", "k * 2 != 1", "k", "k and true":
        assert not Rule(text, ["k"]).forbids({"k": None})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"forbidden": "cut_point > 3"}, "unknown setting 'cut_point'. Did you mean 'cut_points'"),
        ({"forbidden": ["mode == random"]}, "Put text in 'quotes'"),
        ({"forbidden": ["mode in ('randon',)"]}, "mode.*'randon'"),
        ({"forbidden": ["cut_points = 3"]}, "cannot be read"),
        ({"forbidden": ["cut_points * fragments"]}, "compares nothing"),
        ({"forbidden": ["open('made', 'w')"]}, "has no place in a rule"),
        ({"forbidden": ["mode > 3"]}, "makes no sense with mode = 'semantic'"),
        ({"forbidden": ["cut_points < 9 ** 9 ** 9 ** 9"]}, "no configuration is possible"),
        ({"forbidden": ["fragments > 50"]}, "fragments > 50 is forbidden. Say what to compare"),
        ({"try_first": [{"cut_points": 500}]}, "give cut_points a value among"),
        ({"try_first": [{"tenure": 5}]}, "tenure is not varied"),
        (
            {"try_first": {"cut_points": 9}, "forbidden": "cut_points > 8"},
            "try_first: cut_points >",
        ),
    ],
)
def test_a_mistake_is_named(table, message):
    with pytest.raises(sweep.InputError, match=message):
        read_sweep(tabu(**table))


@pytest.mark.parametrize("keys", [{"effort": 80}, {"trials": 25, "repetitions": 1}])
def test_no_phase_runs_what_is_forbidden_and_the_first_trials_are_the_users(keys, tmp_path):
    first = {"cut_points": 8, "fragments": 7}
    document = tabu(forbidden=["cut_points * fragments > 100"], try_first=[first]) | keys
    results = run_here(document, tmp_path / "out")
    assert results.sql("SELECT max(cut_points * fragments) FROM runs")[0][0].as_py() == 100
    assert first in results.sql("SELECT cut_points, fragments FROM trials LIMIT 2").to_pylist()


def test_a_grid_leaves_out_what_is_forbidden():
    lists = {"cut_points": [1, 10], "fragments": [1, 100], "forbidden": "moves > 100"}
    assert len(read_sweep(tabu(**lists)).entries["tabu"].grid) == 3


def test_a_setting_named_like_a_key_of_an_entry_wins(tmp_path):
    document = known(tmp_path, {"forbidden": [1.0, 2.0], "budget": 7})
    code = (tmp_path / "known.py").read_text()
    fields = "    forbidden: float = 0.0\n    budget: int = 1\n    idle:"
    (tmp_path / "known.py").write_text(code.replace("    idle:", fields))
    entry = read_sweep(document).entries["own"]
    assert (len(entry.grid), entry.fixed, entry.budget.evaluations) == (2, {"budget": 7}, 100)
