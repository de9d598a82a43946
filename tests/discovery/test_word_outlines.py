"""Outlines from how well a word fits each part."""

import numpy as np

from nmfexplorer.discovery.interpretation.outlines import (
    backdrop_handicaps,
    match_box,
    match_mask,
    surest_mask,
)
from nmfexplorer.features.region_vectors import PARTS

# Water, with a boat and its mast in it, and far away a lone part of the sky.
PART_MAP = np.array([[0, 2, 0, 0, 3], [0, 1, 1, 0, 0]])


def test_the_surroundings_of_a_thing_are_left_out_though_they_say_its_name():
    fits = np.array([-2.5, -0.2, -1.2, -1.5])
    assert (match_mask(fits, PART_MAP) == (PART_MAP > 0)).all()
    assert (surest_mask(fits, PART_MAP) == (PART_MAP == 1)).all()
    assert match_box(fits, PART_MAP) == (0.2, 0, 0.6, 1)


def test_water_that_says_boat_as_clearly_as_the_boat_does_is_left_out():
    boat, water = np.full((2, PARTS), -np.inf)
    boat[:2], water[:2] = (-1, -1.3), (-1, -6)
    fits = boat - backdrop_handicaps(water[:, None], PART_MAP)
    assert (match_mask(fits, PART_MAP) == (PART_MAP == 1)).all()


def test_a_match_that_is_everywhere_or_nowhere_has_no_box():
    assert match_box(np.zeros(4), PART_MAP) is None
    assert match_box(np.full(4, -9.0), PART_MAP) is None
