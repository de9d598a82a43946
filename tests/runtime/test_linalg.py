import numpy as np
import pytest
from scipy import sparse

from nmfexplorer.runtime.linalg import dense, unit_rows


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_rows_get_unit_length_in_any_units_and_keep_their_type(form, dtype, unit):
    values = np.array([[3, -4], [0, 0], [0, 2]], dtype) * unit
    rows = form(values)
    result = unit_rows(rows)
    assert np.allclose(dense(result), [[0.6, -0.8], [0, 0], [0, 1]])
    assert result.dtype == dtype and np.array_equal(dense(rows), values)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0)])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_an_empty_matrix_stays_empty(shape, form):
    assert unit_rows(form(np.zeros(shape))).shape == shape


def test_columns_are_normalised_without_a_change_of_layout():
    assert unit_rows(np.ones((3, 2)).T).T.flags.c_contiguous
    assert isinstance(unit_rows(sparse.csc_array(np.ones((3, 2))).T).T, sparse.csc_array)
