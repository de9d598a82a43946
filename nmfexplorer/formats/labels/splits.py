"""The names of training and test sets, in a table's column or among a data set's folders."""

import functools
import re
import unicodedata
from collections.abc import Iterable

from nmfexplorer.keywords.keyword import fold

_SPLITS = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
}


@functools.lru_cache(maxsize=256)
def split_of(name: str) -> str | None:
    """Return "train", "validation" or "test" for a name like `Train` or `val2017`, else None."""
    return _SPLITS.get(re.sub(r"[\W\d_]", "", unicodedata.normalize("NFKC", fold(name))))


def sides_of(names: Iterable[str]) -> dict[str, str | None]:
    """Return "train", "test" or None for each name.

    Validation photos are trained on, unless there is nothing else to test on.
    """
    splits = {name: split_of(name) for name in names}
    validation = "train" if "test" in splits.values() else "test"
    return {name: validation if split == "validation" else split for name, split in splits.items()}


def sides_of_folders(folders: Iterable[str]) -> dict[str, str | None]:
    """Return the side of each folder like `images/train`. Empty unless both sides are there."""
    names = {folder: next(filter(split_of, folder.split("/")), "") for folder in set(folders)}
    sides = sides_of(names.values())
    if not {"train", "test"} <= set(sides.values()):
        return {}
    return {folder: sides[name] for folder, name in names.items()}
