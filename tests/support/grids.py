"""Photos whose regions only a planted grid tells apart."""

import numpy as np
from PIL import Image

ROWS, COLUMNS, DEPTH = 6, 8, 12
_THINGS = np.random.default_rng(0).normal(size=(3, DEPTH))


def halves_folder(folder, count, first=0):
    """Each photo is a darker and a lighter half. Its first pixel says which things those are."""
    folder.mkdir(parents=True)
    for number in range(first, first + count):
        pixels = np.full((48, 64, 3), 60 + number, np.uint8)
        pixels[:, 32:] += 100
        Image.fromarray(pixels).save(folder / f"{number:02}.png")
    return folder


def things_in(number):
    return number % 3, (number + 1 + number // 3 % 2) % 3


def backbone(image):
    """Return signed features, rows × columns × values."""
    number = image.getpixel((0, 0))[0] - 60
    grid = _THINGS[np.repeat(things_in(number), COLUMNS // 2)]
    return grid + np.random.default_rng(number).normal(0, 0.1, (ROWS, COLUMNS, DEPTH))


def grids_of(folder):
    return {file.name: backbone(Image.open(file)) for file in sorted(folder.glob("*.png"))}


def bases_of_things(bases, paths):
    """Return thing → the bases that the label maps give it."""
    found = {}
    for path in paths:
        labels = bases.label_map(path)
        for thing, x in zip(things_in(int(path[:2])), (8, 56), strict=True):
            found.setdefault(thing, set()).add(int(labels[24, x]))
    return found
