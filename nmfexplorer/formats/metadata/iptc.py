"""Changing the IPTC keywords in a block of Photoshop resources, which older programs read."""

import hashlib
import itertools
import struct
from collections.abc import Iterator, Sequence

from nmfexplorer.formats.metadata.xmp import DamagedMetadata
from nmfexplorer.formats.text import detect_encoding, is_utf8
from nmfexplorer.keywords.keyword import fold

_IPTC, _IPTC_DIGEST = 0x0404, 0x0425
_CHARACTER_SET, _VERSION, _KEYWORD = (1, 90), (2, 0), (2, 25)
_BINARY = {_VERSION, (2, 125), (2, 200), (2, 201), (2, 202)}
_UTF8 = b"\x1b%G"
_MARKER = 0x1C
_MAX_KEYWORD_BYTES = 64
_MAX_FIELD_BYTES = 0x7FFF

_Field = tuple[tuple[int, int], bytes]


def iptc_keywords(block: bytes) -> list[str]:
    record = b"".join(content for number, _, content in _resources(block) if number == _IPTC)
    return [value.decode() for tag, value in _utf8_fields(record) if tag == _KEYWORD]


def with_iptc_keywords(block: bytes, keywords: Sequence[str], rejected: Sequence[str]) -> bytes:
    kept, record = [], b""
    for number, whole, content in _resources(block):
        if number == _IPTC:
            record += content
        elif number != _IPTC_DIGEST:
            kept.append(whole)
    record = _edited(record, keywords, rejected)
    # A matching digest tells other programs that the IPTC and the XMP agree.
    digest = hashlib.md5(record, usedforsecurity=False).digest()
    return b"".join([*kept, _resource(_IPTC, record), _resource(_IPTC_DIGEST, digest)])


def _resources(block: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    start = 0
    while block[start:].strip(b"\0"):
        number, name_size = struct.unpack_from(">HB", block, start + 4)
        head = start + 6 + (name_size + 2) // 2 * 2
        (size,) = struct.unpack_from(">I", block, head)
        end = head + 4 + size
        if end > len(block):
            raise DamagedMetadata("its Photoshop metadata is cut short")
        yield number, block[start:end] + bytes(size % 2), block[head + 4 : end]
        start = end + size % 2


def _resource(number: int, content: bytes) -> bytes:
    return (
        struct.pack(">4sHHI", b"8BIM", number, 0, len(content)) + content + bytes(len(content) % 2)
    )


def _edited(record: bytes, keywords: Sequence[str], rejected: Sequence[str]) -> bytes:
    fields = [field for field in _utf8_fields(record) if field[0] != _CHARACTER_SET]
    present = {fold(value.decode()) for tag, value in fields if tag == _KEYWORD}
    unwanted = set(map(fold, rejected))
    fields = [f for f in fields if f[0] != _KEYWORD or fold(f[1].decode()) not in unwanted]
    added = [word.encode(errors="ignore") for word in keywords if fold(word) not in present]
    fields += [(_KEYWORD, word) for word in added if len(word) <= _MAX_KEYWORD_BYTES]
    fields.append((_CHARACTER_SET, _UTF8))
    if _VERSION not in dict(fields):
        fields.append((_VERSION, b"\0\4"))
    return b"".join(
        struct.pack(">BBBh", _MARKER, *tag, len(value)) + value
        for tag, value in sorted(fields, key=lambda field: field[0])
    )


def _fields(record: bytes) -> Iterator[_Field]:
    start = 0
    while record[start:].strip(b"\0"):
        marker, group, number, size = struct.unpack_from(">BBBH", record, start)
        if marker != _MARKER or size > _MAX_FIELD_BYTES:
            raise DamagedMetadata("its IPTC metadata is damaged or of an unusual kind")
        start += 5 + size
        yield (group, number), record[start - size : start]


def _utf8_fields(record: bytes) -> list[_Field]:
    """The fields, with their text in UTF-8. Programs may have added to them in other encodings."""
    fields = list(_fields(record))
    legacy = [tag[0] == 2 and tag not in _BINARY and not is_utf8(value) for tag, value in fields]
    encoding = detect_encoding(b"\n".join(value for _, value in itertools.compress(fields, legacy)))
    return [
        (tag, value.decode(encoding, "replace").encode() if recode else value)
        for (tag, value), recode in zip(fields, legacy, strict=True)
    ]
