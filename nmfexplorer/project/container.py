"""The members of a ZIP archive, each checked against its CRC, however damaged the rest is."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO, TypeAlias

import numpy as np

from nmfexplorer.runtime.arrays import Array

Contents: TypeAlias = Mapping[str, bytes | Array]  # by the name of a member

_LOCAL_HEADER = struct.Struct("<14xI4xIHH")  # CRC, size, and the lengths of name and extra field
_SIZE_IS_IN_EXTRA_FIELD = 0xFFFFFFFF
_DIRECTORY_ENTRY = b"PK\x01\x02"
# We compress nothing, so only an archive that was packed again can expand at all.
_MOST_EXPANSION = 1 << 30


@dataclass(frozen=True)
class Members:
    whole: dict[str, bytes]
    damaged: frozenset[str]
    #: False if a header is damaged: members may then be unlisted, or whole under a wrong name.
    names_are_sure: bool


def write_members(stream: BinaryIO, members: Contents) -> None:
    """Write an archive, with arrays as `.npy` data.

    Nothing is compressed, since this runs after every edit.
    """
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            if isinstance(content, bytes):
                # Dated 1980, since ZIP refuses the time of a clock that has been reset to 1970.
                archive.writestr(zipfile.ZipInfo(name), content)
            else:
                with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, content, allow_pickle=False)


def array_in(member: bytes) -> Array:
    return np.lib.format.read_array(io.BytesIO(member), allow_pickle=False)


def npy_of(array: Array) -> bytes:
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, allow_pickle=False)
    return stream.getvalue()


def read_members(content: bytes) -> Members:
    """ZIP describes each member twice, so either description will do if the other is damaged."""
    whole, entries, end = {}, [], 0
    # zipfile has many ways to refuse a file.
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries, end = archive.infolist(), archive.start_dir
        room = len(content) + _MOST_EXPANSION
        for entry in entries:
            with suppress(Exception):
                if entry.file_size <= room:
                    whole[entry.filename] = archive.read(entry)
                    room -= entry.file_size
    damaged = frozenset(entry.filename for entry in entries) - whole.keys()
    # An entry whose length is damaged swallows those after it.
    swallowed = any(_DIRECTORY_ENTRY in entry.comment + entry.extra for entry in entries)
    if entries and len(whole) == len(entries) and not swallowed:
        return Members(whole, damaged, True)
    salvaged = {
        name: data
        for name, data, crc in (*_by_directory(content, entries, end), *_by_headers(content))
        if name not in whole and zlib.crc32(data) == crc
    }
    whole |= {name: bytes(data) for name, data in salvaged.items()}
    return Members(whole, damaged - whole.keys(), bool(entries) and not salvaged)


def _by_directory(
    content: bytes, entries: list[zipfile.ZipInfo], end: int
) -> Iterator[tuple[str, memoryview, int]]:
    """Yield the members that the directory lists. Each ends where the next one begins."""
    ends = [*(entry.header_offset for entry in entries[1:]), end]
    for entry, stop in zip(entries, ends, strict=False):
        yield entry.filename, memoryview(content)[stop - entry.file_size : stop], entry.CRC


def _by_headers(content: bytes) -> Iterator[tuple[str, memoryview, int]]:
    position = 0
    for header in re.finditer(rb"PK\x03\x04", content):
        if header.start() < position:
            continue  # inside a member that is itself an archive
        with suppress(struct.error, UnicodeDecodeError):
            crc, size, name_length, extra_length = _LOCAL_HEADER.unpack_from(
                content, header.start()
            )
            name = header.start() + _LOCAL_HEADER.size
            extra = name + name_length
            if size == _SIZE_IS_IN_EXTRA_FIELD:
                (size,) = struct.unpack_from("<Q", content, extra + 4)
            data = memoryview(content)[extra + extra_length :][:size]
            if size and zlib.crc32(data) == crc:
                position = extra + extra_length + size
                yield content[name:extra].decode(), data, crc
