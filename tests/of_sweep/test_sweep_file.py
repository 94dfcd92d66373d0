import os
import shutil
from pathlib import Path

import pytest

import sweep
from sweep.spec import read_sweep

from harness import ROOT, SMALL, write
from programs import build_powers

HEAD = 'budget = 100\nproblems = ["nguyen-1"]\n'
TABU = HEAD + "[algorithms.tabu]\n"
OSGP = HEAD + "[algorithms.osgp]\n"
DATA = TABU.replace('"nguyen-1"', "{ target = -1, file = %s }")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bugdet = 5\n" + TABU, "unknown key 'bugdet'. Did you mean 'budget'?"),
        (
            TABU.replace("nguyen-1", "ngyuen-1"),
            "unknown problem 'ngyuen-1'. Did you mean 'nguyen-1'",
        ),
        (TABU.replace("nguyen-1", "pump.csv"), 'write a data file as { file = "pump.csv"'),
        (TABU + "pool = 5", "[algorithms.tabu]: unknown setting 'pool'. Did you mean 'pool_size'?"),
        (TABU + 'mode = "semantc"', "mode cannot be 'semantc'. Did you mean 'semantic'?"),
        (HEAD + "[algorithms.taboo]", "unknown algorithm 'taboo'. Did you mean 'tabu'?"),
        ('objective = "sucess"\n' + TABU, "Did you mean 'success'?"),
        (TABU.replace("budget = 100\n", ""), "budget is missing"),
        (HEAD, "algorithms is missing"),
        (TABU.replace("100", "0"), "budget should be greater than or equal to 1, not 0"),
        (TABU.replace("100", "true"), "budget should be a valid integer"),
        (TABU.replace("100", "100,000"), "line 1"),
        (TABU.replace("100", "100.000"), "100.000 is ambiguous. Write 100_000 or 100"),
        (TABU.replace('"', "”"), "straight quotes"),
        (TABU + "seed = 4", "seed belongs to the whole sweep"),
        ('problems = ["koza-1"]\n[algorithms.tabu]\nbudget = 5', "budget stands under"),
        (TABU + "iterations = 1000", "follow from the budget"),
        (TABU + "tenure = 2.5", "tenure: expected a whole number, not 2.5"),
        (TABU + "tenure = { low = 9, high = 2 }", "tenure: low (9) is above high (2)"),
        (TABU + "tenure = { low = 0, high = 9, log = true }", "a log range needs low above 0"),
        (TABU + "tenure = { lo = 0, high = 9 }", "unknown key 'lo'. Did you mean"),
        (TABU + "tenure = { low = 1, high = 9, log = true, step = 2 }", "both log and step"),
        (TABU + "cut_points = { low = 0, high = 9 }", "cut_points must be at least 1, not 0"),
        (TABU + "mode = { low = 0, high = 9 }", "only a number can have a range"),
        (TABU + "tenure = []", "the list of choices is empty"),
        (TABU + "tenure = [1, 1]", "listed twice"),
        (TABU + 'functions = ["+", "gamma"]', "functions cannot be 'gamma'"),
        (TABU + "functions = []", "at least one function"),
        (TABU + "constants = [nan]", "must be finite"),
        (TABU + "moves = 50", "moves needs exactly one of cut_points and fragments"),
        (
            TABU + "fragments = { low = 60, high = 90 }\npool_size = [10, 50]",
            "no configuration is possible: fragments (",
        ),
        (TABU + "fragments = [5, 9]\npool_size = 50", "baseline = { fragments = ... }"),
        ("confirm = 1\n" + TABU, "gives no interval"),
        (DATA % '"~$data.csv"', "there is no file"),
        (DATA % '"/dev/zero"', "/dev/zero is a folder, a device or a pipe"),
        (DATA % '"a\\u0000.csv"', "holds a NUL character"),
        (DATA % '"a.**"', "there is no file"),
        (DATA % '"a.csv", header = 0', "header should be greater than or equal to 1"),
        (OSGP + "mutation_rate = { low = 0, high = 1, step = 5e-324 }", "makes over 1e+15 values"),
        (OSGP + "mutation_rate = { low = 5e-324, high = 1, log = true }", "too wide"),
        (
            "repetitions = 1e6\ntrials = 9999\n" + TABU + "tenure = {low = 1, high = 9999}",
            "limit is",
        ),
    ],
)
def test_a_mistake_gets_its_file_its_cause_and_a_remedy(tmp_path, text, message):
    with pytest.raises(sweep.InputError) as caught:
        read_sweep(write(tmp_path, text))
    assert "study.toml" in str(caught.value)
    assert message in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    text = "# Größe: 5 µm\n" + SMALL.replace("600", "6e2").replace("nguyen", "Nguyen")
    (tmp_path / "saved.toml").write_bytes(text.replace("\n", line_end).encode(encoding))
    expected = read_sweep(write(tmp_path, SMALL)).definition()
    assert read_sweep(tmp_path / "saved.toml").definition() == expected


