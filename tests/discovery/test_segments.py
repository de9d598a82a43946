import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import arrays

from nmfexplorer.discovery.cuts.merging import Merger
from nmfexplorer.discovery.cuts.segments import tabulate
from nmfexplorer.discovery.cuts.wholeness import wholeness
from nmfexplorer.discovery.maps import basis_shares, common_pieces
from nmfexplorer.discovery.model import photos_to_rank
from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.runtime.progress import Progress


def test_each_level_shares_out_all_the_terms_of_its_photo(index):
    table = tabulate(index, [2, 5], Progress())
    for photo in (2, 5):
        for level in range(18):
            counts = table.counts[:, (table.photos == photo) & (table.levels == level)]
            assert np.array_equal(counts.sum(axis=1), index.counts[:, [photo]].sum(axis=1))


def test_a_segment_holds_the_terms_under_its_mask(index):
    table, located = tabulate(index, [3], Progress()), index.located(3)
    for segment in np.flatnonzero(table.levels >= 6):
        mask = table.mask(segment)
        x, y = (located.positions.astype(float) * mask.shape[::-1]).astype(int).T
        expected = np.bincount(located.terms[mask[y, x]], minlength=table.counts.shape[0])
        assert np.array_equal(table.counts[:, [segment]].toarray().ravel(), expected)


def test_a_whole_thing_beats_its_halves_and_a_mixture():
    columns = np.arange(40)
    things = (columns >= 20).astype(int)
    cuts = [things, 2 + things + (columns >= 30), 5 + (columns >= 10)]
    owners = np.repeat(np.array(cuts)[:, None], 8, axis=1)
    counts = np.zeros((7, 2), np.float32)
    for segments in cuts:
        np.add.at(counts, (segments, things), 1)
    edges = np.tile(np.isin(columns, (19, 20)), (8, 1))
    scores = wholeness(owners, edges, counts)
    whole, halves, mixture = scores[1], scores[3:5], scores[6]
    assert 1 >= whole > 1.5 * max(*halves, mixture) > 0


def test_each_basis_gets_its_turn_at_the_photos_to_segment():
    H = np.array([[90, 80, 70, 60, 5, 0], [0, 1, 2, 3, 5, 0.1]])
    assert photos_to_rank(H, 4) == (0, 1, 4, 5)


def test_merging_joins_neighbours_with_like_descriptors_and_never_strangers():
    stripes = np.tile(np.arange(40) // 5, (12, 8, 1))
    centres = np.array([[1, 0], [1, 0.1], [0, 1], [0.1, 1]], np.float32)
    positions = np.column_stack([(np.arange(8) + 0.5) / 8, np.full(8, 0.5)])
    located = LocatedTerms(positions, np.ones(8), np.array([0, 1, 0, 2, 3, 1, 0, 1]))
    merged = Merger(Vocabulary.from_arrays({"sift": centres})).merged(stripes, located)
    assert [len(np.unique(labels)) for labels in merged] == [2, 3, 4, 6, 8, 8]
    assert merged[1, 0, ::5].tolist() == [0, 0, 0, 1, 1, 2, 2, 2]


@given(arrays(np.uint8, (30, 4, 5)))
def test_pixels_share_a_piece_when_they_share_every_label(maps):
    pieces, labels = common_pieces(maps).ravel(), maps.reshape(30, -1).T
    assert np.array_equal(pieces[:, None] == pieces, (labels[:, None] == labels).all(axis=2))


def test_heat_maps_carry_a_term_to_the_borders_of_its_segment():
    halves = np.tile((np.arange(100) >= 70).astype(np.uint8), (12, 20, 1))
    located = LocatedTerms(np.array([[0.05, 0.5], [0.95, 0.5]]), np.ones(2), np.array([1, 0]))
    maps = basis_shares(np.eye(2, dtype=np.float32), located, halves)
    assert np.array_equal(maps.argmax(axis=0), 1 - halves[0])
