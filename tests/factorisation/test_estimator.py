import numpy as np
import pytest
from scipy import sparse
from scipy.special import kl_div
from sklearn.utils.estimator_checks import parametrize_with_checks

from nmfexplorer import NMF
from nmfexplorer.factorisation.model import sparseness
from nmfexplorer.factorisation.settings import SOLVERS
from tests.support.matrices import planted, thin


@parametrize_with_checks(
    [NMF(), NMF(2, sparseness_components=0.5), *(NMF(2, solver=s, max_iter=20) for s in SOLVERS)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_rows_are_samples_and_each_sparseness_has_its_side():
    X = planted(4, noise=0.1).T
    model = NMF(4, sparseness_components=0.7, sparseness_weights=0.4, random_state=0)
    weights = model.fit_transform(sparse.csr_array(X))
    assert (weights.shape, model.components_.shape) == ((50, 4), (4, 60))
    np.testing.assert_allclose(sparseness(model.components_), 0.7, atol=1e-4)
    np.testing.assert_allclose(sparseness(weights.T), 0.4, atol=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("X", [100 * planted(4, noise=0.3), thin()], ids=["dense", "sparse"])
def test_the_error_is_that_of_the_weights_returned(solver, X):
    model = NMF(3, solver=solver, max_iter=7, tol=0, random_state=0)
    rebuilt = model.inverse_transform(model.fit_transform(X))
    by_kl = solver == "multiplicative-kl"
    expected = np.sqrt(2 * kl_div(X, rebuilt).sum()) if by_kl else np.linalg.norm(X - rebuilt)
    assert model.reconstruction_err_ == pytest.approx(expected, rel=1e-3)
    assert model.n_iter_ == 7
