"""An entry with a `command`: what its program is given, and how its answer is read."""

import json
import sys
import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sweep
from sweep.analysis.summary import as_toml
from sweep.methods.apart.answers import Answers
from sweep.methods.apart.placeholders import filled
from sweep.spec import read_sweep

from harness import symsweep, write
from programs import command_sweep, runs_of, script

LAW = "x0^3 + x0^2 + x0"
KEEP_WORDS = r"""for word in "$@"; do printf '%s\0' "$word"; done >> .words; echo x0"""
ODD = [
    "two words",
    "it's",
    '"quoted"',
    "$HOME",
    "$(touch made)",
    "`id`",
    "-rf",
    "--",
    "",
    "*",
    "é\\n",
]


def words_in(folder):
    return (folder / ".words").read_text().split("\0")[:-1]


def test_a_program_needs_only_to_print_a_formula(tmp_path):
    script(tmp_path, f"echo Searching hard; echo '{LAW}'")
    (run,) = runs_of(tmp_path, command_sweep())
    assert (run["expression"], run["recovered"]) == ("x0**3 + x0**2 + x0", True)
    assert run["evaluations"] is None


def test_odd_settings_reach_the_program_as_they_are(tmp_path):
    script(tmp_path, KEEP_WORDS)
    values = [*ODD, "{seed}"]
    table = f"text = {json.dumps(values, ensure_ascii=False)}"
    runs = runs_of(tmp_path, command_sweep(["{text}", "--as={text}", "{{text}}"], table=table))
    assert sorted(run["text"] for run in runs) == sorted(values)
    words = words_in(tmp_path)
    calls = set(zip(words[::3], words[1::3], words[2::3], strict=True))
    assert calls == {(value, f"--as={value}", "{text}") for value in values}
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("name", ["my rules.txt", 'it\'s "a" $HOME.txt', "-rules.txt", "[a]*.txt"])
def test_odd_file_names_reach_it_also_from_the_results_folders_copies(name, tmp_path):
    home = tmp_path / "my $project's folder"
    script(home, 'printf "%s*x0\\n" "$(cat "./$1")"', f"-{name}.sh")
    write(home, "3", name)
    (run,) = runs_of(home, command_sweep([name], program=f"./-{name}.sh"))
    assert run["expression"] == "3*x0"
    write(home, "4", name)
    (home / f"-{name}.sh").unlink()
    assert "matches its row" in symsweep("replay", home / "out", run["run_id"]).stdout


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text(st.characters(exclude_characters="{}")))
def test_a_value_is_put_in_once_and_whole(value, around):
    assert filled(f"{around}{{a}}{around}", {"a": value}) == around + value + around


def test_numbers_and_booleans_are_written_as_programs_read_them(tmp_path):
    script(tmp_path, KEEP_WORDS)
    table = "count = 1e3\nrate = 0.1234567890123456\nfast = true"
    words = ["{count}", "{rate}", "{fast}", "{budget}", "{seconds}", 7]
    runs_of(tmp_path, command_sweep(words, "budget = 100\nseconds = 2", table))
    assert words_in(tmp_path)[-6:] == ["1000", "0.1234567890123456", "true", "100", "2", "7"]


def test_it_gets_the_training_rows_to_the_last_digit_and_no_others(tmp_path):
    script(tmp_path, 'cp "$1" .train; ls "$(dirname "$1")" > .beside; echo x0')
    text = command_sweep(["{train}"]).replace("nguyen-1", "srsd-i-12-2")
    (run,) = runs_of(tmp_path, text)
    rows = read_sweep(tmp_path / "study.toml").problems["srsd-i-12-2"].sample(False, run["seed"])
    assert (tmp_path / ".train").read_text().startswith("x0,x1,x2,y\n")
    seen = np.loadtxt(tmp_path / ".train", delimiter=",", skiprows=1)
    assert np.array_equal(seen, np.column_stack([rows.train_x, rows.train_y]))
    assert (tmp_path / ".beside").read_text() == "train.csv\n"


