"""The answer on one screen: its order, its size, and all that it must not leave out."""

import io
import re

import pytest
from rich.cells import cell_len
from rich.console import Console

import sweep
from sweep.analysis import sentences
from sweep.analysis.asked_pairs import asked_pairs
from sweep.analysis.statements import Kind, in_short
from sweep.analysis.verdict_statements import is_disputed
from sweep.cli.answer import print_answer

from harness import BLANK_FIGURES, drop_a_run, run_here, symsweep, tricky, write
from known import known

PROBLEMS = ["nguyen-1", "nguyen-2", "nguyen-3"]


def printed(results, details=False, columns=10_000):
    console = Console(file=io.StringIO(), width=columns, markup=False, highlight=False)
    print_answer(console, results, details)
    return console.file.getvalue()


def said(results, details=False):
    return " ".join(printed(results, details).split())


def untuned(algorithms, **keys):
    common = {"budget": 200, "problems": PROBLEMS, "objective": "train_error", "repetitions": 1}
    return common | {"confirm": 10, "algorithms": algorithms} | keys


def lengths(*limits):
    return {f"up to {n}": {"use": "random", "max_length": n} for n in limits}


def pairs_of(results):
    return [{pair.first.name, pair.second.name} for pair in asked_pairs(results.conclusions)]


@pytest.fixture(scope="module")
def twenty(tmp_path_factory):
    algorithms = {f"bees {n}": {"use": "abcp", "colony_size": 10 * n} for n in range(1, 20)}
    algorithms["stunted"] = {"use": "abcp", "max_length": 1}
    document = untuned(algorithms, problems=["nguyen-*"], confirm=12)
    return run_here(document, tmp_path_factory.mktemp("twenty"))


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """Five entries, among them one of the user's own that fails, and one with its own budget."""
    home = tmp_path_factory.mktemp("troubled")
    write(home, tricky(""))
    algorithms = lengths(5, 30) | {
        "own": {"use": f"{home / 'tricky.py'}:Tricky", "trick": "raise", "share": 0.2},
        "rich": {"use": "random", "budget": 2000},
        "abcp": {},
    }
    return run_here(untuned(algorithms), home / "out")


@pytest.fixture
def tuned(small):
    return sweep.load(small)


@pytest.mark.slow
def test_it_says_what_to_use_then_how_sure_then_what_matters_then_where_more_is(copied):
    text = symsweep("report", copied, program=BLANK_FIGURES).stdout
    tabu = sweep.load(copied).answer["algorithms"]["tabu"]
    heading, advice, verdict, *_, report, more = text.splitlines()
    assert heading == "Recommended at 600 evaluations:"
    assert advice.startswith("  tabu: ")
    assert all(f"{key}={value}" in advice for key, value in tabu["recommended_varied"].items())
    assert verdict == f"    It is better than the baseline: {tabu['effect']}."
    order = "  abcp: ", "On unlike tasks", "These claims are only about", "What matters in tabu"
    assert sorted(order, key=text.index) == list(order)
    assert report.startswith("Report: ")
    assert re.fullmatch(r"More:   symsweep report .* --details", more)


def test_a_tuned_entry_takes_few_lines_however_many_of_its_settings_matter(tmp_path):
    space = {"x": [0.1, 0.7], "taken": [1, 10], "restarts": [0, 9], "idle": [0.1, 0.2]}
    space |= {"size": [20, 30], "noise": 0.02}
    results = run_here(known(tmp_path, space, repetitions=1), tmp_path / "out")
    text = printed(results)
    assert len(text.splitlines()) <= 16
    assert "\nWhat matters in own:\n  x=0.7 in place of 0.1: training error " in text
    assert "We cannot tell the effect of" in text
    assert "importance" not in text


@pytest.mark.slow
def test_twenty_entries_fit_a_screen_and_name_the_leader_first(twenty):
    lines = printed(twenty).splitlines()
    leader = twenty.answer["comparisons"][0]["first"]
    assert len(lines) <= 20
    assert lines[1].startswith(f"  No entry is confirmed to lead: {leader} cannot be told from")
    assert f"On problems like these, {leader} " in said(twenty)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tuned", "twenty", "troubled"])
@pytest.mark.parametrize("details", [False, True], ids=["short", "details"])
@pytest.mark.parametrize("columns", [10_000, 60])
def test_no_line_but_a_command_passes_100_columns_or_the_terminal(request, name, details, columns):
    lines = printed(request.getfixturevalue(name), details, columns).splitlines()
    widths = [cell_len(line) for line in lines if "symsweep replay" not in line]
    assert max(widths) <= min(columns, 100)


@pytest.mark.parametrize("name", ["tuned", "twenty", "troubled"])
def test_the_details_have_every_sentence_and_every_pair_of_the_short_answer(request, name):
    results = request.getfixturevalue(name)
    asked = pairs_of(results)
    pairs = [p for p in results.answer["comparisons"] if {p["first"], p["second"]} in asked]
    wanted = results.answer["headline"] + [pair["sentence"] for pair in pairs]
    text = said(results, details=True)
    assert [each for each in wanted if each not in text] == []


