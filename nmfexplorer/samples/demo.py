"""A synthetic collection that needs no network: painted scenes with keywords and masks."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from nmfexplorer.collection.datasets import SYNTHETIC_MARKER
from nmfexplorer.runtime.files import replacing
from nmfexplorer.runtime.paths import cache_folder
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_VERSION = 1
_ALBUMS = 5
_UNLABELLED_EVERY = 7  # leaves the annotator something to tag
_PIXELS_FOR_A_KEYWORD = 250


def make_demo(progress: Progress, count: int = 280) -> Path:
    """The demo's folder in the cache, painted first if any of it is missing."""
    folder = cache_folder() / f"demo-{_VERSION}-{count}" / "Demo"
    names = [SYNTHETIC_MARKER, "labels.csv", "classes.csv"]
    names += [path for number in range(count) for path in _paths(number)]
    if not all((folder / name).is_file() for name in names):
        write_scenes(folder, count, progress)
    return folder


def write_scenes(folder: Path, count: int, progress: Progress) -> None:
    from nmfexplorer.samples.painting.canvas import CLASSES

    rows = parallel_map(
        lambda number: _write_scene(folder, number), range(count), progress, "Painting the demo"
    )
    legend = (f"{name},{index}\n" for index, name in enumerate(CLASSES))
    _write(folder / "labels.csv", "".join(["image,keywords\n", *rows]).encode())
    _write(folder / "classes.csv", "".join(["name,index\n", *legend]).encode())
    _write(
        folder / SYNTHETIC_MARKER, b"NMF Explorer painted these scenes. They are not photographs.\n"
    )


def _paths(number: int) -> tuple[str, str]:
    name = f"album-{number % _ALBUMS + 1}/scene-{number + 1:03}"
    return f"images/{name}.jpg", f"labels/{name}.png"


def _write_scene(folder: Path, number: int) -> str:
    """Returns the scene's row of the label table."""
    from nmfexplorer.samples.painting.canvas import CLASSES
    from nmfexplorer.samples.painting.scenes import paint_scene

    scene = paint_scene(number)
    photo_path, mask_path = _paths(number)
    photo, mask = io.BytesIO(), io.BytesIO()
    Image.fromarray(scene.pixels.clip(0, 255).astype(np.uint8)).save(photo, "JPEG", quality=92)
    Image.fromarray(scene.classes).save(mask, "PNG", compress_level=1)
    _write(folder / photo_path, photo.getvalue())
    _write(folder / mask_path, mask.getvalue())

    shown = np.flatnonzero(np.bincount(scene.classes.ravel()) >= _PIXELS_FOR_A_KEYWORD)
    keywords = [CLASSES[index] for index in shown] + ["sunset"] * scene.sunset
    labelled = (number + 1) % _UNLABELLED_EVERY
    return f"{photo_path},{';'.join(keywords) if labelled else ''}\n"


def _write(file: Path, content: bytes) -> None:
    with replacing(file, durable=False) as stream:
        stream.write(content)
