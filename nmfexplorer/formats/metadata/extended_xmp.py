"""Extended XMP: what does not fit in a JPEG's one segment, cut into parts that a digest names.

The layout is in part 3 of Adobe's XMP specification, under "Extended XMP in JPEG".
"""

import hashlib
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence

HEADER = b"http://ns.adobe.com/xmp/extension/\0"

_PART = struct.Struct(">32sII")  # the GUID, the length of the whole, and this part's offset
_PART_BYTES = 65_400


def joined(bodies: Iterable[bytes], packets: Sequence[bytes]) -> dict[bytes, bytes]:
    """Return by GUID each whole extension among APP1 segments that one of the `packets` names."""
    parts: dict[tuple[bytes, int], dict[int, bytes]] = defaultdict(dict)
    start = len(HEADER) + _PART.size
    for body in bodies:
        if body.startswith(HEADER) and len(body) > start:
            guid, length, offset = _PART.unpack_from(body, len(HEADER))
            parts[guid, length][offset] = body[start:]
    extensions = {}
    for (guid, length), pieces in parts.items():
        whole = b"".join(pieces[offset] for offset in sorted(pieces))
        if len(whole) == length and any(guid in packet for packet in packets):
            extensions[guid] = whole
    return extensions


def guid_of(extension: bytes) -> bytes:
    return hashlib.md5(extension, usedforsecurity=False).hexdigest().upper().encode()


def segments(extension: bytes, guid: bytes) -> list[bytes]:
    """Return the bodies of the APP1 segments that hold an extension."""
    return [
        HEADER + _PART.pack(guid, len(extension), at) + extension[at : at + _PART_BYTES]
        for at in range(0, len(extension), _PART_BYTES)
    ]
