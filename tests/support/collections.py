"""Small collections for tests: painted ones, and parts of the real data."""

import shutil

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.collection.reader import read_collection
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.samples.demo import write_scenes


def read(folder, **options):
    return read_collection(folder, ReadOptions(**options), Progress())


def synthetic_folder(folder, count=24):
    """Demo scenes of 420 × 280 in five albums, all with masks; every seventh has no keywords."""
    write_scenes(folder, count, Progress())
    return folder


def washington_part(data, folder, per_folder=6, albums=("cherries", "football", "geneva", "iran")):
    """The first photos of a few albums, with their keywords and the aliases."""
    for album in albums:
        source = data / "washington" / album
        _copy(sorted(source.glob("*.jpg"))[:per_folder], folder / album)
        (keyword_file,) = source.glob("description*")
        lines = [line for line in keyword_file.read_text().splitlines() if line.strip()]
        (folder / album / keyword_file.name).write_text("\n".join(lines[:per_folder]))
    shutil.copyfile(data / "washington-aliases.csv", folder / "aliases.csv")
    return folder


def facade_part(data, folder, count=24):
    """Street photos from across the set, with their masks."""
    source = data / "labelmefacade"
    photos = _spread(sorted((source / "images").iterdir()), count)
    _copy(photos, folder / "images")
    _copy([source / "labels" / f"{photo.stem}.png" for photo in photos], folder / "labels")
    _copy([source / "classes.csv"], folder)
    return folder


def corel_part(data, folder, count=60):
    """Photos from across the set, with keywords and the given split."""
    header, *rows = (data / "corel5k/labels.csv").read_text().splitlines()
    rows = _spread(rows, count)
    _copy([data / "corel5k" / row.split(",")[0] for row in rows], folder / "images")
    (folder / "labels.csv").write_text("\n".join([header, *rows]))
    return folder


def _spread(items, count):
    return [items[step * len(items) // count] for step in range(count)]


def _copy(files, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(file, folder / file.name)
