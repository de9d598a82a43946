"""TIFF directories, which TIFF files, EXIF blocks and most RAW files are made of."""

import mmap
import struct
from collections.abc import Mapping
from typing import NamedTuple

XMP, IPTC, PHOTOSHOP, EXIF_DIRECTORY, WINDOWS_KEYWORDS = 700, 33723, 34377, 34665, 40094

ASCII = 2

_BYTE, _LONG, _UNDEFINED = 1, 4, 7
_SIZES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4}  # the other types take a byte


class TiffEntry(NamedTuple):
    place: int  # of its 12 bytes in the directory
    kind: int
    value: slice


def byte_order(content: bytes | mmap.mmap) -> str:
    return "<" if content[:2] == b"II" else ">"


def directory(content: bytes | mmap.mmap, pointer: int = 4) -> dict[int, TiffEntry]:
    """Tag → entry, for the directory whose offset is stored at `pointer`: by default the first."""
    order = byte_order(content)
    (start,) = struct.unpack_from(order + "I", content, pointer)
    (count,) = struct.unpack_from(order + "H", content, start)
    entries = {}
    for place in range(start + 2, start + 2 + 12 * count, 12):
        tag, kind, number, offset = struct.unpack_from(order + "HHII", content, place)
        size = number * _SIZES.get(kind, 1)
        offset = offset if size > 4 else place + 8
        entries[tag] = TiffEntry(place, kind, slice(offset, offset + size))
    return entries


def with_shorter_value(content: bytes, tag: int, value: bytes) -> bytes:
    """Overwrite a value of the first directory in place, so that no offset changes."""
    span = directory(content)[tag].value
    size = len(content[span])
    return content[: span.start] + value[:size].ljust(size, b"\0") + content[span.stop :]


def with_values(content: bytes, values: Mapping[int, bytes]) -> bytes:
    """Append the values and a new first directory, so that every old offset stays true."""
    order, old = byte_order(content), directory(content)
    stored = {tag: content[old[tag].value].rstrip(b"\0") for tag in values if tag in old}
    values = {tag: value for tag, value in values.items() if value.rstrip(b"\0") != stored.get(tag)}
    if not values:
        return content
    entries = {tag: content[entry.place : entry.place + 12] for tag, entry in old.items()}
    end = max(entry.place for entry in old.values()) + 12
    result = bytearray(content + bytes(len(content) % 2))
    for tag, value in values.items():
        kind = old[tag].kind if tag in old and old[tag].kind in (_LONG, _UNDEFINED) else _BYTE
        if tag in old:  # so that no removed keyword lingers in the file
            result[old[tag].value] = bytes(len(content[old[tag].value]))
        size = _SIZES.get(kind, 1)
        padded = value.ljust(5, b"\0")  # a shorter one would belong in the entry itself
        padded += bytes(-len(padded) % size)
        entries[tag] = struct.pack(order + "HHII", tag, kind, len(padded) // size, len(result))
        result += padded + bytes(len(padded) % 2)
    struct.pack_into(order + "I", result, 4, len(result))
    listed = b"".join(entries[tag] for tag in sorted(entries))
    return bytes(result) + struct.pack(order + "H", len(entries)) + listed + content[end : end + 4]
