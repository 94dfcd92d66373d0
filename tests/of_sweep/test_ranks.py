"""Entries ranked across problems."""

import itertools
import shutil

import numpy as np
import pytest
from scipy.stats import chi2

from benchmarks.ranks import SCENARIOS, share_with_a_verdict
from sweep.analysis.answer import RankedPair, Ranking
from sweep.analysis.rank_sentences import ranking_sentences
from sweep.analysis.ranks import rank_entries
from sweep.formula.likeness import form_digest
from sweep.formula.reading import read_law
from sweep.report.critical_difference import joined_groups
from sweep.report.rank_charts import gaps_to_the_best
from sweep.spec import read_sweep
from sweep.spec.objectives import OBJECTIVES

from harness import ROOT, run_here


def ranked(means, objective="test_error", origins=None, seen=()):
    """`means` has a row for each problem, and a column for each of the entries a, b, ..."""
    scores = {"abcd"[n]: column[:, None] for n, column in enumerate(np.asarray(means, float).T)}
    origins = {f"p{n}": origin for n, origin in enumerate(origins or map(str, range(len(means))))}
    return rank_entries(scores, origins, seen, OBJECTIVES[objective])


def ranks_by_counting(values):
    return np.array([(values < each).sum() + ((values == each).sum() + 1) / 2 for each in values])


def wilcoxon_by_enumeration(differences):
    untied = differences[differences != 0]
    ranks = ranks_by_counting(abs(untied))
    every = np.array(list(itertools.product((-1, 1), repeat=len(untied)))) @ ranks
    return np.mean(abs(every) >= abs(np.sign(untied) @ ranks))


@pytest.mark.parametrize("seed", range(4))
def test_ranks_and_tests_equal_a_calculation_by_hand(seed):
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(11, 4)) + np.array([0, 0.5, 1, 2.5])
    means = np.round(means) if seed % 2 else means  # With ties, and without.
    ranking = ranked(means)

    ranks = np.array([ranks_by_counting(row) for row in means])
    assert ranking.mean_ranks == pytest.approx(dict(zip("abcd", ranks.mean(axis=0), strict=True)))
    statistic = 3 * ((ranks - 2.5).sum(axis=0) ** 2).sum() / ((ranks - 2.5) ** 2).sum()
    assert ranking.friedman.statistic == pytest.approx(statistic)
    assert ranking.friedman.p == pytest.approx(chi2.sf(statistic, 3))

    column = dict(zip("abcd", means.T, strict=True))
    in_order = sorted(ranking.pairs, key=lambda pair: pair.p)
    raw = [wilcoxon_by_enumeration(column[pair.first] - column[pair.second]) for pair in in_order]
    assert [pair.p for pair in in_order] == pytest.approx(raw)
    holm = np.minimum(np.maximum.accumulate(np.array(raw) * np.arange(6, 0, -1)), 1)
    assert [pair.p_holm for pair in in_order] == pytest.approx(holm)
    assert [pair.verdict == "better" for pair in in_order] == list(holm < 0.05)


CLEAR = [[-3 - n / 7, -1] for n in range(12)]


def test_a_higher_rate_ranks_first_and_all_ties_give_no_verdict():
    assert ranked([[0.2, 0.9]] * 12, "recovery").mean_ranks == {"b": 1, "a": 2}
    tied = ranked([[-10, -10, -10]] * 12)
    assert (set(tied.mean_ranks.values()), tied.friedman.p) == ({2}, 1)
    assert "we cannot tell the entries apart" in ranking_sentences(tied, [])[1]


@pytest.mark.parametrize(
    ("ranking", "claim"),
    [
        (lambda: ranked(CLEAR), "a is better than b"),
        (lambda: ranked(CLEAR[:9]), "at least 10 different problems, and there are 9"),
        (lambda: ranked(CLEAR, origins="xyz" * 4), "and there are 3"),
        (lambda: ranked(CLEAR, seen=["p3"]), "better than b (Wilcoxon's test over 11 different"),
        (lambda: ranked(CLEAR, seen=["p3", "p4", "p5"]), "it has seen 3 of these"),
    ],
)
def test_a_claim_on_other_problems_takes_enough_different_ones_that_tuning_never_saw(
    ranking, claim
):
    these, others = ranking_sentences(ranking(), [])
    assert these.endswith("the mean ranks are: a 1.00, b 2.00.")
    assert claim in others
    assert (ranking().pairs[0].verdict == "better") == ("better" in claim)


