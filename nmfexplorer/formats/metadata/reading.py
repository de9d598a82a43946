"""Keywords and dates as cameras and photo managers store them."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element

from PIL import ExifTags, Image, IptcImagePlugin

from nmfexplorer.formats.documents import parse_xml
from nmfexplorer.formats.text import detect_encoding
from nmfexplorer.keywords.keyword import distinct
from nmfexplorer.runtime.progress import Progress

_SUBJECT = "{http://purl.org/dc/elements/1.1/}subject"
_ITEM = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}li"
_HIERARCHIES = {
    "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject": "|",
    "{http://www.digikam.org/ns/1.0/}TagsList": "/",
}
_IPTC_KEYWORDS = (2, 25)


def xmp_keywords(packet: bytes) -> tuple[str, ...] | None:
    """`dc:subject`, or else the leaves of a hierarchy; None if the packet has neither field."""
    root = parse_xml(packet, Progress())
    if (words := _field(root, _SUBJECT)) is not None:
        return distinct(words)
    for tag, separator in _HIERARCHIES.items():
        if (paths := _field(root, tag)) is not None:
            own = (path for path in paths if not path.startswith("darktable|"))
            return distinct(path.rpartition(separator)[2] for path in own)
    return None


class EmbeddedKeywords(NamedTuple):
    words: tuple[str, ...]
    encoding: str = "utf-8"  # detected for IPTC, which is often in a legacy one


def embedded_keywords(image: Image.Image) -> EmbeddedKeywords:
    """The keywords in XMP, or else in IPTC, or else the tags of Windows Explorer."""
    for read in (_embedded_xmp, _iptc, _windows_tags):
        with suppress(Exception):  # damaged metadata must not cost the photo
            if (keywords := read(image)) is not None:
                return keywords
    return EmbeddedKeywords(())


def date_taken(image: Image.Image) -> datetime | None:
    with suppress(Exception):
        exif = image.getexif()
        original = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
        written = original or exif[ExifTags.Base.DateTime]
        year, month, day, hour, minute, second = map(int, re.findall(r"\d+", written)[:6])
        return datetime(year, month, day, hour, minute, second)
    return None


def _field(root: Element, tag: str) -> list[str] | None:
    lists = [
        [item.text or "" for item in element.iter(_ITEM)] or [element.text or ""]
        for element in root.iter(tag)
    ]
    lists += [[element.attrib[tag]] for element in root.iter() if tag in element.attrib]
    return [word for words in lists for word in words] if lists else None


def _embedded_xmp(image: Image.Image) -> EmbeddedKeywords | None:
    packet = image.info.get("xmp") or b""
    packet = packet.encode() if isinstance(packet, str) else packet
    words = xmp_keywords(packet) if re.search(rb"[sS]ubject|TagsList", packet) else None
    return None if words is None else EmbeddedKeywords(words)


def _iptc(image: Image.Image) -> EmbeddedKeywords | None:
    values = (IptcImagePlugin.getiptcinfo(image) or {}).get(_IPTC_KEYWORDS)  # type: ignore[arg-type]
    if not values:
        return None
    written = values if isinstance(values, list) else [values]
    data = b"\n".join(word.rstrip(b"\0") for word in written if word)
    encoding = detect_encoding(data)
    return EmbeddedKeywords(distinct(data.decode(encoding, "replace").split("\n")), encoding)


def _windows_tags(image: Image.Image) -> EmbeddedKeywords | None:
    written = image.getexif().get(ExifTags.Base.XPKeywords)
    if not written:
        return None
    return EmbeddedKeywords(distinct(bytes(written).decode("utf-16-le").rstrip("\0").split(";")))