def test_json_gives_evaluations_metrics_and_a_trace(tmp_path):
    first = {"formula": "x0", "evaluations": 10}
    last = {"formula": LAW, "evaluations": 60, "metrics": {"restarts": 3}}
    script(tmp_path, f"echo '{json.dumps(first)}'; echo '{json.dumps(last)}'")
    (run,) = runs_of(tmp_path, command_sweep())
    assert (run["evaluations"], run["evaluations_to_success"]) == (60, 60)
    assert run["metrics"] == [{"name": "restarts", "value": 3}]
    assert [point["evaluations"] for point in run["trace"]] == [10, 60]


@pytest.mark.parametrize(
    "printed",
    [b"2*x0", b"2*x0\r\n\r\n", b"\x1b[32m2*x0\x1b[0m\n", b"10%\r20%\r2*x0\n", b"\xff\n  2*x0 \n"],
)
def test_a_formula_is_read_as_programs_print_it(printed):
    answers = Answers()
    for at in range(len(printed)):
        answers.hear(printed[at : at + 1], lambda: 0.0)
    assert answers.at_its_end().formula == "2*x0"


@pytest.mark.parametrize(
    "lines",
    [
        ["1", "2*x0", "17"],
        ["2*x0", "0.0032", "Search finished"],
        ['{"formula": "x0", "loss": inf}', '{"formula": null}', "2*x0"],
    ],
)
def test_counts_losses_and_prose_are_passed_over_however_it_ends(lines):
    answers = Answers()
    answers.hear("".join(f"{line}\n" for line in lines).encode(), lambda: 0.0)
    assert answers.when_stopped().formula == answers.at_its_end().formula == "2*x0"


def test_a_number_is_the_formula_only_at_the_end_and_for_want_of_another():
    answers = Answers()
    answers.hear(b"Searching\n2.5\n", lambda: 0.0)
    assert not answers
    assert answers.at_its_end().formula == "2.5"
    answers.hear(b"100\n", lambda: 0.0)
    with pytest.raises(sweep.InputError, match="only numbers"):
        answers.at_its_end()


def test_a_last_formula_that_cannot_be_read_never_gives_way_to_an_earlier_one():
    answers = Answers()
    answers.hear(b"x0\nfinal: X_0^2\n", lambda: 0.0)
    for ending in (answers.when_stopped, answers.at_its_end):
        with pytest.raises(sweep.InputError, match="alone on its line"):
            ending()


def test_no_run_finds_what_another_has_left_beside_its_rows(tmp_path):
    script(tmp_path, '[ -e "$1.cache" ] && exit 1; touch "$1.cache"; echo x0')
    assert runs_of(tmp_path, command_sweep(["{train}"]))[0]["status"] == "ok"


@pytest.mark.parametrize("word", ["rows.csv", "--data=rows.csv", "cat copy.csv | wc"])
def test_a_command_cannot_name_a_file_with_test_rows(word, tmp_path):
    script(tmp_path, "echo x0")
    for name in ("rows.csv", "copy.csv"):
        write(tmp_path, "a,y\n" + "".join(f"{n},{n * n}\n" for n in range(1, 60)), name)
    text = command_sweep([word]).replace('"nguyen-1"', '{ file = "rows.csv", target = "y" }')
    with pytest.raises(sweep.InputError, match=r"Write \{train\} in its place"):
        read_sweep(write(tmp_path, text))
    script(tmp_path, 'cat "${1:-rows.csv}"')
    assert read_sweep(write(tmp_path, text.replace(f'"{word}"]', '"{train}"]'))).entries


def test_prefix_notation_is_read(tmp_path):
    script(tmp_path, "echo 'add(mul(x0, sub(mul(x0, x0), neg(x0))), x0)'")
    assert runs_of(tmp_path, command_sweep())[0]["recovered"]


