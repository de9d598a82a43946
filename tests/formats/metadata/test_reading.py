import struct
import zlib
from datetime import datetime

import numpy as np
import pytest
from PIL import Image

from nmfexplorer.formats.metadata.reading import date_taken, embedded_keywords, read_metadata
from tests.collection.test_photos import _dng
from tests.support.collections import read
from tests.support.metadata import add_iptc, iptc_record, items, packet, set_tags
from tests.support.tagging import exiftool, paint

CATEGORIES = (
    '<Categories><Category Assigned="0">Work<Category Assigned="1">R&D</Category></Category>'
    '<Category Assigned="1">sky</Category></Categories>'
)


def only_photo(folder, **options):
    (photo,) = read(folder, **options).photos
    return photo


@pytest.mark.parametrize("inside", [True, False], ids=["embedded", "sidecar"])
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {
                "dc_subject": ["Places", "Japan", "Kyoto", "temple"],
                "lr_hierarchicalSubject": ["Places|Japan|Kyoto"],
                "digiKam_TagsList": ["Places/Japan/Kyoto", "Trips/summer"],
            },
            ["Places|Japan|Kyoto", "temple", "Trips|summer"],
        ),
        (
            {"dc_subject": ["Paris"], "lr_hierarchicalSubject": ["Places|Paris", "People|Paris"]},
            ["Places|Paris", "People|Paris"],
        ),
        (
            {
                "dc_subject": ["lake", "darktable", "format", "jpg", "exported", "changed"],
                "lr_hierarchicalSubject": ["darktable|format|jpg", "darktable|exported", "changed"],
            },
            ["lake", "changed"],
        ),
        ({"dc_subject": ["darktable|format|jpg", "darktable"]}, []),
        ({"dc_subject": ["darktable"]}, ["darktable"]),
        (
            {
                "dc_subject": ["Pick Label None", "Current Version", "cat"],
                "digiKam_TagsList": [
                    "_Digikam_Internal_Tags_/Current Version",
                    "_Digikam_root_tag_/Pets/cat",
                ],
            },
            ["Pets|cat"],
        ),
        ({"dc_subject": ["AC/DC"], "digiKam_TagsList": ["Music/AC/DC"]}, ["Music|AC/DC"]),
        ({"lr_hierarchicalSubject": ["b/w|old"], "digiKam_TagsList": ["b\\w/old"]}, ["b/w|old"]),
        ({"acdsee_categories": CATEGORIES}, ["Work|R&D", "sky"]),
    ],
)
def test_all_fields_are_one_set_without_housekeeping(tmp_path, inside, fields, expected):
    paint(tmp_path / "a.jpg", xmp=packet(**fields) if inside else b"")
    if not inside:
        (tmp_path / "a.jpg.xmp").write_bytes(packet(**fields))
    assert list(only_photo(tmp_path).keywords) == expected


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.png"])
def test_iptc_and_windows_tags_join_the_xmp(tmp_path, name):
    tags = ["XMP-lr:HierarchicalSubject=Pets|cat", "IPTC:Keywords=cat", "IPTC:Keywords=sofa"]
    set_tags(paint(tmp_path / name), *tags, "XPKeywords=cat;home")
    assert set(only_photo(tmp_path).keywords) == {"Pets|cat", "sofa", "home"}


def test_a_garbled_copy_in_iptc_is_no_second_keyword(tmp_path):
    words = ["Łódź", "Výlet", "東京", "long " * 15 + "word"]
    twice = "Výlet".encode().decode("latin-1").encode()
    record = iptc_record("Łódź".encode("cp1250"), twice, b"??", words[3].encode()[:64])
    add_iptc(paint(tmp_path / "a.jpg", xmp=packet(dc_subject=words)), record)
    collection = read(tmp_path)
    assert (list(collection.photos[0].keywords), collection.warnings) == (words, ())


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ([b"lake,tree,sky"], ["lake", "tree", "sky"]),
        ([b"lake; Paris, France"], ["lake", "Paris, France"]),
        ([b"lake, tree, sky"], ["lake", "tree", "sky"]),
        ([b"Paris, France"], ["Paris, France"]),
        ([b"1,000 islands"], ["1,000 islands"]),
        ([b"a;b", b"c"], ["a;b", "c"]),
    ],
)
def test_a_list_in_the_only_iptc_keyword_is_split(tmp_path, written, expected):
    add_iptc(paint(tmp_path / "a.jpg"), iptc_record(*written))
    collection = read(tmp_path)
    assert (list(collection.photos[0].keywords), collection.warnings) == (expected, ())


def test_what_may_be_a_list_gets_a_warning(tmp_path):
    add_iptc(paint(tmp_path / "a.jpg"), iptc_record(b"lake, sky"))
    add_iptc(paint(tmp_path / "b.jpg", 1), iptc_record(b"tree, sky"))
    paint(tmp_path / "c.jpg", 2)
    (tmp_path / "c.xmp").write_bytes(packet(dc_subject=["lake;tree"]))
    first, second = read(tmp_path).warnings
    assert "c.xmp, “lake;tree”, looks like a list" in first and "a.jpg, “lake, sky”" in second


