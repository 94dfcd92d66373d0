import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine.algorithms.tabu.ranking import RANKED, keep_highest
from engine.algorithms.tabu.screening import compare_with_pool
from engine.algorithms.tabu.similarities import Output, new_similarities, row_of
from engine.algorithms.tabu.tabu_list import forbid, forbids, new_tabu_list, path_to
from engine.evaluation.linear_algebra import dot

import obvious
import workbench
from workbench import NO_PARTS, Situation

ROOT, LEFT, RIGHT, RIGHT_LEFT, RIGHT_RIGHT = 0b1, 0b10, 0b11, 0b110, 0b111


def output(angle):
    """The R² of two of these is the squared cosine of the angle between them."""
    return np.array([np.cos(angle), np.sin(angle), 0, 0])


def after(*paths, tenure=10):
    tabu = new_tabu_list(tenure, 4, False)
    for path in paths:
        forbid(tabu, path, output(0), output(0.5))
    return {path for path in range(1, 32) if forbids(tabu, path, output(1))}


def test_a_path_lists_the_children_that_lead_to_a_node():
    tree = engine.from_text("x0*x1 + (sin(x0) - x1)")
    paths = [path_to(tree, at) for at in range(len(tree))]
    assert paths == [ROOT, LEFT, 0b100, 0b101, RIGHT, RIGHT_LEFT, 0b1100, RIGHT_RIGHT]


def test_figure_2_only_the_exact_path_forbids():
    assert after(RIGHT_LEFT) == {RIGHT_LEFT}


def test_figure_3_a_move_undone_by_a_larger_one_is_free_again():
    assert after(RIGHT_LEFT, RIGHT) == {RIGHT}
    assert after(RIGHT_LEFT, RIGHT, LEFT) == {LEFT, RIGHT}


def test_a_later_move_below_or_beside_frees_nothing():
    assert after(RIGHT, RIGHT_LEFT, RIGHT_RIGHT) == {RIGHT, RIGHT_LEFT, RIGHT_RIGHT}


def test_a_place_is_tabu_for_tenure_moves():
    assert after(LEFT, RIGHT_LEFT, RIGHT_RIGHT, tenure=2) == {RIGHT_LEFT, RIGHT_RIGHT}
    assert after(LEFT, tenure=0) == set()


@pytest.mark.parametrize(
    ("c", "forbidden"), [(0.9, False), (-0.6, False), (0.5, True), (0.2, True)]
)
def test_figure_4_only_a_move_further_from_the_original_is_aspired(c, forbidden):
    tabu = new_tabu_list(10, 4, True)
    forbid(tabu, LEFT, output(0), output(0.5))
    assert forbids(tabu, LEFT, output(c)) == forbidden


def test_semantic_moves_take_the_most_similar_fragments_below_1_that_fit():
    here = Situation("x0*x1 + div(x1, x0 + x1)", cut_points=99, moves=495, max_length=16)
    tree, trees, moves = here.walk.tree, here.walk.pool.trees, here.moves()
    assert set(moves["cut"]) == set(range(9))
    for cut in range(9):
        branch = here.values(tree[cut:])
        similarity = np.array([obvious.r2(branch, here.values(f)) for f in trees])
        fit = 9 - tree[cut].length + 4 + trees[:, 0]["length"] <= 16
        expected = np.sort(similarity[fit & (similarity < 1 - 1e-9)])[-5:]
        taken = moves["fragment"][moves["cut"] == cut]
        assert np.sort(similarity[taken]) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:Polyfit")  # Some fragments are constant.
@pytest.mark.parametrize("mode", ["semantic", "random"])
def test_fragments_are_distinct_and_scaled_by_least_squares(mode):
    here = Situation("x0*x1 + x0*x0", mode=mode, cut_points=3, moves=30)
    moves = here.moves()
    assert len(set(moves["cut"])) == 3
    assert len({(move.cut, move.fragment) for move in moves}) == 30
    for move in moves:
        fragment = here.values(here.walk.pool.trees[move.fragment])
        line = np.polyfit(fragment, here.values(here.walk.tree[move.cut :]), 1)
        assert here.values(here.inserted(move)) == pytest.approx(np.polyval(line, fragment))


@pytest.mark.parametrize("mode", ["semantic", "random"])
def test_a_constant_is_replaced_by_an_unscaled_fragment(mode):
    here = Situation("x0 + 2.5", ["x0*x1"], mode=mode, cut_points=3, moves=3)
    inserted = {move.cut: engine.to_text(here.inserted(move)) for move in here.moves()}
    assert inserted[2] == "x0*x1"
    assert inserted[1].count("*") == 2


def test_cut_points_are_drawn_among_the_nodes_where_a_fragment_fits():
    here = Situation("x0*x1*x0*x1", ["x0*x0"], moves=1, cut_points=1, max_length=9)
    assert {here.moves()[0].cut for _ in range(50)} == {0, 1}


def test_the_replaced_branch_takes_the_fragments_place_and_its_path_becomes_tabu():
    here = Situation("x1 + x0*x1*x1*x1*x1*x0", ["x0*x0"], cut_points=99, moves=99)
    move = next(move for move in here.moves() if move.cut == 2)
    inserted = engine.to_text(here.inserted(move))
    here.apply(move)
    assert engine.to_text(here.walk.pool.trees[0]) == "x0*x1*x1*x1*x1*x0"
    assert engine.to_text(here.walk.tree) == f"x1 + ({inserted})"
    assert forbids(here.walk.tabu_list, RIGHT, here.walk.pool.standardised[0])


