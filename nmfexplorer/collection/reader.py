"""Opening a folder as a collection."""

import csv
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from nmfexplorer.collection.keywords import apply_edits, common_spellings, fold
from nmfexplorer.collection.listing import File, list_files
from nmfexplorer.collection.model import Collection, Photo, ReadOptions, Region
from nmfexplorer.collection.pixels import PHOTO_SUFFIXES
from nmfexplorer.collection.probe import probe_photo, probe_photos
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress


@dataclass(frozen=True)
class _Mask:
    file: Path
    legend: list[dict[str, str]]

    def regions(self, shape: tuple[int, int]) -> list[Region]:
        from scipy import ndimage

        image = Image.open(self.file).convert("RGB").resize(shape[::-1], Image.Resampling.NEAREST)
        codes = np.asarray(image) @ np.array([65536, 256, 1])
        regions = []
        for name in sorted({row["name"] for row in self.legend} - {"void"}):
            rows = [row for row in self.legend if row["name"] == name]
            wanted = [int(r["r"]) << 16 | int(r["g"]) << 8 | int(r["b"]) for r in rows]
            parts, count = ndimage.label(np.isin(codes, wanted))
            regions += [Region(name, parts == part) for part in range(1, count + 1)]
        return regions


def read_photo(file: Path) -> Photo:
    return probe_photo(File(file.name, str(file)))


def read_collection(root: Path, options: ReadOptions, progress: Progress) -> Collection:
    root = root.resolve()
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    files, _ = list_files(root, "", progress)
    images = [f for f in files if f.suffix in PHOTO_SUFFIXES and f.folder != "labels"]
    found, skipped = probe_photos(root, images, progress)
    photos = {photo.path: photo for photo in found}
    aliases = _rows(options.aliases) if options.aliases else []
    edits = {fold(row["written"]): tuple(row["keywords"].split(";")) for row in aliases}
    for row in _rows(options.labels or root / "labels.csv"):
        words = apply_edits(row["keywords"].split(";"), edits)
        photos[row["image"]] = replace(photos[row["image"]], keywords=words, split=row.get("split"))
    legend = _rows(root / "classes.csv")
    for file in files:
        if file.name.startswith("description"):
            text = re.sub(r"\n[ \t]+(?=\w)", ",", file.file.read_text())
            for number, line in re.findall(r"(?m)^(?:Image)?(\d+)(?:\.jpg\s*:|\.)(.*)", text):
                if (path := f"{file.folder}/Image{int(number):02}.jpg") in photos:
                    words = apply_edits(re.split("[,.]", line), edits)
                    photos[path] = replace(photos[path], keywords=words)
        elif file.folder == "labels" and (path := f"images/{file.stem}.jpg") in photos:
            photos[path] = replace(photos[path], outlines=_Mask(file.file, legend))
    spellings = common_spellings(photo.keywords for photo in photos.values())
    spelt = (
        replace(p, keywords=tuple(spellings[fold(w)] for w in p.keywords)) for p in photos.values()
    )
    return Collection(root, tuple(spelt), tuple(skipped), spellings=spellings)


def _rows(file: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(file.read_text().splitlines())) if file.is_file() else []
