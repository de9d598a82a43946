from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.evaluation.splits import SplitSettings, make_splits
from nmfexplorer.runtime.errors import InputError
from tests.support.studies import photos_of

PHOTOS = photos_of(np.ones((21, 1), bool))
ALL = np.ones(21, bool)


def splits_of(photos, labelled, kind, repeats, seed):
    return make_splits(photos, labelled, SplitSettings(split=kind, repeats=repeats, seed=seed))


@given(st.sets(st.integers(0, 20), min_size=6), st.sampled_from(["random", "folder"]))
def test_each_labelled_photo_is_on_one_side_and_no_other_photo_on_any(labelled, kind):
    for split in splits_of(PHOTOS, np.isin(range(21), list(labelled)), kind, 3, 0):
        assert sorted([*split.train, *split.test]) == sorted(labelled)
        assert len(split.train) and len(split.test)
        if kind == "folder":
            assert not {PHOTOS[p].folder for p in split.train} & {
                PHOTOS[p].folder for p in split.test
            }
        else:
            assert len(split.train) - len(split.test) in (0, 1)


def test_splits_differ_from_each_other_and_by_seed_but_not_by_their_number():
    def tests(repeats, seed):
        return [tuple(split.test) for split in splits_of(PHOTOS, ALL, "random", repeats, seed)]

    assert tests(5, 0)[:2] == tests(2, 0)
    assert len({*tests(5, 0), *tests(5, 1)}) == 10


def test_the_given_split_is_used_once():
    sides = ["train", "test", None, "train", "test"]
    photos = [replace(photo, split=side) for photo, side in zip(PHOTOS, sides, strict=False)]
    (split,) = splits_of(photos, np.array([1, 1, 1, 0, 1], bool), "given", 10, 0)
    assert (list(split.train), list(split.test)) == ([0], [1, 4])


@pytest.mark.parametrize(
    ("labelled", "kind", "repeats", "message"),
    [
        (ALL & False, "random", 1, "there are none"),
        (np.arange(21) == 3, "random", 1, "only one"),
        (np.arange(21) % 5 == 0, "folder", 1, "in one folder"),
        (ALL, "given", 1, "split column"),
        (ALL, "thirds", 1, "Choose random"),
        (ALL, "random", 0, "repeats"),
    ],
)
def test_what_cannot_be_split_is_explained(labelled, kind, repeats, message):
    with pytest.raises(InputError, match=message):
        splits_of(PHOTOS, labelled, kind, repeats, 0)
