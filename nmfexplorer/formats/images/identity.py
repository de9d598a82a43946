"""Exact identities: of a picture, of a whole file, and of a file's state on disk."""

import hashlib
import io
import itertools
import os
import stat
import struct
from pathlib import Path

from PIL import Image

from nmfexplorer.formats.images import encoded
from nmfexplorer.formats.images.colour import srgb_transform
from nmfexplorer.formats.images.pixels import RAW_SUFFIXES, orientation_of

#: Ends the digest of a picture whose colours are converted. Its features once were not.
CONVERTED = "-srgb"

_DIGITS = 32
_METADATA_BLOCKS = (b"Exif\0", b"http://ns.adobe.com/x", b"Photoshop 3.0")  # the last holds IPTC


def picture_digest(file: Path, image: Image.Image) -> str:
    """A hash of the encoded picture in `file`, which is open and loaded as `image`.

    Metadata does not change it, except that an orientation other than 1 is appended, as in
    `-6`. Where the picture cannot be told from the rest of the file, the whole file is hashed.
    """
    is_raw = file.suffix.lower() in RAW_SUFFIXES
    mended = None if is_raw else getattr(image, "mended", None)
    hashed = hashlib.sha256()
    try:
        with io.BytesIO(mended) if mended else file.open("rb") as stream:
            for piece in (encoded.raw if is_raw else encoded.READERS[image.format or ""])(stream):
                hashed.update(piece)
        digest = hashed.hexdigest()[:_DIGITS]
    except (KeyError, ValueError, struct.error):
        digest = file_digest(file)
    orientation = 1 if image.format == "TIFF" else orientation_of(image)  # a TIFF's is hashed
    digest = digest if orientation == 1 else f"{digest}-{int(orientation)}"
    return digest + CONVERTED if srgb_transform(image) else digest


def without_orientation(digest: str) -> str:
    """Equal for the digests of pictures that differ only in their orientation tag."""
    return digest.partition("-")[0]


def file_digest(file: Path) -> str:
    """A hash of every byte, by which version 1 projects know a photo."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:_DIGITS]


def former_file_digests(file: Path) -> list[str]:
    """The `file_digest`s that a JPEG had if its Exif, XMP or IPTC, or several, were added later."""
    try:
        with file.open("rb") as stream:
            if stream.read(2) != b"\xff\xd8":
                return []
            header = encoded.jpeg_header(stream)
            kinds = [
                kind for kind in _METADATA_BLOCKS if any(s.startswith(kind, 4) for s in header)
            ]
            choices = (c for n in (1, 2, 3) for c in itertools.combinations(kinds, n))
            headers = ([s for s in header if not s.startswith(added, 4)] for added in choices)
            hashes = [hashlib.sha256(b"\xff\xd8" + b"".join(kept)) for kept in headers]
            while hashes and (block := stream.read(1 << 20)):
                for hashed in hashes:
                    hashed.update(block)
    except (OSError, ValueError):
        return []
    return [hashed.hexdigest()[:_DIGITS] for hashed in hashes]


def file_stamp(location: str | Path) -> str:
    """Quick, and changes when the content may have. Empty for what is not a regular file."""
    try:
        status = os.stat(location)  # noqa: PTH116
    except OSError:
        return ""
    if not stat.S_ISREG(status.st_mode):
        return ""
    # The change time also moves with permissions, and when a tool restores the modification time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
