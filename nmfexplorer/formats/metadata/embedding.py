"""Putting keywords inside an image file. The compressed pixels are copied, never decoded."""

import functools
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from nmfexplorer.formats.images.openers import open_by_signature
from nmfexplorer.formats.metadata import extended_xmp, iptc, png, tiff, xmp
from nmfexplorer.formats.metadata.fields import (
    HIERARCHY,
    SUBJECT,
    TAGS_LIST,
    WINDOWS_TAGS,
    DamagedMetadata,
    KeywordChange,
)
from nmfexplorer.formats.metadata.people import changed_people
from nmfexplorer.formats.metadata.png import EXIF_HEADER, PHOTOSHOP_HEADER, XMP_HEADER
from nmfexplorer.formats.metadata.reading import (
    Metadata,
    embedded_keywords,
    windows_tags,
    xmp_properties,
)
from nmfexplorer.keywords.keyword import among, distinct

_APP0, _APP1, _APP2, _APP13, _SCAN = 0xE0, 0xE1, 0xE2, 0xED, 0xDA
_PICTURE_INDEX, _PICTURE_ENTRIES = b"MPF\0", 0xB002
_WEBP_HAS_XMP, _WEBP_HAS_ALPHA = 0x04, 0x10

_Segment = tuple[int, bytes]


def with_embedded_keywords(content: bytes, suffix: str, change: KeywordChange) -> bytes | None:
    """The file with its keywords changed, or None if its format has no place for them."""
    try:
        if content.startswith(b"\xff\xd8"):
            return _jpeg(content, change)
        if content.startswith(b"\x89PNG"):
            return _png(content, change)
        if content[8:12] == b"WEBP":
            return _webp(content, change)
        # Many RAW files are TIFFs too, but their makers' programs refuse a changed one.
        is_tiff = suffix.lower() in (".tif", ".tiff")
        return _tiff(content, change) if is_tiff and content[:4] in (b"II*\0", b"MM\0*") else None
    except (struct.error, IndexError) as error:
        raise DamagedMetadata("its metadata is damaged, or has no room left") from error


def without_removed_keywords(
    content: bytes, metadata: Metadata, change: KeywordChange
) -> tuple[bytes, tuple[str, ...]]:
    """Take removed keywords and names out of a file whose layout we cannot change.

    Each XMP packet is overwritten with one of the same length, so that no offset moves. Returns
    the file, and the words that stay in it: those in IPTC, EXIF or compressed XMP.
    """
    left = replace(metadata, xmp={})
    for packet in metadata.packets:
        if packet in content:
            shorter = _of_same_length(packet, change)
            content, packet = content.replace(packet, shorter), shorter
        for name, items in xmp_properties(packet).items():
            left.xmp.setdefault(name, []).extend(items)
    staying = among(embedded_keywords(left).keywords.paths, change.removed)
    return content, distinct([*staying, *changed_people(left.xmp, change)])


def _of_same_length(packet: bytes, change: KeywordChange) -> bytes:
    """Return the packet without the removed keywords, or as it is if that would take more room."""
    with suppress(DamagedMetadata):
        edited = xmp.with_keywords(packet, change, adding=False)
        compact = re.sub(rb">\s+<", b"><", edited).strip()
        if xmp_properties(edited) != xmp_properties(packet) and len(compact) <= len(packet):
            body, start, trailer = compact.partition(b"<?xpacket end")
            return body + b" " * (len(packet) - len(compact)) + start + trailer
    return packet


def _exif(block: bytes, change: KeywordChange) -> bytes:
    """Take removed keywords out of Windows' tags."""
    header = EXIF_HEADER if block.startswith(EXIF_HEADER) else b""
    content = block.removeprefix(header)
    try:
        tags = windows_tags(content[tiff.directory(content)[tiff.WINDOWS_KEYWORDS].value])
    except (KeyError, struct.error):
        return block
    kept = iptc.remaining(tags, WINDOWS_TAGS, change)
    if kept == iptc.separated(tags, change.names):
        return block
    value = b";".join(kept).decode().encode("utf-16-le")
    return header + tiff.with_shorter_value(content, tiff.WINDOWS_KEYWORDS, value)


def _resources(block: bytes, change: KeywordChange, had_xmp: bool) -> bytes:
    record = iptc.record_in(block)
    return iptc.with_record(block, record, iptc.with_keywords(record, change), had_xmp=had_xmp)


def _jpeg(content: bytes, change: KeywordChange) -> bytes:
    segments, scan = _jpeg_segments(content)
    packets, extensions, photoshop, kept = [], [], b"", []
    for marker, body in segments:
        if marker == _APP1 and body.startswith(XMP_HEADER):
            packets.append(body.removeprefix(XMP_HEADER))
        elif marker == _APP1 and body.startswith(extended_xmp.HEADER):
            extensions.append(body)
        elif marker == _APP13 and body.startswith(PHOTOSHOP_HEADER):
            photoshop += body.removeprefix(PHOTOSHOP_HEADER)
        else:
            is_exif = marker == _APP1 and body.startswith(EXIF_HEADER)
            kept.append((marker, _exif(body, change) if is_exif else body))
    new = [(_APP1, body) for body in _jpeg_xmp(packets, extensions, change)]
    if photoshop := _resources(photoshop, change, had_xmp=bool(packets)):
        new.append((_APP13, PHOTOSHOP_HEADER + photoshop))
    place = next(
        (n for n, (marker, body) in enumerate(kept) if marker != _APP0 and body[:4] != b"Exif"), 0
    )
    kept[place:place] = new
    _update_picture_index(segments, kept, scan)
    head = (struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body for marker, body in kept)
    return b"".join([content[:2], *head, content[scan:]])


