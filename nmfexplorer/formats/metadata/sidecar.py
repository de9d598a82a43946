"""What a sidecar repeats from its photo, and keeping that true when the photo changes.

Once there is a sidecar, digiKam ignores the photo's own XMP, and its caption, creator and
copyright in EXIF and IPTC. So the sidecar has to repeat what a person wrote there. But Immich
prefers every value of a sidecar to the photo's, so it repeats nothing else, and it notes a digest
of each value that it took. While the sidecar still has that value, it follows the photo's.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from PIL.ExifTags import Base as Exif

from nmfexplorer.formats.metadata import xmp
from nmfexplorer.formats.metadata.dates import CAPTURE_DATES, first_date
from nmfexplorer.formats.metadata.fields import XMP_FIELDS
from nmfexplorer.formats.metadata.people import PEOPLE_FIELDS
from nmfexplorer.formats.metadata.reading import (
    Metadata,
    Properties,
    written_dates,
    xmp_properties,
)
from nmfexplorer.formats.text import is_utf8

#: Holds `prefix:name=digest` for each property that was taken from the photo.
COPIED = "nmfexplorer:CopiedFromPhoto"
ORIENTATION = "tiff:Orientation"


class _Property(NamedTuple):
    name: str
    container: str | None
    iptc: int | None = None  # in record 2
    exif: int | None = None


_FROM_IPTC_OR_EXIF = (
    _Property("dc:description", "Alt", 120, Exif.ImageDescription),
    _Property("dc:title", "Alt", 5),
    _Property("dc:creator", "Seq", 80, Exif.Artist),
    _Property("dc:rights", "Alt", 116, Exif.Copyright),
    _Property("xmp:Rating", None, exif=Exif.Rating),
    _Property("photoshop:Headline", None, 105),
    _Property("photoshop:Credit", None, 110),
    _Property("photoshop:Source", None, 115),
    _Property("photoshop:Instructions", None, 40),
    _Property("photoshop:AuthorsPosition", None, 85),
    _Property("photoshop:CaptionWriter", None, 122),
    _Property("photoshop:TransmissionReference", None, 103),
    _Property("photoshop:City", None, 90),
    _Property("photoshop:State", None, 95),
    _Property("photoshop:Country", None, 101),
    _Property("Iptc4xmpCore:Location", None, 92),
    _Property("Iptc4xmpCore:CountryCode", None, 100),
)
_DESCRIPTIVE_PREFIXES = {
    *("dc", "xmpRights", "Iptc4xmpCore", "Iptc4xmpExt", "plus"),
    *("digiKam", "acdsee", "mediapro", "expressionmedia"),
}
_DESCRIPTIVE_NAMES = {
    *(each.name for each in _FROM_IPTC_OR_EXIF),
    *PEOPLE_FIELDS,
    *("xmp:Label", "MicrosoftPhoto:Rating", "exif:UserComment"),
    *("photoshop:Urgency", "photoshop:Category", "photoshop:SupplementalCategories"),
}
_POSITION = {"exif:GPSLatitude", "exif:GPSLongitude", "exif:GPSAltitude", "exif:GPSAltitudeRef"}
# digiKam reads this date, while Immich does not, and so keeps the photo's own with its time zone.
_DATE = "photoshop:DateCreated"
# Release 2 copied these too, and Immich prefers them to the photo's EXIF.
_MISLEADING = ("exif:DateTimeOriginal", "xmp:CreateDate", "exif:GPSTimeStamp", _DATE, ORIENTATION)


class Sidecar(NamedTuple):
    packet: bytes
    left_out: tuple[str, ...] = ()  # properties whose text is in an unknown encoding
    differing: tuple[str, ...] = ()  # from the photo's, and it is unknown which of them is newer


class _Descriptions(NamedTuple):
    """What a photo has for its sidecar to repeat."""

    packets: list[bytes]
    digests: dict[str, str]
    left_out: tuple[str, ...]


def new_sidecar(metadata: Metadata, encoding: str | None) -> Sidecar:
    """Start a sidecar with the photo's fields of keywords and its descriptions.

    `encoding` is the one that the user gave for text that is not UTF-8.
    """
    photo = _descriptions(metadata, encoding)
    packet = xmp.with_properties_of(None, photo.packets, [*XMP_FIELDS, *photo.digests])
    return Sidecar(_with_note(packet, photo.digests), photo.left_out)


def repeats_photo(packet: bytes, properties: Properties) -> bool:
    """Return whether a sidecar may hold values that we took from its photo."""
    return COPIED in properties or bool(xmp.added_by_release_2(packet))


def refreshed_sidecar(packet: bytes, metadata: Metadata, encoding: str | None) -> Sidecar:
    """Bring what we took from the photo up to date. What a manager has changed since is kept."""
    photo = _descriptions(metadata, encoding)
    differing: tuple[str, ...] = ()
    properties = xmp_properties(packet)
    if COPIED not in properties:
        packet, _, differing = _adopted(packet, metadata, photo)
        properties = xmp_properties(packet)
    # A sidecar has all that is left of a photo that was stripped of its metadata.
    stripped = len(_noted(properties)) > 1 and not (metadata.xmp or metadata.iptc or metadata.exif)
    if COPIED in properties and not stripped:
        packet = _following(packet, _noted(properties), photo)
    return Sidecar(packet, differing=differing)


def sidecar_date(properties: Properties) -> datetime | None:
    """Return the date taken that a sidecar states, unless we took it from the photo."""
    taken = _noted(properties)
    dates = ((name, text) for name in CAPTURE_DATES for text in properties.get(name, ()))
    return first_date(text for name, text in dates if xmp.text_digest([text]) != taken.get(name))


def _following(packet: bytes, taken: dict[str, str], photo: _Descriptions) -> bytes:
    if taken == photo.digests:
        return packet
    own = xmp.property_digests([packet])
    noted, stale = dict(taken), []
    for name in sorted((taken.keys() | photo.digests.keys()) - set(photo.left_out)):
        digest = photo.digests.get(name)
        if own.get(name) not in (digest, taken.get(name)):
            continue  # a manager has changed it
        if own.get(name) != digest:
            stale.append(name)
        noted.pop(name, None)
        noted |= {name: digest} if digest else {}
    if noted == taken:
        return packet
    return _with_note(xmp.with_properties_of(packet, photo.packets, stale), noted)


def _adopted(packet: bytes, metadata: Metadata, photo: _Descriptions) -> Sidecar:
    """Release 2 noted nothing, so only what it added and what equals the photo's counts as ours."""
    added, own = xmp.added_by_release_2(packet), xmp.property_digests([packet])
    inside = xmp.property_digests(metadata.packets)
    copies = {name: own[name] for name in own if name in added or own[name] == inside.get(name)}
    misleading = [n for n in _MISLEADING if n in copies and copies[n] != photo.digests.get(n)]
    taken = {name: digest for name, digest in copies.items() if _is_descriptive(name, metadata)}
    if misleading or taken:
        # A manager may have removed what the sidecar lacks, so that counts as taken too.
        noted = {n: digest for n, digest in photo.digests.items() if n not in misleading} | taken
        packet = _with_note(xmp.with_properties_of(packet, [], misleading), noted)
    others = sorted(own.keys() & photo.digests.keys() - copies.keys())
    return Sidecar(packet, differing=tuple(n for n in others if own[n] != photo.digests[n]))


