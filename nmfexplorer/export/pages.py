"""What the HTML reports share: escaping templates, and pictures held inside the one file."""

import base64
import io
from collections.abc import Callable
from pathlib import Path

from nmfexplorer.collection.model import Photo
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import replacing

_JPEG_QUALITY = 72


def write_page(path: Path, template: str, /, **values: object) -> None:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["kind"] = lambda value: type(value).__name__
    page = templates.get_template(template).generate(values)
    with replacing(path) as stream:
        stream.writelines(part.encode(errors="replace") for part in page)


def inline_photo(photo: Photo, longest_side: int) -> str:
    from nmfexplorer.formats.images.pixels import load_pixels

    return inline(lambda: load_pixels(photo.file, longest_side))


def inline(draw: Callable[[], Array]) -> str:
    """A data address, or nothing if the photo has gone since it was read."""
    from PIL import Image

    buffer = io.BytesIO()
    try:
        Image.fromarray(draw()).save(buffer, "JPEG", quality=_JPEG_QUALITY, optimize=True)
    except InputError:
        return ""
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
