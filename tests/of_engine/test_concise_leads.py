"""Following leads: laws in which a few rows make up nearly all of the squared error."""

import numpy as np
import pytest

import engine
from engine.algorithms.concise.bulk import bulk_of, misses_of
from engine.algorithms.concise.leads import Leads
from engine.algorithms.concise.nested import flattened
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.unwrapping import sure_terms
from engine.evaluation.least_squares import fit, new_fitter
from engine.linearising import linearised, unlimited_tally
from tests.of_engine.test_concise_forms import formula

X = np.random.default_rng(0).uniform(-5, 5, (200, 4))


def rows_of(y):
    rows = WeightedRows.of_table(X, y, np.ones(len(y))).normalised()
    return rows, fitter_on(rows)


def fitter_on(rows):
    return new_fitter(rows.x, rows.y, rows.weights, unlimited_tally())


def test_a_fit_on_the_bulk_is_not_pulled_by_the_rows_beside_a_pole():
    rows, fitter = rows_of(3 * X[:, 0] + 0.01 / (X[:, 1] * X[:, 2]) ** 2)
    plain, robust = formula("2.9*x"), formula("2.9*x")
    fit(fitter, plain, 5, 0.0, np.inf)
    for _ in range(3):
        fit(fitter_on(bulk_of(rows, misses_of(robust, rows, fitter), 1)), robust, 5, 0.0, np.inf)
    assert robust[1].number == pytest.approx(3, abs=1e-3)
    assert plain[1].number != pytest.approx(3, abs=0.03)


def test_rows_on_which_a_formula_is_undefined_have_no_weight_in_the_bulk():
    rows, fitter = rows_of(np.sqrt(X[:, 0] + 6))
    short = formula("sqrt(x + 4)")
    bulk = bulk_of(rows, misses_of(short, rows, fitter), 1)
    assert np.array_equal(bulk.weights > 0, X[:, 0] > -4)
    assert fit(fitter_on(bulk), short, 30, 0.0, np.inf) < 1e-20


def test_a_formula_that_is_undefined_on_every_row_has_no_bulk():
    rows, fitter = rows_of(X[:, 0])
    assert bulk_of(rows, misses_of(formula("sqrt(x - 9)"), rows, fitter), 1) is None


def test_the_lead_is_the_formula_that_is_right_on_most_rows():
    y = X[:, 0] + 1e6 * (np.arange(len(X)) < 8)
    rows, fitter = rows_of(y)
    by_squares, on_most_rows = formula("40000"), formula("x")
    assert fit(fitter, by_squares, 0, 0.0, 0.0) < fit(fitter, on_most_rows, 0, 0.0, 0.0)
    leads = Leads(rows, unlimited_tally())
    for each in by_squares, on_most_rows:
        leads.offer(each)
    [lead] = leads.all
    assert (lead.structure, lead.has_long_tail) == (on_most_rows[0].structure, True)


def test_normal_noise_has_no_long_tail():
    rng = np.random.default_rng(1)
    tables = (rows_of(X[:, 0] + rng.normal(size=len(X)))[0] for _ in range(50))
    leads = (Leads(rows, unlimited_tally()).offer(formula("x")) for rows in tables)
    assert not any(lead.has_long_tail for lead in leads)


def test_the_sure_terms_are_the_large_ones_with_their_numbers_made_simple():
    law = X[:, 0] * X[:, 1] - 2 * X[:, 2]
    rows, fitter = rows_of(law + 0.01 / X[:, 3])
    near = formula("1.0003*x*y - 1.9998*z + 0.001*w")
    rng = np.random.default_rng(0)
    drawn = [sure_terms(rng, near, rows, fitter) for _ in range(40)]
    assert {len(terms) for terms in drawn} == {0, 2, 3}  # At times none stays, or all do.
    large = [terms for terms in drawn if len(terms) == 2]
    assert len(large) > 20
    assert all(linearised(flattened(terms), X).values == pytest.approx(law) for terms in large)


def test_a_small_term_with_poles_is_found_beside_large_ones():
    x, y, z, w = X.T
    target = x * w + 4 * y**2 + 0.3 * z / (w * (x * y + 2 * z - w**2))
    discovery = engine.Discovery(engine.Concise(), X, target, np.ones(len(X)))

    def goes_on(evaluations, best):
        return evaluations < 1_500_000 and best.error > 1e-20

    assert discovery.search(np.arange(len(X)), 0, goes_on)[0].error < 1e-20


def test_a_short_lead_stays_beside_a_long_one_that_fits_better():
    rows, _ = rows_of(X[:, 0] + 0.01 * X[:, 1] * X[:, 2] * X[:, 3] + 1e-5 * X[:, 1] ** 2)
    short, long, idle = formula("x"), formula("x + 0.01*y*z*w"), formula("x + 0.01*y*z*w + 1e-9*w")
    leads = Leads(rows, unlimited_tally())
    for each in short, long, idle:
        leads.offer(each)
    assert [lead.structure for lead in leads.all] == [long[0].structure, short[0].structure]
