"""Putting keywords inside an image file. The compressed pixels are copied, never decoded."""

import struct
import zlib
from collections.abc import Iterator

from nmfexplorer.export.model import PhotoKeywords
from nmfexplorer.formats.metadata.iptc import iptc_keywords, with_iptc_keywords
from nmfexplorer.formats.metadata.xmp import DamagedMetadata, with_keywords
from nmfexplorer.keywords.keyword import distinct

_APP0, _APP1, _APP2, _APP13, _COMMENT, _SCAN = 0xE0, 0xE1, 0xE2, 0xED, 0xFE, 0xDA
_JPEG_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_JPEG_PHOTOSHOP = b"Photoshop 3.0\0"
_PNG_XMP = b"XML:com.adobe.xmp\0"
_MAX_PACKET_BYTES = 64_000_000
_TIFF_XMP = 700
_WEBP_HAS_XMP, _WEBP_HAS_ALPHA = 0x04, 0x10


def embedded(content: bytes, row: PhotoKeywords) -> bytes | None:
    """The file with the row's keywords in it, or None if its format has no place for them."""
    try:
        if content.startswith(b"\xff\xd8"):
            return _jpeg(content, row)
        if content.startswith(b"\x89PNG"):
            return _png(content, row)
        if content[8:12] == b"WEBP":
            return _webp(content, row)
        # Many RAW files are TIFFs too, but their makers' programs refuse a changed one.
        is_tiff = row.photo.file.suffix.lower() in (".tif", ".tiff")
        return _tiff(content, row) if is_tiff and content[:4] in (b"II*\0", b"MM\0*") else None
    except (struct.error, zlib.error, IndexError) as error:
        raise DamagedMetadata("its metadata is damaged, or has no room left") from error


def _packet(old: bytes | None, row: PhotoKeywords) -> bytes:
    return with_keywords(old, row.confirmed, row.rejected)


def _jpeg(content: bytes, row: PhotoKeywords) -> bytes:
    segments, scan = _jpeg_segments(content)
    xmp, photoshop, kept, pinned = None, b"", [], False
    for marker, body in segments:
        if marker == _APP1 and body.startswith(_JPEG_XMP) and xmp is None:
            xmp = body.removeprefix(_JPEG_XMP)
        elif marker == _APP13 and body.startswith(_JPEG_PHOTOSHOP):
            photoshop += body.removeprefix(_JPEG_PHOTOSHOP)
        else:
            # A phone's depth and HDR images are found by their distance from this index.
            pinned |= marker == _APP2 and body.startswith(b"MPF\0")
            kept.append((marker, body))
            continue
        if pinned:
            kept.append((_COMMENT, bytes(len(body))))
    if not xmp or b"subject" not in xmp:  # readers will now prefer the XMP, so it must hold them
        xmp = with_keywords(xmp, distinct(iptc_keywords(photoshop)), ())
    place = next(
        (n for n, (marker, body) in enumerate(kept) if marker != _APP0 and body[:4] != b"Exif"), 0
    )
    kept[place:place] = [
        (_APP1, _JPEG_XMP + _packet(xmp, row)),
        (_APP13, _JPEG_PHOTOSHOP + with_iptc_keywords(photoshop, row.confirmed, row.rejected)),
    ]
    head = (struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body for marker, body in kept)
    return b"".join([content[:2], *head, content[scan:]])


def _jpeg_segments(content: bytes) -> tuple[list[tuple[int, bytes]], int]:
    """Each (marker, body) before the pixels, and where those start."""
    segments: list[tuple[int, bytes]] = []
    start = 2
    while True:
        lead, marker, size = struct.unpack_from(">BBH", content, start)
        if lead != 0xFF:
            raise DamagedMetadata("its metadata is damaged")
        if marker == _SCAN:
            return segments, start
        if marker == 0xFF:  # padding
            start += 1
        else:
            segments.append((marker, content[start + 4 : start + 2 + size]))
            start += 2 + size


def _png(content: bytes, row: PhotoKeywords) -> bytes:
    xmp, kept, start, kind = None, [], 8, b""
    while kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", content, start)
        chunk = content[start : start + 12 + size]
        if kind == b"iTXt" and chunk.startswith(_PNG_XMP, 8):
            xmp = _png_text(chunk[8 + len(_PNG_XMP) : -4])
        else:
            kept.append(chunk)
        start += 12 + size
    body = b"iTXt" + _PNG_XMP + bytes(4) + _packet(xmp, row)
    kept.insert(1, (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4))
    return b"".join([content[:8], *kept, content[start:]])


def _png_text(body: bytes) -> bytes:
    text = body[2:].split(b"\0", 2)[2]
    return zlib.decompressobj().decompress(text, _MAX_PACKET_BYTES) if body[0] else text


def _webp(content: bytes, row: PhotoKeywords) -> bytes:
    chunks = list(_webp_chunks(content))
    if chunks[0][0] != b"VP8X":  # the simple layout has no room for metadata
        kind, image = chunks[0]
        alpha = _WEBP_HAS_ALPHA if kind == b"VP8L" and image[4] & 0x10 else 0
        sides = ((side - 1).to_bytes(3, "little") for side in (row.photo.width, row.photo.height))
        chunks.insert(0, (b"VP8X", bytes([alpha, 0, 0, 0]) + b"".join(sides)))
    header = chunks[0][1]
    kept = [
        (b"VP8X", bytes([header[0] | _WEBP_HAS_XMP]) + header[1:]),
        *(chunk for chunk in chunks[1:] if chunk[0] != b"XMP "),
        (b"XMP ", _packet(dict(chunks).get(b"XMP "), row)),
    ]
    body = b"".join(
        struct.pack("<4sI", kind, len(data)) + data + bytes(len(data) % 2) for kind, data in kept
    )
    return struct.pack("<4sI4s", b"RIFF", len(body) + 4, b"WEBP") + body


def _webp_chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    start, end = 12, 8 + int.from_bytes(content[4:8], "little")
    while start < end:
        kind, size = struct.unpack_from("<4sI", content, start)
        yield kind, content[start + 8 : start + 8 + size]
        start += 8 + size + size % 2


def _tiff(content: bytes, row: PhotoKeywords) -> bytes:
    """Append the packet and a new first directory, so that every old offset stays true."""
    order = "<" if content.startswith(b"II") else ">"
    (start,) = struct.unpack_from(order + "I", content, 4)
    (count,) = struct.unpack_from(order + "H", content, start)
    end = start + 2 + 12 * count
    entries = {e[0]: e for e in struct.iter_unpack(order + "HHII", content[start + 2 : end])}
    _, _, size, offset = entries.get(_TIFF_XMP, (0, 0, 0, 0))
    packet = _packet(content[offset : offset + size] if size > 4 else None, row)
    content += bytes(len(content) % 2)
    packet += b" " * (len(packet) % 2)
    entries[_TIFF_XMP] = (_TIFF_XMP, 1, len(packet), len(content))
    return b"".join(
        [
            content[:4],
            struct.pack(order + "I", len(content) + len(packet)),
            content[8:],
            packet,
            struct.pack(order + "H", len(entries)),
            *(struct.pack(order + "HHII", *entries[tag]) for tag in sorted(entries)),
            content[end : end + 4],
        ]
    )
