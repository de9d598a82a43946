from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.discovery.scores import Best, overlap_scores, pixel_scores
from nmfexplorer.formats.labels.outlines import Region
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress


def rows(first, last):
    mask = np.zeros((10, 10), bool)
    mask[first:last] = True
    return mask


@dataclass
class Bands:
    bands: tuple

    def regions(self, shape):
        return [Region(label, rows(first, last)) for label, first, last in self.bands]


class Damaged:
    def regions(self, shape):
        raise InputError("The mask is cut short.")


def photo(outlines):
    return Photo("a.png", Path("a.png"), 10, 10, "digest", outlines=outlines)


STREET = photo(Bands((("sky", 0, 4), ("car", 5, 6), ("car", 7, 10))))
YARD = photo(Bands((("car", 0, 2),)))


def test_rho_takes_the_best_object_of_a_class_and_zero_where_there_is_none():
    ranking = (
        (RankedSegment(0, 1, rows(0, 3)), RankedSegment(1, 1, rows(0, 4))),
        (RankedSegment(0, 1, rows(5, 10)), RankedSegment(1, 1, rows(0, 2))),
    )
    overlaps = overlap_scores([STREET, YARD], ranking, Progress())
    assert overlaps.classes == ("car", "sky")
    assert overlaps.rho == pytest.approx(np.array([[0.5 / 2, 1.6 / 2], [0.75 / 2, 0]]))
    assert overlaps.best == {"car": Best(0.8, 1), "sky": Best(0.375, 0)}


def test_a_basis_cannot_win_by_having_few_segments():
    good = RankedSegment(1, 1, rows(0, 2))
    ranking = ((good,), (good, RankedSegment(0, 1, rows(5, 10))), ())
    assert overlap_scores([STREET, YARD], ranking, Progress()).rho[0].tolist() == [0.5, 0.8, 0]


def test_photos_without_readable_outlines_are_left_out():
    warnings = []
    ranking = (tuple(RankedSegment(number, 1, rows(0, 2)) for number in range(3)),)
    photos = [YARD, photo(None), photo(Damaged())]
    overlaps = overlap_scores(photos, ranking, Progress(on_warning=warnings.append))
    assert overlaps.best == {"car": Best(1.0, 0)}
    assert "cut short" in warnings[0]
    assert overlap_scores([photo(None)] * 3, ranking, Progress()).best == {}


def test_pixel_scores_match_one_basis_to_each_class_and_ignore_unoutlined_pixels():
    labels = np.repeat([1, 1, 1, -1, 1, 1, 0, 0, 0, 0], 10).reshape(10, 10)
    scores = pixel_scores([STREET, photo(None)], lambda _, shape: labels, 2, Progress())
    assert scores.classes == {"car": Best(3 / 4, 0), "sky": Best(3 / 5, 1)}
    assert scores.mean_iou == pytest.approx(0.675)


def test_a_class_left_without_a_basis_scores_zero():
    scores = pixel_scores([STREET], lambda _, shape: np.where(rows(0, 4), 0, -1), 1, Progress())
    assert scores.classes == {"car": Best(0.0, None), "sky": Best(1.0, 0)}
