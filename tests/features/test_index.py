from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from nmfexplorer.features import descriptors, vocabulary
from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.index import index_matrix, index_photos, term_examples
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import Vocabulary, learn_vocabulary
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

SMALL = FeatureSettings(terms=20)
FLAT = np.full((50, 50, 3), 90, np.uint8)


def build(photos, settings=SMALL, progress=None):
    progress = progress or Progress()
    return index_photos(photos, learn_vocabulary(photos, settings, progress), progress)


@pytest.fixture
def decoded(monkeypatch):
    """The files decoded from now on."""
    files, load = [], descriptors.photo_pixels
    monkeypatch.setattr(
        descriptors, "photo_pixels", lambda p, side: files.append(p.file) or load(p, side)
    )
    return files


def test_counts_are_histograms_of_the_nearest_centres(photos):
    index = build(photos)
    values = Extractor.named("colour-texture").describe(photos[3]).values
    nearest = cdist(values, index.vocabulary.centres["colour-texture"]).argmin(1)
    assert np.array_equal(index.located(3).terms, nearest)
    assert np.array_equal(index.counts.toarray()[:, 3], np.bincount(nearest, minlength=20))


def test_combined_features_stack_their_counts(photos):
    parts = [build(photos, FeatureSettings(name, 20)).counts for name in ("colour-texture", "sift")]
    both = build(photos, FeatureSettings("sift+colour-texture", 20))
    assert np.array_equal(both.counts.toarray(), sparse.vstack(parts).toarray())
    assert both.vocabulary.span("sift") == slice(20, 40)
    assert Vocabulary.from_arrays(both.vocabulary.to_arrays()).key == both.vocabulary.key


def test_the_vocabulary_ignores_order_copies_and_the_cache(photos, empty_cache):
    first = learn_vocabulary(photos, SMALL, Progress())
    empty_cache()
    assert learn_vocabulary([*photos[::-1], photos[0]], SMALL, Progress()).key == first.key
    assert learn_vocabulary(photos, SMALL.using(seed=1), Progress()).key != first.key


def test_the_vocabulary_reads_a_bounded_number_of_photos(photos, empty_cache, decoded, monkeypatch):
    monkeypatch.setattr(vocabulary, "_MOST_PHOTOS", 3)
    learn_vocabulary(photos, SMALL, Progress())
    assert len(decoded) == 3


def test_adding_a_photo_extracts_only_that_one(photos, empty_cache, decoded):
    build(photos[:-1])
    decoded.clear()
    build(photos)
    assert decoded == [photos[-1].file]


def test_a_vanished_photo_is_empty_until_it_returns(photos, empty_cache, tmp_path):
    gone, warnings = replace(photos[0], file=tmp_path / "gone.jpg"), []
    index = build([gone, *photos[1:]], progress=Progress(on_warning=warnings.append))
    assert index.counts[:, [0]].nnz == 0 and len(index.located(0).terms) == 0
    assert len(warnings) == 1 and gone.path in warnings[0]
    returned = index_photos(photos, index.vocabulary, Progress())
    assert returned.counts[:, [0]].nnz and returned.key != index.key
    assert build(photos).vocabulary.key != index.vocabulary.key


def test_no_readable_photo_is_explained(photos, empty_cache, tmp_path):
    with pytest.raises(InputError, match="None of the photos"):
        build([replace(photos[0], file=tmp_path / "gone.jpg")])


def test_one_flat_photo_gives_fewer_terms_or_an_explanation(as_photo):
    flat, warnings = as_photo(FLAT), []
    index = build([flat], FeatureSettings(), Progress(on_warning=warnings.append))
    assert index.counts.shape == (1, 1) and "too little variety" in warnings[0]
    with pytest.raises(InputError, match="too flat"):
        build([flat], FeatureSettings("sift"))


def test_a_flat_photo_among_others_is_an_empty_sift_document(photos, as_photo):
    index = build([*photos, as_photo(FLAT)], FeatureSettings("sift", 20))
    assert (index.counts.sum(axis=0) > 0).tolist() == [True] * len(photos) + [False]


def test_term_examples_point_at_that_term(photos):
    index = build(photos)
    examples = term_examples(index, 5, 3)
    assert examples[0][0] == index.counts.toarray()[5].argmax()
    for photo, x, y, _ in examples:
        located = index.located(photo)
        assert located.terms[(located.positions == (x, y)).all(1)].tolist() == [5]


def test_a_matrix_stands_in_for_features(photos):
    matrix = np.arange(24).reshape(3, 8)
    index = index_matrix(photos, matrix)
    assert np.array_equal(index.counts.toarray(), matrix)
    assert not index.has_positions and term_examples(index, 1, 5) == []
    assert index.key != index_matrix(photos, matrix + 1).key


@pytest.mark.parametrize(
    "matrix", [np.ones((8, 3)), np.ones(8), -np.ones((3, 8)), np.full((3, 8), 1e300)]
)
def test_an_unusable_matrix_is_refused(photos, matrix):
    with pytest.raises(InputError, match="The matrix"):
        index_matrix(photos, matrix)
