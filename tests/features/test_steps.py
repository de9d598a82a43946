"""Filling the cache in batches."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from nmfexplorer.collection import pixels
from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.model import FeatureType, Summary, on_grid
from nmfexplorer.features.steps import CacheStep, fill_cache
from nmfexplorer.runtime import pool
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from tests.support.collections import read
from tests.support.slow_reading import albums

MEAN = Summary(3, lambda found: found.values.mean(axis=0))
SINGLE = FeatureType(
    "single", "", "", lambda rgb: on_grid(rgb[::8, ::8] / 255), summary=MEAN, stored_step=0.5
)
THUMBNAILS = CacheStep.one_by_one(pixels.thumbnail_key, pixels.make_thumbnail)


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(pool, "_requested_jobs", 1)
    return read(albums(tmp_path / "photos", 10)).photos


def batched(sizes):
    def extract_batch(pictures):
        sizes.append(len(pictures))
        return [SINGLE.extract(each) for each in pictures]

    kind = replace(SINGLE, name="batched", extract_batch=extract_batch, batch_size=lambda: 4)
    return Extractor(kind, {}, {})


def fill(steps, photos, progress=None):
    outcomes = list(fill_cache(steps, photos, progress or Progress(), "Filling"))
    assert [photo for photo, _ in outcomes] == list(photos)
    return {photo.path: reason for photo, reason in outcomes if reason}


def test_batches_give_what_single_photos_give_and_decode_each_once(photos, monkeypatch):
    decoded, load, sizes, statuses = Counter(), pixels.load_pixels, [], []
    monkeypatch.setattr(
        pixels, "load_pixels", lambda f, *more: decoded.update([f]) or load(f, *more)
    )
    monkeypatch.setattr(pixels, "_MOST_PIXELS_UNCACHED", 0)
    together, alone = batched(sizes), Extractor(SINGLE, {}, {})
    steps = [together.descriptors_step, alone.descriptors_step, together.summary_step, THUMBNAILS]
    assert not fill(steps, photos, Progress(statuses.append))
    assert (statuses[-1].done, statuses[-1].total) == (10, 10)
    for photo in photos:
        assert all(step.is_cached(photo) for step in steps)
        assert np.array_equal(together.describe(photo).values, alone.describe(photo).values)
        assert np.array_equal(together.vector(photo), alone.vector(photo))
    assert sizes == [4, 4, 2] and decoded == {photo.file: 1 for photo in photos}


def test_a_batch_holds_only_the_photos_that_the_cache_lacks(photos):
    extractor = batched(sizes := [])
    extractor.describe(photos[1])
    fill([extractor.descriptors_step], photos[:4])
    assert sizes == [1, 3]


def test_an_unreadable_photo_spoils_no_other_of_its_batch(photos):
    photos[2].file.unlink()
    step = batched([]).descriptors_step
    assert fill([step], photos) == {photos[2].path: "no such file or directory"}
    assert [photo for photo in photos if not step.is_cached(photo)] == [photos[2]]


def test_a_batch_that_comes_back_short_names_its_feature_type(photos):
    kind = replace(SINGLE, extract_batch=lambda _: [], batch_size=lambda: 4)
    with pytest.raises(InputError, match=r"single failed on .*: a batch of 4 needs as many"):
        fill([Extractor(kind, {}, {}).descriptors_step], photos)


def test_later_steps_get_the_exact_values_of_a_low_rank_type_without_running_it_again(photos):
    runs = []
    extractor = Extractor(replace(batched(runs).kind, stored_rank=1), {}, {})
    exact = CacheStep.one_by_one(
        lambda photo: photo.digest[:32], lambda photo: {"values": extractor.extract(photo).values}
    )
    assert not fill([extractor.descriptors_step, exact], photos)
    for photo in photos:
        found = SINGLE.extract(pixels.photo_pixels(photo, SINGLE.longest_side))
        stored = extractor.describe(photo)
        assert np.array_equal(exact.entry(photo)["values"], found.values)
        assert np.linalg.matrix_rank(stored.values - stored.values.mean(axis=0), tol=1e-3) <= 1
        assert np.allclose(stored.positions, found.positions) and stored.grid == found.grid
        assert np.allclose(stored.sizes, found.sizes, atol=1e-3)
    assert runs == [4, 4, 2]


def test_values_that_were_cached_in_full_spare_a_low_rank_type_its_run(photos):
    before = batched(runs := [])
    after = Extractor(replace(before.kind, stored_rank=1), {}, {})
    fill([before.descriptors_step], photos)
    fill([after.descriptors_step], photos)
    assert all(map(after.descriptors_step.is_cached, photos))
    assert np.array_equal(after.extract(photos[0]).values, before.describe(photos[0]).values)
    assert np.array_equal(after.vector(photos[0]), before.vector(photos[0]))
    assert runs == [4, 4, 2]
