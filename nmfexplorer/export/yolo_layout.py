"""Where each photo's copy and labels lie in a YOLO set, and which photos are for validation."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from nmfexplorer.collection.copies import copy_groups
from nmfexplorer.collection.model import Photo

_ONE_IN = 5  # of the pictures is for validation


@dataclass(frozen=True)
class YoloPaths:
    """Paths within the set, with forward slashes."""

    image: str
    labels: str


def places(photos: Sequence[Photo]) -> list[YoloPaths]:
    """Return a place for each photo. Photos of one stem get `a.jpg`, `a-2.jpg` and so on."""
    paths = [PurePosixPath(_printable(photo.path)) for photo in photos]
    if not all(path.parts[:-1][:1] == ("images",) for path in paths):
        paths = ["images" / path for path in paths]
    plain = [_place(path, "") for path in paths]
    reserved = {place.labels.casefold() for place in plain}
    taken, found = set(), []
    for path, place in zip(paths, plain, strict=True):
        if place.labels.casefold() in taken:
            numbered = (_place(path, f"-{number}") for number in itertools.count(2))
            place = next(each for each in numbered if each.labels.casefold() not in reserved)
            reserved.add(place.labels.casefold())
        taken.add(place.labels.casefold())
        found.append(place)
    return found


def split(photos: Sequence[Photo]) -> tuple[list[bool], list[bool]]:
    """Return whether each photo is for training, and whether it is for validation.

    The label table's split is used if it has both sides. Otherwise a fifth of the pictures are
    held out, and copies, near-copies and bursts stay together.
    """
    if {"train", "test"} <= {photo.split for photo in photos}:
        held_out = [photo.split == "test" for photo in photos]
    else:
        groups = copy_groups(photos).tolist()
        by_digest = sorted(zip((photo.digest for photo in photos), groups, strict=True))
        pictures = list(dict.fromkeys(group for _, group in by_digest))
        if len(pictures) == 1:  # training needs something on both sides
            return [True] * len(photos), [True] * len(photos)
        chosen = set(pictures[::_ONE_IN])
        held_out = [group in chosen for group in groups]
    return [not each for each in held_out], held_out


def _place(path: PurePosixPath, number: str) -> YoloPaths:
    stem = f"/{path.parent}/{path.stem}{number}"
    # ultralytics finds the labels by replacing the last folder named images.
    before, _, after = stem.rpartition("/images/")
    return YoloPaths(f"{stem[1:]}.jpg", f"{before}/labels/{after}.txt"[1:])


def _printable(path: str) -> str:
    """Return a path that can stand on one line of a UTF-8 list of photos."""
    return "".join(letter if letter.isprintable() else "_" for letter in path)
