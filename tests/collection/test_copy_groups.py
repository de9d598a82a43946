from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from nmfexplorer.collection.copies import copy_groups
from nmfexplorer.export import yolo_layout
from tests.support.collections import read
from tests.support.studies import photos_of

EDITS = {
    "the same": lambda image: image,
    "smaller": lambda image: image.reduce(2),
    "darker": lambda image: ImageEnhance.Brightness(image).enhance(0.8),
    "grey": lambda image: image.convert("L"),
    "mirrored": ImageOps.mirror,
    "turned": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "cropped": lambda image: image.crop((6, 4, 234, 176)),
    "next frame": lambda image: image.crop((6, 0, 240, 180)),
}


def blotches(seed):
    cells = np.random.default_rng(seed).integers(0, 256, (5, 6, 1)) * [1, 0.9, 0.8]
    return Image.fromarray(cells.astype(np.uint8)).resize((240, 180), Image.Resampling.BICUBIC)


@pytest.mark.parametrize("edit", EDITS)
def test_each_edited_copy_is_grouped_with_its_original_alone(tmp_path, edit):
    for seed in range(12):
        blotches(seed).save(tmp_path / f"a{seed:02}.png")
        EDITS[edit](blotches(seed)).save(tmp_path / f"b{seed:02}.jpg", quality=70)
    assert copy_groups(read(tmp_path).photos).tolist() == [*range(12), *range(12)]


def test_a_yolo_set_holds_out_a_photo_with_its_near_copy(tmp_path):
    for seed in range(10):
        blotches(seed).save(tmp_path / f"a{seed}.png")
        blotches(seed).reduce(2).save(tmp_path / f"b{seed}.jpg")
    _, held_out = yolo_layout.split(read(tmp_path).photos)
    assert held_out[:10] == held_out[10:] and sum(held_out) == 4


def test_plain_pictures_are_grouped_only_when_identical(tmp_path):
    for name, level in zip("abc", (90, 91, 90), strict=True):
        Image.new("L", (64, 48), level).save(tmp_path / f"{name}.png")
    assert copy_groups(read(tmp_path).photos).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("hour", "seconds", "groups"),
    [
        (9, [0, 1, 3, 60, 61, 200], [0, 0, 0, 1, 1, 2]),
        (9, range(40), range(40)),  # a time lapse
        (0, [0, 0, 0], range(3)),  # dates without a time
        (9, [], []),
    ],
)
def test_bursts_are_found_by_their_times(hour, seconds, groups):
    photos = [
        replace(photo, taken=datetime(2020, 5, 1, hour) + timedelta(seconds=second))
        for photo, second in zip(photos_of(np.ones((len(seconds), 1))), seconds, strict=True)
    ]
    assert copy_groups(photos).tolist() == list(groups)
