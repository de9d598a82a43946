import cv2
import numpy as np
import pytest

from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.model import FeatureType, Summary, on_grid
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.steps import UnreadablePhoto
from nmfexplorer.runtime.errors import InputError


def describe(photo, feature):
    return Extractor.named(feature).describe(photo)


def test_feature_names_have_one_order_and_spelling():
    assert FeatureSettings("SIFT + color-texture+sift").names == ("colour-texture", "sift")


@pytest.mark.parametrize(
    "wrong",
    [
        {"features": "surf"},
        {"features": "sift+"},
        {"terms": 0},
        {"terms": 50_001},
        {"features": "sift+dinov2", "terms": 25_001},
        {"seed": -1},
    ],
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(InputError):
        _ = FeatureSettings(**wrong).types


def test_colour_texture_sees_colour_and_orientation_where_they_are(as_photo):
    pixels = np.full((240, 320, 3), (40, 90, 220), np.uint8)
    pixels[120:] = np.where(np.arange(320) // 4 % 2, 200, 50)[:, None]
    found = describe(as_photo(pixels), "colour-texture")
    assert found.grid == (30, 40)
    sky, stripes = (found.values[np.abs(found.positions[:, 1] - y) < 0.1] for y in (0.2, 0.8))
    assert (sky[:, 2] < -3).all() and np.allclose(sky[:, 3:], 0, atol=0.02)
    across, down = stripes[:, 3], stripes[:, 5]
    assert (across > 2).all() and np.allclose(down, 0, atol=0.02)


def test_sift_finds_a_spot_where_it_is(as_photo):
    pixels = cv2.circle(np.full((100, 200, 3), 255, np.uint8), (150, 30), 8, (0, 0, 0), -1)
    found = describe(as_photo(pixels), "sift")
    assert found.values.shape[1] == 128 and found.grid is None
    assert np.allclose(np.median(found.positions, axis=0), (0.75, 0.3), atol=0.02)


@pytest.mark.parametrize("feature", ["colour-texture", "sift"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2), (9, 17), (1500, 1100)])
def test_any_shape_of_photo_gives_finite_descriptors(as_photo, feature, shape):
    pixels = cv2.resize(np.random.default_rng(0).integers(0, 255, (20, 20, 3), np.uint8), shape)
    found = describe(as_photo(pixels), feature)
    assert len(found.positions) == len(found.sizes) == len(found.values)
    assert np.isfinite(found.values).all()
    assert ((found.positions >= 0) & (found.positions <= 1)).all()


def test_cached_descriptors_equal_fresh_ones_and_need_no_file(as_photo, empty_cache):
    photo = as_photo(np.random.default_rng(0).integers(0, 255, (40, 60, 3), np.uint8))
    fresh = describe(photo, "colour-texture")
    photo.file.unlink()
    assert np.array_equal(describe(photo, "colour-texture").values, fresh.values)
    with pytest.raises(UnreadablePhoto):
        describe(photo, "sift")


@pytest.mark.parametrize("feature", ["colour-texture", "sift"])
def test_opencvs_threads_change_no_result(photos, feature, empty_cache):
    extractor, before, results = Extractor.named(feature), cv2.getNumThreads(), []
    try:
        for threads in (0, 4):
            cv2.setNumThreads(threads)
            empty_cache()
            found = extractor.describe(photos[0])
            results.append([found.positions, found.values, extractor.vector(photos[0])])
    finally:
        cv2.setNumThreads(before)
    assert all(map(np.array_equal, *results))


def test_settings_may_name_a_type_that_is_not_installed():
    settings = FeatureSettings("Surf+sift", octaves=3)
    assert FeatureSettings(**dict(settings)) == settings and settings.features == "sift+surf"
    with pytest.raises(InputError, match="no feature type 'surf'"):
        _ = settings.types


@pytest.mark.parametrize("first", [Extractor.describe, Extractor.vector])
def test_a_summary_is_of_the_descriptors_before_they_are_rounded(as_photo, empty_cache, first):
    values = np.random.default_rng(0).normal(size=(6, 8, 5)).astype(np.float32)
    summary = Summary(5, lambda found: found.values.max(axis=0))
    kind = FeatureType("a", "A", "", lambda _: on_grid(values), stored_step=0.9, summary=summary)
    extractor, photo = Extractor(kind, {}, {}), as_photo(np.zeros((40, 60, 3), np.uint8))
    first(extractor, photo)
    photo.file.unlink()  # neither is extracted again
    highest = values.max(axis=(0, 1))
    assert np.abs(extractor.describe(photo).values.max(axis=0) - highest).max() > 0.1
    assert extractor.vector(photo) == pytest.approx(highest, abs=2e-3)
