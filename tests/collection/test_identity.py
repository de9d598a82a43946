import hashlib
import shutil

import numpy as np
import pytest
from PIL import Image, ImageCms

from nmfexplorer.collection.pixels import photo_pixels
from nmfexplorer.collection.reader import read_photo
from nmfexplorer.formats.images import encoded
from nmfexplorer.formats.images.identity import without_orientation
from nmfexplorer.formats.images.pixels import UnreadableImage
from tests.collection.test_photos import _dng
from tests.support.photo_edits import comment, needs_tools, picture, write_metadata

METADATA = ("-XMP:Rating=4", "-EXIF:Copyright=Ann", "-XMP:Subject=cat", "-IPTC:Keywords=cat")
KINDS = {
    "plain.jpg": {},
    "progressive.jpg": {"progressive": True},
    "restarts.jpg": {"restart_marker_blocks": 2},
    "rgb.jpg": {"keep_rgb": True},
    "a.png": {},
    "lossy.webp": {},
    "lossless.webp": {"lossless": True},
    "a.tif": {"compression": "tiff_lzw"},
}


def files_of_each_kind(folder, seed):
    folder.mkdir(exist_ok=True)
    for name, options in KINDS.items():
        picture(seed).save(folder / name, **options)
    return [*(folder / name for name in KINDS), _dng(folder / "a.dng", np.array(picture(seed)), 1)]


def digests(files):
    return [read_photo(file).digest for file in files]


@pytest.mark.parametrize("block", [2, 7, 1 << 18])
def test_a_file_with_no_metadata_has_the_digest_of_its_bytes(tmp_path, monkeypatch, block):
    monkeypatch.setattr(encoded, "_BLOCK", block)
    files = files_of_each_kind(tmp_path, 0)[:-2]
    assert digests(files) == [hashlib.sha256(file.read_bytes()).hexdigest()[:32] for file in files]


@needs_tools
def test_metadata_changes_no_digest_and_another_picture_changes_each(tmp_path):
    files = files_of_each_kind(tmp_path, 0)
    before = [read_photo(file) for file in files]
    write_metadata(*METADATA, "-Comment=hello", "-JFIF:XResolution=300", *files)
    for old in before:
        new = read_photo(old.file)
        assert (new.digest, new.signature) == (old.digest, old.signature), old.path
        assert new.file_digest != old.file_digest
        assert photo_pixels(old, 50).shape == (33, 50, 3)
    assert not set(digests(files)) & set(digests(files_of_each_kind(tmp_path / "other", 1)))


@needs_tools
def test_metadata_changes_no_digest_of_real_files(tmp_path, data):
    kinds = ("heic", "webp", "16bit", "cmyk", "embedded_keywords")
    found = (file for kind in kinds for file in (data / "formats" / kind).glob("*.*"))
    suffixes = (".heif", ".webp", ".tif", ".tiff", ".png", ".jpg")
    files = [shutil.copyfile(f, tmp_path / f.name) for f in found if f.suffix in suffixes]
    before = [read_photo(file) for file in files]
    write_metadata(*METADATA, *files)
    assert digests(files) == [photo.digest for photo in before]
    assert all(read_photo(photo.file).file_digest != photo.file_digest for photo in before)
    heif = next(photo for photo in before if photo.path.endswith(".heif"))
    write_metadata("-QuickTime:Rotation=1", heif.file)
    turned = read_photo(heif.file)
    assert (turned.digest == heif.digest) == (turned.signature == heif.signature)


def test_what_surrounds_a_jpeg_is_metadata_but_its_colour_profile_is_not(tmp_path):
    file = tmp_path / "a.jpg"
    picture(0).save(file)
    plain = read_photo(file).digest
    picture(0).save(file, dpi=(300, 300))
    comment(file, "\xff\xd9")
    file.write_bytes(file.read_bytes() + b"a trailer with a rating")
    assert read_photo(file).digest == plain
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    picture(0).save(file, icc_profile=profile)
    assert read_photo(file).digest != plain


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif"])
def test_the_orientation_is_part_of_the_digest(tmp_path, name):
    file, exif = tmp_path / name, Image.Exif()
    picture(0).save(file)
    before = read_photo(file)
    exif[274] = 6
    picture(0).save(file, exif=exif)
    after = read_photo(file)
    assert after.digest != before.digest
    assert name == "a.tif" or without_orientation(after.digest) == before.digest
    with pytest.raises(UnreadableImage, match="has changed"):
        photo_pixels(before, 50)
