"""Opening an image through the Pillow plug-in of its format, and not through `Image.open`.

`Image.open` refuses more than 179 megapixels and knows HEIF only once it is registered. Both are
settings of the whole process, so they are not ours to change. Callers apply our own limit.
"""

import io
import re
from collections.abc import Callable
from pathlib import Path

from PIL import UnidentifiedImageError
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.WebPImagePlugin import WebPImageFile

from nmfexplorer.formats.images.jpeg import JpegFile
from nmfexplorer.formats.images.jpeg_xl import JpegXlFile
from nmfexplorer.formats.images.samples import NetpbmFile, PngFile

_SIGNATURE_BYTES = 40  # enough for the first few brands of a HEIF container
_WEBP_START = 16


class _WebPStream(io.BytesIO):
    """The plug-in checks Pillow's limit if its first read reaches the size in the header."""

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(size and min(size, _WEBP_START))


def _open_webp(source: Path | io.BytesIO) -> ImageFile:
    return WebPImageFile(
        _WebPStream(source.read_bytes() if isinstance(source, Path) else source.getvalue())
    )


def _open_tiff(source: Path | io.BytesIO) -> ImageFile:
    from nmfexplorer.formats.images.tiff import TiffFile  # tifffile takes a while to import

    return TiffFile(source)


def _open_heif(source: Path | io.BytesIO) -> ImageFile:
    from pi_heif import HeifImageFile

    return HeifImageFile(source)


_OPENERS: dict[bytes, Callable[[Path | io.BytesIO], ImageFile]] = {
    rb"\xff\xd8\xff": JpegFile,
    rb"\x89PNG": PngFile,
    rb"II|MM": _open_tiff,
    rb"\xff\x0a|\0\0\0\x0cJXL ": JpegXlFile,
    rb"P[14]\s": PpmImageFile,
    rb"P[2356]\s": NetpbmFile,
    rb"RIFF....WEBP": _open_webp,
    rb"BM": BmpImageFile,
    rb"GIF8": GifImageFile,
    rb"....ftyp(avi[fs]|m[is]f1(....)+avi[fs])": AvifImageFile,
    rb"....ftyp(he[iv][cxms]|mif1|msf1)": _open_heif,
}


def open_by_signature(source: Path | bytes) -> ImageFile:
    """Read the header of a file or of encoded bytes, whose first bytes tell the format."""
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as stream:
        start = stream.read(_SIGNATURE_BYTES)
    for signature, opener in _OPENERS.items():
        if re.match(signature, start, re.DOTALL):
            try:
                return opener(source if isinstance(source, Path) else io.BytesIO(source))
            except SyntaxError as error:  # how a plug-in refuses a header
                raise UnidentifiedImageError(str(error)) from error
    raise UnidentifiedImageError("not an image in a supported format")
