import struct
import zlib
from datetime import datetime

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from nmfexplorer.collection import probe
from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.collection.pixels import photo_pixels, thumbnail_pixels, turned
from nmfexplorer.collection.reader import read_collection, read_photo
from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress
from tests.support.collections import read
from tests.support.label_files import keywords, photo, photos, write
from tests.support.special_files import link, try_link, try_pipe


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_upright(tmp_path, orientation, suffix):
    file = photo(tmp_path / f"a.{suffix}", orientation=orientation)
    with Image.open(file) as image:
        expected = np.asarray(ImageOps.exif_transpose(image))
    assert np.array_equal(load_pixels(file), expected)
    found = read_photo(file)
    assert (found.height, found.width) == expected.shape[:2]
    assert load_pixels(file, 20).shape[:2] == ((20, 15) if orientation > 4 else (15, 20))


@pytest.mark.parametrize("own", [1, 8])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_another_orientation_takes_the_place_of_the_files(tmp_path, own, orientation):
    before = read_photo(photo(tmp_path / "a.png", orientation=own))
    photo_pixels(before, 40)
    after = turned(before, orientation)
    expected = load_pixels(photo(tmp_path / "b.png", orientation=orientation))
    assert (after.height, after.width, after.digest) == (*expected.shape[:2], before.digest)
    assert np.array_equal(photo_pixels(after, 40), expected)
    assert np.array_equal(thumbnail_pixels(after), expected)


@pytest.mark.parametrize("white", [65535, 4095])
def test_deep_grey_is_scaled_not_clipped(tmp_path, white):
    ramp = np.linspace(0, white, 256).round().astype(np.uint16)[None]
    assert np.array_equal(load_pixels(write(tmp_path / "a.png", ramp))[0, :, 0], np.arange(256))


def test_transparent_pixels_are_white(tmp_path):
    assert (load_pixels(write(tmp_path / "a.png", np.zeros((2, 2, 4), np.uint8))) == 255).all()


def test_shrinking_never_enlarges_or_empties(tmp_path):
    assert load_pixels(photo(tmp_path / "a.jpg"), 500).shape == (30, 40, 3)
    assert load_pixels(photo(tmp_path / "thin.jpg", (900, 1)), 50).shape == (1, 50, 3)


def _dng(path, preview, orientation):
    """A DNG as cameras lay it out: the preview first, and the sensor's data in a sub-directory."""
    rows, columns, _ = preview.shape
    sensor = np.full((64, 96), 1000, "<u2").tobytes()

    def directory(*tags):
        entries = b"".join(struct.pack("<HHII", *tag) for tag in sorted(tags))
        return (struct.pack("<H", len(tags)) + entries + bytes(4)).ljust(300, b"\0")

    def strip(kind, width, height, bits, samples, colours, start, length):
        longs = {254: kind, 256: width, 257: height, 273: start, 278: height, 279: length}
        shorts = {258: bits, 259: 1, 262: colours, 277: samples}
        return [(t, 4, 1, v) for t, v in longs.items()] + [(t, 3, 1, v) for t, v in shorts.items()]

    first = directory(
        *strip(1, columns, rows, 8, 3, 2, 608, preview.size),
        *[(274, 3, 1, orientation), (330, 4, 1, 308), (50706, 1, 4, 0x0401)],
    )
    second = directory(
        *strip(0, 96, 64, 16, 1, 32803, 608 + preview.size, len(sensor)),
        *[(33421, 3, 2, 0x00020002), (33422, 1, 4, 0x02010100)],
    )
    path.write_bytes(b"II*\0\x08\0\0\0" + first + second + preview.tobytes() + sensor)
    return path


def test_raw_opens_through_its_preview_upright(tmp_path):
    preview = np.random.default_rng(0).integers(256, size=(32, 48, 3), dtype=np.uint8)
    file = _dng(tmp_path / "a.DNG", preview, orientation=6)
    assert np.array_equal(load_pixels(file), np.rot90(preview, -1))
    assert [(p.path, p.width, p.height) for p in read(tmp_path).photos] == [("a.DNG", 32, 48)]


def test_a_raw_and_jpeg_pair_is_one_photo_under_either_name(tmp_path):
    write(photos(tmp_path, "a.JPG") / "a.CR2", "raw")
    write(tmp_path / "labels.csv", "image,keywords\na.CR2,sky")
    collection = read(tmp_path)
    assert keywords(collection) == {"a.JPG": ("sky",)}
    assert not collection.skipped


