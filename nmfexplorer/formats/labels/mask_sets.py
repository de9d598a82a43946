"""The sets of pictures that could be masks, going by their paths."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nmfexplorer.formats.files import File
from nmfexplorer.formats.images.pixels import RAW_SUFFIXES
from nmfexplorer.formats.labels.mask_names import MASK_WORD, Partners

#: Pictures that come with labels, and whose values are not classes.
BY_PRODUCT = re.compile(r"segmentationobject|visuali[sz]ation|panoptic|scribble|superpixel", re.I)

_LOSSLESS = (".png", ".bmp", ".tif", ".tiff", ".gif", ".pbm", ".pgm", ".ppm", ".pnm")


class MaskSet(NamedTuple):
    """What the pictures have in common that are judged together."""

    group: str
    mark: str  # the folder or the ending that they share
    is_named: bool  # a word in their paths, or the user, calls them masks
    is_lossless: bool

    @property
    def is_by_product(self) -> bool:
        return bool(self.group and BY_PRODUCT.search(self.mark.rpartition("/")[2]))


def possible_sets(images: Sequence[File], named_folder: Path | None) -> dict[MaskSet, list[File]]:
    """Return the pictures that could be masks by their names, in sets."""
    kinds = {file: kind for file in images if (kind := _named_set(file, named_folder))}
    others = [file for file in images if file.suffix in _LOSSLESS and file not in kinds]
    if others:
        partners = Partners((file for file in images if file not in kinds), others)
        for file in others:
            if (ending := partners.ending_of(file)) is not None:
                mark = re.sub(r"\d", "", ending) or f"{file.folder}/"
                kinds[file] = MaskSet("", mark, is_named=False, is_lossless=True)
    sets = defaultdict(list)
    for file, kind in kinds.items():
        sets[kind].append(file)
    return sets


def _named_set(file: File, named_folder: Path | None) -> MaskSet | None:
    is_lossless = file.suffix in _LOSSLESS
    if file.suffix in RAW_SUFFIXES:
        return None
    groups = _mask_folders(file.folder)
    if named_folder and file.file.is_relative_to(named_folder):
        return MaskSet(named_folder.name, groups[-1] if groups else "", True, is_lossless)
    if groups:
        return MaskSet(groups[0], groups[-1], True, is_lossless)
    if MASK_WORD.search(file.stem.rstrip("0123456789")):
        last_word = re.split("[-_. ]", file.stem)[-1]
        return MaskSet("", "" if re.search(r"\d", last_word) else last_word, True, is_lossless)
    return None


@functools.lru_cache(maxsize=1 << 12)
def _mask_folders(folder: str) -> list[str]:
    """Return the folders along a path that are named like those of masks, outermost first."""
    names = folder.split("/")
    return ["/".join(names[: at + 1]) for at, name in enumerate(names) if MASK_WORD.search(name)]


def place_of(file: File, named_folder: Path | None) -> str:
    """Return a mask's folder without the words that call it one: `train_labels` gives `train`."""
    folder = file.folder
    if named_folder and file.file.is_relative_to(named_folder):
        folder = "/".join(file.file.parent.relative_to(named_folder).parts)
    names = (MASK_WORD.sub("", name).strip("-_. ") for name in folder.split("/"))
    return "/".join(filter(None, names))
