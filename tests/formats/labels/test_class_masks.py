import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFilter

from tests.support.collections import read
from tests.support.label_files import boxes, photo, photos, write


def png(pixels):
    """A 16-bit RGBA file, which Pillow cannot write. `pixels` are rows × columns × 8 bytes."""
    height, width, _ = pixels.shape
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, 6, 0, 0, 0)
    chunks = (header, b"IDAT" + data[:9], b"IDAT" + data[9:], b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


def test_a_16_bit_mask_is_read_and_a_truncated_one_skipped(tmp_path):
    pixels = np.zeros((30, 40, 8), np.uint8)
    pixels[6:12, 4:20] = (9, 9, 8, 8, 7, 7, 255, 255)
    write(photos(tmp_path, "a.jpg", "b.jpg") / "classes.csv", "name,r,g,b\ncar,9,8,7")
    (tmp_path / "a_mask.png").write_bytes(png(pixels))
    (tmp_path / "b_mask.png").write_bytes(png(pixels)[:-50])
    collection = read(tmp_path)
    assert boxes(collection.photos[0]) == [("car", 4, 6, 20, 12)]
    assert [(p.path, "truncated" in p.reason) for p in collection.skipped] == [("b_mask.png", True)]


def disc(size=(96, 64), radius=20):
    rows, columns = np.ogrid[: size[1], : size[0]]
    return (rows - 30) ** 2 + (columns - 40) ** 2 < radius**2


def areas(folder, mask, name="a.png", **options):
    """The regions of the folder's one photo, when `mask` is its mask, and the warnings."""
    photo(folder / "a.jpg", mask.size)
    (folder / "masks").mkdir(exist_ok=True)
    mask.save(folder / "masks" / name, **options)
    collection = read(folder)
    (found,) = collection.photos
    return found.outlines.areas(mask.size[::-1]), " ".join(collection.warnings)


SMOOTHINGS = {
    "bilinear": lambda mask: mask.resize((48, 32)).resize(mask.size, Image.Resampling.BILINEAR),
    "lanczos": lambda mask: mask.resize((200, 150)).resize(mask.size, Image.Resampling.LANCZOS),
    "blurred": lambda mask: mask.filter(ImageFilter.GaussianBlur(1)),
    "feathered": lambda mask: mask.filter(ImageFilter.GaussianBlur(3)),
}


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize("mode", ["L", "RGB", "P", "F"])
def test_a_smoothed_mask_has_one_class(tmp_path, smoothing, mode):
    mask = SMOOTHINGS[smoothing](Image.fromarray(disc()).convert("L"))
    mask = (
        mask.convert(mode).point(lambda level: level / 255) if mode == "F" else mask.convert(mode)
    )
    found, warnings = areas(tmp_path, mask, "a.tif" if mode == "F" else "a.png")
    assert [area for _, area in found] == [pytest.approx(disc().sum(), rel=0.04)]
    assert "smoothed edges" in warnings


@pytest.mark.parametrize("quality", [50, 75, 95])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_black_and_white_jpeg_is_a_mask(tmp_path, mode, quality):
    found, _ = areas(tmp_path, Image.fromarray(disc()).convert(mode), "a.jpg", quality=quality)
    assert found == [("class 255", pytest.approx(disc().sum(), rel=0.01))]


def test_a_jpeg_mask_in_colours_is_named(tmp_path):
    colours = (disc((400, 300))[..., None] * [200, 0, 90]).astype(np.uint8)
    write(photos(tmp_path, "a.jpg") / "masks/a.jpg", colours)
    assert [(p.path, "blurs" in p.reason) for p in read(tmp_path).skipped] == [
        ("masks/a.jpg", True)
    ]


def test_smoothed_colours_make_no_classes_between_them(tmp_path):
    colours = np.zeros((64, 96, 3), np.uint8)
    colours[:, 40:], colours[disc()] = (0, 128, 0), (128, 0, 0)
    found, _ = areas(tmp_path, SMOOTHINGS["bilinear"](Image.fromarray(colours)))
    assert [label for label, _ in found] == ["colour 008000", "colour 800000"]
    assert found[1][1] == pytest.approx(disc().sum(), rel=0.05)


def test_thin_classes_that_the_legend_lists_are_no_blends(tmp_path):
    values = disc() * np.uint8(255)
    values[:, 70:90:2] = range(100, 110)
    legend = [f"c{value},{value}" for value in (255, *range(100, 110))]
    write(tmp_path / "classes.csv", "\n".join(["name,index", *legend]))
    found, warnings = areas(tmp_path, Image.fromarray(values))
    assert (len(found), warnings) == (11, "")


def test_many_small_objects_keep_their_values(tmp_path):
    values = np.zeros((16, 4, 24, 4), np.uint16)
    values[:, :2, :, :2] = np.arange(1, 385).reshape(16, 1, 24, 1)
    values = np.pad(values.reshape(64, 96), 30)
    found, _ = areas(tmp_path, Image.fromarray(values), "a.tif")
    assert sorted(found) == sorted((f"class {value}", 4) for value in range(1, 385))


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(("paint", "ground"), [(0, 0), (255, 255), (0, 255), (255, 0)])
@pytest.mark.parametrize(("opacity", "blur"), [(255, 0), (100, 0), (255, 1.5)])
def test_a_mask_in_alpha(tmp_path, mode, paint, ground, opacity, blur):
    alpha = Image.fromarray(disc() * np.uint8(opacity)).filter(ImageFilter.GaussianBlur(blur))
    grey = Image.fromarray(np.where(np.asarray(alpha), paint, ground).astype(np.uint8))
    mask = Image.merge("LA", (grey, alpha)).convert("LA" if mode == "LA" else "RGBA")
    if mode == "P":  # the opaque shape has the index 0
        mask = alpha.point(lambda level: opacity - level)
        levels = range(opacity, -1, -1)
        mask.putpalette([n for a in levels for n in (*[paint if a else ground] * 3, a)], "RGBA")
    found, _ = areas(tmp_path, mask)
    assert [area for _, area in found] == [pytest.approx(disc().sum(), rel=0.04)]


@pytest.mark.parametrize(("dtype", "value"), [("u1", 3), ("i2", 300), ("u4", 70000), ("f4", 2)])
def test_the_values_of_a_tiff_mask_are_not_scaled_but_it_is_turned(tmp_path, dtype, value):
    values = np.zeros((30, 40), dtype)
    values[6:12, 4:20] = value
    turn = [(274, "H", 1, 6, True)]
    tifffile.imwrite(photos(tmp_path, "a.jpg") / "a_mask.tif", np.rot90(values), extratags=turn)
    assert boxes(read(tmp_path).photos[0]) == [(f"class {value}", 4, 6, 20, 12)]


@pytest.mark.parametrize("written", ["255", "255.0", "2.550e+02"])
def test_a_legends_numbers_may_be_written_as_floats(tmp_path, written):
    write(tmp_path / "classes.csv", f"name,index\ncell,{written}")
    assert areas(tmp_path, Image.fromarray(disc())) == ([("cell", disc().sum())], "")
