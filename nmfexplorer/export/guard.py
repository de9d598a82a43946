"""The checks that every file passes before it is written, appended to or deleted."""

import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from collections.abc import Collection as Names
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from nmfexplorer.collection.housekeeping import Library, refuse_writing
from nmfexplorer.collection.listing import list_files
from nmfexplorer.collection.model import Collection, ReadOptions
from nmfexplorer.export.signatures import Signature, is_prediction_table
from nmfexplorer.formats.labels.legends import LEGEND_NAME
from nmfexplorer.project.recent import SUFFIX
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import cannot_write, replacing
from nmfexplorer.runtime.paths import data_folder
from nmfexplorer.runtime.progress import Progress

_MAX_NAME_BYTES = 255
_NEVER_READ = (".svg", ".html")

_FileId = tuple[int, int] | Path
_IsMirror = Callable[[Library], bool]


class OutputGuard:
    """Writes output, but never over a file that is in use, edited, or not our own.

    Call `check` before long work; the methods that write check again. All raise `InputError`.

    Parameters
    ----------
    collection, reading
        The open collection and how it was read, which say what files are in use.
    """

    def __init__(self, collection: Collection | None = None, reading: ReadOptions | None = None):
        self._collection, self._reading = collection, reading or ReadOptions()
        self._root = collection.root if collection else None

    def check(self, path: Path, signature: Signature, *, confirmed: bool = False) -> Path:
        """Refuse a file unless it is new, empty or earlier output. Returns its real path.

        `signature` recognises earlier output. `confirmed` says that the user has agreed to
        replace this file, which is then refused only if it is in use.
        """
        path, status = _plain_file(path, self._is_mirror)
        if status is None:
            return path
        try:
            if _file_id(path) in self._label_files and not _bears(path, is_prediction_table):
                raise InputError(
                    f"The collection's labels are read from {path}. Choose a new name."
                )
            if not status.st_size:
                return path
            ours = _bears(path, signature)
            if confirmed:
                if not ours and self._may_be_read(path):
                    raise InputError(f"{path} is part of the collection. Choose a new name.")
            elif not ours:
                raise _kept(path, "is not earlier output of this kind")
            elif _was_edited(path):
                raise _kept(path, "has been changed since it was written")
        except OSError as error:
            raise _kept(path, f"cannot be read ({error.strerror})") from error
        return path

    @contextmanager
    def writing(
        self, path: Path, signature: Signature, *, confirmed: bool = False
    ) -> Iterator[BinaryIO]:
        """Open a file that takes the place of `path` if the block finishes."""
        path = self.check(path, signature, confirmed=confirmed)
        with replacing(path) as stream:
            yield stream
            self.check(path, signature, confirmed=confirmed)  # the block may have taken minutes
            with suppress(OSError):  # first, so that a kill cannot leave a receipt that is wrong
                _receipt(path).unlink()
        with suppress(InputError, OSError), replacing(_receipt(path), durable=False) as stream:
            stream.write(_digest(path))

    def append(self, path: Path, signature: Signature, content: bytes) -> None:
        path = self.check(path, signature)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as stream:
                stream.write(content)
        except OSError as error:
            raise cannot_write(path, error) from error

    def check_update(self, path: Path) -> None:
        _plain_file(path, self._is_mirror)

    def update(self, path: Path, before: bytes | None, after: bytes) -> None:
        """Create a file, or with `before` replace the content that `after` was merged from."""
        path, status = _plain_file(path, self._is_mirror)
        if status and status.st_size and path.read_bytes() != before:
            raise _kept(path, "was changed by another program during the export")
        with replacing(path, durable=bool(before)) as stream:
            stream.write(after)

    def check_copy(self, path: Path, original: Path) -> bool:
        """Refuse to put a photo's copy among the originals. Returns whether a file is there."""
        path, status = _plain_file(path, self._is_mirror)
        self._refuse_inside(path.parent)
        if status and _file_id(path) == _file_id(original):
            raise InputError(f"{path} is the original photo. Choose an empty folder.")
        return bool(status and status.st_size)

    def check_outside(self, folder: Path) -> None:
        """Refuse a folder for copies that lies inside the collection."""
        self._refuse_inside(check_folder(folder))

    def is_inside(self, folder: Path) -> bool:
        """Return whether a folder, given by its real path, is the collection's or lies in it."""
        return bool(self._root and _file_ids([self._root]) & _file_ids([folder, *folder.parents]))

    def _refuse_inside(self, folder: Path) -> None:
        if self.is_inside(folder):
            raise InputError(
                f"{folder} is inside the collection, where the copies would mix with the "
                "originals. Choose a folder outside it."
            )

    def remove_stale(
        self, folder: Path, pattern: re.Pattern[str], signature: Signature, current: Names[str]
    ) -> None:
        """Delete earlier output whose name fits `pattern`, but for the names in `current`."""
        folder = check_folder(folder)
        kept = _file_ids(folder / name for name in current)  # a name may differ in letter case
        for path in folder.glob("*"):
            with suppress(InputError, OSError):
                if pattern.fullmatch(path.name) and _file_id(path) not in kept:
                    self.check(path, signature).unlink()
                    _receipt(path).unlink()

    def _is_mirror(self, library: Library) -> bool:
        """Return whether a library mirrors one in the collection, in a tree of exports."""
        if not self._root or library.folder.is_relative_to(self._root):
            return False
        return library.folder.name in self._folder_names and library.is_bare()

    @cached_property
    def _folder_names(self) -> set[str]:
        photos = self._collection.photos if self._collection else ()
        return {name for photo in photos for name in photo.folder.split("/")}

    @cached_property
    def _label_files(self) -> set[_FileId]:
        paths = [
            path.expanduser() for path in (self._reading.labels, self._reading.aliases) if path
        ]
        if collection := self._collection:
            for source in collection.sources:
                # A source is named after its file, with any sheet and column after a "#".
                parts = source.name.removesuffix(" (chosen)").split("#") if source.used else []
                paths += [collection.root / "#".join(parts[: n + 1]) for n in range(len(parts))]
        return _file_ids(paths)

    def _may_be_read(self, path: Path) -> bool:
        """Return whether a file is a photo, or could be a mask, a legend or a table of aliases."""
        folders = [self._root, self._reading.labels]
        files = (
            each.file
            for folder in filter(None, folders)
            for each in list_files(folder.expanduser(), "", Progress()).files
            if each.suffix not in _NEVER_READ
        )
        return bool(LEGEND_NAME.fullmatch(path.name)) or _file_id(path) in _file_ids(files)


