"""The chunks in which programs put metadata in a PNG file."""

import mmap
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from nmfexplorer.formats.metadata.fields import DamagedMetadata

XMP_KEY = b"XML:com.adobe.xmp"
XMP_HEADER, EXIF_HEADER = b"http://ns.adobe.com/xap/1.0/\0", b"Exif\0\0"
PHOTOSHOP_HEADER = b"Photoshop 3.0\0"

_PROFILE = b"Raw profile type "  # ImageMagick's, which Exiv2 and GIMP write too
_MAX_TEXT_BYTES = 64_000_000
_HEX_LINE_BYTES = 36


class MetadataChunk(NamedTuple):
    """Metadata in one chunk."""

    kind: str  # "xmp", "exif", "iptc" or "photoshop"
    content: bytes
    key: bytes  # of a text chunk
    header: bytes = b""  # what precedes the content in a raw profile

    def chunk(self) -> bytes:
        content = self.header + self.content
        if self.key.startswith(_PROFILE):
            name, lines = self.key.removeprefix(_PROFILE), content.hex("\n", -_HEX_LINE_BYTES)
            text = b"\n%s\n%8d\n%s\n" % (name, len(content), lines.encode())
            body = b"zTXt" + self.key + bytes(2) + zlib.compress(text)
        else:
            body = b"iTXt" + self.key + bytes(5) + content if self.key else b"eXIf" + content
        return (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)


def chunks(content: bytes | mmap.mmap) -> Iterator[tuple[bytes, slice]]:
    """The type and extent of each, including any that a program appended after the end."""
    start = 8
    while start + 12 <= len(content):
        size, kind = struct.unpack_from(">I4s", content, start)
        if not kind.isalpha() or start + 12 + size > len(content):
            return
        yield kind, slice(start, start + 12 + size)
        start += 12 + size


def block_in(content: bytes | mmap.mmap, kind: bytes, span: slice) -> MetadataChunk | None:
    """The metadata in a chunk, if it holds any."""
    if kind not in (b"eXIf", b"iTXt", b"tEXt", b"zTXt"):
        return None
    body = content[span][8:-4]
    if kind == b"eXIf":
        return MetadataChunk("exif", body.removeprefix(EXIF_HEADER), b"")
    key, _, rest = body.partition(b"\0")
    if key != XMP_KEY and not key.startswith(_PROFILE):
        return None
    try:
        text = _text(kind, rest)
        if key == XMP_KEY:
            return MetadataChunk("xmp", text, key)
        return _profile(key, bytes.fromhex(b"".join(text.split(b"\n")[3:]).decode()))
    except (zlib.error, IndexError, ValueError) as error:
        raise DamagedMetadata("its metadata is damaged") from error


def _text(kind: bytes, rest: bytes) -> bytes:
    if kind == b"tEXt":
        return rest
    text = rest[1:] if kind == b"zTXt" else rest[2:].split(b"\0", 2)[2]
    compressed = kind == b"zTXt" or rest[0]
    return zlib.decompressobj().decompress(text, _MAX_TEXT_BYTES) if compressed else text


def _profile(key: bytes, data: bytes) -> MetadataChunk | None:
    name = key.removeprefix(_PROFILE).lower().decode("latin-1")
    headers = {"xmp": XMP_HEADER, "exif": EXIF_HEADER, "photoshop": PHOTOSHOP_HEADER}
    for kind, header in headers.items():
        if data.startswith(header):
            return MetadataChunk(kind, data.removeprefix(header), key, header)
    if name in ("iptc", "8bim") and data.startswith(b"8BIM"):
        return MetadataChunk("photoshop", data, key)
    return MetadataChunk(name, data, key) if name in ("xmp", "exif", "iptc") else None
