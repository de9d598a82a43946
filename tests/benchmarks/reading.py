"""How long a collection takes to open, with an empty cache and again.

python -m tests.benchmarks.reading [--photos 50000]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=50_000)
    count = parser.parse_args().photos
    data = Path(os.environ["NMFEXPLORER_DATA"])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NMFEXPLORER_CACHE"] = f"{scratch}/cache"
        large = many_photos(Path(scratch, "photos"), count)
        folders = {name: data / name for name in ("labelmefacade", "corel5k")}
        for title, folder in (folders | {"tiny photos": large}).items():
            timed(f"{title}, cold", folder)
            timed(f"{title}, again", folder)


if __name__ == "__main__":
    main()
