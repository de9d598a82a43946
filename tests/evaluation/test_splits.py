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


@given(st.lists(st.integers(0, 9), min_size=21, max_size=21).filter(lambda each: len({*each}) > 1))
def test_copies_stay_on_one_side_of_a_grouped_split(pictures):
    photos = [replace(p, digest=str(each)) for p, each in zip(PHOTOS, pictures, strict=True)]
    for split in splits_of(photos, ALL, "grouped", 3, 0):
        assert sorted([*split.train, *split.test]) == list(range(21))
        assert not {pictures[p] for p in split.train} & {pictures[p] for p in split.test}


def test_without_copies_a_grouped_split_is_the_papers_split():
    grouped, random = (splits_of(PHOTOS, ALL, kind, 4, 7) for kind in ("grouped", "random"))
    assert [each.test.tolist() for each in grouped] == [each.test.tolist() for each in random]


def test_a_copy_of_a_photo_in_a_held_out_folder_is_not_trained_on():
    photos = [replace(photo, digest="same") if n < 5 else photo for n, photo in enumerate(PHOTOS)]
    for split in splits_of(photos, ALL, "folder", 5, 0):
        assert split.test.min() < 5 <= split.train.min()


def test_copies_of_one_picture_cannot_be_split():
    with pytest.raises(InputError, match="copies or near-copies of one picture"):
        splits_of([replace(photo, digest="same") for photo in PHOTOS], ALL, "grouped", 1, 0)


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
        (ALL, "thirds", 1, "Choose grouped"),
        (ALL, "random", 0, "repeats"),
    ],
)
def test_what_cannot_be_split_is_explained(labelled, kind, repeats, message):
    with pytest.raises(InputError, match=message):
        splits_of(PHOTOS, labelled, kind, repeats, 0)
