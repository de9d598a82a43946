"""What a photo and its sidecars say beside their keywords, and which of them is believed."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from PIL.ExifTags import Base as Exif

from nmfexplorer.formats.metadata.dates import first_date
from nmfexplorer.formats.metadata.people import people_in
from nmfexplorer.formats.metadata.reading import Metadata, Properties, written_dates
from nmfexplorer.formats.metadata.sidecar import ORIENTATION, sidecar_date
from nmfexplorer.formats.metadata.xmp import added_by_release_2

_SIZES = (("tiff:ImageWidth", "tiff:ImageLength"), ("exif:PixelXDimension", "exif:PixelYDimension"))
# HEIF and JPEG XL store their turn outside the EXIF, and it is made in decoding. Apple's programs
# save an edited photo upright, under one of these names.
_UPRIGHT_NAME = re.compile(
    r".*(\.(hei[cf]|hif|avif|jxl)|[-_](edited|adjusted)\.\w+)", re.IGNORECASE
)


class Details(NamedTuple):
    """The details of one file, a photo or a sidecar, as values that JSON can hold."""

    people: Mapping[str, Sequence[str]] = {}  # the names in each property that has people
    date: str = ""  # in ISO form, with any time zone
    orientation: int = 0  # as the XMP states it, or 0
    size: Sequence[int] = ()  # of the stored pixels, as the XMP states it
    made_for: str = ""  # the extension of a sidecar's photo, as Lightroom notes it
    from_camera: bool = False

    @classmethod
    def of_photo(cls, metadata: Metadata) -> "Details":
        taken = first_date(text for _, text in written_dates(metadata))
        return cls._of(metadata.xmp, taken)._replace(from_camera=Exif.Make in metadata.exif)

    @classmethod
    def of_sidecar(cls, packet: bytes, properties: Properties) -> "Details":
        details = cls._of(properties, sidecar_date(properties))
        # Release 2 copied this from the photo, and it must not undo a later turn of the photo.
        if details.orientation == 1 and added_by_release_2(packet):
            return details._replace(orientation=0)
        return details

    @classmethod
    def decode(cls, values: Sequence[Any]) -> "Details":
        """Return the details from their JSON."""
        return cls(*values)

    @classmethod
    def _of(cls, properties: Properties, taken: datetime | None) -> "Details":
        def number(name: str) -> int:
            text = "".join(properties.get(name, ())[:1]).strip()
            return int(text) if re.fullmatch("[0-9]{1,9}", text) else 0

        sizes = ([number(width), number(height)] for width, height in _SIZES)
        return cls(
            people_in(properties),
            taken.isoformat() if taken else "",
            number(ORIENTATION) if number(ORIENTATION) <= 8 else 0,
            next(filter(all, sizes), ()),
            "".join(properties.get("photoshop:SidecarForExtension", ())).lower(),
        )

    @property
    def taken(self) -> datetime | None:
        return datetime.fromisoformat(self.date) if self.date else None


def turns_photo(sidecar: Details, photo: Details, file: Path, stored_size: tuple[int, int]) -> bool:
    """Return whether a sidecar's orientation is meant for the pixels as the photo stores them.

    Many sidecars repeat the camera's orientation beside a photo that has since been saved upright.
    """
    if sidecar.orientation == photo.orientation or _UPRIGHT_NAME.fullmatch(file.name):
        return False
    if sidecar.made_for not in ("", file.suffix[1:].lower()):
        return False
    is_high = stored_size[1] > stored_size[0]
    if sidecar.size:
        return (sidecar.size[1] > sidecar.size[0]) == is_high
    # A camera's sensor is wider than high, so higher pixels have been turned already.
    return not (photo.from_camera and is_high and sidecar.orientation >= 5)
