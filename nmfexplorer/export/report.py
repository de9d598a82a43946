"""One HTML file that shows a collection's bases and keywords, with every picture inside it."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.model import Bases, Ranking, Segment
from nmfexplorer.discovery.prevalence import prevalence
from nmfexplorer.export.pages import inline, inline_photo, write_page
from nmfexplorer.export.rows import Row
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_TILES, _TILE_SIDE = 10, 128
_THUMBNAIL_SIDE = 200
_MOST_THUMBNAILS = 5_000  # about 40 MB; further photos are listed without a picture


def write_report(
    path: Path,
    title: str,
    rows: Sequence[Row],
    bases: Bases,
    ranking: Ranking,
    names: Sequence[str],
    progress: Progress,
    hidden: frozenset[int] = frozenset(),
) -> None:
    """`rows` holds every photo, in the collection's order."""
    photos = [row.photo for row in rows]
    shown = [basis for basis in range(bases.rank) if basis not in hidden]
    tiles = parallel_map(lambda b: _tiles(photos, ranking[b]), shown, progress, "Drawing montages")
    shares = prevalence(bases.H)
    cards = [
        {"number": basis + 1, "name": names[basis], "share": shares[basis], "tiles": pictures}
        for basis, pictures in zip(shown, tiles, strict=True)
    ]
    thumbnail = partial(inline_photo, longest_side=_THUMBNAIL_SIDE)
    pictures = list(parallel_map(thumbnail, photos[:_MOST_THUMBNAILS], progress, "Adding photos"))
    write_page(
        path,
        "collection.html",
        title=title,
        settings=bases.settings,
        cards=cards,
        rows=rows,
        pictures=pictures,
        tagged=sum(bool(row.confirmed) for row in rows),
        keywords=Counter(word for row in rows for word in row.confirmed).most_common(),
    )


def _tiles(photos: Sequence[Photo], segments: Sequence[Segment]) -> list[tuple[str, str]]:
    from nmfexplorer.discovery.montage import load_tile

    def tile(segment: Segment) -> tuple[str, str]:
        photo = photos[segment.photo]
        return photo.path, inline(lambda: load_tile(photo, segment, _TILE_SIDE))

    return [tile(segment) for segment in segments[:_TILES]]