def check_folder(folder: Path, is_mirror: _IsMirror | None = None) -> Path:
    """Refuse a folder that cannot or must not be written in. Returns its real path, unmade."""
    try:
        # Resolved first: `new/..` names no folder now, but would once `new` had been made.
        folder = Path(os.path.realpath(folder))
        for place in (folder, *folder.parents):
            if status := _status(place):
                break
            _check_name(place)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"Cannot write in {folder}: {reason}. Choose another place.") from error
    refuse_writing(folder, is_mirror)
    if not status or not stat.S_ISDIR(status.st_mode):
        raise InputError(f"Cannot write in {folder}: {place} is no folder. Choose another place.")
    if not os.access(place, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write in {place}: it is read-only. Choose another place.")
    return folder


def _plain_file(
    path: Path, is_mirror: _IsMirror | None = None
) -> tuple[Path, os.stat_result | None]:
    """Return the real path of a file that can be written, and its status if it exists."""
    path = check_folder(path.parent, is_mirror) / path.name
    _check_name(path)
    try:
        status = _status(path)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"Cannot write {path}: {reason}. Choose a new name.") from error
    if status and not stat.S_ISREG(status.st_mode):
        raise _kept(path, "is a folder, link or device")
    if status and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only. Make it writable, or choose another place.")
    return path, status


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _check_name(path: Path) -> None:
    if len(os.fsencode(path.name)) > _MAX_NAME_BYTES:
        raise InputError(f"The name of {path} is too long. Choose a shorter one.")
    if path.suffix.lower() == SUFFIX:
        raise InputError(
            f"{path} is named like a project, which is another kind of file. Choose a new name."
        )


def _kept(path: Path, reason: str) -> InputError:
    return InputError(f"{path} {reason}, and was kept. Choose a new name or folder, or move it.")


def _file_id(path: Path) -> _FileId:
    """Return an identifier of a file that is the same through any link or letter case.

    Some network drives do not number their files.
    """
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def _file_ids(paths: Iterable[Path]) -> set[_FileId]:
    found = set()
    for path in paths:
        with suppress(OSError):
            found.add(_file_id(path))
    return found


def _bears(path: Path, signature: Signature) -> bool:
    with path.open("rb") as stream:
        return signature(stream)


def _receipt(path: Path) -> Path:
    """Return the file that holds the digest of what was last written at `path`.

    A CSV file has no room for its own digest.
    """
    return data_folder() / "receipts" / hashlib.sha256(os.fsencode(path)).hexdigest()[:32]


def _digest(path: Path) -> bytes:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def _was_edited(path: Path) -> bool:
    try:
        written = _receipt(path).read_bytes()
    except OSError:  # written by release 1, or on another machine
        return False
    return bool(written) and written != _digest(path)