def _descriptions(metadata: Metadata, encoding: str | None) -> _Descriptions:
    values: dict[str, tuple[str | None, Sequence[str]]] = {}
    left_out = []
    for each in _FROM_IPTC_OR_EXIF:
        written = metadata.iptc.get((2, each.iptc or -1)) or [_exif_text(metadata, each.exif)]
        items = [text for item in written if (text := item.strip(b"\0 "))]
        if not items or each.name in metadata.xmp:
            continue
        try:
            texts = [
                item.decode("utf-8" if is_utf8(item) else encoding or "ascii") for item in items
            ]
            values[each.name] = each.container, texts if each.container == "Seq" else texts[:1]
        except UnicodeDecodeError:
            left_out.append(each.name)
    for standard, date in written_dates(metadata)[:1]:
        if standard == "XMP":
            values[_DATE] = None, [date]
    packets = [xmp.with_properties(None, values), *metadata.packets] if values else metadata.packets
    digests = {
        name: digest
        for name, digest in xmp.property_digests(packets).items()
        if name in values or _is_descriptive(name, metadata)
    }
    return _Descriptions(packets, digests, tuple(left_out))


def _is_descriptive(name: str, metadata: Metadata) -> bool:
    if name in _POSITION:
        return not metadata.exif_has_position
    prefix, _, local_name = name.partition(":")
    if prefix in _DESCRIPTIVE_PREFIXES:
        return name not in (*XMP_FIELDS, "dc:format") and "date" not in local_name.lower()
    return name in _DESCRIPTIVE_NAMES


def _noted(properties: Properties) -> dict[str, str]:
    pairs = (pair.partition("=") for text in properties.get(COPIED, ()) for pair in text.split())
    return {name: digest for name, _, digest in pairs}


def _with_note(packet: bytes, digests: dict[str, str]) -> bytes:
    note = " ".join(f"{name}={digest}" for name, digest in sorted(digests.items()))
    return xmp.with_properties(packet, {COPIED: (None, [note])})


def _exif_text(metadata: Metadata, tag: int | None) -> bytes:
    value = metadata.exif.get(tag or -1, b"")
    # Pillow decodes every text as Latin-1.
    return value if isinstance(value, bytes) else str(value).encode("latin-1", "replace")
