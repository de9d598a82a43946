"""What a sidecar repeats from its photo, as ExifTool, and so Immich, reads it."""

import os
import re
import subprocess

import numpy as np
import pytest

import nmfexplorer
from tests.collection.test_photos import _dng
from tests.support.cli import run, run_json
from tests.support.metadata import packet
from tests.support.tagging import paint

#: Any of these in a sidecar makes Immich ignore the photo's own date and time zone, or its turn.
OVERRIDING = re.compile(r".*:(DateTimeOriginal|CreateDate|GPSDateTime|Orientation)")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "labels.csv").write_text("image,keywords\na.jpg,sky\n")
    return paint(tmp_path / "a.jpg")


@pytest.fixture
def export(file, tool):
    def exported():
        outcome = run("export", file.parent, "--format", "xmp", "--out", file.parent)
        assert outcome.status == 0, outcome.err
        return tool.read(f"{file}.xmp")[0] | {"said": outcome.err}

    return exported


def as_release_2_wrote(inside, added=""):
    """It copied the photo's packet, and gave each further property a description like this."""
    own = (
        '<rdf:Description xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:exif="http://ns.adobe.com/exif/1.0/" '
        f'rdf:about=""><dc:subject><rdf:Bag><rdf:li>sky</rdf:li></rdf:Bag></dc:subject>{added}'
        "</rdf:Description></rdf:RDF>"
    )
    return inside.replace(b"</rdf:RDF>", own.encode())


def test_no_date_or_turn_overrides_the_photos(file, tool, export):
    tool.set(
        file,
        *("ExifIFD:DateTimeOriginal=1985:07:04 12:00:00", "OffsetTimeOriginal=+09:00"),
        *("XMP-xmp:CreateDate=2021:03:01 09:00:00", "XMP-photoshop:DateCreated=1999:01:01"),
        *("XMP-exif:DateTimeOriginal=1985:07:04 12:00:00", "XMP-exif:GPSDateTime=2000:01:01 1:00"),
        *("IFD0:Orientation#=6", "XMP-tiff:Orientation#=1", "XMP-tiff:Model=Old"),
        *("GPS:GPSLatitude=1", "XMP-exif:GPSLatitude=2", "XMP-crs:Exposure2012=1"),
    )
    groups = {name.partition(":")[0] for name in export() if name.startswith("XMP")}
    assert groups == {"XMP-dc", "XMP-lr", "XMP-digiKam", "XMP-nmfexplorer"}


def test_a_date_that_only_the_xmp_has_is_kept_for_digikam(file, tool, export):
    tool.set(file, "XMP-exif:DateTimeOriginal=2023:04:02 08:30:00+09:00")
    tags = export()
    assert tags["XMP-photoshop:DateCreated"] == "2023:04:02 08:30:00+09:00"
    assert not any(map(OVERRIDING.fullmatch, tags))
    tool.set(file, "ExifIFD:DateTimeOriginal=1985:07:04 12:00:00")
    assert run_json("inspect", file.parent)["images"][0]["taken"] == "1985-07-04T12:00:00"
    assert "XMP-photoshop:DateCreated" not in export()


@pytest.mark.parametrize(
    ("inside", "beside", "old", "new"),
    [
        ("XMP-xmp:Rating", "XMP-xmp:Rating", 2, 5),
        ("IFD0:Rating", "XMP-xmp:Rating", 2, 5),
        ("XMP-xmp:Label", "XMP-xmp:Label", "Red", "Blue"),
        ("XMP-dc:Description", "XMP-dc:Description", "Dawn", "Dusk <&>"),
        ("IPTC:Caption-Abstract", "XMP-dc:Description", "Dawn", "Dusk"),
        ("XMP-mwg-rs:RegionName", "XMP-mwg-rs:RegionName", "Ann", "Bob"),
    ],
)
def test_a_copied_value_follows_the_photo(file, tool, export, inside, beside, old, new):
    assert beside not in export()
    for value in (old, new, ""):
        tool.set(file, f"{inside}={value}")
        assert export().get(beside, "") == value
        tool.set(f"{file}.xmp", f"XMP-dc:Title=Saved by a manager with {value}")
    before = file.with_name("a.jpg.xmp").read_bytes()
    export()
    assert file.with_name("a.jpg.xmp").read_bytes() == before


