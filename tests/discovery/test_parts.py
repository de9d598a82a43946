"""Parts of a basis, on painted flags whose stripes are the parts and whose hues are the kinds."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.optimize import nnls

import nmfexplorer
from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.discovery.model import FittedBases
from nmfexplorer.discovery.patches import source
from nmfexplorer.features.index import index_photos
from nmfexplorer.runtime.progress import Progress
from tests.support.collections import read
from tests.support.discovery import chosen, indexed

QUIET = Progress()
SHAPE = 96, 128
FLAGS, EMPTY = 14, 2


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    """Return the photos, and for each a map: 0 for grass, 1 and 2 for the dark and pale stripe."""
    folder, random, truths = tmp_path_factory.mktemp("flags"), np.random.default_rng(0), []
    for number in range(FLAGS + EMPTY):
        truth = np.zeros(SHAPE, int)
        if number < FLAGS:
            top, left = random.integers(4, 30), random.integers(4, 50)
            truth[top : top + 60, left : left + 70] = 1
            truth[top : top + 60, left + 35 : left + 70] = 2
        dark = np.array([150, 20, 70] if number % 2 else [150, 20, 130])
        pixels = np.array([[40, 160, 40], dark, dark + 50])[truth] + random.normal(
            0, 2, (*SHAPE, 3)
        )
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number:02}.png")
        truths.append(truth)
    return read(folder).photos, truths


def opened(index, truths, opening="parts"):
    """Return a discoverer and its two bases, the flags' basis, and a discoverer inside that."""
    outer = Discoverer(index)
    bases = outer.fit(chosen(rank=2), QUIET)
    basis = np.bincount(outer.label_map(bases, 0, SHAPE)[truths[0] > 0]).argmax()
    return outer, bases, basis, outer.inside(bases, basis, opening)


@pytest.fixture(scope="module")
def colours(flags):
    return indexed(flags[0], "colour", 40)


def agreement(finder, bases, truths):
    """Return the share of the flags' pixels whose basis lies mostly in their own stripe."""
    labels = np.array([finder.label_map(bases, photo, SHAPE) for photo in range(len(truths))])
    truth = np.array(truths)
    stripes = [np.bincount(truth[labels == basis], minlength=3)[1:] for basis in range(bases.rank)]
    return np.max(stripes, axis=1).sum() / np.count_nonzero(truth)


@pytest.mark.parametrize(("features", "rank"), [("colour", 2), ("colour-texture", 4)])
def test_parts_are_the_stripes_whatever_the_hue_and_stay_inside(flags, features, rank):
    photos, truths = flags
    outer, bases, basis, inner = opened(indexed(photos, features, 40), truths)
    parts = inner.fit(chosen(rank=rank), QUIET)
    assert agreement(inner, parts, truths) > 0.8
    assert parts.H[:, :FLAGS].all() and not parts.H[:, FLAGS:].any()
    for photo in (0, 1, FLAGS):
        parent = outer.label_map(bases, photo, SHAPE) == basis
        assert np.array_equal(inner.label_map(parts, photo, SHAPE) >= 0, parent)
    for ranked in inner.rank(parts, 5, QUIET):
        assert len({segment.photo for segment in ranked}) == len(ranked) > 0
        for segment in ranked:
            assert (outer.basis_labels(bases, segment.photo)[segment.mask] == basis).all()


def test_h_is_the_least_squares_weights_of_the_patches_summed_by_area(flags, colours):
    *_, inner = opened(colours, flags[1])
    parts = inner.fit(chosen(rank=3), QUIET)
    codes = inner.documents(chosen(rank=3), QUIET).astype(float)
    codes /= np.linalg.norm(codes, axis=0)
    areas = np.linalg.solve(codes, inner.matrix(parts, QUIET))
    assert areas.sum(axis=0)[:FLAGS] == pytest.approx(60 * 70 / np.prod(SHAPE), rel=0.03)
    weights = np.array([nnls(parts.W, code)[0] for code in codes.T]).T
    assert weights @ areas == pytest.approx(parts.H, abs=1e-3)


def test_photos_beyond_the_sample_are_estimated_and_never_read(flags, colours, monkeypatch):
    _, _, _, inner = opened(colours, flags[1])
    parts = inner.fit(chosen(rank=2), QUIET)
    monkeypatch.setattr(source, "MOST_PHOTOS", 5)
    read_photos, patches = set(), source.PatchSource.patches

    def counted(self, photo):
        if self.parent:
            read_photos.add(photo)
        return patches(self, photo)

    monkeypatch.setattr(source.PatchSource, "patches", counted)
    *_, sampling = opened(colours, flags[1])
    estimated = sampling.adopt(parts, QUIET)
    sampling.rank(estimated, 20, QUIET)
    assert len(read_photos) == 5
    assert pytest.approx(parts.H, rel=0.15) == estimated.H


