"""Sorting a collection's files into photos, masks and possible label files, by name alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nmfexplorer.collection.listing import list_files, too_many_photos
from nmfexplorer.formats.files import File, Problem
from nmfexplorer.formats.images.pixels import PHOTO_SUFFIXES, RAW_SUFFIXES
from nmfexplorer.formats.labels.legends import LEGEND_NAME
from nmfexplorer.formats.labels.mask_files import MaskFile, separate_masks
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_PHOTOS
from nmfexplorer.runtime.progress import Progress

_UNSUPPORTED = {
    **dict.fromkeys(
        (".gif", ".avif", ".jxl", ".jp2", ".psd", ".ppm", ".pgm"), "save it as JPEG or PNG"
    ),
    **dict.fromkeys((".xls", ".ods", ".numbers"), "save it as xlsx or CSV"),
}


@dataclass(frozen=True)
class Inventory:
    photos: list[File]
    masks: list[MaskFile]
    masks_given: bool  # the user named their folder or their legend as the labels
    given: list[File]  # what the user named as the labels
    others: list[File]
    skipped: list[Problem]


def take_inventory(root: Path, labels: Path | None, progress: Progress) -> Inventory:
    if not root.is_dir():
        state = "is not a folder" if root.exists() else "does not exist"
        raise InputError(f"{root} {state}. Give a folder of photos.")
    files, skipped = list_files(root, "", progress)
    labels = labels.expanduser().resolve() if labels else None
    given = _given_files(labels, root, progress) if labels else []
    named = {file.location for file in given}
    photos, masks, lossy = _photos_and_masks(root, files, labels, given)
    if len(photos) > MAX_PHOTOS:
        raise too_many_photos(root)
    skipped += lossy
    skipped += [
        Problem(file.path, f"{file.suffix} files are not supported; {_UNSUPPORTED[file.suffix]}")
        for file in files
        if file.suffix in _UNSUPPORTED
    ]
    if not photos and not skipped:
        raise InputError(
            f"{root} holds no photos. Give a folder with JPEG, PNG, TIFF, WebP, BMP, HEIC or "
            "camera RAW files in it or below it."
        )
    given_masks = [mask for mask in masks if mask.file.location in named]
    return Inventory(
        photos,
        given_masks or masks,
        bool(given_masks) or any(LEGEND_NAME.fullmatch(file.name) for file in given),
        [file for file in given if file.suffix not in PHOTO_SUFFIXES],
        [f for f in files if f.suffix not in PHOTO_SUFFIXES and f.location not in named],
        skipped,
    )


def _given_files(labels: Path, root: Path, progress: Progress) -> list[File]:
    if not labels.exists():
        raise InputError(f"The labels {labels} do not exist. Check the path.")
    if remedy := _UNSUPPORTED.get(labels.suffix.lower()):
        raise InputError(f"Cannot read {labels}: {remedy}.")
    if labels.suffix.lower() in (".yaml", ".yml"):
        labels = labels.parent  # YOLO's list of classes stands for the label files below it
    if not labels.is_dir():
        return [File.at(labels, root)]
    prefix = "" if labels == root else f"{File.at(labels, root).path}/"
    return list_files(labels, prefix, progress)[0]


def _photos_and_masks(
    root: Path, files: list[File], labels: Path | None, given: list[File]
) -> tuple[list[File], list[MaskFile], list[Problem]]:
    """Separate photos from masks. An image outside the collection can only be a mask."""
    outside = dict.fromkeys(file for file in given if not file.file.is_relative_to(root))
    images = [file for file in (*files, *outside) if file.suffix in PHOTO_SUFFIXES]
    holds_photos = labels and root.is_relative_to(labels)
    photos, masks, lossy = separate_masks(images, None if holds_photos else labels)
    return _without_raw_twins([file for file in photos if file not in outside]), masks, lossy


def _without_raw_twins(files: Sequence[File]) -> list[File]:
    """Drop each RAW file that has a developed photo of the same name beside it."""
    if not any(file.suffix in RAW_SUFFIXES for file in files):
        return list(files)
    developed = {(f.folder, f.stem.lower()) for f in files if f.suffix not in RAW_SUFFIXES}
    return [
        file
        for file in files
        if file.suffix not in RAW_SUFFIXES or (file.folder, file.stem.lower()) not in developed
    ]
