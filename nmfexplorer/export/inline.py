"""Pictures as data addresses, so that an HTML report is one file."""

import base64
import io
from collections.abc import Callable

from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError

_JPEG_QUALITY = 72


def inline(draw: Callable[[], Array]) -> str:
    """A data address, or nothing if the photo has gone since it was read."""
    from PIL import Image

    buffer = io.BytesIO()
    try:
        Image.fromarray(draw()).save(buffer, "JPEG", quality=_JPEG_QUALITY, optimize=True)
    except InputError:
        return ""
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
