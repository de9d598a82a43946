"""Which XMP sidecars belong to which photo: the one rule for reading and for writing them.

A sidecar belongs to the first of these that its folder has:

1. the photo of exactly its name, as `a.jpg` for `a.jpg.xmp`;
2. the photos of exactly its stem, as `a.jpg` for `a.xmp`;
3. the same in another letter case or Unicode form, unless that leaves a choice;
4. the developed photo of a RAW file that is not there, as `a.jpg` for `a.CR2.xmp`;
5. the photo that darktable derived it from, as `a.jpg` for `a_01.jpg.xmp`.

A RAW file's sidecars also belong to the developed photo beside it. A sidecar that two photos share
gives way to one that has a photo's whole name.
"""

import functools
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from nmfexplorer.formats.files import File, LabelError, read_bytes
from nmfexplorer.formats.images.pixels import PHOTO_SUFFIXES, RAW_SUFFIXES
from nmfexplorer.formats.metadata.reading import xmp_properties

_XMP = ".xmp"
_VERSION = re.compile(r"(?P<stem>.+)(?P<number>_\d{2,})(?P<suffix>\.[^./]+)")
# The rule looks at the same few names many times in a row.
_remembered = functools.lru_cache(maxsize=64)


class SidecarNames:
    """Matches the sidecars and photos among some paths.

    Parameters
    ----------
    paths
        Those of the photos and the sidecars, with forward slashes. Others are ignored.
    root
        Where the sidecars' paths start. Without it, darktable's versions are not recognised.
    """

    def __init__(self, paths: Iterable[str], root: Path | None = None) -> None:
        self._root = root
        self._photos: dict[str, list[str]] = defaultdict(list)  # by folded stem
        self._sidecars: dict[str, list[str]] = defaultdict(list)  # by each stem that they may have
        for path in sorted(set(paths)):
            if _suffix(path) in PHOTO_SUFFIXES:
                self._photos[_folded(_stem(path))].append(path)
            elif _suffix(path) == _XMP:
                for stem in _possible_stems(path):
                    self._sidecars[stem].append(path)

    @classmethod
    def in_folder(cls, photos: Path, sidecars: Path) -> "SidecarNames":
        """Match by file name the photos in one folder and the sidecars in it or in another."""
        names = [name for name in _listing(photos) if _suffix(name) != _XMP]
        names += [name for name in _listing(sidecars) if _suffix(name) == _XMP]
        return cls(names, sidecars)

    def of(self, photo: str) -> dict[str, str]:
        """Return a photo's sidecars by their endings, such as `.jpg.xmp`, `.xmp` or `.cr2.xmp`."""
        found: dict[str, str] = {}
        candidates = self._sidecars.get(_folded(_stem(photo)), ())
        for sidecar in sorted(candidates, key=lambda each: _looseness(each, photo)):
            if photo in self.claimants(sidecar, photo):
                found.setdefault(_ending(sidecar, photo), sidecar)
        if _suffix(photo) + _XMP in found:
            return {end: path for end, path in found.items() if self.is_only_for(path, photo)}
        return found

    def photos_of(self, sidecar: str) -> list[str]:
        """Return the photos that a sidecar belongs to."""
        return [photo for photo in self.claimants(sidecar) if sidecar in self.of(photo).values()]

    def is_only_for(self, sidecar: str, photo: str) -> bool:
        """Return whether a sidecar of this name would belong to the photo and to no other."""
        pair = {*self.raw_files(photo), *self._developed(photo)}
        return set(self.claimants(sidecar, photo)) - pair == {photo}

    def raw_files(self, photo: str) -> list[str]:
        """Return the RAW files that a photo was developed from."""
        raws = (each for each in self._with_stem(_stem(photo), photo) if _is_raw(each))
        return [raw for raw in raws if photo in self._developed(raw, photo)]

    def namesakes(self, sidecar: str) -> list[str]:
        """Return the photos beside a sidecar with its stem, whatever their case and extension."""
        return [photo for stem in _own_stems(sidecar) for photo in self._photos.get(stem, ())]

    def claimants(self, sidecar: str, *known: str) -> list[str]:
        """Return the photos that a sidecar's name fits, even if they have a better one.

        `known` are photos that may be missing from the paths.
        """
        name = _stem(sidecar)
        alike = self._with_stem(_stem(name), *known)
        if name in alike:
            return [name, *self._developed(name, *known)]
        by_name = [photo for photo in alike if _folded(photo) == _folded(name)]
        by_stem = self._with_stem(name, *known)
        if exact := [photo for photo in by_stem if _stem(photo) == name]:
            named = exact
        elif by_name:
            named = by_name if len(by_name) == 1 else []
        elif by_stem:
            named = by_stem if len(set(map(_stem, by_stem))) == 1 else []
        else:
            return self._developed(name, *known) or self._derived_from(sidecar, *known)
        developed = [photo for each in named for photo in self._developed(each, *known)]
        return list(dict.fromkeys([*named, *developed]))

    def _developed(self, raw: str, *known: str) -> list[str]:
        if not _is_raw(raw):
            return []
        photos = [photo for photo in self._with_stem(_stem(raw), *known) if not _is_raw(photo)]
        return [photo for photo in photos if _stem(photo) == _stem(raw)] or photos

    def _derived_from(self, sidecar: str, *known: str) -> list[str]:
        """The name alone is no proof: `a_01.jpg.xmp` may be left from a deleted `a_01.jpg`."""
        version = _VERSION.fullmatch(_stem(sidecar))
        if not version or not self._root or not self._with_stem(version["stem"], *known):
            return []
        original, stated = version["stem"] + version["suffix"], []
        with suppress(LabelError, OSError):
            packet = read_bytes(File(sidecar, str(self._root / sidecar)))
            stated = xmp_properties(packet).get("xmpMM:DerivedFrom", [])
        if _folded(original.rpartition("/")[2]) not in map(_folded, stated):
            return []
        return self.claimants(original + _XMP, *known)

    def _with_stem(self, stem: str, *known: str) -> list[str]:
        key = _folded(stem)
        photos = self._photos.get(key, [])
        return photos + [
            each for each in known if each not in photos and _folded(_stem(each)) == key
        ]


