"""Checks of whether a score flatters: copies across the split, and photos alike within folders."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.collection.model import Photo
from nmfexplorer.evaluation.splits import SplitPositions, SplitSettings, make_splits
from nmfexplorer.evaluation.study import Study
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError

_VERY_DIFFERENT = 0.1  # in E_ns
_FOLDER_SPLITS = 3
_FEWEST_PHOTOS = 50  # with fewer, two splits differ that much by chance
_LARGE_GROUP = 0.2  # of the photos


def copies_caveat(split: SplitPositions, copies: Array) -> str:
    """Return a warning if copies lie on both sides of a split or make up much of one side."""
    if leaked := int(split.leaked(copies).sum()):
        return (
            f"{leaked:,} of the {len(split.test):,} test photos of a split have a copy or "
            "near-copy among its training photos, which flatters the score. The grouped split "
            "keeps them together."
        )
    sizes = np.bincount(copies[np.concatenate([split.train, split.test])])
    if sizes.max() > max(_LARGE_GROUP * sizes.sum(), 2):
        return (
            f"{sizes.max():,} of the {sizes.sum():,} photos are copies or near-copies of one "
            "another, and stay on one side of each split. The score rests on few pictures."
        )
    return ""


def folder_study(
    study: Study,
    photos: Sequence[Photo],
    copies: Array,
    method: AnnotationSettings,
    splits: SplitSettings,
) -> Study | None:
    """Return a grouped study with whole folders held out, or None if that would say nothing.

    It says nothing where the folders are the classes, since their keywords cannot be learnt.
    """
    tagged, keywords = study.labels.tagged, study.labels.confirmed
    if splits.split != "grouped" or splits.train_size is not None or tagged.sum() < _FEWEST_PHOTOS:
        return None
    by_folder = splits.using(split="folder", repeats=min(splits.repeats, _FOLDER_SPLITS))
    try:
        held_out = replace(study, splits=make_splits(photos, tagged, by_folder, copies))
        held_out.resolve(method)
    except InputError:  # there is one folder, or too few photos on one side for the rank
        return None
    positions = np.flatnonzero(tagged).tolist()
    kinds = {(photos[each].folder, keywords[each].tobytes()) for each in positions}
    folders_are_classes = len(kinds) == len({folder for folder, _ in kinds})
    return None if folders_are_classes else held_out


def folder_caveat(usual: float, by_folder: float) -> str:
    """Return a sentence with both values of E_ns if they are very different."""
    if abs(usual - by_folder) < _VERY_DIFFERENT:
        return ""
    return (
        f"With whole folders held out, E_ns is {by_folder:.2f} and not {usual:.2f}. That is the "
        "better guide to photos from a new album, place or source."
    )
