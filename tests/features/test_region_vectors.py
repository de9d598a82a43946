import numpy as np
import pytest

from nmfexplorer.features.region_vectors import PARTS, RegionVectors


@pytest.mark.parametrize(("photos", "words"), [(2500, 1), (30, 1), (30, 7)])
def test_the_logits_are_those_of_the_vectors_before_rounding(photos, words):
    random = np.random.default_rng(0)
    vectors, rows = random.normal(size=(photos, PARTS, 24)), random.normal(size=(words, 24))
    areas = random.random((photos, PARTS)).round()
    stored = RegionVectors.from_arrays(RegionVectors.of(vectors, areas, areas).to_arrays())
    expected = np.where(areas[..., None] > 0, vectors @ rows.T, -np.inf)
    np.testing.assert_allclose(stored.logits(rows.astype(np.float32)), expected, atol=0.2)
