import numpy as np
import pytest
from scipy.optimize import nnls

from nmfexplorer.factorisation.fit import factorise, factorise_around
from nmfexplorer.factorisation.fixed_columns import places_in, steer
from nmfexplorer.factorisation.matching import basis_cosines
from nmfexplorer.factorisation.model import sparseness
from nmfexplorer.factorisation.settings import SOLVERS, FitSettings
from nmfexplorer.runtime.progress import Progress
from tests.support.discovery import chosen
from tests.support.matrices import planted, planted_factors, relative_error


def unit(W):
    return (W / np.linalg.norm(W, axis=0)).astype(np.float32)


V, TRUE = planted(6), unit(planted_factors(6)[0])


def steered(fixed, rank=6, **more):
    settings = FitSettings(rank, **more)
    return steer(V, factorise(V, settings, Progress()), fixed, settings, Progress())


@pytest.mark.parametrize("solver", list(SOLVERS))
def test_the_free_bases_find_what_the_fixed_leave(solver):
    start = factorise(V, FitSettings(2), Progress())
    fit = factorise_around(V, TRUE[:, :3], start, FitSettings(6, solver=solver), Progress())
    assert np.array_equal(fit.W[:, :3], TRUE[:, :3])
    assert basis_cosines(TRUE[:, 3:], fit.W[:, 3:]).max(axis=1).min() > 0.95
    assert relative_error(V, fit.W, fit.H) < 0.03


def test_a_fixed_basis_is_exempt_from_sparseness():
    fit = steered([TRUE[:, :1]], sparseness_w=0.9)
    assert np.array_equal(fit.W[:, 0], TRUE[:, 0])
    assert sparseness(fit.W.T[1:]) == pytest.approx(0.9, abs=1e-4)


def test_pinning_a_basis_of_the_fit_changes_nothing():
    free = factorise(V, FitSettings(6), Progress())
    assert steer(V, free, [free.W[:, 2:3]], FitSettings(6), Progress()) is free


def test_a_merge_is_not_learnt_apart_again_and_its_weights_are_least_squares():
    fit = steered([TRUE[:, :2]], rank=5)
    assert fit.W[:, 0] == pytest.approx(unit(TRUE[:, :2].sum(axis=1)), abs=1e-6)
    assert basis_cosines(TRUE[:, 2:], fit.W[:, 1:]).max(axis=1).min() > 0.99
    best = np.array([nnls(fit.W, column)[0] for column in V.T]).T
    assert fit.errors[-1] == pytest.approx(relative_error(V, fit.W, best), rel=1e-3)


def test_spare_bases_do_not_learn_the_varieties_of_a_fixed_one():
    # Terms 0 and 1 are two varieties of one thing, and the rest are things of their own.
    segments = np.eye(6, dtype=np.float32).repeat([30, 30, 5, 5, 5, 5], axis=1)
    thing, settings = unit(np.array([[1, 1, 0, 0, 0, 0.0]]).T), FitSettings(4)
    free = factorise(segments, settings, Progress())
    assert free.W[:2].max(axis=1) == pytest.approx(1)
    fit = steer(segments, free, [thing], settings, Progress(), segments=True)
    assert np.array_equal(fit.W[:, :1], thing) and fit.W[:2, 1:] == pytest.approx(0, abs=1e-6)


def test_fixed_bases_outlast_a_rank_too_low_for_them():
    assert np.array_equal(steered(np.hsplit(TRUE[:, :3], 3), rank=1).W, TRUE[:, :3])


@pytest.mark.parametrize("method", ["auto", "nmf", "nmfsc", "plsa"])
def test_every_kind_of_method_holds_a_fixed_basis(discoverer, method):
    column = discoverer.fit(chosen(method), Progress()).W[:, 5:6]
    settled = discoverer.fit(chosen(method, 3), Progress(), fixed=[column])
    quick = discoverer.fit(chosen(method, 5), Progress(), settled, [column])
    for bases, rank in ((settled, 3), (quick, 5)):
        assert bases.H.shape == (rank, len(discoverer.index.photos))
        assert np.array_equal(bases.W[:, places_in(bases.W, [column])], column)
