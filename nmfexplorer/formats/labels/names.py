"""Matching the image names in label files to photos."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from nmfexplorer.formats.images.pixels import PHOTO_SUFFIXES
from nmfexplorer.formats.text import decode
from nmfexplorer.keywords.keyword import fold

# These say what a folder holds and not whose it is: images/train/a.jpg has labels/train/a.txt.
_ROLE_FOLDERS = {
    *("", ".", "..", "images", "image", "img", "imgs", "jpegimages", "photos"),
    *("labels", "label", "annotations", "annotation", "masks", "mask", "segmentationclass"),
}

_LOOKALIKES = str.maketrans("\\‘’“”–—", "/''\"\"--")

_UNDECODED = re.compile("[\udc80-\udcff]")  # how Python keeps a file name's foreign bytes

# Label Studio puts eight hexadecimal digits before an uploaded file's name. A date is not that.
_UPLOAD = re.compile(r"(?!(?:19|20)\d\d[01]\d[0-3]\d)[0-9a-f]{8}(?:-|__)(.+)")
_ADDRESS = re.compile(r".*/data/local-files/?\?d=([^&]*).*|\w+://([^?#]*).*")

_Parts = tuple[str, ...]


class NameMatch(NamedTuple):
    """The photos that a name fits. It is matched only if there is exactly one."""

    paths: Sequence[str]
    looseness: int = 0  # 0 when the name says all there is to say about the photo's place


class PhotoNames:
    """An index of photo paths that tolerates other case, slashes, extensions and prefixes."""

    def __init__(self, paths: Iterable[str], excluded: Iterable[str] = ()) -> None:
        #: Photos that were left out. They are still found, or their labels would go to namesakes.
        self.excluded = frozenset(excluded)
        self._paths = dict.fromkeys([*paths, *sorted(self.excluded)])

    def find(self, name: str, near: str = "") -> NameMatch:
        """`near` is the folder of the file in which the name stands."""
        for path in (f"{near}/{name}", name):
            if path in self._paths:
                return NameMatch([path])
        match = self._find_loosely(name, near)
        if match.paths:
            return match
        address = _ADDRESS.fullmatch(name)
        plain = unquote(address[1] or address[2] or "" if address else name)
        if plain != name and (match := self._find_loosely(plain, near)).paths:
            return match
        return self._find_upload(plain)

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def in_folder(self, folder: str) -> Sequence[str]:
        return self._by_folder.get(folder, ())

    def _find_loosely(self, name: str, near: str) -> NameMatch:
        parts, suffix = _split(name)
        start = next((at for at in range(len(parts)) if parts[at:] in self._by_ending), None)
        if start is None:
            return NameMatch([])
        paths: Sequence[str] = self._by_ending[parts[start:]]
        if whole := [path for path in paths if len(_split(path)[0]) == len(parts) - start]:
            paths = whole if start or _folder_parts(name) else paths
        elif start and parts[start - 1] in self._folder_names:
            return NameMatch([])  # it names another folder of this collection
        paths = [path for path in paths if _split(path)[1] == suffix] or paths
        if len(paths) > 1:
            paths = _closest(paths, name, near)
        paths = [path for path in paths if path not in self.excluded] or paths
        return NameMatch(paths, 2 * start + bool(suffix and _split(paths[0])[1] != suffix))

    def _find_upload(self, name: str) -> NameMatch:
        parts, suffix = _split(name)
        upload = _UPLOAD.fullmatch(parts[-1])
        paths = self._by_upload_name.get(_as_uploaded(upload[1]), []) if upload else []
        return NameMatch(
            [path for path in paths if _split(path)[1] == suffix] or paths, 2 * len(parts)
        )

    @functools.cached_property
    def _by_upload_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self._paths:
            index[_as_uploaded(_split(path)[0][-1])].append(path)
        return dict(index)

    @functools.cached_property
    def _by_ending(self) -> dict[_Parts, list[str]]:
        index = defaultdict(list)
        for path in self._paths:
            parts = _split(path)[0]
            for start in range(len(parts)):
                index[parts[start:]].append(path)
        return dict(index)

    @functools.cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self._paths:
            index[path.rpartition("/")[0]].append(path)
        return dict(index)

    @functools.cached_property
    def _folder_names(self) -> set[str]:
        return {part for folder in self._by_folder for part in _plain(folder).split("/")}


def legible(path: str) -> str:
    """Decode the parts of a path that are not in the file system's encoding."""
    if _UNDECODED.search(path):
        return "/".join(decode(part.encode(errors="surrogateescape")) for part in path.split("/"))
    return path


def names_an_image(text: str) -> bool:
    return "." + text.rpartition(".")[2].strip().lower() in PHOTO_SUFFIXES and "." in text


def same_place(first: str, second: str) -> bool:
    """Whether two paths differ only in their extensions and in folders like `images`."""
    return _split(first)[0] == _split(second)[0]


def _closest(paths: Sequence[str], name: str, near: str) -> Sequence[str]:
    """Those with the very path that is written, or else those under the label file's folder."""
    for written in (_plain(f"{near}/{name}"), _plain(name)):
        if same := [path for path in paths if written in (_plain(path), _without_suffix(path))]:
            return same
    ending = f"/{_plain(name)}"
    paths = [path for path in paths if f"/{_plain(path)}".endswith(ending)] or paths
    home = _folder_parts(f"{near}/")
    return [path for path in paths if _folder_parts(path)[: len(home)] == home] or paths


def _plain(name: str) -> str:
    folded = unicodedata.normalize("NFKC", fold(legible(name)))
    return folded.translate(_LOOKALIKES).removeprefix("./")


def _as_uploaded(stem: str) -> str:
    """An upload loses its punctuation, and has underscores for spaces."""
    return re.sub(r"[^-\w.]", "", stem.replace(" ", "_"))


def _without_suffix(path: str) -> str:
    return _plain(path).rpartition(".")[0]


def _folder_parts(name: str) -> _Parts:
    return _split(name)[0][:-1]


@functools.lru_cache(maxsize=1 << 12)
def _split(name: str) -> tuple[_Parts, str]:
    """The distinguishing folders followed by the stem, and the extension if it is an image's."""
    *folders, last = _plain(name).split("/")
    stem, _, suffix = last.rpartition(".") if names_an_image(last) else (last, "", "")
    return (*(folder for folder in folders if folder not in _ROLE_FOLDERS), stem), suffix
