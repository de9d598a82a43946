import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from nmfexplorer.features.settings import WEIGHTING
from nmfexplorer.features.weighting import Weighting, fit_weighting
from nmfexplorer.runtime.errors import InputError

COUNTS = np.array([[4, 9, 1], [0, 0, 4], [0, 0, 0]])


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("none", COUNTS),
        ("sqrt", [[2, 3, 1], [0, 0, 2], [0, 0, 0]]),
        ("tfidf", COUNTS * np.log([[4 / 3], [4 / 1], [1]])),
    ],
)
def test_each_scheme_follows_its_formula(scheme, expected):
    assert np.allclose(fit_weighting(COUNTS, scheme).apply(COUNTS), expected)


@given(
    arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 3)),
    st.sampled_from(list(WEIGHTING.choices)),
)
def test_sparse_dense_and_stored_weightings_agree_and_keep_every_term(counts, scheme):
    original = sparse.csc_array(counts)
    stored = Weighting.from_arrays(fit_weighting(original, scheme).to_arrays())
    weighted = fit_weighting(counts, scheme).apply(counts)
    assert np.allclose(stored.apply(original).toarray(), weighted)
    assert np.array_equal(weighted > 0, counts > 0)
    assert np.array_equal(original.toarray(), counts)


def test_an_unknown_scheme_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"bm25.*tfidf"):
        fit_weighting(COUNTS, "bm25")
