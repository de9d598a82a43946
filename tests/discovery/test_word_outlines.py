"""Outlines from how well a word fits each part."""

import numpy as np

from nmfexplorer.discovery.interpretation.outlines import match_box, match_mask, surest_mask

# Water, with a boat and its mast in it, and far away a lone part of the sky.
PART_MAP = np.array([[0, 2, 0, 0, 3], [0, 1, 1, 0, 0]])


def test_the_surroundings_of_a_thing_are_left_out_though_they_say_its_name():
    fits = np.array([-2.5, -0.2, -1.2, -1.5])
    assert (match_mask(fits, PART_MAP) == (PART_MAP > 0)).all()
    assert (surest_mask(fits, PART_MAP) == (PART_MAP == 1)).all()
    assert match_box(fits, PART_MAP) == (0.2, 0, 0.6, 1)


def test_a_match_that_is_everywhere_or_nowhere_has_no_box():
    assert match_box(np.zeros(4), PART_MAP) is None
    assert match_box(np.full(4, -9.0), PART_MAP) is None