def test_a_file_copied_from_a_web_page_reads_the_same(tmp_path):
    copied = SMALL.replace(" = ", "\xa0=\xa0").replace("600", '"600"').replace("[10,", '["10",')
    expected = read_sweep(write(tmp_path, SMALL)).definition()
    assert read_sweep(write(tmp_path, f"```toml{copied}```")).definition() == expected


def test_a_comment_may_hold_a_quote_and_backslashes(tmp_path):
    assert read_sweep(write(tmp_path, '# 5" ' + "\\" * 400 + "\n" + TABU)).keys.budget == [100]


def test_a_no_break_space_in_a_dictionary_is_kept():
    document = {"budget": 9, "problems": ["koza-1"], "algorithms": {"a\xa0b": {"use": "tabu"}}}
    assert list(read_sweep(document).entries) == ["a\xa0b"]


OVERSIZED = {
    "nested lists": ("tenure = " + "[" * 5000 + "]" * 5000, "nested more than 20 deep"),
    "key of 900 parts": ("tenure" + ".a" * 900 + " = 1", "nested more than 20 deep"),
    "key of 20,000 parts": ("tenure" + ".a" * 20_000 + " = 1", "nested more than 20 deep"),
    "digits": ("tenure = " + "9" * 5000, "more than 100 digits"),
    "quoted digits": (f'tenure = "{"9" * 5000}"', "more than 100 digits"),
    "hexadecimal digits": ("tenure = 0x" + "f" * 5000, "more than 100 digits"),
    "more than a float holds": (f"constants = [{'9' * 400}]", "more than 100 digits"),
    "choices": (f"tenure = {[*range(40_000), 39_999]}", "more than 10,000 items"),
    "text": (f'mode = "{"a" * 20_000}"', "more than 10,000 characters"),
}


@pytest.mark.parametrize("form", OVERSIZED)
def test_what_is_too_deep_or_too_long_is_refused(tmp_path, form):
    line, message = OVERSIZED[form]
    with pytest.raises(sweep.InputError, match=rf"study\.toml: .*{message}"):
        read_sweep(write(tmp_path, TABU + line))


def test_a_dictionary_has_the_same_limits():
    endless = []
    endless.append(endless)
    for tenure, message in ((endless, "nested more than"), (range(10**30), "10,000 items")):
        with pytest.raises(sweep.InputError, match=message):
            read_sweep(
                {"budget": 9, "problems": "koza-1", "algorithms": {"tabu": {"tenure": tenure}}}
            )


def test_a_sweep_file_with_an_odd_path_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, message in (("~$a.toml", "no file"), ("a\0", "NUL"), (tmp_path / "pipe", "a pipe")):
        with pytest.raises(sweep.InputError, match=message):
            read_sweep(path)


