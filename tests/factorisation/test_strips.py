"""The strip kernels against plain NumPy, at sizes on both sides of a strip and a tile."""

import numpy as np
import pytest

from nmfexplorer.factorisation.strips import in_strips, product_skipping_zeros, sweep_strips

pytestmark = [
    pytest.mark.parametrize("dtype", [np.float32, np.float64]),
    pytest.mark.parametrize("shape", [(1, 1, 1), (3, 120, 64), (7, 121, 65), (40, 250, 31)]),
]


def factors(shape, dtype):
    rank, inner, size = shape
    random = np.random.default_rng(0)
    factor = random.random((rank, inner), dtype) * (random.random((rank, inner)) < 0.4)
    return factor, random.random((inner, size), dtype)


def test_skipping_zeros_gives_the_plain_product(shape, dtype):
    factor, rows = factors(shape, dtype)
    product = product_skipping_zeros(factor, in_strips(rows))[:, : rows.shape[1]]
    assert product.dtype == dtype
    np.testing.assert_allclose(product, factor @ rows, rtol=1e-5)


def test_sweeps_are_coordinate_descent_on_the_rows_that_are_not_fixed(shape, dtype):
    bases, V = factors(shape, dtype)
    bases[-1] = 0  # a dead basis leaves its row as it is
    gram, product, fixed = bases @ bases.T, bases @ V, len(bases) // 3
    H = np.random.default_rng(1).random(product.shape, dtype)
    wanted = H.astype(float)
    for k in [*range(fixed, len(H) - 1)] * 2:
        wanted[k] = np.maximum(wanted[k] + (product[k] - gram[k] @ wanted) / gram[k, k], 0)
    sweep_strips(H, gram, product, fixed, 2)
    np.testing.assert_allclose(H, wanted, atol=1e-4)
