"""The rule that takes any depth and range to 8 bits, whatever the format."""

import imagecodecs
import numpy as np
import pytest
import tifffile

from nmfexplorer.formats.images import depth
from nmfexplorer.formats.images.pixels import load_pixels
from tests.support.pictures import distance, scene


def netpbm(values):
    height, width, channels = values.shape
    return (
        f"P{5 + (channels == 3)} {width} {height} 65535\n".encode() + values.astype(">u2").tobytes()
    )


def as_tiff(tmp_path, values, **options):
    photometric = "rgb" if values.ndim == 3 else "minisblack"
    tifffile.imwrite(file := tmp_path / "a.tif", values, photometric=photometric, **options)
    return load_pixels(file)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    "encode", [imagecodecs.tiff_encode, imagecodecs.png_encode, imagecodecs.jpegxl_encode, netpbm]
)
def test_white_is_the_top_of_the_depth_in_use(tmp_path, encode, channels, bits):
    twin = scene()[..., :channels]
    values = (twin / 255 * (2**bits - 1)).round().astype(np.uint16)
    squeezed = values if encode is netpbm else values.squeeze()
    (file := tmp_path / "a.png").write_bytes(encode(squeezed))  # the content tells the format
    assert distance(load_pixels(file), twin) == 0


@pytest.mark.parametrize(
    ("dtype", "black", "white", "stray"),
    [
        ("u2", 0, 4095, 65535),
        ("u4", 0, 65535, 2**32 - 1),
        ("i2", 0, 4095, -32768),
        ("i2", 0, 32767, 0),
        ("i2", -32768, 32767, 0),
        ("i1", -128, 127, 0),
        ("i4", 0, 255, 10**9),
        ("f2", 0, 1, 60000),
        ("f4", 0, 1, 1.02),
        ("f4", 0, 1, -500),
        ("f4", 0, 255, 1e20),
        ("f8", 0, 65535, 1e300),
    ],
)
@pytest.mark.parametrize("channels", [1, 3])
def test_usual_ranges_keep_their_scale_in_spite_of_stray_pixels(
    tmp_path, channels, dtype, black, white, stray
):
    twin = scene()[..., :channels]
    values = (black + twin / 255 * (white - black) + 0.01 * (white > 1)).astype(dtype)
    values[20, 3::9] = values[30:32, 5] = stray
    pixels = as_tiff(tmp_path, values.squeeze())
    assert distance(pixels[:20], twin[:20]) <= 1


@pytest.mark.parametrize(
    ("dtype", "offset", "step"),
    [("i2", -1024, 4), ("u2", 30000, 3), ("f4", 0, 1e-9), ("f4", 0, 0.02), ("f8", -1, 1 / 127)],
)
def test_other_ranges_are_stretched(tmp_path, dtype, offset, step):
    twin = scene().astype(float)
    pixels = as_tiff(tmp_path, (offset + step * twin).astype(dtype))
    assert distance(pixels, (twin - twin.min()) / np.ptp(twin) * 255) <= 8  # the very peaks clip


def test_a_cluster_at_the_top_of_the_type_and_a_void_at_its_bottom(tmp_path):
    values = (scene() / 255 * 4095).round().astype(np.int16)
    values[:3, :3], values[3:10] = 32767, -32768
    assert distance(as_tiff(tmp_path, values)[10:], scene()[10:]) == 0


def test_small_bright_things_are_not_strays():
    values = np.full((200, 200, 1), 200, np.uint16)
    values[5:8, 5:8] = 40000
    assert np.unique(depth.eight_bits(values)).tolist() == [1, 156]


@pytest.mark.parametrize(
    ("gap", "level", "tags"),
    [
        (np.nan, 0, []),
        (np.inf, 255, []),
        (-np.inf, 0, []),
        (np.finfo("f4").min, 0, []),
        (-9999, 0, [(42113, "s", 0, "-9999", True)]),
    ],
)
def test_gaps_do_not_set_the_range(tmp_path, gap, level, tags):
    values = scene().astype(np.float32) / 255
    values[:10] = gap
    pixels = as_tiff(tmp_path, values, extratags=tags)
    assert (pixels[:10] == level).all() and distance(pixels[10:], scene()[10:]) == 0


@pytest.mark.parametrize(("value", "level"), [(np.nan, 0), (0, 0), (-3, 0), (0.5, 128), (1, 255)])
def test_a_flat_picture_keeps_its_level(value, level):
    assert (depth.eight_bits(np.full((4, 4, 1), value, np.float32)) == level).all()


@pytest.mark.parametrize("opaque", [4095, 65535])
def test_alpha_has_a_scale_of_its_own(tmp_path, opaque):
    values = np.dstack([scene() / 255 * 4095, np.full((64, 96), opaque)]).round().astype("u2")
    values[:10, :, 3] = 0
    pixels = as_tiff(tmp_path, values, extrasamples=["unassalpha"])
    assert (pixels[:10] == 255).all() and distance(pixels[10:], scene()[10:]) == 0


def test_a_picture_is_the_same_when_taken_in_bands(monkeypatch):
    values = scene().astype(np.int16) - 500
    whole = depth.eight_bits(values)
    monkeypatch.setattr(depth, "_SAMPLES_AT_ONCE", 1000)
    assert distance(depth.eight_bits(values), whole) <= 1