def entry(tmp_path, settings, keys=""):
    return read_sweep(write(tmp_path, keys + "\n" + TABU + settings)).entries["tabu"]


def test_impossible_and_repeated_configurations_are_no_trials(tmp_path):
    grid = entry(tmp_path, "fragments = [10, 100]\npool_size = [50, 1000]").grid
    assert [tuple(c.varied.values()) for c in grid] == [(10, 50), (10, 1000), (100, 1000)]
    assert entry(tmp_path, "cut_points = 10\nmoves = [100, 101, 200]").search.trials == 2


def test_a_space_is_enumerated_only_if_it_fits_in_the_trials(tmp_path):
    assert entry(tmp_path, "tenure = { low = 1, high = 50 }").grid is not None
    assert entry(tmp_path, "tenure = { low = 1, high = 51 }").grid is None
    assert entry(tmp_path, f"tenure = {list(range(60))}").search.trials == 60
    assert entry(tmp_path, "tenure = [1, 2, 3]", "trials = 2").grid is None


def test_steps_of_a_tenth_reach_the_end_exactly(tmp_path):
    text = HEAD + "[algorithms.osgp]\nmutation_rate = { low = 0, high = 0.3, step = 0.1 }"
    grid = read_sweep(write(tmp_path, text)).entries["osgp"].grid
    assert [c.varied["mutation_rate"] for c in grid] == [0, 0.1, 0.2, 0.3]


def test_a_flat_list_fixes_the_functions_and_a_list_of_lists_varies_them(tmp_path):
    assert entry(tmp_path, 'functions = ["*", "+"]').grid[0].settings["functions"] == ("+", "*")
    assert entry(tmp_path, "constants = [[], [1, 2.5]]").grid[1].settings["constants"] == (1, 2.5)


def test_the_baseline_keeps_fixed_settings_and_puts_varied_ones_at_their_defaults(tmp_path):
    settings = entry(tmp_path, "tenure = 3\nmoves = 60\ncut_points = [5, 10]").baseline.settings
    assert (settings["tenure"], settings["cut_points"], settings["fragments"]) == (3, 1, 60)
    overridden = entry(tmp_path, "tenure = [1, 2]\nbaseline = { tenure = 7 }")
    assert overridden.baseline.settings["tenure"] == 7


def test_a_missing_file_gets_its_nearest_neighbour(tmp_path):
    write(tmp_path, TABU)
    with pytest.raises(sweep.InputError, match=r"Did you mean 'study.toml'"):
        read_sweep(tmp_path / "stduy.toml")


def test_a_sweep_that_cannot_fit_in_memory_is_refused_with_the_figure(tmp_path):
    with pytest.raises(sweep.InputError, match=r"tabu on nguyen-1 \(20 rows\) needs 31,040\.\d GB"):
        sweep.run(write(tmp_path, TABU + "pool_size = 1e10"), tmp_path / "out", workers=0)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(ROOT.glob("sweeps/*.toml")), ids=lambda path: path.stem)
def test_a_reduced_copy_of_each_shipped_sweep_runs(path, tmp_path, monkeypatch):
    import tomllib

    if "python = " in path.read_text():
        pytest.skip("its environment takes minutes to make")
    if path.stem == "program":
        build_powers(tmp_path)
        path = Path(shutil.copy(path, tmp_path))
    assert read_sweep(path).entries
    document = tomllib.loads(path.read_text())
    if "confirm_problems" in document:
        document |= {"problems": "strogatz-lv1", "confirm_problems": "strogatz-lv2"}
    document |= {"budget": 150, "effort": None, "repetitions": 1, "trials": 3, "finalists": 2}
    document["confirm"] = min(document.get("confirm", 2), 2)
    monkeypatch.chdir(path.parent)
    answer = sweep.run(document, tmp_path / "out", workers=0, report=False, quiet=True).answer
    assert answer["finished"]
    assert answer["failed_runs"] == 0