def locked(*paths):
    settings = {"cut_points": 9, "moves": 18, "semantic_aspiration": False}
    here = Situation("x0*x1 + x0", ["x0*x0*x0", "x1*x1"], **settings)
    for path in paths:
        forbid(here.walk.tabu_list, path, *here.walk.pool.standardised)
    return here


def test_a_tabu_move_is_allowed_only_if_it_gives_a_new_best_of_the_run():
    good, poor = (4, 0), (0, 1)
    here = locked(RIGHT)
    here.evaluator.evaluate(engine.from_text("x1"))
    assert here.chosen(poor, good) == good
    assert here.chosen(poor, good) == poor  # Now it would only equal the best.
    assert here.evaluator.tally.evaluations == 5


def test_one_move_is_kept_at_random_where_all_are_tabu():
    here = locked(LEFT, RIGHT)
    here.evaluator.evaluate(engine.from_text("x0*x1 + x0*x0*x0"))
    assert {here.chosen((1, 1), (4, 0)) for _ in range(20)} == {(1, 1), (4, 0)}


def test_the_first_pool_is_within_its_limits_and_has_no_constants():
    trees = Situation("x0", constants=(1.0, 2.0)).walk.pool.trees
    assert (trees[:, 0]["length"].max(), trees[:, 0]["depth"].max()) == (7, 4)
    nodes = [node for tree in trees for node in obvious.branches(obvious.nested(tree))]
    assert all(node[0] != engine.Symbol.CONSTANT for node in nodes)


def test_a_search_that_can_make_no_move_says_so():
    result = engine.run(engine.Tabu(functions=("+",)), "nguyen-1", 1000, seed=0)
    assert (result.stop_reason, result.evaluations) == ("no_move", 1)


def test_large_data_are_sampled_for_similarity_but_not_for_fitness():
    data = workbench.problem(12_001)
    assert Situation("x0", data=data).walk.pool.standardised.shape == (150, 10_000)
    result = engine.run(engine.Tabu(pool_size=100), data, 300, seed=0)
    expected = obvious.nmse(result.expression, data.train_x, data.train_y)
    assert result.train_nmse == pytest.approx(expected)


@pytest.mark.parametrize(
    ("given_", "expected"),
    [
        ({}, (1, 100)),
        ({"cut_points": 15, "moves": 100}, (15, 7)),
        ({"fragments": 40, "moves": 100}, (3, 40)),
        ({"cut_points": 500, "moves": 100}, (500, 1)),
    ],
)
def test_moves_fixes_the_other_of_k_and_n(given_, expected):
    assert engine.Tabu(**given_).balance() == expected


@given(st.lists(st.sampled_from([0.0, 0.5]) | st.floats(0, 1), min_size=1, max_size=80), st.data())
def test_the_shortlist_equals_sorting(scores, data):
    wanted = data.draw(st.integers(1, len(scores)))
    shortlist = np.array(list(zip(scores, range(len(scores)), strict=True)), RANKED)
    least = keep_highest(shortlist, len(scores), wanted)
    assert sorted(scores[i] for i in shortlist["fragment"][:wanted]) == sorted(scores)[-wanted:]
    assert least == sorted(scores)[-wanted]


def test_remembered_similarities_equal_fresh_ones_as_the_pool_changes():
    here = Situation("x0*x1 + x0", cut_points=9, moves=18)
    walk = here.walk
    similarities = walk.neighbourhood.similarities
    branches = []
    for _ in range(150):
        here.apply(here.moves()[0])
        branches.append(walk.neighbourhood.standardised[0].copy())
        olds = np.array([branches[-1], branches[len(branches) // 2]])
        rows = np.array([row_of(similarities, Output(old, 0.0, 1.0, 21)) for old in olds])
        compare_with_pool(NO_PARTS, walk.pool, similarities, rows)
        fresh = (olds @ walk.pool.standardised.T) ** 2
        np.testing.assert_allclose(similarities.scores[rows], fresh, atol=1e-14)


@pytest.mark.parametrize("branches", [1, 3, 5, 140])
def test_branches_that_meet_the_pool_together_get_the_bits_of_single_products(branches):
    pool = Situation("x0", pool_size=11, cut_points=1, moves=1).walk.pool
    similarities = new_similarities(pool, branches, screens=False)
    outputs = np.random.default_rng(0).normal(size=(branches, pool.standardised.shape[1]))
    rows = np.array([row_of(similarities, Output(output, 0.0, 1.0, 21)) for output in outputs])
    compare_with_pool(NO_PARTS, pool, similarities, rows)
    singly = np.array([[dot(f, output) for f in pool.standardised] for output in outputs])
    assert similarities.scores[rows].tolist() == (singly * singly).tolist()


def test_a_node_whose_only_fragment_is_its_equal_is_no_cut_point():
    here = Situation("x0*x1 + x0", ["x0"], cut_points=3, moves=3)
    assert {tuple(sorted(here.moves()["cut"])) for _ in range(20)} == {(0, 1, 3)}
