"""The bytes of an image file that encode its picture, without the metadata around them.

Each reader yields them in pieces. For a JPEG, PNG or WebP file with no metadata, the pieces add
up to the file itself. Colour profiles count as part of the picture.
"""

import io
import re
import struct
from collections.abc import Callable, Iterator
from typing import IO, BinaryIO, cast

from PIL import ExifTags, TiffImagePlugin

Pieces = Iterator[bytes]

_BLOCK = 1 << 18

_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
_APP2, _APP14, _COMMENT, _START_OF_SCAN, _END_OF_IMAGE = 0xE2, 0xEE, 0xFE, 0xDA, 0xD9
_COLOUR_SEGMENTS = {_APP2: b"ICC_PROFILE", _APP14: b"Adobe"}
_DEFAULT_JFIF = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"  # libjpeg's

_PNG_ANCILLARY = b"tRNS gAMA cHRM sRGB iCCP cICP sBIT bKGD acTL fcTL fdAT".split()
_WEBP_CHUNKS = (b"VP8 ", b"VP8L", b"ALPH", b"ICCP", b"ANIM", b"ANMF")
_JPEG_XL_PARTS = {b"jxlc": 0, b"jxlp": 4}  # boxes, and the bytes that number each part

# Size, sample layout, compression and its tables, palette, and the colour profile.
_TIFF_TAGS = (256, 257, 258, 259, 262, 266, 277, 278, 284, 292, 293, 317, 320, 322, 323, 338, 339)
_TIFF_TAGS_OF_COLOUR = (347, 529, 530, 532, 34675)


def jpeg(stream: IO[bytes]) -> Pieces:
    """Up to the end of the first image: programs append ratings and videos after it."""
    *header, segment = jpeg_header(stream)
    header = [each for each in header if not _is_jpeg_metadata(each)]
    yield b"\xff\xd8"
    # JFIF holds only a print size and a thumbnail. libjpeg writes either it or Adobe's segment.
    if all(each[1] != _APP14 for each in header):
        yield _DEFAULT_JFIF
    yield from header
    while True:
        if not _is_jpeg_metadata(segment):
            yield segment
        if segment[1] == _END_OF_IMAGE:
            return
        yield from _up_to_jpeg_marker(stream)
        segment = _jpeg_segment(stream)


def jpeg_header(stream: IO[bytes]) -> list[bytes]:
    """The segments after the start marker, up to and with the header of the first scan."""
    stream.seek(2)
    segments = [_jpeg_segment(stream)]
    while segments[-1][1] != _START_OF_SCAN:
        segments.append(_jpeg_segment(stream))
    return segments


def png(stream: IO[bytes]) -> Pieces:
    yield stream.read(8)
    kind = b""
    while kind != b"IEND":
        start = stream.tell()
        length, kind = struct.unpack(">I4s", stream.read(8))
        if kind[:1].isupper() or kind in _PNG_ANCILLARY:
            yield from _span(stream, start, length + 12)
        stream.seek(start + length + 12)


def webp(stream: IO[bytes]) -> Pieces:
    """Metadata makes a simple file an extended one, so the extended header is left out."""
    _, size, _ = struct.unpack("<4sI4s", stream.read(12))
    start, spans = 12, []
    while start < size + 8:
        stream.seek(start)
        kind, length = struct.unpack("<4sI", stream.read(8))
        length += 8 + length % 2
        if kind in _WEBP_CHUNKS:
            spans.append((start, length))
        start += length
    yield struct.pack("<4sI4s", b"RIFF", 4 + sum(length for _, length in spans), b"WEBP")
    for span in spans:
        yield from _span(stream, *span)


def tiff(stream: IO[bytes]) -> Pieces:
    """The first page. Writers move its data about, so no offset is included."""
    tags = tiff_tags(stream)
    yield tags.prefix
    yield repr([tags.get(tag) for tag in (*_TIFF_TAGS, *_TIFF_TAGS_OF_COLOUR)]).encode()
    yield repr(tags.get(ExifTags.Base.Orientation, 1)).encode()
    starts = tags.get(TiffImagePlugin.STRIPOFFSETS) or tags[TiffImagePlugin.TILEOFFSETS]
    lengths = tags.get(TiffImagePlugin.STRIPBYTECOUNTS) or tags[TiffImagePlugin.TILEBYTECOUNTS]
    if not all(lengths):
        raise ValueError("a strip has no length")
    for span in zip(starts, lengths, strict=True):
        yield from _span(stream, *span)


def tiff_tags(stream: IO[bytes]) -> TiffImagePlugin.ImageFileDirectory_v2:
    """Return the tags of the first page, whatever kind of picture it holds."""
    stream.seek(0)
    header = stream.read(16)
    # Pillow looks for the mark of BigTIFF only where a little-endian file has it.
    header_as_little = b"II+\0" + header[4:] if b"+" in header[2:4] else header[:8]
    tags = TiffImagePlugin.ImageFileDirectory_v2(header_as_little, prefix=header[:2])
    stream.seek(tags.next)
    tags.load(stream)
    return tags


def jpeg_xl(stream: IO[bytes]) -> Pieces:
    """The codestream, which is the whole file or lies in the boxes of a container."""
    end = stream.seek(0, 2)
    stream.seek(0)
    if stream.read(2) == b"\xff\x0a":
        yield from _span(stream, 0, end)
        return
    for kind, start, length in _each_box(stream, 0, end):
        if kind in _JPEG_XL_PARTS:
            yield from _span(stream, start + _JPEG_XL_PARTS[kind], length - _JPEG_XL_PARTS[kind])


