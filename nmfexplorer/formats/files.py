"""A file of a collection, what can be wrong with it, and reading it within the size limit."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_LABEL_BYTES

_TOO_LARGE = f"past the limit of {MAX_LABEL_BYTES // 10**9} GB for a label file; split it"


@dataclass(frozen=True, slots=True)
class File:
    """A file that was found in a collection, or named as its labels."""

    path: str  # relative to the collection when inside it, with forward slashes
    location: str  # absolute; a string, because a `Path` for each file is slow at this scale

    @classmethod
    def at(cls, location: Path, root: Path) -> "File":
        inside = location.is_relative_to(root)
        return cls((location.relative_to(root) if inside else location).as_posix(), str(location))

    @property
    def file(self) -> Path:
        return Path(self.location)

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return self.name.rpartition(".")[0] or self.name

    @property
    def suffix(self) -> str:
        """In lower case, with its dot."""
        _, dot, ending = self.path.rpartition(".")
        return "" if not dot or "/" in ending else f".{ending.lower()}"


@dataclass(frozen=True)
class Problem:
    """Why a file, or a part of it, was not used."""

    path: str
    reason: str


class LabelError(InputError):
    """A label file cannot be used. Give the cause and the remedy; the file is named for you."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {reason}" if line else reason)
        self.reason = reason


def read_bytes(file: File) -> bytes:
    _check_size(file)
    return file.file.read_bytes()


def read_start(file: File, size: int) -> bytes:
    """Return the first `size` bytes of the file."""
    _check_size(file)
    with file.file.open("rb") as stream:
        return stream.read(size)


def _check_size(file: File) -> None:
    if not file.file.is_file():  # reading a pipe would wait for ever
        raise LabelError("it is missing, or is not a file")
    size = file.file.stat().st_size
    if size > MAX_LABEL_BYTES:
        raise LabelError(f"at {size:,} bytes it is too large, {_TOO_LARGE}")


def check_unzipped_size(file: File) -> None:
    _check_size(file)
    try:
        with zipfile.ZipFile(file.location) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile:
        raise LabelError(f"it is damaged, or is not a {file.suffix} file; save it again") from None
    if size > MAX_LABEL_BYTES:
        raise LabelError(f"it unpacks to {size:,} bytes, {_TOO_LARGE}")
