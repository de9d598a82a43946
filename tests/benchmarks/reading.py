"""How long a collection takes to open, with an empty cache and again.

python -m tests.benchmarks.reading [--photos 50000]
"""

import argparse
import io
import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support.collections import read
from tests.support.label_files import photo, write


def timed(title, folder):
    started, used = time.perf_counter(), time.process_time()
    count = len(read(folder).photos)
    seconds, cpu = time.perf_counter() - started, time.process_time() - used
    print(f"{title:<36}{count:>7} photos{seconds:>7.2f} s{cpu:>7.2f} s of CPU", flush=True)


def many_photos(folder, count):
    """Tiny photos: a second reading decodes nothing, so their size does not matter to it."""
    content = photo(folder / "0/0.jpg").read_bytes()
    paths = [f"{number // 500}/{number}.jpg" for number in range(count)]
    for path in paths:
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_bytes(content)
    rows = (f"{path},word {at % 300};word {at % 7};sky\n" for at, path in enumerate(paths))
    write(folder / "labels.csv", "image,keywords\n" + "".join(rows))
    return folder


def with_grids(folder, photos):
    """Give each photo three 320 × 240 grids of numbers, as the Stanford Background set does."""
    (folder / "labels").mkdir(parents=True)
    shutil.copytree(photos, folder / "images")
    grid = io.BytesIO()
    np.savetxt(grid, np.random.default_rng(0).integers(-1, 8, (240, 320)), "%d")
    for file in photos.iterdir():
        for kind in ("layers", "regions", "surfaces"):
            (folder / f"labels/{file.stem}.{kind}.txt").write_bytes(grid.getvalue())
    return folder


def small_photos(folder, source, count=715):
    folder.mkdir()
    for number, file in enumerate(sorted(source.glob("*.jpg"))[:count]):
        with Image.open(file) as image:
            image.resize((320, 240)).save(folder / f"{number:07}.jpg")
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=50_000)
    count = parser.parse_args().photos
    data = Path(os.environ["NMFEXPLORER_DATA"])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NMFEXPLORER_CACHE"] = f"{scratch}/cache"
        large = many_photos(Path(scratch, "photos"), count)
        folders = {name: data / name for name in ("labelmefacade", "corel5k")}
        alone = small_photos(Path(scratch, "alone"), data / "labelmefacade/images")
        folders |= {"small photos": alone, "with grids": with_grids(Path(scratch, "grids"), alone)}
        for title, folder in (folders | {"tiny photos": large}).items():
            timed(f"{title}, cold", folder)
            timed(f"{title}, again", folder)


if __name__ == "__main__":
    main()