def jpeg_xl_metadata(stream: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Yield the type and the content of each box of metadata, which `jpeg_xl` leaves out."""
    for kind, start, length in _each_box(stream, 0, stream.seek(0, 2)):
        if kind in (b"Exif", b"xml ", b"brob"):
            yield kind, b"".join(_span(stream, start, length))


def heif(stream: IO[bytes]) -> Pieces:
    """The items that are not Exif or XMP, and their properties, which include any rotation."""
    meta = _boxes(stream, 0, stream.seek(0, 2))[b"meta"]
    boxes = _boxes(stream, meta[0] + 4, sum(meta))
    yield from _span(stream, *boxes[b"pitm"])
    yield from _span(stream, *boxes[b"iprp"])
    pictures = _heif_pictures(b"".join(_span(stream, *boxes[b"iinf"])))
    stream.seek(boxes[b"iloc"][0])
    for item, inline, start, length in list(_heif_extents(stream)):
        if item in pictures:
            yield from _span(stream, start + (boxes[b"idat"][0] if inline else 0), length)


def raw(stream: IO[bytes]) -> Pieces:
    """The embedded preview, which is the picture that we read from a camera's RAW file."""
    import rawpy

    try:
        with rawpy.imread(cast(BinaryIO, stream)) as opened:
            preview = opened.extract_thumb().data
    except rawpy.LibRawError as error:
        raise ValueError("there is no preview") from error
    if isinstance(preview, bytes):
        yield from jpeg(io.BytesIO(preview))
    else:
        yield repr(preview.shape).encode() + preview.tobytes()


#: By Pillow's name for the format.
READERS: dict[str, Callable[[IO[bytes]], Pieces]] = {
    "JPEG": jpeg,
    "MPO": jpeg,
    "PNG": png,
    "WEBP": webp,
    "TIFF": tiff,
    "JXL": jpeg_xl,
    "HEIF": heif,
    "AVIF": heif,
}


def _span(stream: IO[bytes], start: int, length: int) -> Pieces:
    stream.seek(start)
    while length > 0 and (block := stream.read(min(length, _BLOCK))):
        length -= len(block)
        yield block


def _jpeg_segment(stream: IO[bytes]) -> bytes:
    marker = stream.read(2)
    while not _JPEG_MARKER.match(marker):  # padding
        if not (following := stream.read(1)):
            raise ValueError("the image has no end")
        marker = marker[1:] + following
    if marker[1] == _END_OF_IMAGE:
        return marker
    length = stream.read(2)
    return marker + length + stream.read(max(int.from_bytes(length) - 2, 0))


def _is_jpeg_metadata(segment: bytes) -> bool:
    kind = segment[1]
    if kind in _COLOUR_SEGMENTS:
        return not segment.startswith(_COLOUR_SEGMENTS[kind], 4)
    return 0xE0 <= kind <= 0xEF or kind == _COMMENT


def _up_to_jpeg_marker(stream: IO[bytes]) -> Pieces:
    while len(block := stream.read(_BLOCK)) > 1:
        marker = _JPEG_MARKER.search(block)
        end = marker.start() if marker else len(block) - 1  # a marker may straddle two blocks
        stream.seek(end - len(block), 1)
        yield block[:end]
        if marker:
            return


def _boxes(stream: IO[bytes], start: int, end: int) -> dict[bytes, tuple[int, int]]:
    """Type → the start and length of the content, for the ISO boxes in a range."""
    return {kind: (at, length) for kind, at, length in reversed([*_each_box(stream, start, end)])}


def _each_box(stream: IO[bytes], start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    while start + 8 <= end:
        stream.seek(start)
        size, kind = struct.unpack(">I4s", stream.read(8))
        size = int.from_bytes(stream.read(8)) if size == 1 else size or end - start
        yield kind, stream.tell(), start + size - stream.tell()
        start += max(size, 8)


def _heif_pictures(iinf: bytes) -> set[int]:
    entries = re.findall(rb"(?s)infe(?:\x02...(..)|\x03...(....))..(....)", iinf)
    items = {
        int.from_bytes(short or long)
        for short, long, kind in entries
        if kind not in (b"Exif", b"mime", b"uri ")
    }
    if not items:
        raise ValueError("no item is a picture")
    return items


def _heif_extents(iloc: IO[bytes]) -> Iterator[tuple[int, bool, int, int]]:
    """Item, whether its data is in the `idat` box, start and length (ISO 14496-12, 8.11.3)."""

    def number(size: int) -> int:
        if len(written := iloc.read(size)) < size:
            raise ValueError("the list of items is cut short")
        return int.from_bytes(written)

    version = number(4) >> 24
    offset_size, length_size = divmod(number(1), 16)
    base_size, index_size = divmod(number(1), 16)
    for _ in range(number(4 if version == 2 else 2)):
        item = number(4 if version == 2 else 2)
        method = number(2) & 15 if version else 0
        number(2)  # the data reference
        base = number(base_size)
        for _ in range(number(2)):
            number(index_size if version else 0)
            start, length = base + number(offset_size), number(length_size)
            if method > 1 or not length:
                raise ValueError("an item's data is given indirectly")
            yield item, method == 1, start, length
