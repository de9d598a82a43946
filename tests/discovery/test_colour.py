"""Bases of colour alone, on painted maps and slides."""

import cv2
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.features.index import index_photos
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from tests.support.collections import read
from tests.support.discovery import chosen, indexed
from tests.support.painted_maps import PALETTE, SEA, folder_of, painted_map

QUIET = Progress()


def fitted(folder, pictures, rank):
    finder = Discoverer(indexed(read(folder_of(folder, pictures)).photos, "colour", None))
    return finder, finder.fit(chosen(rank=rank), QUIET)


def worst_overlap(finder, bases, truths):
    """Return the lowest IoU of any class with the basis that is matched to it."""
    table = np.zeros((bases.rank, bases.rank))
    for photo, truth in enumerate(truths):
        np.add.at(table, (truth, finder.label_map(bases, photo, truth.shape)), 1)
    overlaps = table / (table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table)
    return overlaps[linear_sum_assignment(overlaps, maximize=True)].min()


@pytest.mark.parametrize(("count", "shape"), [(1, (1100, 1400)), (16, (150, 200))])
def test_every_pixel_of_a_map_is_labelled_however_few_the_pictures(tmp_path, count, shape):
    truths = [painted_map(seed, shape) for seed in range(count)]
    finder, bases = fitted(tmp_path, [PALETTE[truth] for truth in truths], 4)
    assert worst_overlap(finder, bases, truths) > 0.99
    assert all(finder.rank(bases, 5, QUIET))


def test_a_tile_of_open_sea_stays_sea(tmp_path):
    truths = [*(painted_map(seed, (90, 120)) for seed in range(4)), np.full((90, 120), SEA)]
    finder, bases = fitted(tmp_path, [PALETTE[truth] for truth in truths], 4)
    assert worst_overlap(finder, bases, truths) > 0.99


def test_the_tint_of_the_lamp_takes_no_basis(tmp_path):
    random, truths, pictures = np.random.default_rng(0), [], []
    for number in range(14):
        truth = np.zeros((80, 80), np.uint8)
        middle = random.integers(30, 50, 2).tolist()
        cv2.circle(cv2.circle(truth, middle, 26, 1, -1), middle, 14, 2, -1)
        lamp = np.array([250, 250, 150 if number % 2 else 245])
        passed = np.array([[1, 1, 1], [0.8, 0.65, 0.75], [0.45, 0.15, 0.5]])[truth]
        pictures.append(lamp * passed + random.normal(0, 5, passed.shape))
        truths.append(truth)
    assert worst_overlap(*fitted(tmp_path, pictures, 3), truths) > 0.85


def test_kinds_of_a_colour_are_its_shades(tmp_path):
    truth = np.repeat(np.arange(90)[None] // 30, 60, axis=0)
    shades = np.array([[250, 250, 250], [20, 90, 20], [40, 130, 30]])
    finder, bases = fitted(tmp_path, [shades[truth]], 2)
    inner = finder.inside(bases, finder.label_map(bases, 0, truth.shape)[0, -1], "kinds")
    kinds = inner.fit(chosen(rank=None), QUIET)
    labels = inner.label_map(kinds, 0, truth.shape)
    assert kinds.rank == 2
    assert np.array_equal(labels, np.array([-1, labels[0, 45], 1 - labels[0, 45]])[truth])


def test_a_colour_that_was_never_seen_is_unexplained(tmp_path):
    picture = PALETTE[painted_map(0, (90, 120))]
    finder, bases = fitted(tmp_path / "known", [picture], 4)
    picture[:, :60] = 200, 0, 0
    stained = read(folder_of(tmp_path / "new", [picture])).photos
    other = Discoverer(index_photos(stained, finder.index.vocabulary, QUIET))
    left = other.unexplained_map(bases, 0)
    assert left[:, :60].min() > 0.9 and left[:, 60:].max() < 0.05


def test_a_picture_that_has_gone_is_painted_from_the_cache(tmp_path):
    truth = painted_map(1, (90, 120))
    finder, bases = fitted(tmp_path, [PALETTE[truth]], 4)
    before = finder.label_map(bases, 0, truth.shape)
    (tmp_path / "00.png").unlink()
    assert np.array_equal(Discoverer(finder.index).label_map(bases, 0, truth.shape), before)


def test_the_terms_limit_the_rank(tmp_path):
    finder, bases = fitted(tmp_path, [PALETTE[painted_map(1, (90, 120))]], None)
    assert bases.rank == 4
    with pytest.raises(InputError, match="too high for 4 terms"):
        finder.fit(chosen(rank=5), QUIET)


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (4, 1), (3, 700)])
def test_tiny_and_blank_pictures_have_one_basis(tmp_path, shape):
    finder, bases = fitted(tmp_path, [np.full((*shape, 3), 90)], None)
    assert not finder.label_map(bases, 0, shape).any()
    assert finder.rank(bases, 1, QUIET)[0][0].area == 1
