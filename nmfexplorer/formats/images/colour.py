"""Converting from an embedded colour profile to sRGB."""

import functools
import io
import itertools

import numpy as np
from PIL import Image, ImageCms

# The many editions of the sRGB profile differ by this many levels. They are left alone.
_SAME_AS_SRGB = 2
_LEAST_CONTRAST = 128
_LEVELS = (0, 16, 48, 96, 128, 160, 208, 255)


def srgb_transform(image: Image.Image) -> ImageCms.ImageCmsTransform | None:
    """None if the image has no profile, or one that is sRGB, damaged or for other channels."""
    profile = image.info.get("icc_profile")
    if not profile or not isinstance(profile, bytes):
        return None
    grey = Image.getmodebase(image.mode) == "L"
    return _transform(profile, "L" if grey else "CMYK" if image.mode == "CMYK" else "RGB")


def to_srgb(picture: Image.Image, transform: ImageCms.ImageCmsTransform | None) -> Image.Image:
    """Convert an 8-bit picture, keeping its transparency."""
    if transform is None:
        return picture
    converted = transform.apply(picture.convert(transform.input_mode))
    if picture.mode == "RGBA":
        converted.putalpha(picture.getchannel("A"))
    return converted


@functools.lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    colours = list(itertools.product(_LEVELS, repeat=len(mode)))
    chart = Image.frombytes(mode, (len(colours), 1), np.array(colours, np.uint8).tobytes())
    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB"
        )
        converted = np.asarray(transform.apply(chart), int)[0]
    except (ImageCms.PyCMSError, OSError, ValueError):
        return None
    plain = np.asarray(chart.convert("RGB"), int)[0]
    # The chart runs from black to white or back. A damaged profile may parse, and lose that.
    contrast = (converted[-1] - converted[0]) * np.sign(plain[-1] - plain[0])
    differs = np.abs(converted - plain).max() > _SAME_AS_SRGB
    return transform if differs and contrast.min() >= _LEAST_CONTRAST else None
