import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import eigh, subspace_angles

from nmfexplorer.collection.pixels import photo_pixels
from nmfexplorer.discovery.cuts import normalized_cuts
from nmfexplorer.discovery.cuts.spectral import smallest_eigenvectors
from nmfexplorer.discovery.maps import grid_shape
from nmfexplorer.discovery.settings import LEVELS
from nmfexplorer.formats.images.pixels import load_pixels
from tests.support.graphs import affinity_matrix, exact_eigenvectors


def agreement(one, other):
    """The share of pixels on which two label maps agree, whatever their numbering."""
    table = np.zeros((one.max() + 1, other.max() + 1))
    np.add.at(table, (one, other), 1)
    return min(table.max(axis=0).sum(), table.max(axis=1).sum()) / one.size


def test_eigenvectors_match_a_dense_generalised_eigenproblem(scenes):
    weights = normalized_cuts.pixel_graph(load_pixels(scenes[0].file), 30)
    affinity = affinity_matrix(weights).toarray()
    degrees = np.diag(affinity.sum(axis=1))
    values, exact = eigh(degrees - affinity, degrees, subset_by_index=(0, 12))
    ours = smallest_eigenvectors(weights, 13).astype(float)

    assert ours.T @ degrees @ ours == pytest.approx(np.eye(13), abs=1e-3)
    assert np.diag(ours.T @ (degrees - affinity) @ ours) == pytest.approx(values, 0.02, 1e-6)
    assert subspace_angles(ours[:, :9], exact[:, :9]).max() < 0.02


def test_cuts_agree_with_those_from_exact_eigenvectors(scenes, monkeypatch):
    pixels = load_pixels(scenes[1].file)
    ours = normalized_cuts.cut(pixels)
    monkeypatch.setattr(normalized_cuts, "smallest_eigenvectors", exact_eigenvectors)
    assert np.mean(list(map(agreement, ours, normalized_cuts.cut(pixels)))) > 0.97


def test_three_patches_of_colour_are_the_three_segments():
    truth = np.zeros((60, 100), int)
    truth[:20], truth[34:50, 10:44] = 1, 2
    pixels = np.array([[200, 40, 40], [40, 90, 220], [240, 240, 60]], np.uint8)[truth]
    assert agreement(normalized_cuts.cut(pixels)[6], truth) == 1


def test_there_is_a_map_for_each_level_and_it_repeats_exactly(scenes):
    maps = normalized_cuts.segmentations(scenes[0])
    for level, labels in zip(LEVELS, maps, strict=True):
        assert labels.shape == pytest.approx((level.across * 2 / 3, level.across), abs=1)
        assert level.segments - 2 <= len(np.unique(labels)) <= level.segments
    assert all(map(np.array_equal, maps, normalized_cuts.cut(photo_pixels(scenes[0], 200))))


@given(
    shape=st.tuples(*[st.sampled_from([1, 2, 3, 17, 400])] * 2),
    colours=st.sampled_from([1, 2, 256]),
)
def test_flat_tiny_and_thin_images_are_cut_too(shape, colours):
    pixels = np.random.default_rng(0).integers(colours, size=(*shape, 3), dtype=np.uint8)
    for level, labels in zip(LEVELS, normalized_cuts.cut(pixels), strict=True):
        assert labels.shape == grid_shape(shape, level.across)
        assert 0 < labels.max() < level.segments