def test_saved_parts_apply_to_one_photo_alone(flags, colours):
    photos, truths = flags
    _, bases, basis, inner = opened(colours, truths)
    parts = inner.fit(chosen(rank=2), QUIET)
    alone = Discoverer(index_photos(photos[3:4], colours.vocabulary, QUIET))
    within = alone.inside(alone.adopt(bases, QUIET), basis, "parts")
    restored = within.adopt(FittedBases.from_arrays(parts.to_arrays()), QUIET)
    assert restored.H[:, 0] == pytest.approx(parts.H[:, 3], rel=1e-3)
    assert np.array_equal(within.label_map(restored, 0, SHAPE), inner.label_map(parts, 3, SHAPE))


def test_a_score_is_the_product_of_its_factors(flags, colours):
    *_, inner = opened(colours, flags[1])
    parts = inner.fit(chosen(rank=2), QUIET)
    segment = inner.rank(parts, 1, QUIET)[1][0]
    taken = inner.segment_parts(parts, 1, segment, QUIET)
    assert np.prod([factor.value for factor in taken.factors]) == pytest.approx(segment.score)
    assert taken.terms.sum() == pytest.approx(taken.factors[0].value, rel=1e-4)


def test_a_drawn_region_becomes_a_part(flags, colours):
    truths = flags[1]
    *_, inner = opened(colours, truths)
    parts = inner.fit(chosen(rank=2), QUIET)
    assert not inner.region_column(parts, FLAGS, np.ones(SHAPE, bool), QUIET).any()
    column = inner.region_column(parts, 0, truths[0] == 2, QUIET)
    steered = inner.fit(chosen(rank=2), QUIET, fixed=[column[:, None]])
    held = np.argmax(column @ steered.W)
    assert np.mean(inner.label_map(steered, 1, SHAPE)[truths[1] == 2] == held) > 0.95
    examples = inner.term_examples(steered, column.argmax(), 3, QUIET)
    assert [truths[p][int(y * SHAPE[0]), int(x * SHAPE[1])] for p, x, y, _ in examples] == [2] * 3


def test_kinds_of_a_part_are_its_hues(flags):
    photos, truths = flags
    *_, inner = opened(indexed(photos, "colour-texture", 40), truths)
    parts = inner.fit(chosen(rank=2), QUIET)
    deeper = inner.inside(parts, 0, "kinds")
    kinds = deeper.fit(chosen(rank=2), QUIET)
    strongest = kinds.H[:, :FLAGS].argmax(axis=0)
    assert len(set(strongest[::2])) == len(set(strongest[1::2])) == 1 < len(set(strongest))
    labelled = deeper.label_map(kinds, 0, SHAPE) >= 0
    assert np.array_equal(labelled, inner.label_map(parts, 0, SHAPE) == 0)


@pytest.mark.parametrize("method", ["nmf", "plsa"])
def test_every_method_finds_parts(flags, colours, method):
    *_, inner = opened(colours, flags[1])
    parts = inner.fit(chosen(method, rank=2), QUIET)
    assert agreement(inner, parts, flags[1]) > 0.95


def test_keypoints_have_parts_too(scenes):
    outer = Discoverer(indexed(scenes[:10], "sift", 30))
    inner = outer.inside(outer.fit(chosen(rank=2), QUIET), 0, "parts")
    parts = inner.fit(chosen(rank=None), QUIET)
    assert parts.rank == 4 and all(inner.rank(parts, 3, QUIET))


def test_the_order_of_the_photos_does_not_matter(flags, colours):
    _, bases, basis, inner = opened(colours, flags[1])
    backwards = Discoverer(index_photos(flags[0][::-1], colours.vocabulary, QUIET))
    other = backwards.inside(replace(bases, H=bases.H[:, ::-1]), basis, "parts")
    assert np.array_equal(inner.fit(chosen(rank=3), QUIET).W, other.fit(chosen(rank=3), QUIET).W)


def test_parts_of_a_users_own_signed_grid_are_the_stripes(flags):
    photos, truths = flags

    def grid(image):
        return np.asarray(image, float)[2::4, 2::4] / 128 - 1

    bases = nmfexplorer.discover(photos[0].file.parent, features=grid, rank=2)
    flag = np.bincount(bases.label_map("00.png")[truths[0] > 0]).argmax()
    parts = bases.inside(int(flag), 2, kind="parts")
    labels = np.array([parts.label_map(photo.path) for photo in photos[::2]])  # of one hue
    truth = np.array(truths[::2])
    dark, pale = (np.bincount(labels[truth == stripe], minlength=3) for stripe in (1, 2))
    assert {dark.argmax(), pale.argmax()} == {1, 2}
    assert min(dark.max() / dark.sum(), pale.max() / pale.sum()) > 0.85