@pytest.mark.parametrize(
    ("body", "failure"),
    [
        ("echo x0; echo 'bad grid' >&2; exit 3", "exit code 3. The end of its standard error: bad"),
        ("echo 'no such flag'; exit 2", "The end of its output: no such flag"),
        ("kill -SEGV $$", "signal 11"),
        ("true", "it printed nothing"),
        ("echo x0; echo 'best: 2*x0'", "Print the formula alone on its line"),
        ("echo Done in 3 seconds", "Print the formula alone on its line"),
        ("echo x7", "the inputs are x0 to x0"),
        ("""echo '__import__("os").mkdir("made")'""", "no formula that can be read"),
        ("""echo '{"formula": "x0", "evaluations": -1}'""", "is no count"),
        ("""echo '{"formula": "x0", "evaluations": ""}'""", "is no count"),
    ],
)
def test_a_failure_names_its_cause_and_costs_that_run_alone(body, failure, tmp_path):
    script(tmp_path, f'if [ "$1" = good ]; then echo x0; exit; fi\n{body}')
    text = command_sweep(["{kind}"], table='kind = ["good", "bad"]')
    failures = {run["kind"]: run["failure"] for run in runs_of(tmp_path, text)}
    assert failures["good"] is None
    assert failure in failures["bad"]
    assert not (tmp_path / "made").exists()


def test_a_run_that_is_killed_from_outside_is_made_again(tmp_path):
    script(tmp_path, 'echo >> .calls; [ "$(wc -l < .calls)" -eq 3 ] && kill -KILL $$; echo x0')
    assert runs_of(tmp_path, command_sweep())[0]["status"] == "ok"
    assert len((tmp_path / ".calls").read_text()) == 4  # With the two of the check for repeating.


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (command_sweep(["{degre}"], table="degree = 1"), "Did you mean 'degree'"),
        (command_sweep(table="degree = 1"), "it has no {degree}"),
        (command_sweep(["{seconds}"]), "the sweep gives none"),
        (command_sweep(program="./program {train}"), '["./program", "{train}"]'),
        (command_sweep(["{gp.sise}"], table='"gp.size" = 1'), "Did you mean 'gp.size'"),
        (command_sweep(table=f'depends_on = ["{"a" * 300}"]'), "no file that fits"),
        (command_sweep(program="program"), "write ./program"),
        (command_sweep(program="./missing"), "Build it"),
        (command_sweep(program="./study.toml"), "chmod"),
        (command_sweep(table='use = "tabu"'), "either a `command` or"),
        (command_sweep(table='python = "python3"'), "python is for a class"),
        (command_sweep(table='depends_on = ["*.tab"]'), "no file that fits"),
        (command_sweep().replace('["./program"]', '"./program -n 3"'), '["./program", "-n", "3"]'),
    ],
)
def test_a_mistake_in_the_entry_is_named_before_anything_runs(text, message, tmp_path):
    script(tmp_path, "touch ran")
    with pytest.raises(sweep.InputError) as raised:
        read_sweep(write(tmp_path, text))
    assert message in str(raised.value)
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_check_shows_what_the_program_was_given_and_what_it_answered(tmp_path):
    script(tmp_path, f"echo warming up >&2; echo '{LAW}'")
    path = write(tmp_path, command_sweep(["{train}", "{name}"], table='name = "a b"'))
    shown = symsweep("check", path).stdout
    for part in ("train.csv 'a b'", "x0,y", "19 more rows", LAW, "warming up", "R² of 1,"):
        assert part in shown
    script(tmp_path, "echo 'no such flag' >&2; exit 1")
    failed = symsweep("check", path, code=2)
    assert "train.csv 'a b'" in failed.stdout
    assert "no such flag" in failed.stderr


def test_check_runs_no_program_of_a_results_folder(tmp_path):
    runs_of(tmp_path, command_sweep(["-c", "print('x0')"], program=sys.executable))
    assert "would run the program" in symsweep("check", tmp_path / "out", code=2).stderr


def test_the_recommended_settings_can_be_pasted_into_a_sweep_file(tmp_path):
    script(tmp_path, 'echo "x0^$1"')
    table = 'power = [1, 2]\nbaseline = { power = 1 }\ndepends_on = ["program"]'
    runs_of(tmp_path, command_sweep(["{power}"], table=table))
    pasted = tomllib.loads(as_toml(sweep.load(tmp_path / "out").conclusions.entries["own"]))
    expected = {"command": ["./program", "{power}"], "depends_on": ["program"], "power": 1}
    assert pasted["algorithms"]["own"] == expected
