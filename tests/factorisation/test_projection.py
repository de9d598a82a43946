import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import nnls

from nmfexplorer.factorisation.projection import project
from tests.support.matrices import planted, planted_factors, thin


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_pinv_is_the_pseudo_inverse_even_with_a_repeated_basis(form):
    W = planted_factors(5, terms=80)[0][:, [0, 1, 2, 3, 4, 4]].astype(np.float32)
    expected = np.linalg.pinv(W.astype(float)) @ thin()
    np.testing.assert_allclose(project(W, form(thin())), expected, atol=1e-5)


@given(st.integers(1, 20), st.sampled_from([0, 1, 30]), st.sampled_from([np.float32, np.float64]))
def test_nnls_agrees_with_scipy_however_alike_the_bases_are(rank, shared, dtype):
    W = (planted_factors(rank)[0] + shared).astype(dtype)
    Q = planted(8, photos=12, noise=0.3) + shared
    expected = np.array([nnls(W.astype(float), query)[0] for query in Q.T]).T
    np.testing.assert_allclose(project(W, Q, "nnls"), expected, atol=2e-3 * expected.max())


@pytest.mark.parametrize("how", ["pinv", "nnls"])
def test_nothing_projects_to_nothing(how):
    W = planted_factors(3)[0]
    assert project(W, np.zeros((60, 0)), how).shape == (3, 0)
    assert not project(W, np.zeros((60, 2)), how).any()
    assert not project(np.zeros((60, 3)), np.ones((60, 2)), how).any()
