"""A PNG of the top segments of each basis."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image, PngImagePlugin

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.model import Ranking
from nmfexplorer.formats.images.pixels import SOFTWARE
from nmfexplorer.runtime.files import replacing
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_MOST_LETTERS = 40


def write_montages(
    folder: Path,
    photos: Sequence[Photo],
    ranking: Ranking,
    names: Sequence[str],
    progress: Progress,
) -> list[Path]:
    """Files are `basis-07.png`, or `basis-07-sky.png` for a named basis.

    They take the place of all earlier montages in the folder, which were of other bases.
    """
    from nmfexplorer.discovery.montage import montage

    mark = PngImagePlugin.PngInfo()  # so that a montage is never read back as a photo
    mark.add_text("Software", SOFTWARE)
    digits = max(2, len(str(len(ranking))))

    def write(basis: int) -> Path:
        words = re.findall(r"\w+", names[basis][:_MOST_LETTERS])
        path = folder / ("-".join([f"basis-{basis + 1:0{digits}}", *words]) + ".png")
        picture = Image.fromarray(montage(photos, ranking[basis]))
        with replacing(path, durable=False) as stream:
            picture.save(stream, "PNG", compress_level=1, pnginfo=mark)
        return path

    if not any(ranking):
        progress.warn("There are no segments to show: no visual term has a position in a photo.")
    written = list(parallel_map(write, range(len(ranking)), progress, "Drawing montages"))
    for path in folder.glob("basis-[0-9]*.png"):
        with suppress(OSError):
            if not any(map(path.samefile, written)) and _is_ours(path):
                path.unlink()
    return written


def _is_ours(path: Path) -> bool:
    with Image.open(path) as picture:
        return picture.info.get("Software") == SOFTWARE