@pytest.mark.parametrize("name", ["tuned", "twenty", "troubled"])
def test_every_caution_of_an_entry_or_of_a_pair_that_is_shown_stays(request, name):
    results = request.getfixturevalue(name)
    answer, text = results.conclusions, said(results)
    found = [sentences.entry_statements(answer, entry) for entry in answer.entries.values()]
    found += [sentences.comparison_statements(answer, pair) for pair in asked_pairs(answer)]
    doubts = [doubt for each in found for doubt in in_short(each, Kind.CAUTION)]
    assert doubts
    assert [doubt for doubt in doubts if doubt not in text] == []


def test_failed_runs_unequal_budgets_and_unlike_tasks_stay_among_many_entries(troubled):
    text = said(troubled)
    assert re.search(r"! own: .* confirmation runs failed and took the worst score", text)
    assert "rich: It had a budget of its own: 2,000 evaluations." in text
    assert re.search(r"Against abcp, it differs in budget.* do not tell which method is", text)
    assert "ArithmeticError: asked for" in text
    assert "symsweep replay " in text


def test_a_verdict_that_rests_on_one_problem_says_so(tmp_path):
    space = {"x": [0.1, 0.7], "other_best": 0.4}
    results = run_here(known(tmp_path, space, problems=PROBLEMS[:2]), tmp_path / "out")
    assert "\n    ! The verdict rests on nguyen-1." in printed(results)
    assert "\n    ! That rests on nguyen-1.\n" in printed(results)


def test_an_unfinished_sweep_says_so_first_and_recommends_no_unconfirmed_winner(copied):
    drop_a_run(copied, "confirm")
    results = sweep.load(copied)
    (name,) = (n for n, e in results.answer["algorithms"].items() if e["verdict"] == "unconfirmed")
    lines = printed(results).splitlines()
    assert lines[0].startswith("Unfinished sweep")
    assert "go on with: symsweep run" in lines[1]
    assert f"  {name}: not confirmed" in lines
    assert "  The entries are not compared until all are confirmed." in lines


def test_without_confirmation_nothing_is_recommended(tmp_path):
    text = said(run_here(known(tmp_path, {"x": [0.1, 0.7]}, confirm=0), tmp_path / "out"))
    assert text.startswith("At 100 evaluations: own: not confirmed")
    assert "tends to look better than it is" in text
    assert "Recommended" not in text


def test_the_largest_budget_comes_first_and_each_has_its_recommendation(tmp_path):
    results = run_here(known(tmp_path, {"x": [0.1, 0.7]}, budget=[50, 100]), tmp_path / "out")
    found = re.findall(r"Recommended at (\d+) evaluations:\n  own: x=0.7", printed(results))
    assert found == ["100", "50"]
    assert said(results).count("These claims are only about") == 1


def test_each_named_problem_has_its_own_noise_where_they_differ(tmp_path):
    noisy = {"name": "line", "formula": "2*s", "ranges": {"s": [1, 2]}, "noise": 0.02}
    results = run_here(untuned(lengths(5), problems=["nguyen-1", noisy]), tmp_path)
    assert "only about nguyen-1, line (noise 0.02), confirmed" in said(results)


def test_the_front_of_two_objectives_stays(tmp_path):
    entry = {"random": {"max_length": [3, 30]}}
    results = run_here(untuned(entry, objective=["train_error", "size"]), tmp_path)
    answer = results.conclusions
    front = sentences.front_sentences(answer, answer.entries["random"])
    assert front
    assert " ".join(front) in said(results)


def test_of_three_entries_every_pair_is_shown(tmp_path):
    results = run_here(untuned(lengths(1, 5, 30)), tmp_path)
    assert len(pairs_of(results)) == 3
    assert all(pair["effect"] in said(results) for pair in results.answer["comparisons"])


def test_of_many_entries_the_leader_meets_the_second_and_the_best_that_it_beats(twenty):
    leading = twenty.answer["comparisons"][:19]
    beaten = next(pair for pair in leading if pair["verdict"] == "better")
    assert pairs_of(twenty) == [{pair["first"], pair["second"]} for pair in (leading[0], beaten)]


def test_the_users_own_method_is_set_against_the_others_even_if_it_trails(troubled):
    assert any("own" in pair for pair in pairs_of(troubled))
    assert re.search(r"\n  own is worse than .*rich", printed(troubled))


def test_among_many_entries_none_leads_by_beating_one_with_another_task(tmp_path):
    algorithms = {name: {"use": "random"} for name in "abc"} | lengths(1)
    text = said(run_here(untuned(algorithms), tmp_path))
    assert re.match(r"At 200 evaluations: No entry is confirmed to lead: [abc] ", text)


def test_among_many_entries_each_problem_that_goes_against_the_leader_is_flagged(twenty):
    leading = twenty.conclusions.comparisons[:19]
    disputed = [pair.second.name for pair in leading if is_disputed(pair.judgement)]
    flagged = re.search(r"Against ([^.]*), some problems go the other way", said(twenty))[1]
    assert set(re.split(", | and ", flagged)) == set(disputed)