def test_what_a_manager_changed_in_the_sidecar_stays(file, tool, export):
    tool.set(file, "XMP-xmp:Rating=1", "XMP-dc:Title=Old", "XMP-dc:Description=Old")
    export()
    tool.set(f"{file}.xmp", "XMP-xmp:Rating=5", "XMP-dc:Title=")
    tool.set(file, "XMP-xmp:Rating=2", "XMP-dc:Title=New", "XMP-dc:Description=New")
    tags = export()
    assert (tags["XMP-xmp:Rating"], tags["XMP-dc:Description"]) == (5, "New")
    assert "XMP-dc:Title" not in tags


def test_a_stripped_photo_takes_nothing_from_its_sidecar(file, tool, export):
    tool.set(file, "XMP-xmp:Rating=1", "XMP-dc:Description=Dusk")
    export()
    tool.set(file, "all=")
    assert export()["XMP-dc:Description"] == "Dusk"


def test_a_managers_own_sidecar_is_not_ours_to_correct(file, tool, export):
    tool.set(file, "XMP-xmp:Rating=1", "XMP-xmp:CreateDate=2021:03:01 09:00:00")
    tool.set(f"{file}.xmp", "XMP-xmp:Rating=1", "XMP-xmp:CreateDate=2021:03:01 09:00:00")
    export()
    tool.set(file, "XMP-xmp:Rating=2")
    tags = export()
    assert tags["XMP-xmp:Rating"] == 1 and "XMP-xmp:CreateDate" in tags


def test_a_sidecar_of_release_2_is_mended(file, tool, export):
    tool.set(file, "XMP-xmp:CreateDate=2021:03:01 09:00:00", "XMP-tiff:Orientation#=1")
    tool.set(file, "XMP-xmp:Rating=1", "XMP-xmp:Label=Red", "IFD0:Orientation#=6")
    tool.set(file, "XMP-exif:GPSDateTime=1899:12:30 01:00:00")
    inside = subprocess.check_output(["exiftool", "-b", "-XMP", file])
    date = "<exif:DateTimeOriginal>1985-07-04T12:00:00</exif:DateTimeOriginal>"
    file.with_name("a.jpg.xmp").write_bytes(as_release_2_wrote(inside, date))
    tool.set(file, "XMP-xmp:Label=Blue", "ExifIFD:DateTimeOriginal=1985:07:04 12:00:00")
    os.utime(f"{file}.xmp", (0, 0))
    tags = export()
    assert not any(map(OVERRIDING.fullmatch, tags))
    assert tags["XMP-xmp:Label"] == "Red" and "keeps its xmp:Label" in tags["said"]
    tool.set(file, "XMP-xmp:Rating=4")
    assert export()["XMP-xmp:Rating"] == 4


def test_a_developed_photo_does_not_take_over_the_turn_of_its_raw_file(tmp_path, tool):
    paint(tmp_path / "a.jpg")
    _dng(tmp_path / "a.DNG", np.zeros((32, 48, 3), np.uint8), 1)
    (tmp_path / "a.xmp").write_bytes(packet(dc_subject=["sky"]))
    tool.set(tmp_path / "a.xmp", "XMP-tiff:Orientation#=6")
    nmfexplorer.open_collection(tmp_path).export("xmp", tmp_path)
    raw, developed = tool.read(tmp_path / "a.DNG.xmp", tmp_path / "a.jpg.xmp")
    assert "XMP-tiff:Orientation" in raw and "XMP-tiff:Orientation" not in developed
