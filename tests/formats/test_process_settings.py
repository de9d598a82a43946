"""Reading files leaves the settings of the whole process as the importing program made them."""

import io
import struct
import subprocess
import sys
import threading
import warnings
import zipfile

import numpy as np
import openpyxl
import pytest
from PIL import Image

from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.formats.quiet import quiet_decoders
from tests.support.label_files import photo

READ_A_FOLDER = """
import csv, sys, warnings
from pathlib import Path
import openpyxl, scipy.sparse  # some libraries add filters of their own
from PIL import Image

def settings():
    return Image.MAX_IMAGE_PIXELS, list(warnings.filters), csv.field_size_limit(), set(Image.OPEN)

Image.init()
before = settings()
from nmfexplorer.collection.pixels import thumbnail_pixels
from tests.support.collections import read
collection = read(Path(sys.argv[1]))
for photo in collection.photos:
    thumbnail_pixels(photo)
assert settings() == before
print([(photo.path, *map(str, photo.keywords)) for photo in collection.photos])
"""
# One entry, whose 500 characters are not there.
ODD_EXIF = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 270, 2, 500, 26, 0)


def workbook_without_styles(file):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in (["image", "keywords"], ["odd.jpg", "sky"]):
        book.active.append(row)
    book.save(stream)
    with zipfile.ZipFile(stream) as whole, zipfile.ZipFile(file, "w") as bare:
        for name in whole.namelist():
            bare.writestr(name, "<styleSheet/>" if "styles" in name else whole.read(name))


def test_a_folder_is_read_without_noise_and_no_setting_changes(tmp_path):
    photo(tmp_path / "odd.jpg", exif=ODD_EXIF)
    workbook_without_styles(tmp_path / "tags.xlsx")
    (tmp_path / "cut.heic").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.warns(UserWarning), Image.open(tmp_path / "odd.jpg") as image:
        image.getexif()
    with pytest.warns(UserWarning):
        openpyxl.load_workbook(tmp_path / "tags.xlsx")
    command = [sys.executable, "-c", READ_A_FOLDER, tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.stderr, result.stdout.strip()) == ("", "[('odd.jpg', 'sky')]")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"a.{suffix}", {}) for suffix in ("jpg", "png", "bmp", "tif", "webp", "gif")),
        ("a.tif", {"compression": "tiff_lzw"}),
    ],
)
def test_pillows_size_limit_does_not_bind_us(tmp_path, monkeypatch, name, options):
    pixels = np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / name, **options)
    with Image.open(tmp_path / name) as image:
        expected = np.asarray(image.convert("RGB"))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert np.array_equal(load_pixels(tmp_path / name), expected)
    assert load_pixels(tmp_path / name, 4).shape == (3, 4, 3)
    with pytest.raises(Image.DecompressionBombError):
        Image.open(tmp_path / name)


def test_other_threads_keep_their_warnings():
    def warn(message):
        warnings.warn_explicit(message, UserWarning, "Image.py", 1, "PIL.Image")

    with pytest.warns(UserWarning) as caught, quiet_decoders():
        warn("ours")
        thread = threading.Thread(target=warn, args=["theirs"])
        thread.start()
        thread.join()
    assert [str(each.message) for each in caught] == ["theirs"]
