"""Pictures of each depth, layout and orientation decode as ImageMagick decodes them."""

import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from PIL import Image

from nmfexplorer.collection.reader import read_photo
from nmfexplorer.formats.images.pixels import load_pixels

CONVERT = shutil.which("magick") or shutil.which("convert")
pytestmark = pytest.mark.skipif(
    not CONVERT or "system32" in CONVERT.lower(), reason="needs ImageMagick"
)

CHANNELS = {"minisblack": 1, "miniswhite": 1, "rgb": 3, "separated": 4}
TURNS = "TopLeft TopRight BottomRight BottomLeft LeftTop RightTop RightBottom LeftBottom"


def scene(random, channels):
    """Smooth values from 0 to 1, of a size that no tile or strip divides."""
    size = tuple(random.integers(33, 70, 2).tolist())
    planes = random.random((channels, 5, 6), np.float32)
    smooth = [Image.fromarray(plane).resize(size, Image.Resampling.BILINEAR) for plane in planes]
    return np.stack(smooth, axis=2).astype(float)


def assert_agrees(file, tolerance=1):
    options = "-auto-orient -colorspace sRGB -background white -alpha remove -depth 8"
    plain = file.with_name("oracle.ppm")
    subprocess.run(
        [CONVERT, f"{file}[0]", *options.split(), plain], check=True, capture_output=True
    )
    with Image.open(plain) as image:
        expected = np.asarray(image, int)
    photo = read_photo(file)
    assert (photo.height, photo.width, 3) == expected.shape
    assert np.abs(load_pixels(file) - expected).max() <= tolerance


@pytest.mark.parametrize("seed", range(120))
def test_tiffs_of_any_depth_layout_and_orientation(tmp_path, seed):
    random = np.random.default_rng(seed)

    def any_of(*choices):
        return choices[random.integers(len(choices))]

    photometric = list(CHANNELS)[seed % 4]
    dtype = np.dtype(["u1", "u2", "u4", "f4", "f8"][seed % 5])
    if photometric == "miniswhite" and dtype.itemsize > 2:
        dtype = np.dtype("u2")  # ImageMagick shows deeper ones as negatives
    has_alpha = photometric in ("minisblack", "rgb") and any_of(False, True)
    values = scene(random, CHANNELS[photometric] + has_alpha)
    extra = [any_of("unassalpha", "assocalpha")] if has_alpha else []
    if photometric == "minisblack" and has_alpha:
        extra = ["unassalpha"]  # ImageMagick takes no notice of premultiplied grey
    if extra == ["assocalpha"]:
        values[..., :-1] *= values[..., -1:]
    if dtype.kind == "u":
        values = (values * np.iinfo(dtype).max).round()
    # ImageMagick reads separate planes only of colour without alpha.
    planar = values.shape[2] > 2 and not has_alpha and any_of(False, True)
    compression = any_of(None, "lzw", "zlib", "packbits")
    tifffile.imwrite(
        file := tmp_path / "a.tif",
        (np.moveaxis(values, 2, 0) if planar else values).squeeze().astype(dtype),
        photometric=photometric,
        planarconfig="separate" if planar else "contig" if values.shape[2] > 1 else None,
        extrasamples=extra,
        compression=compression,
        predictor=compression in ("lzw", "zlib") and dtype.kind == "u" and any_of(False, True),
        byteorder=any_of("<", ">"),
        bigtiff=any_of(False, True),
        extratags=[(274, "H", 1, seed // 15 + 1, True)],
        **any_of({}, {"rowsperstrip": 7}, {"tile": (16, 32)}),
    )
    assert_agrees(file, 1 if values.shape[2] in (1, 3) else 2)


@pytest.mark.parametrize(
    ("suffix", "options", "tolerance"),
    [
        ("tif", "-type Palette", 1),
        ("tif", "-colors 14 -type Palette -depth 4 -compress lzw", 1),
        ("tif", "-monochrome -compress none", 0),
        ("tif", "-monochrome -compress group4", 0),
        ("tif", "-monochrome -compress fax", 0),
        ("tif", "-monochrome -compress group4 -define tiff:fill-order=lsb", 0),
        *(("tif", f"-colorspace Gray -depth {bits}", 1) for bits in (2, 4, 10, 12, 14)),
        ("tif", "-depth 12 -compress zip", 1),
        ("tif", "-depth 16 -define quantum:format=floating-point -compress zip", 1),
        ("tif", "-depth 8 -compress jpeg", 2),
        ("tif", "-depth 8 -colorspace Gray -compress jpeg", 2),
        ("tif", "-depth 8 -colorspace CMYK -compress jpeg", 2),
        ("tif", "-depth 8 -colorspace YCbCr -compress jpeg -sampling-factor 2x2", 3),
        ("tif", "-depth 8 -colorspace YCbCr -compress lzw", 3),
        ("png", "-depth 16 -define png:color-type=2", 1),
        ("png", "-depth 16 -interlace PNG -alpha set -channel A -fx r", 2),
        ("png", "-depth 16 -colorspace Gray", 1),
        ("png", "-depth 16 -colorspace Gray -alpha set -channel A -fx r", 2),
        ("gif", "", 0),
        ("pbm", "", 0),
        ("pbm", "-compress none", 0),
        *((kind, f"-depth {bits}", 1) for kind in ("pgm", "ppm") for bits in (4, 8, 12, 16)),
        *(
            (kind, f"-depth {bits} -compress none", 1)
            for kind in ("pgm", "ppm")
            for bits in (8, 16)
        ),
    ],
)
def test_what_imagemagick_writes(tmp_path, suffix, options, tolerance):
    random = np.random.default_rng(list(options.encode()))
    tifffile.imwrite(source := tmp_path / "in.tif", (scene(random, 3) * 65535).astype(np.uint16))
    for turn in random.permutation(TURNS.split())[: 2 if suffix == "tif" else 1]:
        # ImageMagick flips JPEG and fax data twice.
        turned = [] if "jpeg" in options or "fax" in options else ["-orient", turn]
        file = tmp_path / f"a.{suffix}"
        subprocess.run([CONVERT, source, *options.split(), *turned, file], check=True)
        assert_agrees(file, tolerance)
