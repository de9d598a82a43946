"""JPEG XL files. libjxl decodes them, but its binding does not tell what the header says."""

import itertools
from contextlib import suppress
from typing import IO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image

from nmfexplorer.formats.images import encoded
from nmfexplorer.formats.images.samples import SampleFile
from nmfexplorer.runtime.arrays import Array

_HEADER_PIECES = 4
_MOST_METADATA = 1 << 24
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_LINEAR = np.arange(256) / 255
_LINEAR_TO_SRGB = np.where(
    _LINEAR <= 0.0031308, 12.92 * _LINEAR, 1.055 * _LINEAR ** (1 / 2.4) - 0.055
)


class JpegXlFile(SampleFile):
    """The first frame of a JPEG XL file, not yet turned."""

    format = "JXL"

    def _open(self) -> None:
        assert self.fp
        start = b"".join(itertools.islice(encoded.jpeg_xl(self.fp), _HEADER_PIECES))
        self._header = header = _Header(start)
        self._size, self._mode = header.size, "RGB"
        self.is_animated, self.highest = header.animated, header.highest
        self.sample_bytes = 4 * self.width * self.height * (3 + header.extra_channels)
        with suppress(Exception):  # damaged metadata must not cost the photo
            self.info.update(_metadata(self.fp))

    def getexif(self) -> Image.Exif:
        exif = super().getexif()
        exif[ExifTags.Base.Orientation] = self._header.orientation  # which overrules the EXIF's
        return exif

    def samples(self) -> Array:
        assert self.fp
        self.fp.seek(0)
        samples = imagecodecs.jpegxl_decode(self.fp.read(), 0, keeporientation=True, numthreads=1)
        if samples.shape[:2] != (self.height, self.width):  # grey, and further planes
            samples, self.is_animated = samples[0], True
        return np.atleast_3d(samples)

    def picture(self) -> Image.Image:
        picture = super().picture()
        if not self._header.decodes_as_linear:
            return picture
        curve = (255 * _LINEAR_TO_SRGB).round().astype(int).tolist()
        tables = (range(256) if band == "A" else curve for band in picture.getbands())
        return picture.point([level for table in tables for level in table])


def _metadata(stream: IO[bytes]) -> dict[str, bytes]:
    found = {}
    for kind, content in encoded.jpeg_xl_metadata(stream):
        if kind == b"brob":  # another box, compressed
            kind, content = (
                content[:4],
                bytes(imagecodecs.brotli_decode(content[4:], out=_MOST_METADATA)),
            )
        if kind == b"Exif":
            found["exif"] = content[4 + int.from_bytes(content[:4]) :]
        elif kind == b"xml ":
            found["xmp"] = content
    return found


class _Header:
    """The SizeHeader and ImageMetadata of ISO/IEC 18181-1, up to the colour encoding."""

    def __init__(self, codestream: bytes) -> None:
        self._rest = int.from_bytes(codestream[2:4096], "little")
        self.size = self._size()
        self.orientation, self.animated, self.extra_channels = 1, False, 0
        self.highest: int | None = None
        self.decodes_as_linear = False
        if self._bits(1):  # all is as by default
            return
        if self._bits(1):
            self._extra_fields()
        self.highest = self._depth()
        self._bits(1)  # whether 16-bit buffers suffice
        self.extra_channels = self._number((0, 0), (1, 0), (2, 4), (1, 12))
        for _ in range(self.extra_channels):
            self._skip_extra_channel()
        lossy, is_srgb, has_profile = self._bits(1), self._bits(1), self._bits(1)
        # libjxl cannot convert lossy data back to an ICC profile, and gives linear sRGB instead.
        self.decodes_as_linear = bool(lossy and not is_srgb and has_profile)

    def _bits(self, count: int) -> int:
        self._rest, value = divmod(self._rest, 1 << count)
        return value

    def _number(self, *forms: tuple[int, int]) -> int:
        """Read two bits that choose among four forms, each an offset and a number of bits."""
        offset, count = forms[self._bits(2)]
        return offset + self._bits(count)

    def _size(self) -> tuple[int, int]:
        small = self._bits(1)

        def side() -> int:
            return (
                8 + 8 * self._bits(5) if small else self._number((1, 9), (1, 13), (1, 18), (1, 30))
            )

        height, ratio = side(), self._bits(3)
        if not ratio:
            return side(), height
        across, down = _RATIOS[ratio - 1]
        return height * across // down, height

    def _extra_fields(self) -> None:
        self.orientation = 1 + self._bits(3)
        if self._bits(1):  # the size at which to show it
            self._size()
        if self._bits(1):  # the size of a preview
            in_eighths = ((16, 0), (32, 0), (1, 5), (33, 9))
            forms = in_eighths if self._bits(1) else ((1, 6), (65, 8), (321, 10), (1345, 12))
            self._number(*forms)
            if not self._bits(3):
                self._number(*forms)
        self.animated = bool(self._bits(1))
        if self.animated:  # its rate as a fraction, its loops, and whether it has time codes
            self._number((100, 0), (1000, 0), (1, 10), (1, 30))
            self._number((1, 0), (1001, 0), (1, 8), (1, 10))
            self._number((0, 0), (0, 3), (0, 16), (0, 32))
            self._bits(1)

    def _depth(self) -> int | None:
        """Return the largest value of a sample, or None for floats."""
        if not self._bits(1):
            return int(2 ** self._number((8, 0), (10, 0), (12, 0), (1, 6))) - 1
        self._number((32, 0), (16, 0), (24, 0), (1, 6))
        self._bits(4)
        return None

    def _skip_extra_channel(self) -> None:
        if self._bits(1):  # 8-bit alpha
            return
        kind = self._number((0, 0), (1, 0), (2, 4), (18, 6))
        self._depth()
        self._number((0, 0), (3, 0), (4, 0), (1, 3))  # its subsampling
        self._bits(8 * self._number((0, 0), (0, 4), (16, 5), (48, 10)))  # its name
        self._bits({0: 1, 2: 64}.get(kind, 0))  # whether alpha is premultiplied; a spot colour
