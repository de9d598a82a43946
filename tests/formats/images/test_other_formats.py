"""JPEG XL, and the files and frames that are left out."""

import base64
from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image

from nmfexplorer.collection.pixels import thumbnail_key
from nmfexplorer.collection.reader import read_photo
from nmfexplorer.formats.images import pixels
from nmfexplorer.formats.images.pixels import UnreadableImage, load_pixels
from tests.support.collections import read
from tests.support.label_files import keywords, photo, photos, write, xmp
from tests.support.pictures import distance, scene

# Made with cjxl, since imagecodecs can write neither a colour profile nor an orientation.
LOSSY_GREY_120_IN_ADOBE_RGB = (
    "/wpBQAqdHpAwD0Dp3BW+5eZ1RGOi2KUzOIPYcillaQjTHVEUdVXwXiJ4o7+Bn0ZOF5xHEmz0w1AfIGgc5F5gzEhouJk+"
    "PXdILTPh+167VurZO50GABKIAgDMAF3lEgAAFSqjjBu8nOv58kOHxbSN6wxttW1hSaLIODZJJ3BIEmswxgUYhgEAZm4y"
    "jKaSBA=="
)
BLACK_BESIDE_200_TURNED_RIGHT = (
    "AAAADEpYTCANCocKAAAAFGZ0eXBqeGwgAAAAAGp4bCAAAAAranhsY/8KwS0QFJcECAIBAFQASxiLFQDUjIwxiBcAAWBs"
    "dgQA5B8S"
)


@pytest.fixture
def jxl(tmp_path):
    return tmp_path / "a.jxl"


@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize("size", [(96, 64), (8, 8), (64, 36), (50, 60), (700, 3), (3, 9000)])
@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_jpeg_xl_of_any_size_and_channels(jxl, mode, size, container):
    image = Image.fromarray(scene()).resize(size).convert(mode)
    jxl.write_bytes(imagecodecs.jpegxl_encode(np.asarray(image), effort=1, usecontainer=container))
    assert (read_photo(jxl).width, read_photo(jxl).height) == size
    assert np.array_equal(load_pixels(jxl), image.convert("RGB"))


def test_jpeg_xl_is_upright(jxl):
    jxl.write_bytes(base64.b64decode(BLACK_BESIDE_200_TURNED_RIGHT))
    assert distance(load_pixels(jxl), np.repeat([0, 200], 64).reshape(16, 8)) <= 1


def test_lossy_jpeg_xl_with_a_profile_is_not_dark(jxl):
    jxl.write_bytes(base64.b64decode(LOSSY_GREY_120_IN_ADOBE_RGB))
    assert distance(load_pixels(jxl), np.full((8, 8), 121)) <= 2


@pytest.mark.parametrize("compressed", [False, True])
def test_jpeg_xl_has_metadata_that_leaves_its_digest(jxl, compressed):
    jxl.write_bytes(imagecodecs.jpegxl_encode(scene(), usecontainer=True))
    before, exif = read_photo(jxl), Image.Exif()
    exif.update({ExifTags.Base.DateTime: "2020:01:02 03:04:05", ExifTags.Base.Orientation: 6})
    for kind, content in ((b"xml ", xmp("sky").encode()), (b"Exif", bytes(4) + exif.tobytes()[6:])):
        box = b"brob" + kind + imagecodecs.brotli_encode(content) if compressed else kind + content
        jxl.write_bytes(jxl.read_bytes() + (len(box) + 4).to_bytes(4) + box)
    after = read_photo(jxl)
    assert (after.keywords, after.taken.year, after.digest) == (("sky",), 2020, before.digest)


@pytest.mark.parametrize("encode", [imagecodecs.jpegxl_encode, lambda _: b"P6 96 64 65535\n"])
def test_the_limit_is_applied_before_decoding(jxl, encode, monkeypatch):
    jxl.write_bytes(encode(scene())[:40])
    with pytest.raises(UnreadableImage, match="cut short"):
        load_pixels(jxl)
    monkeypatch.setattr(pixels, "MAX_PIXELS", 6000)
    with pytest.raises(UnreadableImage, match="96 × 64 pixels is past the limit"):
        load_pixels(jxl)


def test_every_file_with_further_frames_is_named(tmp_path):
    first, second = (Image.fromarray(scene(seed)) for seed in (0, 1))
    names = [f"{n}.{suffix}" for n in range(6) for suffix in ("gif", "png", "tif", "webp")]
    for name in names:
        first.save(tmp_path / name, save_all=True, append_images=[second])
        first.save(tmp_path / f"still{name}")
    (tmp_path / "0.jxl").write_bytes(imagecodecs.jpegxl_encode(np.stack([first, second])))
    for _ in ("read", "from the cache"):
        collection = read(tmp_path)
        named = {word.rstrip(",.") for word in " ".join(collection.warnings).split()}
        assert named & keywords(collection).keys() == {*names, "0.jxl"}
    for each in collection.photos:
        assert np.abs(load_pixels(each.file) - scene().astype(int)).mean() < 6


def test_pictures_in_other_formats_are_named(tmp_path):
    names = ["a.czi", "a.dcm", "a.EXR", "a.fits", "a.jp2", "a.svs"]
    for name in names:
        write(photos(tmp_path, "b.jpg") / name, "pixels")
    assert {problem.path for problem in read(tmp_path).skipped} == set(names)


def test_only_pictures_that_decode_differently_lose_their_cache(tmp_path):
    ordinary = [photo(tmp_path / name) for name in ("a.jpg", "a.png", "a.webp")]
    assert all(each.pixels_key == each.digest for each in map(read_photo, ordinary))
    deep = write(tmp_path / "deep.png", np.zeros((1001, 1000), np.uint16))
    assert all(
        each.pixels_key != each.digest
        for each in map(read_photo, [deep, photo(tmp_path / "a.tif")])
    )
    assert thumbnail_key(read_photo(deep)) != thumbnail_key(replace(read_photo(deep), decoding=""))
