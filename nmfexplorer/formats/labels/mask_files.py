"""Telling masks from photos, before either is opened."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nmfexplorer.formats.files import File, Problem
from nmfexplorer.formats.labels.names import PhotoNames, same_place

_LOSSLESS = (".png", ".bmp", ".tif", ".tiff")
_LOSSY = "it seems to be a mask, and this format blurs classes; save it as PNG"
_MASK_FOLDER = re.compile(
    r"(.*[-_ ])?(labels?|masks?|annotations?|seg|gt|gtfine|ground[-_ ]?truth|trimaps?|scribbles"
    r"|panoptic|segmentation(s|class\w*|object\w*)?)([-_ ].*)?",
    re.IGNORECASE,
)
# Pictures that come with labels, and whose values are not classes.
_BY_PRODUCT = re.compile(r"segmentationobject|visuali[sz]ation|panoptic|scribbles", re.IGNORECASE)
_MASK_ENDING = re.compile(r"[-_.](mask|label|seg|gt)$", re.IGNORECASE)
_OBJECT_ENDING = re.compile(r"_(mask|scribble)_\d+$")  # LabelMe's, one for each painted object


class MaskFile(NamedTuple):
    file: File
    group: str  # the folder of masks that it belongs to
    photo: str  # a name for its photo


def separate_masks(
    images: Sequence[File], named_folder: Path | None
) -> tuple[list[File], list[MaskFile], list[Problem]]:
    """Photos, class masks and unusable masks; the by-products of labelling are left out.

    A folder called `masks` may hold photos of masks, so most of its files must also be named
    after photos. `named_folder` was given as labels, and may be called anything.
    """
    groups, plain = defaultdict(list), []
    for file in images:
        if candidate := _as_mask(file, named_folder):
            groups[candidate.group, file.suffix in _LOSSLESS].append(candidate)
        else:
            plain.append(file)
    names = PhotoNames(file.path for file in plain)
    photos, masks, lossy = list(plain), [], []
    for (group, lossless), members in groups.items():
        paired = sum(_has_photo(member, names, lossless) for member in members)
        if not paired or 2 * paired < min(len(members), len(plain)):
            photos += [member.file for member in members]
        elif _BY_PRODUCT.search(group.rpartition("/")[2]):
            continue
        elif lossless:
            masks += [member for member in members if not _OBJECT_ENDING.search(member.file.stem)]
        else:
            lossy += [Problem(member.file.path, _LOSSY) for member in members]
    return sorted(photos, key=lambda file: file.path), masks, lossy


def _has_photo(mask: MaskFile, names: PhotoNames, lossless: bool) -> bool:
    """Whether a photo has its name. Cameras reuse names, so a JPEG's folder must fit too."""
    paths = names.find(mask.photo).paths
    return bool(paths) and (lossless or any(same_place(path, mask.photo) for path in paths))


def _as_mask(file: File, named_folder: Path | None) -> MaskFile | None:
    folders = file.folder.split("/")
    stem = _OBJECT_ENDING.sub("", _MASK_ENDING.sub("", file.stem))
    if named_folder and file.suffix in _LOSSLESS and file.file.is_relative_to(named_folder):
        below = file.file.parent.relative_to(named_folder).parts
        return MaskFile(file, named_folder.name, "/".join([*below, stem]))
    for depth, folder in enumerate(folders):
        if _MASK_FOLDER.fullmatch(folder):
            photo = "/".join([*folders[:depth], *folders[depth + 1 :], stem])
            return MaskFile(file, "/".join(folders[: depth + 1]), photo)
    if stem != file.stem and file.suffix in _LOSSLESS:
        return MaskFile(file, "", f"{file.folder}/{stem}")
    return None
