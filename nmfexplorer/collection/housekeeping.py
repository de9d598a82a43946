"""Folders that other programs keep for themselves: bins, snapshots, thumbnails and libraries."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from nmfexplorer.runtime.errors import InputError

# Names that an album could have, such as Trash or Thumbnails, are not here.
_FOLDER_NAMES = {
    "recycle bins": (
        r"[#@.]recycle|\.@recycle|\$recycle\.bin|(?-i:RECYCLER)|\.d?trash(es)?|\.?trash-\d+"
        r"|@sharebin|network trash folder|files_trashbin"
    ),
    "snapshots and old versions": (
        r"[#@.~]snapshots?|@recently-snapshot|@sharesnap|@gmt[-+][-+.\d]+|\.zfs|\.stversions"
        r"|backups\.backupdb|files_versions|\.picasaoriginals|\.sync|\.dropbox\.cache"
    ),
    "thumbnails and caches": (
        r"@eadir|\.?@__thumb|@transcode|\.(sh_)?thumbnails|\.thumbs|\.wdmc|ipod photo cache"
        r"|(?-i:THMBNL)"
    ),
    "system folders": (
        r"__macosx|\.appledouble|system volume information|lost\+found|found\.\d{3}|@tmp"
        r"|temporary items"
    ),
}
_FOLDERS = {kind: re.compile(names, re.IGNORECASE) for kind, names in _FOLDER_NAMES.items()}


class _Package(NamedTuple):
    program: str
    name: str  # a pattern for the folder's name
    content: str  # a pattern for the paths inside it that hold originals or lead to them
    evidence: tuple[str, ...] = ()  # it must hold one of these, if its name is not enough


_ORIGINALS = r"(originals|masters)(/.*)?"
_PACKAGES = (
    _Package("Apple Photos", r".*\.photoslibrary", _ORIGINALS),
    _Package("iPhoto", r".*\.(migrated)?photolibrary", _ORIGINALS),
    _Package("Aperture", r".*\.(migrated)?aplibrary", _ORIGINALS),
    _Package("Lightroom", r"mobile downloads\.lrdata", r".*"),
    _Package("Lightroom", r".*\.(lrdata|lrcat-data)", ""),
    _Package("Lightroom", r".*\.lrlibrary", rf"{_ORIGINALS}|[^/]*/{_ORIGINALS}|[^/.]+"),
    _Package("Capture One", r".*\.cocatalog", _ORIGINALS),
    _Package("Capture One", "captureone", "", ("Cache",)),
    _Package("iPhoto", r"iphoto library.*", _ORIGINALS, ("Originals", "Masters")),
    _Package("Apple Photos", r".*library.*", _ORIGINALS, ("database/Photos.sqlite",)),
)
_ANY_PACKAGE = re.compile("|".join(package.name for package in _PACKAGES), re.IGNORECASE)


class Library(NamedTuple):
    """A package in which a photo manager keeps its database, previews and originals."""

    folder: Path
    package: _Package

    def holds_content(self, folder: Path) -> bool:
        """Whether a folder, which is this one or inside it, may hold or lead to originals."""
        inside = "/".join(folder.relative_to(self.folder).parts)
        content = self.package.content
        return bool(content and (not inside or re.fullmatch(content, inside, re.IGNORECASE)))

    def is_bare(self) -> bool:
        """Whether it has only folders of originals, and none of its program's own files."""
        return all(each.is_dir() and self.holds_content(each) for each in self.folder.glob("*"))


def library_around(folder: Path) -> Library | None:
    """The innermost library that a real path is in, or is."""
    for depth in range(len(folder.parts), 0, -1):
        if _ANY_PACKAGE.fullmatch(name := folder.parts[depth - 1]):
            place = Path(*folder.parts[:depth])
            for package in _PACKAGES:
                if re.fullmatch(package.name, name, re.IGNORECASE) and _is_evident(place, package):
                    return Library(place, package)
    return None


def housekeeping_kind(folder: Path) -> str | None:
    """What another program keeps in a folder, such as "recycle bins"; None for the user's own."""
    for kind, names in _FOLDERS.items():
        if names.fullmatch(folder.name):
            return kind
    if folder.name == "Trash" and any(folder.parent.glob("*.cosessiondb")):  # Capture One's
        return "recycle bins"
    library = library_around(folder)
    if library and not library.holds_content(folder):
        return f"the previews and data of {library.package.program}"
    return None


def refuse_previews(root: Path) -> None:
    """Refuse to open a library's previews. A bin or a snapshot that is asked for is opened."""
    library = library_around(root)
    if library and not library.holds_content(root):
        remedy = (
            f"Open {library.folder} for its originals, or the folder that they were imported from."
            if library.package.content
            else "Open the folder of the originals."
        )
        raise InputError(
            f"{root} holds the previews and data of {library.package.program}, and no photos of "
            f"your own. {remedy}"
        )


def refuse_writing(folder: Path, is_mirror: Callable[[Library], bool] | None = None) -> None:
    """Refuse a real path inside a library, whose program may delete or trip over a strange file.

    `is_mirror` recognises a folder that only has a library's name, because an export made it.
    """
    library = library_around(folder)
    if library and not (is_mirror and is_mirror(library)):
        raise InputError(
            f"Cannot write in {folder}: {library.folder.name} belongs to "
            f"{library.package.program}, and a change could damage it. Choose a place outside it."
        )


def _is_evident(folder: Path, package: _Package) -> bool:
    paths = (folder / each for each in package.evidence)
    return not package.evidence or any(map(os.path.exists, paths))