def is_version(ending: str) -> bool:
    """Return whether an ending, such as `_01.jpg.xmp`, is that of a further darktable version."""
    return ending.startswith("_")


def _own_stems(sidecar: str) -> list[str]:
    name = _stem(sidecar)
    stems = [name, _stem(name)] if _suffix(name) in PHOTO_SUFFIXES else [name]
    return [_folded(stem) for stem in stems]


def _possible_stems(sidecar: str) -> list[str]:
    version = _VERSION.fullmatch(_stem(sidecar))
    return _own_stems(sidecar) + ([_folded(version["stem"])] if version else [])


def _ending(sidecar: str, photo: str) -> str:
    return _folded(sidecar).removeprefix(_folded(_stem(photo)))


def _looseness(sidecar: str, photo: str) -> tuple[bool, bool, bool]:
    """Order sidecars whose names differ only in letter case, with the exact one first."""
    return _stem(sidecar) != photo, not sidecar.startswith(_stem(photo)), not sidecar.endswith(_XMP)


def _listing(folder: Path) -> list[str]:
    return os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208


@_remembered
def _folded(path: str) -> str:
    """Fold the file's name only, since `Trip` and `trip` may be two folders."""
    folder, slash, name = path.rpartition("/")
    return folder + slash + unicodedata.normalize("NFC", name).casefold()


@_remembered
def _suffix(path: str) -> str:
    return File(path, "").suffix


@_remembered
def _stem(path: str) -> str:
    return path.rpartition(".")[0] if _suffix(path) else path


def _is_raw(path: str) -> bool:
    return _suffix(path) in RAW_SUFFIXES