def test_what_is_not_a_photo(tmp_path):
    photos(tmp_path, "山/ß.JPEG", ".hidden/a.jpg", "._a.jpg", "__MACOSX/a.jpg", "masks/venice.png")
    try_link(tmp_path / "山/loop", tmp_path)
    try_link(tmp_path / "alias", tmp_path / "山")
    try_link(tmp_path / "up", tmp_path.parent)
    try_link(tmp_path / "self", tmp_path / "self")
    assert list(keywords(read(tmp_path))) == ["masks/venice.png", "山/ß.JPEG"]


def test_a_linked_folder_is_followed(tmp_path):
    photos(tmp_path, "root/a.jpg", "elsewhere/b.jpg")
    link(tmp_path / "root/more", tmp_path / "elsewhere")
    assert list(keywords(read(tmp_path / "root"))) == ["a.jpg", "more/b.jpg"]


def test_unreadable_files_are_skipped_with_their_reasons(tmp_path):
    photos(tmp_path, "good.jpg")
    for name in ("cut.jpg", "cut.png"):
        file = photo(tmp_path / name, (200, 200))
        file.write_bytes(file.read_bytes()[:9000])
    write(tmp_path / "empty.jpg", "")
    write(tmp_path / "text.jpg", "not a photo")
    write(tmp_path / "bad.nef", "not a photo")
    write(tmp_path / "old.psd", "")
    special = ["link.jpg"] if try_link(tmp_path / "link.jpg", tmp_path / "gone.jpg") else []
    special += ["pipe.jpg"] if try_pipe(tmp_path / "pipe.jpg") else []
    header = b"IHDR" + struct.pack(">IIBBBBB", 20000, 20000, 8, 2, 0, 0, 0)
    huge = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + zlib.crc32(header).to_bytes(4) + b"\0\0\0\0IDAT"
    (tmp_path / "huge.png").write_bytes(huge)
    stamp = PngImagePlugin.PngInfo()
    stamp.add_text("Software", probe.SOFTWARE)
    photo(tmp_path / "basis-01.png", pnginfo=stamp)

    collection = read(tmp_path)
    reasons = {problem.path: problem.reason for problem in collection.skipped}
    expected = {
        **dict.fromkeys(["cut.jpg", "cut.png", "bad.nef"], "damaged"),
        **dict.fromkeys(special, "not a file"),
        "empty.jpg": "empty",
        "text.jpg": "not an image",
        "old.psd": "not supported",
        "huge.png": "250 megapixels",
        "basis-01.png": "montage",
    }
    assert list(keywords(collection)) == ["good.jpg"]
    assert reasons.keys() == expected.keys()
    assert all(cause in reasons[path] for path, cause in expected.items()), reasons


def test_a_folder_without_photos_is_explained(tmp_path):
    with pytest.raises(InputError, match="holds no photos"):
        read(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        read(tmp_path / "gone")


def test_date_taken(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2020:02:03 04:05:06"
    assert read_photo(photo(tmp_path / "a.jpg", exif=exif)).taken == datetime(2020, 2, 3, 4, 5, 6)


@pytest.fixture
def opened(monkeypatch):
    names, open_image = [], probe.open_image
    monkeypatch.setattr(
        probe, "open_image", lambda f, *rest: (names.append(f.name), open_image(f, *rest))[1]
    )
    return names


def test_only_new_and_changed_photos_are_opened_again(tmp_path, opened):
    before = read(photos(tmp_path, "a.jpg", "b.jpg", "c.jpg")).photos
    photo(tmp_path / "b.jpg", (10, 10))
    (tmp_path / "c.jpg").rename(tmp_path / "d.jpg")
    opened.clear()
    after = read(tmp_path).photos
    assert sorted(opened) == ["b.jpg", "d.jpg"]
    assert [old.digest == new.digest for old, new in zip(before, after, strict=True)] == [1, 0, 1]


def test_a_cancelled_reading_is_not_lost(tmp_path, opened):
    photos(tmp_path, "a.jpg", "b.jpg")
    progress = Progress(lambda status: status.done == 2 and progress.cancel())
    with pytest.raises(Cancelled):
        read_collection(tmp_path, ReadOptions(), progress)
    assert len(read(tmp_path).photos) == 2
    assert len(opened) == 2


def test_a_large_photos_thumbnail_comes_from_the_cache(tmp_path):
    large = read_photo(photo(tmp_path / "a.jpg", (1500, 1000)))
    first = thumbnail_pixels(large)
    large.file.unlink()
    assert first.shape == (256, 384, 3)
    assert np.array_equal(thumbnail_pixels(large), first)
