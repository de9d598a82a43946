"""Grouping a collection's photos by keyword, folder, split or date."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from nmfexplorer.audits.model import Groups
from nmfexplorer.collection.model import Photo
from nmfexplorer.formats.labels.names import legible
from nmfexplorer.formats.labels.splits import split_of
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.arrays import Array

TOP_FOLDER = "(top folder)"


def named(names_of_photos: Sequence[Iterable[str]]) -> Groups:
    """Return the groups that each photo names. A photo that names none is left out of them all."""
    members: defaultdict[str, list[int]] = defaultdict(list)
    known = np.zeros(len(names_of_photos), bool)
    for position, names in enumerate(names_of_photos):
        for name in set(names):
            members[name].append(position)
            known[position] = True
    ordered = tuple(sorted(members, key=lambda name: (name.casefold(), name)))
    return Groups(ordered, tuple(np.array(members[name]) for name in ordered), known)


def by_keyword(labels: LabelMatrix) -> Groups:
    members = tuple(np.flatnonzero(column) for column in np.ascontiguousarray(labels.confirmed.T))
    return Groups(tuple(map(str, labels.words)), members, labels.tagged)


def by_folder(photos: Sequence[Photo]) -> Groups:
    return named([[legible(photo.folder) or TOP_FOLDER] for photo in photos])


def by_class_folder(photos: Sequence[Photo]) -> Groups:
    """Return the folders without their splits, so that `train/cat` and `test/cat` are `cat`."""
    classes = {
        folder: "/".join(name for name in legible(folder).split("/") if not split_of(name))
        for folder in {photo.folder for photo in photos}
    }
    return named([filter(None, [classes[photo.folder]]) for photo in photos])


def by_split(photos: Sequence[Photo]) -> Groups:
    """Return the training and test photos, and any in a folder for validation."""
    folders = {photo.folder for photo in photos}
    validation = {each for each in folders if "validation" in map(split_of, each.split("/"))}
    return named(
        [
            ["validation" if photo.folder in validation else photo.split] if photo.split else []
            for photo in photos
        ]
    )


def by_date(photos: Sequence[Photo]) -> Groups:
    """Return the years in which the photos were taken, or if that is one, the months or days."""
    days = [photo.taken.date().isoformat() if photo.taken else "" for photo in photos]
    for form in ("YYYY", "YYYY-MM", "YYYY-MM-DD"):
        groups = named([[day[: len(form)]] if day else [] for day in days])
        if groups.can_differ:
            break
    return groups


def leaks(splits: Groups, copies: Array) -> tuple[tuple[int, ...], ...]:
    """Return each set of copies that lies in more than one split."""
    sides = np.zeros(len(copies), int)
    for members in splits.members:
        sides[np.unique(copies[members])] += 1
    sets: defaultdict[int, list[int]] = defaultdict(list)
    for photo in np.flatnonzero((sides[copies] > 1) & splits.known).tolist():
        sets[int(copies[photo])].append(photo)
    return tuple(map(tuple, sets.values()))