def _profile(name, data):
    text = f"\n{name}\n{len(data):8}\n{data.hex(chr(10), -36)}\n".encode()
    return b"zTXt", f"Raw profile type {name}\0\0".encode() + zlib.compress(text)


_XMP, _KEY = packet(dc_subject=["forêt", "old"]), b"XML:com.adobe.xmp\0"
PNG_CHUNKS = {
    "iTXt": (b"iTXt", _KEY + bytes(4) + _XMP),
    "compressed iTXt": (b"iTXt", _KEY + b"\1\0\0\0" + zlib.compress(_XMP)),
    "tEXt": (b"tEXt", _KEY + _XMP),
    "zTXt": (b"zTXt", _KEY + b"\0" + zlib.compress(_XMP)),
    "ImageMagick": _profile("xmp", _XMP),
    "APP1": _profile("APP1", b"http://ns.adobe.com/xap/1.0/\0" + _XMP),
    "IPTC": _profile("iptc", iptc_record("forêt".encode(), b"old")),
}


def png_with(file, chunk, place=33):
    content, (kind, body) = paint(file).read_bytes(), PNG_CHUNKS[chunk]
    whole = struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
    file.write_bytes(content[:place] + whole + content[place:])
    return file


@pytest.mark.parametrize("chunk", PNG_CHUNKS)
@pytest.mark.parametrize("place", [33, -12, 10**6], ids=["first", "last", "after the end"])
def test_keywords_wherever_a_png_has_them(tmp_path, chunk, place):
    png_with(tmp_path / "a.png", chunk, place)
    assert only_photo(tmp_path).keywords == ("forêt", "old")


def test_a_raw_file_gives_its_own_keywords_and_date(tmp_path):
    raw = _dng(tmp_path / "a.dng", np.zeros((32, 48, 3), np.uint8), 1)
    tags = ["XMP-lr:HierarchicalSubject=Pets|cat", "IPTC:Keywords=sofa"]
    set_tags(raw, *tags, "ExifIFD:DateTimeOriginal=2001:02:03 04:05:06")
    photo = only_photo(tmp_path)
    assert set(photo.keywords) == {"Pets|cat", "sofa"}
    assert photo.taken == datetime(2001, 2, 3, 4, 5, 6)


def test_the_boxes_of_a_canon_cr3(tmp_path):
    def box(kind, content):
        return struct.pack(">I4s", 8 + len(content), kind) + content

    first, second = Image.Exif(), Image.Exif()
    first[306], second[36867] = "2020:01:01 00:00:00", "2001:02:03 04:05:06"
    canon = box(b"CMT1", first.tobytes()[6:]) + box(b"CMT2", second.tobytes()[6:])
    (file := tmp_path / "a.cr3").write_bytes(
        box(b"ftyp", b"crx \0\0\0\1crx isom")
        + box(b"moov", box(b"uuid", bytes.fromhex("85c0b687820f11e08111f4ce462b6a48") + canon))
        + box(b"uuid", bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + _XMP)
    )
    metadata, tags = read_metadata(file, Image.new("RGB", (1, 1))), exiftool(file)
    assert list(embedded_keywords(metadata).keywords.paths) == items(tags, "XMP-dc:Subject")
    assert f"{date_taken(metadata):%Y:%m:%d %H:%M:%S}" == tags["ExifIFD:DateTimeOriginal"]


def test_the_best_date_in_the_photo_is_used(tmp_path):
    file = paint(tmp_path / "a.jpg")
    for year, tag in enumerate(
        [
            "IFD0:ModifyDate",
            "XMP-xmp:CreateDate",
            "ExifIFD:CreateDate",
            "IPTC:DateCreated",
            "XMP-photoshop:DateCreated",
            "ExifIFD:DateTimeOriginal",
        ],
        2000,
    ):
        set_tags(file, f"{tag}={year}:02:03 00:00:00")
        assert only_photo(tmp_path).taken == datetime(year, 2, 3), tag


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"photoshop_DateCreated": "1985-07-01T12:00:00"}, datetime(1985, 7, 1, 12)),
        ({"exif_DateTimeOriginal": "1985-07-01T12:30+02:00"}, datetime(1985, 7, 1, 12, 30)),
        ({"exif_DateTimeOriginal": "1985:07:01 12:00:09.500"}, datetime(1985, 7, 1, 12, 0, 9)),
        ({"photoshop_DateCreated": "1985"}, datetime(1985, 1, 1)),
        ({"exif_DateTimeOriginal": "0000:00:00 00:00:00"}, datetime(2024, 5, 1, 10)),
        ({"xmp_ModifyDate": "2025-01-01"}, datetime(2024, 5, 1, 10)),
    ],
)
def test_a_date_corrected_in_a_sidecar_wins(tmp_path, fields, expected):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[36867] = "2024:05:01 10:00:00"
    paint(tmp_path / "a.jpg", exif=exif, xmp=packet(dc_subject=["lake"]))
    (tmp_path / "a.xmp").write_bytes(packet(**fields))
    photo = only_photo(tmp_path)
    assert (photo.taken, photo.keywords) == (expected, ("lake",))