@pytest.mark.parametrize("name", [name for name, each in SCENARIOS.items() if each.problems < 50])
@pytest.mark.simulation
def test_equal_entries_are_seldom_called_different(name):
    assert share_with_a_verdict(SCENARIOS[name], 600) <= 0.07


def test_a_bar_never_joins_two_entries_that_were_told_apart_and_misses_no_other_pair():
    every = list(itertools.combinations("abcd", 2))
    for verdicts in itertools.product(("better", "cannot tell"), repeat=6):
        pairs = [RankedPair(*p, 0, 0, 0, 1, 1, v) for p, v in zip(every, verdicts, strict=True)]
        groups = joined_groups(
            Ranking(dict.fromkeys("abcd", 1), 9, [], [], 9, 9, True, None, pairs)
        )
        joined = {pair for group in groups for pair in itertools.combinations(group, 2)}
        assert joined == {(p.first, p.second) for p in pairs if p.verdict == "cannot tell"}


def test_a_sweeps_ranking_and_standings_follow_from_its_rows(tmp_path):
    document = {"budget": 400, "problems": ["nguyen-*", "koza-1"], "repetitions": 1, "confirm": 3}
    results = run_here(document | {"algorithms": {"abcp": {}, "tabu": {}, "random": {}}}, tmp_path)
    runs = results.runs.to_pandas().query("phase == 'confirm'")
    means = runs.pivot_table("score", "problem", "algorithm")
    ranking = results.answer["ranking"]
    assert ranking["mean_ranks"] == pytest.approx(means.round(11).rank(axis=1).mean().to_dict())
    assert (ranking["problems"], ranking["tested_problems"]) == (13, 12)  # Koza-1 is Nguyen-2.
    assert ranking["generalises"]
    gaps = gaps_to_the_best(results.conclusions)
    for name, own in runs.groupby("algorithm"):
        standing = results.answer["algorithms"][name]["standing"]
        assert standing["recovered"] == pytest.approx(own["recovered"].mean())
        assert standing["accurate"] == pytest.approx((own["test_r2"] > 0.999).mean())
        assert standing["size"] == own.groupby("problem")["size"].median().median()
        assert gaps[name] == pytest.approx((means[name] - means.min(axis=1)).to_numpy(), abs=1e-9)


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("a*(b/(2*pi))", "c*a", True),
        ("a*b/c**2", "-3*c*b/(a*a) + 1", True),
        ("a - 2*sin(b)", "4*sin(a) - 2*c + 7", True),
        ("2*sin(a)", "sin(b)", True),
        ("(a + b)*sin(a)", "3*(a + b)*sin(a)", True),
        ("2*a/(3 + a)", "a/(2*(3 + a))", True),
        ("a*(b + 1)", "-2*(b + 1)*a", True),
        ("log(a)", "3*log(2*a)", True),
        ("a/(3 + a)", "a/(4 + a)", False),
        ("a*b/c", "a/(b*c)", False),
        ("a*sin(a) + b", "a*sin(b) + b", False),
        ("a + b", "a - b", False),
        ("sin(a)", "sin(2*a)", False),
    ],
)
def test_formulas_are_one_problem_if_only_names_a_factor_or_an_offset_differ(one, other, alike):
    assert (form_digest(read_law(one, "abc")) == form_digest(read_law(other, "abc"))) == alike


def test_a_folder_remembers_what_its_earlier_sweeps_tuned_on(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "released" / "format-1" / "grid", tmp_path / "grid")
    document = {"budget": 9, "repetitions": 1, "confirm": 2, "algorithms": {"abcp": {}, "tabu": {}}}
    run_here(document | {"problems": "nguyen-1"}, folder)
    later = run_here(document | {"problems": ["nguyen-1", "nguyen-12", "keijzer-12"]}, folder)
    assert later.answer["ranking"]["seen_in_tuning"] == ["keijzer-12", "nguyen-12"]


def test_a_file_with_its_rows_in_another_order_is_the_same_problem():
    x = np.random.default_rng(0).random((30, 2))
    tables = [
        {"x": rows, "y": rows.sum(axis=1), "name": str(n)} for n, rows in enumerate((x, x[::-1]))
    ]
    plan = read_sweep({"budget": 9, "problems": tables, "algorithms": {"tabu": {}}})
    assert plan.problems["0"].origin == plan.problems["1"].origin
