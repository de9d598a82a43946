from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.index import index_matrix, index_photos
from nmfexplorer.features.settings import FEATURE_TYPES, FeatureSettings
from nmfexplorer.features.summaries import photo_vectors, summarise, summarise_counts
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.runtime.progress import Progress

COLOUR = FEATURE_TYPES["colour-texture"].summary


def summaries(photos, vocabulary, progress=None):
    return summarise(index_photos(photos, vocabulary, Progress()), progress or Progress())


@pytest.mark.parametrize("features", ["colour-texture", "sift", "sift+colour-texture"])
def test_a_row_depends_on_neither_the_other_photos_nor_the_cache(photos, features, empty_cache):
    vocabulary = learn_vocabulary(photos[:3], FeatureSettings(features, 20), Progress())
    among_others = summaries(photos[:3], vocabulary)
    empty_cache()
    assert np.array_equal(summaries(photos[2:3], vocabulary)[0], among_others[2])
    assert among_others.dtype == np.float32
    assert summaries([], vocabulary).shape == (0, among_others.shape[1])


def test_photo_vectors_need_no_vocabulary_and_are_cached(photos, empty_cache, tmp_path):
    extractor = Extractor.named("colour-texture")
    vectors = photo_vectors(photos[:3], extractor, Progress())
    gone = replace(photos[1], file=tmp_path / "gone.jpg")
    assert np.array_equal(photo_vectors([gone], extractor, Progress()), vectors[1:2])
    empty_cache()
    vocabulary = learn_vocabulary(photos[:3], FeatureSettings(terms=20), Progress())
    assert np.array_equal(summaries(photos[:3], vocabulary)[:, 20:], vectors)
    assert photo_vectors(photos[:3], Extractor.named("sift"), Progress()).shape == (3, 0)


def test_a_vanished_photo_is_a_row_of_zeros(photos, empty_cache, tmp_path):
    vocabulary, warnings = learn_vocabulary(photos[1:3], FeatureSettings(terms=20), Progress()), []
    gone = replace(photos[0], file=tmp_path / "gone.jpg")
    rows = summaries([gone, photos[1]], vocabulary, Progress(on_warning=warnings.append))
    assert rows.any(axis=1).tolist() == [False, True] and gone.path in warnings[0]


def test_a_cropped_photo_looks_most_like_itself(photos):
    pixels = [load_pixels(photo.file) for photo in photos]
    looks = np.array([COLOUR.compute(each) for each in pixels])
    nearest = [np.linalg.norm(looks - COLOUR.compute(p[8:, 15:]), axis=1).argmin() for p in pixels]
    assert nearest == list(range(len(photos)))


@pytest.mark.parametrize("shape", [(1, 1), (1, 192), (192, 3), (64, 64)])
def test_flat_and_thin_photos_have_a_finite_look(shape):
    look = COLOUR.compute(np.zeros((*shape, 3), np.uint8))
    assert look.shape == (COLOUR.length,) and np.isfinite(look).all()


def test_a_huge_vocabulary_is_folded_with_its_cosines_kept():
    counts = sparse.random_array((100_000, 6), density=0.01, rng=0).toarray()
    counts[:, 1] += counts[:, 0]
    roots = np.sqrt(counts / counts.sum(0))
    rows = summarise_counts(sparse.csc_array(counts))
    assert rows.shape[1] < 5000
    assert np.allclose(rows @ rows.T, roots.T @ roots, atol=0.06)


def test_a_matrix_is_summarised_from_its_counts(photos):
    rows = summarise(index_matrix(photos[:2], np.array([[9, 0], [16, 0]])), Progress())
    assert np.allclose(rows, [[0.6, 0.8], [0, 0]])
