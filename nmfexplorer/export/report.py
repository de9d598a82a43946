"""HTML pages with every picture inside them, and the report on a collection."""

import base64
import io
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import BinaryIO

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.members import Members
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.export.formats import ExportFormat, ExportInput, ExportJob
from nmfexplorer.export.model import NamedBases, PhotoKeywords, Written
from nmfexplorer.export.signatures import is_report
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_TILES_IN_A_ROW, _TILE_SIDE = 5, 128
_THUMBNAIL_SIDE = 200
_MOST_THUMBNAILS = 5_000  # about 40 MB; further photos are listed without a picture
_JPEG_QUALITY = 72


def write_page(stream: BinaryIO, template: str, /, **values: object) -> None:
    """Fill a template, escaping every value."""
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["kind"] = lambda value: type(value).__name__
    page = templates.get_template(template).generate(values)
    stream.writelines(part.encode(errors="replace") for part in page)


def inline_photo(photo: Photo, longest_side: int) -> str:
    from nmfexplorer.formats.images.pixels import load_pixels

    return inline(lambda: load_pixels(photo.file, longest_side, photo.orientation))


def inline(draw: Callable[[], Array]) -> str:
    """Return a picture as a `data:` URL, or an empty string if its photo has gone."""
    from PIL import Image

    buffer = io.BytesIO()
    try:
        Image.fromarray(draw()).save(buffer, "JPEG", quality=_JPEG_QUALITY, optimize=True)
    except InputError:
        return ""
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()


def write_report(
    stream: BinaryIO,
    title: str,
    rows: Sequence[PhotoKeywords],
    bases: NamedBases,
    progress: Progress,
) -> None:
    """Write a page of bases, keywords and photos. `rows` holds every photo, in order."""
    photos = [row.photo for row in rows]
    shown = [basis for basis in range(bases.fit.rank) if basis not in bases.hidden]
    tiles = parallel_map(
        lambda b: _tile_rows(photos, bases.members[b]), shown, progress, "Drawing montages"
    )
    cards = [
        {
            "number": bases.numbers[basis],
            "name": bases.names[basis],
            "suggested": bases.suggested[basis],
            "members": bases.members[basis],
            "rows": pictures,
        }
        for basis, pictures in zip(shown, tiles, strict=True)
    ]
    thumbnail = partial(inline_photo, longest_side=_THUMBNAIL_SIDE)
    pictures = list(parallel_map(thumbnail, photos[:_MOST_THUMBNAILS], progress, "Adding photos"))
    write_page(
        stream,
        "collection.html",
        title=title,
        settings=bases.fit.settings,
        cards=cards,
        rows=rows,
        pictures=pictures,
        tagged=sum(bool(row.confirmed) for row in rows),
        keywords=Counter(word for row in rows for word in row.confirmed).most_common(),
    )


def _tile_rows(photos: Sequence[Photo], members: Members) -> dict[str, list[tuple[str, str]]]:
    """Return, under its title, each row of a basis's tiles as paths and pictures."""
    from nmfexplorer.discovery.drawing.montage import load_tile

    def tile(segment: RankedSegment) -> tuple[str, str]:
        photo = photos[segment.photo]
        return photo.path, inline(lambda: load_tile(photo, segment, _TILE_SIDE))

    rows = {"Best": members.best, "Typical": members.typical, "Weak": members.weak}
    return {title: list(map(tile, row[:_TILES_IN_A_ROW])) for title, row in rows.items() if row}


def _export(job: ExportJob) -> Written:
    assert job.bases
    with job.writing() as stream:
        write_report(stream, job.collection.root.name, job.rows, job.bases, job.progress)
    return Written(len(job.rows))


HTML = ExportFormat(
    "html",
    "Report (HTML)",
    "One page with the bases, keywords and photos, which opens in any browser.",
    position=4,
    unit="photos",
    needs=ExportInput.KEYWORDS | ExportInput.SUGGESTIONS | ExportInput.BASES | ExportInput.MEMBERS,
    write=_export,
    file=("report.html", is_report),
)
