"""Each solver against scikit-learn, and what all of them promise."""

from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from scipy.special import kl_div
from sklearn.decomposition import non_negative_factorization

from nmfexplorer.factorisation.constraint import UNCONSTRAINED
from nmfexplorer.factorisation.fit import factorise
from nmfexplorer.factorisation.model import sparseness
from nmfexplorer.factorisation.settings import SOLVERS, FitSettings
from nmfexplorer.factorisation.solvers import hals, multiplicative
from nmfexplorer.factorisation.solvers.problem import FitProblem
from nmfexplorer.factorisation.target import Target
from nmfexplorer.runtime.progress import Progress
from tests.support.matrices import planted, relative_error, thin

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

FROBENIUS = [name for name in SOLVERS if name != "multiplicative-kl"]
SPARSE = [name for name, solver in SOLVERS.items() if solver.accepts_sparseness]


def fit(V, *settings, **more):
    return factorise(V, FitSettings(*settings, **more), Progress())


def peer(V, rank, **options):
    """W and H. scikit-learn gets V transposed, so that it too updates our H first."""
    H, W, _ = non_negative_factorization(V.T, n_components=rank, random_state=0, **options)
    return W.T, H.T


@pytest.mark.parametrize("solver", FROBENIUS)
@pytest.mark.parametrize("V", [planted(5, noise=0.2), thin()], ids=["dense", "sparse"])
def test_reaches_the_error_of_scikit_learn(solver, V):
    ours = fit(V, 5, solver=solver)
    error = relative_error(V, ours.W, ours.H)
    assert error <= 1.01 * relative_error(V, *peer(V, 5, max_iter=1000))
    assert ours.errors[-1] == pytest.approx(error, rel=1e-4)


def test_kl_reaches_the_divergence_of_scikit_learn():
    V = planted(5, noise=0.2)
    ours = fit(V, 5, solver="multiplicative-kl")
    theirs = peer(V, 5, solver="mu", beta_loss="kullback-leibler", max_iter=1000)
    divergence = kl_div(V, ours.W @ ours.H).sum()
    assert divergence <= 1.01 * kl_div(V, np.matmul(*theirs)).sum()
    assert ours.errors[-1] == pytest.approx(divergence / V.sum(), rel=1e-3)


@pytest.mark.parametrize("V", [planted(5, noise=0.2), thin()], ids=["dense", "sparse"])
@pytest.mark.parametrize(
    ("passes", "loss"),
    [
        (multiplicative.frobenius_passes, "frobenius"),
        (multiplicative.kl_passes, "kullback-leibler"),
    ],
)
def test_multiplicative_updates_follow_scikit_learn_step_for_step(V, passes, loss):
    target = Target(V.astype(float), Progress())
    random = np.random.default_rng(0)
    bases, H = random.uniform(0.1, 1, (4, target.terms)), random.uniform(0.1, 1, (4, target.photos))
    *_, ours = islice(passes(FitProblem(target, 0, 0, Progress()), bases, H), 10)
    start = {"init": "custom", "W": H.T.copy(), "H": bases.copy()}
    scaled = V.astype(float) / target.scale
    W, H = peer(scaled, 4, solver="mu", beta_loss=loss, max_iter=10, tol=0, **start)
    np.testing.assert_allclose(ours.bases.T, W, atol=1e-7)
    np.testing.assert_allclose(ours.H, H, atol=1e-7)


def test_a_sweep_is_one_pass_of_scikit_learns_coordinate_descent():
    random = np.random.default_rng(0)
    V, bases, H = random.random((60, 50)), random.random((37, 60)), random.random((37, 50)) / 18
    _, expected = peer(V, 37, init="custom", W=H.T.copy(), H=bases.copy(), max_iter=1, tol=0)
    hals.sweep(H, bases @ bases.T, bases @ V, UNCONSTRAINED)
    np.testing.assert_allclose(H, expected, atol=1e-10)


@pytest.mark.parametrize("solver", SPARSE)
@pytest.mark.parametrize("wanted", [(0.7, None), (None, 0.7), (0.6, 0.5), (0.1, 0.1), (1, 0)])
def test_every_column_and_row_has_the_sparseness_asked_for(solver, wanted):
    V = planted(5, noise=0.2)
    found = fit(V, 8, *wanted, solver)
    for rows, value in zip((found.W.T, found.H), wanted, strict=True):
        if value is not None:
            np.testing.assert_allclose(sparseness(rows), value, atol=1e-4)
    assert found.errors[-1] == pytest.approx(relative_error(V, found.W, found.H), rel=1e-4)


@pytest.mark.parametrize("wanted", [(0.7, None), (None, 0.7), (0.6, 0.5)])
def test_the_fast_solver_fits_as_well_as_hoyers_under_constraints(wanted):
    V = planted(10, 120, 100, noise=0.2)
    fast, hoyer = (
        np.mean([fit(V, 8, *wanted, solver, seed).errors[-1] for seed in range(6)])
        for solver in ("hals", "hoyer")
    )
    assert fast <= 1.01 * hoyer


def test_double_precision_recovers_an_exact_product():
    V = np.kron(np.eye(3), np.outer([1.0, 2, 3], [4.0, 5, 6, 7]))
    found = fit(V, 3)
    assert found.W.dtype == np.float64
    assert relative_error(V, found.W, found.H) < 1e-7


entries = st.sampled_from([0.0, 1.0]) | st.floats(0, 1e6, width=32, allow_subnormal=False)
matrices = arrays(np.float32, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=entries)
constraints = st.none() | st.sampled_from([0.0, 0.5, 0.9, 1.0])


@pytest.mark.parametrize("solver", SOLVERS)
@given(V=matrices, rank=st.integers(1, 9), wanted=st.tuples(constraints, constraints))
def test_any_matrix_gives_tidy_finite_factors(solver, V, rank, wanted):
    wanted = wanted if solver in SPARSE else (None, None)
    found = fit(sparse.coo_array(V), min(rank, *V.shape), *wanted, solver, max_iter=30)
    for factor in (found.W, found.H):
        assert np.isfinite(factor).all()
        assert factor.min() >= 0
    np.testing.assert_allclose(np.linalg.norm(found.W, axis=0), 1, rtol=1e-5)
    assert (np.diff(found.H.sum(axis=1, dtype=float)) <= 0).all()
    assert (np.diff(found.errors) <= 2e-3).all()  # near zero, float32 blurs the error this much
