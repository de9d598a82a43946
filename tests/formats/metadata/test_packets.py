"""XMP that comes in several parts or in a rarer format, and dates that come in parts."""

import struct

import imagecodecs
import numpy as np
import pytest
from PIL import Image

import nmfexplorer
from tests.support.cli import run_json
from tests.support.metadata import items, packet, set_tags
from tests.support.tagging import exiftool, paint

SUBJECT = "XMP-dc:Subject"
LONG = "A long caption. " * 6000


def with_two_packets(file):
    paint(file, xmp=packet(xmp_Rating="3", dc_subject=["lake"]))
    body = b"http://ns.adobe.com/xap/1.0/\0" + packet(dc_subject=["heron", "Alice"], dc_title="T")
    content = file.read_bytes()
    file.write_bytes(content[:2] + struct.pack(">HH", 0xFFE1, len(body) + 2) + body + content[2:])
    return file


def with_extension(file):
    """ExifTool moves the largest properties to Extended XMP, and these keywords are padded."""
    padding = "XMP-dc:Subject=" + " " * 70_000
    words = (f"{SUBJECT}={word}" for word in ("heron", "Alice", "lake"))
    people = (f"PersonInImage={name}" for name in ("Alice", LONG))
    set_tags(paint(file), *words, padding, *people, "XMP-xmp:Rating=3", "XMP-dc:Title=T")
    content = file.read_bytes()
    assert content.index(b"heron") > content.index(b"/xmp/extension/") < content.index(b"Alice")
    return file


@pytest.mark.parametrize("make", [with_two_packets, with_extension])
@pytest.mark.parametrize(("kind", "name"), [("xmp", "a.jpg.xmp"), ("copies", "a.jpg")])
def test_every_part_is_read_and_exported(tmp_path, make, kind, name):
    photos = nmfexplorer.open_collection(make(tmp_path / "in/a.jpg").parent)
    assert sorted(photos.keywords["a.jpg"]) == ["Alice", "heron", "lake"]
    photos.tag("a.jpg", add="sky", remove="Alice")
    photos.export(kind, tmp_path / "out")
    tags = exiftool(tmp_path / "out" / name)
    assert sorted(filter(str.strip, items(tags, SUBJECT))) == ["heron", "lake", "sky"]
    assert (tags["XMP-xmp:Rating"], tags["XMP-dc:Title"]) == (3, "T")
    assert b"Alice" not in (tmp_path / "out" / name).read_bytes()
    assert "ExifTool:Warning" not in tags
    assert make is with_two_packets or tags["XMP-iptcExt:PersonInImage"].strip() == LONG.strip()


def test_an_extension_that_needs_no_change_is_copied_as_it_is(tmp_path):
    file = set_tags(paint(tmp_path / "in/a.jpg"), f"XMP-dc:Description={LONG}")
    photos = nmfexplorer.open_collection(file.parent)
    photos.tag("a.jpg", add="sky")
    photos.export("copies", tmp_path / "out")
    before, after = exiftool(file), exiftool(tmp_path / "out/a.jpg")
    for tag in ("XMP-dc:Description", "XMP-xmpNote:HasExtendedXMP"):
        assert before[tag] == after[tag]


def test_an_extension_that_lacks_a_part_does_not_cost_the_rest(tmp_path):
    file = set_tags(paint(tmp_path / "a.jpg"), f"XMP-dc:Description={LONG}", f"{SUBJECT}=sky")
    file.write_bytes(file.read_bytes().replace(b"/xmp/extension/", b"/xmp/extensiom/", 1))
    assert nmfexplorer.open_collection(tmp_path).keywords["a.jpg"] == ["sky"]


@pytest.mark.parametrize("name", ["a.gif", "a.jxl", "a.tif", "a.apng"])
def test_rarer_formats_give_their_keywords_and_dates(tmp_path, name):
    file = tmp_path / name
    if file.suffix == ".jxl":
        pixels = np.asarray(Image.radial_gradient("L").convert("RGB"))
        file.write_bytes(imagecodecs.jpegxl_encode(pixels, usecontainer=True))
    else:
        paint(file)
    set_tags(file, f"{SUBJECT}=forêt", "XMP-exif:DateTimeOriginal=1999:01:02 03:04:05")
    (found,) = run_json("inspect", tmp_path)["images"]
    assert (found["keywords"], found["taken"]) == (["forêt"], "1999-01-02T03:04:05")


@pytest.mark.parametrize(
    ("day", "expected"),
    [(None, "2001-02-03T04:05:06"), ("0000:00:00", "2001-02-03T04:05:06"), ("1985:07:04", None)],
)
def test_an_iptc_time_counts_only_with_a_day(tmp_path, day, expected):
    tags = ["IPTC:TimeCreated=16:45:00+02:00", "ExifIFD:CreateDate=2001:02:03 04:05:06"]
    set_tags(paint(tmp_path / "a.jpg"), *tags, *([f"IPTC:DateCreated#={day}"] if day else []))
    assert run_json("inspect", tmp_path)["images"][0]["taken"] == (
        expected or "1985-07-04T16:45:00"
    )
