"""How many edited copies are grouped with their originals, and how many other photos are linked.

NMFEXPLORER_DATA=… python -m tests.benchmarks.copies
"""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from nmfexplorer.collection.copies import copy_groups, near_copies
from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.collection.reader import read_collection
from nmfexplorer.formats.images.signature import SIGNATURE, signatures_in
from nmfexplorer.runtime.progress import Progress


def cropped(start, end):
    def crop(image):
        width, height = image.size
        return image.crop((start * width, start * height, (1 - end) * width, (1 - end) * height))

    return crop


EDITS = {
    "halved": lambda image: image.reduce(2),
    "20% brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.2),
    "black and white": lambda image: image.convert("L"),
    "mirrored": ImageOps.mirror,
    "tilted by 2°": lambda image: image.rotate(2),
    "3% off two sides": cropped(0.03, 0),
    "3% off each side": cropped(0.03, 0.03),
    "5% off each side": cropped(0.05, 0.05),
    "10% off each side": cropped(0.1, 0.1),
}


def signature_after(edit, photo):
    saved = io.BytesIO()
    edit(Image.open(photo.file).convert("RGB")).save(saved, "JPEG", quality=70)
    return signatures_in(Image.open(saved))[0]


def photos_of(name):
    folder = Path(os.environ["NMFEXPLORER_DATA"], name)
    return read_collection(folder, ReadOptions(), Progress()).photos


def main():
    for name in ("washington", "msrc", "actions", "cells", "faces"):
        sizes = np.bincount(copy_groups(photos_of(name)))
        print(f"{name}: {sizes[sizes > 1].sum()} of {sizes.sum()} grouped, at most {sizes.max()}")
    photos = photos_of("msrc")
    originals = range(0, len(photos), 6)
    for title, edit in EDITS.items():
        records = [photo.signature for photo in photos]
        records += [signature_after(edit, photos[each]) for each in originals]
        pairs = near_copies(np.frombuffer(b"".join(records), SIGNATURE))
        linked = set(map(frozenset, pairs.tolist()))
        found = [{old, new} in linked for new, old in enumerate(originals, len(photos))]
        print(f"{title}: {np.mean(found):.0%} of {len(found)} found")


if __name__ == "__main__":
    main()