def _jpeg_xmp(
    packets: Sequence[bytes], extensions: Sequence[bytes], change: KeywordChange
) -> list[bytes]:
    """Return the bodies of the XMP segments: one standard packet, and any Extended XMP.

    Most programs read only one packet and no extension, so the keywords move to that one.
    """
    main = packets[0] if packets else b""
    for other in packets[1:]:
        lacking = xmp.property_digests([other]).keys() - xmp.property_digests([main]).keys()
        main = xmp.with_properties_of(main, [other], sorted(lacking))
    parts = []
    # A part that no packet names is left out: readers ignore it, and it may hold a removed word.
    for guid, extension in extended_xmp.joined(extensions, packets).items():
        edited = _edited_extension(extension, change)
        new_guid = guid if edited == extension else extended_xmp.guid_of(edited)
        main = main.replace(guid, new_guid)
        parts += extended_xmp.segments(edited, new_guid)
    return [XMP_HEADER + xmp.with_keywords(main, change), *parts]


def _edited_extension(extension: bytes, change: KeywordChange) -> bytes:
    moved = {field.name: (None, ()) for field in (SUBJECT, HIERARCHY, TAGS_LIST)}
    edited = xmp.with_keywords(xmp.with_properties(extension, moved), change, adding=False)
    is_same = xmp.property_digests([edited]) == xmp.property_digests([extension])
    return extension if is_same else edited


def _update_picture_index(old: list[_Segment], new: list[_Segment], old_size: int) -> None:
    """Keep a phone's depth and HDR images, which follow the first, where its index says."""

    def size(segments: list[_Segment]) -> int:
        return sum(4 + len(body) for _, body in segments)

    for place, (marker, body) in enumerate(new):
        if marker != _APP2 or not body.startswith(_PICTURE_INDEX):
            continue
        index = body.removeprefix(_PICTURE_INDEX)
        if not (entries := tiff.directory(index).get(_PICTURE_ENTRIES)):
            continue
        growth = 2 + size(new) - old_size
        shift = size(new[place:]) - size(old[old.index((marker, body)) :])
        layout, updated = tiff.byte_order(index) + "II", bytearray(index)
        for start in range(entries.value.start + 4, entries.value.stop, 16):
            length, offset = struct.unpack_from(layout, index, start)
            # The first picture has no offset; the others' count from the index.
            values = (length, offset + shift) if offset else (length and length + growth, 0)
            struct.pack_into(layout, updated, start, *values)
        new[place] = marker, _PICTURE_INDEX + updated


def _jpeg_segments(content: bytes) -> tuple[list[_Segment], int]:
    """Each (marker, body) before the pixels, and where those start."""
    segments: list[_Segment] = []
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


def _png(content: bytes, change: KeywordChange) -> bytes:
    chunks = [(span, png.block_in(content, kind, span)) for kind, span in png.chunks(content)]
    packets = [block for _, block in chunks if block and block.kind == "xmp"]
    main = next((block for block in packets if block.key == png.XMP_KEY), next(iter(packets), None))
    edits: dict[str, Callable[[bytes, KeywordChange], bytes]] = {
        "xmp": xmp.with_keywords,
        "exif": _exif,
        "iptc": iptc.with_keywords,
        "photoshop": functools.partial(_resources, had_xmp=bool(packets)),
    }
    kept = []
    for span, block in chunks:
        if block is None:
            kept.append(content[span])
        elif block is not main:
            edited = block._replace(content=edits[block.kind](block.content, change))
            kept.append(content[span] if edited == block else edited.chunk())
    packet = xmp.with_keywords(main.content if main else None, change)
    kept.insert(
        1, png.MetadataChunk("xmp", packet, png.XMP_KEY).chunk()
    )  # where every program looks
    return b"".join([content[:8], *kept, content[chunks[-1][0].stop :]])


def _webp(content: bytes, change: KeywordChange) -> bytes:
    chunks = list(_webp_chunks(content))
    if chunks[0][0] != b"VP8X":  # the simple layout has no room for metadata
        kind, image = chunks[0]
        alpha = _WEBP_HAS_ALPHA if kind == b"VP8L" and image[4] & 0x10 else 0
        sides = ((side - 1).to_bytes(3, "little") for side in open_by_signature(content).size)
        chunks.insert(0, (b"VP8X", bytes([alpha, 0, 0, 0]) + b"".join(sides)))
    header = chunks[0][1]
    others = (chunk for chunk in chunks[1:] if chunk[0] != b"XMP ")
    kept = [
        (b"VP8X", bytes([header[0] | _WEBP_HAS_XMP]) + header[1:]),
        *((kind, _exif(data, change) if kind == b"EXIF" else data) for kind, data in others),
        (b"XMP ", xmp.with_keywords(dict(chunks).get(b"XMP "), change)),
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


def _tiff(content: bytes, change: KeywordChange) -> bytes:
    content = _exif(content, change)
    entries = tiff.directory(content)
    packet, record, resources = (
        content[entries[tag].value] if tag in entries else b""
        for tag in (tiff.XMP, tiff.IPTC, tiff.PHOTOSHOP)
    )
    values = {tiff.XMP: xmp.with_keywords(packet, change)}
    if old := record or iptc.record_in(resources):
        new = iptc.with_keywords(old, change)
        new += bytes(-len(new) % 4 if record else 0)  # stored as longs, and digested so
        if record:
            values[tiff.IPTC] = new
        if resources:
            values[tiff.PHOTOSHOP] = iptc.with_record(resources, old, new, had_xmp=bool(packet))
    return tiff.with_values(content, values)
