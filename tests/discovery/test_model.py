from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from nmfexplorer.discovery.drawing.montage import montage, segment_tile
from nmfexplorer.discovery.model import (
    FittedBases,
    RankedSegment,
    ranking_from_arrays,
    ranking_to_arrays,
)
from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from tests.support.discovery import chosen

masks = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)).filter(np.any)
segments = st.builds(RankedSegment, st.integers(0, 99), st.floats(0, 1), masks)


def plain(ranking):
    return [[(s.photo, s.score, s.mask.tolist()) for s in ranked] for ranked in ranking]


@given(st.lists(st.lists(segments, max_size=3), max_size=3))
def test_a_ranking_survives_saving(ranking):
    assert plain(ranking_from_arrays(ranking_to_arrays(ranking))) == plain(ranking)


def test_saved_bases_rank_as_before(discoverer):
    bases = discoverer.fit(chosen(weighting="tfidf", sparseness=0.6), Progress())
    loaded = FittedBases.from_arrays(bases.to_arrays())
    for name in ("settings", "errors", "sparseness", "settled"):
        assert getattr(loaded, name) == getattr(bases, name)
    before, after = (discoverer.rank(each, 5, Progress()) for each in (bases, loaded))
    assert plain(before) == plain(after)


def test_a_segment_keeps_its_place_at_any_size():
    mask = np.zeros((10, 20), bool)
    mask[2:6, 5:20] = True
    segment = RankedSegment(0, 1, mask)
    assert segment.box == (0.25, 0.2, 1, 0.6)
    large = RankedSegment(0, 1, segment.mask_at((100, 200)))
    assert large.box == segment.box
    assert large.area == pytest.approx(segment.area, abs=0.005)


@pytest.mark.parametrize("field", ["method", "weighting", "segmentations"])
def test_unknown_names_are_refused_with_the_choices(field):
    with pytest.raises(InputError, match=r"'typo'.*Choose.* (auto|sqrt|multiple)"):
        DiscoverySettings(**{field: "typo"}).resolve(8)


def test_a_tile_shows_the_segment_as_it_is_and_its_surroundings_grey():
    mask = np.zeros((50, 100), bool)
    mask[20:30, 60:90] = True
    pixels = np.full((200, 400, 3), (200, 30, 10), np.uint8)
    pixels[:, :200] = 0
    tile = segment_tile(pixels, RankedSegment(0, 1, mask), 64)
    assert (tile[32, 10:54] == (200, 30, 10)).all()
    assert not np.ptp(tile[3], axis=1).any()


@pytest.mark.parametrize("grey", [0, 255])
def test_a_black_or_white_thing_stands_out_from_surroundings_of_its_own_shade(grey):
    mask = np.zeros((60, 60), bool)
    mask[20:40, 10:50] = True
    tile = segment_tile(np.full((120, 120, 3), grey, np.uint8), RankedSegment(0, 1, mask), 100)
    assert (tile[35:65, 15:85] == grey).all()
    assert np.ptp(tile[:15]) > 10  # the chequer
    assert np.abs(tile[20:32, 50].astype(int) - grey).max() > 60


def test_a_tile_of_grass_round_a_sheep_shows_grass_and_not_a_hole():
    y, x = np.indices((80, 120))
    sheep = ((x - 60) / 28) ** 2 + ((y - 40) / 24) ** 2 < 1
    pixels = np.where(sheep[..., None], (250, 250, 250), (20, 150, 20)).astype(np.uint8)
    tile = segment_tile(pixels, RankedSegment(0, 1, ~sheep), 100)
    assert (tile == (20, 150, 20)).all(axis=2).mean() > 0.88
    whole_sheep = (segment_tile(pixels, RankedSegment(0, 1, sheep), 100) == 250).all(axis=2)
    assert whole_sheep.mean() > 0.5 and not (whole_sheep[0].any() or whole_sheep[:, 0].any())


def test_a_tile_of_a_long_segment_shows_its_fullest_part():
    mask = np.zeros((20, 100), bool)
    mask[10], mask[:, 75:] = True, True
    tile = segment_tile(np.full((20, 100, 3), (0, 0, 255), np.uint8), RankedSegment(0, 1, mask), 20)
    assert (tile == (0, 0, 255)).all()


@given(mask=masks, shape=st.tuples(*[st.sampled_from([1, 2, 30, 900])] * 2))
def test_tiles_are_square_whatever_the_photo(mask, shape):
    tile = segment_tile(np.zeros((*shape, 3), np.uint8), RankedSegment(0, 1, mask), 32)
    assert (tile.shape, tile.dtype) == ((32, 32, 3), np.uint8)


def test_a_montage_leaves_a_blank_for_a_photo_that_has_gone(scenes, tmp_path):
    photos = [scenes[0], replace(scenes[1], file=tmp_path / "gone.jpg")]
    whole = np.ones((4, 6), bool)
    sheet = montage(
        photos, [RankedSegment(0, 1, whole), RankedSegment(1, 1, whole)], size=40, columns=2
    )
    left, right = np.hsplit(sheet, 2)
    assert np.ptp(left) > 50
    assert np.ptp(right) == 0
