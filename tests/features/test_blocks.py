"""Vectors that are cached in blocks of photos."""

from types import SimpleNamespace

import numpy as np
import pytest

from nmfexplorer.features import blocks
from nmfexplorer.runtime.progress import Progress


@pytest.fixture
def computed(empty_cache, monkeypatch):
    """Fill the rows of some numbered photos, check them, and return those that were computed."""
    monkeypatch.setattr(blocks, "_FEWEST_PHOTOS", 5)
    monkeypatch.setattr(blocks, "_PHOTOS_IN_BLOCK", 3)

    def fill(numbers, made_by="a"):
        photos, seen = [SimpleNamespace(pixels_key=n) for n in numbers], []

        def compute(block):
            seen.extend(photo.pixels_key for photo in block)
            return {"rows": np.array([[photo.pixels_key] * 2 for photo in block])}

        rows = np.full((len(photos), 2), -1)
        blocks.fill_by_blocks({"rows": rows}, made_by, photos, compute, Progress(), "")
        assert rows.tolist() == [[n, n] for n in numbers]
        return seen

    return fill


def test_only_the_blocks_that_changed_are_computed_again(computed):
    assert computed(range(1, 8)) == [1, 2, 3, 4, 5, 6, 7]
    assert computed(range(1, 8)) == []
    assert computed([1, 2, 3, 4, 9, 6, 7, 8]) == [4, 9, 6, 7, 8]
    assert len(computed(range(1, 8), made_by="b")) == 7


def test_a_block_with_an_unreadable_photo_is_not_kept(computed):
    computed([1, 2, 3, 4, 0, 6])
    assert computed([1, 2, 3, 4, 0, 6]) == [4, 0, 6]


def test_nothing_is_kept_for_few_photos_or_in_a_small_cache(computed, monkeypatch):
    assert computed([1, 2]) == computed([1, 2]) == [1, 2]
    monkeypatch.setenv("NMFEXPLORER_CACHE_GB", "0.0004")
    assert computed(range(1, 8)) == computed(range(1, 8)) == [1, 2, 3, 4, 5, 6, 7]
